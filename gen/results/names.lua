-- Short names for sets of releases and of targets.
local lists = require "support.lists"
local markdown = require "pages.markdown"

local names = {}

---@param numbers integer[] which it sorts
---@return string spans such as "13, 15–17"
function names.spans(numbers)
  table.sort(numbers)
  local pieces, first = {}, nil
  for index, number in ipairs(numbers) do
    first = first or number
    if numbers[index + 1] ~= number + 1 then
      table.insert(pieces, first == number and tostring(number) or first .. "–" .. number)
      first = nil
    end
  end
  return table.concat(pieces, ", ")
end

---@param releases Release[] with repeats
---@return string marked_up such as "llc 18–22; clang 23"
function names.releases(releases)
  local kinds = lists.group(lists.unique(releases), function(release) return release.kind end)
  return table.concat(lists.map(kinds, function(alike)
    return markdown.text(alike[1].kind) .. " " .. names.spans(lists.pluck(alike, "release"))
  end), "; ")
end

---@param words string[]
---@param otherwise? string
---@return string marked_up
function names.words(words, otherwise)
  return markdown.list(lists.map(words, markdown.text), otherwise)
end

---@param count integer
---@return string such as "12,345"
function names.count(count)
  return (("%d"):format(count):reverse():gsub("(%d%d%d)", "%1,"):reverse():gsub("^,", ""))
end

return names
