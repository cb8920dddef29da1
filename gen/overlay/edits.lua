-- A user's edits to one table: found by comparing a copy with its origin, or read from a file that lists them.
local align = require "overlay.align"
local lists = require "support.lists"

local edits = {}

---@class Edit
---@field kind "add"|"change"|"remove"|"move"|"above"|"keep"
---@field line? Line the user's row; for a change, as it is to be
---@field place string
---@field comments string[] the user's own
---@field row? Line the shipped row that it is about
---@field version? Version which has that row
---@field was? Line for a change, the cells that the user started from
---@field forced? boolean the user's value wins in a cell that both have changed
---@field shipped? Line today's row in the place of `row`; this and the rest are set by the merge
---@field merged? table<string, string>
---@field in_conflict? boolean
---@field is_split? boolean two of today's rows could be the one that it means
---@field spent? boolean today's tables have made it needless

---@class Edits
---@field list Edit[]
---@field titles string[] the user's own comments above the header
---@field closing string[] and below the last row
---@field columns string[] of the user's file
---@field base? Version what the file is a whole copy of
---@field copied table<Line, Line> the line that each row of the base has in that copy

local WORDS = { "add", "remove", "was", "now", "force", "move", "above", "keep" }

---@param file Grid
---@return boolean
function edits.are_listed_in(file)
  return lists.index_of(file.columns, "edit") ~= nil and (#file.lines == 0 or lists.find(file.lines, function(line)
    return lists.index_of(WORDS, line.cells.edit:lower())
  end) ~= nil)
end

---@param text string
---@return string gist the same however a spreadsheet cut, quoted and reordered a comment
function edits.gist(text)
  local words = lists.words((text:lower():gsub("%W", " ")))
  table.sort(words)
  return table.concat(words, " ")
end

---@param file Grid
---@return table<string, true> gists of all its comments
function edits.comments_of(file)
  local all = lists.append(lists.append({}, file.titles), file.closing)
  for _, line in ipairs(file.lines) do lists.append(all, line.comments) end
  return lists.set(lists.map(all, edits.gist))
end

---The file without our own comments, which a spreadsheet may have made to look like rows.
---@param file Grid
---@param base Version
---@return Grid
local function without_shipped_comments(file, base)
  local shipped, carried = edits.comments_of(base), {}
  local function own(comments)
    return lists.filter(comments, function(comment) return not shipped[edits.gist(comment)] end)
  end
  local lines = lists.map(file.lines, function(line)
    local comments = lists.append(carried, own(line.comments))
    local text = line.may_be_comment and table.concat(lists.map(file.columns, function(name)
      return line.cells[name]
    end), " ")
    if text and shipped[edits.gist(text)] then return nil end
    carried = {}
    return lists.with(line, { comments = comments })
  end)
  local closing = lists.append(carried, own(file.closing))
  return lists.with(file, { titles = own(file.titles), lines = lines, closing = closing })
end

---@param subject Subject
---@param columns string[]
---@param was Line
---@param now Line
---@return string[] columns those that differ, notes apart
function edits.changed_columns(subject, columns, was, now)
  return lists.filter(columns, function(column)
    return subject:knows(column) and subject:value(was, column) ~= subject:value(now, column)
  end)
end

---@param file Grid
---@param list Edit[]
---@return Edits
local function edits_of(file, list)
  return { list = list, titles = file.titles, closing = file.closing, columns = file.columns, copied = {} }
end

---@param subject Subject
---@param whole Grid a copy of the table
---@param base Version what it was copied from
---@return Edits
function edits.of_copy(subject, whole, base)
  local file = without_shipped_comments(whole, base)
  local alignment, found = align.rows(subject, base, file), edits_of(file, {})
  local function note(kind, row, line, comments)
    local place = line and line.place or file.path .. ":1"
    table.insert(found.list, {
      kind = kind, row = row, was = row, version = base, line = line, place = place, comments = comments or {},
    })
  end
  for _, row in ipairs(base.lines) do
    if not alignment.successor[row] then note("remove", row) end
  end
  local awaits_place = false
  for _, line in ipairs(file.lines) do
    local row, unmoved = alignment.origin[line], alignment.unmoved[line]
    if unmoved and awaits_place then note("above", row) end
    awaits_place = not unmoved
    local is_changed = row and (line.fault or #edits.changed_columns(subject, file.columns, row, line) > 0)
    note(not row and "add" or is_changed and "change" or "keep", row, line, line.comments)
    if row and not unmoved then note("move", row) end
    if row then found.copied[row] = line end
  end
  found.base = base
  return found
end

---@alias Finder fun(line: Line, in_part: boolean): Line?, Version|string

---Finds the shipped row that a line spells: today's if it can, else that of the newest version that has it.
---@param subject Subject
---@param file Grid
---@return Finder
local function row_finder(subject, file)
  local indexes = {}
  ---@param version Version
  ---@param line Line
  ---@param columns string[]
  ---@return Line[]
  local function matches(version, line, columns)
    local name = tostring(version) .. table.concat(columns, " ")
    indexes[name] = indexes[name]
      or select(2, lists.group(version.lines, function(row) return subject:identity(row, columns) end))
    return indexes[name][subject:identity(line, columns)] or {}
  end
  return function(line, in_part)
    for _, version in ipairs(subject:versions()) do
      local row = matches(version, line, subject:shared_columns(version, file))[1]
      if row then return row, version end
    end
    if not in_part then return nil, "no shipped row is like this; copy the whole row from " .. subject.today.path end
    for _, version in ipairs(subject:versions()) do
      local filled = lists.filter(subject:shared_columns(version, file), function(column)
        return line.cells[column] ~= ""
      end)
      local rows = matches(version, line, filled)
      if #rows > 1 then return nil, ("this fits %d shipped rows; fill in more of its cells"):format(#rows) end
      if rows[1] then return rows[1], version end
    end
    return nil, "no row of " .. subject.today.path .. " has these cells"
  end
end

---A row with no word in `edit` is added, or takes the place of the shipped row with its key.
---@param subject Subject
---@param line Line
---@param by_key table<string, Line[]>
---@return table
local function plain_edit(subject, line, by_key)
  local row = subject.key and (by_key[subject:value(line, subject.key)] or {})[1]
  return row and { kind = "change", row = row, was = row, version = subject.today } or { kind = "add" }
end

---@param subject Subject
---@param file Grid with a column `edit`, or with nothing but the user's own rows
---@param problems Problems
---@return Edits
function edits.of_list(subject, file, problems)
  local find = row_finder(subject, file)
  local _, by_key = lists.group(subject.key and subject.today.lines or {}, function(row)
    return subject:value(row, subject.key)
  end)
  local function word_at(index) return file.lines[index] and (file.lines[index].cells.edit or ""):lower() end

  return edits_of(file, lists.map(file.lines, function(line, index)
    local word, edit = word_at(index), { line = line, place = line.place, comments = line.comments }
    if line.fault then return problems:add(line.place, "%s", line.fault) end
    if word == "" then return lists.with(edit, plain_edit(subject, line, by_key)) end
    if word == "add" or word == "keep" then return lists.with(edit, { kind = word }) end
    if not lists.index_of(WORDS, word) then
      if line.may_be_comment then return nil end
      return problems:add(line.place, "column 'edit' holds '%s', not one of: %s", word, table.concat(WORDS, " "))
    elseif word == "was" then
      if word_at(index + 1) == "now" or word_at(index + 1) == "force" then return nil end
      return problems:add(line.place, "'was' needs a 'now' right below it")
    elseif word == "now" or word == "force" then
      if word_at(index - 1) ~= "was" then return problems:add(line.place, "'%s' needs a 'was' above it", word) end
      edit.was, edit.forced = file.lines[index - 1], word == "force"
      edit.comments = lists.append(lists.append({}, edit.was.comments), line.comments)
    end
    local row, version = find(edit.was or line, not edit.was)
    if not row then return problems:add((edit.was or line).place, "%s", version) end
    return lists.with(edit, { kind = edit.was and "change" or word, row = row, version = version })
  end))
end

return edits
