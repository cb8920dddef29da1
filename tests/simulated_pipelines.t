-- Random hand-pipelined kernels, as written and with a wait weakened, run in the simulator on every choice of their
-- arguments. The verifier may drop no hazard that shows. Its findings in the other kernels are counted.
local checking = require "checking"
local inputs = require "simulator.inputs"
local lists = require "support.lists"
local objects = require "simulator.objects"
local pipelines = require "pipelines"
local soundness = require "simulator.soundness"
local tap = require "tap"

tap.needs("llvm-mc-22", "llvm-objdump-22", "llvm-readelf-22")

local KERNELS = tonumber(os.getenv("KERNELS") or 60)
math.randomseed(tonumber(os.getenv("SEED") or 1))

local endings, quiet, unconfirmed = {}, 0, 0

local function judge(style)
  local tally, processors, written = soundness.tally(), lists.sorted_keys(pipelines.TARGETS), {}
  local processor = style:find("^lds") and math.random(2) == 1 and "gfx942" or processors[math.random(#processors)]
  for number = 1, KERNELS do written[number] = pipelines.kernel(processor, style, number) end
  local source = tap.write(tap.scratch(style .. ".s"), pipelines.module(processor, written))
  local object = objects.read(checking.assemble(processor, source))
  objects.disassemble(object, object.kernels)
  soundness.judge(object, lists.map(object.kernels, function(kernel, number)
    kernel.traces, kernel.groups = inputs.enumerate(kernel, written[number].assignments, written[number].waves)
    lists.append(endings, lists.pluck(kernel.traces, "ended"))
    return soundness.mutants(kernel, 2)
  end), tally)
  return tally, processor
end

for _, style in ipairs(os.getenv("STYLES") and lists.words(os.getenv("STYLES")) or pipelines.STYLES) do
  local tally, processor = judge(style)
  tap.note(("%s on %s: %d show a hazard, %d show none and %d of those have a finding, %d are unchecked"):format(style,
    processor, tally.faulty, tally.quiet, #tally.unconfirmed, tally.unchecked))
  quiet, unconfirmed = quiet + tally.quiet, unconfirmed + #tally.unconfirmed
  tap.write(tap.scratch(style .. ".unconfirmed"), table.concat(tally.unconfirmed, "\n") .. "\n")
  tap.ok(tally.faulty >= KERNELS // 2 and tally.quiet >= KERNELS // 6, style .. ": enough of both kinds are checked")
  tap.is(table.concat(tally.dropped, "\n"), "", style .. ": the offered waits mend every hazard")
end
tap.note(("%d of the %d that show no hazard have a finding"):format(unconfirmed, quiet))
tap.ok(unconfirmed < quiet / 3, "most kernels that show no hazard have no finding")
local lost = lists.filter(endings, function(ending) return ending ~= "the end" and ending ~= "a long loop" end)
tap.ok(#lost < #endings / 100, "the simulator follows nearly every run", table.concat(lists.unique(lost), ", "))
tap.done()
