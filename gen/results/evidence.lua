-- What the page shows of one fault: its errors on one release, and a reproducer.
local lists = require "support.lists"
local reproduce = require "results.reproduce"

local evidence = {}

local WIDEST_COLUMN = 60

---@param errors table[]
---@param field string
---@return string[] values sorted, each once
local function values_of(errors, field)
  return lists.sorted_keys(lists.set(lists.pluck(errors, field)))
end

---@param errors table[]
---@return string?
local function older_editions(errors)
  local allowed = #lists.pluck(errors, "allowed_until")
  local editions = table.concat(values_of(errors, "allowed_until"), ", ")
  return allowed > 0 and (allowed < #errors and "in part, until " or "until ") .. editions or nil
end

---Or one above the other, when they are too wide.
---@param left string[]
---@param right string[]
---@return string[]
local function side_by_side(left, right)
  local width, lines = 0, {}
  for _, line in ipairs(left) do width = math.max(width, #line) end
  if width > WIDEST_COLUMN then return lists.append(left, right) end
  for index = 1, math.max(#left, #right) do
    local own = left[index] or ""
    lines[index] = (own .. (" "):rep(width + 2 - #own) .. (right[index] or "")):gsub("%s+$", "")
  end
  return lines
end

---A finding with nothing expected has no excerpt of the output either: its message says all.
---@param finding table
---@param symbol string
---@return string[]? lines
local function comparison(finding, symbol)
  -- The findings of the address-spaces suite quote the probe first.
  local emitted = lists.filter(finding.actual, function(line)
    return not line:find(symbol, 1, true) or line:find("@" .. symbol, 1, true)
  end)
  if #finding.expected == 0 or #emitted == 0 then return nil end
  local expected = lists.map(finding.expected, function(step) return (step == finding.fix and "+ " or "  ") .. step end)
  return side_by_side(lists.append({ "emitted:" }, emitted), lists.append({ "  expected:" }, expected))
end

---@param workshop Workshop
---@param fault Fault
---@param example Sighting
---@return Evidence
function evidence.of(workshop, fault, example)
  local name, reproducer = example.result.release.name, reproduce.of(workshop, fault, example)
  local errors = lists.map(fault.sightings, function(seen)
    return seen.result == example.result and seen.error or nil
  end)
  return {
    release = name, probe = example.error.probe, errors = #errors, counted = { name },
    rules = values_of(errors, "rule"), allowed = older_editions(errors),
    script = reproducer and reproducer.script, message = reproducer and reproducer.finding.message,
    comparison = reproducer and comparison(reproducer.finding, example.error.probe),
  }
end

return evidence
