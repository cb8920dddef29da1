-- The levels of caches.csv as an SVG picture. The first copy of each level is the running wavefront's own.
local lists = require "support.lists"
local markdown = require "pages.markdown"

local picture = {}

local WIDTH, ROW, BOX, GAP, LDS_WIDTH = 520, 102, 84, 10, 110

local escape = markdown.escape_html

---@param level { level: string, name: string, meaning?: string }
---@param x number
---@param y integer
---@param width number
---@param is_own boolean it lies on the path of the wavefront that runs the sequence
---@return string
local function box(level, x, y, width, is_own)
  local middle = x + width / 2
  return ('<g class="%s"%s><title>%s</title><rect x="%g" y="%d" width="%g" height="%d" rx="6"/>'
    .. '<text x="%g" y="%d">%s</text>%s</g>'):format(is_own and "own" or "other",
    is_own and (' data-level="%s"'):format(level.level) or "", escape(level.meaning or level.name),
    x, y, width, BOX, middle, y + 20, escape(level.name),
    is_own and ('<text class="mark" x="%g" y="%d"/>'):rep(4):format(middle, y + 35, middle, y + 49, middle, y + 63,
      middle, y + 77) or "")
end

---@param x number
---@param y integer
---@return string
local function link(x, y)
  return ('<path d="M%g %dv%d"/>'):format(x, y + BOX, ROW - BOX)
end

---@param rows Row[] of one instruction set, nearest first
---@return string
function picture.svg(rows)
  local lds = lists.find(rows, function(row) return row.level == "lds" end)
  ---@type table[]
  local levels = lists.filter(rows, function(row) return row ~= lds end)
  levels[#levels + 1] = { level = "memory", name = "Memory", drawn = 1 }
  table.insert(levels, 1, { level = "wavefront", name = "Wavefronts", drawn = levels[1].drawn })
  local left, parts = lds and LDS_WIDTH + 2 * GAP or 0, {}
  for index, level in ipairs(levels) do
    local pitch, y = (WIDTH + GAP) / level.drawn, (index - 1) * ROW + 1
    for copy = 1, level.drawn do
      local x = left + (copy - 1) * pitch + 1
      parts[#parts + 1] = box(level, x, y, pitch - GAP, copy == 1)
      parts[#parts + 1] = index < #levels and link(x + (pitch - GAP) / 2, y) or nil
    end
  end
  if lds then
    lists.append(parts, { box(lds, 1, 1, LDS_WIDTH, true),
      ('<path d="M%d %dh%d"/>'):format(LDS_WIDTH + 1, BOX // 2, 2 * GAP) })
  end
  return ('<svg viewBox="0 0 %d %d" role="img" aria-label="Cache levels">%s</svg>'):format(
    left + WIDTH + 2, (#levels - 1) * ROW + BOX + 2, table.concat(parts))
end

return picture
