-- Follows the names of tables and columns through layout.csv, from any earlier format to today's.
local Problems = require "support.problems"
local grid = require "load.grid"
local lists = require "support.lists"

local layout = { PATH = "gen/overlay/layout.csv" }

---@class Fate what the steps make of one table
---@field name string today's, or its last
---@field added? boolean
---@field dropped? string what to do in its place
---@field renamed table<string, string> today's name of a column, by each earlier one
---@field defaults table<string, string> by added column
---@field dropped_columns table<string, string> what to do in the place of each

---@type table<string, fun(fate: Fate, column: string, value: string)>
local CHANGES = {
  ["add-table"] = function(fate) fate.added = true end,
  ["drop-table"] = function(fate, _, value) fate.dropped = value end,
  ["move-table"] = function(fate, _, value)
    fate.name = value:find("/$") and value .. fate.name:match("[^/]*$") or value
  end,
  ["add-column"] = function(fate, column, value) fate.defaults[column] = value end,
  ["drop-column"] = function(fate, column, value) fate.dropped_columns[column] = value end,
  ["rename-column"] = function(fate, column, value)
    for earlier, later in pairs(fate.renamed) do fate.renamed[earlier] = later == column and value or later end
    fate.renamed[column] = value
    fate.defaults[value], fate.defaults[column] = fate.defaults[column], nil
  end,
}

local steps ---@type Line[]

---@return Line[]
local function read_steps()
  if steps then return steps end
  local problems = Problems.new()
  local shape = { required = { "format", "change", "tables", "column", "value" }, free_text = {} }
  steps = (grid.read(layout.PATH, shape, problems) or {}).lines
  for _, step in ipairs(steps or {}) do
    if step.fault then problems:add(step.place, "%s", step.fault) end
    if not step.cells.format:find("^%d+$") then problems:add(step.place, "the format must be a whole number") end
    if not CHANGES[step.cells.change] then
      problems:add(step.place, "the change must be one of: %s", table.concat(lists.sorted_keys(CHANGES), " "))
    end
  end
  problems:stop_if_any()
  return steps
end

---@param step Line
---@param name string
---@return boolean
local function concerns(step, name)
  return lists.find(lists.words(step.cells.tables), function(glob)
    return name:find("^" .. glob:gsub("%p", function(mark) return mark == "*" and "[^/]*" or "%" .. mark end) .. "$")
  end) ~= nil
end

---No name is used twice, so a step that a file has already taken finds nothing to change.
---@param name string a table's path in any format
---@return Fate
function layout.fate(name)
  local all = read_steps()
  for index = #all, 1, -1 do
    local cells = all[index].cells
    for _, earlier in ipairs(cells.change == "move-table" and lists.words(cells.tables) or {}) do
      local moved = { name = earlier:gsub("[^/]*%*[^/]*$", function() return name:match("[^/]*$") end) }
      local first = moved.name
      CHANGES["move-table"](moved, "", cells.value)
      if moved.name == name and concerns(all[index], first) then name = first end
    end
  end
  local fate = { name = name, renamed = {}, defaults = {}, dropped_columns = {} }
  for _, step in ipairs(all) do
    if concerns(step, fate.name) then CHANGES[step.cells.change](fate, step.cells.column, step.cells.value) end
  end
  return fate
end

---@return integer format the newest that a step names
function layout.format()
  local formats = lists.map(read_steps(), function(step) return tonumber(step.cells.format) end)
  return math.max(table.unpack(formats)) --[[@as integer]]
end

return layout
