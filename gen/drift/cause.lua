-- Says what sets two readings of a cell apart, in words that are the same wherever the same edit was made.
local lists = require "support.lists"

local cause = {}

---@param reading string as `settings.reading` gives it
---@return string[] parts each wait, instruction and bit
local function parts_of(reading)
  local parts = {}
  for step in reading:gmatch("[^;]+") do
    local words = lists.words(step)
    if words[1] == "wait" then
      for index = 2, #words do parts[#parts + 1] = "wait " .. words[index] end
    elseif words[1] == "same" or step:find("(cannot", 1, true) then
      parts[#parts + 1] = table.concat(words, " ")
    elseif words[1] ~= "(no" then
      lists.append(parts, words)
    end
  end
  return parts
end

---@param parts string[]
---@param others string[]
---@return string those that `parts` has more often
local function surplus(parts, others)
  local left = {}
  for _, part in ipairs(others) do left[part] = (left[part] or 0) + 1 end
  local extra = lists.filter(parts, function(part)
    left[part] = (left[part] or 0) - 1
    return left[part] < 0
  end)
  return table.concat(lists.sorted_keys(lists.set(extra)), ", ")
end

---@param comparison Comparison
---@return string
function cause.of(comparison)
  if comparison.found == "(no row)" then return "the manual lacks the row" end
  if comparison.expected == "(no row)" then return "the manual has an extra row" end
  local found, expected = parts_of(comparison.found), parts_of(comparison.expected)
  local extra, lacking = surplus(found, expected), surplus(expected, found)
  if extra == "" then return lacking == "" and "the manual has another order" or "the manual lacks " .. lacking end
  if lacking == "" then return "the manual adds " .. extra end
  return ("the manual has %s in place of %s"):format(extra, lacking)
end

return cause
