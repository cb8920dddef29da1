-- The virtual instruction sets, as the same C types that the other families fill. See verifier/target/dialect.h.
local c = require "emit.c"
local emit_isa = require "emit.isa"
local emit_names = require "emit.names"
local forms = require "virtual.forms"
local lists = require "support.lists"
local rows = require "emit.rows"
local schema = require "load.schema"
local string_table = require "emit.string_table"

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
local ACQUIRING = lists.set { "acquire", "acq_rel", "seq_cst" }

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
        c.struct { "description", string_table.id(meaning), "valid", true })
    end))
  end
  return lists.append(list, { "[STRENGTH_MASK] = {0}" })
end

---One bit for each of `virtual_processors` that comes before the target `since`.
---@param loaded Tables
---@param since? string
---@return string
local function earlier_targets(loaded, since)
  local mask, count = 0, 0
  for _, row in ipairs(loaded["virtual/processors"]) do
    for _, name in ipairs(row.processors) do
      mask, count = mask | (forms.is_before(name, since) and 1 << count or 0), count + 1
    end
  end
  assert(count <= 64, "there are more virtual targets than a form's mask can hold")
  return ("0x%x"):format(mask)
end

---@param loaded Tables
---@param form Form
---@return string
local function form_source(loaded, form)
  local function masks(wanted)
    return "{" .. table.concat(lists.append(lists.map(form.groups, function(group)
      return group.is_optional == wanted and ("0x%x"):format(group.mask) or nil
    end), { "0" }), ", ") .. "}"
  end
  return c.struct {
    "required", masks(false), "optional", masks(true), "lacking", earlier_targets(loaded, form.row.since),
    "version", form.version,
  } .. " " .. c.comment(form.row.source)
end

---@param loaded Tables
---@param isa VirtualIsa
---@return string[] mnemonics, string[] forms
local function mnemonics(loaded, isa)
  local list, all_forms = {}, {}
  for _, row in ipairs(isa.instructions) do
    for _, word in ipairs(lists.words(row.mnemonics)) do
      local own = isa.grammar.forms[word] or {}
      list[#list + 1] = c.struct {
        "word", c.string(word), "kind", "KIND_" .. row.kind:upper(), "bits",
        bits(loaded, row.ordering or "none", row.scope), "first_form", #all_forms, "form_count", #own,
      }
      lists.append(all_forms, lists.map(own, function(form) return form_source(loaded, form) end))
    end
  end
  return lists.append(list, { "{0}" }), lists.append(all_forms, { "{.version = 0}" })
end

---@param loaded Tables
---@param isa VirtualIsa
---@return string[]
local function words(loaded, isa)
  return lists.append(lists.map(isa.grammar.words, function(word)
    return c.struct {
      "text", c.string(word.text), "field", "QUALIFIES_" .. word.field:upper(), "bit", ("0x%x"):format(word.bit),
      "lacking", earlier_targets(loaded, word.since),
      "factor", (emit_names.first_match(loaded["virtual/widths"], word.text) or {}).factor,
    }
  end), { "{0}" })
end

---@param loaded Tables
---@param isa VirtualIsa
---@return string[]
local function qualifiers(loaded, isa)
  local stating = lists.filter(isa.qualifiers, function(row) return row.field ~= "neutral" end)
  return lists.append(rows.structs(stating, function(row)
    local named = loaded.by_key[({ scope = "scopes", space = "spaces" })[row.field]]
    local prefix = ({ ordering = "ORDERING_", fences = "MEMORY_" })[row.field]
    return rows.text_fields(row, { "word", "means", "syncscope" }, {
      "field", "QUALIFIES_" .. row.field:upper(), "number", row.number or 0,
      "value", named and named[row.means].index - 1 or prefix and prefix .. row.means:upper() or 0,
    })
  end), { "{0}" })
end

---The Operator of target/alu.h and the number of inputs, where they are not the operation's own name and two.
local OPERATORS = { ["first-id"] = { "id", 0 }, move = { "add", 1 }, select = { "select", 3 } }

---@param loaded Tables
---@param isa VirtualIsa
---@return string[]
local function arithmetic(loaded, isa)
  local list = {}
  for _, row in ipairs(loaded["virtual/arithmetic"]) do
    local operator, inputs = table.unpack(OPERATORS[row.operation] or { row.operation, 2 })
    ---@cast operator string
    lists.append(list, lists.map(row.isa == isa.name and lists.words(row.spellings) or {}, function(spelling)
      return c.struct {
        "spelling", string_table.id(spelling), "operation", "SSA_" .. c.identifier(operator):upper(),
        "input_count", inputs, "is_swapped", row.swapped, "is_negated", row.negated,
      }
    end))
  end
  return lists.append(list, { "{0}" })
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
    "text", string_table.id(step.text), "reason", string_table.id(document.title .. "."),
    "row", string_table.id(row.source),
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
        "row", string_table.id(row.source),
        "memories", emit_isa.memories(lists.set(loaded.by_key.spaces[space].memories)),
        "returns", returns or false, "step_count", #ids, "steps", "{" .. table.concat(ids, ", ") .. "}",
        "alternative", id,
      })
    end
    return id
  end
  local barriers = lists.map(loaded.barriers, function(row) return chain(isa.barriers[row.index], row.space) end)
  local parts = { c.array("static const uint16_t " .. name .. "_barriers", barriers, 24) }
  local has_reductions = lists.index_of(lists.pluck(isa.instructions, "kind"), "reduction") ~= nil
  local list = rows.structs(isa.processors, function(row)
    local own = isa.cells[lists.index_of(isa.processors, row)]
    local map = ("%s_cells_%d"):format(name, row.index)
    parts[#parts + 1] = c.array("static const uint16_t " .. map, lists.map(built.cells, function(cell, index)
      local acquires = cell.operation == "atomicrmw" and ACQUIRING[cell.ordering]
      return chain(own[index], cell.space, cell.returns or has_reductions and acquires)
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
  local all_mnemonics, all_forms = mnemonics(loaded, isa)
  local fields = {
    "name", c.string(isa.name), "dialect", "&" .. name .. "_dialect", "classes", "classes", "return_address", -1,
    "class_count", #KINDS * #loaded.spaces, "cache_operations", "fences",
    "cache_operation_count", #FENCE_ORDERINGS * #loaded.scopes, "policies", "{policies, policies, policies}",
    "policy_masks", "{STRENGTH_MASK, STRENGTH_MASK, STRENGTH_MASK}",
  }
  return lists.append(lists.append({
    c.array("static const Opname " .. name .. "_mnemonics", all_mnemonics),
    c.array("static const Form " .. name .. "_forms", all_forms),
    c.array("static const Word " .. name .. "_words", words(loaded, isa)),
    c.array("static const Qualifier " .. name .. "_qualifiers", qualifiers(loaded, isa)),
    c.array("static const Arithmetic " .. name .. "_arithmetic", arithmetic(loaded, isa)),
    ("static const Dialect %s_dialect = %s;"):format(name, c.struct {
      "format", "DIALECT_" .. isa.row.reader:upper(), "mnemonics", name .. "_mnemonics",
      "qualifiers", name .. "_qualifiers", "architecture", rows.pointer(loaded, "architectures", isa.row.architecture),
      "forms", name .. "_forms", "words", name .. "_words", "names_storage", isa.row.storage ~= nil,
      "arithmetic", name .. "_arithmetic",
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
    '#include "target/dialect.h"\n',
    'static const Mode only_mode = {.name = "default", .meaning = "The only mode."};',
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
