-- `check` on machine code, beside llvm-objdump on the same code objects.
local bench = require "bench"
local inputs = require "bench_inputs"
local tap = require "tap"

local function compare(name, files, ...)
  bench.ratio(name, (bench.must("echo " .. files):gsub("\n", "")), ...)
end

bench.ratios("check on binaries, against llvm-objdump -d")
compare("every tenth code object of rocSPARSE", inputs.tenth_of_rocsparse() .. "/*.o", "25, then 50", "100, then 150")
compare("rocRAND", inputs.code_objects(inputs.ROCRAND, 1) .. "/*.o")
compare("a fifth of libclc, for " .. table.concat(inputs.LIBCLC_TARGETS, ", "), inputs.libclc() .. "/*.o")

bench.figures("check on a whole library")
local one, two = bench.fenceline("check -j 1 %s", inputs.ROCSPARSE), bench.fenceline("check -j 2 %s", inputs.ROCSPARSE)
local summary = tap.fenceline_json("check", "--skip", "races", inputs.ROCSPARSE).json.summary
bench.figure(("all of rocSPARSE: %d code objects, %.1f M instructions")
  :format(summary.code_objects, summary.instructions / 1e6), nil, "%s", bench.duration(one.cpu))
bench.figure("the same with `--skip races`", nil, "%s",
  bench.duration(bench.fenceline("check -j 1 --skip races %s", inputs.ROCSPARSE).cpu))
bench.figure("two threads against one, by the clock", "1.8", "%.1f times", one.wall / two.wall)

bench.figure("its heap and thread stacks, by `ulimit -d`", "under 100 MB", "under %d MB",
  bench.heap(inputs.ROCSPARSE))
bench.figure("one small kernel, start to exit", "under 3 ms", "%s",
  bench.duration(bench.fenceline("check %s.o", inputs.kernel()).wall))
