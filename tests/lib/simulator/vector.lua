-- As much of the vector ALU as decides branches, exec and LDS addresses, after AMD's ISA guides.
-- A value is an integer that all lanes hold, false if it is unknown, or a node that works out a lane when asked.
-- Few lanes are ever asked for, which makes a run many times cheaper.
local scalar = require "simulator.scalar"

local vector = {}

local WORD, signed = 0xffffffff, scalar.signed

local function in_lane(value, lane)
  if type(value) ~= "table" then return value end
  local known = value[lane]
  if known == nil then
    known = value.compute(lane)
    value[lane] = known
  end
  return known
end
vector.in_lane = in_lane

function vector.by_lane(compute) return { compute = compute } end

function vector.apply(operation, a, b, c)
  if not (a and b and c) then return false end
  if type(a) ~= "table" and type(b) ~= "table" and type(c) ~= "table" then return operation(a, b, c) end
  return vector.by_lane(function(lane)
    local x, y, z = in_lane(a, lane), in_lane(b, lane), in_lane(c, lane)
    return x and y and z and operation(x, y, z)
  end)
end

local function word_at(value, index) return value >> 32 * index & WORD end
function vector.word(value, index) return vector.apply(word_at, value, index, 0) end

function vector.select(mask, chosen, other)
  if not mask or not (chosen or other) then return false end
  return vector.by_lane(function(lane)
    if mask >> lane & 1 == 1 then return in_lane(chosen, lane) end
    return in_lane(other, lane)
  end)
end

-- The mask of the active lanes in which a test holds.
function vector.mask(active, holds, a, b)
  if not (holds and a and b and active) then return false end
  if type(a) ~= "table" and type(b) ~= "table" then return holds(a, b) and active or 0 end
  local mask = 0
  for lane = 0, active >> 32 == 0 and 31 or 63 do
    if active >> lane & 1 == 1 then
      local x, y = in_lane(a, lane), in_lane(b, lane)
      if not (x and y) then return false end
      if holds(x, y) then mask = mask | 1 << lane end
    end
  end
  return mask
end

local function float(bits) return (("f"):unpack(("I4"):pack(bits))) end
local function double(bits) return (("d"):unpack(("i8"):pack(bits))) end
function vector.bits_of(number, is_wide)
  return is_wide and ("i8"):unpack(("d"):pack(number)) or (("I4"):unpack(("f"):pack(number)))
end
local bits_of = vector.bits_of

local function truncated(number, least, most)
  return number ~= number and 0 or math.tointeger((math.modf(math.max(least, math.min(most, number)))))
end

local function u24(value) return value & 0xffffff end
local function i24(value) return scalar.extend(value, 24) end
local function ones(value) return (scalar.operations.bcnt1_i32_b32(value)) end

-- Each takes up to three sources. A sum keeps its carry above bit 31.
vector.operations = {
  mov_b32 = function(a) return a end, mov_b64 = function(a) return a end,
  not_b32 = function(a) return ~a end,
  add_u32 = function(a, b, carry) return a + b + carry end,
  sub_u32 = function(a, b, carry) return a - b - carry end,
  subrev_u32 = function(a, b, carry) return b - a - carry end,
  add_u64 = function(a, b) return a + b end,
  mad_u64_u32 = function(a, b, c) return a * b + c end,
  lshlrev_b64 = function(a, b) return b << (a & 63) end,
  lshrrev_b64 = function(a, b) return b >> (a & 63) end,
  lshl_add_u64 = function(a, b, c) return (a << (b & 7)) + c end,
  alignbit_b32 = function(a, b, c) return (a << 32 | b) >> (c & 31) end,
  bfi_b32 = function(a, b, c) return a & b | ~a & c end,
  xor3_b32 = function(a, b, c) return a ~ b ~ c end,
  add3_u32 = function(a, b, c) return a + b + c end,
  and_b32 = scalar.LOGIC["and"], or_b32 = scalar.LOGIC["or"], xor_b32 = scalar.LOGIC.xor,
  or3_b32 = function(a, b, c) return a | b | c end,
  and_or_b32 = function(a, b, c) return a & b | c end,
  lshlrev_b32 = function(a, b) return b << (a & 31) end,
  lshrrev_b32 = function(a, b) return b >> (a & 31) end,
  ashrrev_i32 = function(a, b) return signed(b) >> (a & 31) end,
  lshl_add_u32 = function(a, b, c) return (a << (b & 31)) + c end,
  add_lshl_u32 = function(a, b, c) return a + b << (c & 31) end,
  lshl_or_b32 = function(a, b, c) return a << (b & 31) | c end,
  bfe_u32 = function(a, b, c) return a >> (b & 31) & (1 << (c & 31)) - 1 end,
  mul_lo_u32 = function(a, b) return a * b end,
  mul_hi_u32 = function(a, b) return a * b >> 32 end,
  mul_u32_u24 = function(a, b) return u24(a) * u24(b) end,
  mul_i32_i24 = function(a, b) return i24(a) * i24(b) end,
  mad_u32_u24 = function(a, b, c) return u24(a) * u24(b) + c end,
  mad_i32_i24 = function(a, b, c) return i24(a) * i24(b) + c end,
  min_u32 = function(a, b) return math.min(a, b) end,
  max_u32 = function(a, b) return math.max(a, b) end,
  min_i32 = function(a, b) return math.min(signed(a), signed(b)) end,
  max_i32 = function(a, b) return math.max(signed(a), signed(b)) end,
  bcnt_u32_b32 = function(a, b) return ones(a) + b end,
  -- The third source of these two is the lane.
  mbcnt_lo_u32_b32 = function(a, b, lane) return ones(a & (1 << lane) - 1) + b end,
  mbcnt_hi_u32_b32 = function(a, b, lane) return ones(a & (1 << lane) - 1 >> 32) + b end,
  -- Integers are divided by way of these.
  cvt_f32_u32 = function(a) return bits_of(a) end,
  cvt_f32_i32 = function(a) return bits_of(signed(a)) end,
  cvt_u32_f32 = function(a) return truncated(float(a), 0, WORD) end,
  cvt_i32_f32 = function(a) return truncated(float(a), -0x80000000, 0x7fffffff) end,
  rcp_f32 = function(a) return bits_of(1 / float(a)) end,
  mul_f32 = function(a, b) return bits_of(float(a) * float(b)) end,
}

local RENAMED = { { "_e32$", "" }, { "_e64$", "" }, { "^dual_", "" }, { "_nc_", "_" }, { "_co_ci_", "_" },
  { "_co_", "_" }, { "^addc", "add" }, { "^subb", "sub" },
  { "_iflag", "" }, { "^add_i32", "add_u32" }, { "^sub_i32", "sub_u32" }, { "^accvgpr_%l+", "mov" } }

-- The name without its v_, its encoding, and what sets it apart from others that give the same result.
function vector.name_of(mnemonic)
  local name = mnemonic:sub(3)
  for _, pair in ipairs(RENAMED) do name = name:gsub(pair[1], pair[2]) end
  return name
end

-- Halves are ordered as their magnitudes with a sign, and nothing is ordered with a NaN.
local function half(bits) return bits & 0x7fff > 0x7c00 and 0 / 0 or bits >> 15 == 1 and -(bits & 0x7fff) or bits end

local FLOATS = { f16 = half, f32 = float, f64 = double }

-- The test that a comparison such as lt_u32 makes in one lane, or nil.
function vector.comparison(relation, type)
  local order = FLOATS[type] or scalar.ORDERS[type]
  local holds = scalar.RELATIONS[relation == "neq" and "ne" or relation]
  return order and holds and function(a, b) return holds(order(a), order(b)) end
end

return vector
