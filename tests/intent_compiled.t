-- check --ir and check --compiler on what real compilers emit.
local checking = require "checking"
local kernels = require "synchronising"
local lists = require "support.lists"
local tap = require "tap"
local wrappers = require "wrappers"

local LIBCLC = "/usr/lib/clc/amdgcn-amd-amdhsa.bc"
tap.needs("llc-22", "llc-16", "clang-22", "llvm-extract-22", "clang-offload-bundler-22", LIBCLC)

local run = tap.output

local function compile(ir, target, ...)
  return tap.write(tap.scratch("code"), run { "llc-22", "-mcpu=" .. target, ir, "-o", "-", ... })
end

local function rules_of(result)
  local rules = lists.unique(lists.pluck(result.json.findings, "rule"))
  table.sort(rules)
  return table.concat(rules, " ")
end

-- Later editions ask for waits on gfx1250 that llc 22 does not know of.
local EDITION = "--edition=llvm-22"
local RESHAPED = "tests/fixtures/reshaped.ll"
for _, target in ipairs { "gfx700", "gfx803", "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200",
  "gfx1250" } do
  for _, flags in ipairs { { "-O0" }, { "-O2" }, { "-O2", "-filetype=obj" } } do
    local drops_waits = flags[1] == "-O2" and (target == "gfx90a" or target == "gfx942")
    tap.is(rules_of(tap.fenceline_json("check", EDITION, "--ir", RESHAPED,
      compile(RESHAPED, target, table.unpack(flags)))),
      "update-became-load" .. (drops_waits and " writeback-not-awaited" or ""),
      ("reshaped operations on %s %s"):format(target, table.concat(flags, " ")))
  end
end

local bundle = tap.scratch("bundle")
run { "clang-offload-bundler-22", "--type=o", "--targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx900",
  "--input=/dev/null", "--input=" .. compile(RESHAPED, "gfx900", "-filetype=obj"), "--output=" .. bundle }
tap.is(checking.verdict("--ir", RESHAPED, bundle), "warning:update-became-load", "a bundle")

-- These switch on their orderings and scope, which gives up to 75 arms that differ only in their sequences.
local sample = tap.scratch("libclc.bc")
run { "llvm-extract-22", LIBCLC, "-o", sample, "--rfunc=mem_fence|atomic_work_item_fence|barrier",
  "--rfunc=atomic_(load|store|fetch_add|compare_exchange_strong)_explicitP(U3AS[13])?VU7_Atomic[if].*memory_scope" }
for _, target in ipairs { "gfx803", "gfx942", "gfx1100", "gfx1250" } do
  local result = tap.fenceline_json("check", EDITION, "--ir", sample, compile(sample, target))
  tap.ok(result.json.summary.operations > 800, "libclc has operations for " .. target, result.json.summary.operations)
  tap.is(rules_of(result), target == "gfx942" and "writeback-not-awaited" or "", "each of them is decided")
  local mended = tap.read(tap.scratch("code")):gsub("buffer_wbl2[^\n]*", "%0\ns_waitcnt vmcnt(0)")
  tap.is(checking.verdict(EDITION, "--ir", sample, tap.write(tap.scratch("code"), mended)), "",
    "and sound with its waits")
end

local LOOP = "tests/fixtures/loop-release.ll"
for _, target in ipairs { "gfx900", "gfx1030", "gfx1200" } do
  local code = compile(LOOP, target)
  tap.is(checking.verdict("--ir", LOOP, code), "error:missing-wait", "llc 22 drops a loop's release wait on " .. target)
  local wait = ({ gfx900 = "s_waitcnt vmcnt(0)", gfx1030 = "s_waitcnt_vscnt null, 0" })[target] or "s_wait_storecnt 0"
  local mended = tap.read(code):gsub("\tglobal_store", wait .. "\n%0", 1)
  tap.is(checking.verdict("--ir", LOOP, tap.write(code, mended)), "", "the code is sound with it")
  tap.is(checking.verdict("--ir", LOOP, compile(LOOP, target, "-O0")), "", "and at -O0")
end
local older = tap.write(tap.scratch("code"), run { "llc-16", "-mcpu=gfx900", LOOP, "-o", "-" })
tap.is(checking.verdict("--ir", LOOP, older), "", "llc 16 keeps that wait")

local SINK = "tests/fixtures/loop-sink.ll"
for _, target in ipairs { "gfx900", "gfx1200" } do
  tap.is(checking.verdict("--ir", SINK, compile(SINK, target)), "error:access-crossed-fence",
    "llc 22 sinks a load out of a loop, past its fence, on " .. target)
  tap.is(checking.verdict("--ir", SINK, compile(SINK, target, "-disable-machine-sink")), "", "unless told not to")
end

local ARMS = "tests/fixtures/like-arms.ll"
tap.is(checking.verdict("--skip=races", "--ir", ARMS, compile(ARMS, "gfx942")),
  "error:writeback-not-awaited unchecked:unmatched-operation", "a volatile store is not blamed for the arm beside it")

-- Without optimisation every variable is a flat access too, and only exact counts tell the flag from them.
local unoptimised = tap.write(tap.scratch("sum.ll"), run { "clang-22", "-x", "hip", "--cuda-device-only", "-nogpulib",
  "-nogpuinc", "--offload-arch=gfx900", "-O0", "-S", "-emit-llvm", "-o", "-", tap.write(tap.scratch("sum.hip"),
    "__attribute__((global)) void k(volatile int *p, int *out, int n) {\n"
    .. "  int sum = 0;\n  for (int i = 0; i < n; i++) sum += p[i];\n  *out = sum;\n}\n") })
local summed = compile(unoptimised, "gfx900", "-O0")
tap.is(checking.verdict("--ir", unoptimised, summed), "", "a volatile load among variables at -O0 is decided")
tap.is(checking.verdict("--ir", unoptimised, tap.write(summed, (tap.read(summed):gsub(" glc", "")))),
  "error:weak-cache-bits", "and needs its bits")

local function functions_with(result, severity)
  local found = {}
  for _, finding in ipairs(result.json.findings) do
    if finding.severity == severity then found[finding["function"]] = true end
  end
  return found
end

-- llc says in the comments that open a block whether it is in a loop.
local function is_in_loop(lines, at)
  while not lines[at]:find("^%.LBB") and not lines[at]:find("^; %%bb") do at = at - 1 end
  return (lines[at] .. lines[at + 1]):find("Loop")
end

-- What llc 22 is known to get wrong when it optimises. Any other error on a random kernel fails the test.
local KNOWN_FAULTS = {
  ["a wait in a loop is dropped"] = function(finding, lines)
    return finding.rule == "missing-wait" and is_in_loop(lines, math.tointeger(finding.line))
  end,
  ["the wait after a write-back is dropped"] = function(finding) return finding.rule == "writeback-not-awaited" end,
}
local IN_LOOP, AFTER_WRITEBACK = table.unpack(lists.sorted_keys(KNOWN_FAULTS))

local function faults_of(result, code)
  local lines, faults = require("manuals").lines(code), {}
  for _, finding in ipairs(result.json.findings) do
    if finding.severity ~= "unchecked" then
      local known = lists.find(lists.sorted_keys(KNOWN_FAULTS), function(fault)
        return KNOWN_FAULTS[fault](finding, lines)
      end)
      faults[known or finding["function"] .. ": " .. finding.message] = true
    end
  end
  return table.concat(lists.sorted_keys(faults), "; ")
end

-- Both faults are waits that the memory legalizer inserts as soft ones, and a later pass drops. This makes them hard.
-- The parser of machine IR wants vcc where its printer writes vcc_lo.
local function with_every_wait(ir, target)
  local mir = run { "llc-22", "-mcpu=" .. target, "-stop-after=si-memory-legalizer", ir, "-o", "-" }
    :gsub("(S_WAIT[%u_]*)_soft", "%1"):gsub("(implicit[%l -]*%$vcc)_lo", "%1")
  return run { "llc-22", "-mcpu=" .. target, "-start-after=si-memory-legalizer",
    tap.write(tap.scratch("random.mir"), mir), "-o", "-" }
end

for seed, case in ipairs {
  { "gfx900", "-O0" }, { "gfx942", "-O0" }, { "gfx1030", "-O0" }, { "gfx1200", "-O0" },
  { "gfx900", "-O2", faults = IN_LOOP }, { "gfx1100", "-O2", faults = IN_LOOP },
  { "gfx803", "-O2", compiler = "llc-16" }, { "gfx942", "-O2", faults = IN_LOOP .. "; " .. AFTER_WRITEBACK },
  { "gfx1200", "-O2", faults = IN_LOOP },
} do
  local name = ("random kernels on %s %s"):format(table.unpack(case))
  local ir = tap.write(tap.scratch("random.ll"), kernels.module(seed, 60, true))
  local code = tap.scratch("random.s")
  run { case.compiler or "llc-22", "-mcpu=" .. case[1], case[2], ir, "-o", code }
  local result = tap.fenceline_json("check", "--skip=races", "--ir", ir, code)
  tap.is(faults_of(result, tap.read(code)), case.faults or "", name .. " draw the known faults, and no other")
  if case.faults then
    result = tap.fenceline_json("check", "--skip=races", "--ir", ir, tap.write(code, with_every_wait(ir, case[1])))
    tap.is(faults_of(result, tap.read(code)), "", "and none once llc keeps its own waits")
  end
  local summary = result.json.summary
  tap.ok(summary.operations > 400 and summary.unchecked * 100 <= summary.operations,
    "and 99% is decided", summary.unchecked .. "/" .. summary.operations)
  local text, planted = kernels.plant(tap.read(code))
  local faulty = tap.fenceline_json("check", "--skip=races", "--ir", ir, tap.write(code, text))
  local found, doubted = functions_with(faulty, "error"), functions_with(faulty, "unchecked")
  local names = lists.sorted_keys(planted)
  local missed = lists.filter(names, function(kernel) return not found[kernel] end)
  tap.ok(#names > 30, "most of them take a fault", #names)
  -- An atomic that vanishes from one of two like arms cannot be told from a merge of the two.
  local function is_excused(kernel) return doubted[kernel] and planted[kernel]:find("^vanished") end
  tap.ok(#missed <= 2 and #lists.filter(missed, is_excused) == #missed,
    "each fault is found, but for at most two that are unchecked", table.concat(missed, " "))
end

local function compiled(compiler, target, ...)
  local result = tap.run { tap.FENCELINE, "check", "--format=json", "--compiler", compiler, "--target", target, ... }
  result.json = require("cjson").decode(result.out)
  return result
end

local SOURCES = {
  c = "__attribute__((amdgpu_kernel)) void k(int *p) {\n  __atomic_store_n(p, VALUE, __ATOMIC_RELEASE);\n}\n",
  cl = "kernel void k(global atomic_int *p) {\n"
    .. "  __opencl_atomic_store(p, VALUE, memory_order_release, memory_scope_device);\n}\n",
  hip = "__attribute__((global)) void k(int *p) {\n  __atomic_store_n(p, VALUE, __ATOMIC_RELEASE);\n}\n",
}
for _, extension in ipairs(lists.sorted_keys(SOURCES)) do
  local path = tap.write(tap.scratch("publish." .. extension), SOURCES[extension])
  local finding = compiled("clang-22", "gfx942", path, "--", "-DVALUE=1").json.findings[1] or {}
  tap.is(("%s %s:%s"):format(finding.rule, finding.file, math.tointeger(finding.line)), "writeback-not-awaited "
    .. path .. ":2",
    "a fault in ." .. extension .. " is shown at its source line")
  local result = compiled("clang-22", "gfx900,gfx1100", path, "--", "-DVALUE=1")
  tap.ok(result.status == 0 and result.json.summary.operations >= 2, "other targets are sound", result.out)
end

local result = compiled("clang-22", "gfx942", tap.scratch("publish.c"))
tap.ok(result.status == 2 and result.err:find("publish.c:2:.*VALUE"), "a compiler's error is passed on", result.err)
tap.is(rules_of(compiled("llc-22", "gfx942", RESHAPED, "--", "-O0")), "update-became-load", "flags reach llc")
tap.is(rules_of(compiled("llc-16", "gfx1030", RESHAPED)):match("invalidate%-order"), "invalidate-order",
  "an older llc shows its own faults")

local calls = tap.write(tap.scratch("calls.cl"),
  "void k(global atomic_int *p) {\n  atomic_store(p, get_local_id(0));\n  barrier(CLK_GLOBAL_MEM_FENCE);\n}\n")
result = compiled("clang-22", "gfx900", calls)
tap.ok(result.status == 2 and result.json.summary.unchecked == 2 and result.out:find("mlink-builtin-bitcode", 1, true),
  "calls to OpenCL's library are unchecked", result.out)
result = compiled("clang-22", "gfx900", calls, "--", "-Xclang", "-mlink-builtin-bitcode", "-Xclang", LIBCLC)
tap.ok(result.status == 0 and result.json.summary.operations >= 2, "until it is linked", result.out)

-- A wrapper that keeps what it is given shows that tags change no instruction.
local ir = tap.write(tap.scratch("random.ll"), kernels.module(1, 40, false))
local spy = wrappers.script("spy", 'llc-22 "$@" | tee ' .. tap.scratch("tagged.s"))
tap.is(compiled(spy, "gfx1030", "--skip=races", ir).status, 0, "tags leave nothing unchecked")
local function instructions(path)
  local lines = {}
  for line in tap.read(path):gmatch("\n\t(%l[^\n;]*[^%s;])") do lines[#lines + 1] = line end
  return assert(lines[1] and table.concat(lines, "\n"), "no instructions")
end
tap.ok(instructions(tap.scratch("tagged.s")) == instructions(compile(ir, "gfx1030")), "and change no instruction")
tap.done()
