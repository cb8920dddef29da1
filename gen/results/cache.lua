-- Values that are dear to make, each in a JSON file with the key that it was made under.
local cjson = require "cjson"
local files = require "support.files"

local cache = {}

---@param value any
---@return any value with nil for JSON's null
local function without_nulls(value)
  if value == cjson.null then return nil end
  if type(value) == "table" then
    for key, member in pairs(value) do value[key] = without_nulls(member) end
  end
  return math.type(value) and math.tointeger(value) or value
end

---@param text? string
---@return table? object nil when the text is missing or damaged
function cache.decode(text)
  local decoded, value = pcall(cjson.decode, text)
  return decoded and type(value) == "table" and without_nulls(value) or nil
end

---@param folder string
---@param name string any text
---@return string
function cache.path(folder, name)
  local plain = name:gsub("[^%w_.,+ -]", function(byte) return ("%%%02x"):format(byte:byte()) end):gsub(" ", "=")
  return ("%s/%s.json"):format(folder, plain)
end

---@param path string
---@param key? string with none, a value of any key will do
---@return table?
function cache.get(path, key)
  local entry = cache.decode((files.read(path)))
  return entry and (not key or entry.key == key) and entry.value or nil
end

---@param path string
---@param key string
---@param value table
function cache.put(path, key, value)
  files.write(path, cjson.encode { key = key, value = value })
end

return cache
