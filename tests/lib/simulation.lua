-- An oracle for the register rules that shares nothing with the verifier or its tables. It runs every path
-- of a kernel with the exact list of outstanding operations, and merges no paths. It knows only what llc makes
-- of kernels.lua without halves and calls.
local instructions = require "simulator.instructions"
local lists = require "support.lists"

local simulation = {}

local function parse(lines, generation)
  local code, labels = {}, {}
  for _, line in ipairs(lines) do
    local text = line:gsub("%s*;.*", ""):match("^%s+(%l.*)")
    code[#code + 1] = text and instructions.read(text, generation)
    labels[line:match("^([%w_.]+):") or ""] = #code + 1
  end
  return code, labels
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
  for _, register in ipairs(instruction.named) do
    if instructions.collide(earlier, instruction, register, counter, generation) then return true end
  end
  return false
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
          instructions.capacity(counter, generation), code)
      end
      if instruction.mnemonic:find("branch") then
        local key = key_of(index, queues)
        if seen[key] then break end
        seen[key], states = true, states + 1
        if states > most_states then return nil end
        table.insert(paths, { labels[instruction.operands[1].word], lists.with(queues) })
        if instruction.mnemonic == "s_branch" then break end
      end
      index = index + 1
    end
  end
  return false
end

return simulation
