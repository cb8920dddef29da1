-- Reads one CSV file, as an editor or a spreadsheet saved it, into rows of text.
local csv = require "csv"
local files = require "support.files"
local lists = require "support.lists"

---@class TableShape what a reader knows of a table before it opens the file
---@field required string[] columns
---@field free_text table<string, true> the columns in which a # may be data
---@field rename? fun(column: string): string

---@class Line one row, untyped
---@field cells table<string, string> by column name
---@field place string file:line
---@field number integer the line alone
---@field written? string as the file has it, if it takes one line
---@field comments string[] those between it and the row before
---@field fault? string why its cells cannot be trusted
---@field may_be_comment? boolean a spreadsheet cuts a comment at its commas, and moving the columns then moves its #

---@class Grid
---@field path string
---@field titles string[] the lines above the header, as comments
---@field columns string[]
---@field lines Line[]
---@field closing string[] the comments below the last row

local grid = {}

---@param text string
---@return string
local function trim(text)
  return text:gsub("\194\160", " "):match("^%s*(.*%S)") or ""
end

---@param text string
---@param shape TableShape
---@return string
local function column_name(text, shape)
  local name = trim(text):lower():gsub("[ -]", "_")
  return shape.rename and shape.rename(name) or name
end

---@param cell string
---@return boolean
local function opens_comment(cell)
  return cell:find("^%s*# %S") ~= nil
end

-- What a spreadsheet leaves of a cell that it took for a formula, such as +tgsplit, or for a date, such as 22.1.8.
local MANGLED = {
  formula = { "^#[%u/%d]+[?!]$", "^#N/A$", "^Err:%d+$", "^=[+-]" },
  date = { "^%d%d?[./-]%d%d?[./-]%d%d%d%d$", "^%d%d%d%d[./-]%d%d[./-]%d%d$", "^%d%d?[./-]0%d[./-]%d%d$" },
}

---@param cell string
---@return string? what the spreadsheet made of it
function grid.mangled_into(cell)
  if not cell:find("^[#E=%d].") then return nil end
  for kind, patterns in pairs(MANGLED) do
    if lists.find(patterns, function(pattern) return cell:find(pattern) end) then return kind end
  end
end

---@param cells string[]
---@return string
function grid.format_line(cells)
  return table.concat(lists.map(cells, function(text)
    return text:find('[,"\n]') and '"' .. text:gsub('"', '""') .. '"' or text
  end), ",")
end

---A comment or a title, as a comment of a file with commas.
---@param written string
---@param cells string[]
---@param delimiter string
---@return string? comment none for an empty row
local function as_comment(written, cells, delimiter)
  if delimiter == "," and written:find("^#") and not table.concat(cells):find("\n") then
    return (written:gsub("[,%s]+$", ""))
  end
  local text = table.concat(cells, ","):gsub("%s+", " "):match("^[, ]*(.*[^, ])")
  if not text then return nil end
  text = text:find("^#") and text or "# " .. text
  return text:find('"') and grid.format_line { text } or text
end

---Finds the header: the first line that names most of the columns. Whatever lies above it is a title.
---@param written string[] the lines of the file
---@param shape TableShape
---@return integer? line, string delimiter
local function find_header(written, shape)
  local known = lists.set(shape.required)
  for line, content in ipairs(written) do
    for _, delimiter in ipairs { ",", ";", "\t" } do
      local cells = (csv.parse(content, delimiter) or {})[1] or {}
      local named = lists.filter(cells, function(cell) return known[column_name(cell, shape)] end)
      if #named * 2 > #shape.required and not lists.find(cells, opens_comment) then return line, delimiter end
    end
  end
  return nil, ","
end

---A column with no heading is named for its position.
---@param header string[]
---@param shape TableShape
---@param place string
---@param problems Problems
---@return string[]?
local function column_names(header, shape, place, problems)
  local seen, sound = {}, true
  local function refuse(format, name)
    problems:add(place, format, name)
    sound = false
  end
  local names = lists.map(header, function(cell, position)
    local name = trim(cell) == "" and "column_" .. position or column_name(cell, shape)
    if seen[name] then refuse("the column '%s' appears twice", name) end
    seen[name] = true
    return name
  end)
  for _, name in ipairs(shape.required) do
    if not seen[name] then refuse("the column '%s' is missing", name) end
  end
  return sound and names or nil
end

---In a column of free text, a # that no space follows is data, as in #pragma.
---@param cells string[]
---@param columns string[]
---@param shape TableShape
---@return boolean
local function is_blank_or_comment(cells, columns, shape)
  local first, position = lists.find(cells, function(cell) return cell:find("%S") end)
  if not first then return true end
  if not first:find("^%s*#") or grid.mangled_into(first) then return false end
  return not (shape.free_text[columns[position]] and first:find("^%s*#%a"))
end

---@param cells string[]
---@param columns string[]
---@param delimiter string
---@return Line
local function line_of(cells, columns, delimiter)
  local line = { cells = {}, may_be_comment = lists.find(cells, opens_comment) ~= nil }
  for position, name in ipairs(columns) do line.cells[name] = trim(cells[position] or "") end
  if table.concat(cells, "", #columns + 1):find("%S") then
    line.fault = ("more cells than the header has; quote any text that holds '%s'"):format(delimiter)
  end
  return line
end

---@param text string
---@param path string
---@param shape TableShape
---@param problems Problems
---@return Grid? grid none when the whole file is refused
function grid.parse(text, path, shape, problems)
  local function refuse(line, format, ...) problems:add(path .. ":" .. line, format, ...) end
  local valid, stop = utf8.len(text)
  stop = text:find("\0", 1, true) or stop
  if not valid or stop then
    return refuse(select(2, text:sub(1, stop):gsub("\n", "")) + 1, "this is not UTF-8 text; save it as CSV UTF-8")
  end
  local written = {}
  for content in text:gmatch("[^\n]*") do written[#written + 1] = content end
  local first, delimiter = find_header(written, shape)
  if not first then return refuse(1, "no header row; expected the columns %s", table.concat(shape.required, ",")) end
  local records, bad_line = csv.parse(table.concat(written, "\n", first), delimiter)
  if not records then return refuse(first + bad_line - 1, "a quote is misplaced or never closed") end
  local columns = column_names(table.remove(records, 1), shape, path .. ":" .. first, problems)
  if not columns then return nil end

  local titles = lists.map(table.move(written, 1, first - 1, 1, {}), function(content)
    return as_comment(content, (csv.parse(content, delimiter) or {})[1] or { content }, delimiter)
  end)
  local lines, comments = {}, {}
  for _, cells in ipairs(records) do
    local number = first + cells.line - 1
    if is_blank_or_comment(cells, columns, shape) then
      comments[#comments + 1] = as_comment(written[number] or "", cells, delimiter)
    else
      local line = line_of(cells, columns, delimiter)
      line.place, line.number, line.comments, comments = path .. ":" .. number, number, comments, {}
      line.written = not table.concat(cells):find("\n") and written[number] or nil
      lines[#lines + 1] = line
    end
  end
  return { path = path, titles = titles, columns = columns, lines = lines, closing = comments }
end

---@param path string
---@param shape TableShape
---@param problems Problems
---@return Grid?
function grid.read(path, shape, problems)
  local text, cause = files.read(path)
  if text then return grid.parse(text, path, shape, problems) end
  problems:add(path .. ":1", "cannot be read: %s", cause)
end

return grid
