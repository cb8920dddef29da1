-- Mends a family's table of sequences: which rows change, come or go, and which cells each of them covers.
local case = require "patch.case"
local condition = require "load.condition"
local layout = require "manual.layout"
local lists = require "support.lists"
local paragraphs = require "patch.paragraphs"
local rows = require "pages.rows"
local schema = require "load.schema"
local simple_table = require "manual.simple_table"
local slots = require "model.slots"
local worlds = require "patch.worlds"

---@class TableMender
---@field draft Draft
---@field loaded Tables
---@field writer StepWriter
---@field axes Axes
---@field read ManualFamily
---@field problems Problems
---@field remarks Problems
---@field quotes_code boolean
---@field headed table<string, boolean> the orderings whose headings it has added
local Mender = {}
Mender.__index = Mender

---A new invalidate is explained as briefly as the table explains any. A wait's notes depend on where it stands.
---@param wanted Wanted
---@param lead string
---@return Block[]
function Mender:explanation(wanted, lead)
  local shortest
  for _, entry in ipairs(wanted.action == "invalidate" and self.read.entries or {}) do
    local last = entry.items[#entry.items]
    local ends_alike = lists.find(entry.items, function(item) return item.step == last.step end).action == wanted.action
    local steps = ends_alike and paragraphs.read(entry.row.cells[5], self.read.context)[1].steps or {}
    for _, note in ipairs(steps[1] and steps[#steps].notes or {}) do
      local text = paragraphs.text(note)
      shortest = text:find("^Ensures") and (not shortest or #text < #paragraphs.text(shortest)) and note or shortest
    end
  end
  return { shortest and paragraphs.with_lead({ kind = "note", lead = shortest.lead, lines = shortest.lines }, lead) }
end

---An explanation is never reworded, so its reader has to be told when it may have gone stale.
---@param entry Entry
---@param cases Case[]
---@param wanted Slot[]
function Mender:remark_on_stale_notes(entry, cases, wanted)
  local present = {}
  for _, slot in ipairs(wanted) do present = lists.with(present, lists.set(lists.pluck(slot.items, "word"))) end
  local gone = lists.filter(entry.items, function(item)
    return not present[item.word] and item.action ~= "same" and item.word:find("^[%w_]+$")
  end)
  for _, own in ipairs(gone[1] and cases or {}) do
    for _, step in ipairs(own.steps) do
      for _, note in ipairs(lists.filter(step.notes, function(one) return one.origin and not one.is_rule end)) do
        local text = paragraphs.plain(note)
        local named = lists.find(gone, function(item) return text:find("%f[%w]" .. item.word .. "%f[%W]") end)
        if named then
          self.remarks:add(self.read.context.path .. ":" .. entry.row.line + note.origin - 1,
            "this note is kept, but its row no longer has %s", named.word)
        end
      end
    end
  end
end

---@param entry Entry of the manual; or of the tables, with no row, for a new one
---@param shape PageRow
---@param wanted Slot[]
---@return Case[]
function Mender:mended_cases(entry, shape, wanted)
  local context = lists.with(self.read.context, { operation = shape.operation, spaces = shape.spaces })
  local cases = paragraphs.read(entry.row and entry.row.cells[5] or {}, context)
  local all = worlds.of_row(self.axes, wanted, entry.items, cases)
  for _, own in ipairs(cases) do
    local scene = {
      loaded = self.loaded, writer = self.writer, context = context,
      quotes_code = self.quotes_code,
      worlds = lists.filter(all, function(world) return condition.holds(own.when, world.facts) end),
    }
    if not case.mend(scene, own, function(step, lead) return self:explanation(step, lead) end) then
      self.problems:add(wanted[1].place, "the manual has no words for a step of this row")
    end
  end
  if entry.row then self:remark_on_stale_notes(entry, cases, wanted) end
  return cases
end

---@param entry Entry
---@param shape PageRow
---@return string[][] columns the first four
local function selector(entry, shape)
  local columns = rows.selector(shape)
  for index, axis in pairs { [1] = false, [2] = false, [3] = "scopes", [4] = "spaces" } do
    local is_same = not axis or table.concat(lists.sorted_keys(lists.set(entry[axis])), " ")
      == table.concat(lists.sorted_keys(lists.set(shape[axis])), " ")
    if entry.row and is_same then columns[index] = simple_table.lines(entry.row.cells[index]) end
  end
  return columns
end

---One row, or several if the cells are not all the pairs of some scopes and spaces.
---@param entry Entry
---@param wanted Slot[]
---@return string[]
function Mender:row_lines(entry, wanted)
  local lines = {}
  for _, alike in ipairs((lists.group(wanted, function(slot) return slot.place end))) do
    for _, shape in ipairs(rows.rectangles(alike, entry, self.loaded)) do
      local inside = lists.set(lists.map(slots.cells_of(self.loaded, shape), slots.key))
      local columns = selector(entry, shape)
      local cases = self:mended_cases(entry, shape,
        lists.filter(alike, function(slot) return inside[slots.key(slot.cell)] end))
      columns[5] = paragraphs.write(cases, math.max(#columns[3], #columns[4]))
      lists.append(lines, simple_table.row_lines(columns, self.read.table.starts))
    end
  end
  return lines
end

---After the last row that should precede it, and under the heading of its ordering.
---@param entry Entry of the tables
---@param wanted Slot[]
function Mender:add_row(entry, wanted)
  local found, ordering = self.read.table, lists.index_of(schema.ORDERINGS, entry.ordering)
  local neighbour
  for _, other in ipairs(self.read.entries) do
    local is_closer = not neighbour or other.operation == entry.operation or neighbour.operation ~= entry.operation
      or neighbour.ordering ~= other.ordering
    if lists.index_of(schema.ORDERINGS, other.ordering) <= ordering and is_closer then neighbour = other end
  end
  local lines, at = self:row_lines(entry, wanted), neighbour and neighbour.row.last or found.borders[2]
  if not (neighbour and neighbour.ordering == entry.ordering) then
    local margin, heading = (" "):rep(found.starts[1] - 1), "**" .. layout.SECTIONS[entry.ordering] .. "**"
    local below = lists.index_of({ table.unpack(self.draft.lines, at + 1, found.borders[3]) }, margin .. heading)
    if below then
      at = at + below + 1
    elseif not self.headed[entry.ordering] then
      lines = lists.append({ margin .. heading, (self.draft.lines[found.borders[1]]:gsub("=.*", function(border)
        return ("-"):rep(#border)
      end)) }, lines)
    end
    self.headed[entry.ordering] = true
  end
  self.draft:replace(at + 1, at, lines)
end

---The row of the tables that most of a manual's row stands for.
---@param keys string[]
---@param target table<string, Slot>
---@param is_faulty table<string, true>
---@return string? place
local function main_place(keys, target, is_faulty)
  local votes, main = {}, nil
  for _, key in ipairs(lists.filter(keys, function(own) return target[own] end)) do
    local place = target[key].place
    votes[place] = (votes[place] or 0) + (is_faulty[key] and 1 or #keys + 1)
    main = votes[place] > (votes[main] or 0) and place or main
  end
  return main
end

---A cell stays in its row, unless the tables have moved it to one that the manual has too.
---@param manual Manual
---@param target table<string, Slot>
---@param is_faulty table<string, true> by key: the slots that have to change
function Mender:mend(manual, target, is_faulty)
  local owner, main, home, changes = {}, {}, {}, {}
  for _, entry in ipairs(self.read.entries) do
    local keys = lists.map(slots.cells_of(self.loaded, entry), slots.key)
    for _, key in ipairs(keys) do owner[key], changes[entry] = entry, changes[entry] or is_faulty[key] end
    main[entry] = main_place(keys, target, is_faulty) or ""
    home[main[entry]] = home[main[entry]] or entry
  end
  local wanted = lists.map(lists.sorted_keys(target), function(key) return target[key] end)
  local _, by_row = lists.group(wanted, function(slot)
    local key = slots.key(slot.cell)
    local stays = owner[key] and (not is_faulty[key] or main[owner[key]] == slot.place)
    local entry = stays and owner[key] or home[slot.place] or owner[key]
    if entry then changes[entry] = changes[entry] or is_faulty[key] end
    return entry or slot.place
  end)
  for _, entry in ipairs(lists.filter(self.read.entries, function(own) return changes[own] end)) do
    local last = by_row[entry] and entry.row.last_text or entry.row.last
    self.draft:replace(entry.row.line, last, self:row_lines(entry, by_row[entry] or {}))
  end
  for _, ordering in ipairs(schema.ORDERINGS) do
    for _, entry in ipairs(manual.entries) do
      if entry.ordering == ordering and by_row[entry.place] then self:add_row(entry, by_row[entry.place]) end
    end
  end
end

---@param fields table those of a TableMender
---@return TableMender
return function(fields)
  return setmetatable(lists.with(fields, { headed = {} }), Mender)
end
