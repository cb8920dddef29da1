-- The one self-contained page: reference.html with the resolved model as its data.
local cjson = require "cjson"
local files = require "support.files"
local lists = require "support.lists"
local picture = require "pages.picture"
local policies = require "model.policies"
local schema = require "load.schema"
local tables = require "load.tables"

local html = {}

---cjson gives an object's keys in any order, and cannot tell an empty list from an empty object.
---@param value any
---@return string
local function json(value)
  if math.type(value) then return tostring(value) end
  if type(value) ~= "table" then return (cjson.encode(value):gsub("<", "\\u003c")) end
  if #value > 0 or not next(value) then return "[" .. table.concat(lists.map(value, json), ",") .. "]" end
  return "{" .. table.concat(lists.map(lists.sorted_keys(value), function(key)
    return json(key) .. ":" .. json(value[key])
  end), ",") .. "}"
end

---Keeps each distinct value once.
---@return fun(value: any): integer index_of from 0
---@return string[] pool as JSON
local function new_pool()
  local pool = {}
  local number_of = lists.numbering(pool)
  return function(value) return number_of(json(value)) end, pool
end

---@param step BoundStep
---@param sequence Sequence
---@param isa Isa
---@param loaded Tables
---@return table
local function step_data(step, sequence, isa, loaded)
  local data = {
    number = step.number, action = step.action, text = step.text, levels = {},
    reason = loaded.by_key.reasons[step.item.reason].sentence,
  }
  if step.operation then
    data.meaning = step.operation.description
    for _, cache in ipairs(step.operation.row.caches) do data.levels[cache:match("^%w+")] = step.action end
  elseif step.effect and table.concat(loaded.by_key.spaces[sequence.cell.space].memories) == "local" then
    data.levels.lds = "accessed"
  elseif step.effect then
    local policy = isa.policies[step.effect].by_bits[step.bits]
    data.meaning = policies.describe(policy)
    for _, level in ipairs(policies.LEVELS) do
      -- A remark in brackets would not fit its box, and the meaning has it.
      data.levels[level] = (table.remove(lists.pluck(policy.rows, level)) or ""):match("^[^ ]+")
    end
  end
  return data
end

---@param built Model
---@return table<string, string> fields as JSON
local function sequence_data(built)
  local loaded, profiles = built.tables, {}
  local step_id, steps = new_pool()
  local sequence_id, sequences = new_pool()
  local map_id, maps = new_pool()
  local step_ids = {}
  local id_of_step = function(step, sequence, isa)
    local key = table.concat({ isa.name, step.number, step.text, step.item.reason, sequence.cell.space }, "\n")
    step_ids[key] = step_ids[key] or step_id(step_data(step, sequence, isa, loaded))
    return step_ids[key]
  end
  for _, family in ipairs(built.families) do
    local reasons = lists.map(family.canonical, function(canonical)
      return lists.map(canonical.followed, function(row) return loaded.by_key.reasons[row.reason].sentence end)
    end)
    for _, profile in ipairs(family.profiles) do
      local known = {}
      local ids = lists.map(built.cells, function(_, index)
        local sequence, why = profile.sequences[index], reasons[index]
        if not sequence then return -1 end
        local key = family.canonical[index].name .. table.concat(why)
        known[key] = known[key] or sequence_id {
          why, lists.unique(sequence.errata),
          lists.map(sequence.steps, function(step) return id_of_step(step, sequence, profile.isa) end),
        }
        return known[key]
      end)
      local key = { profile.manual.edition.edition, profile.isa.name, profile.variant or "", profile.mode.mode }
      profiles[table.concat(key, " ")] = map_id(table.concat(ids, " "))
    end
  end
  local list = function(pool) return "[" .. table.concat(pool, ",\n") .. "]" end
  return { profiles = json(profiles), steps = list(steps), sequences = list(sequences), maps = list(maps) }
end

---@param built Model
---@return table[]
local function processor_data(built)
  local loaded = built.tables
  return lists.map(loaded.processors, function(row)
    local family = built.families[loaded.by_key.families[loaded.by_key.isas[row.isa].family].index]
    return {
      name = row.processor, isa = row.isa, variant = row.variant or "", family = family.row.title,
      modes = lists.pluck(family.modes, "mode"), editions = lists.pluck(tables.editions_of(loaded, row), "edition"),
      preferred = row.preference == 1,
    }
  end)
end

---@param built Model
---@return table<string, table>
local function isa_data(built)
  local by_name = {}
  for _, isa in ipairs(built.isas) do
    local rows = tables.of_isa(built.tables.caches, isa.name)
    by_name[isa.name] = {
      svg = #rows > 0 and picture.svg(rows) or "<p>caches.csv has no rows for this instruction set.</p>",
      levels = lists.map(rows, function(row) return { row.name, row.shared_by, row.meaning } end),
    }
  end
  return by_name
end

---@param cell Cell
---@return string[] values in the order of the page's pickers
local function cell_data(cell)
  local options = lists.filter(schema.OPTIONS, function(option) return option ~= "opencl" and cell[option] end)
  return {
    cell.operation, cell.ordering, cell.failure or "",
    cell.scope and cell.scope .. (cell.opencl and "-one-as" or "") or "",
    cell.operation == "fence" and cell.space == "generic" and "no tag" or cell.space,
    #options > 0 and table.concat(options, " ") or "none",
  }
end

---@param built Model
---@return string
function html.page(built)
  local errata = {}
  for _, row in ipairs(built.tables.errata) do errata[row.erratum] = row.correction end
  local fields = lists.with(sequence_data(built), {
    processors = json(processor_data(built)), isas = json(isa_data(built)), errata = json(errata),
    cells = json(lists.map(built.cells, cell_data)),
  })
  local data = table.concat(lists.map(lists.sorted_keys(fields), function(key)
    return json(key) .. ":" .. fields[key]
  end), ",\n")
  return (assert(files.read("gen/pages/reference.html")):gsub("@DATA@", { ["@DATA@"] = "{" .. data .. "}" }))
end

return html
