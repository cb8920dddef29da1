-- Finds the list tables of a manual in MyST Markdown, and gives them in the shape and markup of simple tables.
local lists = require "support.lists"
local simple_table = require "manual.simple_table"

local list_table = {}

---@param text string a line of a cell
---@param follows_break boolean
---@return string
local function as_rst(text, follows_break)
  text = text:gsub("^%s*>[> ]*", ""):gsub("\\$", ""):gsub("{ref}`", ":ref:`"):gsub("%[%^[%w-]+%]", "")
  return (follows_break and "| " or "") .. text
end

---@param lines string[]
---@param first integer
---@param last integer
---@param report fun(line: integer, cause: string)
---@return TableRow[]
local function read_rows(lines, first, last, report)
  local rows = {}
  for number = first, last do
    local line = lines[number]:gsub("%s+$", "") .. " "
    local margin, text = line:sub(1, 4), line:sub(5, -2)
    if margin == "* - " then rows[#rows + 1] = { line = number, cells = {} } end
    local cells = rows[1] and rows[#rows].cells
    if cells and (margin == "* - " or margin == "  - ") then
      cells[#cells + 1] = { { line = number, text = as_rst(text, false) } }
    elseif cells and not margin:find("%S") then
      table.insert(cells[#cells], { line = number, text = as_rst(text, lines[number - 1]:find("\\$") ~= nil) })
    elseif line:find("%S") and (cells or not line:find("^:[%w-]+:")) then
      report(number, "text lies outside the table's cells")
    end
  end
  return rows
end

---A row with only a bold first cell is the heading of those below it.
---@param rows TableRow[]
---@param width integer
---@param report fun(line: integer, cause: string)
---@return TableRow[]
local function under_headings(rows, width, report)
  local section
  return lists.map(rows, function(row)
    local heading = table.concat(lists.map(row.cells, simple_table.text)):match("^%*%*([^*]+)%*%*$")
    section = heading or section
    if heading then return nil end
    if #row.cells ~= width then return report(row.line, ("the row has %d cells, not %d"):format(#row.cells, width)) end
    row.section = section
    return row
  end)
end

---@param lines string[]
---@param title_start string only tables whose title starts so
---@param report fun(line: integer, cause: string)
---@return SimpleTable[] without the borders and columns that a patch would need
function list_table.find_all(lines, title_start, report)
  return lists.map(lines, function(text, number)
    local fence, title = text:match("^([:`]+){list%-table}%s*(.*%S)")
    if not title or title:sub(1, #title_start) ~= title_start then return nil end
    local last, label = number + 1, nil
    while lines[last] and lines[last]:sub(1, #fence) ~= fence do
      last, label = last + 1, label or lines[last]:match("^:name:%s*(%S+)")
    end
    if not lines[last] then return report(number, "the table is not closed") end
    local rows = read_rows(lines, number + 1, last - 1, report)
    local header = table.remove(rows, 1)
    if not header then return report(number, "the table has no rows") end
    return {
      title = title:sub(#title_start + 1), line = number, label = label, header_cells = header.cells,
      header = lists.map(header.cells, simple_table.text), rows = under_headings(rows, #header.cells, report),
    }
  end)
end

return list_table
