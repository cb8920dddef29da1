-- Tells what a file is when its folder does not: a list of the user's own rows, or a whole copy, and of which version.
-- Where the content leaves a doubt that matters, it asks.
local Problems = require "support.problems"
local align = require "overlay.align"
local edits = require "overlay.edits"
local lists = require "support.lists"
local merge = require "overlay.merge"

local origin = {}

---Everything in a file that could show where it came from: its rows, its comments and its columns.
---@param subject Subject
---@param file Grid
---@param columns string[]
---@return table<string, true>
local function traces(subject, file, columns)
  local found = edits.comments_of(file)
  for _, line in ipairs(file.lines) do found["row " .. subject:identity(line, columns)] = true end
  for _, column in ipairs(file.columns) do found["column:" .. column] = true end
  return found
end

---@param subject Subject
---@param file Grid
---@return "copy"|"list"|nil kind none when it could be either
function origin.kind(subject, file)
  local comments, has_our_title, has_our_row = edits.comments_of(file), false, false
  for _, version in ipairs(subject:versions()) do
    local alignment = align.rows(subject, version, file)
    local paired = lists.filter(file.lines, function(line) return alignment.origin[line] end)
    if #paired * 2 > #version.lines then return "copy" end
    has_our_title = has_our_title or version.titles[1] and comments[edits.gist(version.titles[1])]
    has_our_row = has_our_row or lists.find(paired, function(line)
      return #edits.changed_columns(subject, alignment.columns, alignment.origin[line], line) == 0
    end) ~= nil
  end
  if has_our_title then return (has_our_row or #file.lines == 0) and "copy" or nil end
  return not has_our_row and "list" or nil
end

---Whether a file has comments that only a later version has, and so was put into an older copy afterwards.
---@param subject Subject
---@param file Grid
---@param base Version
---@return boolean
function origin.is_later(subject, file, base)
  local own, earlier = edits.comments_of(file), edits.comments_of(base)
  for _, version in ipairs(subject:versions()) do
    if version == base then break end
    for gist in pairs(edits.comments_of(version)) do
      if own[gist] and not earlier[gist] then return true end
    end
  end
  return false
end

---@param subject Subject
---@param file Grid
---@param base Version
---@return string outcome equal for two bases that lead to the same table
local function outcome(subject, file, base)
  local conflicts = Problems.new()
  local rows = merge.rows(subject, edits.of_copy(subject, file, base), conflicts)
  local spelled = lists.map(rows, function(row) return subject:identity(row, subject.today.columns) end)
  return table.concat(lists.append(spelled, conflicts.messages), "\n")
end

---A version is ruled out by another when the file has traces of that other alone, and none of it alone.
---@param subject Subject
---@param file Grid a whole copy
---@return Version likeliest, Version? rival another that fits, and that would give other rows
function origin.version(subject, file)
  local columns = subject:lasting_columns()
  local own, traces_of = traces(subject, file, columns), {}
  local versions = lists.filter(subject:versions(), function(version)
    return version ~= subject.today or not subject.fate.dropped
  end)
  for _, version in ipairs(versions) do traces_of[version] = traces(subject, version, columns) end
  local function shows(one, other)
    for trace in pairs(own) do
      if traces_of[one][trace] and not traces_of[other][trace] then return true end
    end
    return false
  end
  local fitting = lists.filter(versions, function(version)
    return not lists.find(versions, function(other) return shows(other, version) and not shows(version, other) end)
  end)
  local expected = fitting[2] and outcome(subject, file, fitting[1])
  return fitting[1], (lists.find(fitting, function(version)
    return version ~= fitting[1] and outcome(subject, file, version) ~= expected
  end))
end

return origin
