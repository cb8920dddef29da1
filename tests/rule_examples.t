-- The examples of the rule catalogue, through the real verifier: the bad one draws its rule and the good one does not.
local lists = require "support.lists"
local rules = require "pages.rules"
local streams = require "streams"
local tap = require "tap"

local MARKERS = { ["["] = "s_sleep 101", ["]"] = "s_sleep 102" }

local function code_of(text)
  return table.concat(lists.map(rules.lines(text), function(line) return MARKERS[line] or line end), "\n")
end

local function rules_found(target, text, options)
  local result = tap.run(("%s check %s --format json --target %s - <%s"):format(tap.quote(tap.FENCELINE),
    options or "--advice", target, tap.write(tap.scratch("example.s"), code_of(text) .. "\n")))
  return table.concat(lists.unique(lists.pluck(require("cjson").decode(result.out).findings, "rule")), " ")
end

local cases = {}
for _, row in ipairs(require("load.tables").load("tables", require("support.problems").new())["rule-examples"]) do
  if row.judge == "check" then
    tap.has(" " .. rules_found(row.target, row.bad) .. " ", " " .. row.rule .. " ", row.rule .. ": the bad example")
    tap.is(rules_found(row.target, row.good), "", row.rule .. ": the good example")
  elseif row.judge == "ir" and not os.getenv("LLVM_CONFIG") and os.getenv("CI") ~= "true" then
    tap.skip(row.rule, "the build found no LLVM headers")
  elseif row.judge == "ir" then
    local ir = "--ir " .. tap.write(tap.scratch("example.ll"), code_of(row.probe) .. "\n")
    tap.has(rules_found(row.target, row.bad, ir), row.rule, row.rule .. ": the bad example")
    tap.is(rules_found(row.target, row.good, ir), "", row.rule .. ": the good example")
  elseif row.judge == "probe" then
    local case = { target = row.target, symbol = row.probe }
    lists.append(cases, {
      lists.with(case, { name = row.rule .. ": the bad example", code = code_of(row.bad), expect = row.rule }),
      lists.with(case, { name = row.rule .. ": the good example", code = code_of(row.good) }),
    })
  end
end
streams.run(cases)
tap.done()
