-- The SSA values of registers, as `explain --dump` shows them: against llc's code for random expressions, and against
-- loops that are run here.
local kernels = require "lds_kernels"
local lists = require "support.lists"
local tap = require "tap"

math.randomseed(1)
local WORD = 0xffffffff

local function signed(number) return (number ~ 0x80000000) - 0x80000000 end

local function dump(parts, path, ...)
  local result = tap.run { tap.FENCELINE, "explain", "--dump", parts, path, ... }
  assert(result.status == 0, result.err)
  return result.out
end

-- By the number in each kernel's name.
local function by_kernel(text)
  local parts = {}
  for number, part in (text .. "\n\n"):gmatch ": k(%d+)\n(.-\n)\n" do parts[tonumber(number)] = part end
  return parts
end

local sample = kernels.write(tap.scratch("sample.s"), "gfx942", {
  { lines = { "s_endpgm" } },
  { lines = {
    "s_load_dword s2, s[0:1], 8", "s_mov_b32 s3, 0", "@top:", "s_waitcnt lgkmcnt(0)", "v_lshl_add_u32 v1, v0, 2, s3",
    "ds_write_b32 v1, v0", "s_add_u32 s3, s3, 4", "s_cmp_lt_u32 s3, 64", "s_cbranch_scc1 @top", "s_cmp_eq_u32 s2, 0",
    "s_endpgm", "s_endpgm",
  } },
})
local all = dump("cfg,values,in-flight", sample, "--function", "k2")
for _, case in ipairs {
  { "\nblock 1, dominated by 0, a loop header, to 1 if scc, to 2 unless scc\n", "dominators, loops and conditions" },
  { "\nblock 3, a side entry\n", "code that the entry does not reach" },
  { "s_waitcnt lgkmcnt%(0%) ; lgkmcnt holds 4 ; lgkmcnt holds 0\n", "what is in flight on either path" },
  { "v_lshl_add_u32 v1, v0, 2, s3 ; v0 = %%%d+ ; s3 = %%%d+\n", "what an instruction reads, with nothing in flight" },
  { "= argument 8 of %%%d+ ;[^\n]* uniform\n", "a kernel's argument" },
  { "= induction {0, %+4, 16 trips} ; 0%.%.60, ", "an induction variable" },
  { "; 0%.%.1080, signed 0%.%.1080, zeros 0xfffff803, ones 0x0, divergent\n", "bounds, known bits and uniformity" },
} do
  tap.ok(all:find(case[1]), "the dump shows " .. case[2], all)
end
tap.ok(dump("cfg,values,in-flight", "tests/fixtures/nvcc-13-seq-cst.ptx"):find "\nblock 0", "PTX has a graph alone")
tap.ok(not all:find "k1", "--function leaves out the others")
tap.ok(not dump("cfg", sample):find "[;%%]" and not dump("in-flight", sample):find "dominated", "each part is apart")
for _, case in ipairs {
  { "--dump cgf", "the choices are: cfg values in-flight" }, { "--dump cfg --format json", "--dump prints text" },
  { "--dump cfg --function k3", "no function is named 'k3'" },
} do
  local result = tap.run(lists.append({ tap.FENCELINE, "explain", sample }, lists.words(case[1])))
  tap.ok(result.status == 2 and result.err:find(case[2], 1, true), case[1] .. " is refused", result.err)
end

local states = dump("values", kernels.write(tap.scratch("states.s"), "gfx1250", { { lines = {
  "s_nop 1", "s_set_vgpr_msb 0x41", "@top:", "s_nop 2", "s_set_vgpr_msb 0x44", "s_cbranch_scc1 @top",
  "s_cbranch_scc1 @on", "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1", "@on:", "s_nop 3", "s_endpgm",
  "s_nop 4", "s_set_vgpr_msb 2", "s_nop 5", "s_endpgm",
} } }))
tap.is((states:gsub("[^\n]*\n", function(line) return line:match "s_nop (.*)" or "" end)), [[
1
2 ; banks 0x40, in doubt 0x5
3 ; banks 0x44, in doubt 0x0 ; modes 0xa
4 ; modes 0x4
5 ; banks 0x2, in doubt 0x0 ; modes 0x4
]], "the VGPR banks and the replay mode are followed round loops, over joins and from side entries")

local TESTS = {
  eq = function(a, b) return a == b end, lg = function(a, b) return a ~= b end,
  lt = function(a, b) return a < b end, le = function(a, b) return a <= b end,
  gt = function(a, b) return a > b end, ge = function(a, b) return a >= b end,
}

local function random_loop()
  local start = ({ 0, 40, WORD - 40, 0x7fffffe0 })[math.random(4)] + math.random(0, 8)
  local step, test = math.random(1, 5) * (math.random(2) * 2 - 3), lists.sorted_keys(TESTS)[math.random(6)]
  local bound, sign = start + step * math.random(-2, 30) + math.random(0, 1) & WORD, math.random(2) == 1 and "i" or "u"
  local read, goes_on = sign == "i" and signed or math.tointeger, math.random(0, 1)
  local trips = 1
  while trips < 1000 and TESTS[test](read(start + trips * step & WORD), read(bound)) == (goes_on == 1) do
    trips = trips + 1
  end
  return { trips = trips, lines = {
    "s_mov_b32 s3, " .. start, "@top:", "s_add_u32 s3, s3, " .. step,
    ("s_cmp_%s_%s32 s3, %d"):format(test, sign, bound), ("s_cbranch_scc%d @top"):format(goes_on), "s_endpgm",
  } }
end

local loops, short, real, exact = {}, {}, 0, 0
for index = 1, 600 do loops[index] = random_loop() end
for index, part in pairs(by_kernel(dump("values", kernels.write(tap.scratch("loops.s"), "gfx942", loops)))) do
  local loop, trips = loops[index], tonumber(part:match "(%d+) trips")
  short[#short + 1] = trips and trips < loop.trips and part or nil
  real, exact = real + (loop.trips > 1 and loop.trips < 32 and 1 or 0), exact + (trips == loop.trips and 1 or 0)
end
tap.ok(#short == 0, "no loop runs more trips than its closed form says", short[1])
tap.ok(real > 100 and exact > 0.8 * real, ("and that is exact for %d of %d short loops"):format(exact, real))

local function shift(operator) return function(a, b) return operator(a, b & 31) end end
local OPERATIONS = {
  add = function(a, b) return a + b end, sub = function(a, b) return a - b end, mul = function(a, b) return a * b end,
  ["and"] = function(a, b) return a & b end, ["or"] = function(a, b) return a | b end,
  xor = function(a, b) return a ~ b end, shl = shift(function(a, b) return a << b end),
  lshr = shift(function(a, b) return a >> b end), ashr = shift(function(a, b) return signed(a) // (1 << b) end),
}
local PREDICATES = { eq = "eq", ne = "lg", ult = "lt", ule = "le", ugt = "gt", uge = "ge", slt = "lt", sle = "le",
  sgt = "gt", sge = "ge" }

local function pick(list) return list[math.random(#list)] end

local function random_number()
  return pick { math.random(0, 31), math.random(0, 0xffff), math.random(0, WORD), WORD - math.random(0, 40), WORD, 255 }
end

-- Appends IR, and gives its name and its number in thread 0. llc does not know that there is no other thread.
local function random_expression(lines, depth)
  local function add(number, ...)
    lines[#lines + 1] = ("%%x%d = %s"):format(#lines, string.format(...))
    return "%x" .. #lines - 1, number & WORD
  end
  local function constant(number) return signed(number), number end
  if depth == 0 then
    local number = random_number()
    return add(number, "%s i32 %%seed, %d", pick { "add", "xor" }, signed(number))
  end
  local a, x = random_expression(lines, depth - 1)
  local b, y = constant(random_number())
  if math.random(2) == 1 then b, y = random_expression(lines, depth - 1) end
  if math.random(4) == 1 then
    local predicate = pick(lists.sorted_keys(PREDICATES))
    local read = predicate:find "^s" and signed or math.tointeger
    local holds = TESTS[PREDICATES[predicate]](read(x), read(y))
    local test, other, z = add(0, "icmp %s i32 %s, %s", predicate, a, b), constant(random_number())
    return add(holds and x or z, "select i1 %s, i32 %s, i32 %d", test, a, other)
  end
  local operation = pick(lists.sorted_keys(OPERATIONS))
  if operation:find "sh" then b = add(0, "and i32 %s, 31", b) end
  return add(OPERATIONS[operation](x, y), "%s i32 %s, %s", operation, a, b)
end

local module, expected = {}, {}
for index = 1, 300 do
  local lines = { "%id = call i32 @llvm.amdgcn.workitem.id.x()",
    index % 2 == 0 and "%seed = add i32 %id, 0" or "%seed = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %id)" }
  local name
  name, expected[index] = random_expression(lines, math.random(3))
  module[index] = ("define amdgpu_kernel void @k%d() {\n%s\nstore i32 %s, ptr addrspace(3) null\nret void\n}")
    :format(index, table.concat(lines, "\n"), name)
end
local source = tap.write(tap.scratch("random.ll"), table.concat(module, "\n"))
for _, target in ipairs { "gfx803", "gfx950", "gfx1100", "gfx1250" } do
  local compiled = tap.run { "llc-22", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=" .. target, source, "-o", "-" }
  assert(compiled.status == 0, compiled.err)
  local alone = tap.write(tap.scratch("random.s"), (compiled.out:gsub("(max_flat_workgroup_size:) 1024", "%1 1")))
  local wrong, known = {}, 0
  for index, part in pairs(by_kernel(dump("values", alone))) do
    local data = part:match "ds_%a+_b32 [^\n]-; v%d+ = %S+ ; v%d+ = (%S+)"
    local low, high = part:match("\n" .. data:gsub("%%", "%%%%") .. " = [^;]*; (%d+)%.%.(%d+)")
    low, high = tonumber(low or data) & WORD, tonumber(high or data) & WORD
    wrong[#wrong + 1] = (expected[index] < low or expected[index] > high) and expected[index] .. "\n" .. part or nil
    known = known + (low == high and 1 or 0)
  end
  tap.ok(#wrong == 0, target .. ": every result of llc's code lies within its bounds", wrong[1])
  tap.ok(known > 0.7 * #expected, ("%s: and %d of %d are exact"):format(target, known, #expected))
end
tap.done()
