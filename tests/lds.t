-- The LDS rules and the barrier advice on twins, as text and as objects, and on compiled pipelines.
local kernels = require "lds_kernels"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llvm-mc-22", "clang-22")

local AT_BARRIER, RACE = "error lds-pending-at-barrier", "error lds-copy-race"
local MAYBE_AT_BARRIER, MAYBE_RACE = "warning lds-pending-at-barrier", "warning lds-copy-race"
local NEEDLESS, LDS_ONLY = "note needless-barrier", "note needless-global-fence"

-- v1 is the thread's own slot, and v2 the slot of a thread in another wave.
local SLOTS = "v_lshlrev_b32 v1, 2, v0; v_xor_b32 v2, 0x3fc, v1; "
local WRITE, COPY = "ds_write_b32 v1, v0; ", "global_load_lds_dword v[6:7], off"
local FENCED = "s_waitcnt lgkmcnt(0); s_barrier; "
local LOADED = "global_load_dword v3, v[6:7], off; s_waitcnt vmcnt(0); "
local RELEASE = "s_waitcnt vmcnt(0) lgkmcnt(0); s_waitcnt_vscnt null, 0; s_barrier; buffer_gl0_inv; "
local FIRST_WAVE = "v_readfirstlane_b32 s8, v0; s_cmp_eq_u32 s8, 0; "
local CONSUMER = "s_cbranch_scc1 @on; s_barrier; ds_read_b32 v3, v2; s_endpgm; @on:; "
local SPLIT = "s_barrier_signal -1; s_barrier_wait -1; "
local ASYNC = "global_load_async_to_lds_b32 v1, v[6:7], off"
local ARRIVE = "v_mov_b32 v8, 0x800; ds_atomic_async_barrier_arrive_b64 v8; "
local POLL = "@poll:; ds_load_b32 v9, v8; s_wait_dscnt 0; v_cmp_eq_u32 vcc_lo, 0, v9; s_cbranch_vccnz @poll; "
local KEEP = "s_waitcnt 0; global_store_dword v[6:7], v3, off; " -- uses v3
local ARGUMENTS = "s_load_dwordx2 s[10:11], s[0:1], 0; s_waitcnt lgkmcnt(0); "
local AGAIN = "s_add_u32 s12, s12, 1; s_cmp_lt_u32 s12, s10; s_cbranch_scc1 "
local OWN_M0 = "v_readfirstlane_b32 s9, v1; "

-- The first wave runs one loop and the rest another, whose read is awaited only after the barrier.
local function two_loops(second_bound)
  return "s_mov_b32 s12, 0; " .. FIRST_WAVE .. "s_cbranch_scc0 @rest; @first:; s_barrier; " .. AGAIN .. "@first; "
    .. "s_branch @out; @rest:; ds_read_b32 v3, v2; s_barrier; s_waitcnt lgkmcnt(0); " .. AGAIN:gsub("s10", second_bound)
    .. "@rest; @out:; s_barrier; " .. WRITE
end

-- A loop of s10 half trips, of which the odd ones leave a write pending. `skip` may keep the tail from reading it.
local function two_halves(skip)
  local half = "s_barrier; s_addk_i32 s12, 1; s_cmp_lt_i32 s12, s10; "
  return ARGUMENTS .. "s_cmp_eq_u32 s10, 0; s_cbranch_scc1 @end; s_mov_b32 s12, 0; @top:; " .. WRITE .. half
    .. "s_cbranch_scc0 @tail; s_waitcnt lgkmcnt(0); " .. half .. "s_cbranch_scc1 @top; @tail:; " .. skip
    .. "ds_read_b32 v3, v2; @end:"
end

-- Copies fill a ring of buffers of 1024 bytes, `ahead` turns before each is read. `step` takes s13 to the next.
local function ring(ahead, step, address)
  return ARGUMENTS .. OWN_M0 .. "s_mov_b32 s12, 0; s_mov_b32 s13, 0; @top:; " .. (address or "s_mov_b32 s14, s13; ")
    .. "v_add_u32 v4, s14, v1; " .. step .. (address or "s_mov_b32 s14, s13; ") .. "s_add_u32 m0, s14, s9; " .. COPY
    .. ("; s_waitcnt vmcnt(%s); ds_read_b32 v3, v4; s_waitcnt lgkmcnt(0); "):format(ahead) .. AGAIN .. "@top"
end

local function wrapping(count)
  return ("s_addk_i32 s13, 1024; s_cmp_eq_u32 s13, %d; s_cselect_b32 s13, 0, s13; "):format(1024 * count)
end

-- A tensor copy to `address`, with these words 0, 3 and 4 of the descriptor's second group.
local function tensor(address, mode, width, height)
  return ("s_mov_b32 s8, 1; s_mov_b32 s9, %s; s_mov_b32 s12, %s; s_mov_b32 s15, %s; s_mov_b32 s16, %s; ")
    :format(address, mode, width, height) .. "tensor_load_to_lds s[8:11], s[12:19]; "
end

-- { name, finding, code, settings }. In the code, <a|b> is a in the twin that draws the finding and b in the silent
-- one.
local HAZARDS = {
  gfx942 = {
    { "a write pending at a barrier", AT_BARRIER, WRITE .. "<|s_waitcnt lgkmcnt(0)>; s_barrier; ds_read_b32 v3, v2" },
    { "a read pending before a write", AT_BARRIER,
      "ds_read_b32 v3, v2; s_barrier; <ds_write_b32 v1, v0|ds_read_b32 v4, v1>" },
    { "a lane rereads its own slot", AT_BARRIER, WRITE .. "s_barrier; ds_read_b32 v3, <v2|v1>" },
    { "a lane reads its own wave's slot", AT_BARRIER,
      WRITE .. "v_xor_b32 v2, <0x100|0xfc>, v1; s_barrier; ds_read_b32 v3, v2" },
    { "one byte of overlap", AT_BARRIER, WRITE .. "s_barrier; ds_read_u8 v3, v1 offset:<1023|1024>" },
    { "the width of an access", AT_BARRIER,
      "ds_write_b32 v1, v0 offset:1028; s_barrier; <ds_read_b96 v[4:6]|ds_read_b64 v[4:5]>, v1" },
    { "the second of two offsets", AT_BARRIER,
      "ds_write_b32 v1, v0 offset:2048; s_barrier; ds_read2st64_b32 v[4:5], v2 offset1:<8|12>" },
    { "a counted wait", AT_BARRIER,
      WRITE .. "ds_write_b32 v1, v0 offset:1024; s_waitcnt lgkmcnt(<2|1>); s_barrier; ds_read_b32 v3, v2" },
    { "a wait after the barrier is too late", AT_BARRIER,
      WRITE .. "s_barrier; s_waitcnt lgkmcnt(0); <|s_barrier>; ds_read_b32 v3, v2" },
    { "a write pending round a loop", AT_BARRIER, "s_waitcnt lgkmcnt(0); @top:; <|s_waitcnt lgkmcnt(0)>; s_barrier; "
      .. "ds_read_b32 v3, v2; " .. FENCED .. WRITE .. "s_cmp_eq_u32 s0, 0; s_cbranch_scc1 @top" },
    { "a branch past the wait", AT_BARRIER,
      WRITE .. "s_cmp_eq_u32 s0, 0; s_cbranch_scc1 @on; <s_waitcnt lgkmcnt(0); @on:|@on:; s_waitcnt lgkmcnt(0)>; "
        .. "s_barrier; "
      .. "ds_read_b32 v3, v2" },
    { "only some lanes write", AT_BARRIER,
      "v_cmp_gt_u32 vcc, <65|64>, v0; s_and_saveexec_b64 s[8:9], vcc; s_cbranch_execz @on; "
      .. WRITE .. "@on:; s_or_b64 exec, exec, s[8:9]; v_mov_b32 v2, 256; s_barrier; ds_read_b32 v3, v2" },
    { "an index that was loaded", MAYBE_AT_BARRIER,
      LOADED .. "<|v_and_b32 v3, 0x3fc, v3>; ds_write_b32 v1, v0 offset:1024; s_barrier; ds_read_b32 v4, v3" },
    { "a base from an argument", MAYBE_AT_BARRIER,
      "s_load_dword s8, s[0:1], 0; s_waitcnt lgkmcnt(0); v_add_u32 v1, s8, v1; "
      .. "v_add_u32 v2, s8, v2; " .. WRITE .. "s_barrier; ds_read_b32 v3, v2 offset:<0|1024>" },
    { "a pointer that rises in a loop", MAYBE_AT_BARRIER, "v_add_u32 v2, <0|0x400>, v2; " .. WRITE
      .. "s_barrier; @top:; ds_read_b32 v3, v2; v_add_u32 v2, 4, v2; s_cbranch_scc1 @top" },
    { "a loop of known length", AT_BARRIER, "ds_write_b32 v1, v0 offset:4096; s_barrier; s_mov_b32 s8, 0; @top:; "
      .. "ds_read_b32 v3, v2; v_add_u32 v2, 0x400, v2; s_add_u32 s8, s8, 1; s_cmp_lt_u32 s8, <5|4>; "
        .. "s_cbranch_scc1 @top" },
    { "lane ids", AT_BARRIER,
      "v_mbcnt_lo_u32_b32 v3, -1, 0; v_mbcnt_hi_u32_b32 v3, -1, v3; ds_write_b8 v3, v0; s_barrier; "
      .. "ds_read_u8 v4, v3 offset:<63|64>" },
    { "atomics of one kind commute", AT_BARRIER, "ds_add_u32 v1, v0; s_barrier; <ds_max_u32|ds_add_u32> v2, v0" },
    { "a flat access after a barrier", MAYBE_AT_BARRIER,
      WRITE .. "s_barrier; <flat_load_dword v3, v[6:7]|" .. LOADED .. ">" },
    { "a call after a barrier", MAYBE_AT_BARRIER,
      WRITE .. "<|s_waitcnt lgkmcnt(0)>; s_barrier; s_swappc_b64 s[30:31], s[8:9]" },
    { "a function's arguments", MAYBE_AT_BARRIER,
      WRITE .. "<|s_waitcnt lgkmcnt(0)>; s_barrier; ds_read_b32 v3, v2; s_setpc_b64 s[30:31]", is_function = true },
    { "a function's work-item ids", MAYBE_AT_BARRIER, "v_and_b32 v1, 0x3ff, v31; ds_write_b8 v1, v0; s_barrier; "
      .. "ds_read_u8 v3, v1 offset:<64|0>; s_setpc_b64 s[30:31]", is_function = true },
    { "code after an abort", AT_BARRIER, WRITE .. "s_trap <3|2>; s_barrier; ds_read_b32 v3, v2" },
    { "a group of one wave", AT_BARRIER, WRITE .. "s_barrier; ds_read_b32 v3, v1 offset:4", threads = "<128|64>" },
    { "threads past the fixed LDS may use dynamic LDS", MAYBE_AT_BARRIER,
      WRITE .. "s_barrier; ds_read_b32 v3, <v2|v1>", lds = "256" },
    { "a flat read of dynamic LDS", MAYBE_AT_BARRIER,
      WRITE .. "<|s_waitcnt lgkmcnt(0)>; s_barrier; flat_load_dword v3, v[6:7]", lds = "0" },
    { "flat accesses alone reach dynamic LDS", MAYBE_AT_BARRIER, "s_mov_b64 s[8:9], <src_shared_base|s[0:1]>; "
      .. "v_mov_b32 v7, s9; flat_store_dword v[6:7], v0; s_barrier; flat_load_dword v3, v[6:7]; " .. KEEP, lds = "0" },
    { "a producer and a consumer at different barriers", AT_BARRIER,
      FIRST_WAVE .. CONSUMER .. WRITE .. "<|s_waitcnt lgkmcnt(0)>; s_barrier" },
    { "arms that the whole group takes together", AT_BARRIER,
      "<v_readfirstlane_b32 s8, v0|s_mov_b32 s8, s0>; s_cmp_eq_u32 s8, 0; " .. CONSUMER .. WRITE .. "s_barrier" },
    { "a test of the wave's id picks the writer", AT_BARRIER, FIRST_WAVE .. "s_cbranch_scc<1|0> @on; " .. WRITE
      .. "@on:; s_barrier; ds_read_b32 v3, v1 offset:256" },
    { "one wave writes and rereads", AT_BARRIER, FIRST_WAVE .. "v_mov_b32 v4, 0; s_cbranch_scc0 @on; "
      .. "ds_write_b32 v4, v0; @on:; s_barrier; s_cmp_eq_u32 s8, <64|0>; s_cbranch_scc0 @end; "
      .. "ds_read_b32 v3, v4; @end:" },
    { "an address read through an index", MAYBE_AT_BARRIER, WRITE .. "s_barrier; s_set_gpr_idx_on s4, gpr_idx(SRC0); "
      .. "<v_mov_b32 v4, v1; s_set_gpr_idx_off|s_set_gpr_idx_off; v_mov_b32 v4, v1>; ds_read_b32 v3, v4" },
    { "an offset as an expression", AT_BARRIER,
      "ds_write_b32 v1, v0 offset:4*256; s_barrier; ds_read_b32 v3, v2 offset:<(2048 / 2)|0>" },
    { "an or binds more tightly than a sum", AT_BARRIER,
      "v_add_u32 v1, 1024 + 1024 | 1024, v1; " .. WRITE .. "s_barrier; ds_read_b32 v3, v2 offset:<2048|3072>" },
    { "a symbol has its latest value", AT_BARRIER, ".set tile, 1024; ds_write_b32 v1, v0 offset:tile; s_barrier; "
      .. "tile = tile * <1|2>; ds_read_b32 v3, v2 offset:tile; .set tile, 0" },
    { "a negated symbol", AT_BARRIER,
      ".equ back, 1024; v_add_u32 v2, -back, v2; " .. WRITE .. "s_barrier; ds_read_b32 v3, v2 offset:<1024|2048>" },
    { "a register and a count by symbols", AT_BARRIER,
      "slot = 1; " .. WRITE .. "s_waitcnt lgkmcnt(slot - <0|1>); s_barrier; ds_read_b32 v3, v[slot+1]" },
    { "a copy in another arm", AT_BARRIER,
      FIRST_WAVE .. CONSUMER .. "s_mov_b32 m0, <0|0x400>; " .. COPY .. "; s_barrier" },
    { "barriers of two arms pair in order", AT_BARRIER, FIRST_WAVE .. "s_cbranch_scc1 @on; s_barrier; s_barrier; "
      .. "ds_read_b32 v3, v2; s_waitcnt lgkmcnt(0); s_endpgm; @on:; <s_barrier|>; " .. WRITE .. "s_barrier; <|"
      .. FENCED .. ">" },
    { "arms chosen through exec", AT_BARRIER, "v_cmp_gt_u32 vcc, 64, v0; s_and_saveexec_b64 s[8:9], vcc; "
      .. "s_cbranch_execz @else; " .. WRITE .. "<|s_waitcnt lgkmcnt(0)>; s_barrier; s_waitcnt lgkmcnt(0); @else:; "
      .. "s_xor_b64 exec, exec, s[8:9]; s_cbranch_execz @end; s_barrier; ds_read_b32 v3, v2; @end:" },
    { "a group of known shape", AT_BARRIER,
      "v_bfe_u32 v3, v0, 10, 10; v_and_b32 v4, 0x3ff, v0; v_lshl_add_u32 v1, v3, 4, v4; "
      .. "v_lshl_add_u32 v2, v4, 4, v3; ds_write_b8 v1, v0; s_barrier; ds_read_u8 v5, <v2|v1>", shape = "16, 16, 1",
        dimensions = 2 },
    { "a group of unknown shape", MAYBE_AT_BARRIER, "v_bfe_u32 v3, v0, 10, 10; v_and_b32 v4, 0x3ff, v0; "
      .. "v_lshl_add_u32 v1, v3, 10, v4; ds_write_b8 v1, v0; s_barrier; <|v_and_b32 v1, 0x3ff, v0>; "
        .. "ds_read_u8 v5, v1 offset:1024",
      dimensions = "<2|1>" },
    { "a read overtakes a copy", RACE, "s_mov_b32 m0, 0; " .. COPY .. "; <|s_waitcnt vmcnt(0)>; ds_read_b32 v3, v1" },
    { "a copy overtakes a read", RACE, "ds_read_b32 v3, v1; s_mov_b32 m0, 0; <|s_waitcnt lgkmcnt(0)>; " .. COPY },
    { "m0 places a copy", RACE, "s_mov_b32 m0, <0x3fc|0x400>; " .. COPY .. "; ds_read_b32 v3, v1" },
    { "its offset places a copy", RACE, "s_mov_b32 m0, 0; " .. COPY .. " offset:<0|1024>; ds_read_b32 v3, v1" },
    { "a buffer's scalar offset does not", RACE,
      "s_mov_b32 m0, <0x3fc|0x400>; buffer_load_dword v1, s[8:11], <64|-4> offen lds; ds_read_b32 v3, v1" },
    { "an m0 that was loaded", MAYBE_RACE,
      "s_load_dword s8, s[0:1], 0; s_waitcnt lgkmcnt(0); <|s_and_b32 s8, s8, 0x100>; s_mov_b32 m0, s8; " .. COPY
      .. "; ds_read_b32 v3, v1 offset:1024" },
    { "a copy pending at a barrier", AT_BARRIER, "v_readfirstlane_b32 s8, v1; s_mov_b32 m0, s8; " .. COPY
      .. "; <|s_waitcnt vmcnt(0)>; " .. FENCED .. "s_waitcnt vmcnt(0); ds_read_b32 v3, v2" },
    { "loops of two arms end together", MAYBE_AT_BARRIER, ARGUMENTS .. two_loops("<s11|s10>") },
    { "a bound that a division gave", MAYBE_AT_BARRIER,
      ARGUMENTS .. "v_cvt_f32_u32 v4, <v0|s10>; v_rcp_iflag_f32 v4, v4; "
      .. "v_mul_f32 v4, s11, v4; v_cvt_u32_f32 v4, v4; v_readfirstlane_b32 s10, v4; " .. two_loops("s10") },
    { "one wave a barrier ahead in one loop", AT_BARRIER, ARGUMENTS .. "s_mov_b32 s12, 0; " .. FIRST_WAVE
      .. "<s_cbranch_scc0 @top; s_barrier|>; @top:; ds_read_b32 v3, v2; s_barrier; s_waitcnt lgkmcnt(0); s_barrier; "
      .. WRITE .. FENCED .. AGAIN .. "@top" },
    { "a branch that differs by wave in an unknown way", MAYBE_AT_BARRIER,
      LOADED .. "v_readfirstlane_b32 s8, v3; s_cmp_eq_u32 s8, 0; " .. CONSUMER .. WRITE
        .. "<|s_waitcnt lgkmcnt(0)>; s_barrier" },
    { "a base that a test of the wave's id picks", RACE, FIRST_WAVE .. "s_movk_i32 s9, 0x400; s_cbranch_scc1 @on; "
      .. "s_movk_i32 s9, <0x100|0>; @on:; s_mov_b32 m0, s9; " .. COPY .. "; ds_read_b32 v3, v1" },
    { "five buffers", RACE, ring("<2|1>", wrapping(5)) },
    { "thirteen buffers", RACE, ring("<2|1>", wrapping(13)) },
    { "a counter's low bits pick the buffer", RACE,
      ring("<2|1>", "s_add_u32 s13, s13, 1; ", "s_and_b32 s14, s13, 7; s_lshl_b32 s14, s14, 10; ") },
    { "a loop with two latches", RACE, ring("<2|1>", wrapping(3)) .. "; s_cmp_eq_u32 s11, s12; s_cbranch_scc1 @top" },
    { "a wait under the copy's own condition", RACE,
      ARGUMENTS .. "s_mov_b32 m0, 0; s_cmp_eq_u32 s10, 0; s_cbranch_scc1 @a; "
      .. COPY .. "; @a:; s_cmp_eq_u32 <s11|s10>, 0; s_cbranch_scc1 @b; s_waitcnt vmcnt(0); @b:; ds_read_b32 v3, v1" },
    { "an argument is added to an address before the last trip", RACE,
      ARGUMENTS .. "s_mov_b32 s12, 0; s_movk_i32 m0, 0x400; "
      .. "v_mov_b32 v4, v1; @top:; " .. COPY .. "; ds_read_b32 v3, v4; s_waitcnt 0; s_add_u32 s12, s12, 1; "
      .. "s_cmp_lt_u32 s12, <3|s10>; s_cbranch_scc1 @on; v_add_u32 v4, s11, v1; @on:; s_cmp_lt_u32 s12, s10; "
      .. "s_cbranch_scc1 @top" },
    { "a tail after a barrier picks its buffer by parity", AT_BARRIER,
      two_halves("s_bitcmp<0|1>_b32 s10, 0; s_cbranch_scc1 @end; ") },
    { "a remainder by 3 is not followed", MAYBE_AT_BARRIER,
      two_halves("s_mul_hi_u32 s13, s10, 0x55555556; s_mul_i32 s13, s13, 3; s_sub_u32 s13, s10, s13; "
        .. "<s_cmp_eq_u32 s13, 1|s_bitcmp1_b32 s10, 0>; s_cbranch_scc1 @end; ") },
    { "a write and a read under opposite conditions", AT_BARRIER,
      ARGUMENTS .. "s_cmp_eq_u32 s10, 0; s_cbranch_scc1 @on; "
      .. WRITE .. "@on:; s_barrier; s_cmp_eq_u32 s10, 0; s_cbranch_scc<1|0> @end; ds_read_b32 v3, v2; @end:" },
    { "a racing read is used", RACE, "s_mov_b32 m0, 0; " .. COPY .. "; ds_read_b32 <v3|v4>, v1; " .. KEEP },
    { "a pending read is overwritten before its use", AT_BARRIER,
      "ds_read_b32 v3, v2; s_barrier; " .. WRITE .. "ds_read_b32 <v4|v3>, v1; " .. KEEP },
    { "but only in some lanes", AT_BARRIER, "ds_read_b32 v3, v2; s_barrier; " .. WRITE
      .. "<s_mov_b64 exec, 1|>; ds_read_b32 v3, v1; s_mov_b64 exec, -1; " .. KEEP },
    { "a constant index", AT_BARRIER, WRITE .. "s_barrier; s_set_gpr_idx_on <2|1>, gpr_idx(SRC0); v_mov_b32 v4, v0; "
      .. "s_set_gpr_idx_off; ds_read_b32 v3, v4" },
    { "an address from another lane", RACE, "v_readlane_b32 s9, v1, <63|0>; s_add_u32 m0, s9, 0x100; " .. COPY
      .. "; ds_read_b32 v3, v1 offset:512" },
  },
  gfx900 = {
    { "a store from LDS overtakes a copy", RACE, "s_mov_b32 m0, 0; buffer_load_dword v1, s[8:11], 0 offen lds; "
      .. "<|s_waitcnt vmcnt(0)>; buffer_store_lds_dword s[8:11], 0 lds" },
    { "a write overtakes a store from LDS", RACE,
      "s_mov_b32 m0, <0x3fc|0x400>; buffer_store_lds_dword s[8:11], 0 lds; " .. WRITE },
    { "a store from LDS only reads", RACE,
      "s_mov_b32 m0, 0; buffer_store_lds_dword s[8:11], 0 lds; <ds_write_b32 v1, v0|ds_read_b32 v3, v1>" },
    { "a store from LDS after a barrier", AT_BARRIER,
      WRITE .. "s_mov_b32 m0, 0; s_barrier; s_waitcnt lgkmcnt(0); <|s_barrier>; "
      .. "buffer_store_lds_dword s[8:11], 0 lds" },
  },
  gfx950 = {
    { "a truth table", AT_BARRIER,
      WRITE .. "s_movk_i32 s8, 0x100; v_bitop3_b32 v3, v1, s8, 4 bitop3:<0xb4|0xd2>; s_barrier; ds_read_b32 v4, v3" },
    { "rows that change places", RACE, "v_add_u32 v4, 0x400, v1; v_permlane16_swap_b32 v1, v4; s_movk_i32 m0, <0|64>; "
      .. "s_mov_b64 exec, 1; " .. COPY .. "; s_mov_b64 exec, -1; ds_read_b32 v3, v1", threads = "64" },
    { "halves that change places", RACE,
      "v_add_u32 v4, 0x400, v1; v_permlane32_swap_b32 v1, v4; s_movk_i32 m0, <128|0>; "
      .. "s_mov_b64 exec, 1; " .. COPY .. "; s_mov_b64 exec, -1; ds_read_b32 v3, v4", threads = "64" },
    { "a wide copy", RACE, "s_mov_b32 m0, 0; global_load_lds_<dwordx4|dword> v[6:7], off; "
      .. "ds_read_b32 v3, v1 offset:256" },
  },
  gfx1030 = {
    { "an operand straight from LDS", MAYBE_AT_BARRIER, WRITE .. "s_barrier; v_mov_b32 v3, <src_lds_direct|v2>" },
    { "an address overwritten through an index", MAYBE_AT_BARRIER,
      WRITE .. "s_barrier; v_movreld_b32 <v0|v3>, v2; ds_read_b32 v3, v1" },
    { "an address moved by a constant index", AT_BARRIER,
      WRITE .. "s_barrier; s_mov_b32 m0, <2|1>; v_movrels_b32 v4, v0; ds_read_b32 v3, v4" },
    { "lanes picked within a row", RACE, "v_permlane<x16|16>_b32 v4, v1, 0, 0; s_mov_b32 m0, 64; s_mov_b32 exec_lo, 1; "
      .. "buffer_load_dword v1, s[8:11], 0 offen lds; ds_read_b32 v3, v4" },
    { "a buffer load with the lds bit", RACE,
      "s_mov_b32 m0, 0; buffer_load_dword v1, s[8:11], 0 offen lds; <|s_waitcnt vmcnt(0)>; ds_read_b32 v3, v1" },
  },
  gfx1100 = {
    { "a dual instruction", AT_BARRIER,
      WRITE .. "v_dual_mov_b32 v4, 0 :: v_dual_add_nc_u32 v3, <0x100|0x400>, v1; s_barrier; ds_load_b32 v5, v3" },
  },
  gfx1200 = {
    { "a wait between signal and wait is too late", AT_BARRIER,
      "ds_store_b32 v1, v0; <s_barrier_signal -1; s_wait_dscnt 0|"
      .. "s_wait_dscnt 0; s_barrier_signal -1>; s_barrier_wait -1; ds_load_b32 v3, v2" },
    { "split barriers in two arms", AT_BARRIER, FIRST_WAVE .. "s_cbranch_scc1 @on; " .. SPLIT
      .. "ds_load_b32 v3, v2; s_endpgm; @on:; ds_store_b32 v1, v0; <|s_wait_dscnt 0>; " .. SPLIT },
  },
  gfx1250 = {
    { "an asynchronous load", RACE,
      "global_load_async_to_lds_b32 v1, v[6:7], off; ds_load_b32 v3, v1 offset:<0|1024>" },
    { "asynchronous loads finish in order", RACE, "global_load_async_to_lds_b32 v1, v[6:7], off; "
      .. "global_load_async_to_lds_b32 v1, v[6:7], off offset:1024; s_wait_asynccnt <2|1>; ds_load_b32 v3, v1" },
    { "but write LDS in any order", RACE, ASYNC .. "; " .. ASYNC .. " offset:<0|1024>" },
    { "so a wait must part two to one place", RACE, ASYNC .. "; <|s_wait_asynccnt 0>; " .. ASYNC },
    { "which is in doubt only for a function", MAYBE_RACE,
      "v_mov_b32 v1, 0; " .. ASYNC .. "; " .. ASYNC .. " offset:<0|4>; s_set_pc_i64 s[0:1]", is_function = true },
    { "an arrival stays behind the loads", MAYBE_RACE,
      ASYNC .. "; " .. ARRIVE .. "s_wait_asynccnt <2|1>; ds_load_b32 v3, v1" },
    { "a barrier in LDS may be polled", MAYBE_RACE,
      ASYNC .. "; " .. ARRIVE .. "<|" .. POLL .. ">; ds_load_b32 v3, v1" },
    { "which excuses no write", AT_BARRIER, ASYNC .. "; " .. ARRIVE .. POLL
      .. "ds_store_b32 v1, v0 offset:1024; <|s_wait_dscnt 0>; " .. SPLIT
      .. "ds_load_b32 v3, v2; ds_load_b32 v4, v2 offset:1024" },
    { "an asynchronous store", RACE,
      "global_store_async_from_lds_b32 v[6:7], v1, off; <ds_store_b32 v1, v0|ds_load_b32 v3, v1>" },
    { "a store overtakes a load", RACE, "global_load_async_to_lds_b32 v1, v[6:7], off; <|s_wait_asynccnt 0>; "
      .. "global_store_async_from_lds_b32 v[6:7], v1, off" },
    { "a dual truth table", AT_BARRIER,
      "ds_store_b32 v1, v0; v_dual_mov_b32 v4, 0 :: v_dual_bitop2_b32 v3, 64, v1 bitop3:<0x40|0x14>; "
      .. SPLIT .. "ds_load_b32 v4, v3" },
    { "a tensor load", MAYBE_RACE, "tensor_load_to_lds s[8:11], s[12:19]; <|s_wait_tensorcnt 0>; ds_load_b32 v3, v1" },
    { "a tile's address", RACE, tensor("<1020|1024>", 0x20000, 64 << 16, 4) .. "ds_load_b32 v3, v1" },
    { "a tile's elements", RACE, tensor(0, "<0x30000|0x20000>", 64 << 16, 4) .. "ds_load_b32 v3, v1 offset:1024" },
    { "a tile's third dimension", RACE,
      tensor(0, 0x20000, 64 << 16, "<0x20004|4>") .. "ds_load_b32 v3, v1 offset:1024" },
    -- It skips 4 words after every 64.
    { "a tile's padding", RACE,
      tensor(0, 0x7520000, 64 << 16, 4) .. "v_mov_b32 v4, 0; ds_load_b128 v[8:11], v4 offset:<272|256>" },
    { "a tile that is repeated", MAYBE_RACE,
      tensor(0, "<0xa0000|0x20000>", 64 << 16, 4) .. "ds_load_b32 v3, v1 offset:1024" },
    { "a tile that signals a barrier in LDS", MAYBE_RACE,
      tensor(0, 0x60000, 64 << 16, 4) .. "v_mov_b32 v8, 0x800; <|" .. POLL .. ">; ds_load_b32 v3, v1" },
    { "the wave's id in ttmp8", AT_BARRIER, "s_bfe_u32 s8, ttmp8, <0x40019|0x50019>; v_and_b32 v4, 31, v0; "
      .. "v_lshl_add_u32 v4, s8, 5, v4; ds_store_b8 v4, v0; " .. SPLIT .. "ds_load_u8 v3, v0", threads = "768" },
    { "registers that swap", RACE,
      "v_add_nc_u32 v4, 0x400, v1; " .. ASYNC .. "; <v_swap_b32 v1, v4|>; ds_load_b32 v3, v4" },
    { "a cluster's barrier is not the group's", AT_BARRIER,
      FIRST_WAVE .. "s_cbranch_scc0 @on; s_barrier_signal <-1|-3>; @on:; "
      .. "s_barrier_wait -3; ds_store_b32 v1, v0; " .. SPLIT .. "s_wait_dscnt 0; " .. SPLIT .. "ds_load_b32 v3, v2" },
    { "a size that is only the largest proves little by the wave's id", MAYBE_AT_BARRIER,
      "s_bfe_u32 s8, ttmp8, <0x40019|0x50019>; v_mov_b32 v4, s8; ds_store_b8 v4, v0; " .. SPLIT .. "ds_load_u8 v3, v4",
      threads = "1024" },
    { "registers past v255", AT_BARRIER,
      "s_set_vgpr_msb <0|64>; v_mov_b32 v1, 0; s_set_vgpr_msb 0; ds_store_b32 v1, v0; "
      .. SPLIT .. "ds_load_b32 v3, v1" },
  },
}

local ADVICE = {
  gfx942 = {
    { "a barrier between reads", NEEDLESS, "<ds_read_b32 v4, v1|" .. WRITE .. ">; " .. FENCED .. "ds_read_b32 v3, v2" },
    { "a barrier for dynamic LDS", NEEDLESS, WRITE .. FENCED .. "ds_read_b32 v3, <v1|v2>", lds = "256" },
    { "one of two barriers", NEEDLESS, WRITE .. FENCED .. "<s_barrier|>; ds_read_b32 v3, v2" },
    { "a barrier that only a loop needs", NEEDLESS,
      "@top:; " .. WRITE .. FENCED .. "ds_read_b32 v3, v2; " .. FENCED .. "<|s_cbranch_scc1 @top>" },
    { "global accesses may alias", NEEDLESS,
      "global_store_dword v[6:7], v0, off; s_barrier; <ds_read_b32 v3, v2|" .. LOADED .. ">" },
    { "arguments do not", NEEDLESS,
      "s_load_dwordx2 s[8:9], s[0:1], 0; s_waitcnt lgkmcnt(0); <|s_load_dword s10, s[8:9], 0>; "
      .. FENCED .. "global_store_dword v1, v0, s[8:9]" },
    { "a racing read that nothing uses", "note lds-copy-race",
      "s_mov_b32 m0, <0|0x400>; " .. COPY .. "; ds_read_b32 v4, v1; " .. KEEP },
    { "a tail that is wrong only for a negative count", "note lds-pending-at-barrier",
      (two_halves("s_bitcmp1_b32 s10, 0; s_cbranch_scc1 @end; "):gsub("s_cmp_eq_u32 s10, 0",
        "s_cmp_<eq|le>_i32 s10, 0")) },
    { "a call may do anything", NEEDLESS, "<|s_swappc_b64 s[30:31], s[8:9]>; s_barrier; ds_read_b32 v3, v2" },
    { "waves that meet at different barriers", NEEDLESS,
      "<s_mov_b32 s8, s0|v_readfirstlane_b32 s8, v0>; s_cmp_eq_u32 s8, 0; s_cbranch_scc1 @on; " .. WRITE .. FENCED
      .. "ds_read_b32 v3, v2; s_endpgm; @on:; s_barrier" },
  },
  gfx1030 = {
    { "an operand straight from LDS", NEEDLESS, WRITE .. FENCED .. "v_mov_b32 v3, <v2|src_lds_direct>" },
    { "a full fence around LDS alone", LDS_ONLY, "<|global_store_dword v[6:7], v0, off>; " .. WRITE .. RELEASE
      .. "ds_read_b32 v3, v2; s_waitcnt lgkmcnt(0); global_store_dword v[6:7], v3, off" },
    { "a load that only the fence awaits", LDS_ONLY,
      "global_load_dword v3, v[6:7], off; <s_waitcnt vmcnt(0)|>; " .. WRITE
      .. RELEASE .. "ds_read_b32 v3, v2; global_store_dword v[6:7], v0, off" },
    { "a load that acquires", LDS_ONLY,
      "global_load_dword v3, v[6:7], off <|glc dlc>; s_waitcnt vmcnt(0); " .. WRITE .. RELEASE
      .. "ds_read_b32 v3, v2; " .. LOADED },
  },
  gfx1200 = {
    { "a split barrier", NEEDLESS, "ds_store_b32 v1, v0; s_wait_dscnt 0; " .. SPLIT .. "ds_load_b32 v3, <v1|v2>" },
  },
  gfx1250 = {
    { "a copy that a poll may have awaited", "note lds-copy-race",
      ASYNC .. "; " .. ARRIVE .. POLL .. "ds_load_b32 v3, v1 offset:<0|1024>" },
    { "two copies to places that are not known", "note lds-copy-race",
      "<v_mov_b32 v1, v20|>; " .. ASYNC .. "; v_add_nc_u32 v1, 0x400, v1; " .. ASYNC },
  },
}

local function twin(case, side)
  local function chosen(text) return text and (text:gsub("<(.-)|(.-)>", "%" .. side)) end
  local lines = {}
  for line in (chosen(SLOTS .. case[3]) .. "; s_endpgm"):gmatch("[^; ][^;]*") do lines[#lines + 1] = line end
  return {
    lines = lines, is_function = case.is_function, shape = case.shape, threads = tonumber(chosen(case.threads)),
    lds = tonumber(chosen(case.lds)), dimensions = tonumber(chosen(case.dimensions and tostring(case.dimensions))),
  }
end

local function verdict(findings)
  return table.concat(lists.map(findings, function(finding) return finding.severity .. " " .. finding.rule end), ", ")
end

local function run_twins(by_target, ...)
  for _, target in ipairs(lists.sorted_keys(by_target)) do
    local list = {}
    for _, case in ipairs(by_target[target]) do lists.append(list, { twin(case, 1), twin(case, 2) }) end
    local source, object = kernels.write(tap.scratch(target .. ".s"), target, list), tap.scratch(target .. ".o")
    tap.is(tap.run({ "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=" .. target, "-filetype=obj", source, "-o",
      object }).err,
      "", target .. ": the twins assemble")
    for form, found in pairs { text = kernels.findings(source, ...), object = kernels.findings(object, ...) } do
      for index, case in ipairs(by_target[target]) do
        tap.is(verdict(found[2 * index - 1]) .. " / " .. verdict(found[2 * index]), case[2] .. " / ",
          ("%s, %s: %s"):format(target, form, case[1]))
      end
    end
  end
end

run_twins(HAZARDS)
run_twins(ADVICE, "--advice")

local example = twin(HAZARDS.gfx942[1], 1)
local shown = tap.run { tap.FENCELINE, "check", kernels.write(tap.scratch("one.s"), "gfx942", { example }) }
tap.has(shown.out,
  ("one.s:%d: error: an LDS write is still outstanding at this barrier"):format(example.first_line + 3),
  "the finding stands at the barrier")
tap.has(shown.out, "both touch byte 0, in threads 0 and 255", "an error names a byte and two threads")
tap.has(shown.out, "  + s_waitcnt lgkmcnt(0)\n    s_barrier", "and offers the wait")

local function one_kernel(code, settings, ...)
  local kernel = twin(lists.with(settings, { [3] = code }), 1)
  return kernels.findings(kernels.write(tap.scratch("one.s"), "gfx942", { kernel }), ...)[1], kernel.first_line
end

local function edits(findings, first_line)
  return table.concat(lists.map(findings, function(finding)
    local others = lists.map(finding.also_mends, function(place) return ("%d"):format(place.line - first_line) end)
    return ("%d: %s (%s)"):format(finding.line - first_line, finding.fix, table.concat(others, " "))
  end), "; ")
end

local FOUR_COPIES = OWN_M0 .. "s_mov_b32 m0, s9; " .. ("0 1024 2048 3072"):gsub("%S+", COPY .. " offset:%0;")
tap.is(edits(one_kernel(FOUR_COPIES .. "ds_read_b32 v3, v1; ds_read_b32 v4, v1 offset:1024", {})),
  "8: s_waitcnt vmcnt(2) (9)", "two reads need one wait, the weakest that serves both")
tap.is(edits(one_kernel(FOUR_COPIES .. "s_barrier; ds_read_b32 v3, v2; ds_read_b32 v4, v1 offset:2048", {})),
  "8: s_waitcnt vmcnt(1) (10)", "a wait before a barrier also mends the wave's own read")
tap.is(edits(one_kernel(FOUR_COPIES .. "ds_read_b32 v3, v1; " .. FENCED .. "ds_read_b32 v4, v2 offset:2048", {})),
  "8: s_waitcnt vmcnt(3) (); 10: s_waitcnt vmcnt(1) ()", "what a later barrier needs is not awaited early")

local ACROSS = WRITE .. "s_barrier; ds_read_b32 v3, v1 offset:256"
for size, expected in pairs { ["64"] = "", ["128"] = AT_BARRIER, ["64,2"] = "", ["1024"] = AT_BARRIER } do
  tap.is(verdict((one_kernel(ACROSS, { dimensions = 1 }, "--group-size", size))), expected, "--group-size " .. size)
end
tap.is(verdict((one_kernel(ACROSS, { shape = "256, 1, 1" }, "--group-size", "64"))), AT_BARRIER,
  "a required size stands against --group-size")
for _, size in ipairs { "", "0", "64,", "64,64", "1,1,1,1", "many" } do
  local refused = tap.run { tap.FENCELINE, "check", "--group-size", size, tap.scratch("one.s") }
  tap.ok(refused.status == 2 and refused.err:find(("^fenceline: %%-%%-group%%-size takes .*, not '%s'"):format(size)),
    ("--group-size '%s' is refused, and quoted whole"):format(size), refused.err)
end

-- A warning says what is unproved.
for _, case in ipairs {
  { "are not known well enough", LOADED .. WRITE .. "s_barrier; ds_read_b32 v4, v3" },
  { "takes the branches", LOADED .. "v_readfirstlane_b32 s8, v3; s_cmp_eq_u32 s8, 0; "
    .. "s_cbranch_scc1 @on; " .. WRITE .. "@on:; s_barrier; ds_read_b32 v3, v2" },
  { "barrier instructions meet", ARGUMENTS .. two_loops("s11") },
  { "what the second touches", WRITE .. "s_barrier; s_swappc_b64 s[30:31], s[8:9]" },
  { "do not show where", WRITE .. "s_barrier; flat_load_dword v3, v[6:7]" },
  { "threads with those addresses", WRITE .. "s_barrier; ds_read_b32 v3, v2", lds = "256" },
  { "the kernel that calls", "v_mov_b32 v1, 0; " .. WRITE .. "s_barrier; ds_read_b32 v3, v1; s_setpc_b64 s[0:1]",
    is_function = true },
} do
  local doubtful = twin(lists.with(case, { [3] = case[2] }), 1)
  local found = kernels.findings(kernels.write(tap.scratch("doubt.s"), "gfx942", { doubtful }))[1]
  tap.has(found[1].severity .. ": " .. found[1].message:gsub(".*, but .*(" .. case[1] .. ").*", "%1"),
    "warning: " .. case[1], "a warning names its doubt: " .. case[1])
end

for target, count in pairs { gfx900 = 3, gfx950 = 6, gfx1030 = 3, gfx1250 = 6 } do
  for fault = 0, 1 do
    local object = tap.scratch(("%s-%d.o"):format(target, fault))
    local compiled = tap.run { "clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu=" .. target, "-nogpulib",
      "-cl-no-stdinc", "-O2",
      "-w", "-DFAULT=" .. fault, "-c", "tests/fixtures/lds/pipelines.cl", "-o", object }
    assert(compiled.status == 0, compiled.err)
    local flagged = lists.sorted_keys(kernels.findings(object))
    tap.ok(#flagged == count * fault,
      ("%s: compiled pipelines %s"):format(target, fault == 1 and "with a fault are all flagged"
      or "are silent"), table.concat(flagged, " "))
  end
end

-- Only a full counter retires these.
local lines = { "v_lshlrev_b32 v1, 2, v0" }
for index = 1, 30000 do
  lines[#lines + 1] = index % 2 == 0 and "ds_load_b32 v3, v1" or "flat_load_b32 v3, v[6:7]"
end
lists.append(lines, { "ds_store_b32 v1, v0", "s_barrier_signal -1", "s_barrier_wait -1", "ds_load_b32 v3, v1 offset:4",
  "s_endpgm" })
tap.is(verdict(kernels.findings(kernels.write(tap.scratch("long.s"), "gfx1250", { { lines = lines } }))[1]), AT_BARRIER,
  "a long kernel is analysed to its end")

lines = { "v_lshlrev_b32 v1, 2, v0" }
for _ = 1, 2000 do
  lists.append(lines, { "v_xor_b32 v1, 4096, v1", WRITE:sub(1, -3), "s_barrier", "ds_read_b32 v2, v1", "s_waitcnt 0" })
end
lines[#lines + 1] = "s_endpgm"
local chain = kernels.write(tap.scratch("chain.s"), "gfx942", { { lines = lines, threads = 1024 } })
tap.is(verdict(kernels.findings(chain)[1]), "", "a long chain of addresses stays within the limit on work")

local function advice_on_run(count, access)
  local run = { "v_lshlrev_b32 v1, 2, v0" }
  for index = 1, count do
    lists.append(run, { (access:gsub("#", index)), "s_waitcnt lgkmcnt(0)", "s_barrier" })
  end
  run[#run + 1] = "s_endpgm"
  return kernels.findings("--advice", kernels.write(tap.scratch("run.s"), "gfx942", { { lines = run } }))[1]
end
local alike = advice_on_run(2000, "ds_write_b32 v1, v0")
tap.is(#alike .. " " .. alike[#alike].rule, "2000 needless-barrier", "advice reaches the end of a long run of barriers")
local distinct = advice_on_run(1500, "v_xor_b32 v3, #, v1\nv_xor_b32 v3, #, v3\nds_write_b32 v3, v0")
tap.is(#distinct .. " " .. distinct[#distinct].rule, "1500 needless-barrier",
  "also where it has to sum up the accesses")
local woven = advice_on_run(3000,
  "v_lshrrev_b32 v4, 6, v0\nv_add_u32 v3, 5 * (# * 1009 % 3001), v4\nds_write_b8 v3, v0")
tap.ok(lists.find(woven, function(finding) return finding.rule == "lds-not-analysed" end),
  "and it says so where their bounds do not settle it")
tap.done()
