-- `check` on rocSPARSE, beside llvm-objdump on the same code objects.
local bench = require "bench"
local tap = require "tap"

local check = tap.FENCELINE .. " check "
-- A stride that shares no factor with the seven targets of a bundle samples them all.
local sample = table.concat(bench.code_objects(bench.ROCSPARSE, 10), " ")
local theirs, ours = bench.time("llvm-objdump-22 -d " .. sample, 1), bench.time(check .. "-j 1 " .. sample, 10)
bench.figure("a tenth of rocSPARSE against llvm-objdump -d", "75, then 150 times", "%.0f times (%.3f s, %.1f s)",
  theirs.cpu / ours.cpu, ours.cpu, theirs.cpu)

local one, two = bench.time(check .. "-j 1 " .. bench.ROCSPARSE, 5), bench.time(check .. "-j 2 " .. bench.ROCSPARSE, 5)
local instructions = tap.fenceline_json("check", bench.ROCSPARSE).json.summary.instructions
bench.figure("all of rocSPARSE", nil, "%.2f s, %.0f M instructions/s", one.cpu, instructions / one.cpu / 1e6)
bench.figure("two threads against one", "1.8 times", "%.2f times", one.wall / two.wall)
bench.figure("a tenth of it with --advice", nil, "%.2f s", bench.time(check .. "--advice -j 1 " .. sample, 1).cpu)

-- The data limit counts the heap and thread stacks, but no file that is only mapped.
local function runs_in(megabytes)
  return tap.run(("ulimit -d %d; %s-j 2 %s")
    :format(megabytes * 1024, check, bench.ROCSPARSE)).out:find("777 code objects")
end
local megabytes = 10
while megabytes < 1000 and not runs_in(megabytes) do megabytes = megabytes + 10 end
bench.figure("its heap and stacks", "under 100 MB", "under %d MB", megabytes)

local kernel = tap.scratch("kernel.o")
bench.must(("%s probes --target gfx942 --probe store_release_system_global_notgsplit_bare_kernel_O2 | "
  .. "llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=obj -o %s"):format(tap.FENCELINE, kernel))
bench.figure("one small kernel, start to exit", "under 3 ms", "%.1f ms", bench.time(check .. kernel, 200).wall * 1000)
