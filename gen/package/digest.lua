-- The digest that --version prints: SHA-256 of the tables as they are installed, one after another.
local c = require "emit.c"
local lists = require "support.lists"
local overlay = require "overlay.overlay"

local digest = {}

---@param text string
---@return string
local function sha256(text)
  local path = os.tmpname()
  local file = assert(io.open(path, "wb"))
  assert(file:write(text))
  assert(file:close())
  local pipe <close> = assert(io.popen("sha256sum <" .. path))
  local printed = pipe:read("a")
  os.remove(path)
  return assert(printed:match("^%x+"), "sha256sum failed")
end

---@param directory string
---@return string
function digest.source(directory)
  local texts = overlay.open(directory):texts()
  local text = table.concat(lists.map(lists.sorted_keys(texts), function(name) return texts[name] end))
  return c.file("tables/", {
    '#include "target/catalog.h"\n', ("const char tables_digest[] = %s;\n"):format(c.string(sha256(text))),
  })
end

return digest
