-- Runs cases of hand-made code through the verifier, one TAP test each.
--
-- A case has name, target, symbol, code and perhaps edition. With no `expect` it must conform. With one, that rule
-- must fire: alone, or at `row` if that is given. A case with `skip` is only reported.
local tap = require "tap"

local streams = {}

local function passes(case, verdict)
  if case.row then return (verdict .. " "):find(("%s@%s "):format(case.expect, case.row), 1, true) end
  return verdict:gsub("@%S*", "") == (case.expect or "ok")
end

function streams.run(cases)
  local input = {}
  for _, case in ipairs(cases) do
    if not case.skip then
      input[#input + 1] = ("@ %s %s %s\n%s\n"):format(case.target, case.edition or "llvm-23", case.symbol, case.code)
    end
  end
  local harness = tap.BUILD .. "/harness/streams"
  local result = tap.run(tap.quote(harness) .. " <" .. tap.write(tap.scratch("cases"), table.concat(input)))
  assert(result.status == 0, result.err)
  local next_verdict = result.out:gmatch("[^\n]+")
  for _, case in ipairs(cases) do
    if case.skip then
      tap.skip(case.name, case.skip)
    else
      local verdict = next_verdict()
      tap.ok(passes(case, verdict), case.name,
        ("expected: %s %s\nactual: %s\n%s"):format(case.expect or "ok", case.row or "", verdict, case.code))
    end
  end
end

return streams
