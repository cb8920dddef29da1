-- Checks the tables of compilers against each other.
local lists = require "support.lists"
local tables = require "load.tables"

local toolchain = {}

local MOST_IN_A_MASK = 32

---The placeholders that each column of commands may hold.
local PLACEHOLDERS = {
  compilers = { helper = "compiler", list_targets = "compiler helper", feature = "feature" },
  ["compiler-inputs"] = { arguments = "triple processor" },
  ["compiler-steps"] = { command = "compiler helper input mode level file triple processor source flags" },
}

---The architecture of the processors.
---@param loaded Tables
---@return Row
function toolchain.amdgpu(loaded)
  return assert(lists.find(loaded.architectures, function(row) return row.amdgpu end))
end

---@param row Row
---@param column string
---@param allowed string[]
---@param problems Problems
function toolchain.check_placeholders(row, column, allowed, problems)
  for name in (row[column] or ""):gmatch("{([%a_]+)}") do
    if not lists.index_of(allowed, name) then
      problems:add(row.place, "column '%s' holds {%s}; it may hold: %s", column, name, table.concat(allowed, " "))
    end
  end
end

---@param command string
---@return boolean
local function has_open_quote(command)
  local quote, is_escaped
  for character in command:gmatch(".") do
    if not is_escaped and character == (quote or character:match("['\"]")) then quote = not quote and character end
    is_escaped = not is_escaped and character == "\\" and quote ~= "'"
  end
  return (quote or is_escaped) and true or false
end

---@param loaded Tables
---@param problems Problems
local function check_commands(loaded, problems)
  for _, name in ipairs(lists.sorted_keys(PLACEHOLDERS)) do
    for _, column in ipairs(lists.sorted_keys(PLACEHOLDERS[name])) do
      for _, row in ipairs(loaded[name]) do
        toolchain.check_placeholders(row, column, lists.words(PLACEHOLDERS[name][column]), problems)
        if has_open_quote(row[column] or "") then
          problems:add(row.place, "column '%s' has a quote that is not closed", column)
        end
        local compiler = loaded.by_key.compilers[row.compiler]
        if (row[column] or ""):find("{helper}", 1, true) and not compiler.helper then
          problems:add(row.place, "{helper} means nothing: %s gives no helper", compiler.place)
        end
      end
    end
  end
end

---@param loaded Tables
---@param problems Problems
function toolchain.check(loaded, problems)
  check_commands(loaded, problems)
  for _, row in ipairs(loaded.compilers) do
    if not lists.index_of(lists.pluck(loaded["compiler-steps"], "compiler"), row.compiler) then
      problems:add(row.place, "compiler-steps.csv has no row for '%s'", row.compiler)
    end
  end
  if #lists.filter(loaded.architectures, function(row) return row.amdgpu end) ~= 1 then
    problems:add(tables.place(loaded, "spaces/architectures.csv"), "exactly one architecture must be amdgpu")
  end
  for _, name in ipairs { "architectures", "languages", "notations" } do
    local extra = loaded[name][MOST_IN_A_MASK + 1]
    if extra then problems:add(extra.place, "there may be at most %d %s", MOST_IN_A_MASK, name) end
  end
end

return toolchain
