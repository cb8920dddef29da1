-- The tables of every recorded revision. history/N.tar.gz holds the files that revision N changed; 1 is release 0.1.0.
local layout = require "overlay.layout"
local lfs = require "lfs"
local lists = require "support.lists"
local sources = require "support.sources"

local history = {}

---@class Recorded one file of one revision
---@field revision integer
---@field name string as it was then
---@field text string

---@param revision integer
---@return string
function history.archive(revision)
  return ("gen/overlay/history/%d.tar.gz"):format(revision)
end

---@return integer
function history.newest()
  local revision = 1
  while lfs.attributes(history.archive(revision + 1)) do revision = revision + 1 end
  return revision
end

---@param revision integer
---@return table<string, string>
local function unpack_archive(revision)
  local archive = history.archive(revision)
  local pipe <close> = assert(io.popen(('d=$(mktemp -d) && tar -xzf %s -C "$d" && echo "$d"'):format(archive)))
  local folder = pipe:read("l")
  if not folder then
    io.stderr:write(archive, ": cannot be unpacked; that takes tar, gzip and a temporary folder\n")
    os.exit(2)
  end
  local texts = sources.read(folder)
  os.execute(("rm -r '%s'"):format(folder:gsub("'", "'\\''")))
  return texts
end

local by_table ---@type table<string, Recorded[]>

---@return table<string, Recorded[]> by_table by today's name, newest first
function history.all()
  if by_table then return by_table end
  local all = {}
  for revision = history.newest(), 1, -1 do
    for name, text in pairs(unpack_archive(revision)) do
      table.insert(all, { revision = revision, name = name, text = text })
    end
  end
  by_table = select(2, lists.group(all, function(recorded) return layout.fate(recorded.name).name end))
  return by_table
end

return history
