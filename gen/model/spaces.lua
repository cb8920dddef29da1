-- Resolves the address-space tables: what every spelling means in every language, on every architecture.
local lists = require "support.lists"
local schema = require "load.schema"
local tables = require "load.tables"
local toolchain = require "model.toolchain"

---@class Spelling
---@field index integer
---@field row Row of spellings.csv
---@field notation Row
---@field space Row
---@field text string it may hold {number}
---@field written string
---@field also string[]
---@field is_numbered boolean

---A way to name a space in one language on one architecture.
---@class Placement
---@field language Row
---@field architecture Row
---@field spelling? Spelling nil for an unqualified pointer
---@field space Row what it means
---@field number Row of space-numbers.csv: where it lands
---@field standing "ruled"|"unruled"|"rejected"
---@field nests boolean the language's rules of conversion cover it
---@field because? Row the default or the placement that decides it

---@class SpaceMap
---@field spellings Spelling[]
---@field placements Placement[] by language, then architecture
---@field rules table<string, table<string, Row>> by language and case

local spaces = {}

local STANDINGS = { "ruled", "unruled", "rejected" }

---The space's own row of space-numbers.csv.
---@param loaded Tables
---@param architecture Row
---@param name string
---@return Row?
function spaces.own_number(loaded, architecture, name)
  return (lists.find(loaded["space-numbers"], function(row)
    return row.space == name and tables.selects(row.architectures, architecture.architecture)
  end))
end

---Its own row, or else that of the nearest space around it.
---@param loaded Tables
---@param architecture Row
---@param name string
---@return Row?
function spaces.number(loaded, architecture, name)
  local within = loaded.by_key.all_spaces[name].within
  return spaces.own_number(loaded, architecture, name) or within and spaces.number(loaded, architecture, within)
end

---The classes of instruction that may serve a space.
---@param loaded Tables
---@param isa string
---@param name string
---@return string[] classes, Row? first_row
function spaces.classes(loaded, isa, name)
  local placed = spaces.number(loaded, toolchain.amdgpu(loaded), name)
  local rows = lists.filter(loaded["space-instructions"], function(row)
    return tables.selects(row.isas, isa) and placed and lists.index_of(row.spaces, placed.space)
  end)
  local classes = {}
  for _, row in ipairs(rows) do lists.append(classes, row.classes) end
  local is_writable = loaded.by_key.all_spaces[name].writable
  return lists.filter(lists.unique(classes), function(class)
    return is_writable or loaded.by_key.classes[class].effect ~= "store"
  end), rows[1]
end

---The languages of the C family, which are those with a map.
---@param loaded Tables
---@return Row[]
function spaces.source_languages(loaded)
  return lists.filter(loaded.languages, function(row) return row.detect end)
end

---@param loaded Tables
---@return Spelling[]
local function expand_spellings(loaded)
  local spellings = {}
  for _, row in ipairs(loaded.spellings) do
    for _, name in ipairs(#row.spaces > 0 and row.spaces or lists.pluck(loaded.all_spaces, "space")) do
      local function fill(text) return (text:gsub("{space}", function() return name end)) end
      local also = {}
      for other in (row.also or ""):gmatch("[^/]+") do also[#also + 1] = fill(other) end
      spellings[#spellings + 1] = {
        index = #spellings + 1, row = row, notation = loaded.by_key.notations[row.notation],
        space = loaded.by_key.all_spaces[name], text = fill(row.spelling), written = fill(row.written or row.spelling),
        also = also, is_numbered = row.spelling:find("{number}", 1, true) ~= nil,
      }
    end
  end
  return spellings
end

---@param row Row
---@param pair { language: Row, architecture: Row }
---@return boolean
local function selects_pair(row, pair)
  return tables.selects(row.languages, pair.language.language)
    and tables.selects(row.architectures, pair.architecture.architecture)
end

---@param loaded Tables
---@param placement Placement without its number
---@param notations string[] that it is written in
---@return Placement? placed nil where the architecture lacks the space
local function place(loaded, placement, notations)
  local moved = lists.find(loaded["space-placements"], function(row)
    return selects_pair(row, placement) and row.space == placement.space.space
      and lists.find(notations, function(notation) return tables.selects(row.notations, notation) end) ~= nil
  end)
  local find = placement.spelling and placement.spelling.is_numbered and spaces.own_number or spaces.number
  local number = find(loaded, placement.architecture, moved and moved.placed_in or placement.space.space)
  return number and lists.with(placement, { number = number, because = placement.because or moved })
end

---An unqualified pointer goes where the language's named qualifiers would put its space.
---@param loaded Tables
---@param pair { language: Row, architecture: Row }
---@param named Placement[]
---@param problems Problems
---@return Placement?
local function place_unqualified(loaded, pair, named, problems)
  local default = lists.find(loaded["space-defaults"], function(row) return selects_pair(row, pair) end)
  local notations = lists.map(named, function(other)
    local notation = other.spelling.notation
    return other.standing == "ruled" and notation.use == "qualifier" and notation.notation or nil
  end)
  local placed = default and place(loaded, lists.with(pair, {
    space = loaded.by_key.all_spaces[default.space], standing = "ruled", nests = default.nests, because = default,
  }), notations)
  if not placed then
    problems:add(default and default.place or pair.language.place, "%s has no default space on %s",
      pair.language.language, pair.architecture.architecture)
  end
  return placed
end

---@param loaded Tables
---@param spellings Spelling[]
---@param pair { language: Row, architecture: Row }
---@param problems Problems
---@return Placement[]
local function place_all(loaded, spellings, pair, problems)
  local named = lists.map(spellings, function(spelling)
    local standing = lists.find(STANDINGS, function(column)
      return lists.index_of(spelling.row[column], pair.language.language)
    end)
    return standing and place(loaded, lists.with(pair, {
      spelling = spelling, space = spelling.space, standing = standing, nests = standing == "ruled",
    }), { spelling.notation.notation })
  end)
  return lists.append({ place_unqualified(loaded, pair, named, problems) }, named)
end

---@param loaded Tables
---@param language Row
---@param problems Problems
---@return table<string, Row>
local function rules_of(loaded, language, problems)
  local rules = {}
  for _, case in ipairs(schema.SPACE_CASES) do
    rules[case] = lists.find(loaded["space-rules"], function(row)
      return tables.selects(row.languages, language.language) and lists.index_of(row.cases, case) ~= nil
    end)
    if not rules[case] then
      problems:add(language.place, "space-rules.csv has no row for the case '%s' in %s", case, language.language)
    end
  end
  return rules
end

---@param loaded Tables
---@param problems Problems
local function check_nesting(loaded, problems)
  for _, row in ipairs(loaded.all_spaces) do
    local outer = row
    for _ = 1, #loaded.all_spaces do outer = outer and loaded.by_key.all_spaces[outer.within] end
    if outer then problems:add(row.place, "the spaces around '%s' lead in a circle", row.space) end
  end
end

---@param loaded Tables
---@param architecture Row
---@param problems Problems
local function check_numbers(loaded, architecture, problems)
  local claimed, name = {}, architecture.architecture
  for _, row in ipairs(loaded["space-numbers"]) do
    for _, key in ipairs(tables.selects(row.architectures, name) and { row.space, row.number } or {}) do
      if claimed[key] then problems:add(row.place, "%s on %s is already claimed at %s", key, name, claimed[key]) end
      claimed[key] = row.place
    end
    if row.number < 0 or row.number > 0xffffff or row.bits < 1 or row.bits > 0xffff then
      problems:add(row.place, "a number is from 0 to 16777215, and a pointer has from 1 to 65535 bits")
    end
  end
  for _, row in ipairs(architecture.amdgpu and loaded.spaces or {}) do
    row.number = (spaces.own_number(loaded, architecture, row.space) or {}).number
    if not row.number then problems:add(row.place, "space-numbers.csv gives '%s' no number on %s", row.space, name) end
  end
end

---Also gives each space of the sequences its `number` on AMDGPU.
---@param loaded Tables
---@param problems Problems
---@return SpaceMap
function spaces.build(loaded, problems)
  local before = #problems.messages
  check_nesting(loaded, problems)
  for _, architecture in ipairs(loaded.architectures) do check_numbers(loaded, architecture, problems) end
  for _, row in ipairs(loaded.spellings) do
    for _, column in ipairs { "spelling", "also", "written" } do
      toolchain.check_placeholders(row, column, { "space", "number" }, problems)
    end
  end
  local map = { spellings = expand_spellings(loaded), placements = {}, rules = {} }
  for _, language in ipairs(#problems.messages == before and spaces.source_languages(loaded) or {}) do
    map.rules[language.language] = rules_of(loaded, language, problems)
    for _, architecture in ipairs(loaded.architectures) do
      local pair = { language = language, architecture = architecture }
      lists.append(map.placements, place_all(loaded, map.spellings, pair, problems))
    end
  end
  return map
end

return spaces
