-- The register rules where m0 is added to a register's number; as text and as objects.
local checking = require "checking"
local tap = require "tap"

tap.needs("llvm-mc-22", "llc-22")

local READ, WRITE, LIKELY = "error:early-register-read", "error:early-register-write", "warning:early-register-read"

local function old(code) return "global_load_dword v6, v0, s[0:1] | " .. code .. " | s_set_gpr_idx_off | s_endpgm" end
local function new(code) return "global_load_b32 v6, v0, s[0:1] | " .. code .. " | s_endpgm" end

for _, case in ipairs {
  { "a constant index", READ, "s_set_gpr_idx_on {1/2}, gpr_idx(SRC0) | v_mov_b32 v3, v4" },
  { "the named register is not the one that is read", READ,
    "s_set_gpr_idx_on {1/0}, gpr_idx(SRC0) | v_mov_b32 v3, v6" },
  { "an index in a register", READ,
    "s_mov_b32 s4, {0/1} | s_add_u32 s4, s4, 1 | s_set_gpr_idx_on s4, 1 | v_mov_b32 v3, v4" },
  { "the mode says which source", READ, "s_set_gpr_idx_on 2, gpr_idx({SRC0/SRC0,SRC1}) | v_add_u32 v3, v1, v4" },
  { "or the result", WRITE, "s_set_gpr_idx_on 2, gpr_idx({SRC2/DST}) | v_mov_b32 v4, 0" },
  { "the index changes", READ, "s_set_gpr_idx_on 1, gpr_idx(SRC0) | s_set_gpr_idx_idx {3/2} | v_mov_b32 v3, v4" },
  { "the mode changes", READ,
    "s_set_gpr_idx_on 2, gpr_idx(DST) | s_set_gpr_idx_mode gpr_idx({SRC1/SRC0}) | v_mov_b32 v1, v4" },
  { "m0 is written", READ, "s_set_gpr_idx_on 0, gpr_idx(DST) | s_mov_b32 m0, {0x1001/0x1002} | v_mov_b32 v1, v4" },
  { "indexing ends", READ, "s_set_gpr_idx_on 2, gpr_idx(SRC0) | {s_set_gpr_idx_off/} | v_mov_b32 v3, v4" },
  { "it lasts across a branch", READ,
    "s_set_gpr_idx_on {1/2}, gpr_idx(SRC0) | s_cbranch_scc1 1f | s_nop 0 | 1: | v_mov_b32 v3, v4" },
  { "an unknown index", LIKELY, "{s_waitcnt vmcnt(0)/} | s_set_gpr_idx_on s4, gpr_idx(SRC0) | v_mov_b32 v3, v4" },
  { "a bounded one", LIKELY, "s_and_b32 s4, s4, {1/3} | s_set_gpr_idx_on s4, gpr_idx(SRC0) | v_mov_b32 v3, v4" },
  { "no index leads downwards", LIKELY, "s_set_gpr_idx_on s4, gpr_idx(SRC0) | v_mov_b32 v3, v{7/5}" },
} do
  checking.twins("gfx942", case[1], case[2], old(case[3]))
end

for _, case in ipairs {
  { "a move from an index", READ, "s_mov_b32 m0, {1/2} | v_movrels_b32 v3, v4" },
  { "a move to an index", WRITE, "s_mov_b32 m0, {1/2} | v_movreld_b32 v4, v3" },
  { "one index for both", WRITE, "s_mov_b32 m0, {1/2} | v_movrelsd_b32 v4, v1" },
  { "an index for each", READ, "s_mov_b32 m0, {0x20001/0x10002} | v_movrelsd_2_b32 v1, v4" },
  { "a swap", READ, "s_mov_b32 m0, {0x10002/0x20001} | v_swaprel_b32 v4, v1" },
  { "scalar registers", READ, "s_load_b32 s9, s[0:1], 0 | s_mov_b32 m0, {4/5} | s_movrels_b32 s3, s4" },
  { "an index that differs by path", LIKELY,
    "s_mov_b32 m0, 0 | s_cbranch_scc1 1f | s_mov_b32 m0, {1/2} | 1: | v_movrels_b32 v3, v4" },
} do
  checking.twins("gfx1100", case[1], case[2], new(case[3]))
end

local BESIDE = checking.kernel("gfx1100", "k",
  new "s_mov_b32 m0, s4 | v_movrels_b32 v3, v4 | s_waitcnt vmcnt(0) | v_mov_b32 v9, v6")
checking.both("gfx1100", BESIDE, "", "a result that is read by name is taken to lie outside the array")
checking.both("gfx1100", BESIDE, "note:early-register-read", "which is a note", "--advice")

checking.both("gfx1100", checking.kernel("gfx1100", "k",
  new "s_mov_b32 m0, s4 | v_movrels_b32 v3, v4 | s_waitcnt vmcnt(0) | v_movrels_b32 v9, v2"), "",
  "and so is one that a later index can reach")

local IR = tap.write(tap.scratch("arrays.ll"), [[
define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %i, i32 %j) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at_p = getelementptr <16 x float>, ptr addrspace(1) %p, i32 %id
  %at_q = getelementptr <16 x float>, ptr addrspace(1) %q, i32 %id
  %a = load <16 x float>, ptr addrspace(1) %at_p
  %b = load <16 x float>, ptr addrspace(1) %at_q
  %x = extractelement <16 x float> %a, i32 %i
  %y = extractelement <16 x float> %b, i32 %j
  %sum = fadd float %x, %y
  store float %sum, ptr addrspace(1) %at_p
  ret void
}
]])
for _, target in ipairs { "gfx803", "gfx942", "gfx1100" } do
  local text = tap.run { "llc-22", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=" .. target, IR, "-o", "-" }.out
  assert(text:find "movrels" or text:find "gpr_idx")
  tap.is(checking.verdict(tap.write(tap.scratch("arrays.s"), text), "--skip", "races"), "",
    "compiled arrays on " .. target)
end
tap.done()
