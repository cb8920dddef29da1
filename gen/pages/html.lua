-- The one self-contained page: reference.html with its style, its script, and the resolved model as its data.
local cjson = require "cjson"
local files = require "support.files"
local lists = require "support.lists"
local lookup = require "pages.lookup"
local markdown = require "pages.markdown"
local spaces = require "pages.spaces"

local html = {}

---cjson gives an object's keys in any order, and cannot tell an empty list from an empty object.
---@param value any
---@return string
local function json(value)
  if math.type(value) then return tostring(value) end
  if type(value) ~= "table" then return (cjson.encode(value):gsub("<", "\\u003c")) end
  if #value > 0 or not next(value) then return "[" .. table.concat(lists.map(value, json), ",") .. "]" end
  return "{" .. table.concat(lists.map(lists.sorted_keys(value), function(key)
    return json(key) .. ":" .. json(value[key])
  end), ",") .. "}"
end

---@param built Model
---@return string
function html.page(built)
  local parts = {
    DATA = json(lookup.data(built, json)), SPACES = markdown.html { table.unpack(spaces.page(built), 2) },
    STYLE = assert(files.read("gen/pages/reference.css")), SCRIPT = assert(files.read("gen/pages/reference.js")),
  }
  return (assert(files.read("gen/pages/reference.html")):gsub("@(%u+)@", parts))
end

return html
