-- The forms of availability.csv: cells that take another cell's sequence, less some of its steps.
local lists = require "support.lists"
local tables = require "load.tables"

---@class FormCell: Cell
---@field base integer the index in Model.cells of the cell that it is a form of

local availability = {}

---@param row Row
---@return string? cause
local function fault_in(row)
  local moves_data = #row.operations == 1 and (row.operations[1] == "load" or row.operations[1] == "store")
  if (#row.tag > 0) == (row.intrinsic ~= nil) then
    return "a form needs either a tag or an intrinsic"
  elseif #row.tag > 0 and #row.tag ~= 2 then
    return "a tag is a key and a value"
  elseif row.intrinsic and not (moves_data and #row.orderings == 1 and row.orderings[1] ~= "none") then
    return "an intrinsic stands for a load or a store, at one atomic ordering"
  elseif row.intrinsic and not (row.words and row.words >= 1 and row.words <= 32) then
    return "an intrinsic moves 1 to 32 words"
  end
end

---A compare-exchange is selected by either of its orderings.
---@param row Row
---@param cell Cell
---@return boolean
local function selects(row, cell)
  return tables.selects(row.operations, cell.operation) and tables.selects(row.spaces, cell.space)
    and (tables.selects(row.orderings, cell.ordering) or tables.selects(row.orderings, cell.failure))
end

---@param built Model
---@param problems Problems
---@return FormCell[]
function availability.cells(built, problems)
  local found = {}
  for _, row in ipairs(built.tables.availability) do
    local cause = fault_in(row)
    local own = lists.map(built.cells, function(cell, index)
      return selects(row, cell) and lists.with(cell, { form = row, base = index }) or nil
    end)
    if cause or #own == 0 then problems:add(row.place, "%s", cause or "this row selects no cell") end
    lists.append(found, own)
  end
  return found
end

---Waits that come together once a step is gone are one step.
---@param steps BoundStep[]
---@param omits string[]
---@return BoundStep[]
local function without(steps, omits)
  local kept, awaited = {}, {}
  for _, step in ipairs(lists.filter(steps, function(own) return not lists.index_of(omits, own.action) end)) do
    local last = kept[#kept] or { number = 0 }
    if not awaited[step.counter or ""] then
      kept[#kept + 1] = lists.with(step, { number = last.number + (step.counter and last.counter and 0 or 1) })
    end
    awaited = step.counter and lists.with(awaited, { [step.counter] = true }) or {}
  end
  return kept
end

---@param loaded Tables
---@param profile Profile
---@param cell FormCell
---@return Sequence? sequence nil when the cell cannot occur
---@return boolean is_documented in the profile's edition
function availability.sequence(loaded, profile, cell)
  local whole = profile.sequences[cell.base]
  if not whole or not tables.in_edition(loaded, cell.form, profile.manual.edition) then
    return not cell.form.intrinsic and whole or nil, false
  end
  local steps = without(whole.steps, cell.form.omits)
  return { cell = whole.cell, steps = steps, items = whole.items, errata = whole.errata, source = whole.source }, true
end

return availability
