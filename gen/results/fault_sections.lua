-- The part of the page that lists the faults, each once, and shows their reproducers.
local lists = require "support.lists"
local markdown = require "pages.markdown"
local names = require "results.names"
local plans = require "results.plan"

---@class ShownFault: Fault
---@field number integer
---@field example Sighting
---@field reproducer? Reproducer

local sections = {}

local WIDEST_COLUMN = 60

---@param fault ShownFault
---@return string
function sections.link(fault)
  return ("[%d](#fault-%d)"):format(fault.number, fault.number)
end

---@param fault ShownFault
---@return string
local function title_of(fault)
  return markdown.text(fault.row and fault.row.title or "Errors that no row of compiler-faults.csv describes")
end

---@param fault ShownFault
---@param field string
---@return string[] values of the findings, sorted, each once
local function values_of(fault, field)
  return lists.sorted_keys(lists.set(lists.pluck(lists.pluck(fault.sightings, "error"), field)))
end

---@param fault ShownFault
---@return string
local function older_editions(fault)
  local allowed = lists.pluck(lists.pluck(fault.sightings, "error"), "allowed_until")
  if #allowed == 0 then return "no" end
  local editions = names.words(values_of(fault, "allowed_until"))
  return (#allowed < #fault.sightings and "in part, until " or "until ") .. editions
end

---@param faults ShownFault[]
---@param plan Plan
---@return string
function sections.index(faults, plan)
  local rows = lists.map(faults, function(fault)
    return {
      sections.link(fault), title_of(fault), fault.row and plans.VERDICTS[fault.row.verdict] or "**not triaged**",
      names.releases(lists.pluck(lists.pluck(fault.sightings, "result"), "release")),
      names.targets(lists.pluck(lists.pluck(fault.sightings, "run"), "target"), plan), older_editions(fault),
    }
  end)
  table.insert(rows, 1, { "", "what", "verdict", "releases", "targets", "an older edition allowed it" })
  return markdown.table(rows)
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

---@param text string
---@return string[]
local function lines_of(text)
  local lines = {}
  for line in text:gmatch("[^\n]+") do table.insert(lines, line) end
  return lines
end

---A finding with nothing expected has no excerpt of the output either: its message says all.
---@param reproducer Reproducer
---@param symbol string
---@return string[] blocks
local function evidence(reproducer, symbol)
  local finding = reproducer.finding
  local blocks = {
    markdown.listing(lines_of(reproducer.script)),
    "fenceline says: " .. markdown.code(finding.message),
  }
  -- The findings of the address-spaces suite quote the probe first.
  local emitted = lists.filter(finding.actual, function(line)
    return not line:find(symbol, 1, true) or line:find("@" .. symbol, 1, true)
  end)
  if #finding.expected == 0 or #emitted == 0 then return blocks end
  local expected = lists.map(finding.expected, function(step) return (step == finding.fix and "+ " or "  ") .. step end)
  local columns = side_by_side(lists.append({ "emitted:" }, emitted), lists.append({ "  expected:" }, expected))
  return lists.append(blocks, { markdown.listing(columns) })
end

---@param fault ShownFault
---@return string[] blocks
function sections.of(fault)
  local rules = markdown.list(lists.map(values_of(fault, "rule"), markdown.code))
  local blocks = {
    ("### Fault %d"):format(fault.number),
    ("**%s.** %s"):format(title_of(fault), markdown.text(fault.row and fault.row.explanation)),
    ("Errors: %s, under %s. Reduced from %s, on %s:"):format(names.count(#fault.sightings), rules,
      markdown.code(fault.example.error.probe), names.releases { fault.example.result.release }),
  }
  return lists.append(blocks, fault.reproducer and evidence(fault.reproducer, fault.example.error.probe)
    or { "**No reproducer:** the probe did not show the fault when it was compiled alone." })
end

return sections
