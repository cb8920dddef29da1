-- The LDS rules and the barrier advice on random programs, against every interleaving and against mlir-opt.
local interleavings = require "interleavings"
local kernels = require "lds_kernels"
local lists = require "support.lists"
local programs = require "lds_programs"
local tap = require "tap"

local COUNT = tonumber(os.getenv("LDS_PROGRAMS")) or 200
math.randomseed(tonumber(os.getenv("LDS_SEED")) or 1)

local ranges, tried = tap.run { tap.BUILD .. "/harness/ranges" }, 0
for name, missed, loose in ranges.out:gmatch("(%S+) (%d+) (%d+)") do
  tried = tried + 1
  tap.is(missed .. " " .. loose, "0 0", name .. " covers every result, and is exact for exact inputs or comes to rest")
end
tap.is(ranges.status .. " " .. tried, "0 16", "every transfer function was tried")

local function draw(target, options, ...)
  local list = {}
  for index = 1, COUNT do list[index] = programs.random(programs.TARGETS[target], options) end
  return list, kernels.findings(kernels.write(tap.scratch("random.s"), target, list), ...)
end

local function none(failures, name)
  tap.ok(#failures == 0, name,
    failures[1] and #failures .. " programs, such as:\n" .. table.concat(failures[1].lines, "\n"))
end

-- `change` gives the steps that take the place of one.
local function changed(run, change)
  return lists.map(run, function(trace)
    local steps = {}
    for _, step in ipairs(trace) do lists.append(steps, change(step)) end
    return steps
  end)
end

local QUEUES = { lgkmcnt = 1, dscnt = 1, vmcnt = 2, asynccnt = 2 }

local function offered_waits(program, findings)
  local waits = {}
  for _, finding in ipairs(findings) do
    for counter, count in finding.fix:gmatch("(%a+cnt)[ (](%d%w*)") do
      local line = finding.line - program.first_line + 1
      waits[#waits + 1] = { line = line, queue = QUEUES[counter], count = tonumber(count) }
    end
  end
  return waits
end

-- The rules that some interleaving breaks, once these waits are put in.
local function true_hazards(program, waits)
  local rules = {}
  local function mend(step)
    return lists.append(lists.filter(waits, function(wait) return wait.line == step.line end), { step })
  end
  for _, run in ipairs(program.runs) do
    for _, inversion in pairs(interleavings.inversions(changed(run, mend))) do
      rules["lds-copy-race"] = rules["lds-copy-race"] or inversion.within_wave or nil
      rules["lds-pending-at-barrier"] = rules["lds-pending-at-barrier"] or inversion.across_barrier or nil
    end
  end
  return rules
end

local function test_hazards(target)
  local list, found = draw(target, {
    kinds = lists.words "read read write write copy wait barrier barrier barrier branch loop arms", fenced = 0.3,
  })
  local missed, invented, vague, strong, faulty, in_arms, loosened = {}, {}, {}, {}, 0, 0, 0
  for index, program in ipairs(list) do
    local expected, waits = true_hazards(program, {}), offered_waits(program, found[index])
    faulty, in_arms = faulty + (next(expected) and 1 or 0), in_arms + (next(expected) and program.has.arms and 1 or 0)
    missed[#missed + 1] = next(expected) and next(true_hazards(program, waits)) and program or nil
    for _, finding in ipairs(found[index]) do
      invented[#invented + 1] = finding.severity == "error" and not expected[finding.rule] and program or nil
      vague[#vague + 1] = finding.severity ~= "error" and program or nil
    end
    if #waits == 1 then
      loosened, waits[1].count = loosened + 1, waits[1].count + 1
      strong[#strong + 1] = not next(true_hazards(program, waits)) and program or nil
    end
  end
  tap.ok(faulty > COUNT / 10 and faulty < COUNT * 0.9 and in_arms > COUNT / 50 and loosened > COUNT / 20,
    ("%s: %d of %d programs have a hazard, %d with an arm for each wave"):format(target, faulty, COUNT, in_arms))
  none(missed, target .. ": with the offered waits, no interleaving shows a hazard")
  none(strong, target .. ": where one wait is offered, a weaker one does not serve")
  none(invented, target .. ": some interleaving shows every error")
  none(vague, target .. ": nothing is left at a warning")
end

local function allows_more_without(program, lines)
  local function thin(step) return { step.barrier and lines[step.line] and { removed = true } or step } end
  for _, run in ipairs(program.runs) do
    local before = interleavings.inversions(run)
    for pair in pairs(interleavings.inversions(changed(run, thin))) do
      if not before[pair] then return true end
    end
  end
  return false
end

local function advised_lines(program, findings)
  return lists.set(lists.map(findings, function(finding)
    return finding.rule == "needless-barrier" and math.tointeger(finding.line - program.first_line + 1) or nil
  end))
end

local function test_advice(target)
  local list, found = draw(target, {
    kinds = lists.words "read read write write write copy load store wait barrier barrier barrier barrier branch loop",
    fenced = 0.7,
  }, "--advice")
  local harmed, advised, kept = {}, 0, 0
  for index, program in ipairs(list) do
    local lines = advised_lines(program, found[index])
    for line, text in ipairs(program.lines) do
      if text == programs.TARGETS[target].barrier[1] then
        advised, kept = advised + (lines[line] and 1 or 0), kept + (lines[line] and 0 or 1)
      end
    end
    harmed[#harmed + 1] = next(lines) and allows_more_without(program, lines) and program or nil
  end
  tap.ok(advised > COUNT / 4 and kept > COUNT / 20,
    ("%s: %d barriers may go and %d stay"):format(target, advised, kept))
  none(harmed, target .. ": with all the advised barriers gone, no new order of conflicting accesses is possible")
end

for _, target in ipairs(lists.sorted_keys(programs.TARGETS)) do
  test_hazards(target)
  test_advice(target)
end

-- The pass ignores indices, so here every access to a buffer can meet every other.
local function buffer_program()
  local mlir, lines, open = {}, { "v_mov_b32 v1, 0" }, {}
  local function add(operation, ...)
    mlir[#mlir + 1] = operation
    lists.append(lines, { ... })
  end
  for step = 1, math.random(4, 12) do
    local choice, buffer = math.random(10), math.random(3)
    if choice <= 2 then
      add(("%%v%d = memref.load %%b%d[%%zero] : memref<4xi32>\nmemref.store %%v%d, %%own%d[%%zero] : memref<4xi32>")
        :format(step, buffer, step, step), "ds_read_b32 v2, v1 offset:" .. buffer * 16)
    elseif choice <= 4 then
      add(("memref.store %%value, %%b%d[%%zero] : memref<4xi32>"):format(buffer),
        "ds_write_b32 v1, v0 offset:" .. buffer * 16)
    elseif choice <= 8 then
      add("gpu.barrier", "s_waitcnt lgkmcnt(0)", "s_barrier")
    elseif #open > 0 then
      add("}", table.unpack(table.remove(open)))
    elseif choice == 9 then
      add("scf.if %flag {", "s_cmp_eq_u32 s0, 0", "s_cbranch_scc1 @" .. step)
      open[1] = { ("@%d:"):format(step) }
    else
      add("scf.for %i = %zero to %count step %one {", "s_cmp_eq_u32 s0, 0", "s_cbranch_scc1 @end" .. step,
        ("@%d:"):format(step))
      open[1] = { "s_sub_u32 s1, s1, 1", "s_cbranch_scc0 @" .. step, ("@end%d:"):format(step) }
    end
  end
  if #open > 0 then add("}", table.unpack(open[1])) end
  add("gpu.terminator", "s_endpgm")
  local text = table.concat(mlir, "\n")
  local own = text:gsub("[^\n]*(%%own%d+)[^\n]*", "%1 = memref.alloca() : memref<4xi32>\n%0")
  return { lines = lines, is_straight = not text:find("scf", 1, true), mlir = [[
func.func @f(%b1: memref<4xi32> {llvm.noalias}, %b2: memref<4xi32> {llvm.noalias}, %b3: memref<4xi32> {llvm.noalias},
    %flag: i1, %count: index, %value: i32) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one)
      threads(%tx, %ty, %tz) in (%sx = %count, %sy = %one, %sz = %one) {
]] .. own .. "\n}\nreturn\n}\n" }
end

local function barriers_in(text) return select(2, text:gsub("gpu%.barrier", "")) end

if tap.run("command -v mlir-opt-22").status == 0 then
  local SEPARATOR, list = "// -----\n", {}
  for index = 1, COUNT do list[index] = buffer_program() end
  local result = tap.run { "mlir-opt-22", "--split-input-file", "--gpu-eliminate-barriers",
    tap.write(tap.scratch("random.mlir"), table.concat(lists.pluck(list, "mlir"), SEPARATOR)) }
  tap.is(result.err, "", "mlir-opt takes the programs")
  local found = kernels.findings("--advice", kernels.write(tap.scratch("buffers.s"), "gfx942", list))
  local fewer, index, theirs, ours = {}, 0, 0, 0
  for output in (result.out .. SEPARATOR):gmatch("(.-)// %-%-%-%-%-\n") do
    index = index + 1
    local program = list[index]
    local removed, advised = barriers_in(program.mlir) - barriers_in(output), #found[index]
    theirs, ours = theirs + removed, ours + advised
    -- With branches, the order in which barriers go can change how many do.
    fewer[#fewer + 1] = advised < (program.is_straight and removed or math.min(removed, 1)) and program or nil
  end
  tap.ok(index == COUNT and theirs > COUNT / 2,
    ("mlir-opt removes %d barriers, and the advice %d"):format(theirs, ours))
  none(fewer, "the advice finds a needless barrier wherever mlir-opt does, and as many in straight code")
else
  assert(os.getenv("CI") ~= "true", "mlir-opt-22 is missing")
  tap.skip("the advice against mlir-opt", "mlir-opt-22 is not installed")
end
tap.done()
