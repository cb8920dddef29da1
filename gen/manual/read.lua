-- Reads the code-sequence tables out of a copy of AMDGPUUsage.rst.
local code_cell = require "manual.code_cell"
local condition = require "model.condition"
local files = require "support.files"
local lists = require "support.lists"
local phrases = require "manual.phrases"
local schema = require "load.schema"
local simple_table = require "manual.simple_table"

---@class ManualFamily
---@field place string
---@field entries Entry[]
---@field scope_bits ScopeBits[]

local manual = {}

manual.TITLE_START = "AMDHSA Memory Model Code Sequences "
manual.SCOPES_TITLE_END = " - Instruction Scopes"

---@param cell CellLine[]
---@return string[] words empty for *any* and *none*
local function listed_words(cell)
  return lists.filter(lists.words(simple_table.text(cell)), function(word)
    return word ~= "-" and word ~= "*any*" and word ~= "*none*"
  end)
end

---@param row TableRow
---@param loaded Tables
---@return Entry? entry without its items, string? cause
local function read_selector(row, loaded)
  local instruction = simple_table.text(row.cells[1])
  local entry = {
    operation = instruction:gsub(" atomic$", ""), ordering = listed_words(row.cells[2])[1] or "none",
    scopes = listed_words(row.cells[3]), spaces = listed_words(row.cells[4]),
  }
  local is_plain = instruction == "load" or instruction == "store"
  if not lists.index_of(schema.OPERATIONS, entry.operation) or not lists.index_of(schema.ORDERINGS, entry.ordering)
    or is_plain ~= (entry.ordering == "none") or #listed_words(row.cells[2]) > 1 then
    return nil, ("cannot understand the operation '%s %s'"):format(instruction, simple_table.text(row.cells[2]))
  end
  for _, axis in ipairs { "scopes", "spaces" } do
    local unknown = lists.find(entry[axis], function(word) return not loaded.by_key[axis][word] end)
    if unknown then return nil, ("'%s' is not in %s.csv"):format(unknown, axis) end
  end
  return entry
end

---@param found SimpleTable
---@param loaded Tables
---@param context CellContext
---@return Entry[]
local function read_entries(found, loaded, context)
  if #found.header ~= 5 then return context.report(found.line, "the table should have five columns") or {} end
  return lists.map(found.rows, function(row)
    local entry, cause = read_selector(row, loaded)
    if not entry then return context.report(row.line, cause --[[@as string]]) end
    entry.place = context.path .. ":" .. row.line
    entry.items = code_cell.read(row.cells[5], lists.with(context, { operation = entry.operation }))
    return entry
  end)
end

---@param name string as the table of instruction scopes spells it
---@return string scope, Condition when
local function read_syncscope(name)
  local scope = name:gsub("%-?one%-as$", "")
  return (scope == "" or scope == "*none*") and "system" or scope, condition.of(scope == name and "!opencl" or "opencl")
end

---@param found SimpleTable
---@param loaded Tables
---@param context CellContext
---@return ScopeBits[]
local function read_scope_bits(found, loaded, context)
  local scope_bits = {}
  for column = 2, #found.header do
    local mode = found.header[column] == "ISA" and condition.ALWAYS or phrases.case_heading(found.header[column]:lower())
    if not mode then context.report(found.line, "cannot understand the column '" .. found.header[column] .. "'") end
    for _, row in ipairs(mode and found.rows or {}) do
      local bits = simple_table.text(row.cells[column]):lower():gsub("`", ""):gsub("%*none%*", ""):gsub("%[%d+%]_", "")
      for name in simple_table.text(row.cells[1]):gmatch("[^%s,]+") do
        local scope, when = read_syncscope(name)
        if not loaded.by_key.scopes[scope] then context.report(row.line, "'" .. name .. "' is not in scopes.csv") end
        table.insert(scope_bits, {
          scopes = { scope }, when = condition.both(when, mode), bits = lists.words(bits),
          place = context.path .. ":" .. row.line,
        })
      end
    end
  end
  return scope_bits
end

---@param loaded Tables
---@param title string
---@return Row?
local function family_titled(loaded, title)
  return (lists.find(loaded.families, function(family)
    return ("/%s/%s/"):format(family.title, family.former_titles or ""):find("/" .. title .. "/", 1, true)
  end))
end

---Whatever it cannot understand becomes a problem.
---@param path string
---@param loaded Tables
---@param problems Problems
---@return table<string, ManualFamily>? by_family nil when the file cannot be read
function manual.read(path, loaded, problems)
  local text, cause = files.read(path)
  if not text then return problems:add(path, "cannot be read: %s", cause) end
  local lines, cache_actions, by_family = {}, {}, {}
  for line in (text .. "\n"):gmatch("([^\n]*)\n") do lines[#lines + 1] = line end
  for _, row in ipairs(loaded["cache-operations"]) do cache_actions[row.mnemonic] = row.actions[1] end
  local report = function(line, why) problems:add(path .. ":" .. line, "%s", why) end

  local found_tables = simple_table.find_all(lines, manual.TITLE_START, report)
  for _, found in ipairs(found_tables) do
    local family = family_titled(loaded, found.title)
    local scopes = lists.find(found_tables, function(other) return other.title == found.title .. manual.SCOPES_TITLE_END end)
    local context = { path = path, cache_actions = cache_actions, report = report, scopes_label = scopes and scopes.label }
    if family and by_family[family.family] then
      report(found.line, "a second table for " .. family.title)
    elseif family then
      by_family[family.family] = {
        place = path .. ":" .. found.line, entries = read_entries(found, loaded, context),
        scope_bits = scopes and read_scope_bits(scopes, loaded, context) or {},
      }
    elseif found.title:sub(-#manual.SCOPES_TITLE_END) ~= manual.SCOPES_TITLE_END then
      report(found.line, "'" .. found.title .. "' is not in families.csv")
    end
  end
  return by_family
end

return manual
