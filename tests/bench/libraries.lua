-- `check` on generated and hand-written kernels, beside llvm-objdump. Debian 12 has neither library, so
-- ROCBLAS and AITER name the folders that hold their code objects.
local bench = require "bench"
local lists = require "support.lists"
local tap = require "tap"

local CORPORA = {
  { variable = "ROCBLAS", name = "every 40th code object of rocBLAS", step = 40, goal = "20, then 50" },
  { variable = "AITER", name = "every 10th code object of AITER", step = 10, goal = "10, then 50" },
}

local function sample(folder, step)
  local found, files = {}, {}
  for path in bench.must { "find", folder, "-name", "*.co", "-o", "-name", "*.hsaco" }:gmatch("[^\n]+") do
    found[#found + 1] = path
  end
  table.sort(found)
  for index = step - 1, #found, step do files[#files + 1] = found[index] end
  return table.concat(lists.map(files, tap.quote), " ")
end

bench.figures("check on generated and hand-written kernels")
for _, corpus in ipairs(CORPORA) do
  local folder = os.getenv(corpus.variable)
  if folder then
    local paths = sample(folder, corpus.step)
    local theirs, ours = bench.measure("llvm-objdump-22 -d " .. paths), bench.fenceline("check -j 1 %s", paths)
    bench.figure(corpus.name .. ", against `llvm-objdump -d`", corpus.goal, "%.0f times (%s)", theirs.cpu / ours.cpu,
      bench.duration(ours.cpu))
    bench.figure("its heap and thread stacks, by `ulimit -d`", "under 200 MB", "under %d MB", bench.heap(paths))
  else
    bench.figure(corpus.name, corpus.goal, "not measured: set %s", corpus.variable)
  end
end
