-- Every format of report, and baselines, on many functions that have one finding each.
local bench = require "bench"
local extremes = require "extremes"
local tap = require "tap"

local INPUTS = "1 finding; 10,000; 100,000"

local paths = {}
for index, count in ipairs { 1, 10000, 100000 } do
  paths[index] = tap.write(tap.scratch(("findings.%d.s"):format(count)), extremes.FAULTY_FUNCTIONS.make(count))
end

local function scale(options)
  local measures = {}
  for index, path in ipairs(paths) do
    measures[index] = bench.fenceline("check -j 1 --target %s %s %s", extremes.TARGET,
      options:gsub("FILE", path .. ".csv"), path)
  end
  bench.scale("check " .. options, INPUTS, table.unpack(measures))
end

bench.scales("Reports and baselines")
for _, format in ipairs { "text", "tap", "json", "sarif", "junit", "html" } do scale("--format " .. format) end
scale("--write-baseline FILE")
scale("--baseline FILE")
