-- Resolves the atomic tables: the cell that each statement of a source language asks for.
local lists = require "support.lists"
local toolchain = require "model.toolchain"

---@class SourceCell
---@field call Row of atomic-calls.csv
---@field cell integer index into Model.cells
---@field order Row of atomic-words.csv
---@field failure? Row
---@field scope? Row

local atomics = {}

---C11 lets a compare fail with no stronger an ordering than it succeeds with.
local FAILURES = {
  monotonic = { "monotonic" }, release = { "monotonic" }, acquire = { "monotonic", "acquire" },
  acq_rel = { "monotonic", "acquire" }, seq_cst = { "monotonic", "acquire", "seq_cst" },
}

---@param loaded Tables
---@param api string
---@param problems Problems
---@return table<string, Row> by ordering or scope
local function words_of(loaded, api, problems)
  local words = {}
  for _, row in ipairs(loaded["atomic-words"]) do
    local meaning = row.ordering or row.scope
    if not meaning or row.ordering and row.scope then
      problems:add(row.place, "give either an ordering or a scope")
    elseif lists.index_of(row.apis, api) then
      if words[meaning] then problems:add(row.place, "'%s' is already spelled at %s", meaning, words[meaning].place) end
      words[meaning] = row
    end
  end
  return words
end

---@param loaded Tables
---@param call Row
---@param words table<string, Row>
---@param cell Cell
---@return boolean
local function has_scope(loaded, call, words, cell)
  if call.statement:find("{syncscope}", 1, true) then return true end
  local is_one_as = lists.index_of(loaded.by_key["atomic-apis"][call.api].one_as, cell.ordering) ~= nil
  local is_named = lists.find(loaded.scopes, function(row) return words[row.scope] end) ~= nil
  return is_one_as == (cell.opencl == true)
    and (is_named and words[cell.scope] ~= nil or not is_named and cell.scope == loaded.scopes[#loaded.scopes].scope)
end

---@param loaded Tables
---@param call Row
---@param words table<string, Row>
---@param cell Cell
---@return boolean
local function asks_for(loaded, call, words, cell)
  return cell.operation == call.operation and lists.index_of(call.spaces, cell.space) ~= nil
    and words[cell.ordering] ~= nil and (cell.operation ~= "atomicrmw" or cell.returns == true)
    and (not cell.failure or words[cell.failure] ~= nil
      and lists.index_of(FAILURES[cell.ordering], cell.failure) ~= nil)
    and has_scope(loaded, call, words, cell)
end

---@param loaded Tables
---@param all_cells Cell[]
---@param problems Problems
---@return SourceCell[]
function atomics.build(loaded, all_cells, problems)
  local found = {}
  for _, call in ipairs(loaded["atomic-calls"]) do
    toolchain.check_placeholders(call, "statement", { "order", "failure", "scope", "syncscope", "tag" }, problems)
    local words = words_of(loaded, call.api, problems)
    local own = lists.map(all_cells, function(cell, index)
      return asks_for(loaded, call, words, cell) and {
        call = call, cell = index, order = words[cell.ordering], failure = words[cell.failure],
        scope = words[cell.scope],
      } or nil
    end)
    if #own == 0 then problems:add(call.place, "this statement asks for no cell") end
    lists.append(found, own)
  end
  return found
end

return atomics
