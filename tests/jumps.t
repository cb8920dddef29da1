-- Long branches, routines inside a kernel, choices among targets, and traps; as text and as objects.
local checking = require "checking"
local tap = require "tap"

tap.needs("llvm-mc-22", "llvm-objdump-22")

local READ, UNCHECKED = "error:early-register-read", "unchecked:unreadable-code"
local WORDS = {
  LOAD = "global_load_dword v1, v0, s[0:1]", WAIT = "s_waitcnt vmcnt(0)", USE = "v_mov_b32 v9, v1", END = "s_endpgm",
  PC = "s_getpc_b64 s[10:11]", CARRY = "s_addc_u32 s11, s11, 0", GO = "s_setpc_b64 s[10:11]",
  CALL = "s_swappc_b64 s[14:15], s[10:11]", RETURN = "s_setpc_b64 s[14:15]", TEST = "s_cmp_eq_u32 s4, 0",
}

-- ADDRESS(label) leaves the label's address in s[10:11].
local function expand(code)
  return (code:gsub("ADDRESS%((.-)%)", "PC | s_add_i32 s12, %1, 4 | s_add_u32 s10, s10, s12 | CARRY")
    :gsub("%u%u+", WORDS))
end

local function twins(name, expected, code, target, ...)
  checking.twins(target or "gfx90a", name, expected, expand(code), ...)
end

local function kernel(name, expected, code, ...)
  checking.both("gfx90a", checking.kernel("gfx90a", "k", expand(code)), expected, name, ...)
end

-- Only a jump that lands on .Lfar itself both misses the first use and meets the wait.
local FAR = " | USE | .Lfar: | {WAIT/} | USE | END"
for _, case in ipairs {
  { "a lone label", "ADDRESS(.Lfar) | GO" },
  { "a difference of labels", "PC | .Lpc: | s_add_u32 s10, s10, .Lfar - .Lpc | CARRY | GO" },
  { "numbered labels", "PC | 1: | s_add_u32 s10, s10, 2f-1b | CARRY | GO | USE | 2: | s_branch .Lfar" },
  { "a relocation", "PC | s_add_u32 s10, s10, .Lfar@rel32@lo+4 | s_addc_u32 s11, s11, .Lfar@rel32@hi+12 | GO" },
  { "a number", "PC | s_add_u32 s10, s10, 16 | CARRY | GO" },
  { "a distance that is made first", "s_mov_b32 s12, .Lfar-.Lpc | PC | .Lpc: | s_add_u32 s10, s12, s10 | CARRY | GO" },
  { "an address that is made early", "ADDRESS(.Lfar) | s_mov_b64 s[16:17], s[10:11] | 1: | s_mov_b32 s10, 0 | TEST | "
    .. "s_cbranch_scc1 1b | s_setpc_b64 s[16:17]" },
} do
  twins("a long branch by " .. case[1], READ, "LOAD | " .. case[2] .. FAR)
end

local EITHER_WAY = "PC | s_add_i32 s12, .Lfar, 4 | s_cmp_ge_i32 s12, 0 | s_cbranch_scc1 1f | s_abs_i32 s12, s12 | "
  .. "s_sub_u32 s10, s10, s12 | s_subb_u32 s11, s11, 0 | GO | 1: | s_add_u32 s10, s10, s12 | CARRY | GO"
twins("a branch with an arm for each sign, forwards", READ, "LOAD | " .. EITHER_WAY .. FAR)
twins("and backwards", READ, "s_branch 2f" .. FAR .. " | 2: | LOAD | " .. EITHER_WAY)
twins("a loop to the kernel's start", READ, ".Lfar: | USE | LOAD | {WAIT/} | " .. EITHER_WAY)

local NEW_FAR = " | USE | .Lfar: | {s_wait_loadcnt 0/} | USE | END"
twins("gfx12 extends the sign first", READ, "global_load_b32 v1, v0, s[0:1] | PC | s_sext_i32_i16 s11, s11 | "
  .. "s_add_co_u32 s10, s10, .Lfar@rel32@lo+8 | s_add_co_ci_u32 s11, s11, .Lfar@rel32@hi+16 | GO" .. NEW_FAR, "gfx1200")
for _, jump in ipairs { "s_add_pc_i64 .Lfar-.Lpc | .Lpc:", "s_call_i64 s[14:15], .Lfar",
  "s_get_pc_i64 s[10:11] | .Lpc: | s_add_nc_u64 s[10:11], s[10:11], .Lfar-.Lpc | s_set_pc_i64 s[10:11]",
  "s_get_pc_i64 s[10:11] | s_add_nc_u64 s[10:11], s[10:11], .Lfar@rel64+4 | s_swap_pc_i64 s[14:15], s[10:11]" } do
  twins("gfx1250: " .. jump:match "[^|]*$", READ, "global_load_b32 v1, v0, s[0:1] | " .. jump .. " | END" .. NEW_FAR,
    "gfx1250")
end

twins("a routine is not trusted to wait", READ, "LOAD | s_call_b64 s[14:15], 1f | USE | END | 1: | {WAIT/} | RETURN")
twins("it may leave a load to its caller", READ, "ADDRESS(.Lr) | CALL | {WAIT/} | USE | END | .Lr: | LOAD | RETURN")
twins("each return goes to its own caller", READ, "ADDRESS(.Lr) | CALL | USE | LOAD | CALL | {WAIT/} | USE | END | "
  .. ".Lr: | s_nop 0 | RETURN")
twins("a fault in a routine is reported once", READ,
  "ADDRESS(.Lr) | 1: | LOAD | TEST | s_cbranch_scc1 2f | CALL | END | 2: | CALL | END | .Lr: | {WAIT/} | USE | RETURN")
twins("a routine calls another", READ,
  "LOAD | s_call_b64 s[14:15], 1f | USE | END | 1: | s_mov_b64 s[20:21], s[14:15] | "
  .. "s_call_b64 s[14:15], 2f | s_mov_b64 s[14:15], s[20:21] | RETURN | 2: | {WAIT/} | RETURN")
twins("a call in a loop", READ, "ADDRESS(.Lr) | 1: | CALL | LOAD | TEST | s_cbranch_scc1 1b | END | "
  .. ".Lr: | {WAIT/} | USE | RETURN")
twins("a routine that calls itself", READ,
  "s_call_b64 s[14:15], 1f | END | 1: | USE | TEST | s_cbranch_scc1 2f | LOAD | "
  .. "{WAIT/} | s_call_b64 s[14:15], 1b | END | 2: | RETURN")
twins("a cycle of jumps", READ, "ADDRESS(.La) | s_mov_b64 s[16:17], s[10:11] | ADDRESS(.Lb) | .La: | USE | LOAD | GO | "
  .. ".Lb: | {WAIT/} | s_setpc_b64 s[16:17]")
twins("a routine that nothing calls is checked", READ,
  "s_call_b64 s[14:15], 1f | END | LOAD | {WAIT/} | USE | RETURN | 1: | RETURN")
twins("a routine with a global label", READ, "LOAD | s_call_b64 s[14:15], inner | USE | END | .globl inner | "
  .. ".hidden inner | inner: | {WAIT/} | RETURN")
twins("a routine may end the program", READ, "LOAD | TEST | s_cbranch_scc1 2f | s_call_b64 s[14:15], 1f | END | "
  .. "2: | {WAIT/} | USE | END | 1: | s_nop 0")
twins("a write-back stays outstanding across a routine", "error:writeback-not-awaited", "buffer_wbl2 sc1 | "
  .. "s_call_b64 s[14:15], 1f | global_atomic_add v0, v2, s[0:1] | END | 1: | {WAIT/} | RETURN", "gfx942")

local CHOICE = "TEST | s_cbranch_scc1 1f | ADDRESS(.La) | s_branch 2f | 1: | ADDRESS(.Lb) | 2: | "
twins("either of two routines", READ, CHOICE
  .. "LOAD | CALL | USE | END | .La: | {WAIT/} | RETURN | .Lb: | WAIT | RETURN")
twins("either of two places", READ, "LOAD | " .. CHOICE .. "GO | .La: | {WAIT/} | USE | END | .Lb: | WAIT | USE | END")
twins("two calls through one address go to one routine", READ, CHOICE .. "CALL | CALL | END | "
  .. ".La: | LOAD | RETURN | .Lb: | {/LOAD} | USE | RETURN")
twins("a target stays tied to the arm that chose it", READ, "TEST | s_cbranch_scc1 1f | LOAD | ADDRESS({.La/.Lb}) | "
  .. "s_branch 2f | 1: | ADDRESS(.Lb) | 2: | GO | .La: | WAIT | .Lb: | USE | END")
for _, arms in ipairs { "s12, s13", "s13, s12" } do
  twins("a select chooses the distance", READ, "LOAD | s_mov_b32 s12, .La-.Lpc | s_mov_b32 s13, .Lb-.Lpc | TEST | "
    .. "s_cselect_b32 s12, " .. arms .. " | PC | .Lpc: | s_add_u32 s10, s10, s12 | CARRY | GO | "
    .. ".La: | WAIT | USE | END | .Lb: | {WAIT/} | USE | END")
end

kernel("a distance from an argument", UNCHECKED, "LOAD | PC | s_add_u32 s10, s10, s4 | CARRY | GO | END")
kernel("a jump into an instruction", UNCHECKED, "LOAD | PC | s_add_u32 s10, s10, 16 | CARRY | GO | LOAD | END")
kernel("a return address that is lost", UNCHECKED,
  "s_call_b64 s[14:15], 1f | END | 1: | v_readlane_b32 s14, v2, 0 | RETURN")
kernel("an unknown call in a kernel that has a routine", UNCHECKED, "LOAD | CALL | USE | END | RETURN")
kernel("an address that never stops changing", UNCHECKED,
  "PC | 1: | s_add_u32 s12, s12, 0 | s_mov_b32 s12, 0 | 2: | s_add_u32 s12, s12, 4 | TEST | s_cbranch_scc1 2b | "
  .. "s_add_u32 s10, s10, s12 | GO | END")

local function nest(depth)
  local parts = { "LOAD | s_call_b64 s[0:1], .L0 | USE | END" }
  for level = 0, depth - 1 do
    local call = ("s_call_b64 s[%d:%d], .L%d | "):format(2 * level + 2, 2 * level + 3, level + 1)
    parts[#parts + 1] = (".L%d: | %ss_setpc_b64 s[%d:%d]"):format(level, call:rep(2), 2 * level, 2 * level + 1)
  end
  return table.concat(parts, " | ") .. (" | .L%d: | s_setpc_b64 s[%d:%d]"):format(depth, 2 * depth, 2 * depth + 1)
end
kernel("calls that double at each of four levels", READ, nest(4))
kernel("and at each of forty", UNCHECKED, nest(40))
twins("a thousand calls that may each be skipped", READ, "ADDRESS(.Lr) | "
  .. ("TEST | s_cbranch_scc1 1f | CALL | 1: | "):rep(1000) .. "{WAIT/} | USE | END | .Lr: | LOAD | RETURN")

-- Each constant differs by path, and goes into a register that is later used for an address.
twins("constants that lead to no jump do not part the paths", READ, (("."):rep(12):gsub("().", function(index)
  return ("s_mov_b32 s%d, 0 | s_cbranch_scc1 1f | s_mov_b32 s%d, 1 | 1: | s_add_u32 s16, s16, s%d | ")
    :format(index + 19, index + 19, index + 19)
end)) .. "ADDRESS(.Lr) | CALL | s_getpc_b64 s[16:17] | s_add_u32 s16, s16, .Lfar+4 | s_setpc_b64 s[16:17] | "
  .. ".Lr: | LOAD | RETURN" .. FAR)

local ADVISED = "s_call_b64 s[14:15], 1f | %s s_call_b64 s[14:15], 1f | USE | END | 1: | WAIT | RETURN"
kernel("a wait that no caller needs", "note:needless-wait", ADVISED:format "", "--advice")
kernel("a wait that one caller needs", "", ADVISED:format "LOAD |", "--advice")

do -- In a disassembly the distances are numbers, and every label looks like a function.
  local code = expand(CHOICE:gsub("%.L", "label_")
    .. "LOAD | CALL | ADDRESS(label_far) | GO | label_a: | {WAIT/} | RETURN | "
    .. "label_b: | WAIT | RETURN | label_far: | USE | END")
  for pattern, expected in pairs { ["{(.-)/.-}"] = "", ["{.-/(.-)}"] = READ } do
    local source = checking.source("gfx90a", checking.kernel("gfx90a", "k", (code:gsub(pattern, "%1"))))
    local listing = tap.run { "llvm-objdump-22", "-d", checking.assemble("gfx90a", source) }.out
    local verdict, result = checking.verdict("--target", "gfx90a", tap.write(tap.scratch("listing.txt"), listing))
    tap.is(verdict, expected, "a disassembly")
    tap.is(result.json.summary.instructions, 23 + (expected == "" and 1 or 0), "whose copies are not counted")
  end
end

local TRAP = "s_nop 0 | s_trap {2/3} | "
twins("no register rule judges what follows an abort", READ, TRAP .. "LOAD | USE | END")
twins("nor does a load there reach the code below", READ, "s_cbranch_scc1 1f | " .. TRAP .. "LOAD | 1: | USE | END")
twins("nor a write-back", "error:writeback-not-awaited", "s_cbranch_scc1 1f | " .. TRAP
  .. "buffer_wbl2 sc1 | 1: | global_atomic_add v0, v2, s[0:1] | END", "gfx942")
twins("but a branch may lead there", READ, "s_cbranch_scc1 1f | s_trap 2 | 1: | LOAD | {WAIT/} | USE | END")
twins("and so may a jump that is not followed", READ,
  "s_cbranch_scc1 1f | GO | 1: | s_trap 2 | LOAD | {WAIT/} | USE | END")
twins("a kernel that preloads its arguments starts after its trap", READ,
  "s_trap 2 | s_nop 0 | LOAD | {WAIT/} | USE | END")
tap.done()
