-- Lays a user's edits over today's table: a three-way merge by cell, from the row that each edit started with.
local align = require "overlay.align"
local edits = require "overlay.edits"
local grid = require "load.grid"
local lists = require "support.lists"

local merge = {}

-- A new row this much like one that is gone may be the same row, changed and moved.
local NEARLY_EQUAL = 0.7

---@class Merged: Line
---@field source string what findings cite
---@field shipped? Line today's row that it is or comes from

---@class Merger
---@field subject Subject
---@field edits Edits
---@field conflicts Problems
---@field alignments table<Version, Alignment>
---@field outcome table<Line, Edit> the change or removal of each of today's rows
---@field waiting Edit[] rows to add or move, whose place is yet to be named
---@field above table<Line, Edit[]>
---@field moved table<Line, true>
local Merger = {}
Merger.__index = Merger

---@param version Version
---@return Alignment
function Merger:alignment(version)
  self.alignments[version] = self.alignments[version] or align.rows(self.subject, version, self.subject.today)
  return self.alignments[version]
end

---@param row Line
---@param version Version
---@return Line? today
function Merger:follow(row, version)
  return version == self.subject.today and row or self:alignment(version).successor[row]
end

---@param edit Edit
---@param format string
---@param ... any
function Merger:conflict(edit, format, ...)
  edit.in_conflict = true
  self.conflicts:add(edit.place, format, ...)
end

---@param line Line
---@param version Version
---@return string
function Merger:spell(line, version)
  return grid.format_line(lists.map(version.columns, function(column) return self.subject:cell(line, column) end))
end

---Whether a new row shares an old one with its heir: it has all that the heir kept, or a word that the heir lost.
---@param subject Subject
---@param columns string[]
---@param row Line
---@param heir Line
---@param other Line
---@return boolean
local function is_split_off(subject, columns, row, heir, other)
  local changed = edits.changed_columns(subject, columns, row, heir)
  local kept = lists.filter(columns, function(column) return not lists.index_of(changed, column) end)
  if subject:identity(row, kept) == subject:identity(other, kept) then return true end
  return lists.find(changed, function(column)
    if subject:is_free_text(column) then return false end
    local stayed, taken = lists.set(align.words(subject, heir, column)), lists.set(align.words(subject, other, column))
    return lists.find(align.words(subject, row, column), function(word) return taken[word] and not stayed[word] end)
  end) ~= nil
end

---A new row that took over some of what an edited row said, so that the edit may be meant for it too.
---@param edit Edit
---@return Line?
function Merger:other_heir(edit)
  local subject, row, heir = self.subject, edit.row --[[@as Line]], edit.shipped
  if edit.version == subject.today or subject.key then return nil end
  local alignment = self:alignment(edit.version)
  return (lists.find(subject.today.lines, function(other)
    if alignment.origin[other] then return false end
    local likeness = align.likeness(subject, row, other, alignment.columns)
    if not heir then return likeness >= NEARLY_EQUAL end
    return likeness >= align.ALIKE and is_split_off(subject, alignment.columns, row, heir, other)
  end))
end

---@param edit Edit
function Merger:claim(edit)
  local earlier = self.outcome[edit.shipped]
  if earlier then self:conflict(edit, "this row is already changed or removed at %s", earlier.place) end
  self.outcome[edit.shipped] = earlier or edit
end

---@param edit Edit
function Merger:remove(edit)
  local subject, row, heir = self.subject, edit.row --[[@as Line]], edit.shipped
  local is_changed = heir and heir ~= row
    and #edits.changed_columns(subject, self:alignment(edit.version).columns, row, heir) > 0
  local changed = is_changed and heir or self:other_heir(edit)
  if changed then
    edit.is_split = heir and changed ~= heir
    self:conflict(edit, "you removed '%s', and %s now has '%s'", self:spell(row, edit.version), changed.place,
      self:spell(changed, subject.today))
    return
  end
  if heir then self:claim(edit) else edit.spent = true end
end

---@param edit Edit
function Merger:change(edit)
  local subject, was, now, heir = self.subject, edit.was --[[@as Line]], edit.line --[[@as Line]], edit.shipped
  local other = self:other_heir(edit)
  if not heir then
    self:conflict(edit, "you changed '%s' to '%s', and %s", self:spell(was, edit.version),
      self:spell(now, edit.version), other and ("%s now has '%s'"):format(other.place, self:spell(other, subject.today))
        or subject.today.path .. " no longer has that row")
    return
  elseif other then
    edit.is_split = true
    self:conflict(edit, "you changed '%s' to '%s', and that row is now two: %s and %s",
      self:spell(was, edit.version), self:spell(now, edit.version), heir.place, other.place)
    return
  end
  edit.merged, edit.spent = lists.with(heir.cells), not now.fault
  for _, column in ipairs(edits.changed_columns(subject, self.edits.columns, was, now)) do
    local shipped, instead = subject:value(heir, column), subject.fate.dropped_columns[column]
    if instead then
      self:conflict(edit, "you changed '%s' to '%s' in the column '%s', which is gone: %s", subject:cell(was, column),
        now.cells[column], column, instead)
    elseif shipped == subject:value(was, column) or edit.forced and shipped ~= subject:value(now, column) then
      edit.merged[column], edit.spent = now.cells[column], false
    elseif shipped ~= subject:value(now, column) then
      self:conflict(edit, "column '%s' was '%s': you made it '%s', and %s now has '%s'", column,
        subject:cell(was, column), now.cells[column], heir.place, heir.cells[column])
    end
  end
  if not edit.spent then self:claim(edit) end
end

---@param edit Edit
function Merger:add(edit)
  table.insert(self.waiting, edit)
end

---@param edit Edit
function Merger:move(edit)
  edit.spent = not edit.shipped or self.moved[edit.shipped]
  if edit.spent then return end
  self.moved[edit.shipped] = true
  table.insert(self.waiting, edit)
end

---Where the row itself is gone, the next that is left takes its place.
---@param edit Edit
function Merger:place(edit)
  local lines = edit.version.lines
  for index = edit.shipped and #lines + 1 or lists.index_of(lines, edit.row), #lines do
    edit.shipped = edit.shipped or self:follow(lines[index], edit.version)
  end
  if not edit.shipped then return end
  self.above[edit.shipped], self.waiting = lists.append(self.above[edit.shipped] or {}, self.waiting), {}
end

local APPLY = {
  add = Merger.add, change = Merger.change, remove = Merger.remove, move = Merger.move, above = Merger.place,
  keep = function() end,
}

---An added row that the shipped table has gained too is not added twice.
function Merger:settle_additions()
  local subject, base = self.subject, self.edits.base
  if base == subject.today then return end
  local columns = subject:shared_columns(subject.today, self.edits)
  local function identity(line) return subject:identity(line, subject.key and { subject.key } or columns) end
  local _, gained = lists.group(lists.filter(subject.today.lines, function(row)
    local edit = self.outcome[row]
    return not (edit and identity(row) ~= (edit.merged and identity { cells = edit.merged }))
      and not (base and self:alignment(base).origin[row])
  end), identity)
  for _, edit in ipairs(self.edits.list) do
    local twin = edit.kind == "add" and (gained[identity(edit.line)] or {})[1] or nil
    if twin then
      edit.spent = not edit.line.fault
      for _, column in ipairs(edits.changed_columns(subject, columns, twin, edit.line)) do
        self:conflict(edit, "you added '%s' with '%s' in column '%s', and %s has it with '%s'",
          edit.line.cells[subject.key], edit.line.cells[column], column, twin.place, twin.cells[column])
      end
    end
  end
end

---@return Merged[]
function Merger:rows()
  local subject, base, rows, copied = self.subject, self.edits.base, {}, {}
  for row, line in pairs(self.edits.copied) do
    local heir = base and self:follow(row, base)
    if heir and (heir == row or #edits.changed_columns(subject, subject.today.columns, row, heir) == 0) then
      copied[heir] = line.place
    end
  end
  local function put_shipped(row)
    local edit = self.outcome[row]
    if not edit then
      table.insert(rows, lists.with(row, { place = copied[row], source = row.place, shipped = row }))
    elseif edit.kind == "change" then
      table.insert(rows, lists.with(edit.line, { cells = edit.merged, source = edit.place, shipped = row }))
    end
  end
  local function put_placed(placed)
    for _, edit in ipairs(placed) do
      if edit.kind == "move" then
        put_shipped(edit.shipped)
      elseif not edit.spent then
        local cells = lists.with(subject.fate.defaults, edit.line.cells)
        table.insert(rows, lists.with(edit.line, { cells = cells, source = edit.place }))
      end
    end
  end
  for _, row in ipairs(subject.today.lines) do
    put_placed(self.above[row] or {})
    if not self.moved[row] then put_shipped(row) end
  end
  put_placed(self.waiting)
  return rows
end

---Also notes in each edit what became of it.
---@param subject Subject
---@param own Edits
---@param conflicts Problems
---@return Merged[]
function merge.rows(subject, own, conflicts)
  local self = setmetatable({
    subject = subject, edits = own, conflicts = conflicts,
    alignments = {}, outcome = {}, waiting = {}, above = {}, moved = {},
  }, Merger)
  for _, edit in ipairs(own.list) do
    edit.shipped = edit.row and self:follow(edit.row, edit.version)
    if subject.fate.dropped and edit.kind ~= "keep" and edit.kind ~= "above" then
      self:conflict(edit, "you edited '%s', but the table is gone: %s",
        self:spell(assert(edit.line or edit.row), subject.today), subject.fate.dropped)
    else
      APPLY[edit.kind](self, edit)
    end
  end
  self:settle_additions()
  return self:rows()
end

return merge
