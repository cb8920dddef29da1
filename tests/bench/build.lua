-- The commands of build.sh, by the clock.
local bench = require "bench"
local tap = require "tap"

local function time(name, goal, command)
  bench.figure(name, goal, "%s", bench.duration(bench.measure(command).wall))
end

bench.figures("build.sh")
time("generate and build from nothing", "under 30 s", ("env BUILD=%s ./build.sh"):format(tap.scratch("build")))
time("`docs`", "under 5 s", "./build.sh docs " .. tap.scratch("pages"))
time("`drift`", "under 5 s", "./build.sh drift /usr/share/doc/llvm-22-doc/html/_sources/AMDGPUUsage.rst.txt")
