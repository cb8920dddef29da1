-- The register rules on a few lines of code, as text and as objects. Each sound case has a twin that must fail.
local checking = require "checking"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llvm-mc-22")

local READ, WRITE, CALL = "early-register-read", "early-register-write", "missing-call-wait"
local groups = {}

-- `code` has | between instructions. In {sound/weak} the twins differ, and the weak one breaks `rule`.
local function twins(target, name, rule, code, shape)
  groups[target] = groups[target] or {}
  table.insert(groups[target], { name = name, expect = "", shape = shape, code = code:gsub("{(.-)/.-}", "%1") })
  if not rule then return end
  table.insert(groups[target], { name = name .. ": weakened", expect = rule, shape = shape,
    code = code:gsub("{.-/(.-)}", "%1") })
end

local function load(register) return ("global_load_dword %s, v[20:21], off | "):format(register) end
local function lds(register) return ("ds_read_b32 %s, v20 | "):format(register) end
local USE, FLAT = " | v_mov_b32 v9, v1", "flat_load_dword v1, v[20:21] | "

twins("gfx900", "loads finish in order", READ, load "v1" .. load "v2" .. "s_waitcnt vmcnt({1/2})" .. USE)
twins("gfx900", "a store counts as a younger operation", READ,
  load "v1" .. "{global_store_dword v[20:21], v0, off/} | s_waitcnt vmcnt(1)" .. USE)
twins("gfx900", "but not if it may be skipped", READ, load "v1"
  .. "s_setvskip {2/s4}, 0 | global_store_dword v[20:21], v0, off | s_setvskip 0, 0 | s_waitcnt vmcnt(1)" .. USE)
twins("gfx900", "unless the load is skipped with it", READ, "s_setvskip s4, {0/1} | " .. load "v1"
  .. "s_setvskip s4, 0 | " .. load "v2" .. "s_setvskip 0, 0 | s_waitcnt vmcnt(1)" .. USE)
twins("gfx90a", "a counter full of flat loads retires the oldest", READ, FLAT
  .. "{flat_store_dword v[20:21], v0/} | "
  .. ("flat_store_dword v[20:21], v0 | "):rep(62) .. "s_waitcnt lgkmcnt(0)" .. USE)
twins("gfx1030", "but not where it has its own counter", READ,
  load "v1" .. "global_store_dword v[20:21], v0, off | s_waitcnt vmcnt({0/1})" .. USE)
twins("gfx900", "any register of a wide result", READ,
  "global_load_dwordx4 v[0:3], v[20:21], off | v_mov_b32 v9, v{4/3}")
twins("gfx900", "any register of a wide source", READ, load "v3" .. "v_add_f64 v[8:9], v[{4:5/2:3}], 1.0")
twins("gfx900", "registers 64 apart are not confused", READ, load "v1" .. "v_mov_b32 v9, v{65/1}")
twins("gfx900", "a result is not overwritten", WRITE, load "v1" .. "{s_waitcnt vmcnt(0)/} | v_mov_b32 v1, 0")
twins("gfx900", "only an atomic that returns fills a register", READ,
  "buffer_atomic_add v1, off, s[0:3], 0 {/glc}" .. USE)
twins("gfx900", "scalar loads finish in any order", READ,
  "s_load_dword s4, s[0:1], 0 | s_load_dword s5, s[0:1], 4 | s_waitcnt lgkmcnt({0/1}) | s_mov_b32 s6, s4")
twins("gfx900", "and may not share a register", WRITE, "s_load_dword s4, s[0:1], 0 | s_load_dword s{5/4}, s[0:1], 4")
twins("gfx900", "LDS reads keep their order among scalar loads", READ,
  lds "v1" .. "s_load_dword s4, s[0:1], 0 | " .. lds "v2" .. "s_waitcnt lgkmcnt({1/2})" .. USE)
twins("gfx900", "a timer is a scalar load", READ, "s_memtime s[4:5] | {s_waitcnt lgkmcnt(0)/} | s_mov_b32 s6, s5")
twins("gfx900", "a shuffle is an LDS read", READ, "ds_bpermute_b32 v1, v2, v3 | {s_waitcnt lgkmcnt(0)/}" .. USE)
twins("gfx900", "a full counter retires the oldest", READ,
  lds "v1" .. lds("v2"):rep(14) .. "{" .. lds "v2" .. "/}" .. USE)
twins("gfx950", "a load into LDS is no LDS operation", READ,
  "v_mov_b32 v20, 0 | " .. lds "v1" .. "s_mov_b32 m0, 0x1000 | "
  .. "global_load_lds_dword v2, s[0:1] | s_waitcnt lgkmcnt({0/1})" .. USE)
twins("gfx950", "but counts among the loads", READ,
  load "v1" .. "global_load_lds_dword v2, s[0:1] | s_waitcnt vmcnt({1/2})" .. USE)

twins("gfx900", "a flat load may come from LDS", READ, FLAT .. "s_waitcnt vmcnt(0) {lgkmcnt(0)/}" .. USE)
twins("gfx900", "or from memory", READ, FLAT .. "s_waitcnt {vmcnt(0)/} lgkmcnt(0)" .. USE)
twins("gfx900", "and can leave its counter early", READ,
  load "v2" .. FLAT .. "s_waitcnt vmcnt({0/1}) | v_mov_b32 v9, v2")
twins("gfx1030", "from gfx10 on it keeps its place", READ,
  load "v2" .. FLAT .. "s_waitcnt vmcnt({1/2}) | v_mov_b32 v9, v2")
twins("gfx803", "on gfx8 it is the global load", READ,
  FLAT .. "flat_load_dword v2, v[20:21] | s_waitcnt vmcnt({1/2})" .. USE)
twins("gfx90a", "and so it is without LDS", READ, FLAT .. load "v2" .. "s_waitcnt vmcnt({1/2})" .. USE, "tgsplit")

twins("gfx1030", "loads write in order", WRITE, load "v1" .. "{" .. load "v1" .. "/" .. lds "v1" .. "}")
twins("gfx1030", "so do LDS reads", WRITE, lds "v1" .. "{" .. lds "v1" .. "/" .. FLAT .. "}")
twins("gfx1030", "but not a sample and a load", WRITE,
  "image_sample_lz v1, v0, s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_1D | {s_waitcnt vmcnt(0)/} | " .. load "v1")
twins("gfx1030", "an address is read at once", READ, load "v1" .. "global_load_dword v1, v{2/1}, s[0:1]")
twins("gfx1200", "on gfx12 loads write in any order", WRITE, load "v1" .. "{s_wait_loadcnt 0/} | " .. load "v1")
twins("gfx1200", "samples have their own counter", READ,
  "image_sample_lz v1, v0, s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_1D | s_wait_{sample/load}cnt 0" .. USE)
twins("gfx1200", "an invalidate counts among the loads", READ,
  load "v1" .. "global_inv scope:SCOPE_DEV | s_wait_loadcnt {1/2}" .. USE)

local HIGH = "global_load_short_d16_hi v1, v[20:21], off | "
twins("gfx900", "halves are filled apart", WRITE, HIGH .. "ds_read_u16_d16{/_hi} v1, v20")
twins("gfx900", "and stored apart", READ, HIGH .. "ds_write_b16{/_d16_hi} v20, v1")
twins("gfx1100", "and read apart", READ, HIGH .. "v_add_f16 v9.l, v1.{l/h}, v2.l")
twins("gfx1100", "but a computation may not write the other half", WRITE,
  HIGH .. "{global_load_d16_b16 v1, v[20:21], off/v_mov_b16 v1.l, 0}")
twins("gfx1100", "nor may a load of another queue", WRITE, HIGH .. "ds_load_u16_d16 v{2/1}, v20")
twins("gfx900", "which it may before gfx11", WRITE, HIGH .. "v_mad_mix{lo/hi}_f16 v1, v2, v3, v4")
twins("gfx1100", "a whole register has both", READ, HIGH .. "{s_waitcnt vmcnt(0)/}" .. USE)
twins("gfx90a", "AGPRs are not VGPRs", READ, load "a1" .. "{v_mov_b32 v9, v1/v_accvgpr_read_b32 v9, a1}")
twins("gfx90a", "a matrix reads its whole accumulator", READ,
  lds "a{4/3}" .. "v_mfma_f32_4x4x1f32 a[8:11], v0, v1, a[0:3]")
twins("gfx900", "an accumulating result is read", READ, load "v1" .. "v_mac_f32 v{2/1}, v3, v4")
twins("gfx1100", "both halves of a dual instruction", READ,
  load "v1" .. "v_dual_mov_b32 v8, v2 :: v_dual_mov_b32 v9, v{3/1}")
local VCC = "s_load_dwordx2 vcc, s[0:1], 0 | {s_waitcnt lgkmcnt(0)/} | "
twins("gfx900", "a branch reads vcc", READ, VCC .. "s_cbranch_vccz 1f | 1:")
twins("gfx900", "a comparison writes it", WRITE, VCC .. "v_cmp_eq_u32 vcc, v0, v1")
twins("gfx1200", "the first at a barrier learns it late", READ,
  "s_barrier_signal_isfirst -1 | {s_wait_kmcnt 0/} | s_cselect_b32 s0, 1, 0")
twins("gfx1200", "or with the barrier", READ,
  "s_barrier_signal_isfirst -1 | {s_barrier_wait -1/} | s_cselect_b32 s0, 1, 0")
twins("gfx1100", "a message may have a result", READ,
  "s_sendmsg_rtn_b32 s4, sendmsg(MSG_RTN_GET_DOORBELL) | {s_waitcnt lgkmcnt(0)/} | s_mov_b32 m0, s4")

local EXPORT, STORE = "exp mrt0 v1, v2, off, off | ", "buffer_store_dword v1, v2, s[0:3], 0 offen | "
twins("gfx900", "an export reads late", WRITE, EXPORT .. "v_mov_b32 v{9, v1/1, v9}")
twins("gfx900", "exec too", WRITE, EXPORT .. "{s_waitcnt expcnt(0)/} | s_mov_b64 exec, 0")
twins("gfx900", "exports read in order", WRITE,
  EXPORT .. "exp mrt1 v3, off, off, off | s_waitcnt expcnt({1/2}) | v_mov_b32 v1, 0")
twins("gfx900", "GDS reads its address late", WRITE, "ds_write_b32 v1, v2 {/gds} | v_mov_b32 v1, 0")
twins("gfx600", "on gfx6 a store reads its data late", WRITE, STORE .. "v_mov_b32 v{2/1}, 0")
twins("gfx600", "until expcnt says so", WRITE, STORE .. "s_waitcnt expcnt({0/1}) | v_mov_b32 v1, 0")
twins("gfx600", "or it has finished", WRITE, STORE .. "s_waitcnt vmcnt({0/1}) | v_mov_b32 v1, 0")
twins("gfx803", "later stores read at once", nil, STORE .. "v_mov_b32 v1, 0")
twins("gfx1100", "a parameter arrives through expcnt", READ,
  "lds_param_load v1, attr0.x | {s_waitcnt expcnt(0)/}" .. USE)
twins("gfx1100", "an interpolation has that wait built in", READ,
  "lds_param_load v1, attr0.x | lds_param_load v2, attr0.y | v_interp_p10_f32 v3, v1, v0, v1 wait_exp:{1/2}")

local MULTI_GROUP = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1 | "
local REPLAYED = MULTI_GROUP .. "global_store_b32 v[20:21], v1, off | "
twins("gfx1250", "an access that may be replayed keeps its address", WRITE,
  REPLAYED .. "{s_wait_xcnt 0/} | v_mov_b32 v21, 0")
twins("gfx1250", "and exec", WRITE, REPLAYED .. "{s_wait_xcnt 0/} | s_mov_b32 exec_lo, 0")
twins("gfx1250", "translations finish in order", WRITE,
  REPLAYED .. "global_store_b32 v0, v2, s[0:1] | s_wait_xcnt {1/2} | v_mov_b32 v1, 0")
twins("gfx1250", "a wait for the access implies it", WRITE,
  MULTI_GROUP .. load "v1" .. "s_wait_{load/ds}cnt 0 | v_mov_b32 v20, 0")
twins("gfx1250", "a scalar load keeps its base", WRITE,
  MULTI_GROUP .. "s_load_b32 s4, s[0:1], 0 | {s_wait_kmcnt 0/} | s_mov_b32 s0, 0")
twins("gfx1250", "a scalar load ends vector translations", WRITE,
  REPLAYED .. "{s_load_b32 s4, s[0:1], 0/} | v_mov_b32 v1, 0")
twins("gfx1250", "so does a prefetch", WRITE, REPLAYED .. "{s_prefetch_inst_pc_rel 0, s2, 0/} | v_mov_b32 v1, 0")
twins("gfx1250", "so does a branch", WRITE, REPLAYED .. "{s_cbranch_scc0 1f/} | 1: | v_mov_b32 v1, 0")
twins("gfx1250", "a load queues behind the store", WRITE, REPLAYED .. "{" .. load "v1" .. "/" .. lds "v1" .. "}")
twins("gfx1250", "an asynchronous copy is not among the loads", READ,
  load "v1" .. "global_load_async_to_lds_b32 v2, v3, s[0:1] | s_wait_loadcnt {0/1}" .. USE)
twins("gfx1250", "a window tells v257 from v1", READ,
  "s_set_vgpr_msb 0x40 | " .. load "v1" .. "s_set_vgpr_msb {0/1}" .. USE)
twins("gfx1250", "and holds across a branch", READ,
  load "v1" .. "s_set_vgpr_msb {1/4} | s_branch 1f | s_set_vgpr_msb 0 | s_endpgm | 1:" .. USE)
twins("gfx1250", "paths must agree on it", "unreadable-code", "s_cbranch_scc0 1f | s_set_vgpr_msb {4/1} | 1:" .. USE)

local WAIT = "s_waitcnt vmcnt(0) | "
twins("gfx900", "a wait on both arms", READ,
  load "v1" .. "s_cbranch_scc0 1f | " .. WAIT .. "s_branch 2f | 1: | {" .. WAIT .. "/} 2:" .. USE)
twins("gfx900", "the path with fewest operations counts", READ,
  load "v1" .. "s_cbranch_execz 1f | " .. load "v2" .. "1: | " .. load "v3" .. "s_waitcnt vmcnt({1/2})" .. USE)
twins("gfx900", "a load crosses the back edge", READ,
  "1: | {" .. WAIT .. "/}" .. USE .. " | " .. load "v1" .. "s_cbranch_scc0 1b")
twins("gfx900", "two stay in flight around a loop", READ,
  load "v1" .. load "v2" .. "1: | s_waitcnt vmcnt(1)" .. USE .. " | "
  .. load "v1" .. "s_waitcnt vmcnt(1) | v_mov_b32 v9, v2 | {" .. load "v2" .. "/} s_cbranch_scc0 1b")
twins("gfx900", "a load leaves an inner loop for the outer one's top", READ,
  "1: | {" .. WAIT .. "/}" .. USE
    .. " | 2: | v_rcp_f32 v7, v7 | v_cmp_eq_f32 vcc, 0, v7 | s_cbranch_vccz 3f | "
    .. load "v1" .. "s_branch 2b | 3: | s_cbranch_scc0 1b")
twins("gfx900", "a path ends with the program", READ, "s_cbranch_scc0 1f | " .. load "v1" .. "{s_endpgm/} | 1:" .. USE)
twins("gfx900", "or in a trap", READ, "s_cbranch_scc0 1f | " .. load "v1" .. "{s_trap 2/} | 1:" .. USE)
twins("gfx900", "code that no branch reaches is checked", READ,
  "s_endpgm | " .. load "v1" .. "{" .. WAIT .. "/}" .. USE)
twins("gfx900", "a long branch is followed", READ, load "v1" .. "{" .. WAIT .. "/} s_getpc_b64 s[0:1] | .Lpc{1/2}: | "
  .. "s_add_u32 s0, s0, (.Lfar{1/2}-.Lpc{1/2})&4294967295 | s_addc_u32 s1, s1, (.Lfar{1/2}-.Lpc{1/2})>>32 | "
  .. "s_setpc_b64 s[0:1] | " .. WAIT .. ".Lfar{1/2}:" .. USE)
twins("gfx900", "a computed jump cannot be", "unreadable-code", load "v1" .. "{" .. WAIT .. "/} s_setpc_b64 s[0:1]")

local ENTER, RETURN = "s_waitcnt 0 | ", " | s_setpc_b64 s[30:31]"
twins("gfx900", "a callee awaits the loads", READ, load "v1" .. "{s_swappc_b64 s[30:31], s[4:5]/}" .. USE)
twins("gfx900", "but not that of its own address", READ,
  "s_load_dwordx2 s[4:5], s[0:1], 0 | {s_waitcnt lgkmcnt(0)/} | s_swappc_b64 s[30:31], s[4:5]")
twins("gfx900", "arguments may still be on their way", CALL, "{" .. ENTER .. "/}" .. USE .. RETURN, "function")
twins("gfx900", "from LDS too", CALL, "s_waitcnt vmcnt(0) {lgkmcnt(0)/}" .. USE .. " | s_waitcnt 0" .. RETURN,
  "function")
twins("gfx1200", "scalar ones too", CALL, "{s_wait_kmcnt 0/} | s_mov_b32 s4, s5" .. RETURN, "function")
twins("gfx900", "results arrive before the return", CALL, ENTER .. load "v0" .. "{s_waitcnt vmcnt(0)/}" .. RETURN,
  "function")
twins("gfx900", "a tail call leaves that to the callee", CALL, ENTER .. load "v0" .. "s_setpc_b64 s[{4:5/30:31}]",
  "function")
twins("gfx900", "a call shows the convention too", CALL,
  "{" .. ENTER .. "/}" .. USE .. " | s_swappc_b64 s[30:31], s[6:7] | s_setpc_b64 s[4:5]", "function")
twins("gfx900", "another convention leaves nothing in flight", CALL, USE .. " | s_setpc_b64 s[{18:19/30:31}]",
  "function")

local function rules_by_function(path)
  local result = tap.fenceline_json("check", "--skip", "races", path)
  assert(#result.json.refused == 0, result.err)
  return select(2, lists.group(result.json.findings, function(finding) return finding["function"] end))
end

for _, target in ipairs(lists.sorted_keys(groups)) do
  local parts = {}
  for index, case in ipairs(groups[target]) do
    parts[index] = case.shape == "function" and checking.func("case" .. index, case.code)
      or checking.kernel(target, "case" .. index, case.code .. " | s_endpgm", case.shape)
  end
  local path = checking.source(target, table.concat(parts))
  local text, object = rules_by_function(path), rules_by_function(checking.assemble(target, path))
  for index, case in ipairs(groups[target]) do
    local function rules(found) return table.concat(lists.pluck(found["case" .. index] or {}, "rule"), " ") end
    tap.is(rules(text) .. " / " .. rules(object), case.expect .. " / " .. case.expect, target .. ": " .. case.name)
  end
end

local function findings(target, code, ...)
  local result = tap.fenceline_json("check", checking.source(target, (code:gsub("%s*|%s*", "\n")) .. "\ns_endpgm\n"),
    ...)
  return result.json.findings, result.status
end

local found, status = findings("gfx900",
  load "v1" .. "s_cbranch_scc0 1f | " .. WAIT .. "1: | " .. load "v2" .. load "v3"
  .. "v_mov_b32 v9, v1 | v_mov_b32 v8, v1")
tap.is(#found .. " " .. status, "1 1", "one missing wait is one error")
tap.is(found[1].message, "v1 is read before the load at line 2 has filled it", "it names the register and the producer")
tap.is(found[1].line, 8, "it stands at the consumer")
tap.is(table.concat(found[1].actual, " | "),
  load "v1" .. "s_cbranch_scc0 1f ; taken, at line 3 | " .. load "v2" .. load "v3" .. "v_mov_b32 v9, v1",
    "it shows the path")
tap.is(found[1].fix, "s_waitcnt vmcnt(2)", "and the weakest wait")
tap.is(findings("gfx900", FLAT .. USE)[1].fix, "s_waitcnt vmcnt(0) lgkmcnt(0)", "one wait may name two counters")
tap.is(findings("gfx1200", FLAT .. lds("v2"):rep(10) .. USE)[1].fix, "s_wait_loadcnt 0x0\ns_wait_dscnt 0xa",
  "or it takes two waits")

found, status = findings("gfx900", load "v1" .. "v_mov_b32 v9, v[first]")
tap.is(found[1].rule .. " " .. status, "unreadable-code 2",
  "a register named by a symbol leaves the function unchecked")

local function advice(name, code, expected)
  local notes = lists.filter(findings("gfx900", load "v1" .. load "v2" .. load "v3" .. code, "--advice"),
    function(finding) return finding.rule == "wait-too-strong" end)
  tap.is(table.concat(lists.pluck(notes, "fix"), " "), expected, "advice: " .. name)
end
local LATER = " | s_waitcnt vmcnt(0) | v_add_u32 v9, v2, v3"
advice("a wait for more than is used", "s_waitcnt vmcnt(0)" .. USE .. LATER, "s_waitcnt vmcnt(2)")
advice("the youngest use decides", "s_waitcnt vmcnt(0) lgkmcnt(0)" .. USE .. " | v_mov_b32 v9, v2" .. LATER,
  "s_waitcnt vmcnt(1) lgkmcnt(0)")
advice("another load may come between", "s_waitcnt vmcnt(1)" .. USE .. " | " .. load "v1" .. LATER .. USE,
  "s_waitcnt vmcnt(2)")
advice("around a loop", "1: | s_waitcnt vmcnt(2)" .. USE .. " | " .. load "v1" .. "s_waitcnt vmcnt(0) | "
  .. "v_add_u32 v9, v2, v3 | " .. load "v2" .. load "v3" .. "s_cbranch_scc0 1b", "s_waitcnt vmcnt(1)")
advice("a store of the value may come between", "s_waitcnt vmcnt(0) | ds_write_b32 v0, v1" .. LATER,
  "s_waitcnt vmcnt(2)")
advice("none where one arm needs it", "s_waitcnt vmcnt(0)" .. USE .. " | s_cbranch_scc0 1f" .. LATER
  .. " | 1: | v_mov_b32 v9, v3", "")
advice("none for the weakest wait", "s_waitcnt vmcnt(2)" .. USE .. LATER, "")
advice("none before a barrier", "s_waitcnt vmcnt(0)" .. USE .. " | s_barrier" .. LATER, "")
advice("none before a store that may release", "s_waitcnt vmcnt(0)" .. USE .. " | ds_write_b32 v0, v0" .. LATER, "")
tap.done()
