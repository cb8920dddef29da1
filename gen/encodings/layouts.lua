-- Loads the hand-kept description of each encoding: its formats, fields and operand codes.
local bits = require "encodings.bits"
local lists = require "support.lists"
local sheet = require "load.sheet"

---@class FieldKind
---@field name string
---@field kind string
---@field role string[]
---@field window? integer
---@field printed? string

---@class Format
---@field name string
---@field place string
---@field source string
---@field bytes integer
---@field match BitPattern
---@field fields table<string, BitField>
---@field suffix? string
---@field follows? string
---@field varies string[]
---@field key? string what `records` has worked out about it
---@field modifier_layouts? table<Class, integer>
---@field variants Format[] each with this format's fields under its own

---@class OperandCode
---@field kind string
---@field value integer
---@field row Row

---@class Layout
---@field name string
---@field place string
---@field index integer
---@field waves string[]
---@field features string[]
---@field modelled_on string[]
---@field release? integer of the llvm-mc that knows it, if that is not the usual one
---@field formats Format[] without the variants
---@field format table<string, Format>
---@field codes table<integer, OperandCode>
---@field registers Row[]
---@field opcodes OpcodeEntry[]
---@field aliases Row[]

---@class Layouts
---@field list Layout[]
---@field named table<string, Layout>
---@field kinds FieldKind[]
---@field kind table<string, FieldKind>
---@field parse_set fun(text: string): table<string, true>?, string?

local layouts = {}

layouts.ROLES = { "read", "write", "address", "low", "high", "absent", "optional" }
layouts.WINDOW = { "window", "integer", optional = true, among = { "1", "2", "3", "4" } }
local FIELD_KINDS = { "opcode", "register", "source", "immediate", "literal", "offset", "second_offset", "selector",
  "high", "guard", "table", "count", "modifiers" }
local SIGN = 1 << 31
local CODE_KINDS = { "scalar", "vcc", "exec", "m0", "scc", "special", "null", "constant", "literal",
  "extension" }

---@param all Layouts
---@param text string such as "gfx600..gfx700 gfx1010.."
---@return table<string, true>?, string?
local function parse_set(all, text)
  local set = {}
  for word in text:lower():gmatch("%S+") do
    local from, to = word:match("^(.-)%.%.(.*)$")
    local first, last = all.named[from or word], to == "" and all.list[#all.list] or all.named[to or word]
    if not first or not last or first.index > last.index then
      return nil, ("'%s' is not a row or a run of rows of encodings.csv"):format(word)
    end
    for index = first.index, last.index do set[all.list[index].name] = true end
  end
  return set
end

---The inverse of `parse_set`.
---@param all Layouts
---@param set table<string, any>
---@return string[] runs
function layouts.spell_set(all, set)
  local runs, first = {}, nil
  for index, layout in ipairs(all.list) do
    local following = all.list[index + 1]
    first = first or set[layout.name] and layout
    if first and not (following and set[following.name]) then
      runs[#runs + 1] = first == layout and layout.name or first.name .. ".." .. layout.name
      first = nil
    end
  end
  return runs
end

---@param text string
---@return table<string, BitField|false>?, string?
local function parse_fields(text)
  local fields = {}
  for word in text:lower():gmatch("%S+") do
    local name, place = word:match("^([%w_]+)=(.*)$")
    if not name then return nil, ("'%s' is not NAME=BITS"):format(word) end
    local field, cause = false, nil ---@type BitField|false|nil, string?
    if place ~= "" then field, cause = bits.field(place) end
    if cause then return nil, cause end
    fields[name] = field
  end
  return fields
end

---@param text string
---@return integer[]?, string?
local function parse_codes(text)
  local first, last = text:match("^(%d+)%.%.(%d+)$")
  first, last = tonumber(first or text:match("^%d+$")), tonumber(last or text:match("^%d+$"))
  if not first or first > last or last > 255 then
    return nil, "a code below 256, or a run such as 0..105, is expected"
  end
  return { first, last }
end

---@param format Format
---@param problems Problems
local function check_format(format, problems)
  if not format.fields.op then problems:add(format.place, "the format '%s' has no field 'op'", format.name) end
  for _, name in ipairs(lists.sorted_keys(format.fields)) do
    for _, piece in ipairs(format.fields[name].pieces) do
      if piece.low >= format.bytes * 8 then
        problems:add(format.place, "the field '%s' lies past the end of the format '%s'", name, format.name)
      end
    end
  end
end

---@param fields table<string, BitField|false>
---@return table<string, BitField>
local function present(fields)
  local kept = {}
  for name, field in pairs(fields) do kept[name] = field or nil end
  return kept
end

---@param layout Layout
---@param opened Format[]
---@param problems Problems
local function attach_variants(layout, opened, problems)
  layout.formats = lists.filter(opened, function(format) return #format.varies == 0 end)
  for _, format in ipairs(opened) do
    for _, name in ipairs(format.varies) do
      local base = layout.format[name]
      if base then
        table.insert(base.variants, lists.with(format, { fields = present(lists.with(base.fields, format.fields)) }))
      else
        problems:add(format.place, "%s has no format '%s'", layout.name, name)
      end
    end
    if format.follows and not layout.format[format.follows] then
      problems:add(format.place, "%s has no format '%s'", layout.name, format.follows)
    end
  end
  for _, format in ipairs(layout.formats) do
    format.fields = present(format.fields)
    check_format(format, problems)
    for _, variant in ipairs(format.variants) do check_format(variant, problems) end
  end
end

---@param layout Layout
---@param rows Row[]
---@param problems Problems
local function build_formats(layout, rows, problems)
  local opened = {}
  layout.format = {}
  for _, row in ipairs(rows) do
    for _, name in ipairs(row.encodings[layout.name] and row.format or {}) do
      local format = layout.format[name]
      if row.bytes and format then
        problems:add(row.place, "%s already has the format '%s', from %s", layout.name, name, format.place)
      elseif row.bytes then
        format = lists.with(row --[[@as table]], { name = name, fields = {}, variants = {} }) --[[@as Format]]
        layout.format[name], opened[#opened + 1] = format, format
      end
      if format then format.fields, row.used = lists.with(format.fields, row.fields), true end
    end
  end
  attach_variants(layout, opened, problems)
end

---@param row Row
---@param known table<string, any>
---@param problems Problems
---@return boolean sound
local function check_format_row(row, known, problems)
  local before = #problems.messages
  if (row.bytes == nil) ~= (row.match == nil) then problems:add(row.place, "`bytes` and `match` go together") end
  if row.bytes and (row.bytes % 4 ~= 0 or row.bytes < 4 or row.bytes > bits.MOST_WORDS * 4) then
    problems:add(row.place, "an instruction is 1 to %d words of 4 bytes", bits.MOST_WORDS)
  end
  for _, name in ipairs(lists.sorted_keys(row.fields or {})) do
    if not known[name] then problems:add(row.place, "the field '%s' is not in fields.csv or modifiers.csv", name) end
  end
  return #problems.messages == before
end

---@param all Layouts
---@param directory string
---@param modifier_fields string[]
---@param problems Problems
local function load_formats(all, directory, modifier_fields, problems)
  local known = lists.with(lists.set(modifier_fields), all.kind)
  local rows = lists.filter(sheet.read(directory, "encodings/formats.csv", {
    { "encodings", all.parse_set }, { "format", "words" }, { "varies", "words", optional = true },
    { "follows", "word", optional = true }, { "suffix", "word", optional = true },
    { "bytes", "integer", optional = true }, { "match", bits.pattern, optional = true },
    { "fields", parse_fields, optional = true },
  }, problems), function(row) return check_format_row(row, known, problems) end)
  for _, layout in ipairs(all.list) do build_formats(layout, rows, problems) end
  for _, row in ipairs(rows) do
    if not row.used and not row.bytes then problems:add(row.place, "no row above opens this format") end
  end
end

---@param all Layouts
---@param directory string
---@param problems Problems
local function load_codes(all, directory, problems)
  local rows = sheet.read(directory, "encodings/registers.csv", {
    { "encodings", all.parse_set }, { "codes", parse_codes }, { "names", "words", optional = true },
    { "numbered", "flag", optional = true }, { "kind", "word", among = CODE_KINDS },
    { "value", "integer", optional = true }, { "step", "integer", optional = true },
  }, problems)
  for _, layout in ipairs(all.list) do
    layout.codes = {}
    layout.registers = lists.filter(rows, function(row) return row.encodings[layout.name] end)
    for _, row in ipairs(layout.registers) do
      for code = row.codes[1], row.codes[2] do
        local value = (row.value or 0) + (code - row.codes[1]) * (row.step or 1)
        layout.codes[code] = { kind = row.kind, value = (value + SIGN & 2 * SIGN - 1) - SIGN, row = row }
      end
    end
  end
end

---@param directory string the tables
---@param modifier_fields string[] the `field` column of modifiers.csv
---@param problems Problems
---@return Layouts
function layouts.load(directory, modifier_fields, problems)
  local all = { named = {}, kinds = {}, kind = {} }
  all.parse_set = function(text) return parse_set(all, text) end
  all.list = sheet.read(directory, "encodings/encodings.csv", {
    { "encoding", "word" }, { "waves", "words", among = { "32", "64" } },
    { "features", "words", optional = true }, { "modelled_on", "words", optional = true },
    { "release", "integer", optional = true },
  }, problems)
  for index, layout in ipairs(all.list) do
    if all.named[layout.encoding] then problems:add(layout.place, "'%s' appears twice", layout.encoding) end
    layout.name, layout.index, all.named[layout.encoding] = layout.encoding, index, layout
  end
  for _, row in ipairs(sheet.read(directory, "encodings/fields.csv", {
    { "fields", "words" }, { "kind", "word", among = FIELD_KINDS },
    { "role", "words", optional = true, among = layouts.ROLES },
    layouts.WINDOW, { "printed", "text", optional = true },
  }, problems)) do
    for _, name in ipairs(row.fields) do
      all.kind[name] = lists.with(row, { name = name })
      table.insert(all.kinds, all.kind[name])
    end
  end
  load_formats(all, directory, modifier_fields, problems)
  load_codes(all, directory, problems)
  return all
end

---@param all Layouts
---@return string[] those with opcodes of their own
function layouts.format_names(all)
  local names = {}
  for _, layout in ipairs(all.list) do lists.append(names, lists.pluck(layout.formats, "name")) end
  return lists.unique(names)
end

---@param variant Format one with a suffix
---@return string what the column `variants` of opcodes/ calls it
function layouts.variant_word(variant)
  return variant.suffix:match("%l+$")
end

---The format that these words are in, and their opcode.
---@param layout Layout
---@param words Words
---@return Format?, integer?
function layouts.classify(layout, words)
  local best
  for _, format in ipairs(layout.formats) do
    if bits.matches(words, format.match) and (not best or bits.fixed(format.match) > bits.fixed(best.match)) then
      best = format
    end
  end
  return best, best and bits.get(words, best.fields.op)
end

return layouts
