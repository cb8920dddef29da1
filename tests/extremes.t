-- The rules reach a verdict on huge and tangled kernels. Work that grew with the square of the size would not end here,
-- or would leave something unchecked. SCALE=10 runs them at ten times the size.
local extremes = require "extremes"
local tap = require "tap"

local COUNT = math.floor(20000 * tonumber(os.getenv("SCALE") or 1))

for _, shape in ipairs(extremes) do
  local path = tap.write(tap.scratch(shape.name:gsub("%W", "_") .. ".s"), shape.make(COUNT))
  local summary = tap.fenceline_json("check", "--target", extremes.TARGET, path).json.summary
  tap.is(("%d errors, %d unchecked"):format(summary.errors, summary.unchecked),
    shape.errors(COUNT) .. " errors, 0 unchecked", ("%s, %d instructions"):format(shape.name, summary.instructions))
end
tap.done()
