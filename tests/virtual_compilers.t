-- Real compilers on PTX and SPIR-V: their known faults are found, and nothing else.
local kinds = require("findings").keys
local lists = require "support.lists"
local tap = require "tap"
local virtual = require "virtual"

tap.needs("llc-19", "llc-22", "clang-22", "spirv-val")

local function conform(compiler, target, ...)
  return tap.fenceline_json("conform", "--compiler", compiler, "--target", target, ...).json
end

local function operation(finding) return finding.cell.operation end
local function rule(finding) return finding.rule end

local function message(report, symbol)
  return (lists.find(report.findings, function(finding) return finding["function"] == symbol end) or {}).message
end

for _, run in ipairs { { "llc-22", "sm_90" }, { "llc-22", "sm_70" }, { "clang-22", "sm_90" } } do
  local report, name = conform(run[1], run[2]), run[1] .. " on " .. run[2]
  tap.is(kinds(report, "error", operation), "atomicrmw", name .. ": only atomicrmw is wrong")
  tap.is(report.summary.unchecked + report.summary.unsupported, 0, name .. ": every probe is judged")
  tap.is(message(report, "atomicrmw_acquire_system_global_O2"),
    "atomic is monotonic at agent scope where acquire at system scope is due", name .. ": add loses ordering and scope")
end

local old = conform("llc-19", "sm_90")
tap.is(kinds(old, "unchecked", operation), "fence, load, store", "llc-19 aborts on fences, loads and stores")
tap.is(kinds(old, "unchecked", function(finding)
  return finding.cell.ordering == "monotonic" and finding["function"] or nil
end), "", "the aborts stay with their probes")
tap.is(kinds(old, "error", operation), "atomicrmw, cmpxchg", "and the rest is judged")

local PLAIN_AND_UNFENCED = "atomic load became a plain one, atomic store became a plain one, "
  .. "fence does not name each storage class that it must order"
for _, target in ipairs { "spirv64", "spirv32" } do
  local report = conform("llc-22", target)
  tap.is(kinds(report, "error", function(finding) return finding.message end),
    "atomic cannot be stronger when it fails, " .. PLAIN_AND_UNFENCED, "llc-22 on " .. target)
  tap.is(kinds(report, "warning", rule) .. "/" .. kinds(report, "note", rule), "/unfenced-storage",
    "an atomic without storage classes is only noted")
  tap.is(report.summary.unchecked + report.summary.unsupported, 0, "every probe is judged")
end

local opencl = conform("clang-22", "spirv64")
for symbol, expected in pairs {
  load_acquire_agent_global_opencl_2_0_explicit_load_O2 = "load has workgroup scope where agent is due",
  atomicrmw_seq_cst_agent_global_returns_opencl_2_0_implicit_add_O2 =
    "atomic is monotonic at workgroup scope where seq_cst at agent scope is due",
} do
  tap.is(message(opencl, symbol), expected, "clang-22: " .. symbol)
  local finding = lists.find(opencl.findings, function(other) return other["function"] == symbol end)
  tap.is(tap.run(finding.reproducer .. " | spirv-val -").status, 0, "which spirv-val accepts")
end

for _, run in ipairs { { "llc-22", "sm_90" }, { "clang-22", "sm_90" }, { "llc-22", "spirv64" } } do
  local summary = conform(run[1], run[2], "--suite", "barriers").summary
  tap.ok(summary.probes > 0 and summary.errors + summary.warnings + summary.unchecked + summary.unsupported == 0,
    ("the barriers of %s on %s conform"):format(run[1], run[2]))
end
tap.is(kinds(conform("clang-22", "spirv64", "--suite", "barriers"), "error", function(finding)
  return finding["function"] .. " " .. finding.rule
end), "barrier_global_opencl_2_0_device_O2 invalid-qualifiers", "clang-22 makes a work-group barrier gather the device")

local spaces = conform("clang-22", "sm_90", "--suite", "address-spaces", "--language", "cuda")
tap.ok(spaces.summary.probes > 0 and spaces.targets[1] == "nvptx64", "address spaces are those of the architecture")

local function against_ir(triple, flags, body, edit)
  local ir = tap.write(tap.scratch("program.ll"), ('target triple = "%s"\n'
    .. "declare spir_func void @_Z7barrierj(i32)\ndeclare spir_func i32 @_Z10atomic_incPU3AS1Vi(ptr addrspace(1))\n"
    .. "define void @f(ptr addrspace(1) %%p, ptr addrspace(1) %%q, i1 %%c) {\n%s\nret void\n}\n"):format(triple, body))
  local code = tap.output(("llc-22 %s %s -o -"):format(flags, ir))
  local output = tap.write(tap.scratch("program.out"), edit and edit(code) or code)
  local report = tap.fenceline_json("check", "--ir", ir, output).json
  assert(#report.refused == 0, report.refused[1])
  return report
end

local function ptx_verdict(body, pattern, replacement)
  return virtual.verdict(against_ir("nvptx64-nvidia-cuda", "-mcpu=sm_90", body, function(code)
    return pattern and code:gsub(pattern, replacement, 1) or code
  end).findings)
end

local PUBLISH = [[
store volatile i32 0, ptr addrspace(1) %q
%v = load atomic i32, ptr addrspace(1) %p syncscope("device") seq_cst, align 4
fence syncscope("block") release
store atomic i32 %v, ptr addrspace(1) %q monotonic, align 4
store atomic i32 1, ptr addrspace(1) %p release, align 4]]
local BRANCHING = "br i1 %c, label %a, label %b\na:\n" .. PUBLISH .. "\nbr label %b\nb:"
tap.is(ptx_verdict(PUBLISH), "", "check --ir passes sound PTX")
tap.is(ptx_verdict(BRANCHING), "", "also behind a branch")
tap.is(ptx_verdict(PUBLISH, "st.release", "st.relaxed"), "error:weak-ordering", "and finds a weakened store")
tap.is(ptx_verdict(BRANCHING, "st.release.sys", "st.release.gpu"), "error:narrow-scope", "a narrowed one")
tap.is(ptx_verdict(PUBLISH, "fence.sc", "fence.acq_rel"), "error:missing-fence", "and a weakened fence")
tap.is(ptx_verdict(PUBLISH, "st.relaxed.sys", "st"), "error:weak-ordering", "and an atomic that became plain")
tap.is(ptx_verdict "%v = atomicrmw add ptr addrspace(1) %p, i32 1 acquire", "error:weak-ordering", "llc-22's bare atom")
tap.is(kinds(against_ir("spirv64-unknown-unknown", "-filetype=obj", (PUBLISH:gsub("block", "workgroup"))), "error",
  function(finding) return finding.message end), PLAIN_AND_UNFENCED, "and its SPIR-V accesses and fences")

local UNCHECKED, SWAP = "unchecked:unmatched-operation", "%2%1"
local STORE = "store atomic i32 1, ptr addrspace(1) %q monotonic, align 4\n"
local LOAD = "%v = load atomic i32, ptr addrspace(1) %p monotonic, align 4\n"
local BARRIER = "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)\n"
for _, case in ipairs {
  { "a deleted barrier", BARRIER, "bar.sync.-;", "", "error:missing-barrier" },
  { "a barrier that only arrives", BARRIER, "bar.sync", "bar.arrive", "error:missing-barrier" },
  { "a barrier above its store", STORE .. BARRIER, "(st.relaxed.-;)(.-bar.sync.-;)", SWAP, "error:missing-barrier" },
  { "a release below its store", "fence release\n" .. STORE, "(fence%.[^;]*;)(.-st.relaxed.-;)", SWAP,
    "error:missing-fence" },
  { "an acquire above its load", LOAD .. "fence acquire\n" .. STORE, "(ld.relaxed.-;)(.-fence.-;)", SWAP,
    "error:missing-fence" },
  { "a deleted fence", "fence release\n" .. STORE .. LOAD:gsub("monotonic", "seq_cst"), "fence%.[^;]*;", "",
    "error:missing-fence" },
  { "a fence moved behind a branch", "br i1 %c, label %a, label %b\na:\nfence release\n" .. STORE .. "br label %b\nb:",
    "(fence%.[^;]*;)(.-st.relaxed.-;)", SWAP, "error:missing-fence" },
} do
  tap.is(ptx_verdict(case[2]) .. "/" .. ptx_verdict(case[2], case[3], case[4]), "/" .. case[5], case[1])
end
local ADD = '%v = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("device") '
local ATOM, RED, ACQUIRE = "atom.gpu.add.u32 %%r1, [%%rd1], 1;", "red.gpu.add.u32 [%%rd1], 1;", " fence.acq_rel.gpu;"
for _, case in ipairs {
  { "a reduction and a fence do not acquire", "acquire", ACQUIRE, "error:missing-access" },
  { "nor does a fence of the IR acquire through one", "monotonic\nfence acquire", "", "error:missing-access" },
  { "even behind a branch", "monotonic\nbr i1 %c, label %a, label %b\na:\nfence acquire\nbr label %b\nb:",
    "", "error:missing-access" },
  { "but a reduction serves where nothing acquires", "monotonic\nfence release", "", "" },
} do
  local function with(update) return ptx_verdict(ADD .. case[2], "atom%.[^;]*;", update .. case[3]) end
  tap.is(with(ATOM) .. "/" .. with(RED), "/" .. case[4], case[1])
end
local REMOTE = '%r = addrspacecast ptr null to ptr addrspace(7)\n'
  .. 'store atomic i32 1, ptr addrspace(7) %r syncscope("cluster") release, align 4'
tap.is(ptx_verdict(REMOTE) .. "/" .. ptx_verdict(REMOTE, "release.cluster", "release.cta"), "/error:narrow-scope",
  "the shared memory of a cluster is judged")
local MEMBAR = "call void @llvm.nvvm.membar.gl()"
tap.is(ptx_verdict(MEMBAR) .. "/" .. ptx_verdict(MEMBAR, "membar.gl", "membar.cta"), "/error:narrow-scope",
  "a fence intrinsic is judged")
tap.is(ptx_verdict "%a = alloca i32\nstore atomic volatile i32 1, ptr %a release, align 4", UNCHECKED,
  "an atomic on the stack is no error")
tap.is(virtual.verdict(against_ir("nvptx64-nvidia-cuda", "-mcpu=sm_90 -mattr=+ptx87",
  "%v = load atomic i128, ptr addrspace(1) %p acquire, align 16").findings), UNCHECKED, "nor is a load by exchange")

local function spirv_verdict(body, edit)
  return virtual.verdict(against_ir("spirv64-unknown-unknown", "-filetype=obj", body, edit).findings)
end

local OPENCL_BARRIER = "call spir_func void @_Z7barrierj(i32 2)"
tap.is(spirv_verdict "%v = call spir_func i32 @_Z10atomic_incPU3AS1Vi(ptr addrspace(1) %p)", UNCHECKED,
  "a call of an OpenCL atomic is no pass")
tap.is(spirv_verdict(OPENCL_BARRIER), UNCHECKED, "nor are a barrier's flags")
tap.is(spirv_verdict(OPENCL_BARRIER, function(code) return (code:gsub("\224\0\4\0" .. ("."):rep(12), "")) end),
  "error:missing-barrier", "a deleted OpControlBarrier")

for target, triple in pairs { sm_90 = "nvptx64-nvidia-cuda", spirv64 = "spirv64-unknown-unknown" } do
  local ir = tap.write(tap.scratch("source.ll"), ('target triple = "%s"\ndefine i32 @f(ptr addrspace(1) %%p) {\n'
    .. "%%v = load atomic i32, ptr addrspace(1) %%p acquire, align 4\nret i32 %%v\n}\n"):format(triple))
  local report = tap.fenceline_json("check", "--compiler", "llc-22", "--target", target, ir).json
  tap.is(("%d %s"):format(report.summary.operations, virtual.verdict(report.findings)),
    target == "sm_90" and "1 " or "1 error:weak-ordering", "check --compiler on " .. target)
end

for _, suite in ipairs { "sequences", "address-spaces" } do
  local summary = tap.fenceline_json("conform", "--compiler", "clang-22 --cuda-path=absent", "--target", "sm_90",
    "--suite", suite, "--probe", suite == "sequences" and "load_acquire_*" or "number_*").json.summary
  tap.ok(summary.functions > 0 and summary.unchecked + summary.unsupported == 0, suite .. " needs no CUDA installation")
end

local SWITCH = [[void k(int *p, int *q, int n) {
  switch (n) {
  case 0: q[0] = 1; break; case 1: q[5] = 7; break; case 2: q[9] = q[1]; break; case 3: q[11] = q[2]; break;
  case 4: q[3]++; break; case 5: __scoped_atomic_store_n(p, 2, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE); break;
  }
}]]
for _, case in ipairs {
  { "cl", "", "sm_90" }, { "cl", "", "spirv64" }, { "cu", "__attribute__((device))", "sm_90" },
} do
  local source = tap.write(tap.scratch("switch." .. case[1]), case[2] .. SWITCH)
  local report = tap.fenceline_json("check", "--compiler", "clang-22", "--target", case[3], source).json
  tap.ok(report.summary.operations == 1 and #report.refused == 0 and report.summary.unchecked == 0,
    ("check --compiler takes a switch in .%s for %s"):format(case[1], case[3]), virtual.verdict(report.findings))
end
local switch_ir, switch_ptx = tap.scratch("switch.ll"), tap.scratch("switch.ptx")
tap.run(("clang-22 --target=nvptx64 -march=sm_90 -O2 -S -emit-llvm -o %s %s && llc-22 -mcpu=sm_90 -o %s %s"):format(
  switch_ir, tap.write(tap.scratch("switch.c"), SWITCH), switch_ptx, switch_ir))
local function switched()
  return virtual.verdict(tap.fenceline_json("check", "--ir", switch_ir, switch_ptx).json.findings)
end
tap.ok(tap.read(switch_ptx):find("brx.idx") and switched() == "", "an indexed jump is followed", switched())
tap.write(switch_ptx, (tap.read(switch_ptx):gsub("%.release", ".relaxed")))
tap.is(switched(), "error:weak-ordering", "and the code behind it is judged")

local folder = tap.scratch("recorded")
tap.run { tap.FENCELINE, "probes", "--out", folder, "--target", "sm_90", "--language", "cuda",
  "--probe", "*seq_cst_agent*" }
tap.run(("for file in %s/*.cu; do cp tests/fixtures/nvcc-13-seq-cst.ptx ${file%%.cu}.s; done"):format(folder))
local recorded = tap.fenceline_json("conform", "--from", folder)
tap.ok(recorded.status == 0 and recorded.json.summary.functions == 6, "nvcc 13's recorded code conforms")

if tap.run("command -v nvcc").status == 0 then
  for _, suite in ipairs { "sequences", "barriers" } do
    local result = tap.fenceline_json("conform", "--compiler", "nvcc", "--suite", suite)
    tap.ok(result.status == 0 and result.json.targets[1] == "sm_90" and result.json.summary.unsupported == 0,
      "nvcc conforms in " .. suite, result.out .. result.err)
  end
  local libraries = tap.scratch("libraries.ptx")
  tap.run { "nvcc", "-w", "-ptx", "-arch=sm_90", "tests/fixtures/libraries.cu", "-o", libraries }
  local whole = tap.fenceline_json("check", "--advice", libraries)
  tap.ok(whole.status == 0 and #whole.json.findings == 0
    and whole.json.summary.functions == select(2, tap.read(libraries):gsub("\n{\n", "")),
    "what CUDA's libraries become is read whole, and is clean", whole.out)
else
  tap.skip("nvcc conforms", "nvcc is not installed")
end
tap.done()
