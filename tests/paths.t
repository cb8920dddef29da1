-- Steps are obligations on every path, not text: each sound stream here has a twin that must fail.
local streams = require "streams"
local tap = require "tap"

local cases = {}

-- `code` uses [ and ] for the markers, and | between instructions.
local function case(target, symbol, name, code, expect)
  code = code:gsub("%s*|%s*", "\n"):gsub("%[\n", "s_sleep 101\n"):gsub("\n%]", "\ns_sleep 102")
  code = code:gsub("%u%u+", {
    LOAD = "global_load_dword v1, v[2:3], off", STORE = "global_store_dword v[2:3], v0, off",
    FLAT = "flat_load_dword v1, v[2:3]", LDS = "ds_write_b32 v2, v0", END = "s_endpgm",
    SPILL = "scratch_store_dword off, v1, s32", CALL = "s_swappc_b64 s[30:31], s[4:5]", RETURN = "s_setpc_b64 s[30:31]",
  })
  cases[#cases + 1] = { target = target, symbol = symbol, name = name, code = code, expect = expect }
end

local function release(name, code, expect)
  case("gfx942", "store_release_agent_global_notgsplit_bare_kernel_O2", name, code .. " | ] | LOAD | END", expect)
end
local WB, VM = "buffer_wbl2 sc1", "s_waitcnt vmcnt(0)"
release("a wait on an idle counter may go", "[ | " .. WB .. " | " .. VM .. " | STORE sc1")
release("but not the one for the write-back", "[ | " .. WB .. " | STORE sc1", "writeback-not-awaited")
release("nor one for LDS that is in use", "LDS | [ | " .. WB .. " | " .. VM .. " | STORE sc1", "missing-wait")
release("steps may move ahead of the marker", "STORE | " .. WB .. " | s_waitcnt 0 | [ | STORE sc1")
release("but not ahead of an earlier store", WB .. " | STORE | s_waitcnt 0 | [ | STORE sc1", "missing-writeback")
release("a load does not undo a write-back", WB .. " | LOAD | s_waitcnt 0 | [ | STORE sc1")
release("a wider write-back and wider bits pass", "[ | buffer_wbl2 sc0 sc1 | " .. VM .. " | STORE sc0 sc1 nt")
release("a narrower write-back fails", "[ | buffer_wbl2 sc0 | " .. VM .. " | STORE sc1", "missing-writeback")
release("narrower bits fail", "[ | " .. WB .. " | " .. VM .. " | STORE sc0 nt", "weak-cache-bits")
release("a bit of another family fails", "[ | " .. WB .. " | " .. VM .. " | STORE sc1 dlc", "weak-cache-bits")
release("a spill needs no wait", "[ | " .. WB .. " | " .. VM .. " | SPILL | STORE sc1")
release("a counted wait sees past a spill", "[ | " .. WB .. " | SPILL | s_waitcnt vmcnt(1) | STORE sc1")
release("but only that far", "[ | " .. WB .. " | SPILL | s_waitcnt vmcnt(2) | STORE sc1", "writeback-not-awaited")
release("a flat load may finish out of order", "FLAT | s_waitcnt lgkmcnt(0) | [ | " .. WB
  .. " | SPILL | s_waitcnt vmcnt(1) | STORE sc1", "missing-wait")
release("a wait on both arms passes", "[ | " .. WB .. " | s_cbranch_scc1 .La | " .. VM .. " | s_branch .Lb | .La: | "
  .. VM .. " | .Lb: STORE sc1")
release("a wait on one arm fails", "[ | " .. WB .. " | s_cbranch_scc1 .La | " .. VM .. " | .La: | STORE sc1",
  "writeback-not-awaited")
release("a write-back on one arm fails", "[ | s_cbranch_scc1 1f | " .. WB .. " | 1: | " .. VM .. " | STORE sc1",
  "missing-writeback")
release("a sequence inside a loop passes", "[ | 1: | " .. WB .. " | " .. VM .. " | STORE sc1 | s_cbranch_scc1 1b")
release("a wait hoisted out of it fails", "[ | " .. WB .. " | " .. VM .. " | 1: | STORE sc1 | s_cbranch_scc1 1b",
  "missing-writeback missing-wait")
local LONG = "s_getpc_b64 s[0:1] | .Lpc: | s_add_u32 s0, s0, (.Lfar-.Lpc)&4294967295 | "
  .. "s_addc_u32 s1, s1, (.Lfar-.Lpc)>>32 | s_setpc_b64 s[0:1]"
release("a long branch is followed", "[ | " .. WB .. " | " .. VM .. " | " .. LONG .. " | .Lfar: | STORE sc1")
release("even past a wait", "[ | " .. WB .. " | " .. LONG .. " | " .. VM .. " | .Lfar: | STORE sc1",
  "writeback-not-awaited")
release("a full counter retires the oldest", "LDS | " .. ("ds_swizzle_b32 v1, v0 | "):rep(15) .. "[ | " .. WB .. " | "
  .. VM .. " | STORE sc1")
release("one short of full does not", "LDS | " .. ("ds_swizzle_b32 v1, v0 | "):rep(14) .. "[ | " .. WB .. " | "
  .. VM .. " | STORE sc1", "missing-wait")
release("a buffer access is no spill where the stack is scratch",
  "[ | " .. WB .. " | " .. VM .. " | buffer_load_dword v1, off, s[0:3], 0 | STORE sc1", "missing-wait")
release("a store that became a load", "[ | " .. WB .. " | " .. VM .. " | LOAD sc1", "missing-access")
release("a store that became a call is unchecked", "[ | CALL", "unreadable-code")
release("an unknown instruction is unchecked", "[ | frobnicate v0 | STORE sc1", "unreadable-code")
release("raw words are unchecked", "[ | .long 0xbf8c0f70 | STORE sc1", "unreadable-code")
release("a count given by a symbol is unchecked", "[ | s_waitcnt vmcnt(n) | STORE sc1", "unreadable-code")
release("a branch to nowhere is unchecked", "[ | s_cbranch_scc1 .Lgone | STORE sc1", "unreadable-code")
release("a lost marker is unchecked", "STORE sc1", "unreadable-code")
release("comments and letter case do not matter",
  "[ | Buffer_Wbl2 /* sc0\n*/ Sc1 // x | S_waitcnt Vmcnt( 0 ) ; y | STORE sc1\r")
release("a commented wait is no wait", "[ | " .. WB .. " | /*\n" .. VM .. "\n*/ | STORE sc1", "writeback-not-awaited")

local function acquire(name, code, expect)
  case("gfx1030", "load_acquire_agent_global_wgp_bare_function_O2", name, "[ | LOAD glc dlc | " .. code, expect)
end
local OUTER, INNER = "buffer_gl1_inv", "buffer_gl0_inv"
acquire("invalidates may sink past the marker", "] | " .. VM .. " | " .. OUTER .. " | " .. INNER .. " | LOAD | RETURN")
acquire("but not past a load", "] | " .. VM .. " | " .. OUTER .. " | LOAD | " .. INNER .. " | RETURN",
  "missing-invalidate")
acquire("nor past a return", VM .. " | ] | RETURN", "missing-invalidate")
acquire("a scalar load is not the access",
  "s_load_dword s0, s[0:1] | " .. VM .. " | " .. OUTER .. " | " .. INNER .. " | ] | RETURN")
acquire("inner, outer, inner passes", VM .. " | " .. INNER .. " | " .. OUTER .. " | " .. INNER .. " | ] | RETURN")
acquire("inner, outer fails", VM .. " | " .. INNER .. " | " .. OUTER .. " | ] | RETURN", "invalidate-order")
acquire("an invalidate may not overtake the load", OUTER .. " | " .. VM .. " | " .. INNER .. " | ] | RETURN",
  "missing-wait")
acquire("a wait for a register serves too", "s_waitcnt_vmcnt null, 0 | " .. OUTER .. " | " .. INNER .. " | ] | RETURN")
acquire("a count in a register promises nothing",
  "s_waitcnt_vmcnt s0, 0 | " .. OUTER .. " | " .. INNER .. " | ] | RETURN",
  "missing-wait")

local function fence(target, mode_and_shape, name, code, expect)
  local store = target == "gfx1030" and "STORE" or "global_store_b32 v[2:3], v0, off"
  case(target, "fence_release_agent_" .. mode_and_shape, name, code .. " | ] | " .. store .. " | END", expect)
end
local VS = "s_waitcnt_vscnt null, 0x0"
fence("gfx1030", "wgp_bare_kernel_O2", "nothing is outstanding at a kernel's entry", "[")
fence("gfx1030", "wgp_bare_function_O2", "a function drains its caller's accesses", "s_waitcnt 0 | [ | " .. VS)
fence("gfx1030", "wgp_bare_function_O2", "its entry wait leaves stores", "s_waitcnt 0 | [", "missing-wait")
fence("gfx1030", "wgp_bare_kernel_O2", "a call drains loads", "LOAD | CALL | [ | " .. VS)
fence("gfx1030", "wgp_bare_kernel_O2", "a call leaves stores", "CALL | [", "missing-wait")
fence("gfx1030", "wgp_bare_kernel_O2", "a raw immediate in gfx10's layout", "LOAD | [ | s_waitcnt 0x3f70")
fence("gfx1100", "wgp_bare_kernel_O2", "means otherwise on gfx11",
  "global_load_b32 v1, v[2:3], off | [ | s_waitcnt 0x3f70", "missing-wait")
fence("gfx1200", "wgp_bare_kernel_O2", "one wait packs two counts",
  "ds_store_b32 v2, v0 | [ | s_wait_loadcnt_dscnt 0x100")
fence("gfx1200", "wgp_bare_kernel_O2", "each in its place", "ds_store_b32 v2, v0 | [ | s_wait_loadcnt_dscnt 0x1",
  "missing-wait")

local RETURNING = "global_atomic_add v1, v[2:3], v0, off glc"
local function unused_result(name, wait, expect)
  case("gfx1030", "atomicrmw_acquire_agent_global_wgp_bare_kernel_O2", name,
    table.concat({ "[", RETURNING, wait, OUTER, INNER, "]", "LOAD", "END" }, " | "), expect)
end
unused_result("an atomic that returns unasked is awaited as a load", VM)
unused_result("and not as a store", VS, "missing-wait")

streams.run(cases)
tap.done()
