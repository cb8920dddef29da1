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

local sampled = {}
bench.ratios("check on generated and hand-written kernels, against llvm-objdump -d")
for _, corpus in ipairs(CORPORA) do
  local folder = os.getenv(corpus.variable)
  if folder then
    sampled[#sampled + 1] = sample(folder, corpus.step)
    bench.ratio(corpus.name, sampled[#sampled], corpus.goal)
  else
    bench.row(corpus.name, "not measured: set " .. corpus.variable, corpus.goal, "", "")
  end
end
if #sampled > 0 then
  print(("\nThese run in under %d MB of heap and thread stacks."):format(bench.heap(table.concat(sampled, " "))))
end
