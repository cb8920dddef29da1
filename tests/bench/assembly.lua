-- `check` on text: beside FileCheck with one CHECK for each instruction, and PTX beside AMDGPU assembly.
local bench = require "bench"
local inputs = require "bench_inputs"
local tap = require "tap"

local function compare(name, goal, path, options)
  local patterns = {}
  for line in io.lines(path) do
    local instruction = line:match("^\t([%l][%w_]*_[^;/]*[^;/%s])")
    patterns[#patterns + 1] = instruction and "CHECK: " .. instruction:gsub("%[%[", "[{{}}[")
  end
  local filecheck = ("FileCheck-22 --input-file %s %s"):format(path,
    tap.write(tap.scratch("patterns"), table.concat(patterns, "\n") .. "\n"))
  local theirs, ours = bench.measure(filecheck), bench.fenceline("check -j 1 %s %s", options, path)
  assert(theirs.status == 0, filecheck)
  bench.figure(("%s, %s instructions, against FileCheck"):format(name, bench.count(#patterns)), goal,
    "%.1f times (%s)", theirs.cpu / ours.cpu, bench.duration(ours.cpu))
  return ours.cpu
end

local function compile_probes(target, triple, pattern)
  local path = tap.scratch(target .. ".s")
  bench.must(("%s probes --target %s --probe '%s' | llc-22 -mtriple=%s -mcpu=%s -o %s")
    :format(tap.FENCELINE, target, pattern, triple, target, path))
  return path
end

local function repeated(path, copies)
  return tap.write(tap.scratch("repeated.s"), tap.read(path):rep(copies))
end

local function instructions_per_second(path)
  return tap.fenceline_json("check", path).json.summary.instructions / bench.fenceline("check -j 1 %s", path).cpu
end

bench.figures("check on text")
local dense, objects = tap.scratch("dense.s"), inputs.code_objects(inputs.ROCSPARSE, 70)
local target = tap.fenceline_json("check", objects).json.targets[1]
bench.must(("llvm-objdump-22 -d --symbolize-operands %s/*.o | sed -E 's| *//.*||' >%s"):format(objects, dense))
local once = compare("a disassembly of rocSPARSE", "2, then 4", dense, "--target " .. target)
bench.figure("ten times that disassembly", "linear", "%.1f times the time",
  bench.fenceline("check -j 1 --target %s %s", target, repeated(dense, 10)).cpu / once)

local probes = compile_probes("gfx1030", "amdgcn-amd-amdhsa", "[as]*_ge*_O2")
compare("llc's output for probes, mostly directives", "2", probes, "")
for _, name in ipairs(inputs.LIBCLC_TARGETS) do
  compare("llc's output for libclc on " .. name, "2", ("%s/%s.s"):format(inputs.libclc(), name), "")
end

local ptx = instructions_per_second(repeated(compile_probes("sm_90", "nvptx64-nvidia-cuda", "*_O2"), 100))
bench.figure("PTX probes against AMDGPU probes, by instructions a second", "1", "%.1f times",
  ptx / instructions_per_second(repeated(probes, 2)))
