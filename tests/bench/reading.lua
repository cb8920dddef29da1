-- The commands that read machine code, from one kernel up to a whole library.
local bench = require "bench"
local inputs = require "bench_inputs"
local tap = require "tap"

local kernel = inputs.kernel() .. ".o"

local function folder_of_kernels(count)
  local folder, bytes = tap.scratch("kernels." .. count), tap.read(kernel)
  bench.must { "mkdir", folder }
  for index = 1, count do tap.write(("%s/%d.o"):format(folder, index), bytes) end
  return folder
end

local function scale(command, name, small, large, larger)
  local function measure(path) return bench.fenceline("%s -j 1 %s", command, path) end
  bench.scale(command, name, measure(small), measure(large), measure(larger))
end

bench.scales("check and explain, by size")
for _, command in ipairs { "check", "check --advice", "explain" } do
  scale(command, "one kernel; a tenth of rocSPARSE; all of it", kernel, inputs.tenth_of_rocsparse(), inputs.ROCSPARSE)
end

local assembly = inputs.libclc() .. "/gfx1200.s"
local tenfold = tap.write(tap.scratch("tenfold.s"), tap.read(assembly):rep(10))
for _, command in ipairs { "check --advice", "explain", "explain --format json" } do
  scale(command, "one kernel; libclc's text for gfx1200; ten copies", kernel, assembly, tenfold)
end
scale("check", "1 file; 1,000; 10,000", folder_of_kernels(1), folder_of_kernels(1000), folder_of_kernels(10000))
