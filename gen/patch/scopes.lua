-- Mends a family's table of instruction scopes.
local code_cell = require "manual.code_cell"
local layout = require "manual.layout"
local lists = require "support.lists"
local rows = require "pages.rows"
local simple_table = require "manual.simple_table"

local scopes = {}

---@param row TableRow
---@return string[]
local function names_of(row)
  return lists.words((simple_table.text(row.cells[1]):gsub(",", " ")))
end

---The name in IR for one that spells out the default scope, such as system.
---@param name string
---@param loaded Tables
---@return string?
local function ir_name(name, loaded)
  local bare = name:gsub("%-one%-as$", "")
  local scope = loaded.by_key.scopes[bare]
  return scope and (bare ~= name and scope.one_as or scope.syncscope or "*none*")
end

---@param old string
---@param new string
---@return string text which keeps the footnotes of the old
local function mended_cell(old, new)
  local bits, footnotes = old:match("^(.-)( ?%[%d+%]_.*)")
  ---@param text string
  ---@return string
  local function meaning(text)
    return table.concat(lists.sorted_keys(lists.set(lists.words(code_cell.plain(text)))), " ")
  end
  return meaning(bits or old) == meaning(new) and old or new .. (footnotes or "")
end

---Writes the body anew, and the borders and the header too if a column has to widen.
---@param draft Draft
---@param found SimpleTable
---@param body string[][][] each row's columns, as lines
local function write(draft, found, body)
  local starts = { found.starts[1] }
  for column = 1, #found.starts - 1 do
    local width = found.starts[column + 1] - found.starts[column]
    for _, row in ipairs(body) do
      for _, line in ipairs(row[column]) do width = math.max(width, #line + 1) end
    end
    starts[column + 1] = starts[column] + width
  end
  local lines = {}
  for _, row in ipairs(body) do lists.append(lines, simple_table.row_lines(row, starts)) end
  if starts[#starts] == found.starts[#starts] then
    draft:replace(found.rows[1] and found.rows[1].line or found.borders[3], found.borders[3] - 1, lines)
    return
  end
  local last = draft.lines[found.borders[1]]:sub(found.starts[#starts])
  local border = simple_table.row_lines(lists.map(starts, function(start, column)
    return { starts[column + 1] and ("="):rep(starts[column + 1] - start - 1) or last }
  end), starts)
  local header = simple_table.row_lines(lists.map(found.header_cells, simple_table.lines), starts)
  local whole = {}
  for _, part in ipairs { border, header, border, lines, border } do lists.append(whole, part) end
  draft:replace(found.borders[1], found.borders[3], whole)
end

---@param row TableRow
---@return string[][]
local function columns_of(row)
  return lists.map(row.cells, simple_table.lines)
end

---@param row TableRow
---@param groups { names: string[], cells: string[] }[]
---@return string[][][] rows one for each group of names that still share their bits
local function mended_rows(row, groups)
  return lists.map(groups, function(group)
    return lists.map(columns_of(row), function(lines, column)
      local old = table.concat(lines, " ")
      local new = column > 1 and mended_cell(old, group.cells[column - 1])
        or #group.names == #names_of(row) and old or table.concat(group.names, ", ")
      return new == old and lines or { new }
    end)
  end)
end

---@param draft Draft
---@param found SimpleTable
---@param family Family
---@param loaded Tables
---@param markup Markup
---@return boolean fits its columns can tell the modes apart as the tables do
function scopes.mend(draft, found, family, loaded, markup)
  local wanted = rows.scopes_table(family, loaded, markup) or { { "", layout.SCOPES_ONLY_MODE } }
  local header, cells_of, body, named = table.remove(wanted, 1), {}, {}, {}
  local columns = lists.map({ table.unpack(found.header, 2) }, function(heading)
    return #header == 2 and 2 or lists.index_of(header, heading)
  end)
  if #columns < math.max(#header, #found.header) - 1 then return false end
  for _, row in ipairs(wanted) do cells_of[row[1]] = lists.map(columns, function(column) return row[column] end) end
  for _, row in ipairs(found.rows) do
    local known = lists.map(names_of(row), function(name)
      local cells = cells_of[name] or cells_of[ir_name(name, loaded) or ""]
      named[name] = true
      return cells and { name = name, cells = cells }
    end)
    local groups = lists.group(known, function(one) return table.concat(one.cells, "\n") end)
    lists.append(body, mended_rows(row, lists.map(groups, function(group)
      return { names = lists.pluck(group, "name"), cells = group[1].cells }
    end)))
  end
  for index, row in ipairs(wanted) do
    local after = index == 1 and 0 or select(2, lists.find(body, function(other)
      return lists.index_of(lists.words((table.concat(other[1], " "):gsub(",", " "))), wanted[index - 1][1])
    end))
    local texts = lists.append({ row[1] }, cells_of[row[1]])
    if not named[row[1]] then table.insert(body, after + 1, lists.map(texts, function(text) return { text } end)) end
  end
  write(draft, found, body)
  return true
end

---@param draft Draft
---@param found SimpleTable
---@param loaded Tables
function scopes.drop_aliases(draft, found, loaded)
  local body = {}
  for _, row in ipairs(found.rows) do
    local names = lists.filter(names_of(row), function(name) return (ir_name(name, loaded) or name) == name end)
    local columns = columns_of(row)
    columns[1] = #names == #names_of(row) and columns[1] or { table.concat(names, ", ") }
    body[#body + 1] = names[1] and columns
  end
  write(draft, found, body)
end

return scopes
