-- Register faults stand only on paths that the branch conditions allow, and one finding stands for each missing wait.
local checking = require "checking"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llvm-mc-22")

local READ, WRITE = "error:early-register-read", "error:early-register-write"
local ARGUMENTS, WAIT = "s_load_dwordx4 s[4:7], s[0:1], 0x40 | s_waitcnt lgkmcnt(0) | ", "s_waitcnt vmcnt(0) | "
local END = " | s_endpgm"

local function load(number) return ("global_load_dword v%d, v[20:21], off | "):format(number) end
local function use(number) return ("v_add_f32 v9, v9, v%d | "):format(number) end
local function twins(name, expected, code) checking.twins("gfx942", name, expected, ARGUMENTS .. code .. END) end

-- The load is skipped where `first` branches, and its wait where `second` does.
local function retested(name, first, second)
  twins(name, READ, first .. " 1f | " .. load(1) .. "1: | " .. second .. " 2f | " .. WAIT .. "2: | " .. use(1))
end

local function if_set(test) return test .. " | s_cbranch_scc1" end

retested("a repeated test", if_set "s_cmp_eq_u32 s4, 5", if_set "s_cmp_eq_u32 s4, {5/6}")
retested("its opposite", if_set "s_cmp_lg_u32 s4, s5", "s_cmp_eq_u32 s5, s{4/6} | s_cbranch_scc0")
retested("a value that is defined again", if_set "s_cmp_eq_u32 s4, 5",
  if_set "s_add_u32 s4, s4, {0/1} | s_cmp_eq_u32 s4, 5")
retested("a copy", if_set "s_cmp_eq_u32 s4, 0", if_set "s_mov_b32 s8, s{4/5} | s_cmp_eq_u32 s8, 0")
retested("a copy through a vector register", if_set "s_cmp_gt_i32 s4, 3",
  if_set "v_mov_b32 v8, s{4/5} | v_readfirstlane_b32 s8, v8 | s_cmp_gt_i32 s8, 3")
retested("a saved condition", if_set "s_cmp_lt_u32 s4, s5 | s_cselect_b32 s8, 7, {3/7}", if_set "s_cmp_eq_u32 s8, 7")
retested("bounds", if_set "s_cmp_lt_u32 s4, 10", if_set "s_cmp_lt_u32 s4, {10/11}")
retested("signed bounds are not unsigned ones", if_set "s_cmp_lt_u32 s4, 10",
  if_set "s_cmp_lt_{u/i}32 s4, 4")
retested("a sum that may wrap", if_set "s_cmp_lt_u32 s4, 10", if_set "s_add_u32 s8, s4, {-1/1} | s_cmp_lt_u32 s8, 9")
retested("a shifted value", if_set "s_cmp_lt_u32 s4, 16", if_set "s_lshr_b32 s8, s4, {4/5} | s_cmp_eq_u32 s8, 0")
retested("a bit", if_set "s_bitcmp1_b32 s4, 2", if_set "s_and_b32 s8, s4, {4/6}")
retested("a borrow", if_set "s_cmp_eq_u32 s4, 0", if_set "s_sub_u32 s8, s4, {1/2}")
retested("a carry", if_set "s_cmp_eq_u32 s4, -1", if_set "s_add_u32 s8, s4, {1/2}")
retested("a vector test of scalars", "v_cmp_eq_u32 vcc, s4, 0 | s_cbranch_vccnz", if_set "s_cmp_eq_u32 s{4/5}, 0")
retested("a test that no table describes", "v_cmp_eq_f32 vcc, s4, 1.0 | s_cbranch_vccnz",
  "v_cmp_eq_f32 vcc, {s4/-s4}, 1.0 | s_cbranch_vccnz")
retested("the same of a vector", "v_cmp_lt_f32 vcc, s4, v8 | s_cbranch_vccz",
  "{/v_rcp_f32 v8, v8} | v_cmp_lt_f32 vcc, s4, v8 | s_cbranch_vccz")
retested("a flag that is moved on a condition", if_set "s_cmp_eq_u32 s4, 0",
  if_set "s_mov_b32 s8, 1 | s_cmp_eq_u32 s{4/5}, 0 | s_cmov_b32 s8, 0 | s_cmp_eq_u32 s8, 0")
retested("and its opposite", if_set "s_cmp_eq_u32 s4, 0",
  if_set "s_mov_b32 s8, 0 | s_cmp_{lg/eq}_u32 s4, 0 | s_cmovk_i32 s8, 7 | s_cmp_eq_u32 s8, 0")
retested("a value that is spilled to a lane",
  if_set "v_writelane_b32 v8, s4, 3 | v_writelane_b32 v8, s5, 4 | s_cmp_eq_u32 s4, 0",
  if_set "v_readlane_b32 s8, v8, {3/4} | s_cmp_eq_u32 s8, 0")
retested("a spill that is overwritten", if_set "v_writelane_b32 v8, s4, 3 | s_cmp_eq_u32 s4, 0",
  if_set "v_writelane_b32 v8, s5, {2/m0} | v_readlane_b32 s8, v8, 3 | s_cmp_eq_u32 s8, 0")
retested("a change of the mode for denormals", "v_cmp_eq_f32 vcc, s4, 0 | s_cbranch_vccnz",
  "{s_getreg_b32 s8, hwreg(1)/s_setreg_imm32_b32 hwreg(1, 4, 2), 0} | v_cmp_eq_f32 vcc, s4, 0 | s_cbranch_vccnz")
checking.twins("gfx1100", "the same by its own instruction", READ, "v_cmp_eq_f32 vcc_lo, s4, 0 | s_cbranch_vccnz 1f | "
  .. "global_load_b32 v1, v[20:21], off | 1: | {s_nop/s_denorm_mode} 0 | v_cmp_eq_f32 vcc_lo, s4, 0 | "
  .. "s_cbranch_vccnz 2f | " .. WAIT .. "2: | " .. use(1) .. "s_endpgm")
retested("two loads of one argument", if_set "s_cmp_eq_u32 s4, 0",
  if_set "s_load_dword s8, s[0:1], {0x40/0x44} | s_waitcnt lgkmcnt(0) | s_cmp_eq_u32 s8, 0")
retested("but other memory may change", if_set "s_load_dword s8, s[4:5], 0 | s_waitcnt lgkmcnt(0) | s_cmp_eq_u32 s8, 0",
  if_set "{/s_load_dword s8, s[4:5], 0} | s_waitcnt lgkmcnt(0) | s_cmp_eq_u32 s8, 0")
checking.twins("gfx1200", "a byte of an argument is not its word", READ, "s_load_{b32/u8} s4, s[0:1], 0 | "
  .. "s_load_b32 s5, s[0:1], 0 | s_wait_kmcnt 0 | s_cmp_eq_u32 s4, 0 | s_cbranch_scc0 1f | "
  .. "global_load_b32 v1, v[20:21], off | 1: | s_cmp_eq_u32 s5, 0 | s_cbranch_scc0 2f | s_wait_loadcnt 0 | 2: | "
  .. use(1) .. END)

retested("a flag that was set before the load",
  if_set "s_mov_b32 s8, 0 | s_cmp_eq_u32 s4, 0 | s_cbranch_scc1 3f | s_mov_b32 s8, 1 | 3: | s_cmp_eq_u32 s8, 0",
  if_set "s_cmp_{eq/lg}_u32 s4, 0")
twins("a flag that an arm sets", READ, "s_mov_b32 s8, 0 | s_cmp_eq_u32 s4, 0 | s_cbranch_scc1 1f | " .. load(1)
  .. "s_mov_b32 s8, {1/0} | 1: | s_cmp_eq_u32 s8, 0 | s_cbranch_scc1 2f | " .. WAIT .. "2: | " .. use(1))
twins("code that no feasible path reaches", READ,
  "s_and_b32 s8, s4, 3 | s_cmp_gt_u32 s8, {3/2} | s_cbranch_scc0 1f | " .. load(1) .. use(1) .. "1:")
twins("a refuted fault hides no real one behind it", READ, "s_cmp_eq_u32 s4, 0 | s_cbranch_scc1 1f | " .. load(1)
  .. "1: | s_cmp_eq_u32 s4, 0 | s_cbranch_scc0 2f | " .. use(1) .. "s_cbranch_scc0 3f | " .. "2: | {"
  .. WAIT .. "/}" .. use(1) .. "3:")

for size, expected in pairs { [64] = "", [128] = READ } do
  local arm = "s_cmp_lg_u32 s8, %d | s_cbranch_scc1 1f | s_wait_loadcnt 0 | 1: | "
  checking.both("gfx1200", checking.kernel("gfx1200", "k", "s_bfe_u32 s8, ttmp8, 0x50019 | "
    .. "global_load_b32 v1, v[20:21], off | " .. arm:format(1) .. arm:format(0) .. use(1) .. END), expected,
    ("waves 0 and 1 wait, in a group of %d"):format(size), "--group-size", size)
end

local NEXT_TRIP = "s_add_i32 s8, s8, 1 | s_cmp_lt_i32 s8, s4 | "
twins("the first trip", WRITE, "s_mov_b32 s8, 0 | 1: | s_cmp_eq_u32 s8, {0/1} | s_cbranch_scc0 2f | v_mov_b32 v1, 0 | "
  .. "2: | " .. WAIT .. load(1) .. NEXT_TRIP .. "s_cbranch_scc1 1b")
twins("the last trip", READ, "s_mov_b32 s8, 0 | 1: | " .. WAIT .. "s_add_i32 s9, s8, {1/0} | s_cmp_lt_i32 s9, s4 | "
  .. "s_cbranch_scc0 2f | " .. load(1) .. "2: | " .. NEXT_TRIP .. "s_cbranch_scc1 1b | " .. use(1))
twins("a test of an earlier trip says nothing of this one", READ, "s_mov_b32 s8, 0 | 1: | "
  .. "{/s_load_dword s5, s[6:7], s8} | s_waitcnt lgkmcnt(0) | s_cmp_eq_u32 s5, 0 | s_cbranch_scc0 2f | " .. WAIT
  .. load(1) .. "s_branch 3f | 2: | " .. use(1) .. "3: | " .. NEXT_TRIP .. "s_cbranch_scc1 1b")

-- A loop unrolled twice, which leaves v1 in flight after its first half and v2 after its second.
local function halves(step)
  local half = ("s_add_i32 s8, s8, %d | s_cmp_lt_i32 s8, s4 | "):format(step)
  return "s_cmp_lt_i32 s4, 1 | s_cbranch_scc1 4f | s_mov_b32 s8, 0 | 1: | " .. WAIT .. load(1) .. half
    .. "s_cbranch_scc0 2f | " .. WAIT .. load(2) .. half .. "s_cbranch_scc1 1b | 2: | "
end
local TAILS = "s_cbranch_scc0 3f | " .. use(2) .. "s_endpgm | 3: | " .. use(1) .. "4:"
twins("the parity of the trips", READ, halves(1) .. "s_bitcmp1_b32 s4, 0 | {/s_cbranch_scc0 4f | s_cmp_eq_u32 0, 1} | "
  .. TAILS)
twins("and of a count that is rounded up", READ,
  halves(32) .. "s_add_u32 s9, s4, {31/30} | s_lshr_b32 s9, s9, 5 | s_and_b32 s9, 1, s9 | "
  .. TAILS:gsub("v9, v2", "v9, v{2/3}"))

local THEN = "v_cmp_gt_u32 vcc, 32, v0 | s_and_saveexec_b64 s[8:9], vcc | " .. load(1)
local ELSE = "s_xor_b64 exec, exec, s[8:9] | "
twins("disjoint lanes", WRITE, THEN .. "{s_xor_b64 exec, exec/s_or_b64 exec, exec}, s[8:9] | v_rcp_f32 v1, v2")
twins("opposite tests", WRITE, THEN .. "s_mov_b64 exec, s[8:9] | v_cmpx_le_u32 vcc, {32/31}, v0 | v_mov_b32 v1, 0")
twins("constant masks", WRITE,
  "s_mov_b64 exec, 0xff | " .. load(1) .. "s_mov_b64 exec, {0xff00/0xff80} | v_mov_b32 v1, 0")
twins("a read of one lane may be of any", READ, THEN .. ELSE .. "{v_mov_b32 v8/v_readfirstlane_b32 s10}, v1")
twins("a matrix instruction heeds no mask", WRITE,
  THEN .. ELSE .. "{v_mov_b32 v1, 0/v_mfma_f32_4x4x1_16b_f32 v[0:3], v8, v9, 0}")
twins("the lanes of another trip are others", WRITE, "s_mov_b64 s[8:9], exec | 1: | {v_cmp_gt_u32 vcc, 32, v0/"
  .. "v_rcp_f32 v8, v8 | v_cmp_gt_f32 vcc, v8, v9} | "
  .. "s_andn2_b64 exec, s[8:9], vcc | v_mov_b32 v1, 0 | s_and_b64 exec, s[8:9], vcc | "
  .. load(1) .. "s_mov_b64 exec, s[8:9] | s_sub_u32 s4, s4, 1 | s_cbranch_scc0 1b")
twins("one argument twice into one register", WRITE,
  "s_load_dwordx2 s[8:9], s[0:1], 8 | s_load_dword s9, s[0:1], {12/8} | s_waitcnt lgkmcnt(0)")

local function findings_of(code)
  local body = checking.kernel("gfx942", "k", ARGUMENTS .. code .. END)
    :gsub("%.end_amdhsa_kernel", ".amdhsa_user_sgpr_kernarg_segment_ptr 1\n%0")
  local path = checking.source("gfx942", body)
  return select(2, checking.verdict(path)).json.findings, path
end

for test, words in pairs {
  ["s_cmp_lg_u32 s6, 0"] = "the argument at offset 0x48 is 0",
  ["s_cmp_eq_u32 s5, 7"] = "the argument at offset 0x44 is not 7",
  ["s_lshr_b32 s8, s4, 4"] = "the argument at offset 0x40 is at most 15",
  ["s_bitcmp0_b32 s7, 0"] = "the argument at offset 0x4c is odd",
} do
  local finding = findings_of(load(1) .. test .. " | s_cbranch_scc0 1f | " .. WAIT .. "1: | " .. use(1))[1]
  tap.is(finding.message:match(", when (.*)"), words, "a finding says when: " .. test)
end
tap.is(findings_of(load(1) .. use(1))[1].message:match(", when .*"), nil, "and says nothing where it always holds")

-- Each finding as its fix and the number of other uses that this mends.
local function edits(code)
  return table.concat(lists.map(findings_of(code), function(finding)
    return ("%s +%d"):format(finding.fix, #finding.also_mends)
  end), "; ")
end

local LOADS = load(1) .. load(2) .. load(3) .. load(4)
tap.is(edits(LOADS .. use(1) .. use(1) .. "s_cbranch_scc0 1f | 1: | " .. use(1)), "s_waitcnt vmcnt(3) +2",
  "the uses of one load are one finding")
tap.is(edits(LOADS .. use(1) .. load(5) .. use(2) .. use(3)), "s_waitcnt vmcnt(1) +2",
  "so are those of several, with the weakest wait that serves them all")
tap.is(edits(LOADS .. use(1) .. ("s_nop 0 | "):rep(40) .. use(4)), "s_waitcnt vmcnt(3) +0; s_waitcnt vmcnt(0) +0",
  "a distant use does not make a wait stronger")
tap.is(edits(LOADS .. use(1) .. "s_waitcnt vmcnt(2) | " .. use(3)), "s_waitcnt vmcnt(3) +0; s_waitcnt vmcnt(1) +0",
  "nor does one after a wait that is too weak")
tap.is(edits(load(1) .. use(1) .. load(2) .. use(2)), "s_waitcnt vmcnt(0) +0; s_waitcnt vmcnt(0) +0",
  "a wait mends no later load")
tap.is(edits(load(1) .. "s_cbranch_vccz 1f | 1: | " .. load(2) .. use(2) .. "s_cbranch_scc0 2f | 2: | " .. use(1)),
  "s_waitcnt vmcnt(0) +1", "but it mends the loads of earlier blocks")

local BOTH = select(2, findings_of(load(1) .. load(2) .. "v_mov_b32 v1, 0 | " .. use(2) .. load(3) .. use(3)
  .. "v_mov_b32 v3, 0"))
tap.is(checking.verdict("--only", "early-register-read", BOTH), READ .. " " .. READ, "a rule that is off hides no read")
tap.is(checking.verdict("--only", "early-register-write", BOTH), WRITE .. " " .. WRITE, "and no write")
local TWO_FIXES = select(2, findings_of(LOADS .. use(1) .. WAIT .. load(1) .. use(1)))
tap.is(select(2, tap.run { tap.FENCELINE, "check", TWO_FIXES }.out:gsub("  %+ s_waitcnt", "")), 2,
  "text shows each different wait")

local PENDING, GROUP = "error:lds-pending-at-barrier", { "--group-size", 128 }
local WRITTEN = ARGUMENTS .. "v_lshlrev_b32 v1, 2, v0 | v_xor_b32 v2, 256, v1 | "
local STORE = "s_waitcnt lgkmcnt(0) | global_store_dword v[20:21], v4, off" .. END
checking.twins("gfx942", "one test skips the wait before a barrier and the read after it", PENDING, WRITTEN
  .. "ds_write_b32 v1, v0 | s_cmp_eq_u32 s4, 7 | s_cbranch_scc1 1f | s_waitcnt lgkmcnt(0) | 1: | s_barrier | "
  .. "s_cmp_eq_u32 s4, {7/8} | s_cbranch_scc1 2f | ds_read_b32 v4, v2 | 2: | " .. STORE, table.unpack(GROUP))
checking.twins("gfx942", "a write of some bits does not end what a racing read gave", PENDING, WRITTEN
  .. "ds_write_b32 v1, v0 | s_barrier | ds_read_b32 v4, v2 | s_waitcnt lgkmcnt(0) | "
  .. "{v_mov_b32 v4, v0/v_cvt_pk_fp8_f32 v4, v0, v0} | " .. STORE, table.unpack(GROUP))

local function messages(code)
  local _, result = checking.verdict(checking.source("gfx942", checking.kernel("gfx942", "k", code)),
    "--skip", "races", table.unpack(GROUP))
  local function spell(found) return found.message .. " + " .. found.fix end
  return table.concat(lists.map(result.json.findings, spell), "\n")
end

local SKIPPED = WRITTEN .. "ds_write_b32 v1, v0 | s_cmp_eq_u32 s5, 7 | s_cbranch_scc1 1f | %s | 1: | s_barrier | "
  .. "ds_read_b32 v4, v2 | " .. STORE
tap.has(messages(SKIPPED:format "s_waitcnt lgkmcnt(0)"), ", when the argument at offset 0x44 is 7 +",
  "an LDS finding says which argument its path needs")
tap.has(messages(SKIPPED:format "s_nop 0"), "in threads 0 and 64 +", "and none if every path is at fault")
tap.has(messages("v_lshlrev_b32 v1, 2, v0 | s_mov_b32 m0, 0 | s_nop 0 | global_load_lds_dword v[20:21], off | "
  .. "s_call_b64 s[14:15], 1f | s_waitcnt 0 | ds_write_b32 v1, v4" .. END .. " | 1: | ds_read_b32 v4, v1 | "
  .. "s_setpc_b64 s[14:15]"), "both touch byte 0, in thread 0 +", "one thread is named once")

local CALL = "s_call_b64 s[14:15], 1f | " .. WAIT
tap.is((messages(load(1) .. load(2) .. CALL .. load(1) .. CALL .. "s_endpgm | 1: | " .. use(1)
  .. "s_setpc_b64 s[14:15]"):gsub("[^\n]* %+ ", "")), "s_waitcnt vmcnt(0)",
  "one wait in a routine serves all its calls")
local COPY = "s_mov_b32 m0, 0 | s_nop 0 | global_load_lds_dword v[20:21], off | "
tap.is((messages("v_lshlrev_b32 v1, 2, v0 | " .. COPY .. load(2) .. CALL .. "s_barrier | " .. COPY .. CALL .. STORE
  .. " | 1: | ds_read_b32 v4, v1 | s_waitcnt lgkmcnt(0) | s_setpc_b64 s[14:15]"):gsub("[^\n]* %+ ", "")),
  "s_waitcnt vmcnt(0)", "and so for LDS")

local findings, path = findings_of(LOADS .. use(1) .. use(2))
local line = math.tointeger(findings[1].line) + 1
tap.is(math.tointeger(findings[1].also_mends[1].line), line, "JSON has the line of each use")
tap.has(tap.run { tap.FENCELINE, "check", path }.out, ("the same wait mends 1 more use, at line %d\n"):format(line),
  "and so has the text")
tap.done()
