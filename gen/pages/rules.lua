-- The Markdown catalogue of rules, each with a bad and a good example.
local lists = require "support.lists"
local markdown = require "pages.markdown"

local rules = {}

local MARKERS = { ["["] = "; the operation begins", ["]"] = "; the operation ends" }

---@param text string a cell of rule-examples.csv
---@return string[]
function rules.lines(text)
  local lines = {}
  for line in (" " .. text .. " |"):gmatch(" (.-) |%f[ \0]") do lines[#lines + 1] = line end
  return lines
end

---@param loaded Tables
---@param problems Problems
function rules.check(loaded, problems)
  local shown = lists.set(lists.pluck(loaded["rule-examples"], "rule"))
  for _, rule in ipairs(loaded.rules) do
    if not shown[rule.rule] then
      problems:add(rule.place, "the rule '%s' has no examples; add a row to %s/rules/rule-examples.csv, such as: "
        .. '%s,check,TARGET,,"BAD | LINES","GOOD | LINES"', rule.rule, loaded.directory, rule.rule)
    end
  end
  for _, row in ipairs(loaded["rule-examples"]) do
    if row.judge ~= "prose" and not row.target then problems:add(row.place, "an example in code needs a target") end
    if row.judge == "probe" and not row.probe then problems:add(row.place, "the column 'probe' needs a symbol") end
    if row.judge == "ir" and not row.probe then problems:add(row.place, "the column 'probe' needs IR") end
  end
end

---@param row Row of rule-examples.csv
---@return string[] blocks
local function example(row)
  if row.judge == "prose" then return { "Bad: " .. markdown.text(row.bad), "Good: " .. markdown.text(row.good) } end
  local listings = lists.map({ row.bad, row.good }, function(text)
    return markdown.listing(lists.map(rules.lines(text), function(line) return MARKERS[line] or line end))
  end)
  local where = row.probe and ", in the probe " .. markdown.code(row.probe) or ""
  if row.judge == "ir" then
    return { "For this IR:", markdown.listing(rules.lines(row.probe)), ("Bad, on %s:"):format(row.target), listings[1],
      "Good:", listings[2] }
  end
  return { ("Bad, on %s%s:"):format(row.target, where), listings[1], "Good:", listings[2] }
end

---@param loaded Tables
---@return string[] blocks
function rules.page(loaded)
  local _, examples = lists.group(loaded["rule-examples"], function(row) return row.rule end)
  local blocks = {
    "# Rules",
    "A finding ends with the id of its rule. An `error` breaches the tables, a `warning` depends on something "
      .. "unproved, and a `note` is legal but wasteful. What is `unchecked` could not be decided, and is never a pass.",
  }
  for _, rule in ipairs(loaded.rules) do
    lists.append(blocks, { "## " .. rule.rule,
      ("Severity: %s. %s"):format(rule.severity, markdown.text(rule.meaning)) })
    for _, row in ipairs(examples[rule.rule]) do lists.append(blocks, example(row)) end
  end
  return blocks
end

return rules
