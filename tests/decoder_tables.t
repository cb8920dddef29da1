-- Broken rows in tables/encodings/ are refused with their file, line and cause.
local tap = require "tap"

tap.skip_when_sanitized()

local tables = tap.scratch("tables")

-- Each case is a file, a row to add to it, and what the message must say. Those of a group are tried together.
local groups = {
  {
    { "encodings.csv", "gfx900,64,,", "'gfx900' appears twice" },
    { "encodings.csv", "gfx9999,16,,", "'16' is not one of: 32 64" },
    { "formats.csv", "gfx999,ds,,,,,,gds=1", "'gfx999' is not a row or a run of rows" },
    { "formats.csv", "gfx950..gfx803,ds,,,,,,gds=1", "is not a row or a run of rows" },
    { "formats.csv", "gfx803,new,,,,4,31:30=1,op=3:0", "'31:30=1' needs 2 binary digits" },
    { "formats.csv", "gfx803,new,,,,6,31=1,op=3:0", "words of 4 bytes" },
    { "formats.csv", "gfx803,new,,,,4,,op=3:0", "`bytes` and `match` go together" },
    { "formats.csv", "gfx803,ds,,,,,,gds=33:30", "does not lie within one word" },
    { "formats.csv", "gfx803,ds,,,,,,gds=1+3+5", "more than 2 pieces" },
    { "formats.csv", "gfx803,ds,,,,,,colour=1", "the field 'colour' is not in fields.csv" },
    { "formats.csv", "gfx803,ds,,,,8,31=1,op=3:0", "gfx803 already has the format 'ds'" },
    { "formats.csv", "gfx803,short,,,,4,31=1,op=3:0 vdst=39:32", "the field 'vdst' lies past the end" },
    { "formats.csv", "gfx803,bare,,,,4,31=1,vdst=7:0", "has no field 'op'" },
    { "formats.csv", "gfx803,dss,,,,,,gds=1", "no row above opens this format" },
    { "formats.csv", "gfx803,orphan,vop9,,,8,3=1,", "gfx803 has no format 'vop9'" },
    { "registers.csv", "gfx803,250..260,x,,special,0,", "a code below 256" },
  },
  {
    { "../hardware/processors.csv", "gfx999,gfx9,gfx998,gfx9,0x7f,,,",
      "names 'gfx998', which is not in encodings/encodings.csv" },
    { "opcodes/sopp.csv", "s_new,,,gfx900=0", "opcode 0 of gfx900 is already 's_nop', at " },
    { "opcodes/sopp.csv", "s_new,,,gfx900=128", "128 does not fit the opcode field" },
    { "opcodes/sopp.csv", "s_new,vdst:1,,gfx900=99", "the format 'sopp' of gfx900 has no field 'vdst'" },
    { "opcodes/sopp.csv", "s_new,simm16:x,,gfx900=99", "'simm16:x' is not FIELD:REGISTERS" },
    { "opcodes/sopp.csv", "s_new,,,gfx900=98 gfx900..gfx904=99", "gfx900 has two numbers" },
    { "opcodes/tensor.csv", "tensor_new,,,gfx900=1", "gfx900 has no format 'tensor'" },
    { "roles.csv", ",vop9,,,vdst,read,", "'vop9' is not a format" },
    { "roles.csv", ",,,,vdest,read,", "'vdest' is not a field or a register" },
    { "roles.csv", ",,,glx,vdst,read,", "'glx' is not a modifier" },
    { "roles.csv", ",,,,vdst,clobber,", "'clobber' is not one of" },
    { "sizes.csv", ",,,vdata,n +", "this is not an expression" },
    { "sizes.csv", ",,,vdata,os.exit(0)", "'.' may not appear in a formula" },
    { "sizes.csv", ",,,vdata,n + width", "'width' is not a field or a term" },
    { "arithmetic.csv", "add,,s_mov_b32", "'s_mov_b32' is already at " },
    { "arithmetic.csv", "halve,half of a,s_abs_i32", "'halve' needs a formula" },
    { "arithmetic.csv", "third,d = a / 3,s_brev_b32", "only the operators and functions that the table lists" },
    { "arithmetic.csv", "other,d = a + z,s_brev_b64", "'z' is not a source or a function" },
  },
  {
    { "aliases.csv", "s_nop,s_sleep,gfx900", "'s_nop' is a mnemonic of gfx900" },
    { "aliases.csv", "s_idle,s_wait_idle,gfx900", "gfx900 has no mnemonic 's_wait_idle'" },
  },
  {
    { "opcodes/sopp.csv", "t_new,,,gfx900=99", "instructions.csv gives 't_new' no class on gfx9" },
    { "roles.csv", ",,v_nothing_*,,vdst,read,", "no instruction matches this row" },
    { "sizes.csv", ",ds,,data0,n - 9", "does not always give a count" },
    { "sizes.csv", ",ds,,data1,offset", "a formula may read 4 fields and 12 bits" },
    { "arithmetic.csv", "add,,v_add_nothing", "no encoding has 'v_add_nothing'" },
  },
}

local function add_row(file, row)
  local path = tables .. "/encodings/" .. file
  local text = tap.read(path) .. row .. "\n"
  tap.write(path, text)
  return ("%s:%d: "):format(file:match("[^/]*$"), select(2, text:gsub("\n", "")))
end

-- Only what the encodings need is built, which is quicker than gen/generate.lua.
local GENERATE = [[
  local problems = require("support.problems").new()
  local loaded = require("load.tables").load(%q, problems)
  problems:stop_if_any()
  local isas = {}
  for index, row in ipairs(loaded.isas) do isas[index] = require("model.isa").build(loaded, row, problems) end
  io.write(require("encodings.emit").source { tables = loaded, isas = isas })
]]

local function generate()
  return tap.run { "lua5.4", "-e", GENERATE:format(tables) }
end

local function fresh_tables()
  assert(tap.run(("rm -rf %s && cp -r tables %s"):format(tables, tables)).status == 0)
end

for _, group in ipairs(groups) do
  fresh_tables()
  for _, case in ipairs(group) do case.place = add_row(case[1], case[2]) end
  local run = generate()
  tap.is(run.status, 2, "the generator refuses the tables")
  for _, case in ipairs(group) do
    local found = false
    for line in run.err:gmatch("[^\n]+") do
      found = found or line:find(case.place, 1, true) and line:find(case[3], 1, true)
    end
    tap.ok(found, case[1] .. ": " .. case[3], run.err)
  end
end

fresh_tables()
add_row("../hardware/processors.csv", "gfx999,gfx90a,gfx908,gfx90a,0x7f,,,")
local run = generate()
tap.is(run.status .. run.err, "0", "a new processor is one row")
tap.has(run.out, "const Encoding encoding_gfx908_on_gfx90a =", "which may pair any encoding with its instruction set")
tap.done()
