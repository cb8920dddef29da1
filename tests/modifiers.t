-- A misspelt modifier leaves its function unchecked, and the table of the others agrees with llvm-mc.
local checking = require "checking"
local tap = require "tap"

tap.needs("llvm-mc-22")

for _, case in ipairs {
  { "gfx942", "global_store_dword v0, v1, s[0:1] scl", "scl" }, { "gfx942", "buffer_wbl2 s1c", "s1c" },
  { "gfx942", "global_load_dword v0, v[0:1], off, ntt", "ntt" }, { "gfx900", "ds_read_b32 v0, v1 ofset:4", "ofset" },
  { "gfx900", "s_load_dword s0, s[0:1], 0 gcl", "gcl" }, { "gfx900", "v_add_f32_e64 v0, v1, v2 clmap", "clmap" },
  { "gfx900", "buffer_load_dword v0, v1, s[0:3], 0 offen glc:1", "glc" },
  { "gfx1200", "global_inv scope:SCOPE_DEVICE", "scope:SCOPE_DEVICE" }, { "gfx1200", "global_wb scop:SCOPE_SYS",
    "scop" },
} do
  local verdict, result = checking.verdict(checking.source(case[1], checking.func("k", case[2] .. " | s_endpgm")))
  tap.has(verdict .. " " .. ((result.json.findings[1] or {}).message or ""),
    ("unchecked:unreadable-code the modifier '%s' is unknown"):format(case[3]), case[2])
end

local WMMA = "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[40:47], v1, v2"
local REAL = {
  gfx700 = { "buffer_load_dword v0, v[0:1], s[0:3], 0 addr64 noglc noslc" },
  gfx803 = { "image_load v[0:1], v2, s[0:7] dmask:1 unorm r128 tfe lwe da d16",
    "exp mrt0 v0, v0, off, off done compr vm" },
  gfx900 = {
    "tbuffer_load_format_x v0, v[0:1], s[0:3], dfmt:1, nfmt:2, 0 idxen offen offset:4",
      "flat_load_dword v0, v[0:1] inst_offset:4",
    "tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT]",
    "ds_read2_b32 v[0:1], v2 offset0:1 offset1 : 2", "ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,16)",
    "v_interp_p1ll_f16 v0, v1, attr0.x high", "v_add_f32 v0, -|v1|, v2 clamp mul:2", "v_add_f32 v0 v1 v2 div:2",
    "v_pk_add_f16 v0, v1, v2 op_sel:[0,1] op_sel_hi:[1,0] neg_lo:[1,0] neg_hi:[0,1]",
    "v_add_f32_sdwa v0, v1, v2 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_0 src1_sel:DWORD",
    "v_mov_b32 v0, v1 quad_perm:[0,1,2,3] row_mask:0xf bank_mask:0xf bound_ctrl:0", "s_mov_b32 s0, elsewhere",
    "s_add_u32 s0, s0, f@rel32@lo+4", "n = 4\nds_read_b32 v0, v1 offset:n + n * 2", "s_load_dword s0, s[0:1], n glc",
  },
  gfx90a = { "v_mov_b32 v0, v1 row_newbcast:1", "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3] cbsz:1 abid:1 blgp:1" },
  gfx950 = { "v_mfma_f64_4x4x4_4b_f64 v[0:1], v[2:3], v[4:5], v[6:7] neg:[1,0,0]",
    "v_bitop3_b32 v0, v1, v2, v3 bitop3:0x12" },
  gfx1030 = {
    "image_load v0, v1, s[0:7] dmask:1 dim:SQ_RSRC_IMG_1D a16", "v_mov_b32 v0, v1 dpp8:[0,1,2,3,4,5,6,7] fi:1",
    "v_mov_b32 v0, v1 row_share:1", "v_mov_b32 v0, v1 row_xmask:1",
  },
  gfx1100 = {
    "exp pos0 v0, v0, v0, v0 row_en", "v_interp_p10_f32 v0, v1, v2, v3 wait_exp:1",
      "lds_param_load v0, attr0.x wait_vdst:1",
    "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2", "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT)",
  },
  gfx1200 = {
    "ds_param_load v0, attr0.x wait_va_vdst:1 wait_vm_vsrc:1", "v_cvt_f32_fp8_e64 v0, v1 byte_sel:1",
    "v_swmmac_f32_16x16x32_f16 v[12:19], v[0:3], v[4:11], v20 index_key:1",
  },
  gfx1250 = {
    "global_load_b32 v0, v1, s[0:1] scale_offset nv", "v_cvt_scale_pk8_f16_fp8 v[0:3], v[4:5], v6 scale_sel:1",
    WMMA .. " matrix_a_fmt:MATRIX_FMT_BF8 matrix_b_fmt:MATRIX_FMT_BF8 matrix_a_scale:MATRIX_SCALE_ROW1 "
      .. "matrix_b_scale:MATRIX_SCALE_ROW1 matrix_a_scale_fmt:MATRIX_SCALE_FMT_E8 "
      .. "matrix_b_scale_fmt:MATRIX_SCALE_FMT_E8 matrix_a_reuse matrix_b_reuse",
  },
}
for control in ("row_mirror row_half_mirror row_shl:1 row_shr:1 row_ror:1 row_bcast:15 wave_shl:1 wave_shr:1 "
  .. "wave_rol:1 wave_ror:1"):gmatch "%S+" do table.insert(REAL.gfx900, "v_mov_b32 v0, v1 " .. control) end

local used = ""
for target, lines in pairs(REAL) do
  local path = checking.source(target, table.concat(lines, "\n") .. "\ns_endpgm\n")
  local printed = tap.run { "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=" .. target, path }
  local verdicts = checking.verdict(path) .. checking.verdict(tap.write(tap.scratch "printed.s", printed.out))
  tap.ok(printed.status == 0 and not verdicts:find "unchecked" and not verdicts:find "refused"
    and not verdicts:find "cache%-bits",
    target .. ": what llvm-mc takes and prints is known", printed.err .. verdicts)
  used = used .. " " .. table.concat(lines, " "):gsub(" :", ":") .. " "
end
local untried = {}
for row in tap.read "tables/instructions/other-modifiers.csv":match "\nkind,modifiers\n(.*)":gmatch ",([^\n]*)" do
  for word in row:gmatch "%S+" do
    if not used:find(" " .. word .. (word:find ":$" and "" or " "), 1, true) then untried[#untried + 1] = word end
  end
end
tap.is(table.concat(untried, " "), "", "every word of the table was shown to llvm-mc")
tap.done()
