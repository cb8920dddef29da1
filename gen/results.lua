-- Tests every compiler of compiler-releases.csv, or the named ones, and writes the record and the results page.
-- usage: results.lua TABLES BUILD [NAME...]
local Problems = require "support.problems"
local evidence = require "results.evidence"
local files = require "support.files"
local lists = require "support.lists"
local page = require "results.page"
local plans = require "results.plan"
local record = require "results.record"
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

-- The manual's page must not take rows from someone's own tables.
local is_shipped = directory == "tables"
local record_path = is_shipped and record.PATH or build .. "/results.json"
local earlier = record.read(record_path)
if not earlier then problems:add(record_path, "is damaged; restore it, or remove it and run every compiler") end
problems:stop_if_any()
---@cast earlier Record

local fenceline = build .. "/fenceline"
local workshop = { build = build, fenceline = fenceline, digest = shell.digest(fenceline) }
local whole, results, shortfalls = { digest = workshop.digest, releases = {}, faults = {} }, {}, {}
for _, release in ipairs(plan.releases) do
  local recorded, result, problem = earlier.releases[release.name], nil, nil
  local kept = recorded and recorded.plan == record.checksum(release) and recorded or nil
  if #named == 0 or lists.index_of(named, release.name) then result, problem = runs.result(workshop, release) end
  problem = problem or not (result or kept) and "it has not been run" or nil
  results[#results + 1] = result
  whole.releases[release.name] = kept or { problem = problem }
  shortfalls[#shortfalls + 1] = problem and ("%s was not tested%s: %s"):format(release.name, kept and " again" or "",
    problem)
end

local found = triage.faults(plan.faults, results)
for _, result in ipairs(results) do whole.releases[result.release.name] = record.verdicts(result, found) end

---The recorded evidence stays until its release is run again, or a newer one of its kind shows the fault.
---@param name string
---@return Evidence?
local function evidence_for(name)
  local fault, recorded = lists.find(found, function(other) return other.name == name end), earlier.faults[name]
  local shown_on = recorded
    and lists.find(plan.releases, function(release) return release.name == recorded.release end)
  local kept = shown_on and record.has_fault(whole.releases[shown_on.name], name) and recorded or nil
  if not fault then return kept end
  local example = triage.barest(fault)
  local is_newer = shown_on and example.result.release.kind == shown_on.kind
    and example.result.release.release > shown_on.release
  local is_outdated = not kept or is_newer or lists.index_of(lists.pluck(results, "release"), shown_on)
  return is_outdated and evidence.of(workshop, fault, example) or kept
end

for _, fault in ipairs(record.faults(plan, whole)) do
  local shown = evidence_for(fault.name)
  whole.faults[fault.name] = shown
  shortfalls[#shortfalls + 1] = not fault.row and ("errors are not triaged: %s"):format(fault.name)
    or not (shown and shown.script) and ("fault %s has no reproducer"):format(fault.name) or nil
end

local path = is_shipped and "docs/results.md" or build .. "/results.md"
record.write(record_path, whole)
files.write(path, page.text(plan, whole))
print("wrote " .. path)
for _, shortfall in ipairs(shortfalls) do io.stderr:write("results: ", shortfall, "\n") end
os.exit(#shortfalls == 0)
