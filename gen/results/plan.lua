-- Loads the tables of the results page: which compilers, which runs, and which faults are known.
local lists = require "support.lists"
local sheet = require "load.sheet"
local tables = require "load.tables"

---@class Run one call of conform
---@field suite string
---@field target string
---@field languages string[]
---@field mode? string
---@field probes? string

---@class Release: Row
---@field name string
---@field runs Run[]

---@class Plan
---@field releases Release[]
---@field runs Row[]
---@field faults Row[]
---@field library_faults Row[]
---@field targets string[] in order of first appearance

local plan = {}

---Stands for the target of a run that needs none.
plan.ANY_TARGET = "any target"

---What each verdict of compiler-faults.csv is called on the page.
plan.VERDICTS = { fault = "fault", older = "older rule", later = "later rule", unfinished = "unfinished target" }

local RELEASES = {
  { "kind", "word" }, { "release", "integer" }, { "plans", "words" }, { "program", "text", optional = true },
  { "source", "word", optional = true, among = { "debian", "conda-forge" } }, { "packages", "words", optional = true },
}

local RUNS = {
  { "plan", "word" }, { "suites", "words" }, { "targets", "words", optional = true },
  { "languages", "words", optional = true }, { "mode", "word", optional = true }, { "probes", "word", optional = true },
}

local LIBRARY_FAULTS = {
  { "library", "text" }, { "title", "text" }, { "explanation", "text" }, { "extent", "text" }, { "file", "text" },
  { "load", "text" }, { "mend", "text" }, { "use", "text" },
}

---@param row Row
---@param words string[]
---@param known table<string, any>
---@param file string
---@param problems Problems
local function check_known(row, words, known, file, problems)
  for _, word in ipairs(words) do
    if not known[word] then problems:add(row.place, "'%s' is not in %s.csv", word, file) end
  end
end

---@param rows Row[]
---@param field string
---@param problems Problems
local function check_unique(rows, field, problems)
  for _, same in ipairs((lists.group(rows, function(row) return row[field] end))) do
    if same[2] then problems:add(same[2].place, "'%s' is already defined at %s", same[2][field], same[1].place) end
  end
end

---@param rows Row[] of compiler-runs.csv
---@return Run[]
local function runs_of(rows)
  local runs = {}
  for _, row in ipairs(rows) do
    for _, suite in ipairs(row.suites) do
      for _, target in ipairs(row.targets[1] and row.targets or { plan.ANY_TARGET }) do
        table.insert(runs, lists.with(row, { suite = suite, target = target }))
      end
    end
  end
  return runs
end

---@param directory string
---@param problems Problems
---@return Plan
function plan.load(directory, problems)
  local loaded = tables.load(directory, problems)
  local releases = sheet.read(directory, "compilers/compiler-releases.csv", RELEASES, problems) --[=[@as Release[]]=]
  local runs = sheet.read(directory, "compilers/compiler-runs.csv", RUNS, problems)
  local faults = loaded["compiler-faults"]
  local library_faults = sheet.read(directory, "compilers/library-faults.csv", LIBRARY_FAULTS, problems)
  problems:stop_if_any()
  for _, release in ipairs(releases) do
    release.name = release.kind .. "-" .. release.release
    release.program = release.program or release.name
    release.runs = runs_of(lists.filter(runs, function(row) return lists.index_of(release.plans, row.plan) end))
    check_known(release, { release.kind }, loaded.by_key.compilers, "compilers", problems)
    check_known(release, release.plans, lists.set(lists.pluck(runs, "plan")), "compiler-runs", problems)
    if (release.source ~= nil) ~= (#release.packages > 0) then
      problems:add(release.place, "a source and its packages go together")
    end
  end
  check_unique(releases, "name", problems)
  check_unique(faults, "title", problems)
  problems:stop_if_any()
  return {
    releases = releases, runs = runs, faults = faults, targets = lists.unique(lists.pluck(runs_of(runs), "target")),
    library_faults = library_faults,
  }
end

return plan
