-- The address-space maps, in the shape of verifier/target/spaces.h.
local c = require "emit.c"
local lists = require "support.lists"
local rows = require "emit.rows"
local schema = require "load.schema"
local spaces = require "model.spaces"
local string_table = require "emit.string_table"

local emit = {}

---A space that no sequence speaks of counts as the one around it, or else as any memory.
---@param loaded Tables
---@param own Row
---@return string
local function sequenced_as(loaded, own)
  local row = own
  while row and not loaded.by_key.spaces[row.space] do row = loaded.by_key.all_spaces[row.within] end
  return "SPACE_" .. c.identifier(row and row.space or own.writable and "generic" or "constant"):upper()
end

---@param loaded Tables
---@return string[]
local function space_structs(loaded)
  return rows.structs(loaded.all_spaces, function(row)
    return {
      "name", c.string(row.space), "meaning", c.string(row.meaning),
      "within", rows.pointer(loaded, "all_spaces", row.within), "is_writable", row.writable,
      "has_sequences", loaded.by_key.spaces[row.space] ~= nil, "sequenced_as", sequenced_as(loaded, row),
    }
  end)
end

---@param loaded Tables
---@return string[]
local function number_structs(loaded)
  return rows.structs(loaded["space-numbers"], function(row)
    return {
      "space", rows.pointer(loaded, "all_spaces", row.space), "row", c.string(row.source),
      "architectures", rows.mask(loaded, "architectures", row.architectures), "number", row.number, "bits", row.bits,
      "has_null", row.null ~= nil, "null", row.null,
    }
  end)
end

---@param loaded Tables
---@param spelling Spelling
---@return string
local function spelling_struct(loaded, spelling)
  return c.struct {
    "notation", rows.pointer(loaded, "notations", spelling.notation.notation),
    "space", rows.pointer(loaded, "all_spaces", spelling.space.space), "text", c.string(spelling.text),
    "written", c.string(spelling.written), "also", c.string(table.concat(spelling.also, "/")),
    "row", c.string(spelling.row.source), "is_numbered", spelling.is_numbered,
  }
end

---@param placement Placement
---@param reasons Row[]
---@return string
local function placement_struct(placement, reasons)
  return c.struct {
    "language", placement.language.index - 1, "architecture", placement.architecture.index - 1,
    "spelling", placement.spelling and placement.spelling.index, "space", placement.space.index - 1,
    "number", placement.number.index - 1, "reason", lists.index_of(reasons, placement.because),
    "standing", "STANDING_" .. placement.standing:upper(), "nests", placement.nests,
  }
end

---@param built Model
---@return string[] by language, then case
local function rule_lists(built)
  return lists.map(built.tables.languages, function(language)
    local rules = built.spaces.rules[language.language]
    return "{" .. table.concat(lists.map(schema.SPACE_CASES, function(case)
      local row = rules and rules[case]
      return c.struct(row and {
        "verdict", "VERDICT_" .. row.verdict:upper(), "document", c.string(row.document), "row", c.string(row.source),
      } or {})
    end), ", ") .. "}"
  end)
end

---@param isa Isa
---@param names string[] of classes
---@return string
local function class_set(isa, names)
  local words = { 0, 0, 0, 0 }
  for _, class in ipairs(lists.map(names, function(name) return isa.class_named[name] end)) do
    words[class.id // 64 + 1] = words[class.id // 64 + 1] | 1 << class.id % 64
  end
  return ("{0x%x, 0x%x, 0x%x, 0x%x}"):format(table.unpack(words))
end

---@param built Model
---@return string[]
local function reach_structs(built)
  local structs = {}
  for _, isa in ipairs(built.isas) do
    lists.append(structs, lists.map(built.tables.all_spaces, function(space)
      local classes, row = spaces.classes(built.tables, isa.name, space.space)
      return row and c.struct {
        "isa", string_table.id(isa.name), "space", space.index - 1, "classes", class_set(isa, classes),
        "class_names", string_table.id(table.concat(classes, " ")), "row", string_table.id(row.source),
        "is_probed", row.probed,
      }
    end))
  end
  return structs
end

---@param built Model
---@return string
function emit.source(built)
  local loaded, map = built.tables, built.spaces
  local reasons = lists.append(lists.append({}, loaded["space-defaults"]), loaded["space-placements"])
  return c.file("tables/", {
    '#include "target/spaces.h"\n',
    rows.counted_array("AddressSpace", "all_spaces", space_structs(loaded)),
    rows.counted_array("SpaceNumber", "space_numbers", number_structs(loaded)),
    rows.counted_array("Notation", "notations", rows.structs(loaded.notations, function(row)
      return { "name", c.string(row.notation), "title", c.string(row.title), "use", "USE_" .. row.use:upper() }
    end)),
    rows.counted_array("Spelling", "spellings", lists.map(map.spellings, function(spelling)
      return spelling_struct(loaded, spelling)
    end)),
    c.array("const PlacementReason placement_reasons", rows.structs(reasons, function(row)
      return { "sentence", c.string(row.reason), "row", c.string(row.source) }
    end)),
    rows.counted_array("Placement", "placements", lists.map(map.placements, function(placement)
      return placement_struct(placement, reasons)
    end)),
    c.array("const SpaceRules space_rules", rule_lists(built)),
    rows.counted_array("SpaceReach", "space_reaches", reach_structs(built)),
  })
end

return emit
