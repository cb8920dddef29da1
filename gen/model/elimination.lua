-- Barrier elimination: a verdict for every pair of effects, under every aliasing, in every control flow,
-- and for each choice of what the barrier fences.
local lists = require "support.lists"
local tables = require "load.tables"
local toolchain = require "model.toolchain"

---@class EliminationCase
---@field before Row
---@field after Row
---@field aliasing Row
---@field flow Row
---@field fence Row
---@field ruling? Row the row of elimination.csv that decides it

local elimination = {}

local FLOW_PLACEHOLDERS = lists.words("launch end barrier before after host_before host_after call")

---@param loaded Tables
---@param case EliminationCase
---@return Row?
local function ruling_on(loaded, case)
  return (lists.find(loaded.elimination, function(row)
    return tables.selects(row.before, case.before.effect) and tables.selects(row.after, case.after.effect)
      and tables.selects(row.aliasing, case.aliasing.aliasing) and tables.selects(row.flows, case.flow.flow)
      and tables.selects(row.fences, case.fence.fence)
  end))
end

---@param rows Row[]
---@param key string
---@param selector string[]
---@return Row[]
local function selected(rows, key, selector)
  return lists.filter(rows, function(row) return tables.selects(selector, row[key]) end)
end

---@param loaded Tables
---@param fence Row
---@return EliminationCase[] cases with no rulings yet
local function cases_under(loaded, fence)
  local cases, effects = {}, selected(loaded["elimination-effects"], "effect", fence.effects)
  local aliasings = selected(loaded["elimination-aliasing"], "aliasing", fence.aliasing)
  for _, flow in ipairs(selected(loaded["elimination-flows"], "flow", fence.flows)) do
    for _, before in ipairs(effects) do
      for _, after in ipairs(effects) do
        local both_use_buffers = before.text:find("{buffer}") and after.text:find("{buffer}")
        lists.append(cases, lists.map(both_use_buffers and aliasings or { aliasings[1] }, function(aliasing)
          return { before = before, after = after, aliasing = aliasing, flow = flow, fence = fence }
        end))
      end
    end
  end
  return cases
end

---@param loaded Tables
---@param problems Problems
local function check_texts(loaded, problems)
  for _, row in ipairs(loaded["elimination-effects"]) do
    toolchain.check_placeholders(row, "text", { "buffer", "index", "side", "memory" }, problems)
  end
  local spaces = {}
  for _, row in ipairs(loaded["elimination-fences"]) do
    spaces[row.memory or ""] = spaces[row.memory or ""] or row.space or ""
    if not row.memory ~= not row.space or spaces[row.memory or ""] ~= (row.space or "") then
      problems:add(row.place, "each memory must name one space")
    end
  end
  for _, row in ipairs(loaded["elimination-flows"]) do
    toolchain.check_placeholders(row, "text", FLOW_PLACEHOLDERS, problems)
    toolchain.check_placeholders(row, "callee", { "barrier", "before", "after" }, problems)
    if not (row.text .. (row.callee or "")):find("{barrier}") then
      problems:add(row.place, "a flow needs a {barrier}")
    end
  end
end

---@param loaded Tables
---@param problems Problems
---@return EliminationCase[]
function elimination.resolve(loaded, problems)
  check_texts(loaded, problems)
  local cases = {}
  for _, fence in ipairs(loaded["elimination-fences"]) do lists.append(cases, cases_under(loaded, fence)) end
  for _, case in ipairs(cases) do case.ruling = ruling_on(loaded, case) end
  local open = lists.find(cases, function(case) return not case.ruling end)
  if open then
    problems:add(tables.place(loaded, "probes/elimination.csv"),
      "no row covers %s then %s, with the aliasing %s, in the flow %s, with the fence %s",
      open.before.effect, open.after.effect, open.aliasing.aliasing, open.flow.flow, open.fence.fence)
  end
  local used = lists.set(lists.pluck(cases, "ruling"))
  for _, row in ipairs(loaded.elimination) do
    if not used[row] then problems:add(row.place, "earlier rows decide every case of this one") end
  end
  return cases
end

return elimination
