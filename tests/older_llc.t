-- Faults of older compilers, each beside a release or a shape that is right.
local tap = require "tap"

tap.needs("llc-13", "llc-14", "llc-16", "llc-19", "llc-22")

local function conform(compiler, target, pattern)
  local report = tap.fenceline_json("conform", "--compiler", compiler, "--target", target, "--probe", pattern).json
  assert(report.summary.functions > 0, "no probe was judged")
  local rules, list = {}, {}
  for _, finding in ipairs(report.findings) do
    if not rules[finding.rule] then list[#list + 1] = finding.rule end
    rules[finding.rule] = true
  end
  report.rules = table.concat(list, " ")
  return report
end

local kernels = conform("llc-19", "gfx1200", "store_release_system_global_*_bare_kernel_O2")
tap.is(kernels.rules, "writeback-not-awaited", "llc-19 does not wait for global_wb on gfx1200")
tap.has(kernels.findings[1].actual[1], "global_wb scope:SCOPE_SYS", "the finding shows the write-back")
tap.is(conform("llc-19", "gfx1200", "store_release_system_global_*_function_*").rules, "", "in functions it does")

local old_order = conform("llc-16", "gfx1030", "load_acquire_agent_global_*")
tap.is(old_order.rules, "invalidate-order", "llc-16 invalidates L0 before L1 on gfx1030")
tap.is(old_order.summary.errors, old_order.summary.probes, "once in every probe")
tap.is(conform("llc-19", "gfx1030", "load_acquire_agent_global_*").rules, "", "llc-19 has the new order")

local cu_mode = tap.run { tap.FENCELINE, "conform", "--compiler", "llc-19", "--target", "gfx1030", "--probe",
  "[sf]*release_workgroup_*_loaded_*_O2" }.out
tap.has(cu_mode, "; 1 cause", "llc-19's releases in CU mode are one cause, over operations and counters")
tap.has(cu_mode, "some lack: s_waitcnt_vscnt", "which lists the other waits")

local streaming = conform("llc-13", "gfx1030", "store_global_nontemporal_*")
tap.is(streaming.rules, "weak-cache-bits", "llc-13 gives a nontemporal store no glc on gfx1030")
tap.has(streaming.findings[1].message, "has slc where glc slc is due", "the message names both")
tap.is(conform("llc-14", "gfx1030", "store_global_nontemporal_*").rules, "", "llc-14 sets it")

for _, compiler in ipairs { "llc-13", "llc-16", "llc-19" } do
  local report = conform(compiler, "gfx900", "*_kernel_O2")
  tap.is(report.summary.unchecked, 0, compiler .. ": a scope that it lacks leaves nothing unchecked")
  tap.ok(report.summary.unsupported > 0 and report.summary.functions > report.summary.unsupported,
    compiler .. ": those probes are unsupported and the rest are judged")
  tap.has(report.unsupported[1].reason, "synchronization scope", compiler .. ": with its own words as the reason")
end

local lacking = tap.fenceline_json("conform", "--compiler", "llc-14", "--target", "gfx1200")
tap.is(lacking.json.summary.unsupported, lacking.json.summary.probes, "a target that the compiler lacks is unsupported")
tap.has(lacking.json.unsupported[1].reason, "does not list gfx1200", "with the reason")
tap.is(lacking.status, 2, "and checking nothing is no success")

local function default_targets(compiler)
  local result = tap.fenceline_json("conform", "--compiler", compiler, "--probe", "load_global_*bare_kernel_O2")
  return table.concat(result.json.targets, " ")
end
tap.is(default_targets("llc-22"), "gfx900 gfx90a gfx942 gfx1030 gfx1200 gfx1250", "by default, one of each family")
tap.is(default_targets("llc-14"), "gfx900 gfx90a gfx1030", "that the compiler has")
tap.done()
