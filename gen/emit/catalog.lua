-- The C data that all families share, in the shape of verifier/target/catalog.h.
local c = require "emit.c"
local cells = require "model.cells"
local emit_family = require "emit.family"
local emit_isa = require "emit.isa"
local features = require "model.features"
local lists = require "support.lists"
local rows = require "emit.rows"
local schema = require "load.schema"
local string_table = require "emit.string_table"
local tables = require "load.tables"

local catalog = {}

local counted_array, structs, text_structs = rows.counted_array, rows.structs, rows.text_structs

---@param built Model
---@return string[]
local function cell_structs(built)
  local by_key, index_of = built.tables.by_key, {}
  local all = lists.append(lists.append({}, built.cells), built.form_cells)
  for index, cell in ipairs(all) do index_of[cells.name(cell)] = index end
  return lists.map(all, function(cell, index)
    return c.struct {
      "name", string_table.id(cells.name(cell)), "operation", "OPERATION_" .. cell.operation:upper(),
      "ordering", "ORDERING_" .. cell.ordering:upper(),
      "failure", cell.failure and "ORDERING_" .. cell.failure:upper(),
      "scope", cell.scope and by_key.scopes[cell.scope].index - 1, "space", by_key.spaces[cell.space].index - 1,
      "one_as", cell.opencl, "is_volatile", cell.volatile, "nontemporal", cell.nontemporal, "returns", cell.returns,
      "returning", (index_of[cells.name(lists.with(cell, { returns = true }))] or index) - 1,
      "form", cell.form and cell.form.index,
    }
  end)
end

---@param row Row of availability.csv
---@param loaded Tables
---@return table
local function form_fields(row, loaded)
  return {
    "name", c.string(row.form), "tag_key", c.string(row.tag[1]), "tag_value", c.string(row.tag[2]),
    "intrinsic", c.string(row.intrinsic), "words", row.words,
    "since", row.since and loaded.by_key.editions[row.since].index - 1,
    "operation", row.intrinsic and "OPERATION_" .. row.operations[1]:upper(),
    "ordering", row.intrinsic and "ORDERING_" .. row.orderings[1]:upper(),
  }
end

---The C name of a processor's Encoding, which gen/encodings/emit.lua defines.
---@param processor Row
---@return string
function catalog.encoding_symbol(processor)
  return c.identifier(("encoding_%s_on_%s"):format(processor.encoding, processor.isa))
end

---@param row Row
---@return table
local function feature_fields(row)
  return {
    "target_id", c.string(row.target_id), "directive", c.string(row.directive), "mend", c.string(row.mend),
    "unstated", "SWITCH_" .. row.unstated:upper(), "elf_position", row.elf_position, "elf_bit", row.elf_bit,
    "descriptor_bit", row.descriptor_bit, "register_id", row.register, "register_bit", row.register_bit,
    "register_names", row.register and "(const char *const[]){"
      .. table.concat(lists.append(lists.map(row.register_names, c.string), { "NULL" }), ", ") .. "}",
    "value", row.value,
  }
end

---@param loaded Tables
---@param processor Row
---@return string?
local function feature_indexes(loaded, processor)
  local entries = lists.map(features.of(loaded, processor), function(row)
    return ("[%s] = %d"):format(emit_isa.feature(row.feature), row.index)
  end)
  return entries[1] and "{" .. table.concat(entries, ", ") .. "}"
end

---@param built Model
---@return string[]
local function processor_structs(built)
  local loaded = built.tables
  return structs(loaded.processors, function(row)
    local isa = built.isas[loaded.by_key.isas[row.isa].index]
    local documented = tables.editions_of(loaded, row)
    return {
      "name", c.string(row.processor), "variant", c.string(row.variant),
      "family", "&" .. emit_family.symbol(isa.row.family), "isa", "&" .. emit_isa.symbol(isa),
      "encoding", "&" .. catalog.encoding_symbol(row),
      "elf_machine", row.elf_machine, "first_edition", documented[1].index - 1,
      "last_edition", documented[#documented].index - 1, "preference", row.preference,
      "features", feature_indexes(loaded, row), "lds_granule", row.lds_granule,
    }
  end)
end

---@param loaded Tables
---@param is_published boolean
---@return string[]
local function edition_structs(loaded, is_published)
  return structs(loaded.editions, function(row)
    return { "name", c.string(row.edition), "index", row.index - 1, "is_published", is_published }
  end)
end

---@param loaded Tables
---@return string[]
local function other_modifiers(loaded)
  local items = {}
  for _, row in ipairs(loaded["other-modifiers"]) do lists.append(items, lists.map(row.modifiers, c.string)) end
  return items
end

---@param built Model
---@return string
function catalog.source(built)
  local loaded = built.tables
  local family_symbols = lists.map(lists.pluck(built.families, "name"), emit_family.symbol)
  local encoding_symbols = lists.unique(lists.map(loaded.processors, catalog.encoding_symbol))
  return c.file("tables/", {
    '#include "target/catalog.h"\n',
    ("extern const Family %s;"):format(
      table.concat(lists.map(lists.pluck(loaded.families, "family"), emit_family.symbol), ", ")),
    ("extern const Encoding %s;"):format(table.concat(encoding_symbols, ", ")),
    ("extern const Isa %s;\n"):format(table.concat(lists.map(built.isas, emit_isa.symbol), ", ")),
    c.array("const char *const operation_names", lists.append(lists.map(schema.OPERATIONS, c.string), { '"barrier"' })),
    c.array("const char *const ordering_names", lists.map(schema.ORDERINGS, c.string)),
    counted_array("Edition", "editions", edition_structs(loaded, false)),
    c.array("const Edition published_editions", edition_structs(loaded, true)),
    counted_array("Erratum", "errata", text_structs(loaded.errata, { "status", "correction" }, "erratum")),
    counted_array("Scope", "scopes", structs(loaded.scopes, function(row)
      return {
        "name", c.string(row.scope), "syncscope", c.string(row.syncscope), "one_as_syncscope", c.string(row.one_as),
      }
    end)),
    counted_array("Space", "spaces", structs(loaded.spaces, function(row)
      return { "name", c.string(row.space), "fence_tag", c.string(row.fence_tag), "number", row.number }
    end)),
    counted_array("Family *const", "families", lists.map(family_symbols, function(symbol) return "&" .. symbol end)),
    c.array("const Feature feature_rows", lists.append({ "{0}" }, structs(loaded.features, feature_fields))),
    counted_array("Processor", "processors", processor_structs(built)),
    counted_array("ProbeLoad", "probe_loads",
      text_structs(loaded["probe-loads"], { "result", "statement", "declaration" })),
    counted_array("char *const", "other_modifiers", other_modifiers(loaded)),
    c.array("const Rule rules", structs(loaded.rules, function(row)
      local runs = lists.map(row.runs or {}, function(place) return "RUNS_" .. c.identifier(place):upper() end)
      return {
        "id", c.string(row.rule), "meaning", c.string(row.meaning), "severity", "SEVERITY_" .. row.severity:upper(),
        "group", "GROUP_" .. c.identifier(row.group or "none"):upper(),
        "runs", runs[1] and table.concat(runs, " | ") or 0,
      }
    end)),
    counted_array("CellForm", "cell_forms", lists.append({ "{0}" }, structs(loaded.availability, function(row)
      return form_fields(row, loaded)
    end))),
    c.array("const Cell cells", cell_structs(built)),
    ("const unsigned cells_count = %d, all_cells_count = %d;\n"):format(#built.cells, #built.cells + #built.form_cells),
  })
end

---An enum of the rows of a table, such as RULE_MISSING_WAIT, which ends with their count.
---@param type_name string
---@param from Row[]
---@param column string that names a row
---@return string
local function row_enum(type_name, from, column)
  local ids = lists.map(lists.append(lists.pluck(from, column), { "count" }), function(name)
    return ("    %s_%s"):format(column, c.identifier(name)):upper()
  end)
  return ("typedef enum %s {\n%s\n} %s;\n"):format(type_name, table.concat(ids, ",\n"), type_name)
end

---The names by which C asks for rows.
---@param built Model
---@return string
function catalog.row_ids(built)
  local loaded = built.tables
  return c.file("tables/", {
    "#ifndef FENCELINE_ROW_IDS_H\n#define FENCELINE_ROW_IDS_H\n", row_enum("RuleId", loaded.rules, "rule"),
    row_enum("ScopeId", loaded.scopes, "scope"), row_enum("SpaceId", loaded.spaces, "space"), "#endif\n",
  })
end

return catalog
