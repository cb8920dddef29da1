-- Gives each error to the first row of compiler-faults.csv that describes it.
local lists = require "support.lists"
local tables = require "load.tables"

---@class Sighting
---@field result Result
---@field run Run
---@field error table
---@field pattern integer which of the row's probe patterns matched

---@class Fault
---@field name string
---@field row? Row none when no row describes it
---@field sightings Sighting[]

local triage = {}

---@param glob string in which * stands for any text
---@return string pattern
local function pattern_of(glob)
  return "^" .. glob:gsub("%p", "%%%0"):gsub("%%%*", ".*") .. "$"
end

---@param row Row
---@param release Release
---@param run Run
---@return boolean
local function concerns(row, release, run)
  return tables.selects(row.kinds, release.kind) and tables.selects(row.targets, run.target)
    and release.release >= (row.first or 0) and release.release <= (row.last or math.maxinteger)
end

---@param row Row
---@param finding table
---@return integer? pattern
local function describes(row, finding)
  if not lists.index_of(row.rules, finding.rule) then return nil end
  if row.says and not lists.find(row.says, function(phrase) return finding.message:find(phrase, 1, true) end) then
    return nil
  end
  local probe = finding.probe:lower()
  return select(2, lists.find(row.patterns, function(pattern) return probe:find(pattern) end))
end

---@param rows Row[]
---@param finding table
---@return Row?, integer pattern
local function first_describing(rows, finding)
  for _, row in ipairs(rows) do
    local pattern = describes(row, finding)
    if pattern then return row, pattern end
  end
  return nil, 1
end

---Errors that no row describes are grouped by their rule, and come last.
---@param rows Row[]
---@param results Result[]
---@return Fault[]
function triage.faults(rows, results)
  local known, unknown = {}, {}
  for _, row in ipairs(rows) do row.patterns = lists.map(row.probes, pattern_of) end
  for _, result in ipairs(results) do
    for _, summary in ipairs(result.summaries) do
      local relevant = lists.filter(rows, function(row) return concerns(row, result.release, summary.run) end)
      for _, finding in ipairs(summary.errors) do
        local row, pattern = first_describing(relevant, finding)
        local faults, name = row and known or unknown, row and row.fault or finding.rule
        faults[name] = faults[name] or { name = name, row = row, sightings = {} }
        table.insert(faults[name].sightings, { result = result, run = summary.run, error = finding, pattern = pattern })
      end
    end
  end
  return lists.append(lists.map(rows, function(row) return known[row.fault] end),
    lists.map(lists.sorted_keys(unknown), function(name) return unknown[name] end))
end

---@param sighting Sighting
---@param first Sighting
---@return integer[] rank least is best
local function rank(sighting, first)
  local release, finding = sighting.result.release, sighting.error
  return {
    finding.language and 1 or 0, release.kind == first.result.release.kind and 0 or 1, -release.release,
    sighting.pattern, finding.probe:find("_loaded_") and 1 or 0,
  }
end

---The barest probe, in IR if possible, on the newest release of the first kind of compiler that has the fault.
---@param fault Fault
---@return Sighting
function triage.barest(fault)
  local best, best_rank
  for _, sighting in ipairs(fault.sightings) do
    local own = rank(sighting, fault.sightings[1])
    local _, at = lists.find({ 1, 2, 3, 4, 5 }, function(index) return best and own[index] ~= best_rank[index] end)
    if not best or at and own[at] < best_rank[at] then best, best_rank = sighting, own end
  end
  return best
end

return triage
