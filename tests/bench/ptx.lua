-- `check` on PTX, beside `check` on AMDGPU assembly. Both are llc's output for probes.
local bench = require "bench"
local tap = require "tap"

local function instructions_per_second(target, triple, pattern, copies)
  local once, path = tap.scratch(target .. ".once"), tap.scratch(target .. ".s")
  bench.must(("%s probes --target %s --probe '%s' | llc-22 -mtriple=%s -mcpu=%s -o %s")
    :format(tap.FENCELINE, target, pattern, triple, target, once))
  tap.write(path, tap.read(once):rep(copies))
  return tap.fenceline_json("check", path).json.summary.instructions
    / bench.time(("%s check -j 1 %s"):format(tap.FENCELINE, path), 10).cpu
end

local ptx = instructions_per_second("sm_90", "nvptx64-nvidia-cuda", "*_O2", 100)
local amdgpu = instructions_per_second("gfx1030", "amdgcn-amd-amdhsa", "store*_ge*_O2", 20)
bench.figure("PTX beside AMDGPU assembly", "1 time", "%.1f times (%.1f and %.1f M instructions/s)", ptx / amdgpu,
  ptx / 1e6, amdgpu / 1e6)
