-- Every form that makes an instruction longer, on every opcode of every encoding: DPP, SDWA and literals.
-- A form is either decoded as llvm-mc has it, or unknown. It is never read as a shorter instruction.
local bits = require "encodings.bits"
local decoding = require "decoding"
local layouts = require "encodings.layouts"
local lists = require "support.lists"
local opcodes = require "encodings.opcodes"
local oracle = require "encodings.oracle"
local probe = require "encodings.probe"
local spellings = require "encodings.spellings"
local tap = require "tap"

local all, loaded = decoding.load_tables()
local NOP = 0xbf800000
local AFTER = { NOP, NOP, NOP, NOP } -- enough to keep the instruction on the decoder's quick path

local function outline(records)
  return table.concat(lists.map(records, function(record)
    return (record.class == "unknown" and "unknown" or record.text:match("%S+")) .. "/" .. record.length
  end), " ")
end

-- Each of these would be a known instruction but for one field. An extra word is itself an instruction, v_cndmask.
for _, case in ipairs {
  { "gfx942", "v_cvt_pk_f32_fp8_sdwa/8", "SDWA of an fp8 conversion", 0x7e18acf9, 0x00040608 },
  { "gfx950", "v_cvt_f32_bf8_sdwa/8", "SDWA of a bf8 conversion", 0x7e18aaf9, 0x00000608 },
  { "gfx1251", "v_mov_b64_dpp/8", "DPP on 64 bits, which gfx1250 lacks", 0x7e083afa, 0xff015102 },
  { "gfx90a", "unknown/8", "a literal where only a register can stand", 0x7e00a4ff, 8 },
  { "gfx900", "unknown/8", "SDWA of an opcode that has none", 0x7e0020f9, 0x00060608 },
  { "gfx900", "unknown/8", "DPP of an opcode that has none", 0x7e0004fa, 0x00000108 },
  { "gfx1100", "unknown/12", "DPP of a long opcode that has none", 0xd6140000, 0x041204fa, 0x00000108 },
  { "gfx1100", "unknown/4", "SDWA where there is none", 0x7e0002f9 },
  { "gfx90a", "unknown/4", "DPP8 where there is none", 0x7e0002e9 },
  { "gfx700", "unknown/4", "DPP where there is none", 0x7e0002fa },
  { "gfx1030", "unknown/8", "DPP in a long format before it had any", 0xd5030000, 0x000204fa },
  { "gfx1100", "unknown/8", "DPP asked for by the second source", 0xd5030000, 0x0001f501 },
  { "gfx1100", "unknown/8", "DPP in a dual instruction", 0xca1000fa, 0x00000102 },
  { "gfx1200", "unknown/4", "a 64-bit literal where there is none", 0xbe8001fe },
  { "gfx1250", "s_mov_b64/12", "a 64-bit literal", 0xbe8001fe, 8, 8 },
  { "gfx1250", "unknown/8", "a 64-bit literal in a long format", 0xd5030000, 0x000204fe },
  { "gfx1250", "unknown/8", "literals of two sizes", 0xa360fe48, 8 },
  { "gfx1030", "v_add_f32_e64/12", "a literal in a long format", 0xd5030000, 0x000204ff, 8 },
  { "gfx900", "unknown/8", "a literal in a long format before it had any", 0xd1010000, 0x000204ff },
  { "gfx1150", "unknown/12", "a literal with DPP", 0xd5030000, 0x0001fefa, 0x00000108 },
  { "gfx900", "unknown/8", "an unknown opcode with a literal", 0x7e01feff, 8 },
  { "gfx900", "unknown/8", "an unknown opcode with SDWA", 0x7e01fef9, 0x00060608 },
  { "gfx1100", "unknown/12", "an unknown dual opcode with a literal in its second half", 0xca3e0101, 0x000000ff, 8 },
  { "gfx1030", "unknown/20", "an unknown image opcode with a list of addresses", 0xf1fc0107, 8, 8, 8, 8 },
} do
  local hex = decoding.hex({ table.unpack(case, 4) }, (#case - 3) * 4)
  local last, followed = table.unpack(decoding.machine(case[1], 64, { hex, hex .. decoding.hex(AFTER, #AFTER * 4) }))
  local result = case[2]:find("^unknown") and "unknown" or "whole"
  tap.is(("%s, %s; %s, %s"):format(outline(last), last.result, outline(followed), followed.result),
    ("%s, %s; %s%s, %s"):format(case[2], result, case[2], (" s_nop/4"):rep(#AFTER), result), case[1] .. ": " .. case[3])
end

tap.needs("llvm-mc-22")

local function as_found(entry)
  return { mnemonic = entry.row.mnemonic, format = entry.format, variants = lists.set(entry.row.variants) }
end

-- The variants that the tables list as one word share a key.
local function key_of(opcode, variant)
  return ("%s %d %s"):format(opcode.format.name, opcode.number, layouts.variant_word(variant))
end

local function missing_forms(layout, found)
  local aliases = lists.set(lists.pluck(layout.aliases, "alias"))
  return lists.filter(spellings.missing_forms(layout, found), function(name) return not aliases[name] end)
end

-- Every opcode number in every variant, with the seeds that might make it valid.
local function forms_of(layout)
  local forms, samples = {}, {}
  for _, found in ipairs(probe.sweep(layout, function(format)
    return lists.find(format.variants, function(variant) return variant.suffix end)
  end)) do
    for _, variant in ipairs(found.format.variants) do
      local seeds = probe.variant_seeds((found.samples[1] or found.asked[1]).words, variant)
      for _, seed in ipairs(seeds) do bits.set(seed.words, variant.fields.src0, 0x110) end
      forms[#forms + 1] = { key = key_of(found, variant), variant = variant, seeds = seeds }
      lists.append(samples, found.mnemonic and seeds or {})
    end
  end
  oracle.disassemble(layout, probe.features(layout), samples)
  return forms
end

-- `confirmed` holds the forms of the tables, and comes to say which of them llvm-mc took.
local function check_variants(layout, confirmed)
  local forms, differences, valid = forms_of(layout), {}, 0
  local decoded = decoding.machine(layout.name, layout.waves[1], lists.map(forms, function(form)
    form.sample = lists.find(form.seeds, probe.is_variant) or form.seeds[1]
    return decoding.hex(form.sample.words, form.sample.bytes) .. decoding.hex(AFTER, #AFTER * 4)
  end))
  for index, form in ipairs(forms) do
    local record, is_valid = decoded[index][1], probe.is_variant(form.sample)
    local is_misread = record.length ~= form.variant.bytes or confirmed[form.key] == nil and record.class ~= "unknown"
    differences[#differences + 1] = is_misread and form.key .. " is " .. outline(decoded[index])
      or is_valid and decoding.text_difference(record, form.sample.text) or nil
    if is_valid then confirmed[form.key], valid = true, valid + 1 end
  end
  decoding.report(differences, ("%s: %d variants are as in llvm-mc, and %d others are not split"):format(layout.name,
    valid, #forms - valid))
end

local function check_encoding(layout)
  local found, confirmed, missing = lists.map(layout.opcodes, as_found), {}, {}
  for _, entry in ipairs(layout.opcodes) do
    for _, variant in ipairs(opcodes.variants(entry)) do
      if variant.suffix then confirmed[key_of(entry, variant)] = false end
    end
  end
  local function unconfirmed()
    return lists.filter(lists.sorted_keys(confirmed), function(key) return not confirmed[key] end)
  end
  for _, processor in ipairs { layout, table.unpack(spellings.relatives(layout, loaded.processors)) } do
    lists.append(missing, missing_forms(processor, found))
    if #unconfirmed() > 0 then check_variants(processor, confirmed) end
  end
  decoding.report(missing, layout.name .. " has every form that the assembler knows by name, on any of its processors")
  decoding.report(unconfirmed(), layout.name .. " has no variant that llvm-mc lacks")
end

for _, layout in ipairs(decoding.with_oracle(all)) do check_encoding(layout) end

do -- The check that stops the derivation
  local weakened = lists.map(all.named.gfx942.opcodes, as_found)
  lists.find(weakened, function(found) return found.mnemonic == "v_cvt_f32_fp8" end).variants.sdwa = nil
  tap.is(table.concat(missing_forms(all.named.gfx942, weakened), " "), "v_cvt_f32_fp8_sdwa", "a lost form is noticed")
end
tap.done()
