-- The arguments of `drift` and `patch`: a copy of the manual and an edition. Each exits with 2 on a bad one.
local files = require "support.files"
local layout = require "manual.layout"
local lfs = require "lfs"
local lists = require "support.lists"

local copy = {}

-- The manual has about 1.3 MB.
local MOST_BYTES = 16 << 20

---@param format string
---@param ... any
function copy.refuse(format, ...)
  io.stderr:write(format:format(...), "\n")
  os.exit(2)
end

---@param text string
---@return boolean
function copy.has_list_tables(text)
  return text:find("{list%-table}%s*" .. layout.TITLE_START) ~= nil
end

---@param path string
---@return string text, string bytes
function copy.read(path)
  local size = lfs.attributes(path, "size")
  if lfs.attributes(path, "mode") == "char device" then copy.refuse("%s: is a device, not a file", path) end
  if size and size > MOST_BYTES then
    copy.refuse("%s: is larger than %d MB, so it is no copy of the manual", path, MOST_BYTES >> 20)
  end
  local bytes, cause = files.read_bytes(path)
  if not bytes then copy.refuse("%s: cannot be read: %s", path, cause) end
  ---@cast bytes string
  if bytes:find("\0", 1, true) then copy.refuse("%s: is not UTF-8 text; unpack or convert it first", path) end
  if not bytes:find("table::%s*" .. layout.TITLE_START) and not copy.has_list_tables(bytes) then
    copy.refuse("%s: has no table '%s...', so it is no copy of AMDGPUUsage.rst", path, layout.TITLE_START)
  end
  return files.as_text(bytes), bytes
end

---@param loaded Tables
---@param name string
---@return Row
function copy.edition(loaded, name)
  local edition = loaded.by_key.editions[name:lower()]
  if not edition then
    copy.refuse("unknown edition '%s'; the choices are: %s", name,
      table.concat(lists.pluck(loaded.editions, "edition"), " "))
  end
  return edition
end

return copy
