-- Runs conform for a release, and keeps a summary of each run.
local cache = require "results.cache"
local install = require "results.install"
local lists = require "support.lists"
local shell = require "results.shell"

---@class Workshop
---@field build string
---@field fenceline string
---@field digest string of the program

---@class Summary
---@field counts table<string, integer>
---@field errors table[] findings, with the keys that triage needs
---@field unchecked table[]
---@field unsupported { reason: string, probes: integer }[]
---@field run Run

---@class Result
---@field release Release
---@field version? string
---@field digest? string of the program that judged it
---@field problem? string why it was not tested
---@field summaries Summary[]

local runs = {}

-- Far above what any probe needs, so that a loaded machine is not taken for a hang.
local TIMEOUT = "300"

---@param run Run
---@return string[] options that conform and probes share
function runs.options(run)
  local words = { "--suite", run.suite, "--target", run.target }
  if run.languages[1] then lists.append(words, { "--language", table.concat(run.languages, ",") }) end
  if run.mode then lists.append(words, { "--mode", run.mode }) end
  if run.probes then lists.append(words, { "--probe", run.probes }) end
  return words
end

---@param workshop Workshop
---@param words string[] a command of fenceline and its arguments
---@param folder? string of the compiler
---@return table? report, string complaint
function runs.report(workshop, words, folder)
  local outcome = shell.run(lists.append(lists.append({ workshop.fenceline }, words), { "--format", "json" }), folder)
  return outcome.status <= 2 and cache.decode(outcome.out) or nil, shell.complaint(outcome)
end

---@param workshop Workshop
---@param release Release
---@param installed Installed
---@param run Run
---@return table? report, string complaint
function runs.conform(workshop, release, installed, run)
  local words = { "conform", "--compiler", release.program, "--timeout", TIMEOUT }
  return runs.report(workshop, lists.append(words, runs.options(run)), installed.folder)
end

---@param report table
---@param severity string
---@return table[]
local function brief_findings(report, severity)
  return lists.map(report.findings, function(finding)
    return finding.severity == severity and {
      rule = finding.rule, probe = finding["function"], message = finding.message, mode = finding.mode,
      language = finding.language, allowed_until = finding.allowed_until,
    } or nil
  end)
end

---@param workshop Workshop
---@param release Release
---@param name string
---@return string
function runs.path(workshop, release, name)
  return cache.path(("%s/results/%s"):format(workshop.build, release.name), name)
end

---@param workshop Workshop
---@param release Release
---@param run Run
---@return string
local function path_of_run(workshop, release, run)
  return runs.path(workshop, release, "run " .. table.concat(runs.options(run), " "))
end

---@param workshop Workshop
---@param release Release
---@param installed Installed
---@param run Run
---@return string? problem
local function refresh_run(workshop, release, installed, run)
  local path, key = path_of_run(workshop, release, run), workshop.digest .. installed.version
  local kept = cache.get(path, key)
  -- A timeout may be the machine's doing, so it is tried again.
  if kept and not lists.index_of(lists.pluck(kept.unchecked, "rule"), "compiler-timeout") then return nil end
  io.stderr:write(("results: %s %s\n"):format(release.name, table.concat(runs.options(run), " ")))
  local report, complaint = runs.conform(workshop, release, installed, run)
  if not report then return complaint end
  cache.put(path, key, {
    counts = report.summary, errors = brief_findings(report, "error"), unchecked = brief_findings(report, "unchecked"),
    unsupported = report.unsupported,
  })
end

---Brings a release's summaries up to date.
---@param workshop Workshop
---@param release Release
function runs.refresh(workshop, release)
  local state = runs.path(workshop, release, "state")
  local installed, problem = install.ensure(release, workshop.build)
  -- Until all its runs are made, they may be of two versions.
  os.remove(state)
  for _, run in ipairs(installed and release.runs or {}) do
    problem = problem or refresh_run(workshop, release, installed --[[@as Installed]], run)
  end
  cache.put(state, "", { version = installed and installed.version, digest = workshop.digest, problem = problem })
end

---What the last refresh left.
---@param workshop Workshop
---@param release Release
---@return Result? result nil when some of it was never run
function runs.recall(workshop, release)
  local state = cache.get(runs.path(workshop, release, "state"))
  if not state then return nil end
  local result = lists.with(state, { release = release, summaries = {} })
  for _, run in ipairs(result.problem and {} or release.runs) do
    local summary = cache.get(path_of_run(workshop, release, run), result.digest .. result.version)
    if not summary then return nil end
    table.insert(result.summaries, lists.with(summary, { run = run }))
  end
  return result
end

return runs
