-- Random kernels in the styles of hand-pipelined code, where whether a load is awaited turns on the branch conditions.
-- Each holds one pattern. About half are written to be sound, and the rest differ from that by a slip: another bound,
-- another signedness, a sum that can wrap round, a value that changes between two tests. The simulator tells which.
--
-- s4 and s5 hold the two arguments, s8 the wave's id, v1 an address, and v2 and v3 are loaded.
local lists = require "support.lists"

local pipelines = {}

pipelines.TARGETS = {
  gfx90a = { lanes = 64, descriptor = ".amdhsa_accum_offset 32" },
  gfx942 = { lanes = 64, copies = true, descriptor = ".amdhsa_accum_offset 32" },
  gfx1030 = { lanes = 32, descriptor = ".amdhsa_wavefront_size32 1" },
  gfx1100 = { lanes = 32, descriptor = ".amdhsa_wavefront_size32 1" },
  gfx1200 = { lanes = 32, descriptor = ".amdhsa_wavefront_size32 1", is_gfx12 = true },
}

local WAVES = 4
local FIRST_ARGUMENTS = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 17, 32, 0x8000, 0xffff, 0x10000, 0x7ffffffe, 0x7fffffff,
  0x80000000, 0x80000001, 0xfffffffc, 0xfffffffd, 0xfffffffe, 0xffffffff }
local SECOND_ARGUMENTS = { 0, 1, 2, 3, 0x80000000, 0xffffffff }

local function pick(list) return list[math.random(#list)] end
local function one_in(count) return math.random(count) == 1 end

local Writer = {}
Writer.__index = Writer

-- `|` parts instructions. EXEC, VCC and _bW follow the width of the wave.
function Writer:emit(format, ...)
  local is_wide = self.target.lanes == 64
  table.insert(self.lines, (format:format(...):gsub(" | ", "\n"):gsub("_bW", "_b" .. self.target.lanes)
    :gsub("%u%u%u+", { EXEC = is_wide and "exec" or "exec_lo", VCC = is_wide and "vcc" or "vcc_lo" })))
end

function Writer:label()
  self.labels = self.labels + 1
  return (".L%s_%d"):format(self.name, self.labels)
end

-- A fresh SGPR, or a fresh register that is wide enough for an address or a mask.
function Writer:register(bits)
  self.registers = self.registers + 2
  return bits == 64 and ("s[%d:%d]"):format(self.registers, self.registers + 1) or "s" .. self.registers
end

-- Whether to make a slip here.
function Writer:slips() return self.is_careless and one_in(2) end

function Writer:load(register)
  self:emit(self.queue == "lds" and "ds_read_b32 v%d, v1" or "global_load_dword v%d, v1, s[6:7]", register)
end

function Writer:wait(count)
  local forms = self.target.is_gfx12 and { lds = "s_wait_dscnt %d", memory = "s_wait_loadcnt %d" }
    or { lds = "s_waitcnt lgkmcnt(%d)", memory = "s_waitcnt vmcnt(%d)" }
  self:emit(forms[self.queue], count)
end

function Writer:use(register) self:emit(one_in(3) and "v_mov_b32 v%d, 0" or "v_xor_b32 v9, v%d, v9", register) end

-- Jumps and calls.

function Writer:address_of(label, pair)
  local low, here, distance = tonumber(pair:match("%d+")), self:label(), "s9"
  self:emit("s_getpc_b64 %s | %s:", pair, here)
  -- Only this form serves both ways, and one routine may lie before or after another.
  if one_in(2) or self.depth > 0 then
    self:emit("s_add_u32 s%d, s%d, (%s-%s)&4294967295", low, low, label, here)
    return self:emit("s_addc_u32 s%d, s%d, (%s-%s)>>32", low + 1, low + 1, label, here)
  end
  self:emit("s_add_i32 %s, %s-%s-4, 4", distance, label, here)
  if not self.placed[label] then
    return self:emit("s_add_u32 s%d, s%d, %s | s_addc_u32 s%d, s%d, 0", low, low, distance, low + 1, low + 1)
  end
  self:emit("s_abs_i32 %s, %s | s_sub_u32 s%d, s%d, %s", distance, distance, low, low, distance)
  self:emit("s_subb_u32 s%d, s%d, 0", low + 1, low + 1)
end

function Writer:place(label)
  self.placed[label] = true
  self:emit("%s:", label)
end

function Writer:jump(label)
  if not (self.jumps_far and one_in(2)) then return self:emit("s_branch %s", label) end
  self:address_of(label, "s[10:11]")
  self:emit("s_setpc_b64 s[10:11]")
end

-- Puts what `body` writes after the end of the kernel. Each depth of calls has its own return address.
function Writer:routine(body)
  local lines, link = self.lines, 90 + 2 * self.depth
  local routine = { label = self:label(), link = ("s[%d:%d]"):format(link, link + 1) }
  self.lines, self.depth = {}, self.depth + 1
  self:emit("%s:", routine.label)
  body()
  self:emit("s_setpc_b64 %s", routine.link)
  self.lines, self.routines, self.depth = lines, lists.append(self.routines, self.lines), self.depth - 1
  return routine
end

function Writer:call(routine)
  if one_in(3) then return self:emit("s_call_b64 %s, %s", routine.link, routine.label) end
  self:address_of(routine.label, "s[10:11]")
  self:emit("s_swappc_b64 %s, s[10:11]", routine.link)
end

-- Conditions. One is { value, relation, type, bound }, or { value, bit, relation } with the relation eq or lg to 0.

local OPPOSITE = { eq = "lg", lg = "eq", lt = "ge", ge = "lt", gt = "le", le = "gt" }
local MIRRORED = { eq = "eq", lg = "lg", lt = "gt", gt = "lt", le = "ge", ge = "le" }
local RELATIONS = lists.sorted_keys(OPPOSITE)

local function negated(condition) return lists.with(condition, { relation = OPPOSITE[condition.relation] }) end
local function compare(value, relation, bound, type)
  return { value = value, relation = relation, bound = bound, type = type or pick { "u32", "i32" } }
end
local function is_odd(value) return { value = value, bit = 0, relation = "lg" } end

local function random_condition(value)
  value = value or pick { "s4", "s4", "s4", "s4", "s8" }
  if one_in(5) then return { value = value, bit = pick { 0, 0, 1, 31 }, relation = pick { "eq", "lg" } } end
  return compare(value, pick(RELATIONS), pick { 0, 0, 1, 1, 2, 3, value == "s8" and 2 or -1, one_in(2) and "s5" or 4 })
end

-- Each test gives the branches that are taken when the condition holds, and when it fails.
function Writer:test_bit(condition)
  local value, bit, form = condition.value, condition.bit, math.random(4)
  if form == 1 then self:emit("s_bitcmp1_b32 %s, %d", value, bit) end
  if form == 2 then self:emit("s_and_b32 s9, %s, %d", value, 1 << bit) end
  if form == 3 then self:emit("s_bfe_u32 s9, %s, %d | s_cmp_eq_u32 s9, 1", value, 0x10000 | bit) end
  if form == 4 then self:emit("s_lshl_b32 s9, %s, %d | s_cmp_lt_i32 s9, 0", value, 31 - bit) end
  if condition.relation == "eq" then return "scc0", "scc1" end
  return "scc1", "scc0"
end

function Writer:test(condition)
  if condition.bit then return self:test_bit(condition) end
  local value, relation, type, bound = condition.value, condition.relation, condition.type, condition.bound
  local form = math.random(9)
  if form == 1 then
    local fails, holds = self:test(negated(condition))
    return holds, fails
  elseif form == 2 then
    self:emit("v_mov_b32 v8, %s | v_cmp_%s_%s VCC, %s, v8", bound, relation:gsub("lg", "ne"), type, value)
    return "vccnz", "vccz"
  elseif form == 3 then
    self:emit("s_cmp_%s_%s %s, %s", MIRRORED[relation], type, bound, value)
  elseif form == 4 and math.type(bound) and math.abs(bound) < 99 and not self.target.is_gfx12 then
    type = bound < 0 and not self:slips() and "i32" or type
    self:emit("s_cmpk_%s_%s %s, 0x%x", relation, type, value, bound & 0xffff)
  elseif form == 5 and relation == "lt" then
    self:emit(type == "u32" and "s_sub_u32 s9, %s, %s" or "s_min_i32 s9, %s, %s", value, bound)
  elseif form == 5 and relation == "lg" then
    self:emit("s_xor_b32 s9, %s, %s", value, bound)
  else
    self:emit("s_cmp_%s_%s %s, %s", relation, type, value, bound)
  end
  return "scc1", "scc0"
end

function Writer:branch(condition, label)
  local holds, fails = self:test(condition)
  if not (self.jumps_far and one_in(2)) then return self:emit("s_cbranch_%s %s", holds, label) end
  local near = self:label()
  self:emit("s_cbranch_%s %s", fails, near)
  self:jump(label)
  self:place(near)
end

function Writer:choose(condition, body, otherwise)
  local other, join = self:label(), self:label()
  self:branch(negated(condition), other)
  if self.calls and self.depth < 2 and one_in(2) then self:call(self:routine(body)) else body() end
  if otherwise then self:jump(join) end
  self:place(other)
  if otherwise then otherwise() end
  self:place(join)
end

local BINARY = { "add_u32", "add_i32", "sub_u32", "sub_i32", "mul_i32", "and_b32", "or_b32", "xor_b32", "andn2_b32",
  "lshl_b32", "lshr_b32", "ashr_i32", "min_u32", "min_i32", "max_u32", "max_i32", "mul_hi_u32", "mul_hi_i32",
  "lshl1_add_u32", "lshl2_add_u32", "orn2_b32", "nor_b32", "bfm_b32", "absdiff_i32" }
local UNARY = { "not_b32", "abs_i32", "sext_i32_i8", "sext_i32_i16", "brev_b32", "bcnt1_i32_b32", "ff1_i32_b32" }

local OTHERS = { 1, 1, 2, 3, 4, -1, -2, 31, 32, 33, 0x7fffffff, 0x80000000, "s5" }
local DERIVATIONS = {
  "s_BINARY TO, FROM, OTHER", "s_BINARY TO, FROM, OTHER", "s_BINARY TO, FROM, OTHER", "s_BINARY TO, FROM, OTHER",
  "s_BINARY TO, OTHER, FROM", "s_UNARY TO, FROM", "s_EXTRACT TO, FROM, FIELD",
  "s_mov_b32 TO, FROM | s_INPLACE TO, SHORT",
  "s_BINARY s9, FROM, OTHER | s_CARRY TO, FROM, 0", "s_BINARY s9, FROM, OTHER | s_cselect_b32 TO, 1, 0",
  "s_cmp_eq_u32 FROM, OTHER | s_mov_b32 TO, FROM | s_cmov_b32 TO, 2",
}

-- Sets `result` by some scalar operation on `value`.
function Writer:derive(result, value)
  self:emit((pick(DERIVATIONS):gsub("%u+", {
    TO = result, FROM = value, OTHER = pick(OTHERS), BINARY = pick(BINARY), UNARY = pick(UNARY),
    EXTRACT = pick { "bfe_u32", "bfe_i32" }, FIELD = math.random(0, 3) << 16 | pick { 0, 1, 30 },
    INPLACE = pick { "addk_i32", "mulk_i32", "bitset0_b32", "bitset1_b32" }, SHORT = pick { 0xffff, 0x8000, 1, 2 },
    CARRY = pick { "addc_u32", "subb_u32" },
  })))
end

local COPIES = { "s_mov_b32 TO, FROM", "s_add_u32 TO, FROM, 0", "v_mov_b32 v8, FROM | v_readfirstlane_b32 TO, v8" }

-- Each gives the same condition in other terms.
local RESTATEMENTS = {
  function(_, condition) return condition end,
  function(writer, condition)
    local copy = writer:register()
    local form = pick(COPIES)
    writer:emit((form:gsub("%u+", { TO = copy, FROM = condition.value })))
    return lists.with(condition, { value = copy })
  end,
  function(writer, condition)
    local flag = writer:register()
    writer:emit("s_mov_b32 %s, 0", flag)
    writer:choose(condition, function() writer:emit("s_mov_b32 %s, 1", flag) end)
    return compare(flag, "eq", 1)
  end,
  function(writer, condition)
    local flag, holds = writer:register(), writer:test(condition)
    if holds:find("vcc") then return condition end
    writer:emit("s_cselect_b32 %s, %s", flag, holds == "scc1" and "-1, 0" or "0, -1")
    return compare(flag, "lg", 0)
  end,
  function(_, condition)
    local relation = ({ lt = "le", ge = "gt" })[condition.relation]
    if not (relation and math.type(condition.bound) and condition.bound > 0) then return condition end
    return lists.with(condition, { relation = relation, bound = condition.bound - 1 })
  end,
}

-- Each gives a condition that looks the same, and may not be.
local SLIPS = {
  function(_, condition) return lists.with(condition, { type = condition.type == "u32" and "i32" or "u32" }) end,
  function(_, condition) return random_condition(condition.value) end,
  function(_, condition)
    return lists.with(condition,
      { bound = math.type(condition.bound or "") and condition.bound + pick { -1, 1 } or nil })
  end,
  function(writer, condition)
    local sum, step = writer:register(), pick { 1, 2, -1, -2 }
    writer:emit("s_add_%s32 %s, %s, %d", pick { "u", "i" }, sum, condition.value, step)
    return lists.with(condition,
      { value = sum, bound = math.type(condition.bound or "") and condition.bound + step or nil })
  end,
  function(writer, condition)
    local scaled = writer:register()
    writer:emit(pick { "s_lshl_b32 %s, %s, 1", "s_mul_i32 %s, %s, 2" }, scaled, condition.value)
    return lists.with(condition,
      { value = scaled, bound = math.type(condition.bound or "") and condition.bound * 2 or nil })
  end,
  function(writer, condition)
    writer:derive(condition.value, condition.value)
    return condition
  end,
  function(writer, condition)
    writer:choose(random_condition("s5"), function() writer:derive(condition.value, condition.value) end)
    return condition
  end,
  -- Writes that name the register only as part of something else.
  function(writer, condition)
    writer:emit(pick { "s_lshr_b64 s[4:5], s[4:5], 1", "v_readfirstlane_b32 s4, v1", "s_mov_b64 s[4:5], 1",
      "s_load_dword s4, s[0:1], 0x4 | " .. writer.scalar_wait,
      ("v_cmp_gt_u32 %s, 2, v0"):format(writer.target.lanes == 64 and "s[4:5]" or "s4") })
    return condition
  end,
}

-- Runs `body(counter)` two or three times, or as often as the second argument says.
function Writer:repeated(body)
  local counter, head = self:register(), self:label()
  self:emit("s_mov_b32 %s, 0", counter)
  self:place(head)
  body(counter)
  self:emit("s_add_u32 %s, %s, 1", counter, counter)
  self:branch(compare(counter, "lt", pick { 2, 3, "s5" }), head)
end

-- Code that has nothing to do with the pattern.
function Writer:distract()
  local form = math.random(8)
  local function work() self:emit("v_xor_b32 v10, 1, v10") end
  if form == 1 then self:emit("s_cmp_eq_u32 s4, 7") end
  if form == 2 then self:choose(random_condition(), work) end
  if form == 3 then self:repeated(work) end
end

function Writer:again(condition)
  self:distract()
  if self:slips() then condition = pick(SLIPS)(self, condition) end
  return pick(RESTATEMENTS)(self, condition)
end

-- A function that writes these steps, each a method and its argument.
function Writer:steps(...)
  local steps = { ... }
  return function()
    for index = 1, #steps, 2 do self[steps[index]](self, steps[index + 1]) end
  end
end

local styles = {}

function styles.retest(writer)
  local condition, form = random_condition(), math.random(3)
  if form == 1 then
    writer:choose(condition, writer:steps("load", 2))
    writer:choose(writer:again(condition), writer:steps("wait", 0))
    writer:use(2)
  elseif form == 2 then
    writer:choose(condition, writer:steps("load", 2))
    writer:choose(negated(writer:again(condition)), writer:steps("use", 2))
  else
    writer:choose(condition, writer:steps("load", 2, "load", 3), writer:steps("load", 3, "load", 2))
    writer:wait(1)
    writer:choose(writer:again(condition), writer:steps("use", 2), writer:steps("use", 3))
  end
end

-- The second test is of something computed from the value that the first has bounded.
function styles.arithmetic(writer)
  local derived, is_early = writer:register(), one_in(3)
  local function derive()
    writer:derive(derived, "s4")
    if one_in(3) then writer:derive(derived, derived) end
  end
  local bounded = one_in(2) and compare("s4", "eq", pick(FIRST_ARGUMENTS)) or random_condition("s4")
  local conditions = { bounded, random_condition(derived) }
  local first = is_early and math.random(2) or 1
  if is_early then derive() end
  writer:choose(conditions[first], writer:steps("load", 2))
  if not is_early then derive() end
  writer:choose(conditions[3 - first], writer:steps("use", 2))
end

-- Each wave waits in an arm of its own.
function styles.waves(writer)
  writer:load(2)
  for wave = 0, WAVES - 1 do
    local condition = compare("s8", wave == WAVES - 1 and pick { "eq", "ge" } or "eq", wave)
    writer:choose(one_in(3) and writer:again(condition) or condition, writer:steps("wait", 0))
  end
  writer:use(2)
end

-- A loop over s4, up or down. `step` moves the counter and gives the condition for another trip.
function Writer:counting()
  local counter, type, stride = self:register(), pick { "u32", "i32" }, self:slips() and pick { 1, 2, 3 } or 1
  local is_rising, start = one_in(2), self:slips() and pick { 1, -1, -2, 0x7ffffffe } or 0
  self:emit("s_mov_b32 %s, %s", counter, is_rising and start or "s4")
  local relation = one_in(3) and "lg" or is_rising and "lt" or "gt"
  return {
    is_first = compare(counter, "eq", is_rising and 0 or "s4"),
    step = function()
      self:emit("s_%s_%s %s, %s, %d", is_rising and "add" or "sub", pick { "u32", "i32" }, counter, counter, stride)
      return compare(counter, relation, is_rising and "s4" or 0, type)
    end,
    skip_if_empty = function(label)
      if not self:slips() then self:branch(compare("s4", "lt", 1, self:slips() and "u32" or type), label) end
    end,
  }
end

-- A loop unrolled two or four times leaves by any copy, and the tail picks its register by the parity of the count.
function styles.parity(writer)
  local loop, head, tail, done = writer:counting(), writer:label(), writer:label(), writer:label()
  local copies = writer:slips() and 3 or pick { 2, 2, 4 }
  loop.skip_if_empty(done)
  writer:place(head)
  for copy = 1, copies do
    writer:steps("wait", 0, "load", 2 + copy % 2, "load", 3 - copy % 2)()
    local goes_on = loop.step()
    if copy < copies then writer:branch(negated(goes_on), tail) else writer:branch(goes_on, head) end
  end
  writer:place(tail)
  writer:wait(1)
  writer:choose(writer:again(is_odd("s4")), writer:steps("use", 3), writer:steps("use", 2))
  writer:place(done)
end

-- The same with a stride: the tail works out the number of trips by a division that rounds up.
function styles.rounded_parity(writer)
  local counter, trips, shift = writer:register(), writer:register(), math.random(3)
  local head, tail, done, type = writer:label(), writer:label(), writer:label(), pick { "u32", "i32" }
  local goes_on = compare(counter, writer:slips() and one_in(2) and "le" or "lt", "s4", type)
  writer:emit("s_mov_b32 %s, %d", counter, writer:slips() and pick { 0, 1, -1, 0x7ffffff8, -8 } or 0)
  if not writer:slips() then writer:branch(negated(goes_on), done) end
  writer:place(head)
  for copy = 1, 2 do
    writer:steps("wait", 0, "load", 2 + copy % 2, "load", 3 - copy % 2)()
    writer:emit("s_add_u32 %s, %s, %d", counter, counter, 1 << shift)
    if copy == 1 then writer:branch(negated(goes_on), tail) else writer:branch(goes_on, head) end
  end
  writer:place(tail)
  writer:emit("s_add_u32 %s, s4, %d", trips, (1 << shift) - (writer:slips() and pick { 0, 1, 2 } or 1))
  writer:emit("s_%s %s, %s, %d", pick { "lshr_b32", "ashr_i32" }, trips, trips, shift)
  writer:wait(1)
  writer:choose(is_odd(trips), writer:steps("use", 3), writer:steps("use", 2))
  writer:place(done)
end

local VECTOR_TESTS = { "v_cmp_eq_f32 VCC, s4, 0", "v_cmp_neq_f32 VCC, s4, 0", "v_cmp_lt_f32 VCC, s4, 0",
  "v_cmp_ge_f32 VCC, s4, 0", "v_cmp_eq_u32 VCC, s4, 0", "v_cmp_ne_u32 VCC, s4, 0", "v_cmp_lt_i32 VCC, s4, 0",
  "v_cmp_gt_u32 VCC, s4, v0", "v_cmp_le_u32 VCC, s4, v0", "v_cmp_eq_f32 VCC, s4, s4" }
local EXEC_CHANGES = { "v_cmpx_gt_u32 MASK 70, v0", "v_cmpx_lt_u32 MASK 0, v0", "s_mov_b32 exec_lo, 0",
  "s_not_bW EXEC, EXEC", "s_and_b32 exec_lo, exec_lo, s5", "s_mov_b32 s4, s5" }

-- A vector comparison answers only for the active lanes, and floats are not ordered as their bits are.
function styles.vector_tests(writer)
  local test, saved = pick(VECTOR_TESTS), writer:register(writer.target.lanes)
  local function change_exec()
    if writer:slips() then
      writer:emit((pick(EXEC_CHANGES):gsub("MASK", writer.target.lanes == 64 and "vcc," or "")))
    end
  end
  writer:emit("s_mov_bW %s, EXEC | v_mov_b32 v7, 0", saved)
  for _, step in ipairs { "load", "use" } do
    local other, is_flipped = writer:label(), step == "use"
    change_exec()
    if one_in(4) then writer:emit("v_mov_b32 v7, s4 | s_mov_bW EXEC, %s | v_readfirstlane_b32 s4, v7", saved) end
    if writer:slips() then test, is_flipped = pick(VECTOR_TESTS), one_in(2) end
    writer:emit("%s | s_mov_bW EXEC, %s", test, saved)
    if writer:slips() and one_in(2) then writer:emit("s_andn2_bW VCC, EXEC, VCC") end
    writer:emit("s_cbranch_%s %s", is_flipped and "vccnz" or "vccz", other)
    writer[step](writer, 2)
    writer:place(other)
  end
end

-- The lanes that one trip loads are apart from those that it uses, but not from those that the next trip uses.
function styles.moving_lanes(writer)
  local saved, mask = writer:register(writer.target.lanes), writer:register(writer.target.lanes)
  writer:emit("s_mov_bW %s, EXEC | v_cmp_gt_u32 %s, 5, v0", saved, mask)
  writer:repeated(function(counter)
    local first = pick { "use", "load" }
    for _, step in ipairs { first, first == "use" and "load" or "use" } do
      writer:emit("s_%s_bW EXEC, %s, %s", step == "use" and "andn2" or "and", saved, mask)
      writer[step](writer, 2)
    end
    writer:emit("s_mov_bW EXEC, %s", saved)
    if writer:slips() then
      writer:emit((pick { "s_not_bW MASK, MASK", "s_lshr_bW MASK, MASK, 1", "v_cmp_eq_u32 MASK, TRIP, v0" }
        :gsub("%u%u+", { MASK = mask, TRIP = counter })))
    end
  end)
end

function styles.first_trip(writer)
  local loop, head = writer:counting(), writer:label()
  writer:place(head)
  writer:choose(writer:again(loop.is_first), writer:steps("use", 2))
  writer:steps("wait", 0, "load", 2)()
  writer:branch(loop.step(), head)
end

-- Every trip but the last fetches for the next.
function styles.last_trip(writer)
  local loop, head = writer:counting(), writer:label()
  writer:load(2)
  writer:place(head)
  writer:steps("wait", 0, "use", 2)()
  local goes_on = loop.step()
  writer:choose(goes_on, writer:steps("load", 2))
  writer:branch(writer:again(goes_on), head)
  writer:use(2)
end

-- A flag says which register the last trip loaded. The same test gives another answer in each trip.
function styles.turns(writer)
  local turn = writer:register()
  writer:emit("s_and_b32 %s, %s, 1", turn, pick { "s4", "0" })
  writer:repeated(function()
    local condition = one_in(2) and is_odd(turn) or compare(turn, "eq", 1)
    writer:choose(condition, writer:steps("use", 2, "wait", 0, "load", 2), writer:steps("use", 3, "wait", 0, "load", 3))
    if writer:slips() then return writer:derive(turn, turn) end
    writer:emit(pick { "s_xor_b32 %s, %s, 1", "s_sub_u32 %s, 1, %s" }, turn, turn)
  end)
end

-- A test that keeps a use from a load within one trip need not do so across two.
function styles.carried(writer)
  local condition = random_condition("s4")
  writer:repeated(function()
    writer:choose(negated(condition), writer:steps("use", 2))
    writer:choose(condition, writer:steps("wait", 0, "load", 2))
    if writer:slips() then writer:derive("s4", "s4") end
  end)
end

function styles.lanes(writer)
  local saved, other = writer:register(writer.target.lanes), writer:register(writer.target.lanes)
  local bound = pick { 1, 16, 32, 33, 64, "s4" }
  local function narrow(into, relation, limit)
    writer:emit("v_cmp_%s_u32 VCC, %s, v0 | s_and_saveexec_bW %s, VCC", relation, limit, into)
  end
  if one_in(3) then narrow(other, "ne", 3) end
  narrow(saved, "gt", bound)
  if one_in(2) then writer:load(2) else writer:choose(random_condition(), writer:steps("load", 2)) end
  local form = writer:slips() and math.random(4, 9) or math.random(3)
  if form == 1 or form == 9 then writer:emit("s_xor_bW EXEC, EXEC, %s", saved) end
  if form == 2 then writer:emit("s_andn2_bW EXEC, %s, EXEC", saved) end
  if form >= 3 and form <= 6 then writer:emit("s_mov_bW EXEC, %s", saved) end
  if form == 5 then writer:emit("v_add_co_u32 v0, VCC, 1, v0") end
  if form >= 3 and form <= 5 then narrow(other, form == 4 and pick { "ge", "le", "ne" } or "le", bound) end
  if form == 7 then writer:emit("s_not_bW EXEC, EXEC | s_%s_bW EXEC, EXEC, 1", pick { "or", "lshr", "lshl" }) end
  if form == 8 then writer:emit("s_xor_bW EXEC, EXEC, %s | s_xor_bW EXEC, EXEC, %s", saved, saved) end
  if form == 9 then
    writer:emit(pick { "v_readlane_b32 s9, v2, 0", "v_writelane_b32 v2, s4, 0", "v_readfirstlane_b32 s9, v2" })
  end
  writer:use(2)
  writer:emit("s_mov_bW EXEC, %s", saved)
end

-- One routine is called with and without a load in flight, or a test picks which of two to call.
function styles.calls(writer)
  if one_in(2) then
    local shared = writer:routine(function() writer:distract() end)
    writer:call(shared)
    writer:steps("use", 2, "load", 2, "call", shared, "wait", writer:slips() and 1 or 0, "call", shared, "use", 2)()
    return
  end
  local condition, pair = random_condition(), writer:register(64)
  local waiting, idle = writer:routine(writer:steps("wait", 0)), writer:routine(writer:steps("use", 3))
  writer:choose(condition, function() writer:address_of(waiting.label, pair) end,
    function() writer:address_of(idle.label, pair) end)
  writer:choose(writer:again(condition), writer:steps("load", 2))
  writer:emit("s_swappc_b64 %s, %s", waiting.link, pair)
  writer:use(2)
end

-- No pattern: what `write` makes, under a few conditions that come up again and again.
function Writer:medley(write, length)
  local conditions = { random_condition(), random_condition() }
  local function block(size, depth)
    return function()
      for _ = 1, size do
        local form, condition = math.random(depth < 2 and 9 - 2 * depth or 5), pick(conditions)
        if form <= 5 then write() end
        if form == 7 then self:repeated(block(2, depth + 1)) end
        if form == 6 or form > 7 then
          self:choose(self:again(one_in(2) and condition or negated(condition)), block(math.random(2), depth + 1))
        end
      end
    end
  end
  block(length, 0)()
end

function styles.medley(writer)
  writer:medley(function()
    local kind = pick { "load", "load", "use", "use", "wait" }
    writer[kind](writer, kind == "wait" and math.random(0, 1) or math.random(2, 3))
  end, 4)
end

-- LDS. A buffer has a word for each thread, and `base` is a number or an SGPR.

local BUFFER = 1024

function Writer:barrier()
  self:emit(self.target.is_gfx12 and "s_barrier_signal -1 | s_barrier_wait -1" or "s_barrier")
end

function Writer:fill(base)
  if self.queue == "lds" then return self:emit("v_or_b32 v4, %s, v1 | ds_write_b32 v4, v0", base) end
  self:emit("s_lshl_b32 s9, s8, 8 | s_add_u32 m0, s9, %s | global_load_lds_dword v1, s[6:7]", base)
end

-- Reads what a neighbouring wave filled, or now and then its own, into a register that the kernel uses in the end.
function Writer:drain(base)
  table.insert(self.results, 11 + #self.results)
  self:emit("v_xor_b32 v4, %d, v1 | v_or_b32 v4, %s, v4", pick { 0, 4, 4, 8 } * self.target.lanes, base)
  self:emit("ds_read_b32 v%d, v4", self.results[#self.results])
end

function Writer:await_reads() self:emit(self.target.is_gfx12 and "s_wait_dscnt 0" or "s_waitcnt lgkmcnt(0)") end

-- A racing read whose value is never used is only a note. These all use it, though some look as if they did not.
local STORE = "global_store_dword v1, VALUE, s[6:7]"
local OUTLETS = {
  STORE, STORE, "v_xor_b32 VALUE, 1, VALUE | " .. STORE, "v_writelane_b32 VALUE, 0, 0 | " .. STORE,
  "s_mov_bW EXEC, 1 | v_mov_b32 VALUE, 0 | s_mov_bW EXEC, -1 | " .. STORE, "v_fmac_f32 VALUE, v0, v0 | " .. STORE,
  "v_cmp_ne_u32 VCC, 0, VALUE | v_cndmask_b32 v4, 0, v0, VCC | global_store_dword v1, v4, s[6:7]",
}

local function with_lds(style)
  return function(writer)
    writer.queue, writer.results = writer.target.copies and pick { "memory", "memory", "lds" } or "lds", {}
    style(writer)
    writer:await_reads()
    for _, register in ipairs(writer.results) do writer:emit((pick(OUTLETS):gsub("VALUE", "v" .. register))) end
  end
end

-- Buffers take turns: each trip fills the one that will be read some trips later.
styles.lds_ring = with_lds(function(writer)
  local count, reading, filling = math.random(2, 7), writer:register(), writer:register()
  local ahead = writer:slips() and math.random(count) or math.random(math.max(1, count - 2))
  local loop, head = writer:counting(), writer:label()
  writer:emit("s_mov_b32 %s, 0 | s_mov_b32 %s, %d", reading, filling, ahead % count * BUFFER)
  writer:place(head)
  writer:fill(filling)
  writer:wait(writer.queue == "lds" and math.random(0, 2) or ahead)
  writer:barrier()
  writer:drain(reading)
  if one_in(2) then writer:await_reads() end
  for _, base in ipairs { reading, filling } do
    writer:emit("s_add_u32 %s, %s, %d | s_cmp_lt_u32 %s, %d", base, base, BUFFER, base,
      (writer:slips() and count + 1 or count) * BUFFER)
    writer:emit("s_cselect_b32 %s, %s, 0", base, base)
  end
  writer:branch(loop.step(), head)
  if one_in(2) then writer:drain(pick { reading, filling, 0 }) end
end)

-- Two kinds of waves run their own copies of one loop. A slip puts them out of step.
styles.lds_arms = with_lds(function(writer)
  local function arm()
    local counter, head = writer:register(), writer:label()
    if writer:slips() and one_in(2) then writer:barrier() end
    writer:emit("s_mov_b32 %s, %d", counter, writer:slips() and 1 or 0)
    writer:place(head)
    writer:steps("fill", 0, "wait", 0, "barrier", 0, "drain", 0, "await_reads", 0, "fill", BUFFER, "barrier", 0)()
    writer:emit("s_add_u32 %s, %s, 1", counter, counter)
    local trips = writer:slips() and one_in(2) and 2 or "s4"
    writer:branch(compare(counter, "lt", trips, writer:slips() and "u32" or "i32"), head)
    writer:steps("wait", 0, "barrier", 0, "drain", BUFFER)()
  end
  writer:choose(pick { is_odd("s8"), compare("s8", "lt", 2), compare("s8", "eq", 0) }, arm, arm)
end)

-- A fill and its wait stand under one condition, or the condition picks the buffer.
styles.lds_retest = with_lds(function(writer)
  local condition = random_condition()
  if one_in(2) then
    writer:choose(condition, writer:steps("fill", 0))
    writer:choose(writer:again(condition), writer:steps("wait", 0))
    return writer:steps("barrier", 0, "drain", 0)()
  end
  writer:choose(condition, writer:steps("fill", 0, "fill", BUFFER), writer:steps("fill", BUFFER, "fill", 0))
  writer:steps("wait", 1, "barrier", 0)()
  writer:choose(writer:again(condition), writer:steps("drain", 0), writer:steps("drain", BUFFER))
end)

styles.lds_medley = with_lds(function(writer)
  writer:medley(function()
    local kind = pick { "fill", "fill", "drain", "drain", "barrier", "barrier", "wait", "await_reads" }
    writer[kind](writer, kind == "wait" and math.random(0, 1) or math.random(0, 1) * BUFFER)
  end, 7)
end)

pipelines.STYLES = lists.sorted_keys(styles)

local function write_kernel(target, name, style)
  local writer = setmetatable({ target = target, name = name, lines = {}, routines = {}, placed = {}, labels = 0,
    registers = 10, depth = 0, queue = pick { "memory", "memory", "lds" },
    is_careless = one_in(2), jumps_far = one_in(4), calls = one_in(5),
    scalar_wait = target.is_gfx12 and "s_wait_kmcnt 0" or "s_waitcnt lgkmcnt(0)" }, Writer)
  writer:emit("s_load_dwordx4 s[4:7], s[0:1], 0x0 | v_and_b32 v0, 0x3ff, v0 | v_lshlrev_b32 v1, 2, v0")
  local from_thread = "v_readfirstlane_b32 s8, v0 | s_lshr_b32 s8, s8, " .. (target.lanes == 64 and 6 or 5)
  writer:emit(target.is_gfx12 and "s_bfe_u32 s8, ttmp8, 0x50019" or from_thread)
  writer:emit(writer.scalar_wait)
  if one_in(6) then
    writer:repeated(function()
      styles[style](writer)
      if not writer:slips() then writer:wait(0) end
    end)
  else
    styles[style](writer)
  end
  writer:emit("s_endpgm")
  return table.concat(lists.append(writer.lines, writer.routines), "\n")
end

local KERNEL = [[
.text
.globl NAME
.p2align 8
.type NAME,@function
NAME:
CODE
.size NAME, .-NAME
.rodata
.p2align 6
.amdhsa_kernel NAME
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_group_segment_fixed_size 16384
.amdhsa_next_free_vgpr 32
.amdhsa_next_free_sgpr 96
DESCRIPTOR
.end_amdhsa_kernel
]]
local METADATA = [[
  - {.name: NAME, .symbol: NAME.kd, .kernarg_segment_size: 16, .kernarg_segment_align: 8, .sgpr_count: 96,
     .group_segment_fixed_size: 16384, .private_segment_fixed_size: 0, .max_flat_workgroup_size: THREADS,
     .reqd_workgroup_size: [THREADS, 1, 1], .wavefront_size: LANES, .vgpr_count: 32}
]]

-- The assembly of kernels of four waves, each { name, code }.
function pipelines.module(processor, kernels)
  local target, code, metadata = pipelines.TARGETS[processor], {}, {}
  for index, kernel in ipairs(kernels) do
    local fields = { NAME = kernel.name, CODE = kernel.code, DESCRIPTOR = target.descriptor, LANES = target.lanes,
      THREADS = WAVES * target.lanes }
    code[index], metadata[index] = KERNEL:gsub("%u+", fields), METADATA:gsub("%u+", fields)
  end
  return ('.amdgcn_target "amdgcn-amd-amdhsa--%s"\n%s.amdgpu_metadata\n---\namdhsa.version: [1, 2]\namdhsa.kernels:\n%s'
    .. ".end_amdgpu_metadata\n"):format(processor, table.concat(code), table.concat(metadata))
end

-- Gives { name, code }, with the `assignments` of the arguments and the number of `waves` that can make a difference.
function pipelines.kernel(processor, style, number)
  local name = style .. number
  local code = write_kernel(pipelines.TARGETS[processor], name, style)
  local body, assignments = code:match("s_wait[^\n]*(.*)"), {}
  for _, second in ipairs((body:find("s5") or body:find("4:5") or body:find("s_load")) and SECOND_ARGUMENTS or { 0 }) do
    for _, first in ipairs(body:find("s%[?4") and FIRST_ARGUMENTS or { 0 }) do
      table.insert(assignments, { [0] = first, [4] = second, [8] = 0, [12] = 0 })
    end
  end
  local knows_its_wave = body:find("s8") or body:find("v0") or body:find("s4, v1") or body:find("s_barrier")
  return { name = name, code = code, assignments = assignments, waves = knows_its_wave and WAVES or 1 }
end

return pipelines
