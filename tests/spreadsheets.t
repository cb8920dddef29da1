-- Tables as a spreadsheet saves them give the same build, or a message that names the cause.
local Problems = require "support.problems"
local csv = require "csv"
local lists = require "support.lists"
local schema = require "load.schema"
local sheet = require "load.sheet"
local tap = require "tap"

tap.skip_when_sanitized()

local NAMES = lists.words(tap.run("cd tables && find . -name '*.csv' | cut -c3-").out)

-- As a spreadsheet reads a file: a comment is cut at its commas like any row, and all rows get one width.
local function cells_of(name)
  local rows, width = {}, 0
  for line in tap.read("tables/" .. name):gmatch("([^\n]*)\n") do
    local cells = {}
    for cell in (line .. ","):gmatch("(.-),") do cells[#cells + 1] = cell end
    rows[#rows + 1] = line:find("^#") and cells or csv.parse(line, ",")[1]
    rows.header = rows.header or not line:find("^#") and #rows or nil
    width = math.max(width, #rows[#rows])
  end
  for _, cells in ipairs(rows) do
    for index = #cells + 1, width do cells[index] = "" end
  end
  return rows
end

local function save(rows, delimiter, quote_all)
  return table.concat(lists.map(rows, function(cells)
    return table.concat(lists.map(cells, function(cell)
      return (quote_all or cell:find('["' .. delimiter .. ']')) and '"' .. cell:gsub('"', '""') .. '"' or cell
    end), delimiter) .. "\r\n"
  end))
end

local RETYPED = {
  word = string.upper, words = string.upper, assembly = string.upper,
  integer = function(text) return ("%.1f"):format(tonumber(text)) end,
  flag = function(text) return text == "yes" and "TRUE" or "FALSE" end,
}

local COLUMNS = {}
for name, columns in pairs(schema.tables) do COLUMNS[schema.path(name)] = columns end

local function retype(name, rows)
  local header = rows[rows.header]
  for _, column in ipairs(name:find("^sequences/") and schema.sequences or COLUMNS[name] or {}) do
    local position = lists.index_of(header, column[1])
    local convert = RETYPED[column[2]] or (column[1] == "when" or column[1] == "unless") and string.upper
    for index = rows.header + 1, convert and #rows or 0 do
      local cells = rows[index]
      if cells[position] ~= "" and not cells[1]:find("^#") then cells[position] = convert(cells[position]) end
    end
  end
  rows[rows.header] = lists.map(header, function(cell) return (cell:gsub("_", " "):gsub("^.", string.upper)) end)
  return rows
end

local function generated(label, convert)
  local tables, build = tap.scratch(label), tap.scratch(label .. "-build")
  tap.run { "cp", "-r", "tables", tables }
  for _, name in ipairs(convert and NAMES or {}) do tap.write(tables .. "/" .. name, convert(name, cells_of(name))) end
  local result = tap.run { "lua5.4", "gen/generate.lua", tables, build }
  return result.status == 0 and tap.run(("cat %s/gen/*"):format(build)).out or result.err
end

local clean = generated("clean")
local saved = generated("european", function(name, rows)
  return "\239\187\191" .. save(lists.map(retype(name, rows), function(cells)
    return lists.map(cells, function(_, index) return cells[#cells + 1 - index] end)
  end), ";")
end)
tap.ok(#clean > 100000 and saved == clean,
  "a BOM, CRLF, semicolons, reversed columns, capitals and retyped numbers give the same C", saved)

saved = generated("spaced", function(_, rows)
  local spaced = { { "Our own copy", "", "edition 2" }, {} }
  for _, cells in ipairs(rows) do lists.append(spaced, { cells, lists.map(cells, function() return "" end) }) end
  return save(spaced, "\t", true)
end)
tap.ok(saved == clean, "so do a title, empty rows, tabs and quotes", saved)

local function read(name, text)
  local problems = Problems.new()
  local folder = tap.run { "mktemp", "-d", tap.scratch("XXXXXX") }.out:gsub("\n", "")
  tap.write(folder .. "/own.csv", text)
  tap.write(folder .. "/format.csv", "format\n2\n")
  return sheet.read(folder, "own.csv", schema.tables[name], problems), table.concat(problems.messages, "\n")
end
tap.is(read("editions", "Title\n\nRelease;Edition\n;\n1.0;A\n")[1].place:match("[^/]*$"), "own.csv:5",
  "a row is cited by its line in the saved file")
tap.is(#read("editions", "# Its columns, edition, release\nedition,release\na,1.0\n"), 1, "a comment is no header")

local MODES = tap.read("tables/hardware/modes.csv")
for _, case in ipairs {
  { "modes", (MODES:gsub("%+tgsplit", "#NAME?")), "holds '#NAME?': a spreadsheet took it for a formula" },
  { "modes", (MODES:gsub("%+cumode", "=+cumode")), "holds '=+cumode': a spreadsheet took it for a formula" },
  { "editions", "edition,release\n#REF!,1.0\n", ":2: column 'edition' holds '#REF!'" },
  { "editions", "edition;release\nllvm-22;22.01.2008\n",
    ":2: column 'release' holds '22.01.2008': a spreadsheet took it for a date" },
  { "editions", 'edition,release\n"llvm\n22",1.0\n', ":2: column 'edition' holds 'llvm 22': one word" },
  { "editions", "edition,release\nllvm-22,caf\233\n", ":2: this is not UTF-8 text" },
  { "editions", "\255\254e\0d\0", ":1: this is not UTF-8 text" },
} do
  tap.has(select(2, read(case[1], case[2])), case[3], case[3])
end
tap.done()
