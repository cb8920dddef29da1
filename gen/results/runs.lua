-- Runs conform for a release, and keeps a summary of each run.
local cache = require "results.cache"
local install = require "results.install"
local lists = require "support.lists"
local plans = require "results.plan"
local shell = require "results.shell"

---@class Workshop
---@field build string
---@field fenceline string
---@field digest string of the program

---@class Summary
---@field edition string
---@field counts table<string, integer>
---@field errors table[] findings, with the keys that triage needs
---@field unchecked table[]
---@field unsupported { reason: string, probes: integer }[]
---@field run Run

---@class Result
---@field release Release
---@field version string all that --version prints
---@field digest string of the program that judged it
---@field summaries Summary[]

local runs = {}

-- Far above what any probe needs, so that a loaded machine is not taken for a hang.
local TIMEOUT = "300"

---@param run Run
---@return string[] options that conform and probes share
function runs.options(run)
  local words = { "--suite", run.suite }
  if run.target ~= plans.ANY_TARGET then lists.append(words, { "--target", run.target }) end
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
      language = finding.language, allowed_until = finding.allowed_until, target = finding.target,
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
---@param installed Installed
---@param run Run
---@return Summary?, string? problem
local function summarise(workshop, release, installed, run)
  local options = table.concat(runs.options(run), " ")
  local path, key = runs.path(workshop, release, "run " .. options), workshop.digest .. installed.version
  local summary = cache.get(path, key)
  -- A timeout may be the machine's doing, so it is tried again.
  if not summary or lists.index_of(lists.pluck(summary.unchecked, "rule"), "compiler-timeout") then
    io.stderr:write(("results: %s %s\n"):format(release.name, options))
    local report, complaint = runs.conform(workshop, release, installed, run)
    if not report then return nil, complaint end
    summary = {
      edition = report.edition, counts = report.summary, errors = brief_findings(report, "error"),
      unchecked = brief_findings(report, "unchecked"), unsupported = report.unsupported,
    }
    cache.put(path, key, summary)
  end
  return lists.with(summary, { run = run })
end

---Installs a release, and makes those of its runs that are not kept.
---@param workshop Workshop
---@param release Release
---@return Result?, string? problem
function runs.result(workshop, release)
  local installed, problem = install.ensure(release, workshop.build)
  if not installed then return nil, problem end
  local summaries = {}
  for index, run in ipairs(release.runs) do
    summaries[index], problem = summarise(workshop, release, installed, run)
    if problem then return nil, problem end
  end
  return { release = release, version = installed.version, digest = workshop.digest, summaries = summaries }
end

return runs
