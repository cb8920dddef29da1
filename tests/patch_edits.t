-- After any single edit to a table, the patched manual passes drift and docutils, and keeps its notes.
-- EDITS=N tries that many in each family of each edition, and SEED=N draws others.
local Draft = require "patch.draft"
local Job = require "patch.job"
local Problems = require "support.problems"
local compare = require "drift.compare"
local condition = require "load.condition"
local errata = require "model.errata"
local lists = require "support.lists"
local manuals = require "manuals"
local resolve = require "model.resolve"
local slots = require "model.slots"
local table_edits = require "table_edits"
local tables = require "load.tables"
local tap = require "tap"

tap.skip_when_sanitized()
tap.needs("rst2html")

local EDITS = tonumber(os.getenv("EDITS")) or 4
local built = require("model.model").load("tables")
local loaded = built.tables

local function manual_of(family, published, rows, problems)
  local manual = lists.with(published, { entries = slots.entries_of(rows) })
  resolve.check_references(manual.entries, problems)
  manual.published = slots.expand(loaded, manual.entries, problems)
  manual.corrected = errata.apply(loaded, manual.published, family.name, manual.corrections)
  return manual
end

-- Whether the generator would take the edited table.
local function is_valid(family, published, edit)
  local problems, seen = Problems.new(), {}
  local manual = manual_of(family, published, edit.rows, problems)
  for _, profile in ipairs(lists.filter(family.profiles, function(own) return own.manual == published end)) do
    local edited = lists.with(profile, { manual = manual })
    for _, sequence in pairs(problems.messages[1] and {} or profile.sequences) do
      if sequence.cell.operation == edit.old.operation and not seen[sequence] then
        seen[sequence] = true
        resolve.sequence(edited, sequence.cell, function() problems:add("", "gap") end, problems)
      end
    end
  end
  return not problems.messages[1]
end

-- The family's tables with only the rows of the edit's operation and orderings, which keeps each try short.
local function excerpt(lines, found, scopes, is_kept)
  local own = { "For Sphinx: :ref:`x`.", "" }
  if scopes then lists.append(lists.append(own, { table.unpack(lines, scopes.first, scopes.last) }), { "" }) end
  lists.append(own, { table.unpack(lines, found.first, found.header_end) })
  for _, row in ipairs(found.rows) do
    local words = lists.words((lines[row.first]:gsub(" atomic ", " "):gsub("%*none%*", "none")))
    if row.is_heading or is_kept { operation = words[1], ordering = words[2] } then
      lists.append(own, { table.unpack(lines, row.first, row.last) })
    end
  end
  return table.concat(lists.append(own, { lines[found.last], "" }), "\n")
end

local function count(text, pattern) return select(2, text:gsub(pattern, "")) end

local function explanations(text)
  return count(text, "%- Ensures") + count(text, "%- Must happen") + count(text, "%- Could be split")
end

-- Only these edits can remove a whole step, and its notes with it.
local MAY_DROP_STEP = lists.set { "delete a row", "set a condition", "change the cells" }

local faults, documents, tried, longest = { drift = {}, notes = {}, length = {} }, {}, {}, 0
local function try(family, published, edit, lines, found, scopes)
  local function is_kept(row)
    return row.operation == edit.old.operation
      and (row.ordering == edit.old.ordering or row.ordering == (edit.new or edit.old).ordering)
  end
  local manual = manual_of(family, published, lists.filter(edit.rows, is_kept), Problems.new())
  local edited = lists.with(family, { manuals = { manual }, scope_bits = edit.scope_bits })
  local narrowed = lists.with(built, { families = { edited } })
  local before, name = excerpt(lines, found, scopes, is_kept), published.edition.edition .. " " .. edit.name
  local job = Job.new(narrowed, Draft.new(before), "copy")
  local ran, failure = xpcall(job.run, debug.traceback, job, published.edition, {})
  local after = job.draft:text()
  if ran and after == before and not job.problems.messages[1] then return false end
  tried[edit.kind] = (tried[edit.kind] or 0) + 1
  if not ran or not compare.agrees(compare.manual(narrowed, published.edition, after, "copy")) then
    table.insert(faults.drift, name .. "\n  " .. (failure or job.problems.messages[1] or ""))
  end
  if explanations(after) < explanations(before) and not MAY_DROP_STEP[edit.kind] then
    table.insert(faults.notes, name)
  end
  local is_bit = edit.kind:find("word") and edit.old.action ~= "wait" and edit.old.action ~= "same"
    and edit.old.operands[1] == edit.new.operands[1] and edit.old.ordering ~= "none"
  if is_bit or os.getenv("SHOW") then
    local diff = job.draft:diff("copy")
    if os.getenv("SHOW") then tap.note(name .. "\n" .. diff) end
    longest = is_bit and math.max(longest, count(diff, "\n")) or longest
    if is_bit and count(diff, "\n") > 12 then table.insert(faults.length, name) end
  end
  documents[#documents + 1] = ("Edit %d\n\n%s"):format(#documents + 1, after:gsub("\n +:name:[^\n]*", ""))
  return true
end

math.randomseed(tonumber(os.getenv("SEED")) or 1)
for _, edition in ipairs(loaded.editions) do
  local path = manuals.need(edition.edition, edition.edition)
  local lines = path and manuals.lines(tap.read(path)) or {}
  local found_tables = manuals.tables(lines)
  local copy = path and require("manual.read").parse(table.concat(lines, "\n"), path, loaded, Problems.new()) or {}
  for _, family in ipairs(lists.filter(built.families, function(own) return copy[own.name] end)) do
    local found, index = lists.find(found_tables, function(one) return one.first == copy[family.name].table.line end)
    local scopes = copy[family.name].scopes_table and found_tables[index - 1]
    local published = lists.find(family.manuals, function(manual) return manual.edition == edition end)
    local known = {
      rows = lists.filter(tables.load_sequences(loaded, family.name, Problems.new()), function(row)
        row.omit = condition.omission(row.when, row.unless)
        return tables.in_edition(loaded, row, edition)
      end),
      scopes = lists.pluck(loaded.scopes, "scope"), spaces = lists.pluck(loaded.spaces, "space"),
      words = lists.append({ "opencl", "returns", "volatile", "nontemporal", "agent", "local", "generic" },
        lists.append(lists.pluck(family.modes, "mode"), lists.pluck(family.profiles, "variant"))),
    }
    known.words = lists.unique(known.words)
    local done = 0
    while done < EDITS do
      local edit = table_edits.draw(known)
      if edit and is_valid(family, published, edit) and try(family, published, edit, lines, found, scopes) then
        done = done + 1
      end
    end
    while scopes and done < EDITS * 1.5 do
      local edit = table_edits.draw_scopes(family.scope_bits, known)
      if edit and try(family, published, edit, lines, found, scopes) then done = done + 1 end
    end
  end
end
if not documents[1] then return tap.done() end

tap.note(("%d edits: %s. The longest patch of one bit has %d lines."):format(#documents,
  table.concat(lists.map(lists.sorted_keys(tried), function(kind) return tried[kind] .. " " .. kind end), ", "),
  longest))
tap.is(table.concat(faults.drift, "\n"), "", "every patched manual passes drift")
tap.is(table.concat(faults.notes, "\n"), "", "a step that stays keeps its explanations")
tap.is(table.concat(faults.length, "\n"), "", "one bit of an atomic row gives at most 12 lines")
local page = tap.write(tap.scratch("patched.rst"),
  ".. role:: ref\n\n" .. table.concat(documents, "\n"):gsub(" %[1%]_", ""))
local rendered = tap.run { "rst2html", "--report=2", page, tap.scratch("patched.html") }
tap.ok(rendered.status == 0 and rendered.err == "", "and docutils takes them all without a warning", rendered.err)
tap.done()
