-- format.csv: the format of a folder of tables, and the revision that a copy was taken from.
local grid = require "load.grid"
local lfs = require "lfs"

local marker = { NAME = "format.csv" }

---@class Marker
---@field format integer
---@field revision? integer an overlay has none
---@field place? string none when the folder is unmarked

---@param folder string
---@param problems Problems
---@return Marker
function marker.read(folder, problems)
  local path = folder .. "/" .. marker.NAME
  local file = lfs.symlinkattributes(path) and grid.read(path, { required = { "format" }, free_text = {} }, problems)
  if not file then return { format = 1 } end
  local line = file.lines[1] or { cells = { format = "" }, place = path .. ":1" }
  if file.lines[2] then problems:add(file.lines[2].place, "there must be one row only") end
  local function number(column)
    local value = math.tointeger(tonumber(line.cells[column]))
    if value and value >= 1 then return value end
    problems:add(line.place, "column '%s' holds '%s': a whole number from 1 is expected", column, line.cells[column])
  end
  local has_revision = (line.cells.revision or "") ~= ""
  return { format = number("format") or 1, revision = has_revision and number("revision") or nil, place = line.place }
end

---@param format integer
---@param revision? integer
---@return string
function marker.text(format, revision)
  if not revision then
    return ("# This folder holds edits to fenceline's tables: see docs/extending.md.\nformat\n%d\n"):format(format)
  end
  return "# Written by ./build.sh record. Leave it as it is in a copy: it tells your edits from later changes to these "
    .. "tables.\n# format: the layout of the files and their columns. revision: their rows.\n"
    .. ("format,revision\n%d,%d\n"):format(format, revision)
end

return marker
