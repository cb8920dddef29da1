-- Runs one wave of a kernel on concrete inputs, and records the instructions that it issues: its trace.
-- Every load is taken to land in time, so one trace serves for any choice of waits.
-- What memory and the starting registers hold is free, and is asked of `input`. A result that is not worked out here
-- is unknown, and the run ends at a branch on it. So a trace is always one that the hardware can take.
local instructions = require "simulator.instructions"
local scalar = require "simulator.scalar"
local vector = require "simulator.vector"

local wave = {}

local WORD, ARGUMENTS, MOST_STEPS = 0xffffffff, 1 << 40, 40000
local EXEC, NULL, VCC, VGPR = instructions.EXEC, instructions.NULL, instructions.VCC, instructions.VGPR
local in_lane = vector.in_lane

local function get(state, register, count)
  local low = state.registers[register]
  if low == nil then low = register < VGPR and state.input("s" .. register) or 0 end
  if count == 1 or not low then return low end
  local high = get(state, register + 1, 1)
  if type(low) ~= "table" and type(high) ~= "table" then return high and high << 32 | low end
  return vector.by_lane(function(lane)
    local below, above = in_lane(low, lane), in_lane(high, lane)
    return below and above and above << 32 | below
  end)
end

local function set(state, register, count, value)
  if register == NULL then return end
  for offset = 0, count - 1 do state.registers[register + offset] = value and value >> 32 * offset & WORD end
  if register >= EXEC then state.exec = get(state, EXEC, state.mask_words) end
end

local function set_lanes(state, register, value)
  state.registers[register] = state.exec == state.all_lanes and value
    or state.exec ~= state.all_lanes and vector.select(state.exec, value, get(state, register, 1))
end

-- A function that gives the operand's value in a state. How a literal fills 64 bits depends on more than its text.
local function reader(operand, is_wide)
  local register, count = operand and operand.register, operand and operand.count
  if register and not operand.modified then return function(state) return get(state, register, count) end end
  local value = not operand and 0 or operand.float and vector.bits_of(operand.float, is_wide) or operand.integer
    or false
  if value and not is_wide then value = value & WORD end
  if is_wide and operand and operand.integer and operand.integer >> 31 == 1 then value = false end
  return function() return value end
end

local function stop(reason) return function(state) state.ended = reason end end
local function nothing() end

-- Scalar instructions. Each `compile` gives a function that runs the instruction, and returns where it jumps to.

local CONDITIONS = {
  scc0 = function(state) return state.scc, 0 end,
  scc1 = function(state) return state.scc and 1 - state.scc, 0 end,
  vccz = function(state) return get(state, VCC, state.mask_words), 0 end,
  vccnz = function(state) return get(state, VCC, state.mask_words), 1 end,
  execz = function(state) return state.exec, 0 end,
  execnz = function(state) return state.exec, 1 end,
}

local function target_of(instruction) return instruction.after + 4 * scalar.extend(instruction.word, 16) end

local function compile_branch(instruction, condition)
  local target = target_of(instruction)
  return function(state)
    local value, wanted = condition(state)
    if not value then state.ended = "a branch on an unknown value" end
    return (value == 0) == (wanted == 0) and target or instruction.after
  end
end

-- Any of: keeps the address of the next instruction in `link`, and goes where `destination` says.
local function compile_jump(instruction, link, destination)
  return function(state)
    local target = destination and destination(state)
    if link then set(state, link.register, 2, instruction.after) end
    if target == false then state.ended = "a jump to an unknown address" end
    return target
  end
end

local function compile_save_exec(instruction, logic)
  local saved, source = instruction.operands[1], reader(instruction.operands[2], instruction.operands[1].count == 2)
  return function(state)
    local old, mask = get(state, EXEC, saved.count), source(state)
    set(state, saved.register, saved.count, old)
    set(state, EXEC, saved.count, old and mask and logic(mask, old))
    mask = get(state, EXEC, saved.count)
    state.scc = mask and (mask ~= 0 and 1 or 0)
  end
end

local function compile_scalar_load(instruction)
  local result, base = instruction.operands[1], instruction.operands[2]
  local offset, extra = reader(instruction.operands[3]), tonumber(instruction.modifiers:match("offset:(%S+)") or 0)
  local is_whole = base.register and not instruction.mnemonic:find("_[iu]%d+$")
  return function(state)
    local start, distance = is_whole and get(state, base.register, 2), offset(state)
    local address = start and distance and (start + scalar.signed(distance) + extra) & ~3
    for index = 0, result.count - 1 do
      local at = address and address + 4 * index
      local key = at and (at >> 16 == ARGUMENTS >> 16 and at - ARGUMENTS or ("*0x%x"):format(at))
      set(state, result.register + index, 1, key and state.input(key))
    end
  end
end

local function compile_select(result, chosen, other)
  chosen, other = reader(chosen, result.count == 2), reader(other, result.count == 2)
  return function(state)
    set(state, result.register, result.count, state.scc and (state.scc == 1 and chosen or other)(state))
  end
end

local function compile_arithmetic(name, result, first, second)
  local operation, is_wide = scalar.operations[name], name:find("64$")
  local a, b, reads_scc = reader(first, is_wide), reader(second, is_wide), name == "addc_u32" or name == "subb_u32"
  local writes_scc = select(2, operation(1, 2, 0)) ~= nil
  return function(state)
    local x, y, value, scc = a(state), b(state), false, false
    if x and y and (state.scc or not reads_scc) then value, scc = operation(x, y, state.scc) end
    if result then set(state, result.register, result.count, value) end
    if writes_scc then state.scc = scc end
  end
end

local WITHOUT_EFFECT = { "^nop", "^wait", "^barrier$", "^barrier_signal$", "^barrier_wait", "^setprio", "^sleep",
  "^clause", "^delay_alu", "^version", "prefetch", "^dcache", "^icache", "^sendmsg$", "^setreg", "_mode$" }

local function compile_control(instruction, name)
  local first, second = table.unpack(instruction.operands)
  local condition = CONDITIONS[name:match("^cbranch_(.*)")]
  if condition then return compile_branch(instruction, condition) end
  if name == "branch" then return function() return target_of(instruction) end end
  if name == "getpc_b64" then return compile_jump(instruction, first) end
  if name == "setpc_b64" then return compile_jump(instruction, nil, reader(first)) end
  if name == "swappc_b64" then return compile_jump(instruction, first, reader(second)) end
  if name == "call_b64" then return compile_jump(instruction, first, function() return target_of(instruction) end) end
  if name == "endpgm" then return stop("the end") end
  if name == "set_vgpr_msb" then return function(state) state.banks = first.integer & 255 end end
  if name == "getreg_b32" or name:find("_f%d%d") and not name:find("^cmp") then
    return function(state) set(state, first.register, 1, false) end
  end
  if name == "setvskip" then
    local bits, place = reader(first), reader(second)
    return function(state)
      if not (bits(state) and place(state)) then state.ended = "a skip on an unknown value" return end
      state.skips_vectors = bits(state) >> (place(state) & 31) & 1 == 1
    end
  end
  for _, pattern in ipairs(WITHOUT_EFFECT) do
    if name:find(pattern) then return nothing end
  end
  return stop(instruction.mnemonic)
end

local function compile_scalar(instruction)
  local name, short = scalar.name_of(instruction.mnemonic):gsub("^(%l%l%l+)k_", "%1_")
  local first, second, third = table.unpack(instruction.operands)
  if short == 1 then
    second = { integer = name:find("u32$") and second.integer or scalar.extend(second.integer, 16) }
  end
  if name == "mov_i32" then name = "mov_b32" end
  local logic = scalar.LOGIC[name:match("^(%w+)_saveexec")]
  local is_test = name:find("cmp")
  if first and not first.register and not is_test then return compile_control(instruction, name) end
  if instruction.streams then return compile_scalar_load(instruction) end
  if logic then return compile_save_exec(instruction, logic) end
  if name:find("^cselect") then return compile_select(first, second, third) end
  if name:find("^cmov") then return compile_select(first, second, first) end
  if not scalar.operations[name] then return compile_control(instruction, name) end
  if is_test then return compile_arithmetic(name, nil, first, second) end
  if name:find("^bitset") or short == 1 and name ~= "mov_b32" then
    return compile_arithmetic(name, first, first, second)
  end
  return compile_arithmetic(name, first, second, third)
end

-- Vector instructions.

local function forget(state, operand)
  if not (operand and operand.register) then return end
  if operand.register < VGPR then return set(state, operand.register, operand.count, false) end
  for register = operand.register, operand.register + operand.count - 1 do state.registers[register] = false end
end

-- The same, for a source of a comparison of 16-bit floats.
local function half_reader(operand)
  if operand.float or operand.word:find("^[^v%d]") then return reader {} end
  local whole, shift = reader { register = operand.register, count = 1, integer = operand.integer },
    operand.half == instructions.HIGH and 16 or 0
  return function(state) return vector.apply(vector.operations.bfe_u32, whole(state), shift, 16) end
end

local function compile_compare(instruction, name)
  local operands, writes_exec = instruction.operands, name:find("^cmpx")
  local is_half = name:find("f16$")
  -- An op_sel only repeats what the operands' .h says.
  local is_plain = instruction.modifiers == "" or is_half and instruction.text:find("%.h.* op_sel:%S+$")
  local holds = is_plain and vector.comparison(name:match("^cmpx?_(%l+)_(%w+)$"))
  local result, is_wide = #operands == 3 and operands[1], name:find("64$")
  local read = is_half and half_reader or reader
  local a, b = read(operands[#operands - 1], is_wide), read(operands[#operands], is_wide)
  return function(state)
    local mask = vector.mask(state.exec, holds, a(state), b(state))
    if result and result.register then set(state, result.register, result.count, mask) end
    if writes_exec then set(state, EXEC, state.mask_words, mask) end
  end
end

-- These reach one lane, whatever exec says.
local function compile_lane_access(instruction, name)
  local result, source, chosen = instruction.operands[1], reader(instruction.operands[2]),
    reader(instruction.operands[3])
  return function(state)
    local lane = chosen(state)
    if name == "readfirstlane_b32" then lane = state.exec and math.max(0, scalar.lowest_one(state.exec)) end
    lane = lane and lane % (32 * state.mask_words)
    state.lanes = lane and 1 << lane
    if name ~= "writelane_b32" then return set(state, result.register, 1, lane and in_lane(source(state), lane)) end
    state.registers[result.register] = vector.select(state.lanes, source(state), get(state, result.register, 1))
  end
end

local LANE = vector.by_lane(function(lane) return lane end)

local function has_carried(sum) return sum >> 32 ~= 0 end

local function compile_unknown(name, result, also)
  local is_matrix = name:find("mfma") or name:find("wmma")
  return function(state)
    if is_matrix then state.lanes = state.all_lanes end
    forget(state, result)
    forget(state, also)
  end
end

-- A function that gives the value of all of the result.
local function compile_value(name, operands, first)
  local operation, is_sum = vector.operations[name], name:find("^add_u32") or name:find("^sub%l*_u32")
  local a, b = reader(operands[first], name:find("[bu]64$")), reader(operands[first + 1], name:find("[bu]64$"))
  local implied = name == "cndmask_b32" and { register = VCC, count = 1 } or nil
  local c = reader(operands[first + 2] or implied, name:find("64"))
  if name == "cndmask_b32" then return function(state) return vector.select(c(state), b(state), a(state)) end end
  if name:find("^mbcnt") then c = function() return LANE end end
  if is_sum and operands[first + 2] then
    local carries = c
    c = function(state) return vector.select(carries(state), 1, 0) end
  end
  return operation and function(state) return vector.apply(operation, a(state), b(state), c(state)) end
end

local function compile_vector(instruction)
  local name, operands = vector.name_of(instruction.mnemonic), instruction.operands
  if name:find("^cmp") then return compile_compare(instruction, name) end
  if name:find("^read%l*lane") or name == "writelane_b32" then return compile_lane_access(instruction, name) end
  if name:find("movrel") or name == "illegal" then return stop(instruction.mnemonic) end
  local is_sum = (name:find("^add_u32") or name:find("^sub%l*_u32")) and #operands > 3
  local has_two_results = is_sum or name:find("^div_scale") or name:find("^mad_[iu]64_") or name:find("swap")
  local result, also = operands[1], has_two_results and operands[2] or nil
  local compute = instruction.modifiers == "" and compile_value(name, operands, also and 3 or 2)
  if not compute or result.modified then return compile_unknown(name, result, also) end
  return function(state)
    local value = compute(state)
    for index = 0, result.count - 1 do set_lanes(state, result.register + index, vector.word(value, index)) end
    if also then
      set(state, also.register, also.count, is_sum and vector.mask(state.exec, has_carried, value, 0) or false)
    end
  end
end

-- The two halves of a dual instruction read their sources before either writes.
local function compile_dual(instruction)
  local first, second = compile_vector(instruction), compile_vector(instruction.second)
  local register = instruction.operands[1].register
  return function(state)
    local old = state.registers[register]
    first(state)
    local new = state.registers[register]
    state.registers[register] = old
    second(state)
    state.registers[register] = new
  end
end

local WIDTHS = { b32 = 4, b64 = 8, b96 = 12, b128 = 16, dword = 4, dwordx4 = 16 }

-- Gives what a read, a write or a copy of whole words touches in LDS: `bytes` at each of `offsets` from an address.
local function lds_shape(instruction)
  local mnemonic, modifiers, operands = instruction.mnemonic, instruction.modifiers, instruction.operands
  local function offset(name) return tonumber(modifiers:match(name .. ":(%S+)") or 0) end
  local kind = mnemonic:match("^ds_(%l+)")
  local bytes = WIDTHS[mnemonic:match("_(b%d+)_tr_") or mnemonic:match("[^_]*$")]
  local shape = { instruction = instruction, bytes = bytes, offsets = { offset("offset") },
    writes = kind == "write" or kind == "store" or instruction.is_copy and mnemonic:find("_load") ~= nil }
  if not bytes or mnemonic:find("addtid") or modifiers:find("gds") then return nil end
  if mnemonic:find("^ds_%l+_?2") then
    local unit = mnemonic:find("st%l*64") and 64 * bytes or bytes
    shape.offsets = { unit * offset("offset0"), unit * offset("offset1") }
  end
  if kind == "read" or kind == "load" then return shape, reader(operands[2]) end
  if kind and shape.writes or mnemonic:find("async_to_lds") then return shape, reader(operands[1]) end
  return not kind and shape.writes and shape, function(state)
    return vector.apply(vector.operations.mad_u32_u24, LANE, bytes, get(state, instructions.M0, 1))
  end
end

-- Global memory may hold anything, such as one value wherever a load looks. LDS and scratch hold what the kernel put.
local function compile_access(instruction)
  local mnemonic, result = instruction.mnemonic, next(instruction.result) and instruction.operands[1]
  local is_global = mnemonic:find("^global_load") or mnemonic:find("^buffer_load") and instruction.text:find("offen")
  local is_free = is_global and WIDTHS[mnemonic:gsub("x%d$", ""):match("load_(%w+)$")]
  local half = mnemonic == "global_load_d16_b16" and 0xffff or mnemonic == "global_load_d16_hi_b16" and 0xffff0000
  local key, shape, address = ("load 0x%x"):format(instruction.address), lds_shape(instruction)
  return function(state)
    state.access = shape and setmetatable({ address = address(state), lanes = state.exec or 0 }, { __index = shape })
      or nil
    if half then
      local old = get(state, result.register, 1)
      return set_lanes(state, result.register, vector.apply(vector.operations.bfi_b32, half, state.input(key), old))
    end
    if not (result and is_free) then return forget(state, result or nil) end
    for register in pairs(instruction.result) do set_lanes(state, register, state.input(key)) end
  end
end

local function compile(instruction)
  local mnemonic = instruction.mnemonic
  if mnemonic:find("^s_") then return compile_scalar(instruction) end
  instruction.is_vector = true
  if mnemonic:find("^v_") then return (instruction.second and compile_dual or compile_vector)(instruction) end
  if mnemonic:find("^image") or not mnemonic:find("^%l+_") then return stop(mnemonic) end
  return compile_access(instruction)
end

-- The registers as a dispatch leaves them, by AMDGPUUsage's "Initial Kernel Execution State".
local function start(kernel, input, number)
  local state = { registers = { [NULL] = 0 }, input = input, scc = false, banks = 0, mask_words = kernel.lanes // 32,
    all_lanes = (1 << kernel.lanes) - 1 }
  local x, y, z = table.unpack(kernel.group)
  set(state, EXEC, state.mask_words, (1 << math.min(kernel.lanes, x * y * z - number * kernel.lanes)) - 1)
  if kernel.arguments_in then set(state, kernel.arguments_in, 2, ARGUMENTS) end
  for register, offset in pairs(kernel.preloaded) do set(state, register, 1, input(offset)) end
  if kernel.generation >= 12 then set(state, instructions.TTMP + 8, 1, number << 25) end
  for axis = 0, kernel.packs_ids and 0 or 2 do
    state.registers[VGPR + axis] = vector.by_lane(function(lane)
      local thread = number * kernel.lanes + lane
      local ids = { thread % x, thread // x % y, thread // (x * y) }
      return kernel.packs_ids and ids[1] | ids[2] << 10 | ids[3] << 20 or ids[axis + 1]
    end)
  end
  return state
end

-- `input(key)` gives a free value: the key is the offset of a word of the arguments, or names something else.
-- The trace has its `steps`, the `lanes` (0 if unknown) and LDS `accesses` of each, the `edges`
-- that it took, and why it `ended`.
function wave.run(kernel, input, number, most_trips)
  local state, instruction = start(kernel, input, number), kernel.code[kernel.address]
  local steps, lanes, accesses, edges, trips, count = {}, {}, {}, {}, {}, 0
  while not state.ended do
    instruction.run = instruction.run or compile(instruction)
    local target
    if instruction.is_vector and instruction.banks ~= state.banks then
      state.ended = "registers that the listing names by the wrong bank"
    elseif instruction.is_vector and state.skips_vectors then
      -- It joins no counter, but a wait may still be added before it.
      count = count + 1
      steps[count], lanes[count] = { address = instruction.address, named = {} }, 0
    else
      state.lanes, state.access = state.exec, nil
      target = instruction.run(state)
      count = count + 1
      steps[count], lanes[count], accesses[count] = instruction, state.lanes or 0, state.access
    end
    if target and not state.ended then
      local edge = instruction.address << 32 | target & WORD
      edges[#edges + 1], trips[edge] = edge, (trips[edge] or 0) + 1
      if target <= instruction.address and trips[edge] > most_trips or count > MOST_STEPS then
        state.ended = "a long loop"
      end
    end
    instruction = kernel.code[target or instruction.after]
    if not instruction then state.ended = state.ended or "code outside the kernel" end
  end
  return { steps = steps, lanes = lanes, accesses = accesses, edges = edges, ended = state.ended, wave = number }
end

return wave
