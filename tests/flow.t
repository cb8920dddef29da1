-- The graph, the solver and the search against their definitions, worked out by brute force.
local tap = require "tap"

local result = tap.run { tap.BUILD .. "/harness/flow" }
tap.is(result.status, 0, "the harness runs to its end")
for _, name in ipairs { "dominators", "loops", "distances", "searches" } do
  local compared, differed = result.out:match(name .. " (%d+) (%d+)")
  tap.ok(tonumber(compared or 0) > 1000 and differed == "0", name .. " on random graphs", result.out)
end
tap.done()
