-- Loads the derived tables: the opcodes of each encoding, and the other names of their mnemonics.
local bits = require "encodings.bits"
local layouts = require "encodings.layouts"
local lists = require "support.lists"
local sheet = require "load.sheet"

---@class OperandColumn
---@field field string
---@field counts integer[] in wave32 and in wave64
---@field half boolean

---@class OpcodeEntry one row in one encoding
---@field row Row
---@field format Format
---@field number integer
---@field pattern BitPattern

local opcodes = {}

---@param all Layouts
---@param text string
---@return OperandColumn[]?, string?
local function parse_operands(all, text)
  local operands = { text = text }
  for word in text:lower():gmatch("%S+") do
    local field, size = word:match("^([%w_]+):?(.*)$")
    local narrow, wide = (size or "?"):match("^(%d?%d?)/?(%d?%d?)$")
    if not narrow and size ~= "h" then return nil, ("'%s' is not FIELD:REGISTERS"):format(word) end
    if field ~= "_" and not all.kind[field] then return nil, ("'%s' is not in fields.csv"):format(field) end
    local count = tonumber(narrow) or 1
    operands[#operands + 1] = { field = field, half = size == "h", counts = { count, tonumber(wide) or count } }
  end
  return operands
end

---@param all Layouts
---@param text string
---@return table<string, integer>?, string?
local function parse_numbers(all, text)
  local numbers = {}
  for word in text:gmatch("%S+") do
    local run, number = word:match("^(.+)=(%w+)$")
    number = math.tointeger(tonumber(number))
    if not number then return nil, ("'%s' is not ENCODINGS=NUMBER"):format(word) end
    local set, cause = all.parse_set(run)
    if not set then return nil, cause end
    for _, name in ipairs(lists.sorted_keys(set)) do
      if numbers[name] then return nil, ("%s has two numbers"):format(name) end
      numbers[name] = number
    end
  end
  return numbers
end

---@param row Row
---@param format Format
---@param number integer
---@param layout Layout
---@return string? cause
local function misfit(row, format, number, layout)
  if number >> format.fields.op.width ~= 0 then
    return ("%d does not fit the opcode field of '%s' in %s"):format(number, format.name, layout.name)
  end
  for _, operand in ipairs(row.operands) do
    if not format.fields[operand.field] and operand.field ~= "_" and operand.field ~= "literal" then
      return ("the format '%s' of %s has no field '%s'"):format(format.name, layout.name, operand.field)
    end
  end
end

---@param layout Layout
---@param name string
---@param rows Row[]
---@param problems Problems
---@return OpcodeEntry[]
local function entries_of(layout, name, rows, problems)
  local format, claimed = layout.format[name], {}
  return lists.map(rows, function(row)
    local number = row.opcodes[layout.name]
    if not number then return nil end
    local cause = not format and ("%s has no format '%s'"):format(layout.name, name)
      or claimed[number] and ("opcode %d of %s is already '%s', at %s"):format(number, layout.name,
        claimed[number].mnemonic, claimed[number].place)
      or misfit(row, format, number, layout)
    if cause then return problems:add(row.place, "%s", cause) end
    claimed[number] = row
    return { row = row, format = format, number = number,
      pattern = bits.narrow(format.match, format.fields.op, number) }
  end)
end

---@param all Layouts
---@param directory string
---@param problems Problems
local function load_aliases(all, directory, problems)
  local rows = sheet.read(directory, "encodings/aliases.csv",
    { { "alias", "word" }, { "mnemonic", "word" }, { "encodings", all.parse_set } }, problems)
  for _, layout in ipairs(all.list) do
    local own = lists.set(lists.map(layout.opcodes, function(entry) return entry.row.mnemonic end))
    layout.aliases = lists.filter(rows, function(row)
      if not row.encodings[layout.name] then return false end
      if own[row.alias] then return problems:add(row.place, "'%s' is a mnemonic of %s", row.alias, layout.name) end
      return own[row.mnemonic] or problems:add(row.place, "%s has no mnemonic '%s'", layout.name, row.mnemonic)
    end)
  end
end

---Gives each layout its `opcodes` and `aliases`.
---@param all Layouts
---@param directory string
---@param problems Problems
function opcodes.load(all, directory, problems)
  local columns = {
    { "mnemonic", "word" }, { "operands", function(text) return parse_operands(all, text) end, optional = true },
    { "variants", "words", optional = true }, { "opcodes", function(text) return parse_numbers(all, text) end },
  }
  for _, layout in ipairs(all.list) do layout.opcodes = {} end
  for _, name in ipairs(layouts.format_names(all)) do
    local rows = sheet.read(directory, "encodings/opcodes/" .. name .. ".csv", columns, problems)
    for _, row in ipairs(rows) do row.operands = row.operands or { text = "" } end
    for _, layout in ipairs(all.list) do lists.append(layout.opcodes, entries_of(layout, name, rows, problems)) end
  end
  if #problems.messages == 0 then load_aliases(all, directory, problems) end
end

---The variants of its format that an opcode takes.
---@param entry OpcodeEntry
---@return Format[]
function opcodes.variants(entry)
  return lists.filter(entry.format.variants, function(variant)
    return not variant.suffix or lists.index_of(entry.row.variants, layouts.variant_word(variant))
  end)
end

return opcodes
