-- The register rules where they depend on a feature, a mode or a symbolic operand, as text and as objects.
local checking = require "checking"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llvm-mc-22", "llc-22")

local READ, WRITE = "error:early-register-read", "error:early-register-write"
local MAYBE_READ, MAYBE_WRITE = "warning:early-register-read", "warning:early-register-write"
local REPLAY, MAYBE_REPLAY = "error:replay-hazard", "warning:replay-hazard"
local groups = {}

-- `target` is a target ID. `directive` goes into the kernel's descriptor; with `false` the code is a function.
local function case(target, name, expect, code, directive)
  groups[target] = groups[target] or {}
  table.insert(groups[target], { name = name, expect = expect, code = code, directive = directive })
end

-- In {sound/weak} the twins differ.
local function twins(target, name, expect, code, directive)
  case(target, name, "", (code:gsub("{(.-)/.-}", "%1")), directive)
  case(target, name .. ": weakened", expect, (code:gsub("{.-/(.-)}", "%1")), directive)
end

local LOAD, USE = "global_load_dword v1, v[20:21], off | ", " | v_mov_b32 v9, v1"
for _, target in ipairs { "gfx942", "gfx950" } do
  twins(target, "an invalidate counts among the loads", READ, LOAD .. "buffer_inv sc1 | s_waitcnt vmcnt({1/2})" .. USE)
end
twins("gfx90a", "but none is known to here", READ, LOAD .. "buffer_invl2 | s_waitcnt vmcnt({0/1})" .. USE)

for _, target in ipairs { "gfx700", "gfx900", "gfx1030" } do
  twins(target, "GDS returns in order, apart from LDS", WRITE, "ds_read_b32 v1, v2 gds | ds_read_b32 v1, v3 {gds/}")
end

local KINDS = {
  gfx600 = { { "mrt0", "mrtz" }, { "pos0", "pos3" }, { "param0", "param31" } },
  gfx1030 = { { "mrt7", "null" }, { "pos0", "pos4" }, { "param0", "param31" }, { "prim", "prim" } },
  gfx1200 = { { "mrt0", "mrtz" }, { "pos0", "pos4" }, { "prim", "prim" }, { "dual_src_blend0", "dual_src_blend1" } },
}
for target, kinds in pairs(KINDS) do
  local wait = target == "gfx1200" and "s_wait_expcnt 1" or "s_waitcnt expcnt(1)"
  for _, first in ipairs(kinds) do
    for _, second in ipairs(kinds) do
      case(target, ("export to %s, then to %s"):format(first[1], second[2]), first == second and "" or WRITE,
        ("exp %s v1, off, off, off | exp %s v2, off, off, off | %s | v_mov_b32 v1, 0")
          :format(first[1], second[2], wait))
    end
  end
end

twins("gfx1030", "an export as numbers", WRITE,
  "exp pos0 v1, off, off, off | .long 0xf8000{0d/20}1, 2 | s_waitcnt expcnt(1) | v_mov_b32 v1, 0")

local function sample(suffix, register)
  local address = suffix == "_lz" and "v4" or "v[4:5]"
  return ("image_sample%s %s, %s, s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_1D | "):format(suffix, register, address)
end
for target, expect in pairs { gfx1100 = "", gfx1150 = WRITE, gfx1152 = WRITE, gfx1153 = "" } do
  case(target, "a point sample after another sample", expect, sample("_b", "v1") .. sample("_lz", "v1"))
  case(target, "and before one", expect, sample("_l", "v1") .. sample("_b", "v1"))
end
case("gfx1150", "other samples write in order", "", sample("_b", "v1") .. sample("_b", "v1"))
twins("gfx1150", "point samples still count in order", READ,
  sample("_lz", "v1") .. sample("_lz", "v2") .. "s_waitcnt vmcnt({1/2})" .. USE)

local SEPARATE = ".amdhsa_memory_ordered 0"
for _, target in ipairs { "gfx1030", "gfx1150" } do
  local after_load = sample("_lz", "v1") .. "global_load_dword v2, v[20:21], off | s_waitcnt vmcnt(1)" .. USE
  case(target, "samples and loads share an order", "", after_load)
  case(target, "unless the descriptor parts them", READ, after_load, SEPARATE)
  twins(target, "a load then has no younger sample", READ,
    LOAD .. sample("_b", "v2") .. "s_waitcnt vmcnt({0/1})" .. USE, SEPARATE)
  twins(target, "and samples keep their own order", READ,
    sample("_lz", "v1") .. sample("_b", "v2") .. "s_waitcnt vmcnt({1/2})" .. USE, SEPARATE)
end

local LOW = "global_load_short_d16 v1, v[20:21], off | "
for target, expect in pairs {
  ["gfx942:sramecc+"] = READ, ["gfx906:sramecc+:xnack-"] = READ, gfx1250 = READ, gfx942 = MAYBE_READ,
  ["gfx942:sramecc-"] = "", gfx900 = "",
} do
  case(target, "with ECC a load fills both halves", expect, LOW .. "ds_write_b16_d16_hi v4, v1")
end
twins("gfx942:sramecc+", "so the other half is not written meanwhile", WRITE,
  "ds_read_u16_d16 v1, v4 | {s_waitcnt lgkmcnt(0)/} | v_fma_mixhi_f16 v1, v2, v3, v4")
case("gfx942", "a doubtful fault hides no sure one", MAYBE_READ .. " " .. READ,
  LOW .. "ds_write_b16_d16_hi v4, v1" .. USE)

local SCALAR, BRANCH = "s_load_dword s4, s[0:1], 0 | ", " | s_cbranch_vccnz 1f | 1:"
local COMPARE, AWAIT = "v_cmp_eq_u32 vcc, v0, v1 | ", "s_waitcnt lgkmcnt(0) | "
for _, target in ipairs { "gfx600", "gfx700" } do
  twins(target, "a scalar load spoils vccz", READ, COMPARE .. SCALAR .. AWAIT .. "{s_mov_b64 vcc, vcc/}" .. BRANCH)
  twins(target, "also after a write of vcc", READ, SCALAR .. "{" .. AWAIT .. "/}" .. COMPARE .. AWAIT .. BRANCH)
end
twins("gfx700", "half of vcc does not mend it", READ,
  SCALAR .. AWAIT .. "{s_mov_b64 vcc, 0/s_mov_b32 vcc_lo, 0}" .. BRANCH)
twins("gfx700", "round a loop", READ,
  "2: | {" .. AWAIT .. "/}" .. COMPARE .. BRANCH .. " | " .. AWAIT .. SCALAR .. "s_cbranch_scc0 2b")
case("gfx700", "an LDS read does no harm", "", COMPARE .. "ds_read_b32 v2, v3" .. BRANCH)
case("gfx803", "nor does a scalar load later on", "", COMPARE .. SCALAR .. BRANCH)

local STORE, CLOBBER = "global_store_b32 v[20:21], v1, off | ", " | v_mov_b32 v1, 0"
local function set_mode(field, value) return ("s_setreg_imm32_b32 %s, %s | "):format(field, value) end
local MULTI, SINGLE = set_mode("hwreg(HW_REG_WAVE_MODE, 25, 1)", 1), set_mode("hwreg(HW_REG_WAVE_MODE, 25, 1)", 0)
twins("gfx1250", "a kernel starts with single groups", WRITE, "{/" .. MULTI .. "}" .. STORE .. CLOBBER)
twins("gfx1250", "and may go back to them", WRITE, MULTI .. "{" .. SINGLE .. "/}" .. STORE .. CLOBBER)
twins("gfx1250", "the mode holds from where it is set", WRITE,
  STORE .. CLOBBER .. " | " .. MULTI .. "{/" .. STORE .. "}" .. CLOBBER)
twins("gfx1250", "on any path", WRITE,
  "s_cbranch_scc0 1f | " .. MULTI .. "{" .. SINGLE .. "/} 1: | " .. STORE .. CLOBBER)
twins("gfx1250", "round a loop too", WRITE,
  "1: | " .. STORE .. CLOBBER .. " | " .. MULTI .. "{" .. SINGLE .. "/} s_cbranch_scc0 1b")
twins("gfx1250", "all of the register", WRITE, set_mode("hwreg(HW_REG_MODE)", "1 << {24/25}") .. STORE .. CLOBBER)
twins("gfx1250", "a field of it", WRITE, set_mode("hwreg(1, 22, {3/4})", 15) .. STORE .. CLOBBER)
twins("gfx1250", "a field as a number", WRITE, set_mode("0x64{2/1}", 1) .. STORE .. CLOBBER)
case("gfx1250", "a field by its members", WRITE, set_mode("{offset: 25, id: 1, size: 1}", 1) .. STORE .. CLOBBER)
twins("gfx1250", "an instruction as numbers", WRITE, ".long 0xb9800641, {0/1} | " .. STORE .. CLOBBER)
twins("gfx1250", "another register", WRITE,
  set_mode("hwreg(HW_REG_WAVE_{STATUS/MODE}, 25, 1)", 1) .. STORE .. CLOBBER)
twins("gfx1250", "a value that is not known", MAYBE_WRITE,
  "{s_getreg_b32 s4, hwreg(HW_REG_MODE)/s_setreg_b32 hwreg(HW_REG_MODE), s4} | " .. STORE .. CLOBBER)
twins("gfx1250", "a function is built for many groups", WRITE, "s_wait_loadcnt_dscnt 0 | s_wait_kmcnt 0 | " .. STORE
  .. "{s_wait_xcnt 0/}" .. CLOBBER .. " | s_set_pc_i64 s[30:31]", false)
case("gfx1250:xnack-", "with XNACK off nothing is replayed", "", MULTI .. STORE .. CLOBBER)
twins("gfx1250", "in one group a flat load keeps off the sources", WRITE,
  STORE .. "{global_load_b32 v1, v[2:3], off/flat_load_b32 v1, v[2:3]}")
twins("gfx1250", "and so does a scalar load", WRITE,
  "s_load_b32 s4, s[0:1], 0 | {s_nop 0/} | s_load_b32 s0, s[2:3], 0")

local ATOMIC = " | global_atomic_add_u32 v[22:23], v2, off"
for _, atomic in ipairs { ATOMIC, " | flat_atomic_swap_b32 v3, v[22:23], v2 th:TH_ATOMIC_RETURN",
  " | buffer_atomic_add_f32 v2, off, s[0:3], null" } do
  twins("gfx1250", "no replay may reach " .. atomic:match("[%w_]+"), REPLAY, STORE .. "{s_wait_xcnt 0/}" .. atomic)
end
twins("gfx1250", "a wait for the load will do", REPLAY, MULTI .. LOAD .. "s_wait_{load/ds}cnt 0" .. ATOMIC)
twins("gfx1250", "as will the end of a single group", REPLAY, "{/" .. MULTI .. "}" .. STORE .. "v_nop" .. ATOMIC)
twins("gfx1250", "atomics may follow each other", REPLAY, MULTI .. ATOMIC .. " | {/" .. STORE .. "}" .. ATOMIC)
twins("gfx1250", "an atomic on another path hides no store", REPLAY,
  MULTI .. "s_cbranch_scc0 1f | " .. ATOMIC .. " | s_branch 2f | 1: | " .. STORE .. "{s_wait_xcnt 0/} | 2:" .. ATOMIC)
case("gfx1200", "gfx12 has no replay", "", STORE .. ATOMIC)

twins("gfx1250", "a wide load keeps its address", MAYBE_REPLAY, "s_load_b256 s[{4:11/0:7}], s[0:1], 0")
twins("gfx1250", "unless the arguments' alignment keeps it in one page", MAYBE_REPLAY,
  "s_load_b128 s[0:3], s[0:1], {16/8}")
local CLAUSE = SCALAR .. "{s_nop 0/} | s_load_dwordx2 s[0:1], s[2:3], 0"
twins("gfx942:xnack+", "a clause keeps its addresses", REPLAY, CLAUSE)
twins("gfx942:xnack+", "those of its first load too", REPLAY,
  "s_load_dword s2, s[2:3], 0 | {s_nop 0/} | " .. SCALAR)
twins("gfx942:xnack+", "however long it is", REPLAY,
  "s_load_dwordx16 s[8:23], s[0:1], 0 | s_load_dword s5, s[2:3], s70 | " .. SCALAR
  .. "s_load_dwordx4 s[{72:75/68:71}], s[0:1], 0 | s_load_dword s6, s[0:1], 0 | s_waitcnt lgkmcnt(0)")
local BETWEEN = ("5 6 7 8 9 10 11 "):gsub("%d+", "s_load_dword s%0, s[2:3], 0 |")
twins("gfx90a:xnack+", "and further back than llc looks", REPLAY,
  SCALAR .. BETWEEN .. "{s_nop 0/} | s_load_dword s0, s[2:3], 0")
twins("gfx1010", "where XNACK may be on", MAYBE_REPLAY, CLAUSE)
for _, target in ipairs { "gfx942:xnack-", "gfx1030" } do
  case(target, "but not where it is off", "", (CLAUSE:gsub("{.-}", "")))
end

local function assemble(target, path)
  local processor, object = target:match("^[^:]*"), path:gsub("%.s$", ".o")
  local attributes = target:sub(#processor + 1):gsub(":(%a+)([+-])", "%2%1,")
  local result = tap.run { "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=" .. processor, "-mattr=" .. attributes,
    "-filetype=obj", path, "-o", object }
  assert(result.status == 0, result.err)
  return object
end

local function kernel(target, name, code, directive)
  return (checking.kernel(target:match("^[^:]*"), name, code .. " | s_endpgm"):gsub("%.end_amdhsa_kernel",
    (directive or "") .. "\n%0"))
end

local function verdicts(path)
  local result = tap.fenceline_json("check", path)
  assert(#result.json.refused == 0, result.err)
  local by_function = select(2, lists.group(result.json.findings, function(finding) return finding["function"] end))
  return function(name)
    local words = lists.map(by_function[name] or {}, function(found) return found.severity .. ":" .. found.rule end)
    return table.concat(words, " ")
  end
end

for _, target in ipairs(lists.sorted_keys(groups)) do
  local path = checking.source(target, table.concat(lists.map(groups[target], function(each, index)
    return each.directive == false and checking.func("case" .. index, each.code)
      or kernel(target, "case" .. index, each.code, each.directive)
  end)))
  local text, object = verdicts(path), verdicts(assemble(target, path))
  for index, each in ipairs(groups[target]) do
    tap.is(text("case" .. index) .. " / " .. object("case" .. index), each.expect .. " / " .. each.expect,
      target .. ": " .. each.name)
  end
end

-- Modes, and what a kernel passes on to the functions that it calls.
local function callee(code)
  return checking.func("f", "s_waitcnt 0 | " .. code .. " | s_waitcnt 0 | s_setpc_b64 s[30:31]")
end
local CALL = "s_getpc_b64 s[4:5] | s_add_u32 s4, s4, f@rel32@lo+4 | s_addc_u32 s5, s5, f@rel32@hi+12 | "
  .. "s_swappc_b64 s[30:31], s[4:5]"
local function caller(name, directive) return kernel("gfx942", name, CALL, directive) end
local FLAT, SPLIT = "flat_load_dword v1, v[20:21] | ", ".amdhsa_tg_split 1"
local FOR_SPLIT = callee(FLAT .. "s_waitcnt vmcnt(0)" .. USE)
checking.both("gfx942", FOR_SPLIT, MAYBE_READ, "a fault of the assumed mode alone is a warning")
tap.has(select(2, checking.verdict(checking.source("gfx942", FOR_SPLIT))).json.findings[1].message,
  "assumes notgsplit mode, since no kernel of the file settles it: give the mode with --mode", "that names --mode")
checking.both("gfx942", FOR_SPLIT, "", "--mode clears it", "--mode", "tgsplit")
checking.both("gfx942", FOR_SPLIT, READ, "or confirms it", "--mode", "notgsplit")
checking.both("gfx942", callee(FLAT .. USE), READ, "a fault of every mode is an error")
checking.both("gfx942", FOR_SPLIT .. caller("k", SPLIT), "", "a caller gives the mode")
checking.both("gfx942", FOR_SPLIT .. caller("k", SPLIT) .. caller("l"), READ, "and each caller's must be served")
checking.both("gfx942", FOR_SPLIT .. kernel("gfx942", "k", "s_nop 0", SPLIT), "", "else the file's kernels give it")
checking.both("gfx942", FOR_SPLIT .. kernel("gfx942", "k", "s_nop 0", SPLIT) .. kernel("gfx942", "l", "s_nop 0"),
  MAYBE_READ, "if they agree")
local SAMPLER = callee(sample("_lz", "v1") .. "global_load_dword v2, v[20:21], off | s_waitcnt vmcnt(1)" .. USE)
checking.both("gfx1030", SAMPLER .. kernel("gfx1030", "k", CALL), "", "a callee's samples keep order with loads")
checking.both("gfx1030", SAMPLER .. kernel("gfx1030", "k", CALL, SEPARATE), READ, "unless its kernel parts them")

-- The assembler, where a file needs it, is given the features too.
for target, expect in pairs { ["gfx942:sramecc+"] = READ, ["gfx942:sramecc-"] = "" } do
  local code = kernel(target, "k", ".rept 1 | " .. LOW .. ".endr | ds_write_b16_d16_hi v4, v1")
  tap.is(checking.verdict(checking.source(target, code)), expect, target .. ": source with a macro")
end

-- Notes.
local function notes(target, code, expected, name, directive)
  checking.both(target, kernel(target, "k", code, directive), expected, name, "--advice")
end
local LDS = ".amdhsa_group_segment_fixed_size 64"
notes("gfx803", FLAT .. "s_waitcnt vmcnt(0)" .. USE, "note:flat-may-reach-lds", "a flat load may reach LDS", LDS)
notes("gfx803", FLAT .. "s_waitcnt vmcnt(0) lgkmcnt(0)" .. USE, "", "unless it is awaited there too", LDS)
notes("gfx803", FLAT .. "s_waitcnt vmcnt(0)" .. USE, "", "or the kernel has none")
notes("gfx942", "s_load_dwordx8 s[0:7], s[0:1], 0", "note:replay-hazard", "a lone load may span two pages")
notes("gfx942", "s_load_dword s0, s[0:1], 0", "", "but not one of a single word")
notes("gfx942", "buffer_inv sc1 | s_waitcnt vmcnt(0) | " .. LOAD, "", "a wait for an invalidate is not needless")
local bare = tap.write(tap.scratch("bare.s"), "s_load_dword s4, s[0:1], 0\ns_load_dword s0, s[0:1], 4\ns_endpgm\n")
tap.is(checking.verdict("--advice", "--target", "gfx900", bare), "note:replay-hazard",
  "text with no target ID does not claim to serve XNACK")

-- llc's own waits and breaks of clauses are enough.
local module = tap.write(tap.scratch("loads.ll"), [[
define amdgpu_kernel void @k(ptr addrspace(4) %p, ptr addrspace(1) %q, <8 x i32> %wide, i32 %n) {
  %a = load ptr addrspace(4), ptr addrspace(4) %p
  %next = getelementptr i64, ptr addrspace(4) %p, i32 9
  %b = load ptr addrspace(4), ptr addrspace(4) %next
  %x = load <8 x i32>, ptr addrspace(4) %a, align 32
  %y = load <8 x i32>, ptr addrspace(4) %b, align 4
  %sum = add <8 x i32> %x, %y
  %all = add <8 x i32> %sum, %wide
  store <8 x i32> %all, ptr addrspace(1) %q
  %old = atomicrmw xchg ptr addrspace(1) %q, i32 %n monotonic
  %f = bitcast i32 %n to float
  %skips = fcmp oeq float %f, 0.0
  %late = load volatile i32, ptr addrspace(4) %p
  br i1 %skips, label %end, label %more
more:
  store i32 %late, ptr addrspace(1) %q
  br label %end
end:
  ret void
}
]])
for _, processor in ipairs { "gfx700", "gfx810", "gfx900", "gfx942", "gfx1010", "gfx1250" } do
  local output = tap.scratch(processor .. ".s")
  local result = tap.run { "llc-22", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=" .. processor, module, "-o", output }
  tap.is(result.err .. checking.verdict(output), "", "llc is silent on " .. processor)
end
tap.done()
