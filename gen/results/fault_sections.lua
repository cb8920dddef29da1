-- The part of the page that explains each fault once, and shows its reproducer.
local lists = require "support.lists"
local markdown = require "pages.markdown"
local names = require "results.names"
local plans = require "results.plan"
local record = require "results.record"

---@alias ShownFault { name: string, row: Row? }

local sections = {}

---@param fault ShownFault
---@return string marked_up
local function title_of(fault)
  return markdown.text(fault.row and fault.row.title or "Errors that no row describes: " .. fault.name)
end

---@param fault ShownFault
---@return string marked_up its title, as a link to the anchor that GitHub gives its section
function sections.link(fault)
  return ("[%s](#%s)"):format(title_of(fault), title_of(fault):lower():gsub("[^%w _-]", ""):gsub(" ", "-"))
end

---@param fault ShownFault
---@return string marked_up
function sections.verdict(fault)
  return fault.row and plans.VERDICTS[fault.row.verdict] or "**not triaged**"
end

---@param plan Plan
---@param wanted string[] names
---@return string marked_up
local function releases_named(plan, wanted)
  return names.releases(lists.filter(plan.releases, function(release) return lists.index_of(wanted, release.name) end))
end

---@param text string
---@return string[]
local function lines_of(text)
  local lines = {}
  for line in text:gmatch("[^\n]+") do table.insert(lines, line) end
  return lines
end

---@param evidence? Evidence
---@param plan Plan
---@return string[] blocks
local function evidence_blocks(evidence, plan)
  if not evidence then return { "**No reproducer:** run one of these releases again to make it." } end
  local blocks = {
    ("Errors on %s: %s, under %s. %sReduced from %s, on %s:"):format(releases_named(plan, evidence.counted),
      names.count(evidence.errors), markdown.list(lists.map(evidence.rules, markdown.code)),
      evidence.allowed and ("The manual allowed it %s. "):format(markdown.text(evidence.allowed)) or "",
      markdown.code(evidence.probe), releases_named(plan, { evidence.release })),
  }
  return lists.append(blocks, evidence.script and {
    markdown.listing(lines_of(evidence.script)), "fenceline says: " .. markdown.code(evidence.message),
    evidence.comparison and markdown.listing(evidence.comparison),
  } or { "**No reproducer:** the probe did not show the fault when it was compiled alone." })
end

---@param fault ShownFault
---@param plan Plan
---@param whole Record
---@return string[] blocks
function sections.of(fault, plan, whole)
  local releases = lists.filter(plan.releases, function(release)
    return record.has_fault(whole.releases[release.name], fault.name)
  end)
  local summary = ("Verdict: %s. Found in %s."):format(sections.verdict(fault), names.releases(releases))
  return lists.append({
    "### " .. title_of(fault), fault.row and markdown.text(fault.row.explanation) .. " " .. summary or summary,
  }, evidence_blocks(whole.faults[fault.name], plan))
end

return sections
