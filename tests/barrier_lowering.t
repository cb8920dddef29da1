-- The barriers suite down to machine code, on Debian's compilers and on their output weakened.
local lists = require "support.lists"
local tap = require "tap"
local wrappers = require "wrappers"

tap.needs("llc-22", "llc-16", "clang-22", "clang-14", "mlir-opt-22")

local function conform(compiler, pattern, ...)
  return tap.fenceline_json("conform", "--suite", "barriers", "--compiler", compiler, "--probe", pattern, ...)
end

local function targets_of(report)
  return table.concat(lists.unique(lists.pluck(report.findings, "target")), " ")
end

-- llvm-project PR 220357: the optimiser drops the wait at a loop's top that only its back edge needs.
local function is_loop_fault(finding)
  local name = finding["function"]
  return finding.rule == "missing-wait" and finding.message:find("barrier can overtake an earlier store")
    and name:find("_O2$")
    and (name:find("_loop_top_") or name:find("_loop_branch_") or name:find("_nested_loops_"))
end

local function check(name, expected, result)
  local report = result.json
  local other = lists.find(report.findings, function(finding) return not is_loop_fault(finding) end)
  tap.ok(not other, name .. ": every finding is the loop fault", other and other["function"] .. ": " .. other.message)
  tap.is(targets_of(report), expected, name .. ": the targets that have it")
  tap.ok(report.summary.functions > 0 and report.summary.functions + report.summary.unsupported == report.summary.probes
    and result.status == (expected == "" and 0 or 1), name .. ": every probe counts")
  return report
end

-- Before gfx90a llc drains every counter at a barrier, unless the barrier is inline assembly, as lds_barrier's is.
local FAULTY = "gfx90a gfx942 gfx1030 gfx1200 gfx1250"
local llc = check("llc-22", FAULTY, conform("llc-22", "*"))
check("llc-22, other sets", "gfx1100", conform("llc-22", "*O2", "--target", "gfx600,gfx700,gfx803,gfx1100"))
local clang = check("clang-22", FAULTY, conform("clang-22", "*", "--language", "opencl-2.0"))
check("clang-22 on IR", "gfx90a", conform("clang-22", "*", "--language", "llvm-ir", "--target", "gfx90a"))
local mlir = check("mlir-opt-22", "gfx900 " .. FAULTY, conform("mlir-opt-22", "barrier_*"))
check("llc-16, which keeps every wait", "", conform("llc-16", "*", "--edition", "llvm-16"))
tap.is(llc.summary.unsupported + clang.summary.unsupported, 0, "llc and clang take every probe")

local first = llc.findings[1]
tap.is(first["function"], "barrier_workgroup_loop_top_fences_notgsplit_kernel_O2",
  "the LDS store left pending is found first")
tap.is(table.concat(first.expected, "; ") .. " in " .. first.cell.name,
  "s_waitcnt lgkmcnt(0); s_barrier in barrier workgroup", "with the barrier's sequence")
tap.has(first.table_row, "tables/sequences/gfx90a.csv:", "and the fence's row")
local loop = tap.run(first.reproducer).out:match("Loop Header[^\n]*\n(.-)s_cbranch") or ""
tap.ok(loop:find("^%s*s_barrier") and loop:find("ds_write") and not loop:find("ds_write.*lgkmcnt"),
  "its reproducer has no wait from the store to the barrier", loop)

local older = conform("llc-16", "barrier_global_write_read*", "--target", "gfx1030", "--mode", "cu").json
tap.is(older.findings[1].allowed_until, "llvm-19", "a finding says which edition allowed it")
local untagged = check("clang-14", "",
  conform("clang-14", "*_idle_*", "--target", "gfx900", "--language", "opencl-2.0"))
tap.is(untagged.summary.unsupported, 4, "clang-14 has no tagged fences")

tap.ok(not lists.find(mlir.unsupported, function(entry) return not entry.reason:find("'memfence'") end)
  and mlir.summary.unsupported == 10 * 5 * 12 * 2, "on MLIR 22 the memfence probes are unsupported, and no others")

-- Stand-ins for a later MLIR, which read memfence as a full barrier, or wrongly as none but an LDS one.
local function later_mlir(name, replacement)
  local path = tap.write(tap.scratch(name), ([[
#!/bin/sh
case "$*" in *--version*) exec mlir-opt-22 "$@" ;; esac
sed -E 's/gpu.barrier memfence \[(#gpu.address_space<(private|workgroup|global)>(, )?)*\]$/%s/' | mlir-opt-22 "$@"
]]):format(replacement))
  assert(os.execute("chmod +x " .. path))
  return conform(path, "*_write_read_memfence_*", "--target", "gfx1100", "--mode", "wgp").json
end
local full = later_mlir("full", "gpu.barrier").summary
tap.is(("%d %d"):format(full.functions, full.errors), "10 0", "where memfence parses, its probes are judged")
tap.is(table.concat(lists.unique(lists.map(later_mlir("narrow", "amdgpu.lds_barrier").findings, function(finding)
  return finding.cell.name
end)), ", "), "barrier global, barrier both", "and a barrier that fences too little is caught")

-- No test may need release 23, which neither Debian 12 nor conda-forge has.
if tap.run("command -v mlir-opt-23").status == 0 then
  local newer = check("mlir-opt-23", "gfx900 " .. FAULTY, conform("mlir-opt-23", "barrier_*"))
  tap.is(newer.summary.unsupported, 0, "MLIR 23 takes every probe, in every mode")
else
  tap.skip("memfence on MLIR 23", "mlir-opt-23 is not installed")
end
tap.has(tap.output { tap.FENCELINE, "probes", "--suite", "barriers", "--language", "mlir", "--target", "gfx942",
  "--probe", "barrier_both_idle_gpu_barrier_tgsplit_*" }, 'llvm.passthrough = [ "amdgpu-tg-split"]',
  "MLIR asks for tgsplit as release 23 wants it")

-- To SPIR-V, MLIR gives every gpu.barrier the semantics of one that fences workgroup memory alone.
local function to_spirv(compiler)
  return conform(compiler, "*", "--target", "spirv64").json
end
local function verdicts(report)
  return ("%d judged; %s"):format(report.summary.functions, table.concat(lists.map(report.findings, function(finding)
    return finding.severity == "error" and finding["function"]:match("mlir_(.*)_O2") .. " " .. finding.rule or nil
  end), ", "))
end
local spirv = to_spirv("mlir-opt-22")
tap.is(verdicts(spirv), "1 judged; gpu_barrier unfenced-storage", "gpu.barrier leaves global memory unfenced in SPIR-V")
local lowered = spirv.findings[1].reproducer:gsub("%| mlir%-opt%-22.*", "| mlir-opt-22 --convert-gpu-to-spirv")
tap.has(tap.output(lowered), "spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>\n",
  "as MLIR's own text shows")

-- Stand-ins that put a barrier of SPIR-V with these semantics in place of every gpu.barrier.
local function spirv_with(semantics)
  local barrier = semantics and ("spirv.ControlBarrier <Workgroup>, <Workgroup>, <%s>"):format(semantics) or ""
  return wrappers.script("to-spirv", ([[sed 's/^gpu.barrier.*/%s/' | mlir-opt-22 "$@"]]):format(barrier))
end
tap.is(verdicts(to_spirv(spirv_with("AcquireRelease|WorkgroupMemory|CrossWorkgroupMemory"))), "6 judged; ",
  "a lowering that fences both passes every form")
tap.is(verdicts(to_spirv(spirv_with("AcquireRelease|CrossWorkgroupMemory"))), "6 judged; gpu_barrier unfenced-storage, "
  .. "memfence_workgroup unfenced-storage, memfence_both unfenced-storage",
  "one that fences less fails where that shows")
tap.is(to_spirv(spirv_with(nil)).summary.errors, 6, "and one that drops the barrier fails them all")

local folder = tap.scratch("spirv")
tap.output { tap.FENCELINE, "probes", "--suite", "barriers", "--language", "mlir", "--target", "spirv64",
  "--out", folder }
tap.run { "sh", folder .. "/compile-mlir-opt.sh", "mlir-opt-22" }
local from = tap.fenceline_json("conform", "--from", folder).json
tap.is(("%s; %d"):format(verdicts(from), from.summary.unsupported), verdicts(spirv) .. "; 5", "a folder gives the same")

-- Deleting one kind of instruction from llc's output must be caught in just the probes whose barrier has such a step.
local function probes_with(pattern)
  local expected = {}
  for _, target in ipairs(llc.targets) do
    for _, sequence in ipairs(tap.fenceline_json("show", target, "barrier").json.sequences) do
      if lists.find(sequence.steps, function(step) return step.instruction:find(pattern) end) then
        expected[("%s %s %s"):format(target, sequence.cell.name, sequence.cell.mode)] = true
      end
    end
  end
  return table.concat(lists.sorted_keys(expected), "\n")
end

for _, mutation in ipairs {
  { "missing-wait", "s_wait", "^s_wait" }, { "missing-invalidate", "(_inv|invl1)", "inv" },
  { "missing-barrier", "s_barrier", "^s_barrier" }, { "missing-barrier", "s_barrier_signal", "signal" },
  { "missing-barrier", "s_barrier_wait", "barrier_wait" },
} do
  local rule, deleted, step = table.unpack(mutation)
  local compiler = wrappers.compiler("mutant", ([[compile "$@" | sed -E '/^\t[a-z0-9_]*%s/d']]):format(deleted))
  local findings = conform(compiler, "*_write_read_fences_*kernel_O2").json.findings
  local caught = lists.set(lists.map(findings, function(finding)
    return ("%s %s %s"):format(finding.target, finding.cell.name, finding.mode)
  end))
  tap.is(table.concat(lists.sorted_keys(caught), "\n"), probes_with(step),
    "deleting " .. deleted .. " is caught where it matters")
  tap.is(table.concat(lists.unique(lists.pluck(findings, "rule")), " "), rule, "as " .. rule)
end
for _, instruction in ipairs { "s_barrier_signal", "s_barrier_wait" } do
  local compiler = wrappers.compiler("other", ([[compile "$@" | sed 's/%s -1/%s 1/']]):format(instruction, instruction))
  local report = tap.fenceline_json("conform", "--suite", "barriers", "--compiler", compiler, "--target", "gfx1250",
    "--probe", "*_write_read_fences_*kernel_O2").json
  tap.ok(report.summary.errors == report.summary.probes and report.findings[1].rule == "missing-barrier",
    instruction .. " of another barrier is none")
end
tap.done()
