-- Made-up code that is hard for some rule, at one size and at ten times that.
local bench = require "bench"
local extremes = require "extremes"
local tap = require "tap"

local COUNT, COMMANDS = 2000, { "check", "check --advice", "explain" }

bench.table("Hard shapes", "shape", "`check`", "`check --advice`", "`explain`")
for _, shape in ipairs(extremes) do
  local large = tap.write(tap.scratch("large.s"), shape.make(COUNT))
  local larger = tap.write(tap.scratch("larger.s"), shape.make(10 * COUNT))
  local cells = {}
  for index, command in ipairs(COMMANDS) do
    local function measure(path) return bench.fenceline("%s -j 1 --target %s %s", command, extremes.TARGET, path) end
    cells[index] = bench.duration(measure(large).cpu) .. "; " .. bench.cost(measure(larger))
  end
  bench.row(shape.name, table.unpack(cells))
end
