-- Brings a stored folder of tables to today's format, and leaves in it only the user's own.
-- Exits 0 when that is done, 1 when it is done but conflicts are left to settle, and 2 when nothing was changed.
-- usage: migrate.lua DIR [REVISION]
local Problems = require "support.problems"
local files = require "support.files"
local lfs = require "lfs"
local lists = require "support.lists"
local marker = require "overlay.marker"
local overlay = require "overlay.overlay"
local spell = require "overlay.spell"

local VERBS = { add = "added", change = "changed", remove = "removed", move = "moved" }

---@class Rewrite what becomes of one file
---@field from string
---@field to string
---@field text? string none to delete it
---@field summary? string

---@param layer Layer
---@return string
local function summary(layer)
  local own = layer.edits --[[@as Edits]]
  local parts = lists.map({ "add", "change", "remove", "move" }, function(kind)
    local count = #lists.filter(own.list, function(edit)
      return edit.kind == kind and (edit.in_conflict or not edit.spent)
    end)
    return count > 0 and ("%d %s %s"):format(count, count == 1 and "row" or "rows", VERBS[kind]) or nil
  end)
  return parts[1] and table.concat(parts, ", ") or "comments and notes"
end

---@param layer Layer
---@param directory string
---@return Rewrite
local function plan(layer, directory)
  local step = { from = layer.path, to = directory .. "/" .. layer.name }
  if step.from:lower() == step.to:lower() then step.to = step.from end
  if layer.is_new then
    -- No later fix can concern it, and layout.csv is applied whenever it is read.
    step.text, step.summary = assert(files.read(layer.path)), "a table of your own"
  elseif layer.edits then
    local text, is_needed = spell.edits(layer.subject, layer.edits)
    step.text, step.summary = is_needed and text or nil, summary(layer)
  end
  return step
end

---@param layer Layer
---@param problems Problems
local function refuse_unread_rows(layer, problems)
  problems:take(layer.problems)
  for _, edit in ipairs(layer.edits and layer.edits.list or {}) do
    if edit.line and edit.line.fault then problems:add(edit.place, "%s", edit.line.fault) end
  end
end

---Files behind a link are not the folder's own to delete, and its backup would not hold them.
---@param path string
---@param directory string
---@param problems Problems
local function refuse_linked_folders(path, directory, problems)
  for slash in path:gmatch("()/", #directory + 2) do
    local folder = path:sub(1, slash - 1)
    if lfs.symlinkattributes(folder, "mode") == "link" then
      problems:add(folder, "is a link to another folder; put a copy of that folder in its place")
    end
  end
end

---@param directory string
---@param problems Problems
---@return string path
local function back_up(directory, problems)
  local path, count = directory .. ".before-migrate", 1
  while lfs.symlinkattributes(path) do
    count = count + 1
    path = ("%s.before-migrate-%d"):format(directory, count)
  end
  local line = 'd=$(mktemp -d -- %s.XXXXXX) && cp -a -- %s/. "$d" && mv -T -- "$d" %s || { rm -rf -- "$d"; false; }'
  if not os.execute(line:format(overlay.quote(path), overlay.quote(directory), overlay.quote(path))) then
    problems:add(directory, "cannot be copied to %s, so nothing was changed", path)
  end
  problems:stop_if_any()
  return path
end

---@param path string of a file that is gone
---@param directory string
local function remove_empty_folders(path, directory)
  repeat path = path:match("^(.*)/") until path == directory or not lfs.rmdir(path)
end

---The folder means the same after each single write, so a run that is cut short can be run again.
---@param own Overlay
---@param steps Rewrite[]
local function carry_out(own, steps)
  local marker_path = own.directory .. "/" .. marker.NAME
  if own.is_full and own.revision then files.write(marker_path, marker.text(own.today.format, own.revision)) end
  for _, step in ipairs(lists.filter(steps, function(step) return step.text end)) do
    files.write(step.from, step.text)
    files.move(step.from, step.to)
  end
  for _, step in ipairs(steps) do
    if not step.text then assert(os.remove(step.from)) end
    remove_empty_folders(step.from, own.directory)
  end
  files.write(marker_path, marker.text(own.today.format))
end

local directory, problems = arg[1], Problems.new()
local today = marker.read(overlay.SHIPPED, problems)
local revision = arg[2] and math.tointeger(tonumber(arg[2]))
if arg[2] and not (revision and revision >= 1 and revision <= today.revision) then
  problems:add("migrate", "'%s' is no revision: 1 is that of 0.1.0, and %d is today's", arg[2], today.revision)
end
if directory:find("^" .. overlay.SHIPPED .. "/") or overlay.is_same_file(directory, overlay.SHIPPED) then
  problems:add(directory, "these are the shipped tables; name a folder of your own")
end
problems:stop_if_any()
local own = overlay.read(directory, revision)
local layers = lists.map(lists.sorted_keys(own.layers), function(name) return own.layers[name] end)
for _, layer in ipairs(layers) do
  if not layer.is_new then refuse_unread_rows(layer, problems) end
  refuse_linked_folders(layer.path, directory, problems)
end
if not layers[1] and not own.marker.place then problems:add(directory, "holds no table") end
problems:stop_if_any()

local steps = lists.map(layers, function(layer) return plan(layer, directory) end)
local is_current = own.marker.format == today.format and not own.marker.revision
  and not lists.find(steps, function(step) return step.from ~= step.to or step.text ~= files.read(step.from) end)
if not is_current then
  local backup = back_up(directory, problems)
  local done, cause = pcall(carry_out, own, steps)
  if not done then
    problems:add(directory, "%s\nNo edit is lost: mend that and run migrate again. The original is in %s.",
      tostring(cause):gsub("^[^:]*%.lua:%d+: ", ""), backup)
  end
  problems:stop_if_any()
  print(("The original is in %s."):format(backup))
end

local kept = lists.filter(steps, function(step) return step.text end)
print(("%s is %s in format %d, and keeps%s"):format(directory, is_current and "already" or "now", today.format,
  kept[1] and ":" or " no edit."))
for _, step in ipairs(kept) do print(("  %s: %s"):format(step.to:sub(#directory + 2), step.summary)) end
for _, path in ipairs(own.others) do print(("  %s: no table, so left as it was"):format(path:sub(#directory + 2))) end

local conflicts = overlay.read(directory).conflicts.messages
if not conflicts[1] then os.exit(0) end
io.stdout:flush()
io.stderr:write(table.concat(conflicts, "\n"), "\n", directory,
  ": it will not build until each conflict is settled; docs/extending.md says how\n")
os.exit(1)
