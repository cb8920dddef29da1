-- Records the shipped tables as a new revision, so that a later release can tell the edits in a copy of them.
-- It refuses a change of layout that layout.csv does not explain. With --check it only says what is amiss.
-- usage: record.lua [--check]
local Problems = require "support.problems"
local Subject = require "overlay.subject"
local files = require "support.files"
local history = require "overlay.history"
local layout = require "overlay.layout"
local lists = require "support.lists"
local marker = require "overlay.marker"
local overlay = require "overlay.overlay"
local sources = require "support.sources"

local problems, texts, recorded = Problems.new(), sources.read(overlay.SHIPPED), history.all()
local last_format = tonumber(recorded[marker.NAME] and recorded[marker.NAME][1].text:match("\n(%d+),")) or 1

---@param name string
---@param what string
---@param step string
local function ask_for_step(name, what, step)
  problems:add(overlay.SHIPPED .. "/" .. name, "%s; add a step to %s, such as: %d,%s", what, layout.PATH,
    last_format + 1, step)
end

---@param name string
---@param last Recorded
---@return boolean is_changed
local function check_columns(name, last)
  local fate, now, before = layout.fate(name), Subject.header_of(texts[name]), Subject.header_of(last.text)
  local carried = lists.map(before, function(column) return fate.renamed[column] or column end)
  for _, column in ipairs(carried) do
    if not lists.index_of(now, column) and not fate.dropped_columns[column] then
      ask_for_step(name, ("the column '%s' is gone"):format(column), ("rename-column,%s,%s,NEW"):format(name, column))
    end
  end
  for _, column in ipairs(now) do
    if fate.renamed[column] or fate.dropped_columns[column] then
      problems:add(overlay.SHIPPED .. "/" .. name, "%s has done away with the column '%s'", layout.PATH, column)
    elseif not lists.index_of(carried, column) and not fate.defaults[column] then
      ask_for_step(name, ("the column '%s' is new"):format(column), ("add-column,%s,%s,"):format(name, column))
    end
  end
  table.sort(now)
  table.sort(before)
  return table.concat(now, ",") ~= table.concat(before, ",")
end

local changed, has_new_layout = {}, false
for _, name in ipairs(lists.sorted_keys(texts)) do
  local fate, last = layout.fate(name), (recorded[name] or {})[1]
  if fate.name ~= name or fate.dropped then
    problems:add(overlay.SHIPPED .. "/" .. name, "%s has done away with this name", layout.PATH)
  elseif not last and not fate.added then
    ask_for_step(name, "this table is new, or was moved here", ("add-table,%s,,"):format(name))
  end
  has_new_layout = not last or check_columns(name, last) or last.name ~= name or has_new_layout
  if not last or last.name ~= name or last.text ~= texts[name] then table.insert(changed, name) end
end
for _, name in ipairs(lists.sorted_keys(recorded)) do
  if not texts[name] and not layout.fate(name).dropped then
    ask_for_step(name, "this table is gone", ("move-table,%s,,FOLDER/"):format(name))
  end
end
problems:stop_if_any()
if has_new_layout and layout.format() <= last_format then
  problems:add(layout.PATH, "format %d is recorded, so the new steps must say %d", last_format, last_format + 1)
end
local is_recorded = not changed[1] and layout.format() == last_format
if arg[1] == "--check" and not is_recorded then
  problems:add(overlay.SHIPPED .. "/" .. (changed[1] or marker.NAME),
    "differs from revision %d; run: ./build.sh record", history.newest())
end
problems:stop_if_any()
if is_recorded then return print(("the tables are those of revision %d"):format(history.newest())) end

local revision = history.newest() + 1
files.write(overlay.SHIPPED .. "/" .. marker.NAME, marker.text(layout.format(), revision))
local names = table.concat(lists.map(lists.unique(lists.append(changed, { marker.NAME })), overlay.quote), " ")
local archive = history.archive(revision)
assert(os.execute(("tar -C %s --format=ustar --owner=0 --group=0 --numeric-owner --mode=644 --mtime=@0 -I 'gzip -9n' "
  .. "-cf %s.new %s"):format(overlay.SHIPPED, archive, names)))
files.move(archive .. ".new", archive)
print(("recorded revision %d, of format %d, in %s"):format(revision, layout.format(), archive))
