-- The C verifier of one family: its instruction sets, and the obligations of every cell in every profile.
local c = require "emit.c"
local cache_use = require "model.cache_use"
local emit_isa = require "emit.isa"
local lists = require "support.lists"

local emit_family = {}

---Numbers each distinct value once.
---@class Pool
---@field list string[]
---@field index table<string, integer>

---@param pool Pool
---@param text string
---@return integer index from 0
local function intern(pool, text)
  if not pool.index[text] then
    pool.index[text] = #pool.list
    table.insert(pool.list, text)
  end
  return pool.index[text]
end

---@param step BoundStep
---@param reasons table<string, Row>
---@return string
local function step_source(step, reasons)
  local last = step.items[#step.items]
  return c.struct {
    "text", c.string(step.text), "reason", c.string(reasons[step.item.reason].sentence), "row", c.string(last.source),
    "erratum", c.string(step.item.erratum),
    "action", step.operation and "ACTION_CACHE" or "ACTION_" .. step.action:upper(), "number", step.number,
    "effect", step.effect and "EFFECT_" .. step.effect:upper(), "counter", step.counter and step.counter.id,
    "cache_operation", step.operation and step.operation.id, "bits", step.bits,
  }
end

---@param sequence Sequence
---@param followed Row[]
---@param steps Pool
---@param loaded Tables
---@return string
local function sequence_source(sequence, followed, steps, loaded)
  local reasons = loaded.by_key.reasons
  local ids = lists.map(sequence.steps, function(step) return intern(steps, step_source(step, reasons)) end)
  local why = lists.map(followed, function(row) return reasons[row.reason].sentence end)
  return c.struct {
    "equivalence", c.string(why[1] and table.concat(why, " ")), "row", c.string(sequence.source),
    "memories", emit_isa.memories(lists.set(loaded.by_key.spaces[sequence.cell.space].memories)),
    "returns", sequence.cell.returns, "step_count", #ids, "steps", ids[1] and "{" .. table.concat(ids, ", ") .. "}",
  }
end

---@param profile Profile
---@param built Model
---@param steps Pool
---@param sequences Pool
---@return integer[] ids by cell
local function sequence_ids(profile, built, steps, sequences)
  local known = {}
  return lists.map(built.cells, function(_, index)
    local sequence, canonical = profile.sequences[index], profile.family.canonical[index]
    if not sequence then return 0 end
    local key = canonical.name .. table.concat(lists.pluck(canonical.followed, "reason"))
    known[key] = known[key] or intern(sequences, sequence_source(sequence, canonical.followed, steps, built.tables))
    return known[key]
  end)
end

---@param profile Profile
---@return integer
local function probe_load_mask(profile)
  local mask = 0
  for _, row in ipairs(profile.probe_loads) do mask = mask | 1 << row.index - 1 end
  return mask
end

---@param family Family
---@param isa Isa
---@param built Model
---@return string source, string[] profiles
local function isa_sequences(family, isa, built)
  local prefix = c.identifier(isa.name)
  local steps, sequences, maps = { list = {}, index = {} }, { list = { "{0}" }, index = {} }, { list = {}, index = {} }
  local parts = {}
  local profiles = lists.map(family.profiles, function(profile)
    if profile.isa ~= isa then return nil end
    local ids, known = sequence_ids(profile, built, steps, sequences), #maps.list
    local map = ("%s_cells_%d"):format(prefix, intern(maps, table.concat(ids, ",")))
    if #maps.list > known then parts[#parts + 1] = c.array("static const uint16_t " .. map, ids, 24) end
    local barriers = lists.map(built.tables.barriers, function(row)
      return intern(sequences, sequence_source(profile.barriers[row.index], { row }, steps, built.tables))
    end)
    return c.struct {
      "isa", "&" .. emit_isa.symbol(isa), "variant", c.string(profile.variant),
      "edition", profile.manual.edition.index - 1,
      "mode", lists.index_of(family.modes, profile.mode) - 1, "steps", prefix .. "_steps",
      "sequences", prefix .. "_sequences", "sequence_of_cell", map, "probe_loads", probe_load_mask(profile),
      "sequence_of_barrier", "(const uint16_t[]){" .. table.concat(barriers, ", ") .. "}",
      "used_cache_operations", cache_use.used_mask(profile),
      "followers", "{" .. table.concat(cache_use.followers(profile), ", ") .. "}",
    }
  end)
  assert(#steps.list <= 0xffff and #sequences.list <= 0xffff, isa.name .. " has more sequences than 16 bits can number")
  if #profiles == 0 then return "", profiles end
  table.insert(parts, 1, c.array(("static const Step %s_steps"):format(prefix), steps.list))
  table.insert(parts, 2, c.array(("static const Sequence %s_sequences"):format(prefix), sequences.list))
  return table.concat(parts, "\n"), profiles
end

---@param mode Row
---@return string
local function mode_source(mode)
  return c.struct {
    "name", c.string(mode.mode), "meaning", c.string(mode.meaning), "feature", c.string(mode.feature),
    "directive", c.string(mode.directive), "descriptor_bit", mode.descriptor_bit,
    "descriptor_value", mode.descriptor_value,
  } .. " " .. c.comment(mode.source)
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
  local parts, profiles = { '#include "model/catalog.h"\n' }, {}
  for _, isa in ipairs(family.isas) do
    local source, own_profiles = isa_sequences(family, isa, built)
    lists.append(parts, { emit_isa.source(isa, built.tables), source })
    lists.append(profiles, own_profiles)
  end
  return c.file("tables/sequences/" .. family.name .. ".csv and the tables beside it", lists.append(parts, {
    c.array("static const Mode modes", lists.map(family.modes, mode_source)),
    c.array("static const Profile profiles", profiles),
    ("const Family %s = %s;\n"):format(emit_family.symbol(family.name), c.struct {
      "name", c.string(family.name), "title", c.string(family.row.title), "modes", "modes", "profiles", "profiles",
      "mode_count", #family.modes, "profile_count", #profiles,
    }),
  }))
end

return emit_family
