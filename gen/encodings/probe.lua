-- Finds the opcodes of an encoding and their operands, by changing one field at a time and reading llvm-mc's text.
local bits = require "encodings.bits"
local layouts = require "encodings.layouts"
local lists = require "support.lists"
local oracle = require "encodings.oracle"
local syntax = require "encodings.syntax"

---@class Found
---@field format Format
---@field number integer
---@field mnemonic string
---@field samples Sample[] the first is the one that the others were made from
---@field asked Sample[] those of the latest question
---@field operands DerivedOperand[]
---@field example Sample with another register in each operand
---@field variants table<string, boolean>

---@class DerivedOperand
---@field field string "_" for an operand that is neither a register nor a plain number
---@field size? string

local probe = {}

local FIRST_VGPR, MARKERS = 0x100, { 0x118, 0x318, 0x18 }

-- llvm-mc refuses some opcodes unless certain bits are set. These are tried in turn, in the notation of `match`.
local SOURCES = { "40=1 49=1 58=1", "40=1 49=1", "40=1", "" }
local RETURNS = "glc=1 sc0=1 th=1 sve=1 "
local FLAT = { RETURNS .. "saddr=127", RETURNS .. "saddr=125", RETURNS .. "saddr=124", RETURNS,
  RETURNS .. "54:48=125", RETURNS .. "54:48=124", "saddr=127", "saddr=125", "saddr=124", "" }
local IMAGE = { "dmask=1 th=1", "dmask=3 th=1", "dmask=15 12=1 15=1", "dmask=15 7=1 15=1", "dmask=15 4=1" }
local SEEDS = {
  vop1 = { "8=1", "" }, vop2 = { "8=1", "" }, vopc = { "8=1" }, vinterp = SOURCES,
  vop3 = lists.append({ table.unpack(SOURCES) }, { "7:0=126 40=1 49=1" }),
  vop3p = { "40=1 49=1 58=1", "40=1 49=1 58=1 14=1 60:59=3", "40=1 49=1 14=1 60:59=3", "40=1 14=1 60:59=3",
    "40=1 49=1", "14=1 60:59=3", "40=1 49=1 58=1 14=1", "40=1 49=1 58=1 59=1", "" },
  scaled = { "40=1 49=1 75=1 104=1 113=1 122=1", "40=1 49=1 58=1 104=1 113=1 122=1",
    "40=1 49=1 58=1 104=1 113=1 122=1 78=1 124:123=3" },
  vopdx = { "21:17=8 8=1 40=1" }, vopdy = { "25:22=8 8=1 40=1" },
  vopd3x = { "17:12=8 8=1 40=1" }, vopd3y = { "23:18=8 8=1 40=1" },
  ds = { "", "gds=1" }, exp = { "enable=15" },
  mubuf = { "offen=1", "offen=1 glc=1 sc0=1", "", "lds=1", "offen=1 55=1" }, mtbuf = { "offen=1" },
  flat = FLAT, scratch = FLAT, global = FLAT, mimg = IMAGE, vimage = IMAGE, vsample = IMAGE,
  tensor = { "0=1 22=1 63:56=124" },
}
SEEDS.scaled16 = SEEDS.scaled
-- The same for the word that a variant adds. A conversion from fp8 can only write a whole register.
local VARIANT_SEEDS = { sdwa = { "", "42:40=6" } }

---@param layout Layout
---@param wave? string
---@return string[]
function probe.features(layout, wave)
  return { "+wavefrontsize" .. (wave or layout.waves[1]), table.unpack(layout.features) }
end

---@param words Words
---@param format Format
---@param seed string
---@return Words words
local function sow(words, format, seed)
  for name, value in seed:gmatch("(%S+)=(%d+)") do
    local field = format.fields[name] or bits.field(name)
    if field then bits.set(words, field, tonumber(value) --[[@as integer]]) end
  end
  return words
end

---Instructions with this opcode, of which one should be valid if the opcode is.
---@param format Format
---@param number integer
---@return Sample[]
function probe.seeds(format, number)
  return lists.map(SEEDS[format.name] or { "" }, function(seed)
    local words = sow(bits.copy(format.match.value), format, seed)
    return { words = bits.set(words, format.fields.op, number), bytes = format.bytes }
  end)
end

---The same instruction in a variant, of which one should be valid if the opcode takes that variant.
---@param words Words
---@param variant Format
---@return Sample[]
function probe.variant_seeds(words, variant)
  return lists.map(VARIANT_SEEDS[variant.name] or { "" }, function(seed)
    local sown = sow(bits.copy(words), variant, seed)
    return { words = bits.impose(sown, variant.match), bytes = variant.bytes, variant = variant }
  end)
end

---The half of a dual instruction that a format describes.
---@param format Format
---@param sample Sample
---@return string?
local function own_text(format, sample)
  local first, second = (sample.text or ""):match("^(.-) :: (.*)$")
  return format.follows and second or first or sample.text
end

---@param layout Layout
---@param items table[]
---@param wave? string
local function ask(layout, items, wave)
  local samples = {}
  for _, item in ipairs(items) do lists.append(samples, item.asked) end
  oracle.disassemble(layout, probe.features(layout, wave), samples)
end

---The first of those that show the most registers and draw the fewest complaints.
---A list of addresses does not count, since llvm-mc prints one when it cannot make sense of an image's sizes.
---@param samples Sample[]
---@return Sample?
local function best_seed(samples)
  local best, most = nil, math.mininteger
  for _, sample in ipairs(lists.filter(samples, function(sample) return sample.text end)) do
    local _, registers = sample.text:gsub(" %b[]", ""):gsub(" [vs]%[?%d", "")
    local _, complaints = sample.text:gsub("/%*", "")
    if registers - 2 * complaints > most then best, most = sample, registers - 2 * complaints end
  end
  return best
end

---Tries every number of every format. One that is no opcode has no samples.
---@param layout Layout
---@param only? fun(format: Format): any
---@return Found[]
function probe.sweep(layout, only)
  local tried = {}
  for _, format in ipairs(only and lists.filter(layout.formats, only) or layout.formats) do
    for number = 0, #format.fields.op.pieces == 0 and 0 or (1 << format.fields.op.width) - 1 do
      local seeds = probe.seeds(format, number)
      if layouts.classify(layout, seeds[1].words) == layout.format[format.follows or format.name] then
        tried[#tried + 1] = { format = format, number = number, asked = seeds, variants = {} }
      end
    end
  end
  ask(layout, tried)
  for _, found in ipairs(tried) do
    local seed = best_seed(found.asked)
    found.samples = { seed }
    found.mnemonic = seed and syntax.split_suffix(own_text(found.format, seed):match("%S+"))
  end
  return tried
end

local MOVABLE = lists.set { "register", "source", "immediate" }

---@param all Layouts
---@param found Found
---@return Sample[]
local function mutations(all, found)
  local seed = found.samples[1]
  local samples, seen = {}, { [table.concat(seed.words, " ")] = true }
  for _, kind in ipairs(all.kinds) do
    local field = (MOVABLE[kind.kind] or kind.kind:find("offset")) and found.format.fields[kind.name]
    for _, marker in ipairs(field and MARKERS or {}) do
      local words = bits.set(bits.copy(seed.words), field, marker)
      local key = table.concat(words, " ")
      if not seen[key] then seen[key], samples[#samples + 1] = true, { words = words, bytes = seed.bytes } end
    end
  end
  return samples
end

---Whether a field explains the operand at one position in every reading.
---@param kind FieldKind
---@param field BitField
---@param readings { words: Words, operands: PrintedOperand[] }[]
---@param position integer
---@return boolean
local function explains(kind, field, readings, position)
  local moved = #field.pieces == 0
  for _, reading in ipairs(readings) do
    local operand, value = reading.operands[position], bits.get(reading.words, field)
    local shown = operand.code
    if kind.kind == "immediate" then
      shown = operand.number and operand.number & 0xffff or -1
    elseif not MOVABLE[kind.kind] then
      return false
    elseif value >> 8 == 2 then
      value = value & 0xff -- The AGPR bit means nothing on a scalar.
    end
    if shown and shown ~= value then return false end
    moved = moved or shown ~= nil and shown & 0xff ~= 0
  end
  return moved and (kind.kind == "immediate" or lists.find(readings, function(reading)
    return reading.operands[position].code
  end) ~= nil)
end

---@param found Found
---@return { words: Words, operands: PrintedOperand[], modifiers: string }[]
local function readings_of(found)
  local count
  return lists.map(found.samples, function(sample)
    local text = own_text(found.format, sample)
    if not text then return nil end
    local mnemonic, operands, modifiers = syntax.parse(text)
    count = count or #operands
    if syntax.split_suffix(mnemonic) ~= found.mnemonic or #operands ~= count then return nil end
    return { words = sample.words, operands = operands, modifiers = modifiers }
  end)
end

---Names the field behind each operand. A destination never follows a source.
---@param all Layouts
---@param found Found
function probe.name_operands(all, found)
  local readings, taken, past_results = readings_of(found), {}, false
  local literal = found.samples[1].literal or 0
  found.operands = lists.map(readings[1].operands, function(first, position)
    if literal > 0 and first.text:find("7ace") then return { field = "literal", size = tostring(literal // 4) } end
    local kind = lists.find(all.kinds, function(kind)
      local field = not taken[kind.name] and found.format.fields[kind.name]
      return field and not (past_results and #field.pieces == 0 and kind.role[1] == "write")
          and explains(kind, field, readings, position)
    end)
    if not kind then return { field = "_" } end
    taken[kind.name], past_results = true, past_results or kind.role[1] ~= "write"
    local shown = lists.find(readings, function(reading) return reading.operands[position].code end)
    local operand = shown and shown.operands[position]
    return { field = kind.name, size = operand and (operand.half and "h" or tostring(operand.count)) }
  end)
  for _, name in ipairs { "offset0", "offset1" } do
    if lists.find(readings, function(reading) return reading.modifiers:find(name .. ":") end) then
      table.insert(found.operands, { field = name })
    end
  end
end

---A sample in which no two operands share a register.
---@param all Layouts
---@param found Found
---@return Sample
local function example_of(all, found)
  local words = bits.copy(found.samples[1].words)
  for position, operand in ipairs(found.operands) do
    local field = found.format.fields[operand.field]
    if field then
      local is_source = all.kind[operand.field].kind == "source"
      local marker = is_source and bits.get(words, field) & ~0xff or FIRST_VGPR
      bits.set(words, field, marker | position * 16)
    end
  end
  return { words = words, bytes = found.format.bytes }
end

---Sizes that depend on the wavefront are written as wave32/wave64.
---@param layout Layout
---@param opcodes Found[]
local function add_wide_sizes(layout, opcodes)
  for _, found in ipairs(opcodes) do found.asked = { { words = found.example.words, bytes = found.example.bytes } } end
  ask(layout, opcodes, layout.waves[2])
  for _, found in ipairs(opcodes) do
    local narrow_text, wide_text = own_text(found.format, found.example), own_text(found.format, found.asked[1])
    if narrow_text and wide_text then
      local narrow, wide = select(2, syntax.parse(narrow_text)), select(2, syntax.parse(wide_text))
      for position, operand in ipairs(wide) do
        if operand.count ~= narrow[position].count then
          found.operands[position].size = narrow[position].count .. "/" .. operand.count
        end
      end
      found.example = found.asked[1]
    end
  end
end

---Whether llvm-mc took one of `variant_seeds` for that variant.
---@param sample Sample
---@return boolean
function probe.is_variant(sample)
  return sample.text ~= nil and sample.literal == 0 and not sample.text:find("invalid immediate")
end

---Adds to the `variants` of each opcode.
---@param layout Layout
---@param opcodes Found[]
function probe.find_variants(layout, opcodes)
  for _, found in ipairs(opcodes) do
    found.asked = {}
    for _, variant in ipairs(found.format.variants) do
      lists.append(found.asked, variant.suffix and probe.variant_seeds(found.samples[1].words, variant) or {})
    end
  end
  ask(layout, opcodes)
  for _, found in ipairs(opcodes) do
    for _, sample in ipairs(found.asked) do
      local suffix = layouts.variant_word(sample.variant)
      found.variants[suffix] = found.variants[suffix] or probe.is_variant(sample)
    end
  end
end

---@param all Layouts
---@param layout Layout
---@return Found[]
function probe.opcodes(all, layout)
  local opcodes = lists.filter(probe.sweep(layout), function(found) return found.mnemonic end)
  for _, found in ipairs(opcodes) do found.asked = mutations(all, found) end
  ask(layout, opcodes)
  for _, found in ipairs(opcodes) do
    lists.append(found.samples, found.asked)
    probe.name_operands(all, found)
    found.example = example_of(all, found)
    found.asked = { found.example }
  end
  ask(layout, opcodes)
  if layout.waves[2] then add_wide_sizes(layout, opcodes) end
  probe.find_variants(layout, opcodes)
  return opcodes
end

return probe
