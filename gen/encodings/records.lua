-- Makes the Opcode records of verifier/target/encoding.h for one encoding of one instruction set.
local Pools = require "encodings.pools"
local Rules = require "encodings.rules"
local bits = require "encodings.bits"
local lists = require "support.lists"
local opcodes = require "encodings.opcodes"
local spans = require "encodings.spans"
local specs = require "encodings.specs"
local unknowns = require "encodings.unknowns"

---@class RecordContext: SpecContext
---@field rules Rules
---@field shapes table<string, Shape>
---@field class_of fun(mnemonic: string): Class?

---@class Shape what the opcodes with the same format, operands and rules have in common
---@field explicit Spec[]
---@field implicit Spec[]
---@field operands integer
---@field operand_count integer
---@field quick integer
---@field quick_count integer
---@field spans integer
---@field span_count integer
---@field words integer
---@field word_count integer
---@field literal_bytes integer
---@field offset_shift integer
---@field has_offset boolean
---@field tables Spec[] the parts of its truth table

---@class Record
---@field index integer
---@field entry OpcodeEntry
---@field format Format
---@field pattern BitPattern
---@field shape Shape
---@field class Class
---@field finish string
---@field variants Record[]

local records = {}

local MOST_OPERANDS, MOST_MODIFIER_PIECES = 24, 5
local BRANCHES = lists.set { "jump", "branch", "call" }

---Looks mnemonics up in the patterns of instructions.csv, each only once.
---@param isa Isa
---@return fun(mnemonic: string): Class?
function records.classifier(isa)
  local patterns, known = lists.map(lists.pluck(isa.patterns, "pattern"), Rules.pattern), {}
  return function(mnemonic)
    for index, pattern in ipairs(known[mnemonic] and {} or patterns) do
      if mnemonic:find(pattern) then
        known[mnemonic] = isa.patterns[index].class
        break
      end
    end
    return known[mnemonic]
  end
end

---The same for formats that are laid out alike, whatever their encoding.
---@param format Format
---@return string
local function format_key(format)
  format.key = format.key or format.name .. format.bytes .. table.concat(lists.map(lists.sorted_keys(format.fields),
    function(name) return name .. "=" .. format.fields[name].text end), " ")
  return format.key
end

---@param context RecordContext
---@param shape table with `explicit` and `implicit`
---@param read Spec[]
---@param printed Spec[]
---@return Shape
local function store_shape(context, shape, read, printed)
  local list = lists.append(lists.append(lists.with(shape.explicit), shape.implicit), read)
  assert(#list <= MOST_OPERANDS, "an instruction has more operands than verifier/target/instruction.h allows")
  local literal = lists.find(list, function(spec) return spec.kind == "literal" end)
  shape.operands, shape.operand_count = specs.store(context.pools, list), #list
  shape.quick, shape.quick_count = specs.store_quick(context.pools, list)
  shape.spans, shape.span_count = spans.store(context.pools, list)
  shape.words, shape.word_count = specs.store(context.pools, printed), #printed
  shape.literal_bytes = literal and literal.counts[1] * 4 or 0
  shape.tables = lists.filter(read, function(spec) return spec.kind == "table" end)
  shape.has_offset = lists.find(read, function(spec) return spec.kind == "offset" end) ~= nil
  return shape
end

---@param context RecordContext
---@param entry OpcodeEntry
---@param format Format
---@param rules Row[]
---@param key string tells the operands and the rules
---@param branches boolean
---@return Shape
local function shape_of(context, entry, format, rules, key, branches)
  key = format_key(format) .. key
  if not context.shapes[key] then
    local explicit = specs.explicit(context, format, rules, entry.row.operands, branches)
    local shape = { explicit = explicit, implicit = specs.implicit(context, rules) }
    shape.offset_shift = specs.offset_shift(context, rules)
    local read, printed = specs.trailing(context, format, rules, entry.row.operands, explicit)
    context.shapes[key] = store_shape(context, shape, read, printed)
  end
  return context.shapes[key]
end

---Where the format keeps the modifiers that this class may carry.
---@param context RecordContext
---@param format Format
---@param class Class
---@return integer
local function modifier_layout(context, format, class)
  format.modifier_layouts = format.modifier_layouts or {}
  if not format.modifier_layouts[class] then
    local on = class.traits.scalar and class.effect ~= "other" and "scalar" or class.effect
    local any = 0
    local pieces = lists.unique(lists.map(context.isa.modifiers.rows, function(row)
      local field = format.fields[row.field]
      if not field or not lists.index_of(row.on, on) then return nil end
      if #field.pieces ~= 1 or field.width > row.width or field.pieces[1].low >= 64 then
        return context.problems:add(format.place,
          "the field '%s' must be one run in the first two words, of at most %d bits as at %s", row.field, row.width,
            row.place)
      end
      any = any | (1 << field.width) - 1 << field.pieces[1].low
      return Pools.piece(field.pieces[1], row.position)
    end))
    if #pieces > MOST_MODIFIER_PIECES then
      context.problems:add(format.place, "a format may hold %d modifiers", MOST_MODIFIER_PIECES)
    end
    format.modifier_layouts[class] = #pieces > 0
      and context.pools.modifier_layouts:add(("{0x%x, {%s}}"):format(any, table.concat(pieces, ", "))) or 0
  end
  return format.modifier_layouts[class]
end

---@param context RecordContext
---@param record Record
---@param operation string
---@return string finish, integer detail
local function finish_of(context, record, operation)
  local effect, immediate = record.class.effect, record.format.fields.simm16
  if effect == "wait" then
    local register = lists.find(record.shape.explicit, function(spec) return spec.kind == "register" end)
    return register and "WAIT_WITH_REGISTER" or "WAIT", context.pools:field(immediate)
  elseif effect == "jump" or effect == "branch" then
    return immediate and "BRANCH" or "LIST", context.pools:field(immediate)
  elseif effect == "indirect" or effect == "call" then
    return "TRANSFER", context.pools:field(immediate)
  elseif record.class.traits.traps or operation:find "INDEX" or operation == "ALU_SKIP_VECTORS" then
    return "RARE", 0
  end
  local layout = modifier_layout(context, record.format, record.class)
  local is_event = effect ~= "other" or #record.class.queues > 0
  return operation == "ALU_GET_PC" and "GET_PC" or layout ~= 0 and "BITS" or is_event and "LIST" or "NONE", layout
end

---@param context RecordContext
---@param entry OpcodeEntry
---@return string
local function operation_of(context, entry)
  return (context.rules.operations[entry.row.mnemonic] or { symbol = "ALU_NONE" }).symbol
end

---@param context RecordContext
---@param record table a Record without `index` and `finish`
---@param shows_suffix boolean
---@return Record
local function store(context, record, shows_suffix)
  local pools, shape, row = context.pools, record.shape, record.entry.row
  local operation = record.format == record.entry.format and operation_of(context, record.entry) or "ALU_NONE"
  local detail
  record.finish, detail = finish_of(context, record, operation)
  local has_offset = shape.has_offset or lists.find(record.variants, function(other) return other.shape.has_offset end)
  local choices = pools:choice_list(lists.append(lists.map(record.format.variants, function(format)
    local taken = lists.find(record.variants, function(variant) return variant.format == format end)
    return { pattern = format.match, opcode = taken and taken.index or unknowns.record(pools, format.bytes) }
  end), unknowns.stray_literals(pools, context.layout, record)))
  record.index = pools.opcodes:add("{" .. table.concat({
    pools:text(row.mnemonic), pools:text(record.format.suffix), shape.operands, shape.words, choices, shape.quick,
    shape.spans, detail, shape.operand_count, shape.word_count, shape.quick_count, shape.span_count, record.class.id,
    "FINISH_" .. record.finish, record.format.bytes, shape.literal_bytes, operation,
    shape.offset_shift, has_offset and 1 or 0, shows_suffix and 1 or 0,
  }, ", ") .. "}", row.source)
  return record
end

---@param context RecordContext
---@param entry OpcodeEntry
---@param class Class
---@param shows_suffix boolean
---@return Record
local function record_of(context, entry, class, shows_suffix)
  local rules, branches = context.rules:select(context.layout, entry), BRANCHES[class.effect] or false
  local key = ("|%s|%s|%s"):format(entry.row.operands.text, table.concat(lists.pluck(rules, "index"), " "), branches)
  ---@param format Format
  ---@param variants Record[]
  ---@return Record
  local function make(format, variants)
    local shape = shape_of(context, entry, format, rules, key, branches)
    return store(context, {
      entry = entry, format = format, pattern = entry.pattern, class = class, shape = shape, variants = variants,
    }, format.suffix ~= entry.format.suffix or shows_suffix)
  end
  return make(entry.format, lists.map(opcodes.variants(entry), function(variant) return make(variant, {}) end))
end

---A dual instruction is one record, with the operands of both halves.
---@param context RecordContext
---@param first Record
---@param second Record
---@return Record
local function join(context, first, second)
  local marker = {
    kind = "second", text = second.entry.row.mnemonic,
    counts = { operation_of(context, second.entry) },
  }
  local implicit = lists.group(lists.append(lists.with(first.shape.implicit), second.shape.implicit),
    function(spec) return spec.field.text end)
  local shape = store_shape(context, {
    explicit = lists.append(lists.append(lists.with(first.shape.explicit), { marker }), second.shape.explicit),
    implicit = lists.map(implicit, function(group) return group[1] end), offset_shift = 0,
  }, second.shape.tables, {})
  local pattern = bits.narrow(first.pattern, second.format.fields.op, second.entry.number)
  return store(context, lists.with(first, { shape = shape, pattern = pattern }), false)
end

---@param context RecordContext
---@param named Record[]
---@return Record[] with the halves of dual instructions replaced by their pairs
local function pair_up(context, named)
  local _, by_format = lists.group(named, function(record) return record.format.name end)
  local halves, whole = {}, {}
  for _, format in ipairs(context.layout.formats) do
    if format.follows then
      halves[format.name], halves[format.follows] = true, true
      for _, first in ipairs(by_format[format.follows] or {}) do
        for _, second in ipairs(by_format[format.name] or {}) do whole[#whole + 1] = join(context, first, second) end
      end
    end
  end
  return lists.append(whole, lists.filter(named, function(record) return not halves[record.format.name] end))
end

---@param context RecordContext
---@return Record[] named one for each row
---@return Record[] encoded one for each bit pattern
function records.build(context)
  local named, isa = {}, context.isa
  for _, forms in ipairs((lists.group(context.layout.opcodes, function(entry) return entry.row.mnemonic end))) do
    local row = forms[1].row
    local class = context.class_of(row.mnemonic)
    if not class then
      context.problems:add(row.place, "instructions.csv gives '%s' no class on %s", row.mnemonic, isa.name)
    end
    local has_choice = #lists.unique(lists.pluck(forms, "format")) > 1
    for _, entry in ipairs(class and forms or {}) do
      named[#named + 1] = record_of(context, entry, class --[[@as Class]], has_choice and #row.operands > 0)
    end
  end
  return named, pair_up(context, named)
end

return records
