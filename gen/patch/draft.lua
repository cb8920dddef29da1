-- A copy of the manual under change, and its unified diff. Line ends and a byte-order mark stay as they are.
local lists = require "support.lists"

---@class Draft
---@field original string every byte
---@field lines string[] without their ends
---@field private raw string[] the same, as the file has them
---@field private ending string of new lines
---@field private pending { first: integer, last: integer, lines: string[], order: integer }[]
local Draft = {}
Draft.__index = Draft

-- A patch this short is worth some of its context.
local SHORT_PATCH = 12

---@param raw string
---@return string
local function bare(raw)
  return (raw:gsub("^\239\187\191", ""):match("^.*%S") or "")
end

---@param bytes string
---@return Draft
function Draft.new(bytes)
  local raw = {}
  for line in bytes:gmatch("[^\n]*\n?") do raw[#raw + 1] = line ~= "" and line or nil end
  return setmetatable({
    original = bytes, raw = raw, lines = lists.map(raw, bare), ending = bytes:match("\r?\n") or "\n", pending = {},
  }, Draft)
end

---Line numbers hold until `commit`. To insert before `first`, give `first - 1` as `last`.
---@param first integer
---@param last integer
---@param lines string[]
function Draft:replace(first, last, lines)
  local from, to = 1, #lines
  while first <= last and from <= to and self.lines[first] == lines[from] do first, from = first + 1, from + 1 end
  while first <= last and from <= to and self.lines[last] == lines[to] do last, to = last - 1, to - 1 end
  if first > last and from > to then return end
  table.insert(self.pending,
    { first = first, last = last, lines = table.move(lines, from, to, 1, {}), order = #self.pending })
end

---@return boolean changed
function Draft:commit()
  if not self.pending[1] then return false end
  table.sort(self.pending, function(a, b)
    return a.first < b.first or a.first == b.first and (a.last < b.last or a.last == b.last and a.order < b.order)
  end)
  local raw, lines, next_line = {}, {}, 1
  ---@param last integer
  local function keep_until(last)
    table.move(self.raw, next_line, last, #raw + 1, raw)
    table.move(self.lines, next_line, last, #lines + 1, lines)
  end
  for _, change in ipairs(self.pending) do
    keep_until(change.first - 1)
    local as_it_was = {}
    for number = change.first, change.last do as_it_was[self.lines[number]] = self.raw[number] end
    for _, line in ipairs(change.lines) do
      raw[#raw + 1], lines[#lines + 1] = as_it_was[line] or line .. self.ending, line
    end
    next_line = change.last + 1
  end
  keep_until(#self.raw)
  for number = 1, #raw - 1 do raw[number] = raw[number]:byte(-1) == 10 and raw[number] or raw[number] .. self.ending end
  self.raw, self.lines, self.pending = raw, lines, {}
  return true
end

---@return string
function Draft:text()
  return table.concat(self.lines, "\n") .. "\n"
end

---@param bytes string
---@return { path: string }
local function temporary(bytes)
  local path = os.tmpname()
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(bytes))
  return setmetatable({ path = path }, { __close = function() os.remove(path) end })
end

---@param name string what the headers call the file
---@return string? diff nil if the program `diff` fails
function Draft:diff(name)
  local before <close> = temporary(self.original)
  local after <close> = temporary(table.concat(self.raw))
  local hunks = {}
  for context = 3, 1, -1 do
    local pipe = assert(io.popen(("LC_ALL=C diff -U%d %s %s"):format(context, before.path, after.path)))
    local output = pipe:read("a")
    local _, _, status = pipe:close()
    if status ~= 1 then return status == 0 and "" or nil end
    hunks[context] = output:match("\n(@@.*)")
    if select(2, output:gsub("\n", "")) <= SHORT_PATCH then hunks[3] = hunks[context] break end
  end
  local tab = name:find(" ") and "\t" or "" -- which tells `patch` where the name ends
  return ("--- a/%s%s\n+++ b/%s%s\n"):format(name, tab, name, tab) .. hunks[3]
end

return Draft
