local bench = require "bench"
local tap = require "tap"

local folder = tap.scratch("build")
bench.figure("generate and build from nothing", "under 30 s", "%.1f s",
  bench.time(("env BUILD=%s ./build.sh"):format(folder), 1, "rm -rf " .. folder).wall)
bench.figure("docs", "under 5 s", "%.1f s", bench.time("./build.sh docs " .. tap.scratch("pages"), 1).wall)
bench.figure("drift", "under 5 s", "%.1f s",
  bench.time("./build.sh drift /usr/share/doc/llvm-22-doc/html/_sources/AMDGPUUsage.rst.txt", 1).wall)
for _, words in ipairs { "gfx942 store release system global", "gfx942" } do
  bench.figure("show " .. words, "under 5 ms", "%.1f ms",
    bench.time(tap.FENCELINE .. " show " .. words, 200).wall * 1000)
end
