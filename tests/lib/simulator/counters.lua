-- Replays a trace against the counters, with every operation finishing as late as the waits allow.
local instructions = require "simulator.instructions"

local counters = {}

local Queues = {}
Queues.__index = Queues

-- For each counter, its streams. A stream counts the operations that were `issued`, and how many of them
-- have `retired`.
function counters.queues(generation) return setmetatable({ generation = generation, counters = {} }, Queues) end

function Queues:await(counter, count)
  for name, stream in pairs(self.counters[counter] or {}) do
    if name ~= "any" or count == 0 then stream.retired = math.max(stream.retired, stream.issued - count) end
  end
end

-- Gives the stream that the operation has joined. A full counter holds it back until an older one retires.
function Queues:issue(counter, name)
  local streams = self.counters[counter] or {}
  local stream = streams[name] or { issued = 0, retired = 0, most = instructions.capacity(counter, self.generation) }
  self.counters[counter], streams[name], stream.issued = streams, stream, stream.issued + 1
  if name ~= "any" then stream.retired = math.max(stream.retired, stream.issued - stream.most) end
  return stream
end

-- `changes.mends` adds waits before the instructions at some addresses, and `changes.waits` replaces the
-- counts of others.
function Queues:await_at(instruction, changes)
  local mend, waits = changes.mends[instruction.address], instruction.waits
  if mend then
    for counter, count in pairs(mend) do self:await(counter, count) end
  end
  if waits then
    for counter, count in pairs(changes.waits[instruction.address] or waits) do self:await(counter, count) end
  end
end

-- Two scalar loads of one word leave the same value in either order.
local function is_same_load(earlier, later) return earlier.text == later.text and later.mnemonic:find("^s_load") end

-- Calls `show(producer, consumer, register)` for each use of a register in flight, until that returns true.
function counters.replay(trace, generation, changes, show)
  local queues, claims = counters.queues(generation), {}
  for step, instruction in ipairs(trace.steps) do
    local lanes, named = trace.lanes[step], instruction.named
    queues:await_at(instruction, changes)
    for index = 1, #named do
      local register = named[index]
      local claim, is_open = claims[register], false
      while claim do
        if claim.number > claim.stream.retired then
          is_open = true
          if (register < instructions.VGPR or claim.lanes & lanes ~= 0)
            and instructions.collide(claim.producer, instruction, register, claim.counter, generation)
            and not is_same_load(claim.producer, instruction) and show(claim.producer, instruction, register) then
            return true
          end
        end
        claim = claim.older
      end
      if not is_open then claims[register] = nil end
    end
    if instruction.streams then
      for counter, name in pairs(instruction.streams) do
        local stream = queues:issue(counter, name)
        for register in pairs(instruction.result) do
          claims[register] = { producer = instruction, lanes = lanes, counter = counter, stream = stream,
            number = stream.issued, older = claims[register] }
        end
      end
    end
  end
  return false
end

return counters
