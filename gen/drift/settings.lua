-- The manual's own axes beyond a row's four columns, and what a row says at one setting of them.
local Problems = require "support.problems"
local cells = require "model.cells"
local condition = require "load.condition"
local lists = require "support.lists"
local slots = require "model.slots"
local tables = require "load.tables"

---@class Axes
---@field modes string[]
---@field variants string[] the empty string stands for processors that no condition singles out
---@field fixed table<string, true> the words that a row's own columns, a mode or a variant settle
---@field scope_bits ScopeBits[]

---@class Setting
---@field facts Facts
---@field when Condition the same, over the axes that matter

local settings = {}

---@param loaded Tables
---@param family Family
---@param edition Row
---@return Axes
function settings.axes(loaded, family, edition)
  local modes = lists.pluck(family.modes, "mode")
  local fixed = lists.append(lists.pluck(loaded.scopes, "scope"), lists.pluck(loaded.spaces, "space"))
  lists.append(lists.append(fixed, lists.pluck(loaded.processors, "variant")), modes)
  return {
    modes = modes, fixed = lists.set(fixed), scope_bits = family.scope_bits,
    variants = lists.unique(lists.map(tables.processors(loaded, family.row, edition), function(row)
      return row.variant or ""
    end)),
  }
end

---Of values that exclude each other: each one that a condition names, and one of the rest.
---@param values string[]
---@param named table<string, true>
---@return { fact: string, literals: string[] }[]
local function choices_among(values, named)
  local singled = lists.filter(values, function(value) return named[value] end)
  local choices = lists.map(singled, function(value) return { fact = value, literals = { value } } end)
  local other = lists.find(values, function(value) return not named[value] end)
  local denials = lists.map(singled, function(value) return "!" .. value end)
  choices[#choices + 1] = other and { fact = other, literals = denials }
  return choices
end

---Every setting of the axes that some conditions test. The other axes cannot change their outcome.
---@param axes Axes
---@param cell Cell
---@param conditions Condition[]
---@return Setting[]
function settings.all(axes, cell, conditions)
  local named = {}
  for _, terms in ipairs(conditions) do
    for _, atom in ipairs(#terms > 0 and condition.atoms(terms) or terms) do named[atom] = true end
  end
  local by_axis = { choices_among(axes.modes, named), choices_among(axes.variants, named) }
  for _, atom in ipairs(lists.sorted_keys(named)) do
    by_axis[#by_axis + 1] = not axes.fixed[atom] and choices_among({ atom, "" }, named) or nil
  end
  local found = { { facts = cells.facts(cell), when = condition.ALWAYS } }
  for _, choices in ipairs(by_axis) do
    local extended = {}
    for _, choice in ipairs(choices) do
      lists.append(extended, lists.map(found, function(setting)
        local literals = lists.append(lists.append({}, setting.when[1]), choice.literals)
        table.sort(literals)
        return { facts = lists.with(setting.facts, { [choice.fact] = true }), when = { literals } }
      end))
    end
    found = #choices > 0 and extended or found
  end
  return found
end

---@param axes Axes
---@param versions Slot[] of one cell
---@return Setting[]
function settings.of_slots(axes, versions)
  local conditions = {}
  for _, slot in ipairs(versions) do
    for _, item in ipairs(slot.items) do
      conditions[#conditions + 1] = item.omit
      if item.word == "scoped" then lists.append(conditions, lists.pluck(axes.scope_bits, "when")) end
    end
  end
  return settings.all(axes, versions[1].cell, conditions)
end

---@param words string[] in lower case
---@return string text as the assembler has it
function settings.spell(words)
  return (table.concat(words, " "):gsub(":%S*", string.upper))
end

---@param step Step
---@return string?
local function step_text(step)
  if step.action == "nothing" then return nil end
  if step.action == "forbidden" then return "(cannot be used)" end
  local first = step.action == "same" and "same as " .. step.word or step.word
  return settings.spell(lists.append({ first }, lists.sorted_keys(lists.set(step.bits))))
end

---What a row says, in a form where equal meanings are equal text: waits that follow each other are one, in any order.
---@param slot? Slot
---@param facts Facts
---@param axes Axes
---@return string text, Step[] steps
function settings.reading(slot, facts, axes)
  if not slot then return "(no row)", {} end
  local steps, texts, waits = slots.evaluate(slot, facts, axes.scope_bits, Problems.new()), {}, {}
  for index, step in ipairs(steps) do
    if step.action ~= "wait" then
      texts[#texts + 1] = step_text(step)
    else
      waits[#waits + 1] = step.word
      if (steps[index + 1] or {}).action ~= "wait" then
        table.sort(waits)
        texts[#texts + 1], waits = "wait " .. table.concat(waits, " "), {}
      end
    end
  end
  return #texts > 0 and table.concat(texts, "; ") or "(no code)", steps
end

return settings
