-- The pieces of Markdown that the pages share.
local lists = require "support.lists"
local re = require "re"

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

---@param text string
---@return string text for HTML or SVG
function markdown.escape_html(text)
  return (text:gsub("[&<>\"']", function(character) return ("&#%d;"):format(character:byte()) end))
end

local inline = re.compile([[
  inline  <- {~ piece* ~}
  piece   <- ('\' {.}) -> escape / ({:fence: '`'+ :} {(!=fence .)*} =fence) -> code
           / ('**' {[^*]+} '**') -> '<b>%1</b>' / ('*' {[^*]+} '*') -> '<i>%1</i>' / {.} -> escape
]], {
  escape = markdown.escape_html,
  code = function(text) return "<code>" .. markdown.escape_html((text:gsub("\\|", "|"))) .. "</code>" end,
})

---@param block string
---@return string
local function table_html(block)
  local rows = {}
  for line in block:gsub("\n|%-[-|]*", "", 1):gmatch("| ([^\n]*) |") do
    local tag, cells = rows[1] and "td" or "th", {}
    for cell in (line .. " | "):gmatch("(.-) | ") do
      cells[#cells + 1] = ("<%s>%s</%s>"):format(tag, inline:match(cell), tag)
    end
    rows[#rows + 1] = "<tr>" .. table.concat(cells) .. "</tr>"
  end
  return '<div class="wide"><table>' .. table.concat(rows, "\n") .. "</table></div>"
end

---Reads back what this file writes: headings, tables and paragraphs, with no links.
---@param blocks string[]
---@return string
function markdown.html(blocks)
  return table.concat(lists.map(blocks, function(block)
    local heading = block:match("^#+ (.*)")
    return block:find("^| ") and table_html(block) or (heading and "<h2>%s</h2>" or "<p>%s</p>"):format(
      inline:match(heading or block))
  end), "\n")
end

return markdown
