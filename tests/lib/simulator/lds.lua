-- Replays the traces of all the waves of a group, and looks for two accesses to one word of LDS that can take effect in
-- either order although the code puts one first: by a barrier, or by the order within a wave.
-- The nth barrier of one wave meets the nth of every other, wherever those stand in the code.
local counters = require "simulator.counters"
local lists = require "support.lists"
local vector = require "simulator.vector"

local lds = {}

local NONE = {}

-- The words that an access touches, as a bitset. Lanes whose address is unknown, unaligned or out of range
-- are left out.
local function words_of(access, size)
  if access.words then return access.words end
  -- Most addresses stay the same from trip to trip, and so do the words.
  local kept = type(access.address) == "table" and access.address or {}
  local key = ("%p %x"):format(access.offsets, access.lanes)
  access.words = kept[key]
  if access.words then return access.words end
  local words = {}
  for lane = 0, 63 do
    local start = access.lanes >> lane & 1 == 1 and vector.in_lane(access.address, lane)
    for _, offset in ipairs(start and start % 4 == 0 and start < size and access.offsets or {}) do
      for word = (start + offset) // 4, math.min(start + offset + access.bytes, size) // 4 - 1 do
        words[word >> 6] = (words[word >> 6] or 0) | 1 << (word & 63)
      end
    end
  end
  access.words, kept[key] = words, words
  return words
end

local function meet(words, others)
  for index, bits in pairs(words) do
    if bits & (others[index] or 0) ~= 0 then return true end
  end
  return false
end

local function conflict(first, second, size)
  return (first.writes or second.writes) and meet(words_of(first, size), words_of(second, size))
end

-- The first of these accesses that conflicts with one more. Their union, kept with the first, rules most out at once.
local function conflict_among(accesses, access, size)
  if not accesses[1] then return nil end
  if not accesses[1].union then
    local touched, written = {}, {}
    for _, member in ipairs(accesses) do
      for index, bits in pairs(words_of(member, size)) do
        touched[index], written[index] = bits | (touched[index] or 0),
          (member.writes and bits or 0) | (written[index] or 0)
      end
    end
    accesses[1].union = { touched = touched, written = written }
  end
  return meet(words_of(access, size), accesses[1].union[access.writes and "touched" or "written"])
    and lists.find(accesses, function(member) return conflict(access, member, size) end)
end

-- Whether the wave arrives at the group's barrier here, whether it leaves it, and whether this is another barrier.
local function barrier_role(instruction)
  local mnemonic = instruction.mnemonic
  local is_own = mnemonic == "s_barrier" or instruction.text:find(" %-1$") or instruction.text:find(" 0xffff$")
  return is_own and mnemonic ~= "s_barrier_wait", is_own and mnemonic ~= "s_barrier_signal", not is_own
end

-- The accesses of a trace by step, less each read whose registers are loaded again before anything names them.
-- A race of such a read does no harm.
local function live_accesses(trace)
  local accesses, is_live = {}, {}
  for step = #trace.steps, 1, -1 do
    local instruction, access = trace.steps[step], trace.accesses[step]
    local matters = access and access.writes
    for register in pairs(instruction.result or NONE) do
      matters, is_live[register] = matters or is_live[register], nil
    end
    for register in pairs(instruction.sources or NONE) do is_live[register] = true end
    accesses[step] = matters and access or nil
  end
  return accesses
end

local function unfinished(operations)
  local open = {}
  for _, operation in ipairs(operations) do
    if operation.number > operation.stream.retired then open[#open + 1] = operation end
  end
  return open
end

-- Gives the accesses `open` at each arrival and those that come `after` each barrier, or else a race within the wave.
-- It stops at any other kind of barrier, whose effect it does not know.
local function replay(kernel, trace, changes)
  local queues, open = counters.queues(kernel.generation), { [true] = {}, [false] = {} }
  local arrivals, after = {}, { [0] = {} }
  trace.live_accesses = trace.live_accesses or live_accesses(trace)
  for step, instruction in ipairs(trace.steps) do
    queues:await_at(instruction, changes)
    local arrives, leaves, is_foreign
    if instruction.is_barrier then arrives, leaves, is_foreign = barrier_role(instruction) end
    if is_foreign then break end
    if arrives then
      open[true], open[false] = unfinished(open[true]), unfinished(open[false])
      table.insert(arrivals, { barrier = instruction, open = lists.append(lists.with(open[true]), open[false]) })
    end
    if leaves then table.insert(after, {}) end
    local access, is_copy = trace.live_accesses[step], instruction.is_copy
    if access then open[not is_copy] = unfinished(open[not is_copy]) end
    local earlier = access and lists.find(open[not is_copy], function(operation)
      return conflict(operation.access, access, kernel.lds_bytes)
    end)
    if earlier then
      return nil, { producer = earlier.access.instruction, consumer = instruction, place = instruction, trace = trace }
    end
    for counter, name in pairs(instruction.streams or NONE) do
      local stream = queues:issue(counter, name)
      if access then table.insert(open[is_copy], { access = access, stream = stream, number = stream.issued }) end
    end
    if access then table.insert(after[#after], access) end
  end
  return { trace = trace, arrivals = arrivals, after = after }
end

local function hazard_between(kernel, own, other)
  for number, arrival in ipairs(own.arrivals) do
    for _, earlier in ipairs(arrival.open) do
      local later = conflict_among(other.after[number] or NONE, earlier.access, kernel.lds_bytes)
      if later then
        return { producer = earlier.access.instruction, consumer = later.instruction, place = arrival.barrier,
          trace = own.trace }
      end
    end
  end
end

-- The first hazard among the traces of one group, as { producer, consumer, place, trace }.
function lds.hazard(kernel, group, changes)
  local waves = {}
  for index, trace in ipairs(group) do
    local wave, race = replay(kernel, trace, changes)
    if race then return race end
    waves[index] = wave
  end
  for _, own in ipairs(waves) do
    for _, other in ipairs(waves) do
      local hazard = own ~= other and hazard_between(kernel, own, other)
      if hazard then return hazard end
    end
  end
end

return lds
