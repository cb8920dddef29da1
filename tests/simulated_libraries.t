-- usage: CORPUS=PATH ./build.sh test tests/simulated_libraries.t
-- Weakens waits in a sample of the code objects under PATH, or of rocRAND's. The verifier may drop no hazard that a
-- run in the simulator shows.
local inputs = require "simulator.inputs"
local lists = require "support.lists"
local objects = require "simulator.objects"
local soundness = require "simulator.soundness"
local tap = require "tap"

local ROCRAND, CORPUS = "/usr/lib/x86_64-linux-gnu/librocrand.so.1", os.getenv("CORPUS")
tap.needs("llvm-objdump-22", "llvm-readelf-22", CORPUS or ROCRAND)

local function setting(name, default) return tonumber(os.getenv(name) or default) end
local FILES, KERNELS, MUTANTS = setting("FILES", 7), setting("KERNELS", 4), setting("MUTANTS", 6)
local RUNS, GROUPS = setting("RUNS", 30), setting("GROUP_RUNS", 2)
math.randomseed(setting("SEED", 1))

local function rocrand_objects()
  local folder = tap.scratch("rocrand")
  tap.output(("mkdir %s && cd %s && ln -s %s lib && llvm-objdump-22 --offloading lib"):format(folder, folder, ROCRAND))
  return folder
end

local function sample(folder)
  local paths = {}
  for path in tap.output { "find", "-L", folder, "-type", "f" }:gmatch("[^\n]+") do
    paths[#paths + 1] = objects.is_code_object(path) and path or nil
  end
  table.sort(paths)
  return table.move(soundness.shuffled(paths), 1, FILES, 1, {})
end

local tally, endings = soundness.tally(), {}
for _, path in ipairs(sample(CORPUS or rocrand_objects())) do
  local object = objects.read(path)
  local kernels = table.move(soundness.shuffled(object.kernels), 1, KERNELS, 1, {})
  local mutants = lists.map(kernels, function(kernel)
    objects.disassemble(object, { kernel })
    kernel.traces = inputs.search(kernel, RUNS)
    kernel.groups = inputs.groups(kernel, kernel.traces, GROUPS)
    for _, trace in ipairs(kernel.traces) do endings[trace.ended] = (endings[trace.ended] or 0) + 1 end
    return soundness.mutants(kernel, MUTANTS)
  end)
  if mutants[1] then soundness.judge(object, mutants, tally, "--advice") end
end

local function say(text)
  if CORPUS then io.stderr:write("# ", (text:gsub("\n", "\n# ")), "\n") else tap.note(text) end
end
for _, ending in ipairs(lists.sorted_keys(endings)) do say(("%d traces stop at %s"):format(endings[ending], ending)) end
for _, account in ipairs(tally.unconfirmed) do say("no run confirms " .. account) end
say(("%d mutants show a hazard, %d show none, %d are unchecked"):format(tally.faulty, tally.quiet, tally.unchecked))
tap.ok(tally.faulty > (CORPUS and 0 or FILES * KERNELS * 2), "the runs show enough hazards")
tap.is(table.concat(tally.dropped, "\n"), "", "the offered waits mend them all")
tap.done()
