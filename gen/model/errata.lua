-- Applies corrections.csv to the slots of one family in one edition.
local cells = require "model.cells"
local condition = require "load.condition"
local lists = require "support.lists"
local slots = require "model.slots"
local tables = require "load.tables"

local errata = {}

---@param slot Slot
---@param row Row
---@param omission fun(item: Item): Condition
---@return Item[]? items nil when nothing changes
local function change_omissions(slot, row, omission)
  local changed, facts = false, cells.facts(slot.cell)
  local items = lists.map(slot.items, function(item)
    local selected = item.action == row.action and (row.step or item.step) == item.step
      and (row.operands[1] == "*" or lists.index_of(row.operands, item.word))
    local omit = selected and omission(item) or item.omit
    if omit == item.omit or condition.format(omit) == condition.format(item.omit) and #omit == #item.omit then
      return item
    end
    changed = true
    if omit[1] and #omit[1] == 0 then return nil end
    return lists.with(item, { omit = omit, erratum = not condition.holds(omit, facts) and row.erratum or nil })
  end)
  return changed and items or nil
end

---@type table<string, fun(slot: Slot, row: Row): Item[]?>
local changes = {
  omit = function(slot, row)
    return change_omissions(slot, row, function(item)
      return condition.either(item.omit, row.when or condition.ALWAYS)
    end)
  end,
  ["omit-only"] = function(slot, row)
    return change_omissions(slot, row, function() return row.when or condition.NEVER end)
  end,
  add = function(slot, row)
    local last = slot.items[#slot.items]
    local added = slots.items_of(lists.with(row, { step = last and last.step + 1 or 1 }), condition.omission(row.when))
    return lists.append(lists.append({}, slot.items), added)
  end,
}

---@param loaded Tables
---@param by_key table<string, Slot>
---@param row Row
---@return boolean applied
local function copy_slots(loaded, by_key, row)
  local applied = false
  local selector = {
    operation = row.operations[1], ordering = row.orderings[1], scopes = row.scopes, spaces = row.spaces,
  }
  for _, cell in ipairs(slots.cells_of(loaded, selector)) do
    local original = by_key[slots.key(cells.change(cell, row.changes))]
    if original and not by_key[slots.key(cell)] then
      by_key[slots.key(cell)], applied = lists.with(original, { cell = cell, errata = { row.erratum } }), true
    end
  end
  return applied
end

---@param by_key table<string, Slot>
---@param family string
---@param row Row
---@return boolean applied
local function change_slots(by_key, family, row)
  local applied = false
  for key, slot in pairs(by_key) do
    local items = cells.selected(row, family, slot.cell) and changes[row.change](slot, row)
    if items then
      local ids = lists.unique(lists.append(lists.append({}, slot.errata), { row.erratum }))
      by_key[key], applied = lists.with(slot, { items = items, errata = ids }), true
    end
  end
  return applied
end

---@param loaded Tables
---@param row Row
---@param problems Problems
---@return boolean sound
function errata.check_correction(loaded, row, problems)
  local before = #problems.messages
  if row.change == "copy" then
    row.changes = cells.read_changes(loaded, row, row.operands, problems)
    if #row.operations ~= 1 or #row.orderings ~= 1 then
      problems:add(row.place, "a copy needs one operation and one ordering")
    end
  elseif not row.action then
    problems:add(row.place, "'%s' needs an action", row.change)
  elseif row.change == "add" and not row.reason then
    problems:add(row.place, "an added step needs a reason")
  end
  return #problems.messages == before
end

---@param row Row of errata.csv
---@param problems Problems
function errata.check_mend(row, problems)
  local needed = ({ replace = "quote", add = "words" })[row.mend]
  if needed and not row[needed] then problems:add(row.place, "the mend '%s' needs '%s'", row.mend, needed) end
end

---@param loaded Tables
---@param published table<string, Slot> left as it is
---@param family string
---@param corrections Row[]
---@return table<string, Slot> corrected, Row[] applied the corrections that changed something
function errata.apply(loaded, published, family, corrections)
  local by_key = lists.with(published)
  return by_key, lists.filter(corrections, function(row)
    if not tables.selects(row.families, family) then return false end
    if row.change == "copy" then return copy_slots(loaded, by_key, row) end
    return change_slots(by_key, family, row)
  end)
end

---A table has a version for each set of errata.
---@param loaded Tables
---@param family Family
---@param manual Manual
---@return fun(ids: string[]): table<string, Slot>
function errata.versions(loaded, family, manual)
  local known = { [""] = manual.published }
  return function(ids)
    local key, chosen = table.concat(ids, " "), lists.set(ids)
    known[key] = known[key] or errata.apply(loaded, manual.published, family.name,
      lists.filter(manual.corrections, function(row) return chosen[row.erratum] end))
    return known[key]
  end
end

return errata
