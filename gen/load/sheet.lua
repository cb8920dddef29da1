-- Reads one table into typed rows: the shipped file, with the user's edits laid over it.
local files = require "support.files"
local grid = require "load.grid"
local lists = require "support.lists"
local overlay = require "overlay.overlay"

---@class Column
---@field [1] string name
---@field [2] string|fun(text: string): any, string? a key of `PARSERS`, or a parser that gives nil and a cause
---@field optional? boolean an empty cell is nil, or an empty list
---@field among? string[] the words allowed
---@field refers? string the table whose first column holds the words allowed

---@class Row
---@field place string file:line, for error messages
---@field source string the same for findings and pages, which cite the shipped line of a row that was not edited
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
---@param column Column
---@return any value, string? cause
local function parse_cell(text, column)
  if text == "" then
    if not column.optional then return nil, "it may not be empty" end
    return column[2] == "words" and {} or nil
  end
  local mangled = grid.mangled_into(text)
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

---@param line Line
---@param source string
---@param columns Column[]
---@param problems Problems
---@return Row?
local function typed_row(line, source, columns, problems)
  if line.fault then return problems:add(line.place, "%s", line.fault) end
  local row, faults = { place = line.place, source = source }, {}
  for _, column in ipairs(columns) do
    local name = column[1]
    local text = line.cells[name] or ""
    local value, cause = parse_cell(text, column)
    row[name] = value
    if value == nil and cause then
      faults[#faults + 1] = ("column '%s' holds '%s': %s"):format(name, text:gsub("%c", " "), cause)
    end
  end
  if #faults == 0 then return row end
  for _, fault in ipairs(line.may_be_comment and {} or faults) do problems:add(line.place, "%s", fault) end
end

---@param columns Column[]
---@return TableShape
local function shape_of(columns)
  return {
    required = lists.map(columns, function(column) return column[1] end),
    free_text = lists.set(lists.map(columns, function(column) return column[2] == "text" and column[1] or nil end)),
  }
end

---Rows that draw a problem are left out. Columns that the schema does not name are the user's own notes.
---@param directory string the shipped tables, or an overlay on them
---@param name string the file's path inside the directory
---@param columns Column[]
---@param problems Problems
---@return Row[]
function sheet.read(directory, name, columns, problems)
  local lines = overlay.open(directory):lines(name, problems)
  if not lines then
    local read = grid.read(sheet.path(directory, name), shape_of(columns), problems)
    lines = read and read.lines or {}
  end
  return lists.map(lines, function(line)
    return typed_row(line, line.source or ("tables/%s:%d"):format(name, line.number), columns, problems)
  end)
end

---The file to name when a whole table is at fault: the user's, unless only the shipped one exists.
---@param directory string
---@param name string
---@return string
function sheet.path(directory, name)
  return overlay.open(directory):path(name)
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
    table.insert(lines, grid.format_line(lists.map(header, function(name) return tostring(row[name] or "") end)))
  end
  return table.concat(lines, "\n") .. "\n"
end

---Makes a table read as this text. An overlay gets only the rows that differ from the shipped ones.
---@param directory string
---@param name string
---@param text string
function sheet.write(directory, name, text)
  local path, stored = overlay.open(directory):stored_form(name, text)
  if stored then files.write(path, stored) end
end

return sheet
