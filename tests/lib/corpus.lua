-- Compares the decoder with llvm-objdump on any amount of code, by showing LLVM each distinct instruction once.
-- Both begin a function at its symbol. If they give each instruction the same length, they agree on every boundary.
local bits = require "encodings.bits"
local decoding = require "decoding"
local lists = require "support.lists"
local tap = require "tap"

local corpus = {}

local BATCH, WORD_DIGITS = 50000, 8
-- After the bytes of an unknown instruction, these bring llvm-objdump back into step.
local NOPS = ("<I4"):pack(0xbf800000):rep(6)

-- LLVM 22 refuses these unless some bits that hold no operand are as it writes them itself. Other assemblers leave
-- those bits 0, so they are set before LLVM is asked, and the instruction is counted as `adjusted`.
local UNUSED_BITS = {
  tensor_load_to_lds = "0=1 22=1 63:56=01111100", tensor_store_from_lds = "0=1 22=1 63:56=01111100",
  v_wmma_scale_f32_16x16x128_f8f6f4 = "58=1", v_wmma_scale16_f32_16x16x128_f8f6f4 = "58=1",
  v_wmma_scale_f32_32x16x128_f4 = "58=1 78=1", v_wmma_scale16_f32_32x16x128_f4 = "58=1 78=1",
  v_wmma_f32_32x16x128_f4 = "14=1",
}

local function bytes_for_llvm(target, found)
  local layout, words = ("<I4"):rep(#found.words // WORD_DIGITS), bits.copy()
  for index = 1, #found.words // WORD_DIGITS do
    words[index] = tonumber(found.words:sub((index - 1) * WORD_DIGITS + 1, index * WORD_DIGITS), 16)
  end
  local unused = UNUSED_BITS[found.text:match("%S+")]
  if unused and not bits.matches(words, bits.pattern(unused)) then
    words, target.adjusted = bits.impose(words, bits.pattern(unused)), target.adjusted + 1
  end
  return layout:pack(table.unpack(words)) .. (found.class == "unknown" and NOPS or "")
end

-- What llvm-objdump makes of the instructions laid end to end: its lines by offset.
local function listing_of(target, batch)
  local parts, offset = {}, 0
  for index, found in ipairs(batch) do
    parts[index] = bytes_for_llvm(target, found)
    found.offset, offset = offset, offset + #parts[index]
  end
  tap.write(tap.scratch("batch.bin"), table.concat(parts))
  local source, object = tap.write(tap.scratch("batch.s"), '.incbin "batch.bin"\n'), tap.scratch("batch.o")
  local assembled = tap.run { "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=" .. target.oracle, "-filetype=obj",
    "--amdhsa-code-object-version=6", "-I", tap.scratch(), source, "-o", object }
  local features = { "+wavefrontsize" .. target.wave, table.unpack(target.layout.features) }
  local run = assembled.status ~= 0 and assembled or tap.run { "llvm-objdump-22", "-d", "-z",
    "--mcpu=" .. target.oracle, "--mattr=" .. table.concat(features, ","), object }
  assert(run.status == 0, ("LLVM failed on %s: %s"):format(object, run.err))
  local texts, lengths = {}, {}
  -- Its comments give the VGPRs under s_set_vgpr_msb, which here is whichever came last.
  local listed = run.out:find(" /*v", 1, true) and run.out:gsub(" /%*v[^*]*%*/", "") or run.out
  for text, address, words in listed:gmatch("\n\t([^\n]*[^\n ]) *// (%x+): ([%x ]+)") do
    offset = tonumber(address, 16)
    texts[offset], lengths[offset] = text, (#words + 1) // (WORD_DIGITS + 1) * 4
  end
  return texts, lengths
end

local function difference(found, text, length)
  if not text then return "llvm-objdump is still out of step" end
  if found.class == "unknown" then return not text:find("^%.long") and ("does not know '%s'"):format(text) or nil end
  local own_length = #found.words // WORD_DIGITS * 4
  if length == own_length then return decoding.text_difference(found, text) end
  return ("takes %d bytes for '%s', not %d for '%s'"):format(own_length, found.text, length, text)
end

local function compare_batch(target)
  local texts, lengths = listing_of(target, target.batch)
  for _, found in ipairs(target.batch) do
    local cause = difference(found, texts[found.offset], lengths[found.offset])
    if cause then table.insert(target.differences, ("%s at 0x%s: %s"):format(found.object, found.address, cause)) end
    target.unknown = target.unknown + (found.class == "unknown" and 1 or 0)
  end
  target.distinct, target.batch = target.distinct + #target.batch, {}
end

-- LLVM has dropped some processors, so for those it is asked about the one that names the encoding.
local function new_target(all, loaded, processor, wave)
  local row = lists.find(loaded.processors, function(row) return row.processor == processor end)
  return { name = processor .. " in wave" .. wave, wave = wave, layout = all.named[row.encoding],
    oracle = row["until"] and row.encoding or processor, batch = {}, differences = {},
    distinct = 0, unknown = 0, adjusted = 0 }
end

-- Gives a result for each processor and wavefront size, and what could not be decoded at all.
-- A result has `differences`, and counts of `functions`, `instructions`, and `distinct`, `unknown` and
-- `adjusted` ones. `distinct` is 0 where LLVM has no disassembler.
function corpus.compare(path)
  local all, loaded = decoding.load_tables()
  collectgarbage("generational")
  local targets, results, unread, object = {}, {}, {}, nil
  local pipe = assert(io.popen(tap.quote(tap.BUILD .. "/harness/distinct") .. " " .. tap.quote(path)))
  for line in pipe:lines() do
    local mark, processor, wave, rest = line:match("^([+=])\t(%S+)\t(%d+)\t(.*)")
    local target = mark and (targets[processor .. wave] or new_target(all, loaded, processor, wave))
    if target then targets[processor .. wave] = target end
    if mark == "+" and #target.layout.modelled_on == 0 then
      local address, words, class, text = rest:match("^(%x+)\t(%S+)\t(%S+)\t(.*)")
      table.insert(target.batch, { object = object, address = address, words = words, class = class, text = text })
      if #target.batch == BATCH then compare_batch(target) end
    elseif mark == "=" then
      if #target.batch > 0 then compare_batch(target) end
      target.functions, target.instructions = table.unpack(lists.map(lists.words(rest), math.tointeger))
      results[#results + 1] = target
    elseif line:find("^@") then
      object = line:sub(3)
    elseif line:find("^!") then
      unread[#unread + 1] = line:sub(3):gsub("\t", ": ")
    end
  end
  assert(pipe:close(), "the decoder failed on " .. path)
  return results, unread
end

return corpus
