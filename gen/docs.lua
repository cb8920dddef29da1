-- Writes the reference pages.
-- usage: docs.lua TABLES SPEC BUILD
local Problems = require "support.problems"
local barriers = require "pages.barriers"
local errata = require "pages.errata"
local files = require "support.files"
local hardware = require "pages.hardware"
local html = require "pages.html"
local lfs = require "lfs"
local lists = require "support.lists"
local model = require "model.model"
local overlay = require "overlay.overlay"
local rst = require "pages.rst"
local rules = require "pages.rules"
local sequences = require "pages.sequences"
local spaces = require "pages.spaces"
local virtual = require "virtual.page"

local BANNER = "Generated from the tables by ./build.sh docs. Do not edit."

---@param blocks string[]
---@return string
local function markdown_page(blocks)
  return ("<!-- %s -->\n%s\n"):format(BANNER, table.concat(blocks, "\n\n"))
end

---The pages of families that the tables no longer have. Files without our banner are someone else's.
---@param folder string
---@param pages table<string, string>
local function remove_stale(folder, pages)
  for name in lfs.dir(folder) do
    local path = folder .. "/" .. name
    if not pages[path] and (files.read(path) or ""):find(BANNER, 1, true) then assert(os.remove(path)) end
  end
end

overlay.open(arg[1]):print_notes()
local built, spec, problems = model.load(arg[1]), arg[2], Problems.new()
rules.check(built.tables, problems)
problems:stop_if_any()
local pages = {
  [spec .. "/code-sequences.rst"] = rst.page(built, BANNER),
  [spec .. "/cache-policies.md"] = markdown_page(hardware.cache_policies(built)),
  [spec .. "/processors.md"] = markdown_page(hardware.processors(built)),
  [spec .. "/address-spaces.md"] = markdown_page(spaces.page(built)),
  [spec .. "/barriers.md"] = markdown_page(barriers.page(built)),
  [spec .. "/errata.md"] = markdown_page(errata.page(built)),
  [spec .. "/rules.md"] = markdown_page(rules.page(built.tables)),
  [arg[3] .. "/reference.html"] = html.page(built),
}
for _, family in ipairs(built.families) do
  pages[("%s/families/%s.md"):format(spec, family.name)] = markdown_page(sequences.page(family, built.tables))
end
for _, isa in ipairs(built.virtual) do
  pages[("%s/families/%s.md"):format(spec, isa.name)] = markdown_page(virtual.blocks(isa, built.tables))
end
for _, path in ipairs(lists.sorted_keys(pages)) do
  local written, cause = pcall(files.write, path, pages[path])
  if not written then problems:add(path, "cannot be written:%s", tostring(cause):match("[^:]*$")) end
  problems:stop_if_any()
end
remove_stale(spec .. "/families", pages)
print(("wrote %s/ and %s/reference.html"):format(spec, arg[3]))
