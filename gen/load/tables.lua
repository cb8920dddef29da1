-- Loads the tables, and checks their keys and the references between them.
local lists = require "support.lists"
local schema = require "load.schema"
local sheet = require "load.sheet"

---@class Tables
---@field directory string
---@field by_key table<string, table<string, Row>> the rows of keyed tables
---@field [string] Row[] by file name; each row has its `index`

local tables = {}

---@param name string
---@param rows Row[]
---@param problems Problems
---@return table<string, Row>
local function index_by_key(name, rows, problems)
  local by_key, column = {}, schema.tables[name][1][1]
  for _, row in ipairs(rows) do
    local earlier = by_key[row[column]]
    if earlier then problems:add(row.place, "'%s' is already defined at %s", row[column], earlier.place) end
    by_key[row[column]] = earlier or row
  end
  return by_key
end

---@param loaded Tables
---@param rows Row[]
---@param columns Column[]
---@param problems Problems
---@return Row[] sound the rows whose references all hold
local function check_references(loaded, rows, columns, problems)
  local referring = lists.filter(columns, function(column) return loaded.by_key[column.refers] end)
  return lists.filter(rows, function(row)
    local sound = true
    for _, column in ipairs(referring) do
      local value = row[column[1]]
      for _, word in ipairs(type(value) == "table" and value or { value }) do
        if not loaded.by_key[column.refers][word] then
          problems:add(row.place, "column '%s' names '%s', which is not in %s.csv", column[1], word,
            (column.refers:gsub("^all_", "")))
          sound = false
        end
      end
    end
    local editions = loaded.by_key.editions or {}
    local since, last = editions[row.since], editions[row["until"]]
    if since and last and since.index > last.index then
      problems:add(row.place, "no edition lies between '%s' and '%s'", row.since, row["until"])
    end
    return sound
  end)
end

---Most tables may name only the spaces that the sequences speak of. The whole file becomes `all_spaces`.
---@param loaded Tables
---@param problems Problems
local function set_sequence_spaces_apart(loaded, problems)
  loaded.all_spaces, loaded.by_key.all_spaces = loaded.spaces, loaded.by_key.spaces
  check_references(loaded, loaded.all_spaces, schema.tables.spaces, problems)
  loaded.spaces = lists.map(lists.filter(loaded.all_spaces, function(row) return #row.memories > 0 end),
    function(row, index) return lists.with(row, { index = index }) end)
  loaded.by_key.spaces = loaded.by_key.all_spaces and index_by_key("spaces", loaded.spaces, problems)
end

---Adds an instruction set to every row that names the one that it is `like`.
---@param loaded Tables
---@param isa Row
local function inherit_rows(loaded, isa)
  for name, columns in pairs(schema.tables) do
    local has_isas = lists.find(columns, function(column) return column[1] == "isas" and column.refers == "isas" end)
    for _, row in ipairs(has_isas and loaded[name] or {}) do
      if lists.index_of(row.isas, isa.like) and not lists.index_of(row.isas, isa.isa) then
        row.isas = lists.append({ table.unpack(row.isas) }, { isa.isa })
      end
    end
  end
end

---Where to report a fault of a whole table.
---@param loaded Tables
---@param name string
---@return string
function tables.place(loaded, name)
  return sheet.path(loaded.directory, name) .. ":1"
end

---Every table but the sequences.
---@param directory string
---@param problems Problems
---@return Tables
function tables.load(directory, problems)
  local loaded = { directory = directory, by_key = {} } ---@type Tables
  local keyed = lists.set(schema.keyed)
  local names = lists.sorted_keys(schema.tables)
  for _, name in ipairs(names) do
    local before = #problems.messages
    local rows = sheet.read(directory, schema.path(name), schema.tables[name], problems)
    for index, row in ipairs(rows) do row.index = index end
    loaded[name] = rows
    -- A table that lost rows would make every reference to them a second, misleading error.
    local whole = #problems.messages == before
    local by_key = keyed[name] and index_by_key(name, rows, problems)
    loaded.by_key[name] = whole and by_key or nil
  end
  set_sequence_spaces_apart(loaded, problems)
  for _, name in ipairs(names) do
    check_references(loaded, loaded[name] --[=[@as Row[]]=], schema.tables[name], problems)
  end
  for _, isa in ipairs(loaded.isas) do
    if isa.like then inherit_rows(loaded, isa) end
  end
  if #loaded.editions == 0 then
    problems:add(tables.place(loaded, "model/editions.csv"), "there must be an edition")
  end
  return loaded
end

---@param loaded Tables
---@param family string
---@param problems Problems
---@return Row[]
function tables.load_sequences(loaded, family, problems)
  if lists.find(loaded.families, function(row) return row.family == family and row.undocumented end) then return {} end
  local rows = sheet.read(loaded.directory, "sequences/" .. family .. ".csv", schema.sequences, problems)
  return check_references(loaded, rows, schema.sequences, problems)
end

---Whether an edition lies between a row's `since` and `until`, both included.
---@param loaded Tables
---@param row Row
---@param edition Row
---@return boolean
function tables.in_edition(loaded, row, edition)
  local editions = loaded.by_key.editions
  return (not row.since or editions[row.since].index <= edition.index)
    and (not row["until"] or editions[row["until"]].index >= edition.index)
end

---The editions that document a processor.
---@param loaded Tables
---@param processor Row
---@return Row[]
function tables.editions_of(loaded, processor)
  local family = loaded.by_key.families[loaded.by_key.isas[processor.isa].family]
  return lists.filter(loaded.editions, function(edition)
    return tables.in_edition(loaded, family, edition) and tables.in_edition(loaded, processor, edition)
  end)
end

---The processors of a family that an edition documents.
---@param loaded Tables
---@param family Row
---@param edition Row
---@return Row[]
function tables.processors(loaded, family, edition)
  return lists.filter(loaded.processors, function(processor)
    return loaded.by_key.isas[processor.isa].family == family.family
      and lists.index_of(tables.editions_of(loaded, processor), edition)
  end)
end

---Whether a selector column, where empty means all, takes in a word.
---@param words string[]
---@param word? string
---@return boolean
function tables.selects(words, word)
  return #words == 0 or lists.index_of(words, word) ~= nil
end

---The rows, of a table with the column `isas`, that are for one instruction set.
---@param rows Row[]
---@param isa string
---@return Row[]
function tables.of_isa(rows, isa)
  return lists.filter(rows, function(row) return tables.selects(row.isas, isa) end)
end

return tables
