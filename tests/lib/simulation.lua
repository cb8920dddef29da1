-- An oracle for the register rules that shares nothing with the verifier or its tables. It runs every path
-- of a kernel with the exact list of outstanding operations, and merges no paths. It knows only what llc makes
-- of kernels.lua without halves and calls.
local lists = require "support.lists"

local simulation = {}

local function registers_in(text)
  local set = {}
  for file, number in text:gmatch("%f[%w_]([vsa])(%d+)") do set[file .. number] = true end
  for file, first, last in text:gmatch("%f[%w_]([vsa])%[(%d+):(%d+)%]") do
    for number = tonumber(first), tonumber(last) do set[file .. number] = true end
  end
  return set
end

local function meet(first, second)
  for register in pairs(first) do
    if second[register] then return true end
  end
  return false
end

-- Gives the stream of the operation in each counter that it joins. Those of one stream finish in order, unless it
-- is `any`.
local function streams_of(mnemonic, returns, generation)
  local split = generation >= 12
  local memory = split and (returns and "loadcnt" or "storecnt")
    or generation >= 10 and not returns and "vscnt" or "vmcnt"
  local shared = split and "dscnt" or "lgkmcnt"
  if mnemonic:find("^s_load") then return { [split and "kmcnt" or "lgkmcnt"] = "any" } end
  if mnemonic:find("^ds_") then return { [shared] = "lds" } end
  if mnemonic:find("^flat_") and generation == 9 then return { [memory] = "any", [shared] = "any" } end
  if mnemonic:find("^flat_") and generation > 9 then return { [memory] = "memory", [shared] = "lds" } end
  local is_access = mnemonic:find("_load") or mnemonic:find("_store") or mnemonic:find("_atomic")
  if is_access and not mnemonic:find("^s_") then return { [memory] = "memory" } end
end

local function waits_of(mnemonic, operands)
  local waits = {}
  for counter, count in operands:gmatch("(%a+cnt)%((%d+)%)") do waits[counter] = tonumber(count) end
  local first, second = mnemonic:match("^s_wait_(%a+cnt)_?(%a*)$")
  if second == "" then waits[first] = tonumber(operands) end
  if second == "dscnt" then waits[first], waits[second] = tonumber(operands) >> 8, tonumber(operands) & 255 end
  return next(waits) and waits
end

local function parse_instruction(mnemonic, operands, generation)
  local returns = mnemonic:find("_load") or mnemonic:find("^ds_read") or mnemonic:find("_rtn")
    or mnemonic:find("swizzle")
    or mnemonic:find("_atomic") and (operands:find(" glc") or operands:find(" sc0") or operands:find("ATOMIC_RETURN"))
  local first, rest = operands:match("^([^,]*)(.*)")
  local instruction = {
    mnemonic = mnemonic, waits = waits_of(mnemonic, operands), streams = streams_of(mnemonic, returns, generation),
    target = mnemonic:find("branch") and operands, named = registers_in(operands), result = {},
  }
  if instruction.streams and returns then
    instruction.result = registers_in(first)
    instruction.sources = registers_in(mnemonic:find("^buffer_atomic") and operands or rest)
    instruction.is_flat = next(instruction.streams, next(instruction.streams)) ~= nil
  end
  return instruction
end

local function parse(lines, generation)
  local code, labels = {}, {}
  for _, line in ipairs(lines) do
    local mnemonic, operands = line:gsub("%s*;.*", ""):match("^%s+([%l][%w_]+)%s*(.*)")
    code[#code + 1] = mnemonic and parse_instruction(mnemonic, operands, generation)
    labels[line:match("^([%w_.]+):") or ""] = #code + 1
  end
  return code, labels
end

local function capacity(counter, generation)
  if counter == "lgkmcnt" then return generation < 10 and 15 or 63 end
  return counter == "kmcnt" and 31 or generation < 9 and 15 or 63
end

-- Keeps each operation that can be among `count` outstanding ones, and nothing before the first with a result.
local function settle(queue, counter, count, code)
  local kept, younger = {}, {}
  for position = #queue, 1, -1 do
    local stream = code[queue[position]].streams[counter]
    local behind = stream == "any" and 0 or younger[stream] or 0
    local is_repeat = stream == "any" and lists.index_of(kept, queue[position])
    if behind < count and not is_repeat then table.insert(kept, 1, queue[position]) end
    younger[stream] = behind + 1
  end
  while kept[1] and not next(code[kept[1]].result) do table.remove(kept, 1) end
  return kept
end

local function collides(instruction, earlier, counter, generation)
  if not meet(earlier.result, instruction.named) then return false end
  local stream = instruction.sources and not instruction.is_flat and instruction.streams[counter]
  local writes_behind = stream == "memory" and generation < 12
    or stream == "lds" and earlier.streams[counter] == "lds" and not earlier.is_flat
  return not writes_behind or meet(earlier.result, instruction.sources)
end

local function key_of(index, queues)
  return index .. table.concat(lists.map(lists.sorted_keys(queues), function(counter)
    return queues[counter][1] and counter .. table.concat(queues[counter], ",")
  end))
end

-- Whether some path uses a register too early; nil if there are more than `most_states` to try.
function simulation.has_hazard(lines, generation, most_states)
  local code, labels = parse(lines, generation)
  local paths, seen, states = { { 1, {} } }, {}, 0
  while paths[1] do
    local index, queues = table.unpack(table.remove(paths))
    while code[index] and code[index].mnemonic ~= "s_endpgm" do
      local instruction = code[index]
      for counter, queue in pairs(queues) do
        for _, earlier in ipairs(queue) do
          if collides(instruction, code[earlier], counter, generation) then return true end
        end
      end
      for counter, count in pairs(instruction.waits or {}) do
        queues[counter] = settle(queues[counter] or {}, counter, count, code)
      end
      for counter in pairs(instruction.streams or {}) do
        queues[counter] = settle(lists.append(lists.with(queues[counter] or {}), { index }), counter,
          capacity(counter, generation), code)
      end
      if instruction.target then
        local key = key_of(index, queues)
        if seen[key] then break end
        seen[key], states = true, states + 1
        if states > most_states then return nil end
        table.insert(paths, { labels[instruction.target], lists.with(queues) })
        if instruction.mnemonic == "s_branch" then break end
      end
      index = index + 1
    end
  end
  return false
end

return simulation
