-- Reads one CSV file, as an editor or a spreadsheet saved it, into typed rows.
local csv = require "csv"
local files = require "support.files"
local lists = require "support.lists"

---@class Column
---@field [1] string name
---@field [2] string|fun(text: string): any, string? a key of `PARSERS`, or a parser that gives nil and a cause
---@field optional? boolean an empty cell is nil, or an empty list
---@field among? string[] the words allowed
---@field refers? string the table whose first column holds the words allowed

---@class Row
---@field place string file:line, for error messages
---@field source string the same, from tables/ down, for findings and pages
---@field [string] any the cells by column name

local sheet = {}

---@type table<string, fun(text: string): any, string?>
local PARSERS = {
  text = function(text) return (text:gsub("%s+", " ")) end,
  words = function(text) return lists.words(text:lower()) end,
  word = function(text)
    if text:find("%s") then return nil, "one word is expected" end
    return text:lower()
  end,
  -- As the assembler prints it, whatever the case: a value after a colon is in capitals.
  assembly = function(text) return (text:lower():gsub("%s+", " "):gsub(":%a[%w_]*", string.upper)) end,
  integer = function(text) return math.tointeger(tonumber(text)), "a whole number is expected" end,
  flag = function(text)
    return ({ yes = true, no = false, ["true"] = true, ["false"] = false })[text:lower()], "yes or no is expected"
  end,
}

---@param text string
---@return string
local function column_name(text)
  return (text:lower():match("^%s*(.-)%s*$"):gsub("[ -]", "_"))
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
local function mangled_into(cell)
  if not cell:find("^[#E=%d].") then return nil end
  for kind, patterns in pairs(MANGLED) do
    if lists.find(patterns, function(pattern) return cell:find(pattern) end) then return kind end
  end
end

---Finds the header: the first line that names most of the columns. Whatever lies above it is a title.
---@param text string
---@param columns Column[]
---@return integer? position, integer line, string delimiter
local function find_header(text, columns)
  local known, line = lists.set(lists.map(columns, function(column) return column[1] end)), 0
  for position, content in text:gmatch("()([^\n]*)") do
    line = line + 1
    for _, delimiter in ipairs { ",", ";", "\t" } do
      local cells = (csv.parse(content, delimiter) or {})[1] or {}
      local named = lists.filter(cells, function(cell) return known[column_name(cell)] end)
      if #named * 2 > #columns and not lists.find(cells, opens_comment) then
        return position --[[@as integer]], line, delimiter
      end
    end
  end
  return nil, 1, ","
end

---@param header string[]
---@param columns Column[]
---@param place string
---@param problems Problems
---@return table<string, integer>? positions
local function column_positions(header, columns, place, problems)
  local positions, before = {}, #problems.messages
  for position, cell in ipairs(header) do
    local name = column_name(cell)
    if positions[name] then problems:add(place, "the column '%s' appears twice", name) end
    if name ~= "" then positions[name] = position end
  end
  for _, column in ipairs(columns) do
    if not positions[column[1]] then problems:add(place, "the column '%s' is missing", column[1]) end
  end
  return #problems.messages == before and positions or nil
end

---@param text string
---@param column Column
---@return any value, string? cause
local function parse_cell(text, column)
  if text == "" then
    if not column.optional then return nil, "it may not be empty" end
    return column[2] == "words" and {} or nil
  end
  local mangled = mangled_into(text)
  if mangled then
    return nil, ("a spreadsheet took it for a %s; format the column as text and retype it"):format(mangled)
  end
  local value, cause = (PARSERS[column[2]] or column[2])(text)
  if value == nil then return nil, cause end
  for _, word in ipairs(column.among and lists.words(math.type(value) and tostring(value) or text:lower()) or {}) do
    if not lists.index_of(column.among, word) then
      return nil, ("'%s' is not one of: %s"):format(word, table.concat(column.among, " "))
    end
  end
  return value
end

---In a column of free text, a # that no space follows is data, as in #pragma.
---@param cells string[]
---@param columns Column[]
---@param positions table<string, integer>
---@return boolean
local function is_blank_or_comment(cells, columns, positions)
  local first, position = lists.find(cells, function(cell) return cell:find("%S") end)
  if not first then return true end
  if not first:find("^%s*#") or mangled_into(first) then return false end
  local column = lists.find(columns, function(candidate) return positions[candidate[1]] == position end)
  return not (column and column[2] == "text" and first:find("^%s*#%a"))
end

---@param row Row
---@param cells string[]
---@param columns Column[]
---@param positions table<string, integer>
---@return string[] faults
local function fill_row(row, cells, columns, positions)
  local faults = {}
  for _, column in ipairs(columns) do
    local name = column[1]
    local text = (cells[positions[name]] or ""):gsub("\194\160", " "):match("^%s*(.*%S)") or ""
    local value, cause = parse_cell(text, column)
    row[name] = value
    faults[#faults + 1] = cause and ("column '%s' holds '%s': %s"):format(name, text:gsub("%c", " "), cause)
  end
  return faults
end

---Rows that draw a problem are left out. Columns that the schema does not name are the user's own notes.
---@param directory string
---@param name string the file's path inside the directory
---@param columns Column[]
---@param problems Problems
---@return Row[]
function sheet.read(directory, name, columns, problems)
  local path = directory .. "/" .. name
  ---@param line integer
  ---@param format string
  ---@param ... any
  ---@return Row[]
  local function refuse(line, format, ...)
    problems:add(path .. ":" .. line, format, ...)
    return {}
  end

  local text, cause = files.read(path)
  if not text then return refuse(1, "cannot be read: %s", cause) end
  local valid, stop = utf8.len(text)
  stop = text:find("\0", 1, true) or stop
  if not valid or stop then
    return refuse(select(2, text:sub(1, stop):gsub("\n", "")) + 1, "this is not UTF-8 text; save it as CSV UTF-8")
  end
  local start, header_line, delimiter = find_header(text, columns)
  if not start then
    local names = lists.map(columns, function(column) return column[1] end)
    return refuse(1, "no header row; expected the columns %s", table.concat(names, ","))
  end
  local records, bad_line = csv.parse(text:sub(start), delimiter)
  if not records then return refuse(header_line + bad_line - 1, "a quote is misplaced or never closed") end
  local header = table.remove(records, 1)
  local positions = column_positions(header, columns, path .. ":" .. header_line, problems)
  if not positions then return {} end

  return lists.map(records, function(cells)
    if is_blank_or_comment(cells, columns, positions) then return nil end
    local line = header_line + cells.line - 1
    if table.concat(cells, "", #header + 1):find("%S") then
      refuse(line, "more cells than the header has; quote any text that holds '%s'", delimiter)
      return nil
    end
    local row = { place = path .. ":" .. line, source = "tables/" .. name .. ":" .. line }
    local faults = fill_row(row, cells, columns, positions)
    if #faults == 0 then return row end
    -- A spreadsheet cuts a comment at its commas, and moving the columns then moves its #.
    for _, fault in ipairs(lists.find(cells, opens_comment) and {} or faults) do refuse(line, "%s", fault) end
  end)
end

---Writes rows in the form that `read` takes.
---@param comments string[]
---@param header string[]
---@param rows table<string, string|integer>[]
---@return string
function sheet.format(comments, header, rows)
  local lines = lists.map(comments, function(comment) return "# " .. comment end)
  table.insert(lines, table.concat(header, ","))
  for _, row in ipairs(rows) do
    table.insert(lines, table.concat(lists.map(header, function(name)
      local text = tostring(row[name] or "")
      return text:find('[,"\n]') and '"' .. text:gsub('"', '""') .. '"' or text
    end), ","))
  end
  return table.concat(lines, "\n") .. "\n"
end

return sheet
