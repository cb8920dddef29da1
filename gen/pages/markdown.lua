-- The pieces of Markdown that the pages share.
local lists = require "support.lists"

local markdown = {}

---Words with an underscore are names from code. Everything else stays text.
---@param text? string
---@return string
function markdown.text(text)
  return ((text or ""):gsub("[%w_]*.?", function(piece)
    local word, after = piece:match("^([%w_]*)(.?)")
    return (word:find("_") and "`" .. word .. "`" or word) .. after:gsub("[\\`*|<>%[%]&#~]", "\\%0")
  end))
end

---@param text string
---@return string
function markdown.code(text)
  if not text:find("`") then return "`" .. text .. "`" end
  local fence = "``"
  while text:find(fence, 1, true) do fence = fence .. "`" end
  return ("%s %s %s"):format(fence, text, fence)
end

---@param lines string[]
---@return string
function markdown.listing(lines)
  return "    " .. table.concat(lines, "\n    ")
end

---@param words string[]
---@param otherwise? string
---@return string
function markdown.list(words, otherwise)
  return #words > 0 and table.concat(words, ", ") or otherwise or ""
end

---@param rows string[][] marked up, the heading first
---@return string
function markdown.table(rows)
  local lines = lists.map(rows, function(cells)
    return "| " .. table.concat(lists.map(cells, function(cell) return (cell:gsub("\\?|", "\\|")) end), " | ") .. " |"
  end)
  table.insert(lines, 2, ("|---"):rep(#rows[1]) .. "|")
  return table.concat(lines, "\n")
end

---@generic T
---@param heading string[]
---@param rows T[]
---@param cells_of fun(row: T): string[]? marked up; nil leaves the row out
---@return string
function markdown.table_of(heading, rows, cells_of)
  return markdown.table(lists.append({ heading }, lists.map(rows, cells_of)))
end

---@param editions Row[] in order, with no gap
---@return string
function markdown.editions(editions)
  local first, last = editions[1].edition, editions[#editions].edition
  return first == last and first or first .. " to " .. last
end

return markdown
