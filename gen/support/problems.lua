-- Collects what is wrong with the input, so that one run reports all of it.

---@class Problems
---@field messages string[]
---@field private seen table<string, true>
local Problems = {}
Problems.__index = Problems

local MOST_SHOWN = 100

---@return Problems
function Problems.new()
  return setmetatable({ messages = {}, seen = {} }, Problems)
end

---@param place string file:line
---@param format string
---@param ... any
function Problems:add(place, format, ...)
  local message = place .. ": " .. format:format(...)
  if self.seen[message] then return end
  self.seen[message] = true
  table.insert(self.messages, message)
end

---@param other Problems
function Problems:take(other)
  for _, message in ipairs(other.messages) do
    if not self.seen[message] then table.insert(self.messages, message) end
    self.seen[message] = true
  end
end

---Prints the problems and exits, if there are any.
function Problems:stop_if_any()
  if #self.messages == 0 then return end
  io.stderr:write(table.concat(self.messages, "\n", 1, math.min(#self.messages, MOST_SHOWN)), "\n")
  if #self.messages > MOST_SHOWN then
    io.stderr:write(("and %d more problems\n"):format(#self.messages - MOST_SHOWN))
  end
  os.exit(2)
end

return Problems
