-- Writes a user's edits as an overlay file, and a merged table as a whole one.
local grid = require "load.grid"
local lists = require "support.lists"

local spell = {}

---@param cells table<string, string>
---@param columns string[]
---@return string
local function format_cells(cells, columns)
  return grid.format_line(lists.map(columns, function(column) return cells[column] or "" end))
end

---@param subject Subject
---@param line? Line
---@return table<string, string> notes its filled cells in the user's own columns
local function notes_of(subject, line)
  local notes = {}
  for column, text in pairs(line and line.cells or {}) do
    notes[column] = text ~= "" and column ~= "edit" and not subject:knows(column) and text or nil
  end
  return notes
end

---The rows that stand for one merged edit. Unless it is in conflict, they speak of today's table.
---@param subject Subject
---@param edit Edit
---@return table<string, string>[]
local function rows_of(subject, edit)
  local function row(word, cells, line)
    return lists.with(lists.with(lists.with(subject.fate.defaults, cells), notes_of(subject, line)), { edit = word })
  end
  local shipped = not edit.in_conflict and edit.shipped or edit.was or edit.row or edit.line --[[@as Line]]
  if edit.is_split then
    -- A value in a new column would choose one of the two rows, which is the user's to do.
    shipped = lists.with(shipped, { cells = lists.with(shipped.cells) })
    for _, column in ipairs(subject.today.columns) do shipped.cells[column] = shipped.cells[column] or "?" end
  end
  if edit.kind == "keep" or edit.spent and not edit.in_conflict then
    local is_annotated = #edit.comments > 0 or next(notes_of(subject, edit.line))
    return { is_annotated and row("keep", shipped.cells, edit.line) or nil }
  elseif edit.kind == "change" then
    return {
      row("was", shipped.cells, edit.was),
      row(edit.in_conflict and edit.forced and "force" or "now",
        edit.in_conflict and lists.with(shipped.cells, edit.line.cells) or edit.merged, edit.line),
    }
  end
  return { row(edit.kind, shipped.cells, edit.line) }
end

---@param subject Subject
---@param own Edits after the merge
---@return string text, boolean is_needed false when it holds nothing of the user's
function spell.edits(subject, own)
  local rows, has_place_to_name = {}, false
  for _, edit in ipairs(own.list) do
    local is_idle = edit.kind == "above" and not (has_place_to_name and (edit.shipped or subject.fate.dropped))
    local spelled = rows_of(subject, is_idle and lists.with(edit, { kind = "keep" }) or edit)
    table.insert(rows, { comments = edit.comments, spelled = spelled })
    local word = spelled[1] and spelled[1].edit
    has_place_to_name = word == "add" or word == "move" or has_place_to_name and word ~= "above"
  end
  local columns = lists.append({ "edit" }, subject.today.columns)
  lists.append(columns, lists.filter(own.columns, function(column)
    return not lists.index_of(columns, column) and lists.find(rows, function(row)
      return lists.find(row.spelled, function(cells) return (cells[column] or "") ~= "" end)
    end)
  end))
  local lines = lists.append(lists.append({}, own.titles), { grid.format_line(columns) })
  for _, row in ipairs(rows) do
    lists.append(lines, row.comments)
    for _, cells in ipairs(row.spelled) do table.insert(lines, format_cells(cells, columns)) end
  end
  return table.concat(lists.append(lines, own.closing), "\n") .. "\n", #lines > 1
end

---@param today Version
---@param rows Merged[]
---@return string text, integer[] numbers the line of each row in it
function spell.table(today, rows)
  local is_shipped = #rows == #today.lines
  for index, row in ipairs(rows) do is_shipped = is_shipped and row.cells == today.lines[index].cells end
  if is_shipped then return today.text, lists.pluck(today.lines, "number") end
  local lines, numbers = lists.append(lists.append({}, today.titles), { grid.format_line(today.columns) }), {}
  for index, row in ipairs(rows) do
    lists.append(lines, row.shipped and row.shipped.comments or {})
    local is_unedited = row.shipped and row.cells == row.shipped.cells
    table.insert(lines, is_unedited and row.written or (format_cells(row.cells, today.columns):gsub("\n", " ")))
    numbers[index] = #lines
  end
  return table.concat(lists.append(lines, today.closing), "\n") .. "\n", numbers
end

return spell
