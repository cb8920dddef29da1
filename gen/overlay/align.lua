-- Finds which row of one version of a table became which row of another.
-- Equal rows pair first, then rows with one key. In a table with no key, the rest pair by likeness, and only between
-- the same two unmoved rows. What stays in place is the longest increasing subsequence, as in patience diff.
local lists = require "support.lists"

local align = {}

---@class Alignment
---@field successor table<Line, Line> by old row
---@field origin table<Line, Line> by new row
---@field unmoved table<Line, true> new rows
---@field columns string[] those compared

align.ALIKE = 0.5

-- How many neighbours a row is compared with, which keeps the time linear when every row has changed.
local BAND = 40

---@param subject Subject
---@param line Line
---@param column string
---@return string[]
function align.words(subject, line, column)
  return lists.words(subject:value(line, column))
end

---The mean of Dice's coefficient over the words of each column that either row fills.
---@param subject Subject
---@param one Line
---@param other Line
---@param columns string[]
---@return number likeness from 0 to 1
function align.likeness(subject, one, other, columns)
  local sum, filled = 0, 0
  for _, column in ipairs(columns) do
    local ours, theirs = align.words(subject, one, column), align.words(subject, other, column)
    if #ours + #theirs > 0 then
      local known = lists.set(ours)
      local shared = #lists.filter(theirs, function(word) return known[word] end)
      sum, filled = sum + math.min(1, 2 * shared / (#ours + #theirs)), filled + 1
    end
  end
  return filled > 0 and sum / filled or 1
end

---@param alignment Alignment
---@param old Line
---@param new Line
local function pair(alignment, old, new)
  if alignment.successor[old] or alignment.origin[new] then return end
  alignment.successor[old], alignment.origin[new] = new, old
end

---@param alignment Alignment
---@param old Line[]
---@param new Line[]
---@param identity fun(line: Line): string
local function pair_equal(alignment, old, new, identity)
  local _, waiting = lists.group(lists.filter(old, function(line) return not alignment.successor[line] end), identity)
  for _, line in ipairs(new) do
    local match = not alignment.origin[line] and table.remove(waiting[identity(line)] or {}, 1)
    if match then pair(alignment, match, line) end
  end
end

---@param alignment Alignment
---@param old Line[]
---@param new Line[]
---@return table<Line, true>
local function find_unmoved(alignment, old, new)
  local position, ends, before = {}, {}, {}
  for index, line in ipairs(old) do position[line] = index end
  for _, line in ipairs(lists.filter(new, function(line) return alignment.origin[line] end)) do
    local low, high = 1, #ends + 1
    while low < high do
      local middle = (low + high) // 2
      local is_lower = position[alignment.origin[ends[middle]]] < position[alignment.origin[line]]
      low, high = is_lower and middle + 1 or low, is_lower and high or middle
    end
    ends[low], before[line] = line, ends[low - 1]
  end
  local unmoved, line = {}, ends[#ends]
  while line do unmoved[line], line = true, before[line] end
  return unmoved
end

---The unpaired rows, in runs that the unmoved rows part.
---@param lines Line[]
---@param partner table<Line, Line>
---@param unmoved table<Line, true>
---@return Line[][]
local function gaps(lines, partner, unmoved)
  local runs = { {} }
  for _, line in ipairs(lines) do
    if unmoved[line] or unmoved[partner[line]] then table.insert(runs, {}) end
    if not partner[line] then table.insert(runs[#runs], line) end
  end
  return runs
end

---@param subject Subject
---@param alignment Alignment
---@param old Line[]
---@param new Line[]
local function pair_alike(subject, alignment, old, new)
  local candidates = {}
  for index, line in ipairs(old) do
    local middle = index * #new // #old
    for other = math.max(1, middle - BAND), math.min(#new, middle + BAND) do
      local likeness = align.likeness(subject, line, new[other], alignment.columns)
      if likeness >= align.ALIKE then
        table.insert(candidates, { old = line, new = new[other], likeness = likeness, order = #candidates })
      end
    end
  end
  table.sort(candidates, function(a, b)
    return a.likeness > b.likeness or a.likeness == b.likeness and a.order < b.order
  end)
  for _, candidate in ipairs(candidates) do pair(alignment, candidate.old, candidate.new) end
end

---@param subject Subject
---@param old Grid
---@param new Grid
---@return Alignment
function align.rows(subject, old, new)
  local alignment = { successor = {}, origin = {}, unmoved = {}, columns = subject:shared_columns(old, new) }
  pair_equal(alignment, old.lines, new.lines, function(line) return subject:identity(line, alignment.columns) end)
  if subject.key then
    pair_equal(alignment, old.lines, new.lines, function(line) return subject:value(line, subject.key) end)
  else
    local unmoved = find_unmoved(alignment, old.lines, new.lines)
    local new_gaps = gaps(new.lines, alignment.origin, unmoved)
    for index, gap in ipairs(gaps(old.lines, alignment.successor, unmoved)) do
      pair_alike(subject, alignment, gap, new_gaps[index])
    end
  end
  alignment.unmoved = find_unmoved(alignment, old.lines, new.lines)
  return alignment
end

return align
