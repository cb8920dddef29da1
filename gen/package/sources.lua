-- The files of a folder as they are installed and digested: by sorted name, with no BOM and no CR.
local files = require "support.files"
local lfs = require "lfs"

local sources = {}

---@param folder string
---@param inside string empty, or ending in a slash
---@param names string[]
local function add_names(folder, inside, names)
  for name in lfs.dir(folder .. "/" .. inside) do
    -- Editors and spreadsheets keep their locks in .~name and ~$name.
    local mode = not name:find("^[.~]") and lfs.attributes(folder .. "/" .. inside .. name, "mode")
    if mode == "directory" then add_names(folder, inside .. name .. "/", names) end
    if mode == "file" then table.insert(names, inside .. name) end
  end
end

---@param folder string
---@param extension string
---@return { name: string, text: string }[]
function sources.read(folder, extension)
  local names, found = {}, {}
  add_names(folder, "", names)
  table.sort(names)
  for _, name in ipairs(names) do
    if name:match("%.(%w+)$") == extension then
      table.insert(found, { name = name, text = assert(files.read(folder .. "/" .. name)) })
    end
  end
  return found
end

return sources
