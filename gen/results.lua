-- Tests every compiler of compiler-releases.csv, or the named ones, and writes the results page.
-- usage: results.lua TABLES BUILD [NAME...]
local Problems = require "support.problems"
local files = require "support.files"
local lists = require "support.lists"
local page = require "results.page"
local plans = require "results.plan"
local reproduce = require "results.reproduce"
local runs = require "results.runs"
local shell = require "results.shell"
local triage = require "results.triage"

local directory, build, named = arg[1], arg[2], table.move(arg, 3, #arg, 1, {})
local problems = Problems.new()
local plan = plans.load(directory, problems)
local known = lists.pluck(plan.releases, "name")
for _, name in ipairs(named) do
  if not lists.index_of(known, name) then
    problems:add("results", "no compiler is named '%s'; there are: %s", name, table.concat(known, " "))
  end
end
problems:stop_if_any()

local fenceline = build .. "/fenceline"
local workshop = { build = build, fenceline = fenceline, digest = shell.digest(fenceline) }
local whole = true
local results = lists.map(plan.releases, function(release)
  if #named == 0 or lists.index_of(named, release.name) then runs.refresh(workshop, release) end
  local result = runs.recall(workshop, release)
  whole = whole and result ~= nil
  return result or { release = release, problem = "it has not been run", summaries = {} }
end)

local faults = lists.map(triage.faults(plan.faults, results), function(fault, number)
  local example = triage.barest(fault)
  return lists.with(fault, { number = number, example = example, reproducer = reproduce.of(workshop, fault, example) })
end) --[=[@as ShownFault[]]=]

-- The manual's page must not lose rows to a partial run, nor take those of someone's own tables.
local path = whole and directory == "tables" and "docs/results.md" or build .. "/results.md"
files.write(path, page.text(plan, results, faults, workshop.digest))
print("wrote " .. path)

local shortfalls = lists.append(lists.map(results, function(result)
  return result.problem and ("%s was not tested: %s"):format(result.release.name, result.problem)
end), lists.map(faults, function(fault)
  return not fault.row and ("fault %d is not triaged"):format(fault.number)
    or not fault.reproducer and ("fault %d has no reproducer"):format(fault.number) or nil
end))
for _, shortfall in ipairs(shortfalls) do io.stderr:write("results: ", shortfall, "\n") end
os.exit(#shortfalls == 0)
