-- The scalar ALU, after the pseudocode of AMD's ISA guides. An operation takes its sources as unsigned numbers, then
-- scc. It gives its result, which the caller cuts to the width of the destination, and the new scc if it writes one.
local scalar = {}

local WORD = 0xffffffff

local function signed(value) return (value & WORD ~ 0x80000000) - 0x80000000 end
local function bit(holds) return holds and 1 or 0 end
local function flagged(value) return value, bit(value ~= 0) end
local function carried(sum) return sum, bit(sum >> 32 ~= 0) end
local function overflowed(sum) return sum, bit(sum ~= signed(sum)) end
local function shift_signed(value, count) return value < 0 and ~(~value >> count) or value >> count end
local function extend(value, width) return width == 0 and 0 or shift_signed(value << 64 - width, 64 - width) end
scalar.signed, scalar.extend = signed, extend

local function count_ones(value)
  local count = 0
  while value ~= 0 do count, value = count + 1, value & value - 1 end
  return count
end

local function lowest_one(value) return value == 0 and -1 or count_ones((value & -value) - 1) end
scalar.lowest_one = lowest_one

local function leading_zeros(value)
  for count = 0, 31 do
    if value >> 31 - count ~= 0 then return count end
  end
  return -1
end

local function reversed(value)
  local result = 0
  for place = 0, 31 do result = result << 1 | value >> place & 1 end
  return result
end

local operations = {
  add_u32 = function(a, b) return carried(a + b) end,
  sub_u32 = function(a, b) return carried(a - b) end,
  addc_u32 = function(a, b, scc) return carried(a + b + scc) end,
  subb_u32 = function(a, b, scc) return carried(a - b - scc) end,
  add_i32 = function(a, b) return overflowed(signed(a) + signed(b)) end,
  sub_i32 = function(a, b) return overflowed(signed(a) - signed(b)) end,
  add_nc_u64 = function(a, b) return a + b end,
  sub_nc_u64 = function(a, b) return a - b end,
  mul_i32 = function(a, b) return a * b end,
  mul_u64 = function(a, b) return a * b end,
  mul_hi_u32 = function(a, b) return a * b >> 32 end,
  mul_hi_i32 = function(a, b) return signed(a) * signed(b) >> 32 end,
  min_u32 = function(a, b) return math.min(a, b), bit(a < b) end,
  min_i32 = function(a, b) return math.min(signed(a), signed(b)), bit(signed(a) < signed(b)) end,
  -- The guides of different families disagree on scc when the two are equal.
  max_u32 = function(a, b) return math.max(a, b), a ~= b and bit(a > b) end,
  max_i32 = function(a, b) return math.max(signed(a), signed(b)), a ~= b and bit(signed(a) > signed(b)) end,
  abs_i32 = function(a) return flagged(math.abs(signed(a))) end,
  absdiff_i32 = function(a, b) return flagged(math.abs(signed(a - b))) end,
  ashr_i32 = function(a, b) return flagged(shift_signed(signed(a), b & 31)) end,
  ashr_i64 = function(a, b) return flagged(shift_signed(a, b & 63)) end,
  bfe_u32 = function(a, b) return flagged(a >> (b & 31) & (1 << (b >> 16 & 127)) - 1) end,
  bfe_i32 = function(a, b) return flagged(extend(shift_signed(signed(a), b & 31), math.min(b >> 16 & 127, 32))) end,
  sext_i32_i8 = function(a) return extend(a, 8) end,
  sext_i32_i16 = function(a) return extend(a, 16) end,
  pack_ll_b32_b16 = function(a, b) return a & 0xffff | b << 16 end,
  brev_b32 = reversed,
  flbit_i32_b32 = leading_zeros,
}

-- Each takes the two sources. A saveexec takes its source and exec.
scalar.LOGIC = {
  ["and"] = function(a, b) return a & b end, ["or"] = function(a, b) return a | b end,
  xor = function(a, b) return a ~ b end, xnor = function(a, b) return ~(a ~ b) end,
  nand = function(a, b) return ~(a & b) end, nor = function(a, b) return ~(a | b) end,
  andn2 = function(a, b) return a & ~b end, orn2 = function(a, b) return a | ~b end,
  andn1 = function(a, b) return ~a & b end, orn1 = function(a, b) return ~a | b end,
}

for width, mask in pairs { [32] = WORD, [64] = -1 } do
  local function define(name, operation) operations[name .. "_b" .. width] = operation end
  local last = width - 1
  for name, logic in pairs(scalar.LOGIC) do define(name, function(a, b) return flagged(logic(a, b) & mask) end) end
  define("mov", function(a) return a end)
  define("not", function(a) return flagged(~a & mask) end)
  define("lshl", function(a, b) return flagged(a << (b & last) & mask) end)
  define("lshr", function(a, b) return flagged(a >> (b & last)) end)
  define("bfm", function(a, b) return (1 << (a & last)) - 1 << (b & last) end)
  define("bcnt1_i32", function(a) return flagged(count_ones(a)) end)
  define("ff1_i32", lowest_one)
  define("bitset0", function(old, a) return old & ~(1 << (a & last)) end)
  define("bitset1", function(old, a) return old | 1 << (a & last) end)
  define("bitcmp0", function(a, b) return 0, ~a >> (b & last) & 1 end)
  define("bitcmp1", function(a, b) return 0, a >> (b & last) & 1 end)
end

for count = 1, 4 do operations["lshl" .. count .. "_add_u32"] = function(a, b) return carried((a << count) + b) end end

scalar.RELATIONS = {
  eq = function(a, b) return a == b end, ne = function(a, b) return a ~= b end,
  lt = function(a, b) return a < b end, le = function(a, b) return a <= b end,
  gt = function(a, b) return a > b end, ge = function(a, b) return a >= b end,
}

-- For each type of integer, a number that Lua orders as the hardware orders the bits.
scalar.ORDERS = {
  u32 = function(value) return value end, i32 = signed, i64 = function(value) return value end,
  u64 = function(value) return value ~ math.mininteger end,
}

for relation, holds in pairs(scalar.RELATIONS) do
  for type, order in pairs(scalar.ORDERS) do
    operations[("cmp_%s_%s"):format(relation == "ne" and "lg" or relation, type)] = function(a, b)
      return 0, bit(holds(order(a), order(b)))
    end
  end
end

local RENAMED = { { "_co_ci_", "c_" }, { "^subc_", "subb_" }, { "_co_", "_" }, { "_not1_", "n2_" }, { "_not0_", "n1_" },
  { "^ctz_", "ff1_" }, { "^clz_i32_u32", "flbit_i32_b32" }, { "_pc_i64", "pc_b64" } }

-- The name that gfx9 has for the instruction, without its s_.
function scalar.name_of(mnemonic)
  local name = mnemonic:sub(3)
  for _, pair in ipairs(RENAMED) do name = name:gsub(pair[1], pair[2]) end
  return name
end

scalar.operations = operations

return scalar
