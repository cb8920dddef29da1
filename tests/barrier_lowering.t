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
