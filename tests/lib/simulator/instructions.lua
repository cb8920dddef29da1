-- Reads one instruction as LLVM prints it: its operands, the counters that it joins, and the counts that it awaits.
-- The simulators are oracles, so they take these facts from no table of the verifier.
local instructions = {}

-- Scalar registers have the numbers that encode them on gfx9, and the two vector files follow.
local VCC, TTMP, M0, NULL, EXEC, VGPR, AGPR = 106, 108, 124, 125, 126, 1000, 3000
instructions.VCC, instructions.TTMP, instructions.M0, instructions.NULL = VCC, TTMP, M0, NULL
instructions.EXEC, instructions.VGPR = EXEC, VGPR

local FILES = { s = 0, ttmp = TTMP, v = VGPR, a = AGPR }
local SPECIAL = { vcc = { VCC, 2 }, vcc_lo = { VCC, 1 }, vcc_hi = { VCC + 1, 1 }, m0 = { M0, 1 }, null = { NULL, 1 },
  exec = { EXEC, 2 }, exec_lo = { EXEC, 1 }, exec_hi = { EXEC + 1, 1 } }

-- The halves of a register that an operand touches. EITHER is one of them, where the text does not say which.
local EITHER, LOW, HIGH, BOTH = 0, 1, 2, 3
instructions.LOW, instructions.HIGH = LOW, HIGH

-- Gives { register, count }, { integer } or { float }. One with a sign or another modifier is `modified`.
local function read_operand(word)
  local number = tonumber(word:match("^lit%((.*)%)$") or word)
  if number then return { [math.type(number)] = number, word = word } end
  local bare = word:gsub("^%-", ""):gsub("^%l+%((.*)%)$", "%1"):gsub("|", "")
  local name, half = bare:match("^(.*)%.([lh])$")
  local operand = { word = word, modified = bare ~= word or half ~= nil, half = half and (half == "l" and LOW or HIGH) }
  local file, first, last = (name or bare):match("^(%l+)%[?(%d+):?(%d*)%]?$")
  if SPECIAL[bare] then
    operand.register, operand.count = table.unpack(SPECIAL[bare])
  elseif FILES[file] then
    operand.register, operand.count = FILES[file] + first, (tonumber(last) or first) - first + 1
  end
  return operand
end

local function read_operands(text)
  local operands, at = {}, 1
  repeat
    local word, comma, after = text:match("^%s*([^%s,]+)(,?)()", at)
    operands[#operands + 1], at = word and read_operand(word), after or at
  until comma ~= ","
  return operands, text:sub(at)
end

-- Gives the stream of the operation in each counter that it joins. Those of one stream finish in order, unless it
-- is `any`.
local function streams_of(mnemonic, returns, generation)
  local split = generation >= 12
  local memory = split and (returns and "loadcnt" or "storecnt")
    or generation >= 10 and not returns and "vscnt" or "vmcnt"
  local shared = split and "dscnt" or "lgkmcnt"
  if mnemonic:find("^s_load") or mnemonic:find("^s_buffer_load") then
    return { [split and "kmcnt" or "lgkmcnt"] = "any" }
  end
  if mnemonic:find("_async_%l+_lds") then return { asynccnt = mnemonic:match("_async_(%l+)") } end
  if mnemonic:find("^[sv]_") or mnemonic:find("^tensor") or mnemonic:find("async") then return nil end
  if mnemonic:find("^ds_") then return { [shared] = "lds" } end
  if mnemonic:find("^flat_") and generation == 9 then return { [memory] = "any", [shared] = "any" } end
  if mnemonic:find("^flat_") and generation > 9 then return { [memory] = "memory", [shared] = "lds" } end
  if mnemonic == "global_inv" then return { loadcnt = "memory" } end
  local is_access = mnemonic:find("_load") or mnemonic:find("_store") or mnemonic:find("_atomic")
  if is_access or mnemonic == "buffer_inv" or mnemonic == "buffer_wbl2" then return { [memory] = "memory" } end
end

-- The count that the instruction awaits in each counter.
function instructions.waits_of(mnemonic, operands)
  if mnemonic == "s_wait_idle" then return { loadcnt = 0, storecnt = 0, dscnt = 0, kmcnt = 0, asynccnt = 0 } end
  if not mnemonic:find("^s_wait") then return nil end
  local waits = {}
  for counter, count in operands:gmatch("(%a+cnt)%((%d+)%)") do waits[counter] = tonumber(count) end
  local first, second = mnemonic:match("^s_wait%a*_(%a+cnt)_?(%a*)$")
  local count = tonumber(operands:match("(%w+)%s*$") or "")
  if second == "" then waits[first] = count end
  if second == "dscnt" then waits[first], waits[second] = count >> 8, count & 255 end
  return next(waits) and waits
end

-- The most operations that a counter can hold.
function instructions.capacity(counter, generation)
  if counter == "lgkmcnt" then return generation < 10 and 15 or 63 end
  return counter == "kmcnt" and 31 or generation < 9 and 15 or 63
end

local function has_result(mnemonic, modifiers)
  return mnemonic:find("_load") or mnemonic:find("^ds_read") or mnemonic:find("_rtn") or mnemonic:find("^ds_swizzle")
    or mnemonic:find("^ds_b?permute") or mnemonic:find("_atomic")
    and (modifiers:find(" glc") or modifiers:find(" sc0") or modifiers:find("ATOMIC_RETURN"))
end

local function halves_of(mnemonic, operand, is_result)
  if is_result then return mnemonic:find("d16_hi") and HIGH or mnemonic:find("_d16") and LOW or BOTH end
  local is_narrow = mnemonic:find("16") or mnemonic:find("_[biu]8") or mnemonic:find("sdwa") or mnemonic:find("_mix")
    or mnemonic:find("short") or mnemonic:find("byte")
  return operand.half or is_narrow and EITHER or BOTH
end

-- `result` and `sources` give the halves of each register that a load fills, and of every other that is named.
local function add_registers(instruction, operands, returns)
  for index, operand in ipairs(operands) do
    local is_result = returns and index == 1
    local halves = halves_of(instruction.mnemonic, operand, is_result)
    for offset = 0, operand.register and operand.register ~= NULL and operand.count - 1 or -1 do
      local register = operand.register + offset
      local is_swap = is_result and instruction.mnemonic:find("^buffer_atomic_cmpswap")
      if is_result and not (is_swap and offset >= operand.count // 2) then instruction.result[register] = halves end
      if not is_result or instruction.mnemonic:find("^buffer_atomic") then
        instruction.sources[register] = halves | (instruction.sources[register] or 0)
      end
      table.insert(instruction.named, register)
    end
  end
end

-- `second` is the other half of a dual instruction.
function instructions.read(text, generation)
  local own, other = text:match("^(.-) :: (.*)")
  local mnemonic, rest = (own or text):match("^(%S+)%s*(.*)")
  local operands, modifiers = read_operands(rest)
  local is_copy = mnemonic:find("_lds") or modifiers:find(" lds")
  local returns = has_result(mnemonic, modifiers)
  local instruction = {
    text = text, mnemonic = mnemonic, operands = operands, modifiers = modifiers, is_copy = is_copy ~= nil,
    waits = instructions.waits_of(mnemonic, rest), streams = streams_of(mnemonic, returns, generation),
    is_barrier = mnemonic:find("barrier") ~= nil, second = other and instructions.read(other, generation),
    named = {}, result = {}, sources = {},
  }
  instruction.is_flat = instruction.streams and next(instruction.streams, (next(instruction.streams))) ~= nil
  add_registers(instruction, operands, instruction.streams and returns and not is_copy)
  if other then add_registers(instruction, instruction.second.operands) end
  return instruction
end

-- From gfx11 on, a write to one half of a register can undo a load into the other.
local function spoils_other_half(later, register, counter, generation)
  if generation < 11 then return false end
  if later.streams then return later.result[register] and not later.streams[counter] end
  return later.operands[1].register == register
end

-- Whether `later` may not run while `earlier`, which counts in `counter`, has yet to fill this register.
function instructions.collide(earlier, later, register, counter, generation)
  local filled, read, written = earlier.result[register], later.sources[register], later.result[register]
  if not filled then return false end
  if read and (filled == BOTH or filled & read ~= 0) then return true end
  local stream = written and not later.is_flat and later.streams[counter]
  local writes_behind = stream == "memory" and generation < 12
    or stream == "lds" and earlier.streams[counter] == "lds" and not earlier.is_flat
  if written and filled & written ~= 0 then return not writes_behind end
  return spoils_other_half(later, register, counter, generation)
end

return instructions
