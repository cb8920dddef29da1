-- Reads the code-sequence tables out of a copy of AMDGPUUsage.rst or AMDGPUUsage.md.
local cells = require "model.cells"
local code_cell = require "manual.code_cell"
local condition = require "load.condition"
local files = require "support.files"
local layout = require "manual.layout"
local list_table = require "manual.list_table"
local lists = require "support.lists"
local phrases = require "manual.phrases"
local schema = require "load.schema"
local simple_table = require "manual.simple_table"

---@class ManualScopeBits: ScopeBits
---@field is_alias boolean the row spells out the default scope, which IR has no name for

---@class ManualFamily
---@field place string
---@field entries Entry[]
---@field scopes_place? string
---@field scope_bits ManualScopeBits[]
---@field table SimpleTable
---@field scopes_table? SimpleTable
---@field context CellContext

local manual = {}

---@param cell CellLine[]
---@param unlisted string what stands for no list in this cell
---@param known table<string, Row>
---@return string[]? words nil when it is not understood
local function listed_words(cell, unlisted, known)
  local text = simple_table.text(cell)
  if text == unlisted then return {} end
  local words = lists.filter(lists.words(text), function(word) return word ~= "-" end)
  return #words > 0 and not lists.find(words, function(word) return not known[word] end) and words or nil
end

---@param row TableRow
---@param loaded Tables
---@return table? entry without its items
---@return string? cause
local function read_selector(row, loaded)
  local instruction, ordering = simple_table.text(row.cells[1]), simple_table.text(row.cells[2])
  ---@type table<string, any>
  local entry = { operation = instruction:gsub(" atomic$", ""), ordering = ordering == "*none*" and "none" or ordering }
  if not lists.index_of(schema.OPERATIONS, entry.operation) or not lists.index_of(schema.ORDERINGS, entry.ordering)
    or instruction ~= layout.instruction(entry.operation, entry.ordering) then
    return nil, ("cannot understand the operation '%s %s'"):format(instruction, ordering)
  end
  local unlisted = layout.unlisted(entry.operation, entry.ordering)
  for index, axis in ipairs { "scopes", "spaces" } do
    local known = axis == "scopes" and entry.ordering == "none" and {} or loaded.by_key[axis]
    entry[axis] = listed_words(row.cells[index + 2], unlisted[axis], known)
    if not entry[axis] then
      return nil, ("cannot understand the %s '%s'"):format(axis, simple_table.text(row.cells[index + 2]))
    end
  end
  return entry
end

---@param row TableRow
---@param loaded Tables
---@param context CellContext
---@return Entry?
local function read_entry(row, loaded, context)
  local entry, cause = read_selector(row, loaded)
  if not entry then return context.report(row.line, cause --[[@as string]]) end
  if row.section and row.section ~= layout.SECTIONS[entry.ordering] then
    context.report(row.line, ("a row of the ordering %s stands under '%s'"):format(entry.ordering, row.section))
  end
  entry.place, entry.row = context.path .. ":" .. row.line, row
  entry.items = code_cell.read(row.cells[5], lists.with(context,
    { operation = entry.operation, spaces = entry.spaces }))
  if #entry.items == 0 then context.report(row.line, "the row has no machine code") end
  return entry
end

---@param found SimpleTable
---@param loaded Tables
---@param context CellContext
---@return Entry[]
local function read_entries(found, loaded, context)
  if #found.header ~= #layout.COLUMNS then
    return context.report(found.line, "the table should have five columns") or {}
  end
  for index, lines in ipairs(layout.COLUMNS) do
    local expected = table.concat(lines, " ") .. (index == #layout.COLUMNS and " " .. found.title or "")
    if found.header[index] ~= expected then
      context.report(found.line, ("the column '%s' should be '%s'"):format(found.header[index], expected))
    end
  end
  return lists.map(found.rows, function(row) return read_entry(row, loaded, context) end)
end

---@param name string as the table of instruction scopes spells it
---@param loaded Tables
---@return Row? scope, Condition when, boolean is_alias
local function read_syncscope(name, loaded)
  local bare = name:gsub("%-one%-as$", "")
  local one_as = lists.find(loaded.scopes, function(row) return row.one_as == name end)
  local named = one_as or lists.find(loaded.scopes, function(row) return (row.syncscope or "*none*") == name end)
  local when = condition.of((one_as or bare ~= name) and "opencl" or "!opencl")
  return named or loaded.by_key.scopes[bare], when, not named
end

---@param found SimpleTable
---@param loaded Tables
---@param context CellContext
---@return ManualScopeBits[]
local function read_scope_bits(found, loaded, context)
  local scope_bits = {}
  for column, heading in ipairs(found.header) do
    local mode = column > 1 and (heading == layout.SCOPES_ONLY_MODE and condition.ALWAYS
      or phrases.case_heading(heading:lower()))
    if not mode and (column > 1 or heading ~= layout.SCOPES_COLUMN) then
      context.report(found.line, "cannot understand the column '" .. heading .. "'")
    end
    for _, row in ipairs(mode and found.rows or {}) do
      local text = code_cell.plain(simple_table.text(row.cells[column])):gsub(" ?%[%d+%]_", "")
      local bits = text == "*none*" and "" or text
      if text == "" then context.report(row.line, "a scope has an empty cell") end
      for name in simple_table.text(row.cells[1]):gmatch("[^%s,]+") do
        local scope, when, is_alias = read_syncscope(name, loaded)
        if not scope then context.report(row.line, "'" .. name .. "' is not in scopes.csv") end
        scope_bits[#scope_bits + 1] = scope and {
          scopes = { scope.scope }, when = condition.both(when, mode --[[@as Condition]]), bits = lists.words(bits),
          place = context.path .. ":" .. row.line, is_alias = is_alias,
        }
      end
    end
  end
  return scope_bits
end

---A condition from another family would pass for one that never holds.
---@param read ManualFamily
---@param family Row
---@param loaded Tables
---@param problems Problems
local function check_conditions(read, family, loaded, problems)
  local known = cells.vocabulary(loaded, { family.family })
  ---@param terms Condition
  ---@param place string
  local function check(terms, place)
    for _, atom in ipairs(condition.atoms(terms)) do
      if not known[atom] then problems:add(place, "the condition '%s' means nothing for %s", atom, family.title) end
    end
  end
  for _, row in ipairs(read.scope_bits) do check(row.when, read.scopes_place --[[@as string]]) end
  for _, entry in ipairs(read.entries) do
    for _, item in ipairs(entry.items) do check(item.omit, item.source) end
  end
end

---@param loaded Tables
---@param title string
---@return Row?
local function family_titled(loaded, title)
  return (lists.find(loaded.families, function(family)
    return not family.undocumented
      and ("/%s/%s/"):format(family.title, family.former_titles or ""):find("/" .. title .. "/", 1, true)
  end))
end

---@param path string
---@param loaded Tables
---@param problems Problems
---@return CellContext context without a row's operation and spaces
local function new_context(path, loaded, problems)
  local cache_actions = {}
  for _, row in ipairs(loaded["cache-operations"]) do cache_actions[row.mnemonic] = row.actions[1] end
  return {
    path = path, cache_actions = cache_actions, operation = "", spaces = {},
    reasons = lists.set(lists.map(loaded.reasons, function(row) return code_cell.plain("Why: " .. row.sentence) end)),
    report = function(line, why) problems:add(path .. ":" .. line, "%s", why) end,
  }
end

---Whatever it cannot understand becomes a problem.
---@param text string
---@param path string where the text is from
---@param loaded Tables
---@param problems Problems
---@return table<string, ManualFamily> by_family
function manual.parse(text, path, loaded, problems)
  local lines, by_family, context = {}, {}, new_context(path, loaded, problems)
  for line in (text .. "\n"):gmatch("([^\n]*)\n") do lines[#lines + 1] = line end
  local found_tables = simple_table.find_all(lines, layout.TITLE_START, context.report)
  lists.append(found_tables, list_table.find_all(lines, layout.TITLE_START, context.report))
  local _, titled = lists.group(found_tables, function(found) return found.title end)
  for _, found in ipairs(found_tables) do
    local family, owner = family_titled(loaded, found.title), found.title:sub(1, -#layout.SCOPES_TITLE_END - 1)
    if titled[found.title][1] ~= found or family and by_family[family.family] then
      context.report(found.line, "a second table for " .. found.title)
    elseif family then
      ---@type SimpleTable?
      local scopes = (titled[found.title .. layout.SCOPES_TITLE_END] or {})[1]
      context.scopes_label = scopes and scopes.label
      by_family[family.family] = {
        place = path .. ":" .. found.line, entries = read_entries(found, loaded, context),
        scopes_place = scopes and path .. ":" .. scopes.line,
        scope_bits = scopes and read_scope_bits(scopes, loaded, context) or {},
        table = found, scopes_table = scopes, context = lists.with(context),
      }
      check_conditions(by_family[family.family], family, loaded, problems)
    elseif found.title ~= owner .. layout.SCOPES_TITLE_END then
      context.report(found.line, "the table for '" .. found.title .. "' is of no family in families.csv")
    elseif not titled[owner] then
      context.report(found.line, "the instruction scopes of '" .. owner .. "' belong to no table of sequences")
    end
  end
  return by_family
end

---@param path string
---@param loaded Tables
---@param problems Problems
---@return table<string, ManualFamily>? by_family nil when the file cannot be read
function manual.read(path, loaded, problems)
  local text, cause = files.read(path)
  if not text then return problems:add(path, "cannot be read: %s", cause) end
  return manual.parse(text, path, loaded, problems)
end

return manual
