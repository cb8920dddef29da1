-- The digest that --version prints: SHA-256 of the tables, one after another.
local c = require "emit.c"
local lists = require "support.lists"
local sources = require "package.sources"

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
  local text = table.concat(lists.pluck(sources.read(directory, "csv"), "text"))
  return c.file("tables/", {
    '#include "model/catalog.h"\n', ("const char tables_digest[] = %s;\n"):format(c.string(sha256(text))),
  })
end

return digest
