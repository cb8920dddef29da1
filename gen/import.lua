-- Writes sequences/*.csv from the manuals, one for each edition, keeping what they share once.
-- usage: import.lua TABLES MANUAL...     (oldest first, as in editions.csv; - keeps an edition's rows as they are)
local Problems = require "support.problems"
local condition = require "load.condition"
local lists = require "support.lists"
local manual = require "manual.read"
local schema = require "load.schema"
local sheet = require "load.sheet"
local tables = require "load.tables"

local FIXED_REASONS = {
  writeback = "release-writeback", same = "as-other-ordering", nothing = "in-order", forbidden = "no-lds",
}
local FENCE_WAIT_REASONS = { acquire = "fence-acquire-wait", release = "fence-release-wait", acq_rel = "fence-wait" }

---The outermost level that an invalidate reaches, such as l1.
---@param loaded Tables
---@param item Item
---@return string
local function level_of(loaded, item)
  local row = lists.find(loaded["cache-operations"], function(other) return other.mnemonic == item.word end)
  return row and table.concat(row.caches, " "):match ".*(l%d)" or ""
end

---The manual's explanations are not copied: a step gets the reason that its place in the sequence implies.
---@param loaded Tables
---@param entry Entry
---@param item Item
---@return string?
local function reason_for(loaded, entry, item)
  ---@param action string
  ---@return Item?
  local function earlier(action)
    return (lists.find(entry.items, function(other) return other.action == action and other.step < item.step end))
  end
  if item.action == "access" then
    return item.word:find("^ds_") and "lds-access" or entry.ordering == "none" and "plain-access" or "atomic-access"
  elseif item.action == "invalidate" then
    local first = earlier "invalidate"
    if not first then return "acquire-invalidate" end
    return level_of(loaded, item) > level_of(loaded, first) and "outer-invalidate" or "inner-invalidate"
  elseif item.action ~= "wait" then
    return FIXED_REASONS[item.action]
  elseif earlier "invalidate" then
    return "invalidate-wait"
  elseif lists.find(entry.items, function(other) return other.action == "writeback" and other.step > item.step end) then
    return "writeback-wait"
  elseif entry.operation == "fence" then
    return FENCE_WAIT_REASONS[entry.ordering]
  elseif earlier "access" then
    return entry.ordering == "none" and "volatile-wait" or "acquire-wait"
  end
  return item.word == "xcnt" and "replay-wait" or entry.operation == "load" and "seq-cst-wait" or "release-wait"
end

---A processor is always one of its family's variants, so a term that denies them all says nothing.
---@param omit Condition
---@param variants string[]
---@return Condition
local function given_one_of(omit, variants)
  return lists.filter(omit, function(term)
    return #variants == 0 or lists.find(variants, function(variant) return not lists.index_of(term, "!" .. variant) end)
  end)
end

---One row for each step and condition.
---@param loaded Tables
---@param entry Entry
---@param variants string[]
---@param spellings table<string, string>
---@return table[]
local function rows_of(loaded, entry, variants, spellings)
  for _, item in ipairs(entry.items) do item.omit = given_one_of(item.omit, variants) end
  return lists.map(lists.group(entry.items, function(item)
    return item.step .. " " .. condition.format(item.omit)
  end), function(items)
    local when, unless = condition.columns(items[1].omit)
    local words = lists.map(items, function(item) return spellings[item.word] or item.word end)
    return {
      operation = entry.operation, ordering = entry.ordering, scopes = table.concat(entry.scopes, " "),
      spaces = table.concat(entry.spaces, " "), step = items[1].step, action = items[1].action,
      operands = table.concat(words, " "), when = when, unless = unless,
      reason = reason_for(loaded, entry, items[1]),
    }
  end)
end

---@param row table
---@param ... string
---@return string
local function key_of(row, ...)
  return table.concat(lists.map({ ... }, function(column) return row[column] end), ",")
end

---Rows that several editions share become one row with a range. The newest edition sets the order.
---@param by_edition { edition: string, rows: table[] }[] newest first
---@return table[]
local function merge_editions(by_edition)
  local merged, open = {}, {}
  for position, version in ipairs(by_edition) do
    local still_open = {}
    for _, row in ipairs(version.rows) do
      local key = key_of(row, "operation", "ordering", "scopes", "spaces", "step", "action", "operands", "when",
        "unless")
      if not open[key] then
        row["until"], row.order = position > 1 and version.edition or nil, #merged
        merged[#merged + 1] = row
      end
      still_open[key] = open[key] or row
      still_open[key].since = position < #by_edition and version.edition or nil
    end
    open = still_open
  end
  local sorted = {}
  local entries = lists.group(merged, function(row) return key_of(row, "operation", "ordering", "scopes", "spaces") end)
  for _, rows in ipairs(entries) do
    table.sort(rows, function(a, b) return a.step < b.step or a.step == b.step and a.order < b.order end)
    lists.append(sorted, rows)
  end
  return sorted
end

---The rows that an edition has now, as text.
---@param loaded Tables
---@param family Row
---@param edition Row
---@param problems Problems
---@return table[]
local function kept_rows(loaded, family, edition, problems)
  local columns = lists.map(schema.sequences, function(column)
    return { column[1], column[1] == "step" and "integer" or "text", optional = true }
  end)
  local rows = sheet.read(loaded.directory, "sequences/" .. family.family .. ".csv", columns, problems)
  return lists.map(rows, function(row)
    local blanks = { scopes = "", spaces = "", operands = "", when = "", unless = "" }
    return tables.in_edition(loaded, row, edition) and lists.with(blanks, row) or nil
  end)
end

local KEEP = "-"
local problems = Problems.new()
local loaded = tables.load(arg[1], problems)
if #arg - 1 ~= #loaded.editions then problems:add("import", "give one manual for each row of editions.csv") end
problems:stop_if_any()
local manuals = lists.map(loaded.editions, function(_, index)
  return arg[index + 1] ~= KEEP and manual.read(arg[index + 1], loaded, problems) or {}
end)
problems:stop_if_any()

-- A family that no manual has is a vendor's own, and its file is left alone.
local families = lists.filter(loaded.families, function(family) return lists.pluck(manuals, family.family)[1] end)
if #families == 0 then problems:add("import", "the manuals hold no table of sequences") end
for _, family in ipairs(families) do
  for index, edition in ipairs(loaded.editions) do
    local is_due = tables.in_edition(loaded, family, edition)
    if arg[index + 1] ~= KEEP and is_due ~= (manuals[index][family.family] ~= nil) then
      problems:add(arg[index + 1], "has %s table for %s, so it is not %s as %s describes that", is_due and "no" or "a",
        family.title, edition.edition, family.place)
    end
  end
end
problems:stop_if_any()

local spellings = {}
for _, row in ipairs(loaded.modifiers) do spellings[row.modifier:lower()] = row.modifier end
for _, family in ipairs(families) do
  local by_edition = {}
  for index, edition in ipairs(loaded.editions) do
    local rows, variants = {}, lists.pluck(tables.processors(loaded, family, edition), "variant")
    for _, entry in ipairs((manuals[index][family.family] or {}).entries or {}) do
      lists.append(rows, rows_of(loaded, entry, variants, spellings))
    end
    if arg[index + 1] == KEEP and tables.in_edition(loaded, family, edition) then
      rows = kept_rows(loaded, family, edition, problems)
      problems:stop_if_any()
    end
    if #rows > 0 then table.insert(by_edition, 1, { edition = edition.edition, rows = rows }) end
  end
  sheet.write(arg[1], ("sequences/%s.csv"):format(family.family), sheet.format({
    ("The code sequences of %s as LLVM's AMDGPUUsage manual gives them. Its faults are mended in corrections.csv.")
      :format(family.title),
    "A step applies if its when holds and its unless does not. Empty scopes or spaces mean all.",
    "since and until: the editions that have the row. spec/tables.md defines each action and condition.",
  }, lists.map(schema.sequences, function(column) return column[1] end), merge_editions(by_edition)))
end
