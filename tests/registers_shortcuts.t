-- The register rules read few operands of machine code in full, so a shortcut that missed one would hide faults.
local tap = require "tap"

local result = tap.run { tap.BUILD .. "/harness/shortcuts" }
tap.ok(result.status == 0 and tonumber(result.out:match("^(%d+) registers\n$") or 0) > 1e6,
  "the shortcuts see every register of random instructions", result.out .. result.err)
tap.done()
