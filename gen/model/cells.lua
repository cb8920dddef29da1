-- Cells: the operations that IR can ask for, the facts that conditions test, and the equivalences between them.
local condition = require "load.condition"
local lists = require "support.lists"
local schema = require "load.schema"
local tables = require "load.tables"

---@class Cell
---@field operation string
---@field ordering string
---@field failure? string the ordering of a cmpxchg that fails
---@field scope? string nil when it is not atomic
---@field space string for a fence, the tag; generic is none
---@field opencl? boolean a one-as scope
---@field volatile? boolean
---@field nontemporal? boolean
---@field returns? boolean
---@field form? Row of availability.csv

local cells = {}

---Every way to set the options on a cell.
---@param cell Cell
---@param options string[]
---@return Cell[]
local function with_options(cell, options)
  local found = { cell }
  for _, option in ipairs(options) do
    lists.append(found, lists.map(found, function(other) return lists.with(other, { [option] = true }) end))
  end
  return found
end

---@param loaded Tables
---@return Cell[]
function cells.all(loaded)
  local all = {}
  for _, row in ipairs(loaded.operations) do
    local base = lists.with(lists.set(row.always), { operation = row.operation })
    for _, ordering in ipairs(row.orderings) do
      for failure = 1, math.max(#row.failures, 1) do
        for scope = 1, ordering == "none" and 1 or #loaded.scopes do
          for _, space in ipairs(row.spaces) do
            lists.append(all, with_options(lists.with(base, {
              ordering = ordering, failure = row.failures[failure], space = space,
              scope = ordering ~= "none" and loaded.scopes[scope].scope or nil,
            }), row.options))
          end
        end
      end
    end
  end
  return all
end

---@param cell Cell
---@return string name such as "store release agent-one-as global"
function cells.name(cell)
  local words = { cell.operation }
  for _, word in ipairs {
    cell.ordering ~= "none" and cell.ordering, cell.failure or false,
    cell.scope and cell.scope .. (cell.opencl and "-one-as" or "") or false,
    (cell.operation ~= "fence" or cell.space ~= "generic") and cell.space,
    cell.volatile and "volatile" or false, cell.nontemporal and "nontemporal" or false,
    cell.returns and cell.operation == "atomicrmw" and "returns" or false, cell.form and cell.form.form or false,
  } do
    words[#words + 1] = word or nil
  end
  return table.concat(words, " ")
end

---@param cell Cell
---@param mode? string
---@param variant? string
---@return Facts
function cells.facts(cell, mode, variant)
  return {
    opencl = cell.opencl, volatile = cell.volatile, nontemporal = cell.nontemporal, returns = cell.returns,
    [cell.space] = true, [cell.scope or ""] = true, [mode or ""] = true, [variant or ""] = true,
    [cell.failure and "failure-" .. cell.failure or ""] = true,
  }
end

---The words that a condition may use, each with its axis. Two words of one axis exclude each other.
---@param loaded Tables
---@param families string[] none means all
---@return table<string, string>
function cells.vocabulary(loaded, families)
  local axis_of = {}
  for _, row in ipairs(loaded.scopes) do axis_of[row.scope] = "scope" end
  for _, row in ipairs(loaded.spaces) do axis_of[row.space] = "space" end
  for _, option in ipairs(schema.OPTIONS) do axis_of[option] = option end
  for _, ordering in ipairs(schema.ORDERINGS) do axis_of["failure-" .. ordering] = "failure" end
  for _, mode in ipairs(loaded.modes) do
    if lists.find(mode.families, function(family) return tables.selects(families, family) end) then
      axis_of[mode.mode] = "mode"
    end
  end
  for _, processor in ipairs(loaded.processors) do
    if processor.variant and tables.selects(families, loaded.by_key.isas[processor.isa].family) then
      axis_of[processor.variant] = "variant"
    end
  end
  return axis_of
end

---Whether a row's selector columns take in a cell.
---@param row Row
---@param family string
---@param cell Cell
---@return boolean
function cells.selected(row, family, cell)
  return tables.selects(row.operations, cell.operation) and tables.selects(row.spaces, cell.space)
    and tables.selects(row.orderings, cell.ordering) and tables.selects(row.scopes, cell.scope)
    and tables.selects(row.families, family)
end

---@param loaded Tables
---@param row Row
---@param words string[] such as { "scope=agent" }
---@param problems Problems
---@return table changes
function cells.read_changes(loaded, row, words, problems)
  local allowed = {
    operation = lists.set(schema.OPERATIONS), ordering = lists.set(schema.ORDERINGS), scope = loaded.by_key.scopes,
    space = loaded.by_key.spaces, opencl = { yes = true },
  }
  local changes = {}
  for _, word in ipairs(words) do
    local axis, value = word:match("^(%a+)=(.+)$")
    if allowed[axis] and allowed[axis][value] then
      changes[axis] = axis == "opencl" or value
    else
      problems:add(row.place, "'%s' is not a change such as scope=agent", word)
    end
  end
  return changes
end

---@param cell Cell
---@param changes table
---@return Cell changed without the axes that no longer apply
function cells.change(cell, changes)
  local changed = lists.with(cell, changes)
  if changed.operation ~= "cmpxchg" then changed.failure = nil end
  if changed.operation ~= "cmpxchg" and changed.operation ~= "atomicrmw" then changed.returns = nil end
  if changed.ordering == "none" then changed.scope, changed.opencl = nil, nil end
  return changed
end

---Follows equivalences.csv to the cell whose rows apply.
---@param equivalences Row[] each with its `changes`
---@param family string
---@param cell Cell
---@param problems Problems
---@return Cell canonical, Row[] followed
function cells.canonical(equivalences, family, cell, problems)
  local followed = {}
  while true do
    local row = lists.find(equivalences, function(candidate)
      return cells.selected(candidate, family, cell)
        and condition.holds(candidate.when or condition.ALWAYS, cells.facts(cell))
    end)
    if not row then return cell, followed end
    if lists.index_of(followed, row) then
      problems:add(row.place, "the equivalences lead back to this row")
      return cell, followed
    end
    cell, followed[#followed + 1] = cells.change(cell, row.changes), row
  end
end

return cells
