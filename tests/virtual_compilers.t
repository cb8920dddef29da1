-- Real compilers on PTX and SPIR-V: their known faults are found, and nothing else.
local lists = require "support.lists"
local tap = require "tap"
local virtual = require "virtual"

tap.needs("llc-19", "llc-22", "clang-22", "spirv-val")

local function conform(compiler, target, ...)
  return tap.fenceline_json("conform", "--compiler", compiler, "--target", target, ...).json
end

-- The distinct values of `key_of` among the findings of one severity.
local function kinds(report, severity, key_of)
  return table.concat(lists.sorted_keys(lists.set(lists.map(report.findings, function(finding)
    return finding.severity == severity and key_of(finding) or nil
  end))), ", ")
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

for _, target in ipairs { "spirv64", "spirv32" } do
  local report = conform("llc-22", target)
  tap.is(kinds(report, "error", function(finding) return finding.message end),
    "atomic load became a plain one, atomic store became a plain one", "llc-22 on " .. target)
  tap.is(kinds(report, "warning", rule), "unfenced-storage", "a provisional row only warns")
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
    .. "define void @f(ptr addrspace(1) %%p, ptr addrspace(1) %%q, i1 %%c) {\n%s\nret void\n}\n"):format(triple, body))
  local code = tap.run(("llc-22 %s %s -o -"):format(flags, ir)).out
  local output = tap.write(tap.scratch("program.out"), edit and edit(code) or code)
  return tap.fenceline_json("check", "--ir", ir, output).json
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
tap.is(ptx_verdict(PUBLISH, "st.relaxed.sys", "st"), ("unchecked:unmatched-operation "):rep(2):sub(1, -2),
  "what cannot be paired is no pass")
tap.is(ptx_verdict "%v = atomicrmw add ptr addrspace(1) %p, i32 1 acquire", "error:weak-ordering", "llc-22's bare atom")
tap.is(kinds(against_ir("spirv64-unknown-unknown", "-filetype=obj", (PUBLISH:gsub("block", "workgroup"))), "error",
  function(finding) return finding.message end), "atomic load became a plain one, atomic store became a plain one",
  "and its plain SPIR-V accesses")

for target, triple in pairs { sm_90 = "nvptx64-nvidia-cuda", spirv64 = "spirv64-unknown-unknown" } do
  local ir = tap.write(tap.scratch("source.ll"), ('target triple = "%s"\ndefine i32 @f(ptr addrspace(1) %%p) {\n'
    .. "%%v = load atomic i32, ptr addrspace(1) %%p acquire, align 4\nret i32 %%v\n}\n"):format(triple))
  local report = tap.fenceline_json("check", "--compiler", "llc-22", "--target", target, ir).json
  tap.is(("%d %s"):format(report.summary.operations, virtual.verdict(report.findings)),
    target == "sm_90" and "1 " or "1 error:weak-ordering", "check --compiler on " .. target)
end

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
      "nvcc conforms in " .. suite)
  end
else
  tap.skip("nvcc conforms", "nvcc is not installed")
end
tap.done()
