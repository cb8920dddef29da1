-- The tables that say what a name in IR or in assembly means, in the shape of verifier/ir/names.h.
local c = require "emit.c"
local rows = require "emit.rows"

local names = {}

---Each table, and its column of meanings.
local TABLES = {
  { "intrinsics", "does" }, { "pointers", "space" }, { "access-widths", "bytes" }, { "updates", "update" },
  { "conditions", "computes" }, { "ir-names", "is" }, { "virtual/calls", "does" },
  { "virtual/widths", "factor" },
}

---@param built Model
---@return string
function names.source(built)
  local parts = { '#include "ir/names.h"\n' }
  for _, entry in ipairs(TABLES) do
    local name, column = table.unpack(entry)
    local items = rows.structs(built.tables[name], function(row)
      return { "meaning", c.string(tostring(row[column])), "patterns", c.string(table.concat(row.names, " ")) }
    end)
    items[#items + 1] = "{0}"
    parts[#parts + 1] = c.array(("const NameRow %s_table"):format(c.identifier((name:gsub("/", "-")))), items)
  end
  return c.file("tables/", parts)
end

return names
