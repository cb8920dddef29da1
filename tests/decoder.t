-- The decoder and the assembly reader on hand-made input, damaged input and random bytes.
local decoding = require "decoding"
local lists = require "support.lists"
local tap = require "tap"

local function words(...)
  return decoding.hex({ ... }, select("#", ...) * 4)
end

local function decode(processor, hex)
  return decoding.machine(processor, 32, { hex })[1]
end

local function outcome(records)
  return ("%s at %s after %d"):format(records.result, records.fault, #records)
end

local NOP, END = 0xbf800000, 0xbf810000

-- A recorded sample, which needs no LLVM.
for _, case in ipairs {
  { "gfx600", "buffer_load_dword v1, v[2:3], s[4:7], 0 addr64 offset:8 glc", "buffer-load", 0xe030c008, 0x80010102 },
  { "gfx700", "s_load_dword s1, s[2:3], 0x100", "scalar-load", 0xc00082ff, 0x100 },
  { "gfx90a", "global_atomic_add v0, v[2:3], v4, off glc", "global-atomic-return", 0xdd098000, 0x007f0402 },
  { "gfx90a", "global_atomic_add v[2:3], v4, off", "global-atomic", 0xdd088000, 0x007f0402 },
  { "gfx940", "buffer_wbl2 sc0 sc1", "buffer_wbl2", 0xe0a0c000, 0 },
  { "gfx900", "s_waitcnt vmcnt(17) lgkmcnt(0)", "s_waitcnt", 0xbf8c4071 },
  { "gfx1100", "s_waitcnt vmcnt(0)", "s_waitcnt", 0xbf8903f7 },
  { "gfx1200", "global_inv scope:SCOPE_DEV", "global_inv", 0xee0ac07c, 0x00080000, 0 },
} do
  local records = decode(case[1], words(table.unpack(case, 4)))
  tap.is(("%s; %s; %s"):format(records[1].text, records[1].class, outcome(records)),
    ("%s; %s; whole at -1 after 1"):format(case[2], case[3]), case[1] .. " decodes " .. case[2])
end

do -- Cut-off and unknown instructions
  local code = words(NOP, 0x7e0002ff, 0x12345678)
  for size = 5, 11 do
    tap.is(outcome(decode("gfx900", code:sub(1, size * 2))), "truncated at 4 after 1", "cut off after byte " .. size)
  end
  tap.is(outcome(decode("gfx900", "")), "whole at -1 after 0", "no bytes are no instructions")
  local unknown = decode("gfx900", words(NOP, 0xbfff0000, END))
  tap.is(outcome(unknown) .. ": " .. unknown[2].class .. ", " .. unknown[2].text,
    "unknown at 4 after 3: unknown, .long 0xbfff0000", "an unknown opcode is class 0, and decoding goes on")
  local dot = words(0xd3a34000, 0x1c0e0501)
  tap.is(decode("gfx900", dot).result .. " " .. decode("gfx906", dot).result, "unknown whole",
    "processors of one instruction set differ in their opcodes")
end

do -- Branches, long branches and calls
  local function target(...) return decode("gfx900", words(...))[1].detail end
  tap.is(target(0xbf820002, 0x7e0002ff, 0, END), "2", "a branch skips an instruction with a literal")
  tap.is(target(0xbf820001, 0x7e0002ff, 0, END), "", "a branch into the middle of an instruction has no target")
  tap.is(target(0xbf820001, END), "", "a branch past the end has no target")
  tap.is(target(0xbf82fffe, END), "", "a branch before the start has no target")

  local GET_PC, SET_PC, SWAP_PC = 0xbe841c00, 0xbe801d04, 0xbe9e1e04
  local ADD, SUBTRACT, CARRY = 0x8004ff04, 0x8084ff04, 0x82058005
  local function transfer(...)
    local records = decode("gfx900", words(NOP, NOP, GET_PC, ...))
    local jump = lists.find(records, function(record) return record.text:find("^s_s%l+pc") end)
    return jump.detail .. "|" .. table.concat(records.transfers, ";")
  end
  tap.is(transfer(ADD, 20, CARRY, SET_PC, NOP, END), "7|", "a long branch forwards")
  tap.is(transfer(SUBTRACT, 8, CARRY, SET_PC), "1|", "a long branch backwards, as older compilers wrote it")
  tap.is(transfer(ADD, 400, CARRY, SET_PC), "|5 to 412 base 12 literal 16", "a tail call")
  tap.is(transfer(ADD, 0, CARRY, SET_PC), "|5 to 12 base 12 literal 16", "a tail call that awaits its relocation")
  tap.is(transfer(ADD, 0xfffffff4, CARRY, SET_PC), "|5 to 0 base 12 literal 16", "a tail call of the function itself")
  tap.is(transfer(ADD, 400, CARRY, 0xc0060102, 8, SWAP_PC), "|6 to 420 base 12 literal 16 table",
    "a call through a table")
  tap.is(transfer(ADD, 20, 0xbe840080, SET_PC, NOP, END), "|", "an overwritten address leads nowhere")
  tap.is(decode("gfx900", words(0xba9e0010)).transfers[1], "0 to 68 base 4 literal 0", "a direct call")
  tap.is(decode("gfx1250", words(0xbe804bff, 4, NOP, NOP))[1].detail, "2", "a long branch in one instruction")
  tap.is(decode("gfx1030", words(0xbbfd0003))[1].detail .. "|" .. decode("gfx1030", words(0xbb840003))[1].detail,
    "vscnt(3)|", "a wait whose count comes from a register promises nothing")
end

do -- Mnemonics
  local cases = {
    gfx900 = { known = "v_add_f32 V_ADD_F32_E32 v_add_f32_e64 v_add_f32_sdwa v_add_f32_dpp v_mad_f32_e64 v_mad_mix_f32",
      unknown = "v_add_f33 v_add v_mad_f32_sdwa v_mad_f32_e32 v_add_f32_e64_dpp global_load_b32 "
        .. "v_fma_mix_f32 s_nop_e64 _e32 buffer_inv s_waitcnt_vscnt v_add_f32_e32_e32" },
    gfx1100 = { known = "global_load_dword ds_read_b32 S_ANDN2_B32 v_add_f32_e64_dpp v_ffbh_u32_e32",
      unknown = "v_add_f32_sdwa s_wait_loadcnt v_mac_f32" },
    gfx941 = { known = "buffer_inv v_mfma_f32_4x4x1f32", unknown = "image_load" },
  }
  for _, processor in ipairs(lists.sorted_keys(cases)) do
    for _, kind in ipairs { "known", "unknown" } do
      local wrong = lists.filter(decoding.assembly(processor, 32, lists.words(cases[processor][kind])), function(record)
        return (record.class == "unknown") ~= (kind == "unknown")
      end)
      tap.is(table.concat(lists.pluck(wrong, "text"), " "), "", ("%s mnemonics on %s"):format(kind, processor))
    end
  end
end

-- Text as people and older compilers write it, beside the same as llvm-mc 22 prints it.
for _, case in ipairs {
  { "gfx900", "v_cndmask_b32 v0, v1, v2", "v_cndmask_b32_e32 v0, v1, v2, vcc" },
  { "gfx900", "v_cmp_eq_u32 v1, v2", "v_cmp_eq_u32_e32 vcc, v1, v2" },
  { "gfx900", "v_add_co_u32 v0, s[2:3], v1, v2", "v_add_co_u32_e64 v0, s[2:3], v1, v2" },
  { "gfx900", "V_MOV_B32 V1 , S[ 2 ]", "v_mov_b32_e32 v1, s2" },
  { "gfx900", "v_add_f32 v0, neg(abs(v1)), - | v2 |", "v_add_f32_e64 v0, -|v1|, -|v2|" },
  { "gfx900", "s_mov_b32 s0 /* a, b */, 8 + 0x10 - 1", "s_mov_b32 s0, 23" },
  { "gfx900", "s_mov_b32 s0, 1 + 1 << 4 | 3 ^ ~-8 % 5", "s_mov_b32 s0, 18" },
  { "gfx900", "s_load_dwordx2 [s0, s1], s[2+2:2+3] 4", "s_load_dwordx2 s[0:1], s[4:5], 0x4" },
  { "gfx900", "ds_read_b32 v0 v1 offset : 16", "ds_read_b32 v0, v1 offset:16" },
  { "gfx900", "buffer_load_dword v1, v2, s[0:3], 0 offen lds", "buffer_load_dword v2, s[0:3], 0 offen lds" },
  { "gfx90a", "v_accvgpr_write acc3, v1", "v_accvgpr_write_b32 a3, v1" },
  { "gfx1100", "v_add_f16_e64 v0, v1, v2 op_sel:[0,1,1]", "v_add_f16_e64 v0.h, v1.l, v2.h op_sel:[0,1,1]" },
  { "gfx1100", "global_load_dword v0, v1, s[2:3] offset:-8", "global_load_b32 v0, v1, s[2:3] offset:-8" },
} do
  local records = decoding.assembly(case[1], 32, { case[2], case[3] })
  tap.is(records[1].operands, records[2].operands:find("offsets") and records[2].operands, case[2])
end

-- Registers as FIRST+COUNT:FLAGS and the window, in the numbering of verifier/target/instruction.h.
for _, case in ipairs {
  { "gfx900", "ds_read2st64_b32 v[0:1], v2 offset0:1 offset1:3", "256+2:w4 258+1:ra1 offsets=256,768" },
  { "gfx600", "s_load_dword s1, s[2:3], 0x10", "1+1:w0 2+2:ra0 offsets=64,0" },
  { "gfx900", "ds_read_u16_d16_hi v0, v1 offset:size", "256+1:wh4 257+1:ra1 offsets=0,0?" },
  { "gfx1250", "v_fmamk_f32 v0 /*v256*/, v1, 0x10, v2", "256+1:w4 257+1:r1 16+0:rc0 258+1:r3 offsets=0,0" },
  { "gfx900", "v_mov_b32 v[base+1], 0", "unreadable" },
  { "gfx900", "v_mov_b32 v256, 0", "unreadable" },
  { "gfx900", "global_load_dwordx2 v[1:0], v[2:3], off", "unreadable" },
} do
  local operands = decoding.assembly(case[1], 32, { case[2] })[1].operands
  tap.is(operands:gsub("%S+:ri0 ", ""):gsub(" alu=.*", ""), case[3], "the operands of " .. case[2])
end

-- Under ASan, or else valgrind where there is one, a read past the end of the bytes fails the run.
local function survives(processor, mode, text)
  local command = { tap.BUILD .. "/harness/decode", processor, "64", mode, tap.write(tap.scratch("random"), text) }
  if not tap.SANITIZED and processor == "gfx1030" and tap.can("a run under valgrind", "valgrind") then
    command = lists.append({ "valgrind", "--quiet", "--error-exitcode=9", "--partial-loads-ok=no" }, command)
  end
  local run = tap.run(command)
  tap.ok(run.status == 0, ("%s survives random %s"):format(processor, mode), run.err)
  return run.out
end

math.randomseed(7)
local PIECES = lists.words [==[v1 s[ v[ [ ] : , , - | ( ) neg( :: 0x 1.5 off vcc_ ttmp op_sel:[ offset: /**/ a 255 .h
  v[0:3] v_dual_mov_b32]==]
local MNEMONICS = lists.words [[v_add_f16 v_dual_mov_b32 v_cndmask_b32 image_sample buffer_load_dword s_load_dword exp
  s_nop]]
for _, processor in ipairs { "gfx600", "gfx950", "gfx1030", "gfx1100", "gfx1250" } do
  local functions, lines = {}, { "f:" }
  for index = 1, 1500 do
    functions[index] = ("."):rep(math.random(0, 40)):gsub(".", function()
      return ("%02x"):format(math.random(0, 255))
    end)
    lines[index + 1] = MNEMONICS[math.random(#MNEMONICS)] .. " " .. ("."):rep(math.random(0, 12)):gsub(".", function()
      return PIECES[math.random(#PIECES)] .. (" "):rep(math.random(0, 1))
    end)
  end
  lines[#lines + 1] = "image_sample v0, [" .. ("v1, "):rep(100) .. "v1], s[0:7], " .. ("v1, "):rep(100)
  survives(processor, "text", table.concat(lines, "\n") .. "\n")
  local index, position, faults = 1, 0, 0
  for line in survives(processor, "hex", table.concat(functions, "\n") .. "\n"):gmatch("[^\n]+") do
    local offset, length = line:match("^(%d+)\t(%d+)")
    if offset then
      faults, position = faults + (tonumber(offset) == position and 0 or 1), position + length
    elseif line:find("^=") then
      local size = #functions[index] // 2
      local sound = line:find("whole") and position == size or line:find("unknown") and position <= size
        or line:find("truncated " .. position .. " ") and position < size
      index, position, faults = index + 1, 0, faults + (sound and 0 or 1)
    end
  end
  tap.is(faults .. " of " .. index - 1, "0 of 1500",
    processor .. " tiles random bytes with records, and none reaches past the end")
end
tap.done()
