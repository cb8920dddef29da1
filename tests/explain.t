-- `fenceline explain` recovers from llc's output the cell that each probe asked for.
local checking = require "checking"
local tap = require "tap"

tap.needs("llc-22")

local function explained(target, probe, options)
  local output = tap.scratch("probe")
  tap.run(("%s probes --target %s --probe '%s' | llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=%s %s -o %s")
    :format(tap.FENCELINE, target, probe, target, options or "", output))
  local cells = {}
  for _, instruction in ipairs(tap.fenceline_json("explain", output).json.functions[1].instructions) do
    table.move(instruction.implements, 1, #instruction.implements, #cells + 1, cells)
  end
  return "," .. table.concat(cells, ",") .. ",", output
end

for _, case in ipairs {
  { "gfx900", "load_acquire_agent_global_loaded_function_O2", "load acquire system global" },
  { "gfx942", "store_release_agent_generic_notgsplit_loaded_kernel_O2", "store release agent generic" },
  { "gfx942", "fence_acq_rel_agent_notgsplit_loaded_kernel_O2", "fence acq_rel agent" },
  { "gfx1030", "load_acquire_workgroup_local_wgp_bare_kernel_O2", "load acquire workgroup local" },
  {
    "gfx1200", "atomicrmw_acq_rel_agent_global_returns_wgp_loaded_kernel_O0", "atomicrmw acq_rel agent global returns",
  },
  { "gfx1250", "store_global_nontemporal_bare_kernel_O2", "store global nontemporal" },
} do
  local cells = explained(case[1], case[2])
  tap.has(cells, "," .. case[3] .. ",", ("%s implements %s"):format(case[2], case[3]))
  tap.is(explained(case[1], case[2], "-filetype=obj"), cells, "and its object the same cells")
end

local cells, miscompiled = explained("gfx942", "store_release_system_global_notgsplit_bare_kernel_O2")
tap.ok(cells:find(",store monotonic system global,") and not cells:find("store release system"),
  "a release that lost its wait implements no release at its scope", cells)
local text = tap.run { tap.FENCELINE, "explain", miscompiled }
tap.has(text.out, "(gfx942 kernel, notgsplit mode)", "text names the target and the mode")
tap.has(text.out, "L1 MISS_EVICT, L2 BYPASS; coherent at system scope.", "gives the policy of the bits")
tap.has(text.out, "store release|seq_cst workgroup global", "and joins cells that differ in ordering")
tap.is(text.status, 0, "it explains and does not judge")

local unknown = tap.run { tap.FENCELINE, "explain",
  checking.source("gfx942", checking.func("f", "v_frob v0 | s_endpgm")) }
tap.ok(unknown.status == 2 and unknown.err:find("v_frob"), "but says what it could not read", unknown.err)
tap.done()
