-- All that the page says of each release and each fault. The shipped tables' record is committed, so one compiler can
-- be run again on a machine that has none of the others.
local cache = require "results.cache"
local files = require "support.files"
local json = require "support.json"
local lists = require "support.lists"
local runs = require "results.runs"

---@class Square what one release does on one target
---@field faults string[] names
---@field declined? "all"|"suite"
---@field unchecked? true
---@field unjudged? true no probe was judged

---@class Verdicts of one release
---@field problem? string why it was not tested; then it has nothing else
---@field version string
---@field edition string that it was judged against
---@field digest string of the program that judged it
---@field plan string a checksum of its runs
---@field counts table<string, integer>
---@field squares table<string, Square> by target
---@field gaps { state: string, reason: string }[]

---@class Evidence of one fault
---@field release string the name of the one that the reproducer runs on
---@field probe string
---@field errors integer
---@field counted string[] the releases that `errors`, `rules` and `allowed` cover
---@field rules string[]
---@field allowed? string by which older editions
---@field script? string
---@field message? string
---@field comparison? string[] lines: what was emitted, and what was expected

---@class Record
---@field digest? string of the program that last added to it
---@field releases table<string, Verdicts>
---@field faults table<string, Evidence>

local record = { PATH = "gen/results/record.json", COUNTS = { "functions", "warnings", "unsupported", "unchecked" } }

---@param path string
---@return Record? record an empty one if there is no file, and nil if it is damaged
function record.read(path)
  local text = files.read(path)
  local read = text and cache.decode(text) or not text and { releases = {}, faults = {} }
  return read and type(read.releases) == "table" and type(read.faults) == "table" and read or nil
end

---One line for each entry, so that a diff shows which were run again.
---@param path string
---@param whole Record
function record.write(path, whole)
  local parts = lists.map({ "releases", "faults" }, function(part)
    return ('"%s":{\n%s\n}'):format(part, table.concat(lists.map(lists.sorted_keys(whole[part]), function(name)
      return json.encode(name) .. ":" .. json.encode(whole[part][name])
    end), ",\n"))
  end)
  files.write(path, ('{"digest":%s,\n%s}\n'):format(json.encode(whole.digest), table.concat(parts, ",\n")))
end

---FNV-1a. A release whose runs have changed loses its verdicts, or the page would claim more than was run.
---@param release Release
---@return string
function record.checksum(release)
  local sum = 0x811c9dc5
  for _, run in ipairs(release.runs) do
    for character in table.concat(runs.options(run), " "):gmatch(".") do
      sum = (sum ~ character:byte()) * 0x01000193 & 0xffffffff
    end
  end
  return ("%08x"):format(sum)
end

---@param summaries Summary[]
---@param key string
---@return integer
local function total(summaries, key)
  local sum = 0
  for _, summary in ipairs(summaries) do sum = sum + summary.counts[key] end
  return sum
end

---@param summaries Summary[]
---@return boolean
local function all_declined(summaries)
  return total(summaries, "probes") == total(summaries, "unsupported")
end

---@param result Result
---@param summaries Summary[] those on one target
---@param faults Fault[]
---@return Square
local function square_of(result, summaries, faults)
  local target = summaries[1].run.target
  return {
    faults = lists.map(faults, function(fault)
      return lists.find(fault.sightings, function(seen) return seen.result == result and seen.run.target == target end)
        and fault.name or nil
    end),
    declined = all_declined(summaries) and "all"
      or lists.find(summaries, function(summary) return all_declined { summary } end) and "suite" or nil,
    unchecked = total(summaries, "unchecked") > 0 or nil, unjudged = total(summaries, "functions") == 0 or nil,
  }
end

---A compiler's words, less what differs from one probe or release to the next.
---@param reason string
---@return string
local function gist(reason)
  reason = reason:gsub("^not tried, since on others of its kind ", ""):gsub("^the compiler .-%d.-: ", "")
  reason = reason:gsub("^.*[Ee][Rr][Rr][Oo][Rr]: ", ""):gsub("'__[%w_]*'", "'…'")
  return reason:match("^[^:;(]*"):match("^(.-)[%s.]*$")
end

---@param summaries Summary[]
---@return { state: string, reason: string }[]
local function gaps_of(summaries)
  local gaps = {}
  for _, summary in ipairs(summaries) do
    for state, field in pairs { unchecked = "message", unsupported = "reason" } do
      for _, reason in ipairs(lists.map(lists.unique(lists.pluck(summary[state], field)), gist)) do
        gaps[state .. reason] = { state = state, reason = reason }
      end
    end
  end
  return lists.map(lists.sorted_keys(gaps), function(key) return gaps[key] end)
end

---The counts and the gaps leave out the targets that the compiler lacks.
---@param result Result
---@param faults Fault[]
---@return Verdicts
function record.verdicts(result, faults)
  local squares, counted, counts = {}, {}, {}
  for _, summaries in ipairs((lists.group(result.summaries, function(summary) return summary.run.target end))) do
    squares[summaries[1].run.target] = square_of(result, summaries, faults)
    if not all_declined(summaries) then lists.append(counted, summaries) end
  end
  for _, key in ipairs(record.COUNTS) do counts[key] = total(counted, key) end
  return {
    version = result.version:match("%d+%.%d+%.%d+") or tostring(result.release.release), digest = result.digest,
    edition = result.summaries[1].edition, plan = record.checksum(result.release), counts = counts, squares = squares,
    gaps = gaps_of(counted),
  }
end

---@param verdicts? Verdicts
---@param fault string
---@param target? string any, if none is given
---@return boolean
function record.has_fault(verdicts, fault, target)
  for name, square in pairs(verdicts and verdicts.squares or {}) do
    if name == (target or name) and lists.index_of(square.faults, fault) then return true end
  end
  return false
end

---@param plan Plan
---@param whole Record
---@return { name: string, row: Row? }[] faults that some release has: those of the table in its order, then the others
function record.faults(plan, whole)
  local seen = {}
  for _, verdicts in pairs(whole.releases) do
    for _, square in pairs(verdicts.squares or {}) do seen = lists.with(seen, lists.set(square.faults)) end
  end
  local known = lists.map(plan.faults, function(row) return seen[row.fault] and { name = row.fault, row = row } end)
  local is_known = lists.set(lists.pluck(known, "name"))
  return lists.append(known, lists.map(lists.sorted_keys(seen), function(name)
    return not is_known[name] and { name = name } or nil
  end))
end

return record
