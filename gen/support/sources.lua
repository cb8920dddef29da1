-- The CSV files under a folder.
local files = require "support.files"
local lfs = require "lfs"

local sources = {}

---@param folder string
---@param inside string empty, or ending in a slash
---@param names string[]
---@param above table<string, true> the folders being listed, to which a link may lead back
local function add_names(folder, inside, names, above)
  local attributes = assert(lfs.attributes(folder .. "/" .. inside))
  local identity = attributes.dev .. ":" .. attributes.ino
  if above[identity] then return end
  above[identity] = true
  for name in lfs.dir(folder .. "/" .. inside) do
    -- Editors and spreadsheets keep their locks in .~name and ~$name.
    if not name:find("^[.~]") then
      if lfs.attributes(folder .. "/" .. inside .. name, "mode") == "directory" then
        add_names(folder, inside .. name .. "/", names, above)
      elseif name:lower():find("%.csv$") then
        table.insert(names, inside .. name)
      end
    end
  end
  above[identity] = nil
end

---@param folder string
---@return string[] names sorted
function sources.names(folder)
  local names = {}
  add_names(folder, "", names, {})
  table.sort(names)
  return names
end

---@param folder string
---@return table<string, string> texts by name, with no BOM and no CR
function sources.read(folder)
  local texts = {}
  for _, name in ipairs(sources.names(folder)) do texts[name] = assert(files.read(folder .. "/" .. name)) end
  return texts
end

return sources
