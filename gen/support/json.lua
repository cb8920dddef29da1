-- JSON that is the same on every run. cjson gives an object's keys in any order, and cannot tell an empty list from an
-- empty object.
local cjson = require "cjson"
local lists = require "support.lists"

local json = {}

---It has no "<", so it may stand inside a page's script.
---@param value any
---@return string
function json.encode(value)
  if math.type(value) then return tostring(value) end
  if type(value) ~= "table" then return (cjson.encode(value):gsub("<", "\\u003c")) end
  if #value > 0 or not next(value) then return "[" .. table.concat(lists.map(value, json.encode), ",") .. "]" end
  return "{" .. table.concat(lists.map(lists.sorted_keys(value), function(key)
    return json.encode(key) .. ":" .. json.encode(value[key])
  end), ",") .. "}"
end

return json
