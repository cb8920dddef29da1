-- Loads the hand-kept rules about operands: roles.csv, sizes.csv and arithmetic.csv.
local arithmetic = require "encodings.arithmetic"
local formulas = require "encodings.formulas"
local layouts = require "encodings.layouts"
local lists = require "support.lists"
local sheet = require "load.sheet"

---@class Rules
---@field rows Row[] of roles.csv and then of sizes.csv
---@field operations table<string, Row> by mnemonic
---@field meanings Row[] of arithmetic.csv
local Rules = {}
Rules.__index = Rules

---@param glob string
---@return string pattern
function Rules.pattern(glob)
  return "^" .. glob:gsub("[^%w*]", "%%%0"):gsub("%*", ".*") .. "$"
end

---@param rows Row[]
---@param all Layouts
---@param modifiers Row[]
---@param problems Problems
local function check_names(rows, all, modifiers, problems)
  local formats, operands = lists.set(layouts.format_names(all)), lists.with(all.kind)
  local words = lists.set(lists.map(modifiers, function(row) return row.modifier:lower() end))
  local terms = lists.with(all.kind, lists.set(lists.append({ "n", "piece", "last" }, lists.pluck(rows, "name"))))
  for _, layout in ipairs(all.list) do
    for _, row in ipairs(layout.registers) do operands = lists.with(operands, lists.set(row.names)) end
  end
  for _, row in ipairs(rows) do
    for _, check in ipairs {
      { row.formats, formats, "a format" }, { row.operands, operands, "a field or a register" },
      { row.with, words, "a modifier" }, { row.formula and row.formula.names, terms, "a field or a term" },
    } do
      local stray = lists.find(check[1] or {}, function(name) return not check[2][name] end)
      if stray then problems:add(row.place, "'%s' is not %s", stray, check[3]) end
    end
  end
end

---@param all Layouts
---@param directory string
---@param modifiers Row[]
---@param problems Problems
---@return Rules
function Rules.load(all, directory, modifiers, problems)
  ---@param name string
  ---@param columns Column[]
  ---@return Row[]
  local function read(name, columns)
    return sheet.read(directory, name, lists.append({
      { "encodings", all.parse_set, optional = true }, { "formats", "words", optional = true },
      { "mnemonics", "words", optional = true },
    }, columns), problems)
  end
  local rows = read("encodings/roles.csv", {
    { "with", "words", optional = true }, { "operands", "words" }, { "role", "words", among = layouts.ROLES },
    layouts.WINDOW,
  })
  lists.append(rows, read("encodings/sizes.csv", { { "name", "word" }, { "formula", formulas.parse } }))
  check_names(rows, all, modifiers, problems)
  for index, row in ipairs(rows) do
    row.index, row.patterns = index, lists.map(row.mnemonics, Rules.pattern)
    row.format_set = #row.formats > 0 and lists.set(row.formats) or nil
  end
  local operations, meanings = arithmetic.load(directory, problems)
  return setmetatable({ rows = rows, operations = operations, meanings = meanings }, Rules)
end

---The rules that bear on an opcode, in the order of the tables.
---@param layout Layout
---@param entry OpcodeEntry
---@return Row[]
function Rules:select(layout, entry)
  local row = entry.row
  row.rules = row.rules or lists.filter(self.rows, function(rule)
    if rule.format_set and not rule.format_set[entry.format.name] then return false end
    for _, pattern in ipairs(rule.patterns) do
      if row.mnemonic:find(pattern) then return true end
    end
    return #rule.patterns == 0
  end)
  local selected = {}
  for _, rule in ipairs(row.rules) do
    if not rule.encodings or rule.encodings[layout.name] then selected[#selected + 1], rule.used = rule, true end
  end
  return selected
end

---Reports the rows that no opcode has selected.
---@param mnemonics table<string, any>
---@param problems Problems
function Rules:check_used(mnemonics, problems)
  for _, rule in ipairs(self.rows) do
    if not rule.used then problems:add(rule.place, "no instruction matches this row") end
  end
  for _, name in ipairs(lists.sorted_keys(self.operations)) do
    if not mnemonics[name] then problems:add(self.operations[name].place, "no encoding has '%s'", name) end
  end
end

return Rules
