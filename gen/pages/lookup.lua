-- The data of the look-up page. reference.js reads it.
local errata_page = require "pages.errata"
local lists = require "support.lists"
local picture = require "pages.picture"
local policies = require "model.policies"
local published = require "model.published"
local schema = require "load.schema"
local tables = require "load.tables"

---Keeps each distinct value once.
---@class Pool
---@field values any[]
---@field index_of fun(value: any): integer from 0

---@class Pools
---@field loaded Tables
---@field steps Pool
---@field sequences Pool
---@field maps Pool the sequence of each cell, or -1, as one string
---@field profiles table<string, integer> a map, by edition, kind of processor and mode

local lookup = {}

---@param key_of fun(value: any): string
---@return Pool
local function new_pool(key_of)
  local values, number_of = {}, lists.numbering {}
  return {
    values = values,
    index_of = function(value)
      local index = number_of(key_of(value))
      values[index + 1] = value
      return index
    end,
  }
end

---A policy such as "HIT_LRU (MISS_LRU in tgsplit)" is one name once the mode is known.
---@param text string
---@param profile Profile
---@return string
local function in_mode(text, profile)
  return (text:gsub("([%u_]+) %(([%u_]+) in (%S+)%)", function(usual, other, mode)
    return lists.index_of(lists.pluck(profile.family.modes, "mode"), mode)
      and (mode == profile.mode.mode and other or usual)
  end))
end

---@param step BoundStep
---@param sequence Sequence
---@param profile Profile
---@param loaded Tables
---@return table
local function step_data(step, sequence, profile, loaded)
  local data = {
    number = step.number, action = step.action, text = step.text, levels = {},
    reason = loaded.by_key.reasons[step.item.reason].sentence,
  }
  if step.operation then
    data.meaning = step.operation.description
    for _, cache in ipairs(step.operation.row.caches) do data.levels[cache:match("^%w+")] = { step.action } end
  elseif step.bits and table.concat(loaded.by_key.spaces[sequence.cell.space].memories) == "local" then
    data.levels.lds = { "accessed" }
  elseif step.bits then
    local policy = profile.isa.policies[step.effect].by_bits[step.bits]
    data.meaning = in_mode(policies.describe(policy), profile)
    for _, level in ipairs(policies.LEVELS) do
      -- The box has no room for when the other policy holds. The meaning says that.
      local text = in_mode(table.remove(lists.pluck(policy.rows, level)) or "", profile)
      local usual, other = text:match("^(%S+) ?%(?(%S*)")
      data.levels[level] = usual and { usual, other ~= "" and "or " .. other or nil }
    end
  end
  return data
end

---@param pools Pools
---@param profile Profile
---@return fun(sequence?: Sequence, followed: Row[]): integer
local function sequence_numbering(pools, profile)
  local loaded, step_ids, known = pools.loaded, {}, {}
  return function(sequence, followed)
    if not sequence then return -1 end
    local why = lists.map(followed, function(row) return loaded.by_key.reasons[row.reason].sentence end)
    local key, ids = table.concat(why), known[sequence] or {}
    known[sequence], ids[key] = ids, ids[key] or pools.sequences.index_of {
      why = why, errata = sequence.changed_by, printed = sequence.printed,
      forms = { lists.map(sequence.steps, function(step)
        local own = table.concat({ step.number, step.text, step.item.reason, sequence.cell.space }, "\n")
        step_ids[own] = step_ids[own] or pools.steps.index_of(step_data(step, sequence, profile, loaded))
        return step_ids[own]
      end) },
    }
    return ids[key]
  end
end

---@param pools Pools
---@param built Model
---@param family Family
local function add_family(pools, built, family)
  published.profiles(built, family)
  for _, profile in ipairs(family.profiles) do
    local number_of = sequence_numbering(pools, profile)
    local ids = lists.map(built.cells, function(_, index)
      return number_of(profile.sequences[index], family.canonical[index].followed)
    end)
    local known = {}
    for _, cell in ipairs(built.form_cells) do
      local key = ids[cell.base] .. cell.form.form
      if not known[key] then
        local sequence, is_documented = published.form_sequence(built.tables, profile, cell)
        local followed = lists.append({ cell.form }, family.canonical[cell.base].followed)
        known[key] = number_of(is_documented and sequence or nil, followed)
      end
      ids[#ids + 1] = known[key]
    end
    for index, row in ipairs(built.tables.barriers) do ids[#ids + 1] = number_of(profile.barriers[index], { row }) end
    local kind = profile.isa.name .. "/" .. (profile.variant or "")
    local key = table.concat({ profile.manual.edition.edition, kind, profile.mode.mode }, " ")
    pools.profiles[key] = pools.maps.index_of(table.concat(ids, " "))
  end
end

---@param pools Pools
---@param alternatives Alternative[]
---@return integer
local function virtual_sequence(pools, alternatives)
  return not alternatives[1] and -1 or pools.sequences.index_of {
    why = {},
    forms = lists.map(alternatives, function(alternative)
      local document = pools.loaded.by_key["virtual/sources"][alternative.row.document]
      return lists.map(alternative.steps, function(step, number)
        return pools.steps.index_of {
          number = number, action = step.is_access and "access" or "fence", text = step.text, levels = {},
          reason = document.title .. (document.opened and "." or ". Provisional: a breach is a warning."),
        }
      end)
    end),
  }
end

---PTX and SPIR-V have one mode, and no editions.
---@param pools Pools
---@param built Model
---@param isa VirtualIsa
---@return table[] processors
local function add_virtual(pools, built, isa)
  local processors = {}
  for number, row in ipairs(isa.processors) do
    local kind, no_forms = isa.name .. "/" .. number, lists.map(built.form_cells, function() return {} end)
    local own = lists.append(lists.append(lists.append({}, isa.cells[number]), no_forms), isa.barriers)
    local ids = lists.map(own, function(alternatives) return virtual_sequence(pools, alternatives) end)
    pools.profiles[" " .. kind .. " "] = pools.maps.index_of(table.concat(ids, " "))
    lists.append(processors, lists.map(row.processors, function(name)
      return { name = name, kind = kind, family = isa.row.title, modes = { "" }, editions = { "" } }
    end))
  end
  return processors
end

---@param built Model
---@param family Family
---@return table[]
local function processors_of(built, family)
  local loaded = built.tables
  return lists.map(loaded.processors, function(row)
    return loaded.by_key.isas[row.isa].family == family.name and {
      name = row.processor, isa = row.isa, kind = row.isa .. "/" .. (row.variant or ""), family = family.row.title,
      modes = lists.pluck(family.modes, "mode"), editions = lists.pluck(tables.editions_of(loaded, row), "edition"),
      preferred = row.preference == 1,
    } or nil
  end)
end

---@param built Model
---@return table<string, table>
local function caches(built)
  local by_name = {}
  for _, isa in ipairs(built.isas) do
    local rows = tables.of_isa(built.tables.caches, isa.name)
    by_name[isa.name] = rows[1] and {
      svg = picture.svg(rows),
      levels = lists.map(rows, function(row) return { row.name, row.shared_by, row.meaning } end),
    }
  end
  return by_name
end

---@param built Model
---@return string[] cells the values of each in the order of the page's pickers, a comma apart; the barriers last
local function cell_values(built)
  local values = lists.map(lists.append(lists.append({}, built.cells), built.form_cells), function(cell)
    local options = lists.filter(schema.OPTIONS, function(option)
      return cell[option] and option ~= "opencl" and cell.operation ~= "cmpxchg"
    end)
    options[#options + 1] = cell.form and cell.form.form
    return table.concat({
      cell.operation, cell.ordering, cell.failure or "",
      cell.opencl and built.tables.by_key.scopes[cell.scope].one_as or cell.scope or "",
      cell.operation == "fence" and cell.space == "generic" and "all" or cell.space, table.concat(options, " "),
    }, ",")
  end)
  for _, row in ipairs(built.tables.barriers) do values[#values + 1] = "barrier,,,," .. row.barrier .. "," end
  return values
end

---@param built Model
---@param key_of fun(value: any): string equal for equal values
---@return table
function lookup.data(built, key_of)
  local loaded, processors = built.tables, {}
  local pools = {
    loaded = loaded, steps = new_pool(key_of), sequences = new_pool(key_of), maps = new_pool(tostring), profiles = {},
  }
  for _, family in ipairs(built.families) do
    add_family(pools, built, family)
    lists.append(processors, processors_of(built, family))
  end
  for _, isa in ipairs(built.virtual) do lists.append(processors, add_virtual(pools, built, isa)) end
  local errata, statuses, names = {}, {}, {}
  for _, status in ipairs(errata_page.STATUSES) do statuses[status[1]] = status[3] end
  for _, row in ipairs(loaded.errata) do
    errata[row.erratum] = { status = row.status, problem = row.problem, correction = row.correction }
  end
  for _, row in ipairs(loaded["policy-names"]) do
    for _, name in ipairs(row.names) do names[name:upper()] = row.meaning end
  end
  local modes = {}
  for _, row in ipairs(loaded.modes) do modes[row.mode] = row.meaning end
  return {
    processors = processors, cells = cell_values(built), profiles = pools.profiles, maps = pools.maps.values,
    sequences = pools.sequences.values, steps = pools.steps.values, caches = caches(built), errata = errata,
    statuses = statuses, policies = names, modes = modes,
  }
end

return lookup
