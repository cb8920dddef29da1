-- What a row says in each of its worlds: one of its cells at one setting of the axes that its conditions test.
local Problems = require "support.problems"
local condition = require "load.condition"
local lists = require "support.lists"
local phrases = require "manual.phrases"
local settings = require "drift.settings"
local slots = require "model.slots"

---@class World
---@field slot Slot as the tables want it
---@field facts Facts
---@field literals string[] that hold in it, and can tell it from the others

---@class Saying what one step says in one world
---@field words table<string, true> mnemonics, counters and bits
---@field text string equal for equal meanings; empty where the step is omitted

---@class Wanted one step of the tables
---@field action string
---@field words string[] in the order of the tables
---@field says table<World, Saying>

local worlds = {}

local LONGEST_TERM = 3

---Of two modes the manual may have words for only one, and speak of the other by denial.
---@param literal string
---@param modes string[]
---@return string
local function speakable(literal, modes)
  local denial, atom = literal:match("^(!?)(.*)")
  local index = #modes == 2 and lists.index_of(modes, atom)
  local named = lists.set(lists.map(phrases.LITERALS, function(pair) return pair[1] end))
  if not index or not named[modes[3 - index]] or named[atom] and denial == "" then return literal end
  return (denial == "" and "!" or "") .. modes[3 - index]
end

---@param axes Axes
---@param wanted Slot[] the cells of a row
---@param items Item[] what the manual has there
---@param cases Case[]
---@return World[]
function worlds.of_row(axes, wanted, items, cases)
  local conditions, all = lists.append(lists.pluck(items, "omit"), lists.pluck(cases, "when")), {}
  for _, slot in ipairs(wanted) do lists.append(conditions, lists.pluck(slot.items, "omit")) end
  local cells = lists.pluck(wanted, "cell")
  local places = lists.unique(lists.append(lists.pluck(cells, "scope"), lists.pluck(cells, "space")))
  for _, slot in ipairs(wanted) do
    for _, setting in ipairs(settings.all(axes, slot.cell, conditions)) do
      local own = lists.map(places, function(place) return setting.facts[place] and place or "!" .. place end)
      local literals = lists.map(setting.when[1], function(literal) return speakable(literal, axes.modes) end)
      all[#all + 1] = { slot = slot, facts = setting.facts, literals = lists.append(literals, own) }
    end
  end
  return all
end

---@param items Item[]
---@param world World
---@return Step[]
local function steps_in(items, world)
  return lists.filter(slots.evaluate(lists.with(world.slot, { items = items }), world.facts, {}, Problems.new()),
    function(step) return step.action ~= "nothing" end)
end

---@param step Step
---@return Item[]
local function items_of(step)
  return lists.append({ step.item }, step.action ~= "wait" and step.bit_items or {})
end

---@param steps Step[]
---@return Saying
local function saying(steps)
  local words = {}
  local texts = lists.map(steps, function(step)
    local own = lists.pluck(items_of(step), "word")
    lists.append(words, own)
    return step.action .. " " .. own[1] .. ": " .. table.concat(lists.sorted_keys(lists.set(own)), " ")
  end)
  if steps[1] and steps[1].action == "wait" then table.sort(texts) end
  return { words = lists.set(words), text = table.concat(texts, "; ") }
end

---@param items Item[] of one step
---@param among World[]
---@return table<World, Saying>
function worlds.said(items, among)
  local says = {}
  for _, world in ipairs(among) do says[world] = saying(steps_in(items, world)) end
  return says
end

---Waits of one number are one step, unless an instruction of that number stands between them.
---@param items Item[]
---@param item Item
---@return integer place among the steps of its number: even for waits, and odd for an instruction
local function place_of(items, item)
  local before = lists.filter({ table.unpack(items, 1, lists.index_of(items, item) - 1) }, function(other)
    return other.step == item.step and other.action ~= "wait"
  end)
  return #before * 2 + (item.action == "wait" and 0 or 1)
end

---The steps that the tables want in any of the worlds, in order.
---@param among World[]
---@return Wanted[]
function worlds.wanted(among)
  local uses = {}
  for _, world in ipairs(among) do
    local times = {}
    for _, step in ipairs(steps_in(world.slot.items, world)) do
      local word = ("%d %s"):format(step.item.step, step.action == "same" and saying({ step }).text or step.word)
      times[word] = (times[word] or 0) + 1
      local place = place_of(world.slot.items, step.item)
      local key = ("%s %d"):format(step.action == "wait" and step.item.step .. " " .. place or word, times[word])
      uses[#uses + 1] = { world = world, step = step, key = key, place = place }
    end
  end
  local groups = lists.group(uses, function(use) return use.key end)
  local wanted = lists.map(groups, function(group, index)
    local rank, says = {}, {}
    local _, by_world = lists.group(group, function(use) return use.world end)
    for _, use in ipairs(group) do
      for _, item in ipairs(items_of(use.step)) do
        rank[item.word] = rank[item.word] or lists.index_of(use.world.slot.items, item)
      end
    end
    for _, world in ipairs(among) do says[world] = saying(lists.pluck(by_world[world] or {}, "step")) end
    local words, first = lists.sorted_keys(rank), group[1].step
    table.sort(words, function(a, b) return rank[a] < rank[b] or rank[a] == rank[b] and a < b end)
    local order = (first.item.step * 100 + group[1].place) * #groups + index
    return { action = first.action, words = words, says = says, order = order }
  end)
  table.sort(wanted, function(a, b) return a.order < b.order end)
  return wanted
end

---Two instructions as one step, as in "buffer_gl1_inv; buffer_gl0_inv".
---@param first Wanted
---@param second Wanted
---@return Wanted? joined nil unless both are alike, and come and go together
function worlds.join(first, second)
  if first.action ~= "invalidate" or second.action ~= first.action or first.words[2] or second.words[2] then return end
  local says = {}
  for world, one in pairs(first.says) do
    local other = second.says[world]
    if (one.text == "") ~= (other.text == "") then return nil end
    says[world] = one.text == "" and one
      or { words = lists.with(one.words, other.words), text = one.text .. "; " .. other.text }
  end
  return { action = "list", words = { first.words[1], second.words[1] }, says = says }
end

---@param literals string[]
---@return string[][] terms the shortest first, and last all the literals
local function terms_among(literals)
  local terms, ends = { {} }, { 0 }
  for index, term in ipairs(terms) do
    for at = ends[index] + 1, #term < LONGEST_TERM and #literals or 0 do
      terms[#terms + 1], ends[#ends + 1] = lists.append(lists.append({}, term), { literals[at] }), at
    end
  end
  return lists.append(terms, { literals })
end

---A short condition that holds in some worlds and not in others, by greedy set cover.
---@param inside World[]
---@param outside World[]
---@return Condition
function worlds.condition(inside, outside)
  local terms = {}
  while inside[1] do
    local best, fewest
    for _, term in ipairs(terms_among(inside[1].literals)) do
      if not lists.find(outside, function(world) return condition.holds({ term }, world.facts) end) then
        local left = lists.filter(inside, function(world) return not condition.holds({ term }, world.facts) end)
        local score = #left * 1000 + #term * 10 + select(2, table.concat(term):gsub("!", ""))
        if not fewest or score < fewest then best, fewest = { term = term, left = left }, score end
      end
    end
    terms[#terms + 1], inside = best.term, best.left
  end
  return terms
end

return worlds
