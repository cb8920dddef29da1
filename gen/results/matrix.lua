-- The matrix of one kind of compiler: a row for each fault, a column for each target, and releases in the squares.
local lists = require "support.lists"
local markdown = require "pages.markdown"
local names = require "results.names"
local sections = require "results.fault_sections"

local matrix = {}

---@alias SquareTest fun(square?: Square): any

---The rows under the faults, of which a kind gets those that it needs.
---@type [string, SquareTest][]
local STATES = {
  { "No error", function(square) return square and not square.unjudged and #square.faults == 0 end },
  { "Some probes [unchecked](#unchecked-and-unsupported)", function(square) return square and square.unchecked end },
  { "A whole suite declined", function(square) return square and square.declined == "suite" end },
  { "Every probe declined", function(square) return square and square.declined == "all" end },
  { "Not run", function(square) return not square end },
}

---@param releases Release[] of one kind, all tested
---@param plan Plan
---@param whole Record
---@param faults ShownFault[]
---@return string
function matrix.of(releases, plan, whole, faults)
  local newest = math.max(table.unpack(lists.pluck(releases, "release")))
  local targets = lists.filter(plan.targets, function(target)
    return lists.find(releases, function(release) return whole.releases[release.name].squares[target] end)
  end)

  ---@param heading string[]
  ---@param holds SquareTest
  ---@return string[]? row nil when every square is empty
  local function row_of(heading, holds)
    local squares = lists.map(targets, function(target)
      local numbers = lists.map(releases, function(release)
        return holds(whole.releases[release.name].squares[target]) and release.release or nil
      end)
      return (lists.index_of(numbers, newest) and "**%s**" or "%s"):format(names.spans(numbers))
    end)
    return table.concat(squares) ~= "" and lists.append(heading, squares) or nil
  end

  local rows = { lists.append({ markdown.text(releases[1].kind), "verdict" }, lists.map(targets, markdown.text)) }
  lists.append(rows, lists.map(faults, function(fault)
    return row_of({ sections.link(fault), sections.verdict(fault) }, function(square)
      return square and lists.index_of(square.faults, fault.name)
    end)
  end))
  return markdown.table(lists.append(rows, lists.map(STATES, function(state)
    return row_of({ "*" .. state[1] .. "*", "" }, state[2])
  end)))
end

return matrix
