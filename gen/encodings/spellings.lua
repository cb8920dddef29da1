-- Finds what only llvm-mc's assembler shows: second spellings, and the opcodes of encodings that it cannot disassemble.
local bits = require "encodings.bits"
local layouts = require "encodings.layouts"
local lists = require "support.lists"
local oracle = require "encodings.oracle"
local probe = require "encodings.probe"
local syntax = require "encodings.syntax"

local spellings = {}

local OLDER_PROGRAMS = { "llvm-mc-13", "llvm-mc-14", "llvm-mc-16", "llvm-mc-19" }

-- The assembler is stricter than the disassembler, so each example is also tried with one of these changes.
spellings.MENDS = {
  { "v(%[%d+:%d+%])$", "s%1" }, -- a lane mask is scalar
  { "dmask:0x1", "dmask:0x3" }, -- a compare-and-swap has two values
  { "(s%d+), s%d+$", "%1, %1" }, -- only one SGPR may be read
  { " wait_%S+", "" },
}

-- llvm-mc 22 assembles these to the opcodes of gfx942, which here are other instructions, and cannot disassemble them.
local MISASSEMBLED = { gfx1251 = { "v_cvt_pk_f32_fp8_dpp", "v_cvt_pk_f32_bf8_dpp" } }

---@param mnemonic string
---@return string
local function prefix_of(mnemonic)
  return mnemonic:match("^%l+")
end

---@param layout Layout
---@return string[]
local function features_of(layout)
  return probe.features(layout, layout.waves[#layout.waves])
end

---Operand text to try after a mnemonic, under the mnemonic that showed it and under that one's prefix.
---@param opcodes Found[]
---@return table<string, string[]>
local function operand_texts(opcodes)
  local texts = {}
  for _, found in ipairs(opcodes) do
    local text = (found.example.text or found.samples[1].text):gsub("/%*.-%*/", ""):match("^%S+(.*)")
    local forms = lists.map(spellings.MENDS, function(mend) return (text:gsub(mend[1], mend[2])) end)
    for _, key in ipairs { found.mnemonic, prefix_of(found.mnemonic) .. "_" } do
      texts[key] = lists.append(texts[key] or {}, { text, table.unpack(forms) })
    end
  end
  for key, list in pairs(texts) do texts[key] = lists.unique(list) end
  return texts
end

---@param layout Layout
---@param names string[]
---@return string[] those that the assembler knows on this processor
local function accepted(layout, names)
  local _, errors = oracle.assemble(layout, features_of(layout), names)
  return lists.map(names, function(name, index)
    local message = errors[index] or ""
    return not message:find("^invalid instruction") and not message:find("not supported") and name or nil
  end)
end

---@param layout Layout
---@param names string[]
---@param texts_for fun(name: string): string[]?
---@return table<string, Sample[]> what each name assembled to
local function try_operands(layout, names, texts_for)
  local lines, owners, results = {}, {}, {}
  for _, name in ipairs(names) do
    for _, text in ipairs(texts_for(name) or {}) do
      lines[#lines + 1], owners[#lines + 1] = name .. text, name
    end
  end
  local samples = oracle.assemble(layout, features_of(layout), lines)
  for index, name in ipairs(owners) do
    if samples[index] then results[name] = lists.append(results[name] or {}, { samples[index] }) end
  end
  return results
end

---Assembles each name with the operands that it has elsewhere, and failing that with those of its kin.
---@param layout Layout
---@param names string[]
---@param known table<string, string[]>
---@param kin table<string, string[]>
---@return table<string, Sample[]>
local function assemble_names(layout, names, known, kin)
  local results = try_operands(layout, names, function(name) return known[syntax.split_suffix(name)] end)
  local left = lists.filter(names, function(name) return not results[name] end)
  return lists.with(results, try_operands(layout, left, function(name) return kin[prefix_of(name) .. "_"] end))
end

---Every word that is a mnemonic on some processor.
---@param layout Layout any
---@param opcodes Found[] of every encoding
---@return string[]
function spellings.candidates(layout, opcodes)
  local names = lists.set(lists.pluck(opcodes, "mnemonic"))
  local prefixes = lists.set(lists.map(lists.sorted_keys(names), prefix_of))
  local guesses = lists.filter(oracle.guess_mnemonics(layout, prefixes), function(word)
    return not names[word] and syntax.split_suffix(word) == word and not (word:find("_t16$") or word:find("_fake16$"))
  end)
  -- A name without its type need not stand in the library as a string.
  lists.append(guesses, lists.map(lists.sorted_keys(names), function(name) return name:match("^(.*)_%l%d+$") end))
  local _, errors = oracle.assemble(layout, features_of(layout), guesses)
  for index, word in ipairs(guesses) do
    if not (errors[index] or ""):find("^invalid instruction") then names[word] = true end
  end
  names.export = true
  return lists.sorted_keys(names)
end

---The opcodes of an encoding that llvm-mc can only assemble.
---@param all Layouts
---@param layout Layout
---@param models Found[]
---@param candidates string[]
---@return Found[]
function spellings.opcodes(all, layout, models, candidates)
  local names = accepted(layout, candidates)
  local long_forms = lists.map(names, function(name) return prefix_of(name) == "v" and name .. "_e64" or nil end)
  lists.append(names, accepted(layout, long_forms))
  local texts, opcodes, seen = operand_texts(models), {}, {}
  local results = assemble_names(layout, names, texts, texts)
  for _, name in ipairs(names) do
    for _, sample in ipairs(results[name] or {}) do
      local format, number = layouts.classify(layout, sample.words)
      assert(format, "no format of " .. layout.name .. " matches " .. sample.text)
      local key, mnemonic = format.name .. number, syntax.split_suffix(sample.text:match("%S+"))
      sample.literal = sample.bytes - format.bytes
      if not seen[key] and (sample.literal == 0 or name:find("mad[am]k") or name:find("imm32")) then
        local found = { format = format, number = number, mnemonic = mnemonic, variants = {} }
        found.samples, found.example = { sample }, sample
        probe.name_operands(all, found)
        seen[key], opcodes[#opcodes + 1] = true, found
      end
    end
  end
  return opcodes
end

---@param layout Layout
---@param opcodes Found[]
---@param aliases table<string, string>
local function add_older_names(layout, opcodes, aliases)
  for _, program in ipairs(#layout.modelled_on == 0 and OLDER_PROGRAMS or {}) do
    local samples = lists.map(opcodes, function(found)
      return { words = found.example.words, bytes = found.example.bytes }
    end)
    if oracle.knows(program, layout.name) then oracle.disassemble(layout, {}, samples, program) end
    for index, sample in ipairs(samples) do
      local name = sample.text and not sample.text:find("::") and syntax.split_suffix(sample.text:match("%S+"))
      if name then aliases[name] = aliases[name] or opcodes[index].mnemonic end
    end
  end
end

---The mnemonics with each suffix that the assembler knows them by, but that no format or variant accounts for.
---The assembler tells this from the name alone, so unlike the disassembler it needs no lucky setting of other bits.
---@param layout Layout
---@param opcodes { mnemonic: string, format: Format, variants: table<string, boolean> }[]
---@return string[]
function spellings.missing_forms(layout, opcodes)
  local known, names = lists.set(MISASSEMBLED[layout.name] or {}), {}
  for _, found in ipairs(opcodes) do
    known[found.mnemonic .. (found.format.suffix or "")] = true
    for _, variant in ipairs(found.format.variants) do
      if variant.suffix and found.variants[layouts.variant_word(variant)] then
        known[found.mnemonic .. variant.suffix] = true
      end
    end
    -- The assembler lets _e32 follow any mnemonic that has no forms to choose from.
    for _, suffix in ipairs(found.format.suffix and syntax.SUFFIXES or {}) do
      names[#names + 1] = found.mnemonic .. suffix
    end
  end
  return accepted(layout, lists.filter(lists.unique(names), function(name) return not known[name] end))
end

---The encoding as each of its other processors that llvm-mc knows has it.
---@param layout Layout
---@param processors Row[] of processors.csv
---@return Layout[]
function spellings.relatives(layout, processors)
  return lists.map(processors, function(row)
    local is_relative = row.encoding == layout.name and row.processor ~= layout.name
    return is_relative and oracle.knows(oracle.program(layout), row.processor)
      and lists.with(layout, { name = row.processor }) or nil
  end)
end

---@param layout Layout
---@param name string
---@param problems Problems
local function report_missed(layout, name, problems)
  problems:add(layout.place, "llvm-mc knows %s on %s, but no seed of gen/encodings/probe.lua reaches it", name,
    layout.name)
end

---Adds the variants that a relative has beyond the processor that names the encoding, as gfx1251 has DPP on 64 bits.
---@param relative Layout
---@param opcodes Found[]
---@param aliases table<string, string>
---@param problems Problems
function spellings.add_variants(relative, opcodes, aliases, problems)
  ---@return string[]
  local function missing()
    return lists.filter(spellings.missing_forms(relative, opcodes), function(name) return not aliases[name] end)
  end
  if #missing() == 0 then return end
  probe.find_variants(relative, opcodes)
  for _, name in ipairs(missing()) do report_missed(relative, name, problems) end
end

---The opcode that a sample is, unless it is in a variant with a suffix.
---@param layout Layout
---@param opcodes Found[]
---@param sample Sample
---@return Found?
local function plain_opcode(layout, opcodes, sample)
  local format, number = layouts.classify(layout, sample.words)
  local in_variant = format and lists.find(format.variants, function(variant)
    return variant.suffix and bits.matches(sample.words, variant.match)
  end)
  if in_variant then return nil end
  return lists.find(opcodes, function(found) return found.format == format and found.number == number end)
end

---Other names for the mnemonics: those that llvm-mc accepts, and those that its older releases print.
---@param layout Layout
---@param opcodes Found[]
---@param everywhere Found[] the opcodes of every encoding
---@param candidates string[]
---@param problems Problems gets each name that the assembler knows and the probes missed
---@return table<string, string>
function spellings.aliases(layout, opcodes, everywhere, candidates, problems)
  local own, aliases = lists.set(lists.pluck(opcodes, "mnemonic")), {}
  local names = accepted(layout, lists.filter(candidates, function(name) return not own[name] end))
  lists.append(names, spellings.missing_forms(layout, opcodes))
  local known, kin = operand_texts(everywhere), operand_texts(opcodes)
  local results = assemble_names(layout, names, known, kin)
  -- Some instructions exist only at the default wavefront size.
  local left = lists.filter(names, function(name) return not results[name] end)
  results = lists.with(results, assemble_names(lists.with(layout, { waves = { layout.waves[1] } }), left, known, kin))
  for _, name in ipairs(names) do
    local same = results[name] and plain_opcode(layout, opcodes, results[name][1])
    if same then
      aliases[name] = same.mnemonic
    else
      report_missed(layout, name, problems)
    end
  end
  add_older_names(layout, opcodes, aliases)
  for name in pairs(own) do aliases[name] = nil end
  return aliases
end

return spellings
