-- Slots: one operation, ordering, scope and space, with its steps still under their conditions.
local cells = require "model.cells"
local condition = require "load.condition"
local lists = require "support.lists"

---One word of a step: an instruction, a cache bit or a counter.
---@class Item
---@field step integer
---@field action string
---@field word string
---@field omit Condition
---@field source string
---@field place? string
---@field reason? string
---@field erratum? string the erratum that added or changed it
---@field repeats? Item[] each place where a manual writes it

---One row of the manual's table.
---@class Entry
---@field operation string
---@field ordering string
---@field scopes string[] empty means all
---@field spaces string[] empty means all
---@field items Item[]
---@field place string
---@field row? TableRow where a manual has it

---@class Slot
---@field cell Cell
---@field items Item[]
---@field place string
---@field errata string[] the errata that changed it

---@class ScopeBits
---@field scopes string[]
---@field when? Condition
---@field bits string[]
---@field place string

---A step with its conditions settled. A wait is one step for each counter.
---@class Step
---@field item Item
---@field action string
---@field word string
---@field bits string[]
---@field bit_items Item[]

local slots = {}

---@param cell Cell
---@return string
function slots.key(cell)
  return cell.operation .. " " .. cell.ordering .. " " .. (cell.scope or "-") .. " " .. cell.space
end

---The first operand of an instruction is its mnemonic, and the rest are its bits.
---@param row Row with step, action, operands and reason
---@param omit Condition
---@return Item[]
function slots.items_of(row, omit)
  return lists.map(#row.operands > 0 and row.operands or { "" }, function(word, index)
    return {
      step = row.step, action = (index == 1 or row.action == "wait") and row.action or "bits", word = word, omit = omit,
      source = row.source, place = row.place, reason = row.reason, erratum = row.erratum,
    }
  end)
end

---Puts a step's bits after its instruction, and a ban after both, whatever the order of the rows.
---@param items Item[]
---@return Item[]
function slots.in_step_order(items)
  local rank = {}
  for index, item in ipairs(items) do
    rank[item] = (item.step * 3 + (({ bits = 1, forbidden = 2 })[item.action] or 0)) * #items + index
  end
  table.sort(items, function(a, b) return rank[a] < rank[b] end)
  return items
end

---@param rows Row[] of a sequences file, in one edition
---@return Entry[]
function slots.entries_of(rows)
  return lists.map(lists.group(rows, function(row)
    local scopes, spaces = lists.sorted_keys(lists.set(row.scopes)), lists.sorted_keys(lists.set(row.spaces))
    return ("%s %s %s,%s"):format(row.operation, row.ordering, table.concat(scopes, " "), table.concat(spaces, " "))
  end), function(group)
    local items = {}
    for _, row in ipairs(group) do lists.append(items, slots.items_of(row, row.omit)) end
    return lists.with(group[1], { items = slots.in_step_order(items) })
  end)
end

---The cells, with no option set, that an entry covers.
---@param loaded Tables
---@param entry { operation: string, ordering: string, scopes: string[], spaces: string[] }
---@return Cell[]
function slots.cells_of(loaded, entry)
  local scopes = #entry.scopes > 0 and entry.scopes or lists.pluck(loaded.scopes, "scope")
  local fence = entry.operation == "fence"
    and lists.find(loaded.operations, function(row) return row.operation == "fence" end)
  local spaces = #entry.spaces > 0 and entry.spaces or fence and fence.spaces or lists.pluck(loaded.spaces, "space")
  local found = {}
  for index = 1, entry.ordering == "none" and 1 or #scopes do
    for _, space in ipairs(spaces) do
      found[#found + 1] = {
        operation = entry.operation, ordering = entry.ordering, space = space,
        scope = entry.ordering ~= "none" and scopes[index] or nil,
      }
    end
  end
  return found
end

---@param loaded Tables
---@param entries Entry[]
---@param problems Problems
---@return table<string, Slot>
function slots.expand(loaded, entries, problems)
  local by_key = {}
  for _, entry in ipairs(entries) do
    local clash
    for _, cell in ipairs(slots.cells_of(loaded, entry)) do
      local key = slots.key(cell)
      clash = clash or by_key[key]
      by_key[key] = by_key[key] or { cell = cell, items = entry.items, place = entry.place, errata = {} }
    end
    if clash then
      problems:add(entry.place, "the cell '%s' is already claimed at %s", cells.name(clash.cell), clash.place)
    end
  end
  return by_key
end

---@param item Item
---@param scope_bits ScopeBits[]
---@param facts Facts
---@param problems Problems
---@return string[]
local function scoped_bits(item, scope_bits, facts, problems)
  local rows = lists.filter(scope_bits, function(row)
    return lists.find(row.scopes, function(scope) return facts[scope] end)
      and condition.holds(row.when or condition.ALWAYS, facts)
  end)
  if #rows == 0 then
    problems:add(item.place or item.source, "no instruction scope is given for a scope of this row")
  end
  for _, row in ipairs(rows) do
    if table.concat(row.bits, " ") ~= table.concat(rows[1].bits, " ") then
      problems:add(row.place, "this gives a scope other bits than %s does", rows[1].place)
    end
  end
  return rows[1] and rows[1].bits or {}
end

---Settles the conditions of a slot. A bit goes when its instruction does.
---@param slot Slot
---@param facts Facts
---@param scope_bits ScopeBits[]
---@param problems Problems
---@return Step[]
function slots.evaluate(slot, facts, scope_bits, problems)
  local steps = {}
  for _, item in ipairs(slot.items) do
    if not condition.holds(item.omit, facts) then
      local last = steps[#steps]
      if item.action ~= "bits" then
        steps[#steps + 1] = { item = item, action = item.action, word = item.word, bits = {}, bit_items = {} }
      elseif last and last.item.step == item.step then
        local bits = item.word == "scoped" and scoped_bits(item, scope_bits, facts, problems) or { item.word }
        lists.append(last.bits, bits)
        table.insert(last.bit_items, item)
      end
    end
  end
  return steps
end

return slots
