-- Holds a copy of the manual against one edition of the tables, cell by cell.
local Problems = require "support.problems"
local condition = require "load.condition"
local errata = require "model.errata"
local lists = require "support.lists"
local manual_reader = require "manual.read"
local settings = require "drift.settings"
local slots = require "model.slots"
local tables = require "load.tables"

---One cell at one setting, as the copy and the tables have it.
---@class Comparison
---@field family Family
---@field cell Cell
---@field when Condition
---@field found string
---@field found_place string
---@field expected string
---@field expected_place string

---@class Drift
---@field edition Row
---@field families integer how many tables of sequences the copy holds
---@field cells integer how many comparisons were made
---@field problems Problems what is missing, extra or not understood
---@field differences Comparison[]
---@field open table<string, Comparison[]> by erratum: where the copy has the fault
---@field mended table<string, Comparison[]> by erratum: where the copy has the correction

local compare = {}

---@param edition Row
---@return Drift
function compare.new(edition)
  return {
    edition = edition, families = 0, cells = 0, problems = Problems.new(), differences = {}, open = {}, mended = {},
  }
end

---@param ids string[]
---@return string[][] subsets the largest first
local function subsets_of(ids)
  local subsets = {}
  for mask = (1 << #ids) - 1, 0, -1 do
    subsets[#subsets + 1] = lists.map(ids, function(id, index) return mask >> index - 1 & 1 == 1 and id or nil end)
  end
  return subsets
end

---The place of the first item that the other side lacks, or else that of the row.
---@param slot? Slot
---@param steps Step[]
---@param others Step[]
---@param facts Facts
---@return string?
local function telling_place(slot, steps, others, facts)
  ---@param list Step[]
  ---@return Item[]
  local function items_of(list)
    local items = {}
    for _, step in ipairs(list) do lists.append(items, lists.append({ step.item }, step.bit_items)) end
    return items
  end
  local shared = lists.set(lists.pluck(items_of(others), "word"))
  local item = lists.find(items_of(steps), function(own) return not shared[own.word] end)
  item = lists.find(item and item.repeats or {}, function(own) return not condition.holds(own.omit, facts) end) or item
  return item and (item.place or item.source) or slot and slot.place
end

---@class FamilyComparer
---@field drift Drift
---@field family Family
---@field manual Manual
---@field axes Axes
---@field version fun(ids: string[]): table<string, Slot>
---@field copy table<string, Slot>
---@field copy_place string
---@field tables_place string
local Comparer = {}
Comparer.__index = Comparer

---@param key string
---@param setting Setting
---@param wanted? Slot
---@return Comparison
function Comparer:comparison(key, setting, wanted)
  local found, found_steps = settings.reading(self.copy[key], setting.facts, self.axes)
  local expected, expected_steps = settings.reading(wanted, setting.facts, self.axes)
  return {
    family = self.family, cell = (self.copy[key] or self.manual.corrected[key]).cell, when = setting.when,
    found = found, expected = expected,
    found_place = telling_place(self.copy[key], found_steps, expected_steps, setting.facts) or self.copy_place,
    expected_place = telling_place(wanted, expected_steps, found_steps, setting.facts) or self.tables_place,
  }
end

---@param by_erratum table<string, Comparison[]>
---@param id string
---@param comparison Comparison
local function record(by_erratum, id, comparison)
  by_erratum[id] = lists.append(by_erratum[id] or {}, { comparison })
end

---@param key string
---@param setting Setting
---@param ids string[] the errata that touch the slot
function Comparer:compare_cell(key, setting, ids)
  local corrected = self.manual.corrected[key]
  ---@param taken string[]
  ---@return Slot?
  local function slot_with(taken) return #taken == #ids and corrected or self.version(taken)[key] end
  ---@param taken string[]
  ---@return string
  local function reading_with(taken) return (settings.reading(slot_with(taken), setting.facts, self.axes)) end

  local found = settings.reading(self.copy[key], setting.facts, self.axes)
  local taken = lists.find(subsets_of(ids), function(subset) return reading_with(subset) == found end)
  self.drift.cells = self.drift.cells + 1
  if not taken then
    table.insert(self.drift.differences, self:comparison(key, setting, corrected))
    return
  end
  for _, id in ipairs(ids) do
    local is_taken = lists.index_of(taken, id) ~= nil
    local toggled = lists.filter(ids, function(other) return (other == id) ~= (lists.index_of(taken, other) ~= nil) end)
    -- Where one erratum undoes another, the published words show neither to be taken.
    if reading_with(toggled) ~= found and not (is_taken and reading_with {} == found) then
      record(is_taken and self.drift.mended or self.drift.open, id, self:comparison(key, setting, slot_with(toggled)))
    end
  end
end

---@param key string
function Comparer:compare_slot(key)
  local versions = lists.map({ self.copy, self.manual.published, self.manual.corrected }, function(by_key)
    return by_key[key]
  end)
  for _, setting in ipairs(settings.of_slots(self.axes, versions)) do
    self:compare_cell(key, setting, (self.manual.corrected[key] or {}).errata or {})
  end
end

---@param rows ScopeBits[]
---@param scope string
---@param facts Facts
---@param expected? string
---@return string text, string? place of the row that differs from what is expected, or else of the first
local function scope_reading(rows, scope, facts, expected)
  local matching = lists.filter(rows, function(row)
    return lists.index_of(row.scopes, scope) and condition.holds(row.when or condition.ALWAYS, facts)
  end)
  local texts = lists.map(matching, function(row) return #row.bits > 0 and settings.spell(row.bits) or "(no bits)" end)
  local text, index = lists.find(texts, function(own) return own ~= expected end)
  if text then return text, matching[index].place end
  local named = lists.find(matching, function(row) return not row --[[@as ManualScopeBits]].is_alias end)
  return named and expected or "(no row)", named and named.place
end

---Sequences take their scopes from the tables on both sides, so that a fault here is told once.
---@param read ManualFamily
---@param loaded Tables
function Comparer:compare_scope_bits(read, loaded)
  local ours = self.family.scope_bits
  local conditions = lists.append(lists.pluck(ours, "when"), lists.pluck(read.scope_bits, "when"))
  for _, scope in ipairs(#ours + #read.scope_bits > 0 and loaded.scopes or {}) do
    local cell = { operation = "instruction scope", ordering = "none", scope = scope.scope, space = "" }
    for _, setting in ipairs(settings.all(self.axes, cell, conditions)) do
      local expected, expected_place = scope_reading(ours, scope.scope, setting.facts)
      local found, found_place = scope_reading(read.scope_bits, scope.scope, setting.facts, expected)
      self.drift.cells = self.drift.cells + 1
      self.drift.differences[#self.drift.differences + 1] = found ~= expected and {
        family = self.family, cell = cell, when = setting.when, found = found, expected = expected,
        found_place = found_place or read.scopes_place or read.place,
        expected_place = expected_place or tables.place(loaded, "model/instruction-scopes.csv"),
      } or nil
    end
  end
end

---@param drift Drift
---@param loaded Tables
---@param family Family
---@param manual Manual
---@param read ManualFamily
function compare.family(drift, loaded, family, manual, read)
  local comparer = setmetatable({
    drift = drift, family = family, manual = manual, axes = settings.axes(loaded, family, manual.edition),
    version = errata.versions(loaded, family, manual), copy = slots.expand(loaded, read.entries, drift.problems),
    copy_place = read.place, tables_place = tables.place(loaded, "sequences/" .. family.name .. ".csv"),
  }, Comparer)
  comparer:compare_scope_bits(read, loaded)
  for _, key in ipairs(lists.sorted_keys(lists.with(comparer.copy, manual.corrected))) do comparer:compare_slot(key) end
end

---@param drift Drift which it fills
---@param built Model
---@param by_family table<string, ManualFamily>
---@param path string
---@return Drift
function compare.copy(drift, built, by_family, path)
  local edition = drift.edition
  drift.families = #lists.sorted_keys(by_family)
  for _, family in ipairs(built.families) do
    local read = by_family[family.name]
    local manual = lists.find(family.manuals, function(own) return own.edition == edition end)
    if read and manual then
      compare.family(drift, built.tables, family, manual, read)
    elseif read then
      drift.problems:add(read.place, "%s has no table for %s (%s)", edition.edition, family.row.title, family.row.place)
    elseif manual then
      drift.problems:add(path, "the table for %s is missing (%s)", family.row.title, family.row.place)
    end
  end
  return drift
end

---@param built Model
---@param edition Row
---@param text string a copy of the manual
---@param path string
---@return Drift
function compare.manual(built, edition, text, path)
  local drift = compare.new(edition)
  return compare.copy(drift, built, manual_reader.parse(text, path, built.tables, drift.problems), path)
end

---@param drift Drift
---@return boolean
function compare.agrees(drift)
  return #drift.differences + #drift.problems.messages == 0
end

return compare
