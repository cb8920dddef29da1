-- What debuggers, analysers and other compilers print; data as instructions; and telling code from prose.
local checking = require "checking"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llvm-mc-22")

-- The load is awaited on the path through the first branch only if @ is 0. The use is the last row but one.
local CODE = {
  "global_load_dword v1, v0, s[0:1]", "v_and_b32_e32 v2, 0x3ff, v0", "s_cbranch_scc1 .L1", "s_waitcnt vmcnt(0)",
  "s_branch .L2", ".L1:", "s_waitcnt vmcnt(@)", ".L2:", "global_store_dword v0, v1, s[2:3]", "s_endpgm",
}

-- Each row has its `text`, with a branch by label; the `distance` form of it; its `offset` and its `words`.
local function assemble(count)
  local FIRST_WORD = 0xdc508000
  local path = checking.source("gfx942", table.concat(CODE, "\n"):gsub("@", count) .. "\n")
  local object, rows, offset = tap.read(checking.assemble("gfx942", path)), {}, 0
  local bytes = object:sub((object:find(string.pack("<I4", FIRST_WORD), 1, true)))
  local encodings = tap.run { "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-show-encoding", path }.out
    :gmatch "encoding: %[(.-)%]"
  for _, text in ipairs(CODE) do
    local row = { text = text:gsub("@", count), offset = offset, words = {}, label = text:match "^%.L(%d):" }
    for index = 1, row.label and 0 or (select(2, encodings():gsub(",", "")) + 1) // 4 do
      row.words[index], offset = ("%08x"):format(string.unpack("<I4", bytes, offset + 1)), offset + 4
    end
    row.distance = row.text:gsub("%.L%d$", function() return tonumber(row.words[1], 16) & 0xffff end)
    row.hex = table.concat(row.words, " ")
    rows[#rows + 1] = row
  end
  return rows
end
local SOUND, WEAK = assemble(0), assemble(1)

local function gdb_row(prefix, encoded)
  return function(row)
    local target = row.text:find "%.L%d$" and "   # 0x7f00 <k+4>" or ""
    return not row.label and ("%s0x%016x <%s+%d>:\t%s%s%s\n"):format(row.offset == 8 and "=> " or "   ",
      0x7ffff7e01600 + row.offset, prefix, row.offset, encoded and row.hex .. "\t" or "", row.distance, target) or ""
  end
end
local function labelled(label, format)
  return function(row)
    local text = row.text:gsub("%.L", label)
    return (row.label and text or format(row, text)) .. "\n"
  end
end
local DUMP, DUMP_END = "Dump of assembler code for function k:\n", "End of assembler dump.\n"
local HOST = "Dump of assembler code for function main:\n   0x1000 <+0>:\tpush   %rbp\n" .. DUMP_END
local plain = labelled(".LBB0_", function(_, text) return "        " .. text end)

-- A name, the function's, what comes before the rows, how each is printed, and what follows.
local FORMS = {
  { "rocgdb's disassemble", "k", "(gdb) disassemble\n" .. DUMP, gdb_row "", DUMP_END .. HOST },
  { "disassemble /r", "k", DUMP, gdb_row("", true), DUMP_END },
  { "disassemble /s", "k", DUMP .. "k.hip:\n", function(row) return "\n7\t  x[i] = y; /* \n" .. gdb_row "" (row) end,
    DUMP_END },
  { "x/i", "n::k<1>(int*)", "(gdb) x/8i $pc-8\n", gdb_row "n::k<1>(int*)", "(gdb) quit\n" },
  { "RGA", "main", "; -------- Disassembly\nshader main\n  asic(GFX9)\n  type(CS)\n  wave_size(64)\n\n",
    labelled("label_000", function(row, text) return ("  %-50s // %012X: %s"):format(text, row.offset,
      row.hex:upper()) end), "end\n" },
  { "RGA's CSV", "(unnamed)", "Address, Opcode, Operands, Functional Unit, Cycles, Binary Encoding\n",
    labelled("label_000", function(row, text)
      return ('0x%06X,%s,"%s",Scalar ALU,4,%s,'):format(row.offset, text:match "%S+", text:match " (.*)" or "", row.hex)
    end), "" },
  { "Compiler Explorer", "void n::k<1, 2>(int*, float)",
    "f(int):\n        s_waitcnt 0\n        s_setpc_b64 s[30:31]\n"
    .. "void n::k<1, 2>(int*, float):   ; @void n::k<1, 2>(int*, float)\n", plain, "" },
  { "the same with C names", "k", "f:   ; @f\n        s_endpgm\nk:   ; @k\n", plain, "" },
  { "the same with directives", "k(int, int)",
    "        .globl  k(int, int)\n        .type   k(int, int),@function\nk(int, int):\n",
    plain, "        .size   k(int, int), .Lend-k(int, int)\n" },
  { "an old llvm-objdump", "k", "0000000000000000 k:\n",
    labelled("BB0_", function(row, text) return ("\t%s // %012X: %s"):format(text, row.offset, row.hex) end), "" },
  { "ACO", "Compute Shader",
    "shader: MESA_SHADER_COMPUTE\nimpl main {\n  block b0:\n  32 %1 = @load_ssbo (%0)\n}\nAfter RA:\n"
    .. "BB0\n/* logical preds: / kind: top-level, */\n\tv1: %9:v[1] = global_load_dword %3:v[0]\n"
    .. "\ts_endpgm\n\nCompute Shader\ndisasm:\nBB0:\n",
    labelled("BB", function(row, text) return ("\t%-59s ; %s"):format(text, row.hex) end),
    "\n/* constant data */\n[000000] 00000001\n\n*** SHADER STATS ***\nSGPRs: 16\n" },
  { "branches by distance", "k", "k:\n", function(row) return row.label and "" or row.distance .. "\n" end, "" },
  { ".long for each word", "k", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\nk:\n",
    function(row) return (row.hex:gsub("(%x+) ?", ".long 0x%1\n")) end, "" },
  { ".long among instructions", "k", "k:\n", function(row)
    return (row.text:find "^s_[wcb]" and ".long 0x" .. row.hex or row.text) .. "\n"
  end, "" },
}

local FOLDER = tap.scratch "found"
assert(tap.run { "mkdir", FOLDER }.status == 0)
local function found(text)
  tap.write(FOLDER .. "/text", text)
  return checking.verdict("--target", "gfx942", FOLDER)
end
for _, form in ipairs(FORMS) do
  local function printed(rows, count) return form[3] .. table.concat(lists.map(rows, form[4]), "", 1, count) end
  local verdict, result = found((printed(WEAK, #WEAK) .. form[5]):gsub("\n", "\r\n"))
  local finding = result.json.findings[1] or {}
  local line = select(2, printed(WEAK, #WEAK - 1):gsub("\n", "")) - (form[1] == ".long for each word" and 1 or 0)
  local sound, twin = found(printed(SOUND, #SOUND) .. form[5])
  tap.is(("%s in %s at %d / %s%d"):format(verdict, finding["function"], finding.line or 0, sound, twin.status),
    ("error:early-register-read in %s at %d / 0"):format(form[2], line), form[1])
end

local function aco(repeats)
  return ("BB0:\n\tglobal_load_dword v1, v0, s[0:1] ; dc508000 01000000\n"
    .. "\tglobal_store_dword v0, v2, s[2:3] ; dc708000 00020200\n"
    .. "\t(then repeated %d times)\n\tinteger addition + clamp ; d1348003 00020500\n\ts_waitcnt vmcnt(3) ; bf8c0f73\n"
    .. "\tv_mov_b32_e32 v3, v1 ; 7e060301\n\ts_endpgm ; bf810000\n"):format(repeats)
end
tap.is(found(aco(2)) .. "/" .. found(aco(1)), "/error:early-register-read", "ACO's repeats are counted")
tap.is(found(DUMP .. gdb_row "" (SOUND[1])), "refused", "a dump that is cut off is refused")

local function verdict_of(code) return (checking.verdict(checking.source("gfx942", checking.func("k", code)))) end
for _, data in ipairs { ".fill 1, 4, 0xbf8c0f7@ | .L3:", ".short 0x0f7@, 0xbf8c", ".byte 0x7@, 15 | .byte 0x8c, 0xbf",
  ".quad 0xbf8c0f7@bf800000", "w = 0xbf8c0f70 | .inst w + @" } do
  local code = "global_load_dword v1, v0, s[0:1] | " .. data .. " | v_mov_b32 v2, v1 | s_endpgm"
  tap.is(verdict_of((code:gsub("@", "0"))) .. "/" .. verdict_of((code:gsub("@", "1"))), "/error:early-register-read",
    data)
end
for _, code in ipairs { ".long 0xdc508000", ".long elsewhere", ".long 0xffffffff", ".byte 1",
  "s_branch 2 | .p2align 4 | s_nop 0 | s_nop 0", "s_branch 2 | v_add_f16_e32 v0, 0x3c00, v0 | s_nop 0" } do
  tap.is(verdict_of(code .. " | s_endpgm"), "unchecked:unreadable-code", code .. " is unchecked")
end

-- Beside a sound file, so that a folder with no complaint passes.
local FAULT = "global_load_dword v1, v0, s[0:1]\nv_mov_b32 v2, v1\ns_endpgm\n"
local TARGET = '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n'
tap.write(FOLDER .. "/sound.s", TARGET .. "s_endpgm\n")
for name, text in pairs {
  Markdown = "# Waits\n\n```asm\n" .. TARGET .. FAULT:rep(20) .. "```\n",
  ["Markdown with a dump"] = "```\n" .. DUMP .. table.concat(lists.map(WEAK, gdb_row "")) .. DUMP_END .. "```\n",
  prose = "s_waitcnt is needed before the value is used.\nSee below for an example:\n\n" .. FAULT,
  CSV = "s_load_dword,load,1\ns_waitcnt,wait,2\ns_endpgm,end,3\n",
  ["a list of names"] = "s_waitcnt\nv_mov_b32\nv_add_f32\ns_endpgm\n",
  ["C with inline assembly"] = '#include <x.h>\nvoid f() {\n  asm volatile(\n"s_nop 0\\n"\n"s_endpgm");\n}\n',
  ["C++ with a raw string"] = 'const char *k = R"(\n' .. TARGET .. FAULT:rep(20) .. ')";\n',
  Python = 'SOURCE = """\n' .. TARGET .. FAULT .. '"""\n',
  ["LLVM IR"] = 'target triple = "amdgcn-amd-amdhsa"\n; CHECK: s_endpgm\ndefine void @k() {\n  ret void\n}\n',
  ["preprocessed C"] = '# 1 "k.c"\nint s_nop(int);\nint s_endpgm;\n',
  ["host assembly"] = ".text\n.macro m\nret\n.endm\n.globl f\nf:\nmov %rdi, %rax\nm\n",
  ["a file of macros"] = "n = 4\n.macro m\n" .. FAULT .. ".endm\n.macro twice\nm\nm\n.endm\nstatic_assert n\n",
  ["macros and a target"] = TARGET .. ".macro m\n" .. FAULT .. ".endm\n",
  ["a BSD makefile"] = 'CFLAGS+= -O2\n.include "../Makefile.inc"\n',
  ["a header of macros"] = "#pragma once\n#define WAIT(n) \\\n  s_waitcnt vmcnt(n)\n",
} do
  tap.is(found(text), "", name .. " draws no complaint")
end
assert(tap.run { "cp", "-r", "docs", "spec", "tables", "gen", "verifier", FOLDER }.status == 0)
tap.is(found "", "", "nor do our own pages, tables and sources")
assert(tap.run(("cd %s && rm -r docs spec tables gen verifier"):format(tap.quote(FOLDER))).status == 0)
local MACROS = ".macro get\nglobal_load_dword v1, v0, s[0:1]\n.endm\n.macro put\nv_mov_b32 v2, v1\n.endm\n"
tap.write(FOLDER .. "/macros.inc", MACROS)
for name, text in pairs {
  ["mostly macros"] = MACROS .. "k:\nget\nput\n", ["macros from an include"] = '.include "macros.inc"\nget\nput\n',
  ["the preprocessor's macros"] = "#define GET(r) global_load_dword r, v0, s[0:1]\n"
    .. "#define PUT v_mov_b32 v2, v1\nGET(v1)\nPUT\n",
} do
  tap.is(found(text) .. " " .. checking.verdict(FOLDER), "error:early-register-read refused", name
    .. ": checked, or refused for want of a target")
end
local LISTING = "\nk.o:\tfile format elf64-amdgpu\n\nDisassembly of section .text:\n\n0000000000000000 <k>:\n"
  .. FAULT:gsub("[^\n]+", "\t%0")
for name, text in pairs {
  timestamps = LISTING:gsub("[^\n]*\n", "2027-01-02T10:00:00.5Z %0"),
  ["line numbers"] = LISTING:gsub("[^\n]*\n", "    12\t%0"), colours = LISTING:gsub("[^\n]+", "\27[32m%0\27[m"),
  ["no-break spaces"] = LISTING:gsub("[ \t]", "\194\160"), prompts = "$ objdump -d k.o\n" .. LISTING .. "me@box:~$ \n",
  ["a licence under #if 0"] = "#if 0\n" .. ("It is given as it is to any person.\n"):rep(9) .. "#endif\n" .. FAULT,
} do
  tap.is(found(text), "error:early-register-read", "code with " .. name .. " is read")
end
tap.has(found("Here is the kernel that hangs for me.\n" .. TARGET .. ".globl k\nk:\n" .. FAULT), "early-register-read",
  "and so is a kernel after a sentence")
for _, case in ipairs {
  { TARGET .. ".section .mine\n" .. FAULT, "text:3: an instruction stands outside" },
  { TARGET .. MACROS .. "s_endpgm\n.section .mine\nget\n", "text:10: an instruction stands outside" },
  { ".ifdef NEVER\n" .. FAULT .. ".endif\n", "none of its instructions was assembled" },
  { '.include "absent.inc"\nk:\nLOAD_IT 1\nUSE_IT 1\n', "give its folder with -I" },
} do
  tap.has(select(2, found(case[1])).err, case[2], "refused: " .. case[2])
end
tap.write(FOLDER .. "/body.inc", FAULT)
tap.write(FOLDER .. "/text", TARGET .. '.include "body.inc"\n')
tap.is(checking.verdict(FOLDER), "error:early-register-read", "a part is checked once, with the file that includes it")
tap.done()
