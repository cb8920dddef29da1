-- `check` on machine code, beside llvm-objdump on the same code objects.
local bench = require "bench"
local inputs = require "bench_inputs"
local tap = require "tap"

local function compare(name, goal, files)
  local paths = bench.must("echo " .. files):gsub("\n", "")
  local theirs, ours = bench.measure("llvm-objdump-22 -d " .. paths), bench.fenceline("check -j 1 %s", paths)
  bench.figure(name .. ", against `llvm-objdump -d`", goal, "%.0f times (%s)", theirs.cpu / ours.cpu,
    bench.duration(ours.cpu))
end

bench.figures("check on binaries")
compare("every tenth code object of rocSPARSE", "75, then 150", inputs.tenth_of_rocsparse() .. "/*.o")
compare("rocRAND", "75", inputs.code_objects(inputs.ROCRAND, 1) .. "/*.o")
compare("a fifth of libclc, for " .. table.concat(inputs.LIBCLC_TARGETS, ", "), "75", inputs.libclc() .. "/*.o")

local one, two = bench.fenceline("check -j 1 %s", inputs.ROCSPARSE), bench.fenceline("check -j 2 %s", inputs.ROCSPARSE)
local summary = tap.fenceline_json("check", inputs.ROCSPARSE).json.summary
bench.figure(("all of rocSPARSE: %d code objects, %.1f M instructions")
  :format(summary.code_objects, summary.instructions / 1e6), nil, "%s", bench.duration(one.cpu))
bench.figure("two threads against one, by the clock", "1.8", "%.1f times", one.wall / two.wall)

bench.figure("its heap and thread stacks, by `ulimit -d`", "under 100 MB", "under %d MB",
  bench.heap(inputs.ROCSPARSE))
bench.figure("one small kernel, start to exit", "under 3 ms", "%s",
  bench.duration(bench.fenceline("check %s.o", inputs.kernel()).wall))
