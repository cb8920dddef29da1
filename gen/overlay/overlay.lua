-- The folder that TABLES names, laid over the shipped tables. docs/extending.md has its rules.
local Problems = require "support.problems"
local Subject = require "overlay.subject"
local edits = require "overlay.edits"
local files = require "support.files"
local grid = require "load.grid"
local history = require "overlay.history"
local layout = require "overlay.layout"
local lfs = require "lfs"
local lists = require "support.lists"
local marker = require "overlay.marker"
local merge = require "overlay.merge"
local origin = require "overlay.origin"
local sources = require "support.sources"
local spell = require "overlay.spell"

local overlay = { SHIPPED = "tables" }

-- An installed program cites the installed tables, which have the edits merged in.
local CITES_INSTALLED = os.getenv("CITE_INSTALLED") == "yes"

---@class Layer one file of the user's
---@field name string today's name of its table
---@field path string
---@field is_new? boolean no release has such a table
---@field problems Problems why it cannot be read
---@field subject? Subject this and the rest are absent if the file is the shipped one
---@field edits? Edits
---@field rows? Merged[]

---@class Overlay
---@field directory string
---@field today Marker that of the shipped tables
---@field marker Marker
---@field shipped string[] names
---@field layers table<string, Layer>
---@field others string[] paths of the CSV files that are no tables
---@field is_shipped? boolean
---@field is_full? boolean a copy of most of the tables, so each file is whole
---@field revision? integer of the files that are whole copies, if it is known
---@field told? integer the user's word on the revision of a file in doubt
---@field refusals Problems
---@field conflicts Problems
local Overlay = {}
Overlay.__index = Overlay

-- The folders with a file for each family or instruction format, to which a user may add.
local OPEN_FOLDERS = { "sequences/", "encodings/opcodes/" }

---@param word string
---@return string
function overlay.quote(word)
  return word:find("[^%w_./+-]") and "'" .. word:gsub("'", "'\\''") .. "'" or word
end

---@param one string
---@param other string
---@return boolean
function overlay.is_same_file(one, other)
  local first, second = lfs.attributes(one), lfs.attributes(other)
  return first ~= nil and second ~= nil and first.dev == second.dev and first.ino == second.ino
end

---@param file string a path inside the folder
---@return string? name today's, of the table that the file is
function Overlay:table_of(file)
  local fate = layout.fate(file:lower())
  local is_open = lists.index_of(OPEN_FOLDERS, fate.name:match("^.*/"))
  if lists.index_of(self.shipped, fate.name) or fate.dropped or is_open then return fate.name end
  -- A file put loose in a new folder needs no subfolder. In a copy, such a file is the user's backup.
  local namesakes = lists.filter(self.shipped, function(name) return name:match("[^/]*$") == fate.name end)
  return not (self.is_full or self.marker.place) and #namesakes == 1 and namesakes[1] or nil
end

function Overlay:find_layers()
  local listed, names = pcall(sources.names, self.directory)
  if not listed then return self.refusals:add(self.directory, "%s", tostring(names):match("cannot open.*") or names) end
  names = lists.filter(names, function(name) return name ~= marker.NAME end)
  self.is_full = #lists.filter(names, function(name) return self:table_of(name) end) * 2 > #self.shipped
  for _, file in ipairs(names) do
    local name, path = self:table_of(file), self.directory .. "/" .. file
    if not name then
      table.insert(self.others, path)
    elseif self.layers[name] then
      self.refusals:add(path .. ":1", "this is the table %s, and so is %s; keep one", name, self.layers[name].path)
    else
      self.layers[name] = { name = name, path = path, problems = Problems.new() }
    end
  end
  if self.others[1] and not next(self.layers) and not self.marker.place then
    self.refusals:add(self.others[1] .. ":1", "no table has this name, and %s holds no other", self.directory)
  end
end

---@param name string
---@return Subject subject, boolean is_new
function Overlay:subject(name)
  local path = overlay.SHIPPED .. "/" .. name
  local text = files.read(path)
  if text then return Subject.new(name, path, text, self.today.revision), false end
  local recorded = (history.all()[name] or {})[1]
  local sibling = lists.find(self.shipped, function(other) return other:match("^.*/") == name:match("^.*/") end)
  local model = recorded and recorded.text or assert(files.read(overlay.SHIPPED .. "/" .. sibling))
  return Subject.new(name, path, table.concat(Subject.header_of(model), ",") .. "\n", self.today.revision), not recorded
end

---@param revision integer
---@return string
function Overlay:describe(revision)
  return revision == self.today.revision and "today's tables" or revision == 1 and "the tables of 0.1.0"
    or "revision " .. revision
end

---@param revision? integer
---@return string
function Overlay:migration(revision)
  return "./build.sh migrate " .. overlay.quote(self.directory) .. (revision and " " .. revision or "")
end

---@param subject Subject
---@param file Grid with no column `edit`
---@return Version? base none for a list of the user's own rows
function Overlay:base_of(subject, file)
  local kind = self.is_full and "copy" or origin.kind(subject, file)
  if kind == "list" then return nil end
  if not kind and not self.told then
    return self.refusals:add(file.path .. ":1", "this has few of the rows of %s. To keep the others, leave only your "
      .. "own rows here, and none of our comments. To remove the others, run: %s", subject.today.path,
      self:migration(self.revision or self.today.revision))
  end
  local marked = self.revision and subject:at(self.revision)
  if marked and not origin.is_later(subject, file, marked) then return marked end
  local base, rival = origin.version(subject, file)
  if rival and self.told then return subject:at(self.told) end
  if rival then
    self.refusals:add(file.path .. ":1", "your edits depend on where this was copied from.\nIf from %s, run: %s\n"
      .. "If from %s, run: %s", self:describe(base.revision), self:migration(base.revision),
      self:describe(rival.revision), self:migration(rival.revision))
  end
  return base
end

---@param layer Layer
function Overlay:merge(layer)
  local mode = lfs.attributes(layer.path, "mode")
  local text, cause
  if mode and mode ~= "file" then cause = "it is a " .. mode else text, cause = files.read(layer.path) end
  if not text then layer.problems:add(layer.path .. ":1", "cannot be read: %s", cause) end
  if not text or text == files.read(overlay.SHIPPED .. "/" .. layer.name) then return end
  local subject, is_new = self:subject(layer.name)
  layer.subject, layer.is_new = subject, is_new
  local file = grid.parse(text, layer.path, subject:shape(subject:lasting_columns()), layer.problems)
  if not file then return end
  local is_list = edits.are_listed_in(file) or not self.is_full and lists.index_of(file.columns, "edit")
  local base = not is_list and (is_new and subject.today or self:base_of(subject, file))
  layer.edits = base and edits.of_copy(subject, file, base) or edits.of_list(subject, file, layer.problems)
  layer.rows = merge.rows(subject, layer.edits, self.conflicts)
end

function Overlay:check_marker()
  for _, part in ipairs { "format", "revision" } do
    if (self.marker[part] or 1) > self.today[part] then
      return self.refusals:add(self.marker.place, "these tables are of %s %d, and this fenceline knows %s %d at most; "
        .. "build them with a later release", part, self.marker[part], part, self.today[part])
    end
  end
end

---Reads and merges every file. It exits if the folder as a whole is refused.
---@param directory string
---@param told? integer the revision that the user says it was copied from
---@return Overlay
function overlay.read(directory, told)
  local self = setmetatable({
    directory = directory, told = told, layers = {}, others = {},
    refusals = Problems.new(), conflicts = Problems.new(),
    shipped = sources.names(overlay.SHIPPED), is_shipped = overlay.is_same_file(directory, overlay.SHIPPED),
  }, Overlay)
  if self.is_shipped then return self end
  if lfs.attributes(directory, "mode") ~= "directory" then self.refusals:add(directory, "is no folder of tables") end
  self.today, self.marker = marker.read(overlay.SHIPPED, self.refusals), marker.read(directory, self.refusals)
  self:check_marker()
  self.refusals:stop_if_any()
  self:find_layers()
  local is_first_release = self.marker.format == 1 and (self.marker.place or self.is_full)
  self.revision = self.marker.revision or self.is_full and told or is_first_release and 1 or nil
  for _, name in ipairs(lists.sorted_keys(self.layers)) do self:merge(self.layers[name]) end
  self.refusals:stop_if_any()
  return self
end

local opened = {} ---@type table<string, Overlay>

---The same, once for a run, and it also exits on a conflict.
---@param directory string
---@return Overlay
function overlay.open(directory)
  if opened[directory] then return opened[directory] end
  local self = overlay.read(directory)
  if self.conflicts.messages[1] then
    self.conflicts:add(directory, "%s docs/extending.md says how to settle each conflict", self:has_old_copies()
      and "run: " .. self:migration() .. "\nThen" or "nothing was built;")
  end
  self.conflicts:stop_if_any()
  opened[directory] = self
  return self
end

---@return boolean
function Overlay:has_old_copies()
  for _, layer in pairs(self.layers) do
    if layer.edits and layer.edits.base and layer.edits.base ~= layer.subject.today then return true end
  end
  return false
end

---What the user should know, though the build goes on.
function Overlay:print_notes()
  for _, path in ipairs(self.others) do io.stderr:write(path, ": left out, since no table has this name\n") end
  if self:has_old_copies() then
    io.stderr:write(("%s: copied from an earlier release, so its edits were laid over today's tables. To keep only "
      .. "the edits, run: %s\n"):format(self.directory, self:migration()))
  end
end

---@param name string
---@return string
function Overlay:path(name)
  local layer = self.layers[name]
  local folder = lists.index_of(self.shipped, name) and overlay.SHIPPED or self.directory
  return layer and layer.path or folder .. "/" .. name
end

---@param name string
---@param problems Problems
---@return Merged[]? rows none if the file at `path` is all that there is to read
function Overlay:lines(name, problems)
  local layer = self.layers[name]
  if not layer then return nil end
  problems:take(layer.problems)
  if not layer.rows then return layer.problems.messages[1] and {} end
  if not CITES_INSTALLED then return layer.rows end
  local _, numbers = spell.table(layer.subject.today, layer.rows)
  return lists.map(layer.rows, function(row, index)
    return lists.with(row, { source = ("tables/%s:%d"):format(name, numbers[index]) })
  end)
end

---Every table, whole, as it is installed and digested.
---@return table<string, string> texts by name
function Overlay:texts()
  local texts, problems = sources.read(overlay.SHIPPED), Problems.new()
  for _, name in ipairs(lists.sorted_keys(self.layers)) do
    local layer = self.layers[name]
    if not layer.is_new then problems:take(layer.problems) end
    if layer.rows and not layer.subject.fate.dropped then texts[name] = spell.table(layer.subject.today, layer.rows) end
  end
  problems:stop_if_any()
  return texts
end

---How this folder stores a table that a command has written afresh.
---@param name string
---@param text string the whole table
---@return string path, string? text none if the shipped table will do
function Overlay:stored_form(name, text)
  local layer = self.layers[name]
  local path = layer and layer.path or self.directory .. "/" .. name
  local is_todays_copy = self.is_shipped or self.is_full and self.revision == self.today.revision
  if is_todays_copy or not lists.index_of(self.shipped, name) then return path, text end
  local subject = self:subject(name)
  local own = edits.of_copy(subject, subject:version(text, path, self.today.revision), subject.today)
  merge.rows(subject, own, Problems.new())
  local stored, is_needed = spell.edits(subject, own)
  return path, (is_needed or layer) and stored or nil
end

return overlay
