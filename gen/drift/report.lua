-- The text that `drift` prints.
local cause = require "drift.cause"
local condition = require "load.condition"
local lists = require "support.lists"
local tables = require "load.tables"

local report = {}

---@param count integer
---@param noun string
---@return string
local function counted(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

---@param comparisons Comparison[] of one operation and ordering
---@return string[] lines such as "GFX942 load acquire agent/system global, if cu"
function report.cell_names(comparisons)
  local by_slot = lists.group(comparisons, function(one) return (one.cell.scope or "") .. " " .. one.cell.space end)
  local rows = lists.map(by_slot, function(group)
    local when = condition.NEVER
    for _, one in ipairs(group) do when = condition.either(when, one.when) end
    return { scope = group[1].cell.scope or "", space = group[1].cell.space, when = condition.format(when) }
  end)
  for _, axes in ipairs { { "scope", "space" }, { "space", "scope" } } do
    rows = lists.map(lists.group(rows, function(row) return row[axes[2]] .. " " .. row.when end), function(group)
      return lists.with(group[1], { [axes[1]] = table.concat(lists.pluck(group, axes[1]), "/") })
    end)
  end
  local first = comparisons[1]
  return lists.map(rows, function(row)
    local ordering = first.cell.ordering == "none" and "" or first.cell.ordering
    local words = { first.family.row.title, first.cell.operation, ordering, row.scope, row.space }
    return table.concat(lists.words(table.concat(words, " ")), " ") .. (row.when == "" and "" or ", if " .. row.when)
  end)
end

---Cells that differ in the same way at the same two places are one group.
---@param comparisons Comparison[]
---@return Comparison[][]
local function group_alike(comparisons)
  return (lists.group(comparisons, function(one)
    return table.concat({ one.cell.operation, one.cell.ordering, one.found_place, one.expected_place, one.found,
      one.expected }, "\n")
  end))
end

---@param place string
---@return integer
local function line_of(place)
  return math.tointeger(tonumber(place:match("%d+$"))) or 0
end

---Each cause is shown in full at its first place. Its other places take a line for each set of cells.
---@param lines string[]
---@param differences Comparison[]
local function add_differences(lines, differences)
  local _, by_line = lists.group(group_alike(differences), function(group) return line_of(group[1].found_place) end)
  local in_order = {}
  for _, line in ipairs(lists.sorted_keys(by_line)) do lists.append(in_order, by_line[line]) end
  local causes = lists.group(in_order, function(group)
    return ("%s: %s"):format(group[1].family.row.title, cause.of(group[1]))
  end)
  for _, groups in ipairs(causes) do
    local first = groups[1][1]
    lists.append(lines, {
      ("%s: %s (%s)"):format(first.family.row.title, cause.of(first), counted(#groups, "difference")),
      ("%s: differs from %s"):format(first.found_place, first.expected_place),
      "    " .. table.concat(report.cell_names(groups[1]), "\n    "),
      "    manual: " .. first.found, "    tables: " .. first.expected,
    })
    for index = 2, #groups do
      local one = groups[index][1]
      for _, name in ipairs(report.cell_names(groups[index])) do
        lines[#lines + 1] = ("%s: likewise from %s: %s"):format(one.found_place, one.expected_place, name)
      end
    end
  end
end

---@param comparisons Comparison[]
---@return string
local function lines_in_copy(comparisons)
  local numbers = lists.sorted_keys(lists.set(lists.map(comparisons, function(one)
    return line_of(one.found_place)
  end)))
  return (#numbers == 1 and "line " or "lines ") .. table.concat(numbers, " ")
end

---@param text string
---@param quote string
---@return integer? line where the words stand, however they are spaced or wrapped, in RST or Markdown
local function find_quote(text, quote)
  local position = text:find((quote:gsub("%p", "%%%0"):gsub("%%`%%`", "``?"):gsub("%%| ", "|?%%s*")
    :gsub(" ", "%%s+")))
  return position and select(2, text:sub(1, position):gsub("\n", "")) + 1
end

---@param drift Drift
---@param erratum Row
---@param loaded Tables
---@param text string
---@return string? open, string? mended
local function erratum_state(drift, erratum, loaded, text)
  local open, mended = drift.open[erratum.erratum], drift.mended[erratum.erratum]
  if open or mended then
    return open and ("in %s, %s"):format(counted(#open, "cell"), lines_in_copy(open)),
      mended and (open and ("in %d of its %d cells, %s"):format(#mended, #mended + #open, lines_in_copy(mended))
        or "in any cell")
  elseif lists.find(loaded.corrections, function(row) return row.erratum == erratum.erratum end) then
    return nil, "as recorded: no cell has the fault"
  elseif erratum.mend == "add" and find_quote(text, erratum.words) then
    return nil, "as recorded: its words have been added"
  elseif not erratum.quote then
    return "an omission with no words to look for"
  end
  local line = find_quote(text, erratum.quote)
  if line then return "in the wording, line " .. line end
  return nil, ("as recorded: the words '%s' are gone"):format(erratum.quote)
end

---@param drift Drift
---@param loaded Tables
---@param text string the copy
---@param path string
---@return string
function report.text(drift, loaded, text, path)
  local open, mended = {}, {}
  for _, erratum in ipairs(loaded.errata) do
    if tables.in_edition(loaded, erratum, drift.edition) then
      local applies, gone = erratum_state(drift, erratum, loaded, text)
      open[#open + 1] = applies and ("%s: recorded erratum %s, %s"):format(erratum.place, erratum.erratum, applies)
      mended[#mended + 1] = gone
        and ("%s: erratum %s no longer applies %s"):format(erratum.place, erratum.erratum, gone)
    end
  end
  local lines = lists.append(lists.append(lists.append({}, open), mended), drift.problems.messages)
  add_differences(lines, drift.differences)
  lines[#lines + 1] = ("%s against %s: %s compared; %s; errata: %d recorded, %d out of date."):format(path,
    drift.edition.edition, counted(drift.cells, "cell"),
    counted(#group_alike(drift.differences) + #drift.problems.messages, "difference"), #open, #mended)
  return table.concat(lines, "\n") .. "\n"
end

return report
