-- Folders of tables as users keep them, and a small release history to hold them against.
local lfs = require "lfs"
local lists = require "support.lists"
local tap = require "tap"

local stored = {}

-- Makes the folder hold these files too. `false` deletes one.
function stored.write(folder, texts)
  tap.run { "mkdir", "-p", folder }
  for name, text in pairs(texts) do
    local path = folder .. "/" .. name
    if name:find("/") then tap.run { "mkdir", "-p", path:match("^(.*)/") } end
    if text then tap.write(path, text) else assert(os.remove(path)) end
  end
  return folder
end

function stored.replace(text, old, new)
  local first, last = text:find(old, 1, true)
  return text:sub(1, assert(first, old) - 1) .. new .. text:sub(last + 1)
end

-- Every file with its text, to compare a folder with itself later.
function stored.snapshot(folder)
  return tap.run(("cd %s && find . -type f | LC_ALL=C sort | xargs -d '\\n' tail -vn +1"):format(tap.quote(folder))).out
end

-- Prints the rows of one table as a folder gives it, with no comment and no header.
local PRINT = [[
  local text = require("overlay.overlay").open(arg[1]):texts()[ arg[2] ]
  io.write((("\n" .. text):gsub("\n#[^\n]*", ""):gsub("^\n[^\n]*\n", "")))
]]

local Checkout = {}
Checkout.__index = Checkout

-- A checkout with today's scripts whose first release had these tables.
function stored.checkout(name, texts)
  local self = setmetatable({ top = tap.absolute(tap.scratch(name)), steps = "format,change,tables,column,value\n" },
    Checkout)
  stored.write(self.top .. "/tables", texts)
  tap.run { "mkdir", "-p", self.top .. "/gen/overlay/history" }
  tap.run(lists.append({ "tar", "-czf", self.top .. "/gen/overlay/history/1.tar.gz", "-C", self.top .. "/tables" },
    lists.sorted_keys(texts)))
  tap.write(self.top .. "/print.lua", PRINT)
  self:change({ ["format.csv"] = "format,revision\n2,2\n" }, "2,add-table,format.csv,,\n")
  return self
end

function Checkout:change(texts, steps)
  self.steps = self.steps .. (steps or "")
  tap.write(self.top .. "/gen/overlay/layout.csv", self.steps)
  stored.write(self.top .. "/tables", texts)
end

function Checkout:lua(...)
  local words = lists.map({ ... }, function(word) return tap.quote(word) end)
  return tap.run(("cd %s && LUA_PATH=%s LUA_CPATH=%s lua5.4 %s"):format(tap.quote(self.top),
    tap.quote(lfs.currentdir() .. "/gen/?.lua;;"), tap.quote(tap.absolute(tap.BUILD) .. "/lua/?.so;;"),
    table.concat(words, " ")))
end

function Checkout:run(script, ...)
  return self:lua(tap.absolute("gen/" .. script .. ".lua"), ...)
end

-- The rows of one table, or why there are none.
function Checkout:rows(folder, name)
  local result = self:lua("print.lua", folder, name)
  return result.status == 0 and result.out or ("exit %d: %s"):format(result.status, result.err)
end

function Checkout:folder(name, texts)
  stored.write(self.top .. "/" .. name, texts)
  return name
end

return stored
