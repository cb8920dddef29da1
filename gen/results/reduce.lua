-- Makes a probe's source smaller, one edit at a time, for as long as it still shows its fault.
local lists = require "support.lists"

local reduce = {}

-- An empty function of LLVM IR has three lines, and none of them can go alone.
local WIDEST_CUT = 3

---@class Reduction
---@field lines string[]
---@field symbol string
---@field pinned fun(line: string): any

---@param lines string[]
---@param first integer
---@param count integer
---@return string[]
local function without(lines, first, count)
  return lists.map(lines, function(line, index) return (index < first or index >= first + count) and line or nil end)
end

---@param lines string[]
---@param symbol string
---@param edit fun(parameters: string[]): string[]
---@return string[]
local function with_parameters(lines, symbol, edit)
  return lists.map(lines, function(line)
    return (line:gsub(symbol .. "(%b())", function(list)
      local parameters = {}
      for parameter in list:sub(2, -2):gmatch("%s*([^,]+)") do table.insert(parameters, parameter) end
      return ("%s(%s)"):format(symbol, table.concat(edit(parameters), ", "))
    end, 1))
  end)
end

---@param state Reduction
---@param index integer
---@param count integer
---@return string[]?
local function cut(state, index, count)
  if index + count - 1 > #state.lines then return nil end
  local pinned = lists.find(table.move(state.lines, index, index + count - 1, 1, {}), state.pinned)
  return not pinned and without(state.lines, index, count) or nil
end

---Makes a parameter of the value that a line of LLVM IR defines. Its type is read from a use.
---@param state Reduction
---@param index integer
---@return string[]?
local function hoist(state, index)
  local name, rest = state.lines[index]:match("^%s*%%([%w_]+) = "), cut(state, index, 1)
  if not name or not rest then return nil end
  local text, use = table.concat(rest, "\n") .. "\n", " %%" .. name .. "[^%w_]"
  local kind = text:match("(i%d+ addrspace%(%d+%)%*)" .. use) or text:match("(i%d+)" .. use)
  return kind and with_parameters(rest, state.symbol, function(parameters)
    return lists.append(parameters, { kind .. " %" .. name })
  end)
end

---@param state Reduction
---@param index integer
---@return string[]
local function drop_parameter(state, index)
  return with_parameters(state.lines, state.symbol, function(parameters)
    return state.pinned(parameters[index] or "") and parameters or without(parameters, index, 1)
  end)
end

---Cheap edits come first. Each takes a position, and gives nil where it does not apply.
---@type (fun(state: Reduction, index: integer): string[]?)[]
local EDITS = { function(state, index) return cut(state, index, 1) end, hoist }
for count = 2, WIDEST_CUT do table.insert(EDITS, function(state, index) return cut(state, index, count) end) end

---@param source string
---@param symbol string the probe's, which holds no character that is special in a pattern
---@param pinned fun(line: string): any lines and parameters that must stay
---@param shows fun(source: string): any
---@return string reduced no single edit makes it shorter
function reduce.source(source, symbol, pinned, shows)
  local state, refused = { lines = {}, symbol = symbol, pinned = pinned }, {}
  for line in source:gmatch("[^\n]+") do table.insert(state.lines, line) end

  ---@param lines? string[]
  ---@return boolean taken
  local function try(lines)
    local text = lines and table.concat(lines, "\n")
    if not text or refused[text] or text == table.concat(state.lines, "\n") then return false end
    if shows(text .. "\n") then state.lines = lines else refused[text] = true end
    return not refused[text]
  end

  repeat
    local before = #state.lines
    for _, edit in ipairs(EDITS) do
      -- Backwards, so that a use goes before its definition is tried.
      for index = #state.lines, 1, -1 do try(state.lines[index] and edit(state, index)) end
    end
  until #state.lines == before
  local commas = select(2, table.concat(state.lines):gsub(",", ""))
  for index = commas + 1, 1, -1 do try(drop_parameter(state, index)) end
  try(lists.map(state.lines, function(line) return (line:gsub(symbol, "f")) end))
  return table.concat(state.lines, "\n") .. "\n"
end

return reduce
