-- The virtual instruction sets, as the same C types that the other families fill. See verifier/model/dialect.h.
local c = require "emit.c"
local emit_isa = require "emit.isa"
local lists = require "support.lists"
local rows = require "emit.rows"
local schema = require "load.schema"
local virtual = require "virtual.model"

local emit = {}

---In the order of Kind in dialect.h. Each kind has one class for each space.
local KINDS = {
  { "unknown", "unknown" }, { "load", "load" }, { "store", "store" }, { "atomic", "atomic" }, { "reduction", "atomic" },
  { "fence", "cache" }, { "barrier", "barrier" }, { "jump", "jump" }, { "branch", "branch" }, { "call", "call" },
  { "return", "indirect" }, { "end", "end" }, { "other", "other" },
}
local EFFECT_OF = {}
for _, kind in ipairs(KINDS) do EFFECT_OF[kind[1]] = "EFFECT_" .. kind[2]:upper() end

local FENCE_ORDERINGS = { "acquire", "release", "acq_rel", "seq_cst" }

---@param loaded Tables
---@param ordering string
---@param scope? string
---@return string
local function bits(loaded, ordering, scope)
  return ("STRENGTH(ORDERING_%s, %d)"):format(ordering:upper(), scope and loaded.by_key.scopes[scope].index - 1 or 0)
end

---@param loaded Tables
---@return string[]
local function classes(loaded)
  local list = {}
  for _, kind in ipairs(KINDS) do
    local is_access = lists.index_of(schema.ACCESSES, kind[2]) ~= nil
    lists.append(list, lists.map(loaded.spaces, function(space)
      local memories = lists.set(is_access and space.memories or {})
      return c.struct {
        "name", c.string(kind[1]), "effect", EFFECT_OF[kind[1]], "memories", emit_isa.memories(memories),
        "returns", kind[1] == "atomic", "stack", memories.private and not memories.global,
      }
    end))
  end
  return list
end

---A fence is a cache operation to the engine: one for each ordering and scope.
---@param loaded Tables
---@return string[]
local function fences(loaded)
  local list = {}
  for strength, ordering in ipairs(FENCE_ORDERINGS) do
    for _, scope in ipairs(loaded.scopes) do
      local satisfies = 0
      for weaker = strength == 2 and 2 or 1, strength do
        satisfies = satisfies | (1 << scope.index) - 1 << (weaker - 1) * #loaded.scopes
      end
      list[#list + 1] = c.struct {
        "text", c.string "fence", "description", c.string(("A fence: %s at %s scope."):format(ordering, scope.scope)),
        "class_id", "KIND_FENCE * " .. #loaded.spaces, "mask", "STRENGTH_MASK", "invalidates", true,
        "bits", bits(loaded, ordering, scope.scope), "satisfies", ("0x%x"):format(satisfies),
      }
    end
  end
  assert(#list <= 32, "there are more scopes than the fences' masks can hold")
  return list
end

---@param loaded Tables
---@return string[]
local function policies(loaded)
  local list = {}
  for _, ordering in ipairs(schema.ORDERINGS) do
    lists.append(list, lists.map(loaded.scopes, function(scope)
      local meaning = ordering == "none" and "Not atomic." or ("Atomic: %s at %s scope."):format(ordering, scope.scope)
      return ("[%s] = %s"):format(bits(loaded, ordering, scope.scope),
        c.struct { "description", c.string(meaning), "valid", true })
    end))
  end
  return lists.append(list, { "[STRENGTH_MASK] = {0}" })
end

---@param loaded Tables
---@param isa VirtualIsa
---@return string[]
local function mnemonics(loaded, isa)
  local list = {}
  for _, row in ipairs(isa.instructions) do
    lists.append(list, lists.map(lists.words(row.mnemonics), function(word)
      return c.struct {
        "word", c.string(word), "kind", "KIND_" .. row.kind:upper(), "bits",
        bits(loaded, row.ordering or "none", row.scope),
      }
    end))
  end
  return lists.append(list, { "{0}" })
end

---@param loaded Tables
---@param isa VirtualIsa
---@return string[]
local function qualifiers(loaded, isa)
  return lists.append(rows.structs(isa.qualifiers, function(row)
    local named = loaded.by_key[({ scope = "scopes", meets = "scopes", space = "spaces" })[row.field]]
    local prefix = ({ ordering = "ORDERING_", fences = "MEMORY_" })[row.field]
    return rows.text_fields(row, { "word", "means", "syncscope" }, {
      "field", "QUALIFIES_" .. row.field:upper(), "number", row.number or 0,
      "value", named and named[row.means].index - 1 or prefix and prefix .. row.means:upper() or 0,
    })
  end), { "{0}" })
end

---@param loaded Tables
---@param row Row of virtual/sequences.csv
---@param step VirtualStep
---@param number integer
---@return string
local function step_source(loaded, row, step, number)
  local document = loaded.by_key["virtual/sources"][row.document]
  local scope = loaded.by_key.scopes[step.scope].index - 1
  local fence = not step.is_access and (lists.index_of(FENCE_ORDERINGS, step.ordering) - 1) * #loaded.scopes + scope
  return c.struct {
    "text", c.string(step.text), "reason", c.string(document.title .. "."), "row", c.string(row.source),
    "action", step.is_access and "ACTION_ACCESS" or "ACTION_CACHE", "number", number,
    "effect", step.is_access and EFFECT_OF[step.kind], "cache_operation", fence,
    "bits", bits(loaded, step.ordering, step.scope), "failure", step.failure and "ORDERING_" .. step.failure:upper(),
    "fenced", emit_isa.memories(lists.set(step.fenced)), "is_provisional", not document.opened,
  }
end


---@param built Model
---@param isa VirtualIsa
---@param name string the prefix of its C names
---@return string[] parts
local function profiles(built, isa, name)
  local loaded, steps, sequences = built.tables, {}, { "{0}" }
  local step_number, sequence_number = lists.numbering(steps), lists.numbering(sequences)
  local function chain(alternatives, space, returns)
    local id = 0
    for index = #alternatives, 1, -1 do
      local row = alternatives[index].row
      local ids = lists.map(alternatives[index].steps, function(step, number)
        return step_number(step_source(loaded, row, step, number))
      end)
      id = sequence_number(c.struct {
        "row", c.string(row.source), "memories", emit_isa.memories(lists.set(loaded.by_key.spaces[space].memories)),
        "returns", returns or false, "step_count", #ids, "steps", "{" .. table.concat(ids, ", ") .. "}",
        "alternative", id,
      })
    end
    return id
  end
  local barriers = lists.map(loaded.barriers, function(row) return chain(isa.barriers[row.index], row.space) end)
  local parts = { c.array("static const uint16_t " .. name .. "_barriers", barriers, 24) }
  local list = rows.structs(isa.processors, function(row)
    local map = ("%s_cells_%d"):format(name, row.index)
    parts[#parts + 1] = c.array("static const uint16_t " .. map, lists.map(built.cells, function(cell, index)
      return lists.index_of(row.lacks, cell.scope) and 0 or chain(isa.cells[index] or {}, cell.space, cell.returns)
    end), 24)
    return {
      "isa", "&" .. name .. "_isa", "variant", c.string(row.source), "edition", #loaded.editions - 1,
      "steps", name .. "_steps", "sequences", name .. "_sequences", "sequence_of_cell", map,
      "sequence_of_barrier", name .. "_barriers",
    }
  end)
  return lists.append(parts, {
    c.array("static const Step " .. name .. "_steps", steps),
    c.array("static const Sequence " .. name .. "_sequences", sequences),
    c.array("static const Profile " .. name .. "_profiles", list),
  })
end

---@param built Model
---@param isa VirtualIsa
---@return string[] parts
local function isa_source(built, isa)
  local loaded, name = built.tables, c.identifier(isa.name)
  local storage = loaded.by_key["virtual/sources"][isa.row.storage]
  local fields = {
    "name", c.string(isa.name), "dialect", "&" .. name .. "_dialect", "classes", "classes", "return_address", -1,
    "class_count", #KINDS * #loaded.spaces, "cache_operations", "fences",
    "cache_operation_count", #FENCE_ORDERINGS * #loaded.scopes, "policies", "{policies, policies, policies}",
    "policy_masks", "{STRENGTH_MASK, STRENGTH_MASK, STRENGTH_MASK}",
  }
  return lists.append(lists.append({
    c.array("static const Opname " .. name .. "_mnemonics", mnemonics(loaded, isa)),
    c.array("static const Qualifier " .. name .. "_qualifiers", qualifiers(loaded, isa)),
    ("static const Dialect %s_dialect = %s;"):format(name, c.struct {
      "format", "DIALECT_" .. isa.row.reader:upper(), "mnemonics", name .. "_mnemonics",
      "qualifiers", name .. "_qualifiers", "architecture", rows.pointer(loaded, "architectures", isa.row.architecture),
      "storage_is_provisional", storage ~= nil and not storage.opened,
      "limits_meetings", virtual.qualifier(isa, "meets", "field", "meets") ~= nil,
    }),
    ("static const Isa %s_isa = %s;"):format(name, c.struct(fields)),
  }, profiles(built, isa, name)), {
    ("static const Family %s_family = %s;\n"):format(name, c.struct {
      "name", c.string(isa.name), "title", c.string(isa.row.title), "modes", "&only_mode", "mode_count", 1,
      "profiles", name .. "_profiles", "profile_count", #isa.processors,
    }),
  })
end

---@param loaded Tables
---@return string[]
local function processors(loaded)
  local list = {}
  for _, row in ipairs(loaded["virtual/processors"]) do
    local name, edition = c.identifier(row.isa), #loaded.editions - 1
    lists.append(list, lists.map(row.processors, function(processor)
      return c.struct {
        "name", c.string(processor), "variant", c.string(row.source), "family", "&" .. name .. "_family",
        "isa", "&" .. name .. "_isa", "first_edition", edition, "last_edition", edition, "triple", c.string(row.triple),
        "addressing", row.addressing or 0,
        "lacked_scopes", row.lacks[1] and rows.mask(loaded, "scopes", row.lacks) or 0,
      }
    end))
  end
  return list
end

---@param built Model
---@return string
function emit.source(built)
  local loaded = built.tables
  local parts = {
    '#include "model/dialect.h"\n',
    'static const Mode only_mode = {.name = "default", .meaning = "The only mode."};',
    ("const uint8_t generic_space = %d;"):format(loaded.by_key.spaces.generic.index - 1),
    c.array("static const InstructionClass classes", classes(loaded)),
    c.array("static const CacheOperation fences", fences(loaded)),
    c.array("static const Policy policies", policies(loaded)),
  }
  for _, isa in ipairs(built.virtual) do lists.append(parts, isa_source(built, isa)) end
  return c.file("tables/virtual/", lists.append(parts, {
    rows.counted_array("Processor", "virtual_processors", processors(loaded)),
    rows.counted_array("BarrierCall", "barrier_calls", rows.structs(loaded["virtual/barriers"], function(row)
      return rows.text_fields(row, { "form", "statement", "declaration" }, {
        "isa", "&" .. c.identifier(row.isa) .. "_isa", "language", rows.pointer(loaded, "languages", row.language),
        "barrier", rows.pointer(loaded, "barriers", row.barrier),
      })
    end)),
  }))
end

return emit
