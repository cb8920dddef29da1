-- Short accounts of the findings in a JSON report.
local lists = require "support.lists"

local findings = {}

-- The distinct keys of the findings of one severity, sorted and joined.
function findings.keys(report, severity, key_of)
  local keys = lists.map(report.findings, function(finding)
    return finding.severity == severity and key_of(finding) or nil
  end)
  return table.concat(lists.sorted_keys(lists.set(keys)), ", ")
end

function findings.rule_and_symbol(finding)
  return finding.rule .. " " .. finding["function"]
end

return findings
