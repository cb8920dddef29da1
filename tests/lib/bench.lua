-- Measures commands for the benchmarks, and prints the results as the tables of docs/speed.md.
local tap = require "tap"

local bench = {}

-- Each command is repeated for about so many seconds.
local PATIENCE, MOST_RUNS = 1, 200

---@class Measure
---@field cpu number seconds
---@field wall number seconds
---@field bytes number the peak of resident memory
---@field status integer

---@param command string|string[]
---@return string output
function bench.must(command)
  local result = tap.run(command)
  assert(result.status == 0, result.err)
  return result.out
end

---GNU time measures one run. It counts only hundredths of a second, so hyperfine repeats a short one.
---@param command string is split into words, but sees no shell
---@param prepare? string runs before it each time
---@return Measure
function bench.measure(command, prepare)
  local report, export = tap.scratch("time.txt"), tap.scratch("time.json")
  local result = tap.run(("%s && command time -q -f '%%U %%S %%e %%M' -o %s %s >/dev/null")
    :format(prepare or "true", report, command))
  assert(result.status <= 2, command .. "\n" .. result.err)
  local user, system, wall, kilobytes = tap.read(report):match("(%S+) (%S+) (%S+) (%S+)")
  local measure = { cpu = user + system, wall = tonumber(wall), bytes = kilobytes * 1024, status = result.status }
  local runs = math.floor(math.min(PATIENCE / (wall + 0.005), MOST_RUNS))
  if runs < 2 then return measure end
  bench.must {
    "hyperfine", "--shell=none", "--ignore-failure", "--runs", runs, "--prepare", prepare or "true",
    "--export-json", export, command,
  }
  local timed = require("cjson").decode(tap.read(export)).results[1]
  measure.cpu, measure.wall = timed.user + timed.system, timed.median
  return measure
end

---The least data limit under which a check comes to a verdict. That counts the heap and thread stacks, but no file
---that is only mapped.
---@param paths string
---@return integer megabytes
function bench.heap(paths)
  for megabytes = 10, 990, 20 do
    local result = tap.run(("ulimit -d %d; %s check -j 2 %s"):format(megabytes * 1024, tap.FENCELINE, paths))
    if result.status <= 1 then return megabytes end
  end
  return 1000
end

---@param format string of the arguments of build/fenceline
---@return Measure
function bench.fenceline(format, ...)
  return bench.measure(tap.FENCELINE .. " " .. format:format(...))
end

---@param seconds number
---@return string
function bench.duration(seconds)
  if seconds < 0.9995 then return (seconds < 0.01 and "%.1f ms" or "%.0f ms"):format(seconds * 1000) end
  return ("%.1f s"):format(seconds)
end

bench.count = require("results.names").count

---@param measure? Measure
---@return string
function bench.cost(measure)
  if not measure then return "" end
  return ("%s, %.0f MB%s"):format(bench.duration(measure.cpu), measure.bytes / 1e6,
    measure.status == 2 and ", unchecked" or "")
end

---@param ... string cells
function bench.row(...)
  print((("| %s |"):format(table.concat({ ... }, " | ")):gsub("  %f[|]", " ")))
  io.stdout:flush()
end

---@param heading string
---@param ... string columns
function bench.table(heading, ...)
  print("\n## " .. heading .. "\n")
  bench.row(...)
  print(("|---"):rep(select("#", ...)) .. "|")
end

---@param heading string
function bench.figures(heading)
  bench.table(heading, "measure", "figure", "goal")
end

---@param name string
---@param goal? string
---@param format string
function bench.figure(name, goal, format, ...)
  bench.row(name, format:format(...), goal or "")
end

---@param heading string
function bench.scales(heading)
  bench.table(heading, "command", "small, large and larger input", "small", "large", "larger", "time grows by")
end

---@param command string
---@param inputs string
---@param small? Measure
---@param large Measure
---@param larger? Measure
function bench.scale(command, inputs, small, large, larger)
  bench.row("`" .. command .. "`", inputs, bench.cost(small), bench.cost(large), bench.cost(larger),
    larger and ("%.1f"):format(larger.cpu / large.cpu) or "")
end

---@param heading string
function bench.ratios(heading)
  bench.table(heading, "corpus", "every rule", "goal", "`--skip races`", "goal")
end

---A row of `bench.ratios`: how many times as fast as llvm-objdump `check` is.
---@param name string
---@param paths string
---@param goal string? with every rule on
---@param plain_goal string? without the races
function bench.ratio(name, paths, goal, plain_goal)
  local theirs = bench.measure("llvm-objdump-22 -d " .. paths)
  local function ours(options)
    local cpu = bench.fenceline("check -j 1 %s %s", options, paths).cpu
    return ("%.1f times (%s)"):format(theirs.cpu / cpu, bench.duration(cpu))
  end
  bench.row(name, ours "", goal or "", ours "--skip races", plain_goal or "")
end

return bench
