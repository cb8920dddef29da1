-- Opcode records with no name. They give the length of an instruction that the tables lack, so that its later words
-- are not read as instructions.
local bits = require "encodings.bits"
local lists = require "support.lists"
local specs = require "encodings.specs"

local unknowns = {}

local SOURCES = { "src0", "src1", "src2" }

---@param pools Pools
---@param bytes integer
---@param choices? { pattern: BitPattern, opcode: integer }[]
---@param sources? Spec[] the fields that may ask for a literal
---@return integer index in opcodes
function unknowns.record(pools, bytes, choices, sources)
  return pools.opcodes:add(("{.operands = %d, .choices = %d, .operand_count = %d, .bytes = %d}"):format(
    sources and specs.store(pools, sources) or 0, pools:choice_list(choices or {}), #(sources or {}), bytes))
end

---Choices for an opcode that has no use for its first source, or takes only a register there.
---@param pools Pools
---@param layout Layout
---@param record Record
---@return { pattern: BitPattern, opcode: integer }[]
function unknowns.stray_literals(pools, layout, record)
  local format, field = record.format, record.format.fields.src0
  if format.bytes > 4 or not field or not specs.holds_any_code(field)
    or lists.find(record.shape.explicit, function(spec) return spec.field == field end) then return {} end
  return lists.map(layout.registers, function(row)
    return row.kind == "literal" and { pattern = bits.narrow(format.match, field, row.codes[1]),
      opcode = unknowns.record(pools, format.bytes + row.value) } or nil
  end)
end

---The fields of a format that may ask for a literal. The second half of a dual instruction adds its own.
---@param layout Layout
---@param format Format
---@return Spec[]
local function sources_of(layout, format)
  local second = lists.find(layout.formats, function(other) return other.follows == format.name end)
  local sources = {}
  for _, half in ipairs { format, second } do
    lists.append(sources, lists.map(SOURCES, function(name)
      local field = half.fields[name]
      return field and specs.holds_any_code(field) and { kind = "source", field = field } or nil
    end))
  end
  return sources
end

---The record that any words lead on from, to the length that their format and variant have.
---@param pools Pools
---@param layout Layout
---@return integer index in opcodes
function unknowns.of_layout(pools, layout)
  local formats = lists.filter(layout.formats, function(format) return not format.follows end)
  table.sort(formats, function(a, b)
    local first, second = bits.fixed(a.match), bits.fixed(b.match)
    return first > second or first == second and a.name < b.name
  end)
  return unknowns.record(pools, 4, lists.map(formats, function(format)
    local variants = lists.map(format.variants, function(variant)
      return { pattern = variant.match, opcode = unknowns.record(pools, variant.bytes) }
    end)
    local opcode = unknowns.record(pools, format.bytes, variants, sources_of(layout, format))
    return { pattern = format.match, opcode = opcode }
  end))
end

return unknowns
