-- The C verifier of one family: its instruction sets, and the obligations of every cell in every profile.
local c = require "emit.c"
local cache_use = require "model.cache_use"
local emit_isa = require "emit.isa"
local lists = require "support.lists"
local published = require "model.published"
local rows = require "emit.rows"
local string_table = require "emit.string_table"

local emit_family = {}

---@alias Numbering fun(text: string): integer

---@param step BoundStep
---@param sequence Sequence
---@param reasons table<string, Row>
---@return string
local function step_source(step, sequence, reasons)
  local last = step.items[#step.items]
  local erratum = lists.index_of(sequence.changed_by or {}, step.item.erratum) and step.item.erratum
  return c.struct {
    "text", string_table.id(step.text), "reason", string_table.id(reasons[step.item.reason].sentence),
    "row", string_table.id(last.source), "erratum", string_table.id(erratum),
    "is_numbered", step.barrier_id ~= nil, "barrier_id", step.barrier_id,
    "action", step.operation and "ACTION_CACHE" or "ACTION_" .. step.action:upper(), "number", step.number,
    "effect", step.effect and "EFFECT_" .. step.effect:upper(), "counter", step.counter and step.counter.id,
    "cache_operation", step.operation and step.operation.id, "bits", step.bits, "spare_bits", step.spare_bits,
  }
end

---@param sequence Sequence
---@param followed Row[]
---@param step_number Numbering
---@param loaded Tables
---@return string
local function sequence_source(sequence, followed, step_number, loaded)
  local reasons = loaded.by_key.reasons
  local ids = lists.map(sequence.steps, function(step) return step_number(step_source(step, sequence, reasons)) end)
  local why = lists.map(followed, function(row) return reasons[row.reason].sentence end)
  return c.struct {
    "equivalence", string_table.id(why[1] and table.concat(why, " ")), "row", string_table.id(sequence.source),
    "errata", string_table.id(sequence.changed_by and table.concat(sequence.changed_by, " ")),
    "printed", string_table.id(sequence.printed),
    "memories", emit_isa.memories(lists.set(loaded.by_key.spaces[sequence.cell.space].memories)),
    "returns", sequence.cell.returns, "step_count", #ids, "steps", ids[1] and "{" .. table.concat(ids, ", ") .. "}",
  }
end

---@param profile Profile
---@param built Model
---@param sequence_number fun(sequence: Sequence, followed: Row[]): integer
---@return integer[] ids by cell, and then by form cell
local function sequence_ids(profile, built, sequence_number)
  local known = {}
  local ids = lists.map(built.cells, function(_, index)
    local sequence, canonical = profile.sequences[index], profile.family.canonical[index]
    if not sequence then return 0 end
    local key = canonical.name .. table.concat(lists.pluck(canonical.followed, "reason"))
    known[key] = known[key] or sequence_number(sequence, canonical.followed)
    return known[key]
  end)
  return lists.append(ids, lists.map(built.form_cells, function(cell)
    local key = ids[cell.base] * #built.tables.availability + cell.form.index
    if not known[key] then
      local sequence, is_documented = published.form_sequence(built.tables, profile, cell)
      local followed = sequence and lists.append({ cell.form }, profile.family.canonical[cell.base].followed)
      known[key] = sequence and (is_documented and sequence_number(sequence, followed --[=[@as Row[]]=])
        or ids[cell.base]) or 0
    end
    return known[key]
  end))
end

---@param profile Profile
---@return integer
local function probe_load_mask(profile)
  local mask = 0
  for _, row in ipairs(profile.probe_loads) do mask = mask | 1 << row.index - 1 end
  return mask
end

---@param family Family
---@param all Profile[]
---@param isa Isa
---@param built Model
---@return string source, string[] profiles
local function isa_sequences(family, all, isa, built)
  local prefix = c.identifier(isa.name)
  local steps, sequences, maps, parts = {}, { "{0}" }, {}, {}
  local step_number, source_number = lists.numbering(steps), lists.numbering(sequences)
  local map_number = lists.numbering(maps)
  local function sequence_number(sequence, followed)
    return source_number(sequence_source(sequence, followed, step_number, built.tables))
  end
  local profiles = lists.map(all, function(profile)
    if profile.isa ~= isa then return nil end
    local ids, known = sequence_ids(profile, built, sequence_number), #maps
    local map = ("%s_cells_%d"):format(prefix, map_number(table.concat(ids, ",")))
    if #maps > known then parts[#parts + 1] = c.array("static const uint16_t " .. map, ids, 24) end
    local barriers = lists.map(built.tables.barriers, function(row)
      return family.row.undocumented and 0 or sequence_number(profile.barriers[row.index], { row })
    end)
    return c.struct {
      "isa", "&" .. emit_isa.symbol(isa), "variant", c.string(profile.variant),
      "edition", profile.manual.edition.index - 1, "is_published", profile.is_published,
      "mode", lists.index_of(family.modes, profile.mode) - 1, "steps", prefix .. "_steps",
      "sequences", prefix .. "_sequences", "sequence_of_cell", map, "probe_loads", probe_load_mask(profile),
      "sequence_of_barrier", "(const uint16_t[]){" .. table.concat(barriers, ", ") .. "}",
      "used_cache_operations", cache_use.used_mask(profile),
      "followers", "{" .. table.concat(cache_use.followers(profile), ", ") .. "}",
    }
  end)
  assert(#steps <= 0xffff and #sequences <= 0xffff, isa.name .. " has more sequences than 16 bits can number")
  if #profiles == 0 then return "", profiles end
  table.insert(parts, 1, c.array(("static const Step %s_steps"):format(prefix), steps))
  table.insert(parts, 2, c.array(("static const Sequence %s_sequences"):format(prefix), sequences))
  return table.concat(parts, "\n"), profiles
end

---@param mode Row
---@return table
local function mode_fields(mode)
  return rows.text_fields(mode, { "meaning", "feature", "attribute", "directive" }, {
    "name", c.string(mode.mode), "descriptor_bit", mode.descriptor_bit or 0,
    "descriptor_value", mode.descriptor_value or 0,
  })
end

---@param name string of a family
---@return string
function emit_family.symbol(name)
  return "family_" .. c.identifier(name)
end

---@param family Family
---@param built Model
---@return string
function emit_family.source(family, built)
  local parts, profiles = { '#include "target/catalog.h"\n' }, {}
  local twins = family.row.undocumented and {} or published.profiles(built, family)
  local all = lists.append(lists.append({}, twins), family.profiles)
  for _, isa in ipairs(family.isas) do
    local source, own_profiles = isa_sequences(family, all, isa, built)
    lists.append(parts, { emit_isa.source(isa, built.tables), source })
    lists.append(profiles, own_profiles)
  end
  return c.file("tables/sequences/" .. family.name .. ".csv and the tables beside it", lists.append(parts, {
    c.array("static const Mode modes", rows.structs(family.modes, mode_fields)),
    c.array("static const Profile profiles", profiles),
    ("const Family %s = %s;\n"):format(emit_family.symbol(family.name), c.struct {
      "name", c.string(family.name), "title", c.string(family.row.title), "modes", "modes", "profiles", "profiles",
      "mode_count", #family.modes, "profile_count", #profiles, "lacks_sequences", family.row.undocumented,
    }),
  }))
end

return emit_family
