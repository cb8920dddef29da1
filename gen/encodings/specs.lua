-- Resolves the operands of one opcode, in one format, into the OperandSpec records of verifier/target/encoding.h.
local formulas = require "encodings.formulas"
local lists = require "support.lists"

---@class SpecContext
---@field all Layouts
---@field layout Layout
---@field isa Isa
---@field pools Pools
---@field problems Problems
---@field tabulated table<string, table> the results of `tabulate`

---@class Spec
---@field kind string
---@field field? BitField
---@field high? BitField
---@field sizing? integer
---@field most? integer the largest count that `sizing` gives
---@field text? string
---@field traits? integer
---@field window? integer
---@field counts? (integer|string)[]
---@field flags? integer[]
---@field with_bits? integer

local specs = {}

local FLAGS = { absent = 0, optional = 0, read = 1, write = 2, low = 4, high = 8, address = 32 }
local IMPLICIT = 16
local POSITIONAL, CONTINUES, FIXED, HALF, OPTIONAL = 1, 2, 4, 8, 16
local QUICK_KINDS, QUICK_OPERANDS, QUICK_CODES = lists.set { "register", "source", "guard" }, 4, 512
local MOST_SELECTORS, MOST_SELECTOR_BITS, MOST_REGISTERS = 4, 12, 255

---@param role string[]
---@return integer
local function flags_of(role)
  local flags = 0
  for _, word in ipairs(role) do flags = flags | FLAGS[word] end
  return flags
end

---The flags without and with the modifiers that a rule names.
---@param context SpecContext
---@param rules Row[]
---@param name string
---@param default { role: string[], window: integer? }
---@return table
local function role_of(context, rules, name, default)
  local plain, modified
  for _, rule in ipairs(rules) do
    if not plain and rule.operands and lists.index_of(rule.operands, name) then
      if #rule.with == 0 then plain = rule else modified = modified or rule end
    end
  end
  plain = plain or default
  local with_bits = 0
  for _, word in ipairs(modified and modified.with or {}) do
    with_bits = with_bits | (context.isa.modifiers.by_word[word] or { bits = 0 }).bits
  end
  local flags = { flags_of(plain.role), flags_of((with_bits ~= 0 and modified or plain).role) }
  local traits = lists.index_of(plain.role, "optional") and OPTIONAL or 0
  return { flags = flags, with_bits = with_bits, window = plain.window or default.window, traits = traits }
end

---@param context SpecContext
---@param rules Row[]
---@return table<string, Row> operands, table<string, Row> terms
local function formulas_of(context, rules)
  local operands, terms = {}, {}
  for _, rule in ipairs(rules) do
    local group = context.all.kind[rule.name] and operands or terms
    if rule.formula then group[rule.name] = group[rule.name] or rule end
  end
  return operands, terms
end

---@param context SpecContext
---@param row Row
---@param terms table<string, Row>
---@param values table<string, integer>
---@return integer
local function evaluate(context, row, terms, values)
  local count = formulas.evaluate(row, terms, values)
  if count and (count <= MOST_REGISTERS or row.name == "offset_unit") then return count end
  context.problems:add(row.place, "the formula does not always give a count from 0 to %d", MOST_REGISTERS)
  return 1
end

---Works a formula out for every value of the fields that it reads.
---@param context SpecContext
---@param format Format
---@param names string[] the fields
---@param row Row
---@param terms table<string, Row>
---@param values table<string, integer>
---@return integer? sizing unless the count is always the same
---@return integer most
local function tabulate(context, format, names, row, terms, values)
  local fields, width, counts = lists.map(names, function(name) return format.fields[name] end), 0, {}
  for _, field in ipairs(fields) do width = width + field.width end
  if #names > MOST_SELECTORS or width > MOST_SELECTOR_BITS then
    return context.problems:add(row.place, "a formula may read %d fields and %d bits", MOST_SELECTORS,
      MOST_SELECTOR_BITS), 1
  end
  for index = 0, (1 << width) - 1 do
    local shift = width
    for position, field in ipairs(fields) do
      shift = shift - field.width
      values[names[position]] = index >> shift & (1 << field.width) - 1
    end
    counts[index + 1] = evaluate(context, row, terms, values)
  end
  if #lists.unique(counts) == 1 then return nil, counts[1] end
  local selectors = lists.map(fields, function(field) return context.pools:field(field) end)
  return context.pools.sizings:add(("{{%s}, {%s}, %d}"):format(table.concat(selectors, ", "),
    table.concat(lists.pluck(fields, "width"), ", "), context.pools.counts:add_run(counts)), row.source),
    math.max(table.unpack(counts))
end

---The same, remembered, since most opcodes share their formulas.
---@param context SpecContext
---@param format Format
---@param row Row
---@param terms table<string, Row>
---@param values table<string, integer>
---@return integer? sizing, integer most
local function sizing_of(context, format, row, terms, values)
  local inputs, names, key = formulas.inputs(row, terms), {}, { row.index }
  for _, name in ipairs(inputs) do
    local field = not terms[name] and format.fields[name]
    names[#names + 1] = field and name or nil
    key[#key + 1] = terms[name] and terms[name].index or field and field.text or values[name] or ""
  end
  local text = table.concat(key, " ")
  context.tabulated[text] = context.tabulated[text] or { tabulate(context, format, names, row, terms, values) }
  return context.tabulated[text][1], context.tabulated[text][2]
end

---The field and those that continue it, such as vaddr, vaddr1, vaddr2.
---@param format Format
---@param name string
---@return string[]
local function pieces_of(format, name)
  local names = { name }
  while format.fields[name .. #names] and not name:find("%d$") do names[#names + 1] = name .. #names end
  return names
end

---Whether a source field is a whole operand code, and so can ask for a literal.
---@param field BitField
---@return boolean
function specs.holds_any_code(field)
  return #field.pieces == 1 and field.flip == 0
end

---@param context SpecContext
---@param format Format
---@param rules Row[]
---@param operand OperandColumn
---@param name string
---@return Spec
local function register_spec(context, format, rules, operand, name)
  local kind, field = context.all.kind[name], format.fields[name]
  local spec = role_of(context, rules, name, kind)
  spec.kind, spec.field, spec.counts = kind.kind, field, operand.counts
  spec.traits = spec.traits | (name == operand.field and POSITIONAL or CONTINUES)
    | (field and #field.pieces == 0 and FIXED or 0)
  if kind.kind == "source" and not specs.holds_any_code(field) then spec.kind = "register" end
  if operand.half then spec.traits, spec.high = spec.traits | HALF, format.fields[name .. "_high"] end
  return spec
end

---@param context SpecContext
---@param format Format
---@param rules Row[]
---@param operand OperandColumn
---@return Spec[]
local function register_specs(context, format, rules, operand)
  local sizes, terms = formulas_of(context, rules)
  local names = pieces_of(format, operand.field)
  return lists.map(names, function(name, index)
    local spec = register_spec(context, format, rules, operand, name)
    if sizes[operand.field] then
      local values = { n = operand.counts[1], piece = index - 1, last = #names - 1 }
      spec.sizing, spec.most = sizing_of(context, format, sizes[operand.field], terms, values)
      spec.counts = spec.sizing and spec.counts or { spec.most, spec.most }
    end
    return spec
  end)
end

---The operand that a variant has lost is printed as its offset.
---@param context SpecContext
---@param format Format
---@return Spec
local function stand_in(context, format)
  local kind = lists.find(context.all.kinds, function(kind)
    return kind.kind == "offset" and format.fields[kind.name]
  end)
  return { kind = "symbolic", traits = POSITIONAL, field = kind and format.fields[kind.name] }
end

---@param context SpecContext
---@param format Format
---@param rules Row[]
---@param operands OperandColumn[]
---@param branches boolean
---@return Spec[]
function specs.explicit(context, format, rules, operands, branches)
  local list = {}
  for _, operand in ipairs(operands) do
    local kind = operand.field == "_" and "symbolic" or context.all.kind[operand.field].kind
    if kind == "symbolic" or kind == "immediate" and branches then
      list[#list + 1] = { kind = branches and "target" or kind, traits = POSITIONAL,
        field = format.fields[operand.field] }
    elseif kind == "literal" or format.fields[operand.field] and not kind:find("offset") then
      lists.append(list, register_specs(context, format, rules, operand))
    elseif not kind:find("offset") then
      list[#list + 1] = stand_in(context, format)
    end
  end
  return list
end

---@param context SpecContext
---@param rules Row[]
---@return Spec[]
function specs.implicit(context, rules)
  local named = {}
  for _, rule in ipairs(rules) do
    for _, name in ipairs(rule.operands or {}) do named[name] = true end
  end
  return lists.map(context.layout.registers, function(row)
    local name = lists.find(row.names, function(name) return named[name] end)
    local spec = name and role_of(context, rules, name, { role = {} })
    if not spec or spec.flags[1] | spec.flags[2] == 0 then return nil end
    local count = row.codes[2] - row.codes[1] + 1
    spec.kind, spec.traits, spec.field = "register", FIXED, { text = name, pieces = {}, flip = row.codes[1] }
    spec.flags = lists.map(spec.flags, function(flags) return flags ~= 0 and flags | IMPLICIT or 0 end)
    spec.counts = { (row.kind == "vcc" or row.kind == "exec") and 1 or count, count }
    return spec
  end)
end

---Of the offsets that overlap, an opcode has those that its row names, or else the first.
---@param context SpecContext
---@param format Format
---@param operands OperandColumn[]
---@return table<string, true>
local function offsets_of(context, format, operands)
  local offsets = lists.filter(context.all.kinds, function(kind)
    return kind.kind:find("offset") and format.fields[kind.name]
  end)
  local named = lists.filter(offsets, function(kind)
    return lists.index_of(lists.pluck(operands, "field"), kind.name)
  end)
  return lists.set(lists.pluck(#named > 0 and named or { offsets[1] }, "name"))
end

---@param context SpecContext
---@param format Format
---@param rules Row[]
---@param operands OperandColumn[]
---@param explicit Spec[]
---@return Spec[] read with the operands
---@return Spec[] printed after them
function specs.trailing(context, format, rules, operands, explicit)
  local offsets, read, printed = offsets_of(context, format, operands), {}, {}
  for _, kind in ipairs(context.all.kinds) do
    local field = format.fields[kind.name]
    local spec = { kind = kind.kind, field = field, text = kind.printed }
    local is_offset = offsets[kind.name] and role_of(context, rules, kind.name, kind).flags[1] ~= 0
    local is_table = field and kind.kind == "table" and role_of(context, rules, kind.name, kind).flags[1] ~= 0
    local is_always_read = field and (kind.kind == "guard" or kind.kind == "count")
    if is_offset or is_table or is_always_read then read[#read + 1] = spec end
    local shown = kind.printed and field and kind.kind ~= "count"
      and (offsets[kind.name] or not kind.kind:find("offset"))
      and not lists.find(explicit, function(other) return other.field == field end)
    if shown or kind.kind == "modifiers" then printed[#printed + 1] = spec end
  end
  return read, printed
end

---@param context SpecContext
---@param rules Row[]
---@return integer shift from the unit of an offset to bytes
function specs.offset_shift(context, rules)
  local _, terms = formulas_of(context, rules)
  local unit = terms.offset_unit and evaluate(context, terms.offset_unit, terms, {}) or 1
  for shift = 0, 15 do
    if unit == 1 << shift then return shift end
  end
  context.problems:add(terms.offset_unit.place, "the unit of an offset must be a power of two")
  return 0
end

---@param pools Pools
---@param list Spec[]
---@return integer index of the first
function specs.store(pools, list)
  return pools.specs:add_run(lists.map(list, function(spec)
    return ("{%d, %d, %d, %d, SPEC_%s, %d, %d, {%s}, {%s}, %d}"):format(pools:field(spec.field), pools:field(spec.high),
      spec.sizing or 0, pools:text(spec.text), spec.kind:upper(), spec.traits or 0, spec.window or 0,
      table.concat(spec.counts or { 0 }, ", "), table.concat(spec.flags or { 0 }, ", "), spec.with_bits or 0)
  end))
end

---@param spec Spec
---@return string? initialiser if it is a plain register or constant within the first two words
local function quick_spec(spec)
  local field, flags, counts = spec.field, spec.flags or { 0, 0 }, spec.counts or { 0, 0 }
  local plain = QUICK_KINDS[spec.kind] and not spec.sizing and flags[1] == flags[2]
    and flags[1] & FLAGS.address == 0 and (spec.traits or 0) & HALF == 0
  local piece = field and field.pieces[1] or { low = 0, width = 0, at = 0 }
  if not plain or not field or field.pieces[2] or piece.at ~= 0 or piece.low >= 64
    or (field.flip | (1 << piece.width) - 1) >= QUICK_CODES then return nil end
  return ("{{{0, %d, %d, %d}, {0, %d, %d, %d}}, 0x%x, 0x%x, %d}"):format(counts[1], flags[1], spec.window or 0,
    counts[2], flags[1], spec.window or 0, (1 << piece.width) - 1, field.flip, piece.low)
end

---@param pools Pools
---@param list Spec[]
---@return integer index of the QuickSpec records, or 0 if they cannot describe it
---@return integer count
function specs.store_quick(pools, list)
  local items, none = { pools.quick_specs.items[1] }, pools.quick_specs.items[1]
  for _, spec in ipairs(list) do
    local item = quick_spec(spec)
    if item and (spec.kind ~= "guard" or items[1] == none) then
      items[spec.kind == "guard" and 1 or #items + 1] = item
    elseif spec.kind ~= "target" and spec.kind ~= "symbolic" then
      return 0, 0
    end
  end
  local count = #items - 1
  for _ = count + 1, QUICK_OPERANDS do items[#items + 1] = none end
  return pools.quick_specs:add_run(items), count
end

return specs
