-- Test streams for a family: for every step of every row, code that has it and a twin that weakens it.
local cells = require "model.cells"
local isa_model = require "model.isa"
local lists = require "support.lists"

---@class Twin
---@field item Item what it weakens
---@field how string
---@field rule string
---@field step BoundStep the step that the finding must name
---@field lines table<integer, string> by index of step; "" drops one

---@class Stream
---@field profile Profile
---@field sequence Sequence
---@field access? Class
---@field earlier Class[] what is outstanding when the sequence starts
---@field lines string[] one for each step

local streams = {}

-- As in verifier/conform/probe.h.
local MARKER_BEGIN, MARKER_END = 101, 102

---The class with an example that reaches the fewest memories beyond those wanted.
---@param isa Isa
---@param effect string
---@param memories string[]
---@param returns? boolean
---@return Class
local function example_class(isa, effect, memories, returns)
  local best
  for _, class in ipairs(isa.classes) do
    if isa.examples[class.name] and class.effect == effect and class.traits.returns == returns
      and not lists.find(memories, function(memory) return not class.memories[memory] end)
      and (not best or #lists.sorted_keys(class.memories) < #lists.sorted_keys(best.memories)) then
      best = class
    end
  end
  return best or error(("examples.csv has no %s of %s memory for %s"):format(effect, memories[1], isa.name), 0)
end

---@param isa Isa
---@param class Class
---@param bits integer
---@return string
local function instruction(isa, class, bits)
  if class.traits.returns and class.memories.global then bits = bits | isa_model.return_bits(isa) end
  return table.concat(lists.append({ isa.examples[class.name] }, isa.modifiers:spell(bits, class.effect)), " ")
end

---@param profile Profile
---@param sequence Sequence
---@param loaded Tables
---@return Stream
local function sound_stream(profile, sequence, loaded)
  local isa, cell = profile.isa, sequence.cell
  local stream = { profile = profile, sequence = sequence }
  stream.earlier = lists.map(profile.probe_loads, function(row)
    local class = isa.class_named[row.class]
    return isa.examples[class.name] and class or example_class(isa, class.effect, lists.sorted_keys(class.memories))
  end)
  stream.lines = lists.map(sequence.steps, function(step)
    if step.action ~= "access" then return step.text end
    stream.access = example_class(isa, step.effect, loaded.by_key.spaces[cell.space].memories, cell.returns)
    return instruction(isa, stream.access, step.bits)
  end)
  return stream
end

---@param classes Class[]
---@param counter Row
---@return boolean
local function counts_any(classes, counter)
  return lists.find(classes, function(class)
    return lists.find(class.queues, function(queue) return queue.counter == counter end)
  end) ~= nil
end

---@type table<string, fun(stream: Stream, index: integer): Twin[]>
local twins_of = {}

---What is in a wait's counter, oldest first. One that need not be awaited has no rule.
---@param stream Stream
---@param index integer
---@return { class: Class, rule?: string }[]
local function awaited_by(stream, index)
  local steps = stream.sequence.steps
  local before_writeback = lists.find({ table.unpack(steps, index) }, function(step)
    return step.action == "writeback"
  end)
  local order = stream.access and lists.find(stream.profile.isa.orders, function(row)
    return row.bars and row.counter == steps[index].counter.counter and lists.index_of(row.later, stream.access.name)
  end)
  local awaited = lists.map(stream.earlier, function(class)
    local is_spared = before_writeback and class.effect == "load"
      or order and not lists.index_of(order.earlier, class.name)
    return { class = class, rule = not is_spared and "missing-wait" or nil }
  end)
  for at = 1, index - 1 do
    local step = steps[at]
    if step.action == "access" then
      awaited = { { class = stream.access, rule = "missing-wait" } }
    elseif step.operation then
      awaited[#awaited + 1] = { class = step.operation.class, rule = step.action .. "-not-awaited" }
    elseif step.counter == steps[index].counter then
      awaited = {}
    end
  end
  return lists.filter(awaited, function(one) return counts_any({ one.class }, steps[index].counter) end)
end

function twins_of.wait(stream, index)
  local steps, awaited = stream.sequence.steps, awaited_by(stream, index)
  local step, implying = steps[index], {}
  local oldest = lists.find(awaited, function(one) return one.rule end)
  if not oldest then return {} end
  for other = 1, index - 1 do
    if steps[other].counter and lists.index_of(step.counter.implied_by, steps[other].counter.counter) then
      implying[other] = ""
    end
  end
  return {
    {
      item = step.item, how = "dropped", rule = oldest.rule, step = step,
      lines = lists.with(implying, { [index] = "" }),
    },
    awaited[#awaited].rule and {
      item = step.item, how = "counting to 1", rule = awaited[#awaited].rule, step = step,
      lines = lists.with(implying, { [index] = step.text:gsub("0(%)?)$", "1%1") }),
    },
  }
end

---@param stream Stream
---@param index integer
---@return Twin[]
local function cache_twins(stream, index)
  local step = stream.sequence.steps[index]
  local missing = { item = step.item, rule = "missing-" .. step.action, step = step }
  local twins = { lists.with(missing, { how = "dropped", lines = { [index] = "" } }) }
  local narrower = lists.filter(step.operation.satisfies, function(other)
    return other ~= step.operation and other.class == step.operation.class
  end)
  for _, item in ipairs(narrower[1] and { table.unpack(step.items, 2) } or {}) do
    local lines = { [index] = narrower[#narrower].text }
    twins[#twins + 1] = lists.with(missing, { item = item, how = "narrowed", lines = lines })
  end
  return twins
end

function twins_of.invalidate(stream, index)
  local twins, steps = cache_twins(stream, index), stream.sequence.steps
  if index > 1 and steps[index - 1].action == "invalidate" then
    twins[#twins + 1] = {
      item = steps[index].item, how = "before the outer one", rule = "invalidate-order", step = steps[index],
      lines = { [index - 1] = stream.lines[index], [index] = stream.lines[index - 1] },
    }
  end
  return twins
end

function twins_of.writeback(stream, index)
  local twins, steps = cache_twins(stream, index), stream.sequence.steps
  local wait, wait_index = lists.find(steps, function(step)
    return step.number > steps[index].number and step.counter
      and counts_any({ steps[index].operation.class }, step.counter)
  end)
  if wait and wait_index then
    twins[#twins + 1] = {
      item = steps[index].item, how = "after its wait", rule = "writeback-not-awaited", step = wait,
      lines = { [index] = "", [wait_index] = wait.text .. "\n" .. stream.lines[index] },
    }
  end
  return twins
end

function twins_of.access(stream, index)
  local isa, step, class = stream.profile.isa, stream.sequence.steps[index], stream.access --[[@as Class]]
  local twins = {
    { item = step.item, how = "dropped", rule = "missing-access", step = step, lines = { [index] = "" } },
  }
  for _, item in ipairs { table.unpack(step.items, 2) } do
    local modifier = isa.modifiers.by_word[item.word]
    local kept = modifier and step.bits & ~modifier.mask or 0
    local twin = { item = item, how = "dropped", step = step }
    if kept ~= step.bits then
      twins[#twins + 1] = lists.with(twin,
        { rule = "weak-cache-bits", lines = { [index] = instruction(isa, class, kept) } })
    elseif modifier and class.traits.returns then
      local silent = example_class(isa, class.effect, lists.sorted_keys(class.memories))
      twins[#twins + 1] = lists.with(twin,
        { rule = "missing-access", lines = { [index] = instruction(isa, silent, kept) } })
    end
  end
  return twins
end

---@param stream Stream
---@param changes table<integer, string>
---@return string
local function code_of(stream, changes)
  local isa = stream.profile.isa
  local lines = lists.map(stream.earlier, function(class) return instruction(isa, class, 0) end)
  lines[#lines + 1] = isa.marker .. " " .. MARKER_BEGIN
  lists.append(lines, lists.map(stream.lines, function(line, index) return changes[index] or line end))
  lists.append(lines, {
    isa.marker .. " " .. MARKER_END, instruction(isa, example_class(isa, "atomic", { "global" }), 0),
    isa.examples[example_class(isa, "end", {}).name],
  })
  return (table.concat(lines, "\n"):gsub("\n+", "\n"))
end

---@param stream Stream
---@param cell Cell
---@param twin? Twin
---@return table case in the shape that tests/lib/streams.lua takes
local function case_of(stream, cell, twin)
  local profile = stream.profile
  local name = cells.name(cell) .. (#profile.family.modes > 1 and " " .. profile.mode.mode or "")
  local what = twin and ("%s %s (%s)"):format(twin.item.word, twin.how, twin.item.source) or "as documented"
  return {
    name = ("%s %s %s: %s"):format(profile.processor.processor, profile.manual.edition.edition, name, what),
    target = profile.processor.processor, edition = profile.manual.edition.edition,
    symbol = (name .. " loaded kernel O2"):gsub("[^%w]", "_"), code = code_of(stream, twin and twin.lines or {}),
    expect = twin and twin.rule, row = twin and twin.step.items[#twin.step.items].source,
  }
end

---@class Coverage
---@field cases table[]
---@field tried table<string, true> by instruction set, row and twin
---@field weakened table<string, boolean> by the name of an item: whether any twin weakens it

---@param item Item
---@return string
local function item_name(item)
  return ("%s (%s)"):format(item.word, item.source)
end

---Adds the twins that try something new, and with them the sound stream.
---@param coverage Coverage
---@param stream Stream
---@param cell Cell
local function cover(coverage, stream, cell)
  local prefix = stream.profile.isa.name .. " " .. stream.sequence.source
  local fresh = {}
  for index, step in ipairs(stream.sequence.steps) do
    for _, item in ipairs(step.items) do
      coverage.weakened[item_name(item)] = coverage.weakened[item_name(item)] or false
    end
    for _, twin in ipairs(twins_of[step.action](stream, index)) do
      local key = prefix .. item_name(twin.item) .. twin.how
      if not coverage.tried[key] then fresh[#fresh + 1] = case_of(stream, cell, twin) end
      coverage.tried[key], coverage.weakened[item_name(twin.item)] = true, true
    end
  end
  if #fresh > 0 or not coverage.tried[prefix] then table.insert(fresh, 1, case_of(stream, cell)) end
  coverage.tried[prefix] = true
  lists.append(coverage.cases, fresh)
end

---@param family Family
---@param built Model
---@return table[] cases
local function cases_of(family, built)
  local coverage = { cases = {}, tried = {}, weakened = {} }
  for position = #family.profiles, 1, -1 do
    local profile = family.profiles[position]
    for index, cell in ipairs(built.cells) do
      if profile.sequences[index] and #family.canonical[index].followed == 0 then
        cover(coverage, sound_stream(profile, profile.sequences[index], built.tables), cell)
      end
    end
  end
  for _, name in ipairs(lists.sorted_keys(coverage.weakened)) do
    if not coverage.weakened[name] then
      table.insert(coverage.cases, { name = name .. " weakened", skip = "it asks for nothing in any cell of its row" })
    end
  end
  return coverage.cases
end

---@param family Family
---@param built Model
---@return string source of a Lua program that prints TAP
function streams.source(family, built)
  local lines = lists.map(cases_of(family, built), function(case)
    local fields = lists.map(lists.sorted_keys(case), function(key) return ("%s = %q"):format(key, case[key]) end)
    return "  { " .. table.concat(fields, ", ") .. " },"
  end)
  return ('-- Generated by ./build.sh test from the tables. Do not edit.\nrequire("streams").run {\n%s\n}\n'
    .. 'require("tap").done()\n'):format(table.concat(lines, "\n"))
end

return streams
