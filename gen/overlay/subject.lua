-- One table through time: its versions in today's names, and when two of its cells mean the same.
local Problems = require "support.problems"
local grid = require "load.grid"
local history = require "overlay.history"
local layout = require "overlay.layout"
local lists = require "support.lists"
local schema = require "load.schema"

---@class Version: Grid
---@field revision integer the first that had it
---@field text string

---@class Subject
---@field name string
---@field fate Fate
---@field today Version with no rows if the table is not shipped
---@field key? string the column that names a row
---@field private kinds table<string, string>
---@field private all? Version[]
local Subject = {}
Subject.__index = Subject

local FLAGS = { ["true"] = "yes", ["false"] = "no" }

-- The spelling that all spellings of one value share.
---@type table<string, fun(text: string): string>
local CANONICAL = {
  text = function(text) return text end,
  integer = function(text) return tostring(math.tointeger(tonumber(text)) or text) end,
  flag = function(text) return FLAGS[text:lower()] or text:lower() end,
}

---@param text string a file that we wrote
---@return string[]
function Subject.header_of(text)
  return lists.words((("\n" .. text):match("\n([^#\n][^\n]*)") or ""):gsub(",", " "))
end

---For the tables whose columns the schema does not declare.
---@param version Version
---@param column string
---@return string
local function kind_by_content(version, column)
  local function all(test)
    return not lists.find(version.lines, function(line)
      return line.cells[column] ~= "" and not test(line.cells[column])
    end)
  end
  return all(function(text) return text:find("^[1-9]%d*$") or text == "0" end) and "integer"
    or all(function(text) return text == "yes" or text == "no" end) and "flag"
    or all(function(text) return not text:find("%u") end) and "words" or "text"
end

---@param name string today's
---@param path string
---@param text string today's file, or only a header
---@param revision integer today's
---@return Subject
function Subject.new(name, path, text, revision)
  local self = setmetatable({ name = name, fate = layout.fate(name), kinds = {} }, Subject)
  local base = name:match("([^/]*)%.csv$")
  local stem = schema.path(base) == name and base or name:sub(1, -5)
  local declared = schema.tables[stem] or name:find("^sequences/") and schema.sequences or {}
  for _, column in ipairs(declared) do
    self.kinds[column[1]] = type(column[2]) == "string" and tostring(column[2]) or "words"
  end
  self.key = lists.index_of(schema.keyed, stem) and declared[1][1] or nil
  self.today = self:version(text, path, revision)
  for _, column in ipairs(self.today.columns) do
    self.kinds[column] = self.kinds[column] or kind_by_content(self.today, column)
  end
  return self
end

---@param required string[]
---@return TableShape
function Subject:shape(required)
  local function rename(column) return self.fate.renamed[column] or column end
  local free_text = {}
  for column in pairs(self.kinds) do free_text[column] = self:is_free_text(column) or nil end
  return { required = lists.map(required, rename), free_text = free_text, rename = rename }
end

---@param text string a file that we wrote
---@param path string
---@param revision integer
---@return Version
function Subject:version(text, path, revision)
  local problems = Problems.new()
  local parsed = grid.parse(text, path, self:shape(Subject.header_of(text)), problems) --[[@as Version]]
  problems:stop_if_any()
  parsed.revision, parsed.text = revision, text
  return parsed
end

---@return Version[] versions today's, then the earlier ones, newest first
function Subject:versions()
  if self.all then return self.all end
  self.all = { self.today }
  for _, recorded in ipairs(history.all()[self.name] or {}) do
    if recorded.revision < self.today.revision or self.fate.dropped then
      table.insert(self.all, self:version(recorded.text, recorded.name, recorded.revision))
    end
  end
  return self.all
end

---@param revision integer
---@return Version version with no rows if the table came later
function Subject:at(revision)
  if revision >= self.today.revision and not self.fate.dropped then return self.today end
  return lists.find(self:versions(), function(version)
    return version ~= self.today and version.revision <= revision
  end) or lists.with(self.today, { titles = {}, lines = {}, closing = {}, text = "" })
end

---The columns that a user's file must have: those that every version has.
---@return string[]
function Subject:lasting_columns()
  return lists.filter(self.today.columns, function(column)
    return not lists.find(self:versions(), function(version) return not lists.index_of(version.columns, column) end)
      and not self.fate.defaults[column]
  end)
end

---@param column string
---@return boolean known false for a column of the user's notes
function Subject:knows(column)
  return self.kinds[column] ~= nil or self.fate.dropped_columns[column] ~= nil
end

---@param column string
---@return boolean
function Subject:is_free_text(column)
  return self.kinds[column] == "text"
end

---@param line Line
---@param column string
---@return string
function Subject:cell(line, column)
  return line.cells[column] or self.fate.defaults[column] or ""
end

---@param line Line
---@param column string
---@return string
function Subject:value(line, column)
  return (CANONICAL[self.kinds[column]] or string.lower)((self:cell(line, column):gsub("%s+", " ")))
end

---@param line Line
---@param columns string[]
---@return string identity equal for rows that mean the same in these columns
function Subject:identity(line, columns)
  return table.concat(lists.map(columns, function(column) return self:value(line, column) end), "\0")
end

---@param one { columns: string[] }
---@param other { columns: string[] }
---@return string[]
function Subject:shared_columns(one, other)
  return lists.filter(one.columns, function(column)
    return self:knows(column) and lists.index_of(other.columns, column)
  end)
end

return Subject
