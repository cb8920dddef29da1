-- Compares a copy of AMDGPUUsage.rst with the tables. Exits 0 when they agree, 1 when they differ, 2 on bad input.
-- usage: drift.lua TABLES FILE [EDITION]
local compare = require "drift.compare"
local copy = require "manual.copy"
local lists = require "support.lists"
local model = require "model.model"
local overlay = require "overlay.overlay"
local report = require "drift.report"
local tables = require "load.tables"

overlay.open(arg[1]):print_notes()
local path, wanted = arg[2], arg[3]
local text, built = copy.read(path), model.load(arg[1])
local editions = built.tables.editions
local edition = copy.edition(built.tables, wanted or editions[#editions].edition)
local drift = compare.manual(built, edition, text, path)
io.write(report.text(drift, built.tables, text, path))
if compare.agrees(drift) then os.exit(0) end
local older = not wanted and lists.find(editions, function(other)
  local families = lists.filter(built.tables.families, function(row)
    return not row.undocumented and tables.in_edition(built.tables, row, other)
  end)
  return other ~= edition and #families == drift.families and compare.agrees(compare.manual(built, other, text, path))
end)
if older then io.write(("It agrees with the edition %s; name that after the file.\n"):format(older.edition)) end
os.exit(1)
