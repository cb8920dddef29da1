-- Holds the verifier to the simulator. A mutant is a kernel with one wait weakened, or none. Once every wait that the
-- verifier offers is added, no trace may show a hazard: that holds however the findings are merged or placed.
local counters = require "simulator.counters"
local inputs = require "simulator.inputs"
local instructions = require "simulator.instructions"
local lds = require "simulator.lds"
local lists = require "support.lists"
local objects = require "simulator.objects"
local tap = require "tap"

local soundness = {}

local RULES = "early-register-read,early-register-write,lds-pending-at-barrier,lds-copy-race,lds-not-analysed"

-- The first hazard that the kernel's `traces` or `groups` show, as { producer, consumer, trace }.
function soundness.hazard(kernel, edit, mends)
  local changes, found = { waits = edit and { [edit.address] = edit.waits } or {}, mends = mends or {} }, nil
  for _, trace in ipairs(kernel.traces) do
    counters.replay(trace, kernel.generation, changes, function(producer, consumer)
      found = { producer = producer, consumer = consumer, trace = trace }
      return true
    end)
    if found then return found end
  end
  for _, group in ipairs(kernel.groups) do found = found or lds.hazard(kernel, group, changes) end
  return found
end

local function shuffled(items)
  for index = #items, 2, -1 do
    local other = math.random(index)
    items[index], items[other] = items[other], items[index]
  end
  return items
end
soundness.shuffled = shuffled

-- The waits that some trace reaches, in a random order.
local function reached_waits(kernel)
  local waits = {}
  for _, trace in ipairs(kernel.traces) do
    lists.append(waits, lists.filter(trace.steps, function(step) return step.waits end))
  end
  return shuffled(lists.unique(waits))
end

-- The kernel as it is, and up to `count` mutants that each weaken one wait.
function soundness.mutants(kernel, count)
  local mutants = { { kernel = kernel, change = "as it is" } }
  for _, wait in ipairs(table.move(reached_waits(kernel), 1, count, 1, {})) do
    local forms = objects.weaker_forms(wait, kernel.generation)
    local edit = forms[math.random(#forms)]
    table.insert(mutants,
      { kernel = kernel, edit = edit, change = ("the wait at 0x%x %s"):format(wait.address, edit.text) })
  end
  return mutants
end

local function address_of(place) return math.tointeger(tonumber(place.address)) end

local function mends_of(findings)
  local mends = {}
  for _, finding in ipairs(findings) do
    local waits = mends[address_of(finding)] or {}
    for mnemonic, operands in (type(finding.fix) == "string" and finding.fix or ""):gmatch("(s_wait%S+) ?([^\n]*)") do
      for counter, count in pairs(instructions.waits_of(mnemonic, operands) or {}) do
        waits[counter] = math.min(count, waits[counter] or count)
      end
    end
    mends[address_of(finding)] = waits
  end
  return mends
end

-- Gives each mutant its `findings`, or marks it `unchecked`. One copy of the object holds a mutant of every kernel.
local function check(object, mutants_by_kernel, options)
  local copies, by_place, paths = {}, {}, {}
  for _, mutants in ipairs(mutants_by_kernel) do
    for index, mutant in ipairs(mutants) do copies[index] = lists.append(copies[index] or {}, { mutant }) end
  end
  for index, mutants in ipairs(copies) do
    paths[index] = objects.write(object, mutants, tap.scratch(("%s.%d.o"):format(object.path:match("[^/]*$"), index)))
    for _, mutant in ipairs(mutants) do
      mutant.findings, mutant.path, by_place[paths[index] .. mutant.kernel.name] = {}, paths[index], mutant
    end
  end
  local result = tap.fenceline_json("check", "-j", "1", "--only", RULES,
    table.unpack(lists.append(lists.with(options), paths)))
  assert(#result.json.refused == 0, result.err)
  for _, finding in ipairs(result.json.findings) do
    local mutant = by_place[finding.file .. tostring(finding["function"])]
    if mutant and finding.severity == "unchecked" then
      mutant.unchecked = true
    elseif mutant and (finding.severity ~= "note" or finding.rule:find("^lds")) then
      table.insert(mutant.findings, finding)
    end
  end
  return paths
end

local function describe(mutant, hazard)
  return ("%s, %s, %s:\n  0x%x %s\n  0x%x %s\n  with %s"):format(mutant.path, mutant.kernel.name, mutant.change,
    hazard.producer.address, hazard.producer.text, hazard.consumer.address, hazard.consumer.text,
    inputs.describe(hazard.trace) .. (hazard.place and (", in LDS at 0x%x"):format(hazard.place.address) or ""))
end

-- The simulator knows nothing of the registers that an operation has yet to read.
local function is_simulated(finding)
  return finding.severity ~= "note" and finding.counter ~= "xcnt" and finding.counter ~= "expcnt"
end

function soundness.tally()
  return { faulty = 0, quiet = 0, unchecked = 0, dropped = {}, unconfirmed = {} }
end

-- Counts the mutants that show a hazard (`faulty`) and those that show none (`quiet`). Lists the hazards that the
-- offered waits leave (`dropped`), and the quiet mutants with a finding (`unconfirmed`). Only their copies are kept.
function soundness.judge(object, mutants_by_kernel, tally, ...)
  local paths, kept = check(object, mutants_by_kernel, { ... }), {}
  for _, mutants in ipairs(mutants_by_kernel) do
    for _, mutant in ipairs(mutants) do
      local hazard, first = soundness.hazard(mutant.kernel, mutant.edit), lists.find(mutant.findings, is_simulated)
      local verdict = mutant.unchecked and "unchecked" or hazard and "faulty" or "quiet"
      local left = verdict == "faulty" and soundness.hazard(mutant.kernel, mutant.edit, mends_of(mutant.findings))
      tally[verdict] = tally[verdict] + 1
      if left then table.insert(tally.dropped, describe(mutant, left)) end
      if verdict == "quiet" and first then
        table.insert(tally.unconfirmed,
          ("%s, %s, %s:\n  0x%x %s: %s"):format(mutant.path, mutant.kernel.name, mutant.change,
          address_of(first), first.severity, first.message))
      end
      kept[mutant.path] = kept[mutant.path] or left or verdict == "quiet" and first
    end
  end
  for _, path in ipairs(paths) do
    if not kept[path] then os.remove(path) end
  end
end

return soundness
