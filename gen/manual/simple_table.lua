-- Finds reStructuredText simple tables, cuts them into rows and cells, and joins those again.
local lists = require "support.lists"

---@class CellLine
---@field line integer
---@field text string with its indentation inside the cell

---@class TableRow
---@field line integer
---@field last integer its last line, which may be blank
---@field last_text integer its last line that is not
---@field cells CellLine[][]
---@field section? string the heading that it stands under

---@class SimpleTable
---@field title string
---@field label? string
---@field line integer
---@field borders integer[] the lines of the top one, the one under the header and the bottom one
---@field starts integer[] of the columns
---@field header_cells CellLine[][]
---@field header string[]
---@field rows TableRow[]

local simple_table = {}

---@param text string
---@return boolean
local function is_border(text)
  return text:find("^%s*==+ [= ]*=%s*$") ~= nil
end

---@param lines string[]
---@param first integer
---@return integer[] borders the top, the one under the header and the bottom; fewer if the table is cut off
local function find_borders(lines, first)
  local borders = {}
  for number = first + 1, #lines do
    if #borders == 3 or lines[number]:find("^%s*%.%. table::") then break end
    if is_border(lines[number]) then borders[#borders + 1] = number end
  end
  return borders
end

---@param text string
---@param starts integer[]
---@return string[]? cells nil when text strays into the gap before a column
local function cut(text, starts)
  local cells = {}
  if text:sub(1, starts[1] - 1):find("%S") then return nil end
  for index, start in ipairs(starts) do
    if start > 1 and text:sub(start - 1, start - 1):find("%S") then return nil end
    cells[index] = text:sub(start, (starts[index + 1] or 0) - 1):match("^.*%S") or ""
  end
  return cells
end

---A row starts where the first column has text. A heading that spans the columns is no row.
---@param lines string[]
---@param first integer
---@param last integer
---@param starts integer[]
---@param report fun(line: integer, cause: string)
---@return TableRow[]
local function read_rows(lines, first, last, starts, report)
  local rows, section = {}, nil
  for number = first, last do
    local text = lines[number]
    local is_rule = text:find("^%s*%-%-%-+%s*$")
    local heading = lines[number + 1]:find("^%s*%-%-%-+%s*$") and text:match("^%s*%*%*([^*]+)%*%*%s*$")
    local cells = not is_rule and not heading and cut(text, starts)
    section = heading or section
    if cells == nil then report(number, "text lies outside the table's columns") end
    if cells and (cells[1] ~= "" or #rows == 0 and text:find("%S")) then
      rows[#rows + 1] = { line = number, section = section, cells = lists.map(starts, function() return {} end) }
    end
    local row = cells and rows[#rows]
    if row and (row.last or number - 1) == number - 1 then
      row.last, row.last_text = number, text:find("%S") and number or row.last_text
    end
    for index, cell in ipairs(row and cells or {}) do
      table.insert(rows[#rows].cells[index], { line = number, text = cell })
    end
  end
  return rows
end

---@param cell CellLine[]
---@return string text on one line
function simple_table.text(cell)
  return table.concat(lists.words(table.concat(lists.pluck(cell, "text"), " ")), " ")
end

---@param cell CellLine[]
---@return string[] lines without the blank ones at its end
function simple_table.lines(cell)
  local lines = lists.pluck(cell, "text")
  while lines[#lines] == "" do lines[#lines] = nil end
  return lines
end

---The reverse of reading a row.
---@param columns string[][] the lines of each
---@param starts integer[]
---@return string[]
function simple_table.row_lines(columns, starts)
  local lines = {}
  for column, own in ipairs(columns) do
    for index, text in ipairs(own) do
      local line = lines[index] or ""
      lines[index] = text == "" and line or line .. (" "):rep(starts[column] - 1 - #line) .. text
    end
  end
  return lines
end

---@param lines string[]
---@param title_start string only tables whose title starts so
---@param report fun(line: integer, cause: string)
---@return SimpleTable[]
function simple_table.find_all(lines, title_start, report)
  return lists.map(lines, function(text, number)
    local title = text:match("^%s*%.%. table::%s*(.*%S)")
    if not title or title:sub(1, #title_start) ~= title_start then return nil end
    local borders = find_borders(lines, number)
    if #borders < 3 then return report(number, "the table has no bottom border") end
    local starts = {}
    for start in lines[borders[1]]:gmatch("()=+") do starts[#starts + 1] = start end
    local header = lists.map(starts, function() return {} end)
    for _, row in ipairs(read_rows(lines, borders[1] + 1, borders[2] - 1, starts, report)) do
      for index, cell in ipairs(row.cells) do lists.append(header[index], cell) end
    end
    return {
      title = title:sub(#title_start + 1), line = number, label = lines[number + 1]:match(":name:%s*(%S+)"),
      borders = borders, starts = starts, header_cells = header, header = lists.map(header, simple_table.text),
      rows = read_rows(lines, borders[2] + 1, borders[3] - 1, starts, report),
    }
  end)
end

return simple_table
