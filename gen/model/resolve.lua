-- From a cell to its sequence: conditions and references settled, and checked against the instruction set.
local cells = require "model.cells"
local isa_model = require "model.isa"
local lists = require "support.lists"
local slots = require "model.slots"

---A step as the verifier takes it.
---@class BoundStep
---@field number integer
---@field action "access"|"wait"|"invalidate"|"writeback"
---@field text string
---@field item Item
---@field items Item[] the item and those of its bits
---@field counter? Row of a wait
---@field operation? CacheOperation
---@field effect? string of an access
---@field bits? integer of an access: its policy
---@field spare_bits? integer of an access: those that it may have besides
---@field barrier_id? integer the operand of a barrier instruction that has one

---@class Sequence
---@field cell Cell the cell whose rows apply
---@field steps BoundStep[]
---@field items Item[] every item that was passed on the way, such as a `same`
---@field errata string[] those that touch its rows
---@field changed_by? string[] the errata that change this very cell; model/published.lua sets it
---@field printed? string what the manual has in its place
---@field fences? Sequence[] of a barrier
---@field source? string the row where it starts

local resolve = {}

local MOST_STEPS, MOST_REFERENCES = 20, 4
resolve.MOST_STEPS = MOST_STEPS
local EFFECT_OF = { load = "load", store = "store", atomicrmw = "atomic", cmpxchg = "atomic" }

---@param profile Profile
---@param step Step
---@param cell Cell
---@param problems Problems
---@return table fields
local function bind_access(profile, step, cell, problems)
  local effect, modifiers = EFFECT_OF[cell.operation], profile.isa.modifiers
  local place = (step.bit_items[#step.bit_items] or step.item).place --[[@as string]]
  if step.word:match("_(%a+)$") ~= effect then
    problems:add(step.item.place, "'%s' is no access for the operation '%s'", step.word, cell.operation)
    return {}
  end
  local bits, policies = modifiers:encode(step.bits, effect, place, problems), profile.isa.policies[effect]
  if not policies.by_bits[bits & policies.mask] then
    problems:add(place, "the bits '%s' have no row in cache-policies.csv", table.concat(step.bits, " "))
  end
  local text = table.concat(lists.append({ step.word }, modifiers:spell(bits, effect)), " ")
  return { effect = effect, bits = bits & policies.mask, spare_bits = policies.spare[cell.space], text = text }
end

---@param profile Profile
---@param step Step
---@param _ Cell
---@param problems Problems
---@return table fields
local function bind_cache_operation(profile, step, _, problems)
  local bits = profile.isa.modifiers:encode(step.bits, "cache", step.item.place, problems)
  local operation = lists.find(profile.isa.cache_operations, function(other)
    return other.row.mnemonic == step.word and other.bits == bits
  end)
  local text = operation and operation.text or table.concat(lists.append({ step.word }, step.bits), " ")
  if not operation or not lists.index_of(operation.row.actions, step.action) then
    problems:add(step.item.place, "cache-operations.csv has no %s '%s' for %s", step.action, text, profile.isa.name)
  end
  return { operation = operation, text = text }
end

---@type table<string, fun(profile: Profile, step: Step, cell: Cell, problems: Problems): table>
local binders = {
  access = bind_access,
  invalidate = bind_cache_operation,
  writeback = bind_cache_operation,
  wait = function(profile, step, _, problems)
    local counter = isa_model.counter(profile.isa, step.word, step.item.place, problems)
    return { counter = counter, text = counter and counter.drain }
  end,
}

---Only waits on different counters may share a step.
---@param steps Step[]
---@param problems Problems
local function check_step_numbers(steps, problems)
  for _, step in ipairs(steps) do
    local first = lists.find(steps, function(other)
      local are_two_counters = other.action == "wait" and step.action == "wait" and other.word ~= step.word
      return other.item.step == step.item.step and not are_two_counters
    end) or step
    if first ~= step then
      problems:add(step.item.place, "step %d of a cell of this row is already claimed at %s", step.item.step,
        first.item.place)
    end
  end
end

---A cache bit on a reference would pass for even-for-opencl.
---@param entries Entry[]
---@param problems Problems
function resolve.check_references(entries, problems)
  for _, entry in ipairs(entries) do
    local referring = {}
    for _, item in ipairs(entry.items) do
      referring[item.step] = referring[item.step] or item.action == "same"
      if item.action == "bits" and referring[item.step] and item.word ~= "even-for-opencl" then
        problems:add(item.place, "'same' takes no bit such as '%s', only even-for-opencl", item.word)
      end
    end
  end
end

---@param profile Profile
---@param cell Cell
---@param sequence Sequence
---@param depth integer
---@param problems Problems
---@return boolean exists, Cell? uncovered
local function add_steps(profile, cell, sequence, depth, problems)
  local slot = profile.manual.corrected[slots.key(cell)]
  if not slot then return false, cell end
  lists.append(sequence.errata, slot.errata)
  local steps = slots.evaluate(slot, cells.facts(cell, profile.mode.mode, profile.variant), profile.family.scope_bits,
    problems)
  check_step_numbers(steps, problems)
  for index, step in ipairs(steps) do
    table.insert(sequence.items, step.item)
    if step.action == "forbidden" then return false end
    if step.action == "same" then
      if depth == MOST_REFERENCES then
        return problems:add(step.item.place, "'same' leads back to this row") or false
      end
      local changes = { ordering = step.word, opencl = cell.opencl and #step.bits == 0 }
      local exists, uncovered = add_steps(profile, cells.change(cell, changes), sequence, depth + 1, problems)
      if not exists then return false, uncovered end
    elseif step.action ~= "nothing" then
      local last = sequence.steps[#sequence.steps]
      local shares_number = index > 1 and steps[index - 1].item.step == step.item.step
      table.insert(sequence.steps, lists.with(binders[step.action](profile, step, cell, problems), {
        number = (last and last.number or 0) + (shares_number and 0 or 1), action = step.action, item = step.item,
        items = lists.append({ step.item }, step.bit_items),
      }))
    end
  end
  return true
end

---@param profile Profile
---@param cell Cell a canonical one
---@param report_gap fun(cell: Cell, place?: string) for a cell with no row, or a row with no access
---@param problems Problems
---@return Sequence? sequence nil when the cell is forbidden or not covered
function resolve.sequence(profile, cell, report_gap, problems)
  local sequence = { cell = cell, steps = {}, items = {}, errata = {} }
  local exists, uncovered = add_steps(profile, cell, sequence, 0, problems)
  if uncovered then report_gap(uncovered) end
  if not exists then return nil end
  local accesses = lists.filter(sequence.steps, function(step) return step.action == "access" end)
  local slot = profile.manual.corrected[slots.key(cell)]
  local place = slot.place
  sequence.source = (sequence.items[1] or slot.items[1] or {}).source
  if cell.operation ~= "fence" and #accesses == 0 then
    report_gap(cell, place)
  elseif #accesses > 1 then
    problems:add(accesses[2].item.place, "a cell of this row already has its access at %s", accesses[1].item.place)
  elseif #sequence.steps > MOST_STEPS then
    problems:add(place, "a sequence of this row has more than %d steps", MOST_STEPS)
  end
  return sequence
end

return resolve
