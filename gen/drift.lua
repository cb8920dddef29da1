-- Compares a copy of AMDGPUUsage.rst with the tables. Exits 0 when they agree, 1 when they differ, 2 on bad input.
-- usage: drift.lua TABLES FILE [EDITION]
local compare = require "drift.compare"
local files = require "support.files"
local layout = require "manual.layout"
local lfs = require "lfs"
local lists = require "support.lists"
local model = require "model.model"
local overlay = require "overlay.overlay"
local report = require "drift.report"
local tables = require "load.tables"

-- The manual has about 1.3 MB.
local MOST_BYTES = 16 << 20

---@param format string
---@param ... any
local function refuse(format, ...)
  io.stderr:write(format:format(...), "\n")
  os.exit(2)
end

---@param path string
---@return string
local function read_copy(path)
  local size = lfs.attributes(path, "size")
  if lfs.attributes(path, "mode") == "char device" then refuse("%s: is a device, not a file", path) end
  if size and size > MOST_BYTES then
    refuse("%s: is larger than %d MB, so it is no copy of the manual", path, MOST_BYTES >> 20)
  end
  local text, cause = files.read(path)
  if not text then refuse("%s: cannot be read: %s", path, cause) end
  ---@cast text string
  if text:find("\0", 1, true) then refuse("%s: is not UTF-8 text; unpack or convert it first", path) end
  if not text:find("table::%s*" .. layout.TITLE_START) then
    refuse("%s: has no table '%s...', so it is no copy of AMDGPUUsage.rst", path, layout.TITLE_START)
  end
  return text
end

overlay.open(arg[1]):print_notes()
local path, wanted = arg[2], arg[3]
local text, built = read_copy(path), model.load(arg[1])
local editions = built.tables.editions
local edition = built.tables.by_key.editions[(wanted or editions[#editions].edition):lower()]
if not edition then
  refuse("unknown edition '%s'; the choices are: %s", wanted, table.concat(lists.pluck(editions, "edition"), " "))
end
local drift = compare.manual(built, edition, text, path)
io.write(report.text(drift, built.tables, text, path))
if compare.agrees(drift) then os.exit(0) end
local older = not wanted and lists.find(editions, function(other)
  local families = lists.filter(built.tables.families, function(row)
    return tables.in_edition(built.tables, row, other)
  end)
  return other ~= edition and #families == drift.families and compare.agrees(compare.manual(built, other, text, path))
end)
if older then io.write(("It agrees with the edition %s; name that after the file.\n"):format(older.edition)) end
os.exit(1)
