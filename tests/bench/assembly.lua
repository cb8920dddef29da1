-- `check` on text, beside FileCheck with one CHECK for each instruction.
local bench = require "bench"
local tap = require "tap"

local function compare(name, goal, path, options)
  local patterns = {}
  for line in io.lines(path) do
    local instruction = line:match("^\t([%l][%w_]*_[^;/]*[^;/%s])")
    patterns[#patterns + 1] = instruction and "CHECK: " .. instruction:gsub("%[%[", "[{{}}[")
  end
  local filecheck = ("FileCheck-22 --input-file %s %s"):format(path,
    tap.write(tap.scratch("patterns"), table.concat(patterns, "\n") .. "\n"))
  bench.must(filecheck)
  local theirs, ours = bench.time(filecheck, 3),
    bench.time(("%s check -j 1 %s %s"):format(tap.FENCELINE, options, path), 10)
  bench.figure(("%s, %d instructions"):format(name, #patterns), goal, "%.1f times (%.3f s, %.3f s)",
    theirs.cpu / ours.cpu, ours.cpu, theirs.cpu)
  return ours.cpu
end

local dense = tap.scratch("dense.s")
local objects = bench.code_objects(bench.ROCSPARSE, 70)
local target = tap.fenceline_json("check", objects[1]).json.targets[1]
bench.must(("llvm-objdump-22 -d --symbolize-operands %s | sed -E 's| *//.*||' >%s")
  :format(table.concat(objects, " "), dense))
local once = compare("dense assembly", "2, then 4 times", dense, "--target " .. target)

local whole = tap.scratch("whole.s")
bench.must(("%s probes --target gfx1030 --probe '[as]*_ge*_O2' | llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -o %s")
  :format(tap.FENCELINE, whole))
compare("whole llc output", "2 times", whole, "")

local tenfold = tap.scratch("tenfold.s")
bench.must(("for _ in 1 2 3 4 5 6 7 8 9 10; do cat %s; done >%s"):format(dense, tenfold))
bench.figure("ten times the dense assembly", "linear", "%.1f times the time",
  bench.time(("%s check -j 1 --target %s %s"):format(tap.FENCELINE, target, tenfold), 3).cpu / once)
