-- The rules reach a verdict on huge and tangled kernels. Work that grew with the square of the size would not end here,
-- or would leave something unchecked. SCALE=10 runs them at ten times the size.
local extremes = require "extremes"
local tap = require "tap"

local COUNT = math.floor(20000 * tonumber(os.getenv("SCALE") or 1))

local function check(shape, count, option)
  local path = tap.write(tap.scratch("shape.s"), shape.make(count))
  local result = tap.run { tap.FENCELINE, "check", "--target", extremes.TARGET, path, option }
  local summary, errors = result.out:match("([^\n]*)\n$") or result.err, shape.errors(count)
  local function counted(word) return summary:match("(%d+) " .. word) or 0 end
  local VERDICT = "status %s, %s errors, %s warnings, %s notes, %s unchecked"
  tap.is(VERDICT:format(result.status, counted "error", counted "warning", counted "note", counted "unchecked"),
    VERDICT:format(errors > 0 and 1 or 0, errors, 0,
      (option and shape.notes(count) or 0) + (shape.unproved_races or 0), 0),
    ("%s, %d times %s"):format(shape.name, count, option or ""))
end

for _, shape in ipairs(extremes) do
  check(shape, COUNT)
  check(shape, COUNT, "--advice")
end
tap.done()
