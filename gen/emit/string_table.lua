-- Gathers the strings that generated data holds by offset. See verifier/target/string_table.h.
local c = require "emit.c"

local string_table = {}

local literals, offsets, size = { '"\\0"' }, {}, 1

---@param text? string
---@return string? id a StringId, with the start of its text for the reader
function string_table.id(text)
  if not text then return nil end
  if not offsets[text] then
    offsets[text], size = size, size + #text + 1
    literals[#literals + 1] = c.string(text) .. ' "\\0"'
  end
  return offsets[text] .. " " .. c.comment(text:sub(1, 60))
end

---For after every other source.
---@return string
function string_table.source()
  return c.file("tables/", {
    '#include "target/string_table.h"\n', "const char string_table[] =", table.concat(literals, "\n") .. ";\n",
  })
end

return string_table
