-- Turns one error into a reproducer: a shell command that holds a reduced source, run and judged as it is printed.
local cache = require "results.cache"
local files = require "support.files"
local install = require "results.install"
local lists = require "support.lists"
local reduce = require "results.reduce"
local runs = require "results.runs"
local shell = require "results.shell"

---@class Reproducer
---@field script string
---@field finding table what fenceline says of its output

---@class Trial
---@field workshop Workshop
---@field installed Installed
---@field finding table of the whole probe
---@field command string that compiles standard input
---@field folder string that `fenceline probes --out` wrote
---@field file table its entry in the manifest
---@field written string its source there

local reproduce = {}

-- conform takes the intent from the probe's name, so it would blame the compiler for the loss of any of these:
-- the operation, its markers, the probed pointer, and the effects that make a barrier needed.
local INTENT = {
  "atomic", "fence", "barrier", 'asm__ volatile%("%a', "%*p$", "memref%.store", "memref%.load", "func%.call",
}

---The source goes to the first command of a list or a pipeline.
---@param command string
---@param source string
---@return string
local function script_of(command, source)
  local ending = "END"
  while source:find(ending, 1, true) do ending = ending .. "_" end
  local unquoted = command:gsub("%b''", function(quoted) return ("'"):rep(#quoted) end)
  local split = unquoted:find(" [&|]+ ") or #command + 1
  return ("%s <<'%s'%s\n%s%s"):format(command:sub(1, split - 1), ending, command:sub(split), source, ending)
end

---@param trial Trial
---@param source string
---@return boolean compiled
local function compile(trial, source)
  local wants_messages = trial.file.product == "messages"
  -- A folder's messages count only if they end in the error that its source ends in.
  local script = script_of(trial.command, source .. (trial.written:match("#line[^\n]*\n#error[^\n]*\n$") or ""))
  local outcome = shell.run({
    "sh", "-c", 'cd "$1" && exec sh -c "$2" >"$3"' .. (wants_messages and " 2>&1" or ""), "sh", trial.folder, script,
    trial.file.output,
  }, trial.installed.folder)
  return outcome.status <= (wants_messages and 1 or 0)
end

---@param trial Trial
---@return table? report
local function judge_as_probe(trial)
  return (runs.report(trial.workshop, { "conform", "--from", trial.folder }))
end

---Here the intent comes from the source itself, so any line may go.
---@param trial Trial
---@param source string
---@return table? report
local function judge_as_program(trial, source)
  local ir = trial.folder .. "/reduced.ll"
  files.write(ir, (trial.written:match("^target triple[^\n]*\n") or "") .. source)
  return (runs.report(trial.workshop, {
    "check", "--ir", ir, "--target", trial.file.target, "--mode", trial.file.mode,
    trial.folder .. "/" .. trial.file.output,
  }))
end

---@param finding table
---@return string
local function signature(finding)
  return table.concat({ finding.rule, finding.message, finding.fix or "", finding.cell.name or "" }, "\n")
end

---@param trial Trial
---@param judge fun(trial: Trial, source: string): table?
---@param source string
---@param wanted fun(finding: table): boolean
---@return table? finding
local function find_error(trial, judge, source, wanted)
  local report = compile(trial, source) and judge(trial, source)
  return report and lists.find(report.findings, function(finding)
    return finding.severity == "error" and wanted(finding)
  end) or nil
end

---@param trial Trial
---@param judge fun(trial: Trial, source: string): table?
---@param source string
---@param pins string[] patterns
---@return Reproducer? reproducer nil when this judge does not see the fault in the whole probe
local function reduce_under(trial, judge, source, pins)
  local symbol = trial.finding["function"]
  local first = find_error(trial, judge, source, function(finding)
    return finding.rule == trial.finding.rule and finding.fix == trial.finding.fix
  end)
  if not first then return nil end
  ---@param text string
  ---@return table?
  local function shows(text)
    return find_error(trial, judge, text, function(finding) return signature(finding) == signature(first) end)
  end
  local reduced = reduce.source(source, symbol, function(line)
    return not line:find("^#") and (line:find(symbol, 1, true) or lists.find(pins, function(pin)
      return line:find(pin)
    end))
  end, shows)
  local finding = shows(reduced)
  return finding and { script = script_of(trial.command, reduced), finding = finding }
end

---@param workshop Workshop
---@param sighting Sighting
---@param installed Installed
---@param folder string
---@return Reproducer?
local function make(workshop, sighting, installed, folder)
  local seen = sighting.error
  local run = lists.with(sighting.run, { probes = seen.probe, languages = { seen.language or "llvm-ir" } })
  run.mode, run.target = seen.mode, seen.target
  local report = runs.conform(workshop, sighting.result.release, installed, run)
  local finding = report and lists.find(report.findings, function(other) return other.message == seen.message end)
  local probes = lists.append({ workshop.fenceline, "probes" }, runs.options(run))
  local source = shell.run(probes).out
  if not finding or shell.run(lists.append(probes, { "--out", folder })).status ~= 0 then return nil end
  local file = assert(cache.decode((files.read(folder .. "/manifest.json")))).files[1]
  local trial = {
    workshop = workshop, installed = installed, finding = finding, folder = folder, file = file,
    command = finding.reproducer:match(" %-%-probe .- | (.*)$"), written = files.read(folder .. "/" .. file.source),
  }
  return not seen.language and reduce_under(trial, judge_as_program, source, {})
    or reduce_under(trial, judge_as_probe, source, INTENT)
end

---A changed reducer makes its reproducers anew.
---@return string
local function method_digest()
  return table.concat(lists.map({ "results.reduce", "results.reproduce" }, function(module)
    return shell.digest((assert(package.searchpath(module, package.path))))
  end))
end

---@param workshop Workshop
---@param fault Fault
---@param sighting Sighting
---@return Reproducer? reproducer nil when the probe alone does not show the fault
function reproduce.of(workshop, fault, sighting)
  local result, seen = sighting.result, sighting.error
  local path = runs.path(workshop, result.release, "reproducer " .. fault.name)
  local key = table.concat({ method_digest(), result.digest, result.version, sighting.run.target, seen.probe,
    seen.message }, "\n")
  local reproducer = cache.get(path, key)
  local installed = not reproducer and install.ensure(result.release, workshop.build)
  if not installed then return reproducer end
  io.stderr:write(("results: reducing %s on %s\n"):format(seen.probe, result.release.name))
  local folder = workshop.build .. "/results/reducing"
  shell.remove(folder)
  reproducer = make(workshop, sighting, installed, folder)
  shell.remove(folder)
  if reproducer then cache.put(path, key, reproducer) end
  return reproducer
end

return reproduce
