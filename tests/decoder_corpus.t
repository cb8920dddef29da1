-- usage: CORPUS=PATH ./build.sh test tests/decoder_corpus.t
-- Compares every instruction of every code object under PATH with llvm-objdump. With no PATH it tests the comparison.
local corpus = require "corpus"
local decoding = require "decoding"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llvm-mc-22", "llvm-objdump-22")

local function summary(result)
  return ("%s: %d functions, %d instructions, %d distinct, %d adjusted, %d unknown to both"):format(result.name,
    result.functions, result.instructions, result.distinct, result.adjusted, result.unknown)
end

local function check_corpus(path)
  local results, unread = corpus.compare(path)
  for _, result in ipairs(results) do
    io.stderr:write("# ", summary(result), "\n")
    if result.distinct == 0 then
      tap.skip(result.name, "llvm-objdump cannot read it")
    else
      decoding.report(result.differences, result.name .. " decodes as in llvm-objdump")
    end
  end
  decoding.report(unread, "every code object is read")
  tap.ok(#results > 0, path .. " holds code")
end

local function assemble(processor, name, lines)
  local source = tap.write(tap.scratch("code.s"), ".type f,@function\nf:\n" .. table.concat(lines, "\n") .. "\n")
  local run = tap.run { "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=" .. processor, "-filetype=obj", source,
    "-o", tap.scratch(name) }
  assert(run.status == 0, run.err)
end

local function check_comparison()
  tap.run { "mkdir", tap.scratch("same"), tap.scratch("other") }
  local convert = "v_cvt_pk_f32_fp8_sdwa v[12:13], v8 src0_sel:WORD_1"
  assemble("gfx942", "same/a.o", { convert, "v_mov_b32 v0, 0x1234", convert, "s_endpgm" })
  assemble("gfx942", "same/b.o", { "v_mov_b32 v0, 0x4321", ".long 0xbfff0000", convert, "s_endpgm" })
  assemble("gfx1250", "same/c.o", { "s_set_vgpr_msb 0x41", "v_mov_b32 v1, v2", ".long 0xd0310000, 0, 0x7c7c2420" })
  local results, unread = corpus.compare(tap.scratch("same"))
  tap.is(table.concat(lists.map(results, summary), "\n"),
    "gfx942 in wave64: 2 functions, 8 instructions, 5 distinct, 0 adjusted, 1 unknown to both\n"
    .. "gfx1250 in wave32: 1 functions, 3 instructions, 3 distinct, 1 adjusted, 0 unknown to both",
    "each distinct instruction of a folder is compared once")
  decoding.report(lists.append(lists.append(unread, results[1].differences), results[2].differences), "and they agree")

  -- LLVM refuses a load that names a register to store. The decoder ignores the field.
  assemble("gfx942", "other/a.o", { "s_nop 0", ".long 0xd86c0000, 0x00000501", "s_endpgm" })
  tap.write(tap.scratch("other/b.o"), tap.read(tap.scratch("other/a.o")):sub(1, 100))
  results, unread = corpus.compare(tap.scratch("other"))
  tap.has(table.concat(results[1].differences), "other/a.o at 0x4: takes 8 bytes for 'ds_read_b32 v0, v1', not 4",
    "a boundary that differs is reported with its place")
  tap.has(table.concat(unread), "other/b.o", "so is a code object that cannot be read")
end

local path = os.getenv("CORPUS")
if path then check_corpus(path) else check_comparison() end
tap.done()
