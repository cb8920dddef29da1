-- The rules that need no intent. Each case runs as text and as an object, beside a twin with the other verdict.
local checking = require "checking"
local tap = require "tap"

tap.needs("llvm-mc-22")

local function expand(target, code)
  local width = target:find("^gfx1[12]") and "b32" or "dword"
  return (code:gsub("%f[%w_]%u%u+%f[^%w_]", {
    LOAD = "global_load_" .. width .. " v1, v[2:3], off", STORE = "global_store_" .. width .. " v[2:3], v0, off",
    ATOMIC = "global_atomic_add v[2:3], v0, off", LDS = "ds_write_b32 v2, v0", END = "s_endpgm",
    SPILL = "scratch_store_dword off, v0, s32", VM = "s_waitcnt vmcnt(0)", OUTER = "buffer_gl1_inv",
    INNER = "buffer_gl0_inv", RETURN = "s_setpc_b64 s[30:31]",
  }))
end

local function kernel(target, name, code, expected, ...)
  checking.both(target, checking.kernel(target, "k", expand(target, code)), expected, name, ...)
end

local OVERTAKEN, ORDER = "error:writeback-not-awaited", "error:invalidate-order"
kernel("gfx942", "an awaited write-back", "buffer_wbl2 sc1 | VM | STORE sc1 | END", "")
kernel("gfx942", "a store with scope bits overtakes it", "buffer_wbl2 sc1 | STORE sc1 | END", OVERTAKEN)
kernel("gfx942", "an atomic overtakes it", "buffer_wbl2 sc1 | ATOMIC | END", OVERTAKEN)
kernel("gfx942", "a plain store may not be a release", "buffer_wbl2 sc1 | STORE nt | END",
  "warning:writeback-not-awaited")
kernel("gfx942", "one write-back is one finding, the worst", "buffer_wbl2 sc1 | STORE | ATOMIC | ATOMIC | END",
  OVERTAKEN)
kernel("gfx942", "a spill and an LDS store publish nothing", "buffer_wbl2 sc1 | SPILL | LDS | VM | ATOMIC | END", "")
kernel("gfx942", "a counted wait retires it", "buffer_wbl2 sc1 | LOAD | s_waitcnt vmcnt(1) | ATOMIC | END", "")
kernel("gfx942", "a count too high does not", "buffer_wbl2 sc1 | LOAD | s_waitcnt vmcnt(2) | ATOMIC | END", OVERTAKEN)
kernel("gfx942", "a wait on one path only", "buffer_wbl2 sc1 | s_cbranch_scc1 1f | VM | 1: | ATOMIC | END", OVERTAKEN)
kernel("gfx942", "round a loop", "1: | ATOMIC | buffer_wbl2 sc1 | s_cbranch_scc1 1b | END", OVERTAKEN)
kernel("gfx942", "in code that no branch reaches", "END | buffer_wbl2 sc1 | ATOMIC | END", OVERTAKEN)
kernel("gfx90a", "no store has scope bits on gfx90a", "buffer_wbl2 | STORE | END", "warning:writeback-not-awaited")
kernel("gfx1200", "a write-back counts as a store on gfx12",
  "global_wb scope:SCOPE_SYS | s_wait_storecnt 0 | STORE scope:SCOPE_SYS | END", "")
kernel("gfx1200", "and not as a load", "global_wb scope:SCOPE_SYS | s_wait_loadcnt 0 | STORE scope:SCOPE_SYS | END",
  OVERTAKEN)

local LONG = "s_getpc_b64 s[0:1] | .Lpc: | s_add_u32 s0, s0, (.Lfar-.Lpc)&4294967295 | "
  .. "s_addc_u32 s1, s1, (.Lfar-.Lpc)>>32 | s_setpc_b64 s[0:1]"
kernel("gfx942", "across a long branch", "buffer_wbl2 sc1 | " .. LONG .. " | VM | .Lfar: | ATOMIC | END", OVERTAKEN)
local listing = tap.write(tap.scratch("listing.txt"), tap.run { "llvm-objdump-22", "-d", tap.scratch("case.o") }.out)
tap.is(checking.verdict("--target", "gfx942", listing), OVERTAKEN, "and in its disassembly")

kernel("gfx942", "across a named label", "buffer_wbl2 sc1 | s_cbranch_scc1 skip | VM | skip: | ATOMIC | END", OVERTAKEN)
tap.write(listing, tap.run { "llvm-objdump-22", "-d", tap.scratch("case.o") }.out)
tap.is(checking.verdict("--target", "gfx942", listing), OVERTAKEN, "which starts no function in a disassembly")

kernel("gfx942", "past a label that nothing branches to", "buffer_wbl2 sc1 | .globl mid | mid: | ATOMIC | END",
  OVERTAKEN)
for _, options in ipairs { "-d", "-dx", "-d --no-leading-addr" } do
  tap.write(listing, tap.run(("llvm-objdump-22 %s %s"):format(options, tap.scratch("case.o"))).out)
  tap.is(checking.verdict("--target", "gfx942", listing), OVERTAKEN, "and in the output of llvm-objdump " .. options)
end
kernel("gfx942", "a buffer store with no vector address",
  "buffer_wbl2 sc1 | buffer_store_dword v0, off, s[0:3], 0 sc1 | END", OVERTAKEN)
kernel("gfx942", "at a computed jump it is unchecked", "buffer_wbl2 sc1 | s_setpc_b64 s[0:1] | ATOMIC | END",
  "unchecked:unreadable-code")
checking.both("gfx942", checking.func("f", "buffer_wbl2 sc1 | s_setpc_b64 s[30:31]"), "warning:writeback-not-awaited",
  "at a return, the caller may release")

kernel("gfx1030", "outer, then inner", "OUTER | INNER | LOAD | END", "")
kernel("gfx1030", "inner, then outer", "INNER | OUTER | LOAD | END", ORDER)
kernel("gfx1030", "that order under the edition that had it", "INNER | OUTER | LOAD | END", "", "--edition", "llvm-16")
kernel("gfx1030", "a lone inner invalidate", "INNER | LOAD | END", "")
kernel("gfx1030", "a lone outer invalidate", "OUTER | STORE | END", ORDER)
kernel("gfx1030", "inner, outer, inner", "INNER | OUTER | INNER | LOAD | END", "")
kernel("gfx1030", "LDS between the two", "OUTER | LDS | INNER | LOAD | END", "")
kernel("gfx1030", "no access after it", "INNER | OUTER | END", "")
kernel("gfx1030", "inner on one path only", "OUTER | s_cbranch_scc1 1f | INNER | 1: | LOAD | END", ORDER)
kernel("gfx1030", "two that reach one access are two",
  "s_cbranch_scc1 1f | OUTER | s_branch 2f | 1: | OUTER | 2: | LOAD | END",
  ORDER .. " " .. ORDER)
checking.both("gfx1030", checking.func("f", expand("gfx1030", "INNER | OUTER | RETURN")), ORDER,
  "the caller may access next")
kernel("gfx90a", "L2, then L1 on gfx90a", "buffer_invl2 | buffer_wbinvl1_vol | LOAD | END", "")
kernel("gfx90a", "L1, then L2", "buffer_wbinvl1_vol | buffer_invl2 | LOAD | END", ORDER)

kernel("gfx1030", "a store that passes L2 by is not coherent", "STORE dlc | END", "error:incoherent-cache-bits")
kernel("gfx1030", "with slc it is", "STORE slc dlc | END", "")
kernel("gfx1100", "and on gfx11 dlc means something else", "STORE dlc | END", "")
for _, case in ipairs { { "gfx900", "LOAD dlc" }, { "gfx942", "LOAD glc" }, { "gfx90a", "STORE sc1" },
  { "gfx1200", "LOAD th:TH_STORE_NT" } } do
  local path = checking.source(case[1], checking.kernel(case[1], "k", expand(case[1], case[2] .. " | END")))
  tap.is(checking.verdict(path), "error:invalid-cache-bits", case[2] .. " on " .. case[1])
end
-- global_load_b32 with the temporal hint 7, which no load has.
local reserved = checking.source("gfx1200",
  checking.kernel("gfx1200", "k", ".long 0xee05007c, 0x00700001, 2 | s_endpgm"))
tap.is(checking.verdict(checking.assemble("gfx1200", reserved)), "error:invalid-cache-bits",
  "a reserved hint in a binary")

local function advice(target, name, code, expected, mode)
  checking.both(target, checking.kernel(target, "k", expand(target, code), mode), expected, name, "--advice")
end
local WAIT, WRITEBACK, INVALIDATE = "note:needless-wait", "note:needless-writeback", "note:needless-invalidate"
local USE = "v_mov_b32 v4, v1"
kernel("gfx906", "advice is off by default", "VM | END", "")
advice("gfx906", "a wait with nothing outstanding", "VM | END", WAIT)
advice("gfx906", "a wait repeated", "LOAD | VM | VM | " .. USE .. " | END", WAIT)
advice("gfx906", "a wait that one path needs", "s_cbranch_scc1 1f | LOAD | 1: | VM | " .. USE .. " | END", "")
advice("gfx906", "a count that nothing reaches", "LOAD | s_waitcnt vmcnt(1) | END", WAIT)
checking.both("gfx906", checking.func("f", "s_waitcnt 0 | s_setpc_b64 s[30:31]"), "", "a function's entry wait",
  "--advice")
local RELEASE = " | s_wait_storecnt 0 | STORE scope:SCOPE_SYS | END"
advice("gfx1200", "a write-back at system scope", "global_wb scope:SCOPE_SYS" .. RELEASE, "")
advice("gfx1200", "one at device scope, which gfx1200 never needs", "global_wb scope:SCOPE_DEV" .. RELEASE, WRITEBACK)
advice("gfx1250", "but gfx1250 does", "global_wb scope:SCOPE_DEV" .. RELEASE, "")
advice("gfx1250", "a write-back repeated", "global_wb scope:SCOPE_SYS | global_wb scope:SCOPE_DEV" .. RELEASE,
  WRITEBACK)
advice("gfx1030", "an invalidate repeated", "INNER | INNER | LOAD | END", INVALIDATE)
advice("gfx1030", "after the outer one it is no repeat", "INNER | OUTER | INNER | LOAD | END", "")
advice("gfx1030", "nor after the wait that it overtook", "LOAD | INNER | VM | INNER | " .. USE .. " | LOAD | END", "")
advice("gfx1030", "an invalidate that ends a kernel", "INNER | END", INVALIDATE)
local SHADER_ENGINE = "global_inv scope:SCOPE_SE | LOAD"
advice("gfx1200", "a work-group invalidate in WGP mode", SHADER_ENGINE .. " | END", "")
advice("gfx1200", "and in CU mode", SHADER_ENGINE .. " | END", INVALIDATE, "cu")

-- That last note shows which mode a function was given.
local callee = checking.func("callee",
  expand("gfx1200", "s_wait_idle | " .. SHADER_ENGINE .. " | s_wait_loadcnt 0 | RETURN"))
  .. ".hidden callee\n"
local function transfer_to(name, instruction)
  return ("s_getpc_b64 s[0:1] | s_add_co_u32 s0, s0, %s@rel32@lo+4 | s_add_co_ci_u32 s1, s1, %s@rel32@hi+12 | %s")
    :format(name, name, instruction)
end
local function caller(name, of, mode)
  return checking.kernel("gfx1200", name, transfer_to(of, "s_swappc_b64 s[30:31], s[0:1] | s_endpgm"), mode)
end
local function moded(name, body, expected, ...) checking.both("gfx1200", body, expected, name, "--advice", ...) end
moded("a function alone takes the default mode", callee, "")
moded("or that of --mode", callee, INVALIDATE, "--mode", "cu")
moded("its caller's mode comes first", callee .. caller("k", "callee"), "", "--mode", "cu")
moded("and flows through a tail call", callee .. checking.func("middle", transfer_to("callee", "s_setpc_b64 s[0:1]"))
  .. ".hidden middle\n" .. caller("k", "middle", "cu"), INVALIDATE)
tap.run { "ld.lld-22", "-shared", tap.scratch("case.o"), "-o", tap.scratch("case.so") }
tap.is(checking.verdict("--advice", tap.scratch("case.so")), INVALIDATE, "once linked too")
moded("called in both modes it must suit both", callee .. caller("a", "callee", "cu") .. caller("b", "callee"), "")
tap.done()
