-- Every probe of every family on Debian's llc-22. Each error must be one of its known faults.
local tap = require "tap"

tap.needs("llc-22")

-- Each fault says of a finding whether it explains it.
local FAULTS = {
  -- llvm-project PR 178316: the wait is dropped when the write-back is all that is outstanding.
  ["lost write-back wait"] = function(finding)
    return finding.rule == "writeback-not-awaited" and finding["function"]:find("_bare_%a+_O2$")
      and table.concat(finding.actual, "\n"):find("buffer_wbl2")
  end,
  ["volatile constant load not awaited"] = function(finding)
    return finding.rule == "missing-wait" and finding.cell.volatile and finding.cell.space == "constant"
  end,
  -- llvm-project PR 175865, which the manual of release 23 follows.
  ["no waits around cache operations"] = function(finding)
    return finding.allowed_until == "llvm-22" and (finding.cell.scope == "agent" or finding.cell.scope == "system")
      and (finding.rule == "invalidate-not-awaited" or finding.message:find("^write%-back can overtake"))
  end,
  -- The trailing wait follows the success ordering alone.
  ["cmpxchg ignores its failure ordering"] = function(finding)
    local cell = finding.cell
    return finding.rule == "missing-wait" and cell.failure_ordering == "seq_cst" and cell.mode == "cu"
      and cell.scope == "workgroup" and (cell.ordering == "monotonic" or cell.ordering == "acquire")
  end,
}

local CONSTANT, WRITEBACK, CMPXCHG =
  "volatile constant load not awaited", "lost write-back wait", "cmpxchg ignores its failure ordering"

local function check(target, expected, pattern)
  local result = tap.fenceline_json("conform", "--compiler", "llc-22", "--target", target, "--probe", pattern or "*")
  local report, seen, unexplained = result.json, {}, nil
  for _, finding in ipairs(report.findings) do
    local explained = false
    for name, explains in pairs(FAULTS) do
      if explains(finding) then seen[name], explained = true, true end
    end
    unexplained = unexplained or not explained and finding["function"] .. ": " .. finding.message
  end
  local names = {}
  for name in pairs(seen) do names[#names + 1] = name end
  table.sort(names)
  table.sort(expected)
  tap.ok(not unexplained, target .. ": every finding is a known fault", unexplained)
  tap.is(table.concat(names, ", "), table.concat(expected, ", "), target .. ": its known faults are found")
  tap.is(report.summary.unchecked, 0, target .. ": nothing is unchecked")
  tap.is(report.summary.functions + report.summary.unsupported, report.summary.probes, target .. ": every probe counts")
  tap.is(result.status, #expected > 0 and 1 or 0, target .. ": the exit status")
  for _, entry in ipairs(report.unsupported) do
    tap.is(entry.reason, "Unsupported atomic address space",
      target .. ": it declines only atomic loads of constant memory")
  end
  return report
end

check("gfx900", { CONSTANT })
check("gfx90a", { CONSTANT, WRITEBACK })
local gfx942 = check("gfx942", { CONSTANT, WRITEBACK })
check("gfx1030", { CONSTANT, CMPXCHG })
check("gfx1200", { CMPXCHG }) -- here the waits before a volatile store hide the other fault
check("gfx1250", { CONSTANT, "no waits around cache operations" })

-- The other instruction sets of those families, on the shapes that show most.
check("gfx600", { CONSTANT }, "[!c]*function*")
check("gfx700", { CONSTANT }, "[!c]*function*")
check("gfx803", { CONSTANT }, "[!c]*function_O2")
check("gfx950", { WRITEBACK }, "store_*")
check("gfx1100", { CONSTANT }, "[!c]*function_O2")
check("gfx942", {}, "store_release_*_O0")

local first = gfx942.findings[1]
tap.is(first["function"], "store_release_system_global_notgsplit_bare_kernel_O2", "the plainest probe comes first")
tap.is(first.expected[1], "buffer_wbl2 sc0 sc1", "a finding has the expected sequence")
tap.is(first.actual[1] .. "; " .. first.actual[2]:match("^%S+"), "buffer_wbl2 sc0 sc1; global_store_dword",
  "and the actual one")
local path, line = first.table_row:match("^(.*):(%d+)$")
tap.has(tap.run { "sed", "-n", line .. "p", path }.out, "store,release,system,global generic,2,wait,vmcnt",
  "and its row")
local reproduced = tap.run(first.reproducer).out
tap.ok(reproduced:find("buffer_wbl2 sc0 sc1\n%s*global_store"), "its reproducer shows the fault", reproduced)
tap.is(select(2, reproduced:gsub("@function", "")), 1, "in one function")
tap.done()
