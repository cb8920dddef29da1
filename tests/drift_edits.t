-- Any single edit to the manual's tables is seen. EVERY_EDIT=1 tries them all instead of a seeded sample.
local Problems = require "support.problems"
local compare = require "drift.compare"
local importer = require "manual.read"
local lists = require "support.lists"
local manuals = require "manuals"
local slots = require "model.slots"
local tap = require "tap"

tap.skip_when_sanitized()

local EDITION = os.getenv("EDITION") or "llvm-22"
local SHARE = os.getenv("EVERY_EDIT") and 1 or 0.1

tap.needs(manuals.path(EDITION))
local built = require("model.model").load("tables")
local loaded, lines = built.tables, manuals.lines(tap.read(manuals.path(EDITION)))
local edition, found_tables = loaded.by_key.editions[EDITION], manuals.tables(lines)

local function cut(first, last)
  return table.move(lines, first, last, 1, {})
end

-- A manual with one row of sequences keeps each try short. The family's scopes come with it.
local function around(found, row, index)
  if found.is_scopes then
    local next_table = found_tables[index + 1]
    local after = lists.append(cut(row.last + 1, found.last), cut(next_table.first, next_table.header_end))
    return cut(found.first, row.first - 1), lists.append(after, { lines[next_table.last] })
  end
  local scopes = index > 1 and found_tables[index - 1].is_scopes and found_tables[index - 1]
  return lists.append(scopes and cut(scopes.first, scopes.last) or {}, cut(found.first, found.header_end)),
    { lines[found.last] }
end

local function read(before, row, after, problems)
  local text = table.concat(lists.append(lists.append(lists.append({}, before), row), after), "\n")
  return next(importer.parse(text, "copy", loaded, problems))
end

-- Statements that say again what the row says anyway, so that deleting one changes no cell. By their words.
local REPEATS = {
  "Only needed for ``flat`` and ``global``", "Only needed for ``global``", -- in rows with no other space
  "If OpenCl, omit ``s_wait_dscnt", "**OpenCL:**", -- two fences say it both ways
  "Apply :ref:", -- beside the scope that it would give
  "system ", "system,", "system-one-as", -- other names for the default scope
}
local function only_drops_a_repeat(edit, line)
  return (edit:find("is deleted$") or edit:find("becomes ''$"))
    and lists.find(REPEATS, function(words) return line:find(words, 1, true) end)
end

local missed, repeats, tried = {}, 0, 0
math.randomseed(3)
for index, found in ipairs(found_tables) do
  for _, row in ipairs(lists.filter(found.rows, function(each) return not each.is_heading end)) do
    local before, after = around(found, row, index)
    local name, original = read(before, cut(row.first, row.last), after, Problems.new())
    local family = built.families[loaded.by_key.families[name].index]
    local own = slots.expand(loaded, original.entries, Problems.new())
    local function is_seen(edited)
      local drift = compare.new(edition)
      local _, copy = read(before, edited, after, drift.problems)
      if not compare.agrees(drift) then return true end
      compare.family(drift, loaded, family, { edition = edition, published = own, corrected = own }, copy)
      return not compare.agrees(drift)
    end
    assert(not is_seen(cut(row.first, row.last)), "the row at line " .. row.first .. " differs from itself")
    manuals.each_edit(cut(row.first, row.last), found, function(edit, edited)
      if math.random() >= SHARE then return end
      tried = tried + 1
      if is_seen(edited) then return end
      local line = lines[row.first + (tonumber(edit:match("%+(%d+)")) or 0)]
      local own_columns = line:sub(found.is_scopes and 1 or found.columns[#found.columns])
      local is_repeat = only_drops_a_repeat(edit, own_columns)
      repeats = repeats + (is_repeat and 1 or 0)
      missed[#missed + 1] = not is_repeat and ("row at %d, %s"):format(row.first, edit) or nil
    end)
  end
end
tap.note(("%d edits, of which %d only drop a repeated statement"):format(tried, repeats))
tap.ok(tried > 500, "there are edits to try")
tap.is(table.concat(missed, "\n"), "", "every edit that changes a cell is seen")
tap.ok(repeats * 400 < tried, "next to none passes as a repeat")
tap.done()
