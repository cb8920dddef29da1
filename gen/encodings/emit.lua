-- Loads and checks tables/encodings/, and spells the result as the arrays of verifier/target/encoding.h.
local Pools = require "encodings.pools"
local Problems = require "support.problems"
local Rules = require "encodings.rules"
local arithmetic = require "encodings.arithmetic"
local c = require "emit.c"
local catalog = require "emit.catalog"
local emit_names = require "emit.names"
local index = require "encodings.index"
local layouts = require "encodings.layouts"
local lds_forms = require "encodings.lds_forms"
local lists = require "support.lists"
local names = require "encodings.names"
local opcodes = require "encodings.opcodes"
local records = require "encodings.records"
local tables = require "load.tables"

local emit = {}

local ITEMS_PER_LINE = { uint8_t = 32, uint16_t = 16, uint32_t = 12, Slot = 8, Choice = 8 }

---@param context RecordContext
---@param processor Row
---@param mnemonics string[]
---@return string
local function define_encoding(context, processor, mnemonics)
  local pools, layout = context.pools, context.layout
  local named, encoded = records.build(context)
  local leads, lengths = index.build(pools, layout, encoded)
  return ("const Encoding %s = %s;\n"):format(catalog.encoding_symbol(processor), c.struct {
    "name", c.string(layout.name), "leads", leads, "lengths", lengths,
    "forms", names.forms(pools, layout, named, mnemonics), "codes", names.codes(pools, layout),
    "quick_codes", names.quick_codes(pools, layout), "register_names", names.registers(pools, layout),
    "has_wave32", lists.set(layout.waves)["32"], "has_wave64", lists.set(layout.waves)["64"],
  })
end

---Replaces the texts by their offsets.
---@param pools Pools
---@return string
local function define_characters(pools)
  local lines, offset = {}, 0
  for position, text in ipairs(pools.texts.items) do
    lines[position], pools.texts.items[position] = c.string(text .. "\0"), offset
    offset = offset + #text + 1
  end
  table.insert(pools.texts.items, offset)
  return "const char encoding_characters[] =\n    " .. table.concat(lines, "\n    ") .. ";\n"
end

---@param pools Pools
---@param mnemonics string[]
---@param place string
---@param problems Problems
---@return string[]
local function define_arrays(pools, mnemonics, place, problems)
  local hash = names.hash_table(mnemonics)
  local parts = {
    define_characters(pools), c.array("const uint16_t encoding_mnemonic_hash", hash, ITEMS_PER_LINE.uint16_t),
    ("const uint32_t encoding_mnemonic_mask = %d;\n"):format(#hash - 1),
  }
  for _, name in ipairs(lists.sorted_keys(Pools.ARRAYS)) do
    local pool = pools[name]
    if #pool.items > pool.most then problems:add(place, "the encodings need more than %d %s", pool.most, name) end
    parts[#parts + 1] = c.array(("const %s encoding_%s"):format(pool.type, name), pool.items, ITEMS_PER_LINE[pool.type])
  end
  return parts
end

---@param loaded Tables
---@param problems Problems
---@return Layouts, Rules
local function load(loaded, problems)
  local all = layouts.load(loaded.directory, lists.pluck(loaded.modifiers, "field"), problems)
  problems:stop_if_any()
  for _, row in ipairs(loaded.processors) do
    if not all.named[row.encoding] then
      problems:add(row.place, "column 'encoding' names '%s', which is not in encodings/encodings.csv", row.encoding)
    end
  end
  opcodes.load(all, loaded.directory, problems)
  local rules = Rules.load(all, loaded.directory, loaded.modifiers, problems)
  problems:stop_if_any()
  return all, rules
end

---@param built Model
---@return string
function emit.source(built)
  local loaded, problems = built.tables, Problems.new()
  local all, rules = load(loaded, problems)
  local pools, parts, by_isa, in_use = Pools.new(), { '#include "target/lds_form.h"\n' }, {}, {}
  lists.append(parts, { '#include "target/alu.h"\n', arithmetic.define(rules.meanings) })
  local mnemonics = names.number_mnemonics(pools, all)
  local shared = { all = all, pools = pools, rules = rules, problems = problems, tabulated = {} }
  for _, isa in ipairs(built.isas) do
    by_isa[isa.name] = lists.with(shared, { isa = isa, shapes = {}, class_of = records.classifier(isa) })
  end
  for _, alike in ipairs((lists.group(loaded.processors, catalog.encoding_symbol))) do
    local context = lists.with(by_isa[alike[1].isa], { layout = all.named[alike[1].encoding] })
    parts[#parts + 1], in_use[context.layout] = define_encoding(context, alike[1], mnemonics), true
  end
  -- A rule stays valid when the last processor of its encoding is taken out.
  for _, layout in ipairs(all.list) do
    for _, entry in ipairs(in_use[layout] and {} or layout.opcodes) do rules:select(layout, entry) end
  end
  rules:check_used(lists.set(mnemonics), problems)
  parts[#parts + 1] = lds_forms.define(loaded["lds-accesses"], mnemonics, pools, problems)
  parts[#parts + 1] = lds_forms.define_tensor(loaded["tensor-descriptor"], problems)
  parts[#parts + 1] = emit_names.of_mnemonics(loaded, mnemonics)
  lists.append(parts, define_arrays(pools, mnemonics, tables.place(loaded, "encodings/encodings.csv"), problems))
  problems:stop_if_any()
  return c.file("tables/encodings/", parts)
end

return emit
