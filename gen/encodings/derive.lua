-- usage: lua5.4 gen/encodings/derive.lua TABLES [ENCODING...]
-- Rewrites encodings/opcodes/*.csv and encodings/aliases.csv from what llvm-mc does with the formats of formats.csv.
-- If encodings are named, the others stay as they are.
local layouts = require "encodings.layouts"
local lists = require "support.lists"
local probe = require "encodings.probe"
local Problems = require "support.problems"
local sheet = require "load.sheet"
local spellings = require "encodings.spellings"
local stored = require "encodings.stored"

local DERIVED = "Written by ./build.sh encodings, from the behaviour of llvm-mc."
local OPCODE_COMMENTS = {
  DERIVED .. " The file is named for a format of ../formats.csv.",
  "operands: in assembly order, as FIELD:REGISTERS. "
    .. "h is half a register, 1/2 is wave32/wave64, _ is a symbolic operand.",
  "variants: those with a suffix that it takes, where the encoding has them. opcodes: ENCODINGS=NUMBER.",
}
local ALIAS_COMMENTS = {
  DERIVED, "alias: a name that llvm-mc accepts for the mnemonic, or that release 13, 14, 16 or 19 prints.",
}

---@param found Found
---@return string
local function spell_operands(found)
  local words = lists.map(found.operands, function(operand)
    return operand.field .. (operand.size and ":" .. operand.size or "")
  end)
  while words[#words] == "_" do words[#words] = nil end
  return table.concat(words, " ")
end

---Whether a row can stand for this opcode too. With one wavefront size, only that half of a size counts.
---@param row table
---@param layout Layout
---@param found Found
---@return boolean
local function fits(row, layout, found)
  for name, valid in pairs(found.variants) do
    if row.takes[name] == not valid then return false end
  end
  local operands = row.operands
  if #layout.waves == 1 then operands = operands:gsub("(%d+)/(%d+)", layout.waves[1] == "32" and "%1" or "%2") end
  return operands == spell_operands(found) and not row.numbers[layout.name]
end

---@param all Layouts
---@param numbers table<string, integer>
---@return string
local function spell_numbers(all, numbers)
  local words = {}
  for _, group in ipairs((lists.group(lists.filter(all.list, function(layout) return numbers[layout.name] end),
    function(layout) return numbers[layout.name] end))) do
    for _, run in ipairs(layouts.spell_set(all, lists.set(lists.pluck(group, "name")))) do
      words[#words + 1] = run .. "=" .. numbers[group[1].name]
    end
  end
  return table.concat(words, " ")
end

---@param all Layouts
---@param opcodes table<Layout, Found[]>
---@return table[] rows
local function merge(all, opcodes)
  local rows, by_name = {}, {}
  local order = lists.filter(all.list, function(layout) return #layout.waves > 1 end)
  for _, layout in ipairs(lists.unique(lists.append(order, all.list))) do
    for _, found in ipairs(opcodes[layout]) do
      local key = found.format.name .. " " .. found.mnemonic
      by_name[key] = by_name[key] or {}
      local row = lists.find(by_name[key], function(other) return fits(other, layout, found) end)
      if not row then
        row = { format = found.format.name, mnemonic = found.mnemonic, operands = spell_operands(found) }
        row.takes, row.numbers, row.first = {}, {}, layout.index
        table.insert(by_name[key], row)
        table.insert(rows, row)
      end
      row.takes, row.numbers[layout.name] = lists.with(row.takes, found.variants), found.number
      row.first = math.min(row.first, layout.index)
    end
  end
  return rows
end

---@param directory string
---@param all Layouts
---@param rows table[]
local function write_opcodes(directory, all, rows)
  for _, row in ipairs(rows) do
    local taken = lists.filter(lists.sorted_keys(row.takes), function(name) return row.takes[name] end)
    row.variants = table.concat(taken, " ")
    row.opcodes = spell_numbers(all, row.numbers)
    row.order = ("%s %03d %s"):format(row.mnemonic, row.first, row.opcodes)
  end
  table.sort(rows, function(a, b) return a.order < b.order end)
  for format, members in pairs(select(2, lists.group(rows, function(row) return row.format end))) do
    sheet.write(directory, ("encodings/opcodes/%s.csv"):format(format),
      sheet.format(OPCODE_COMMENTS, { "mnemonic", "operands", "variants", "opcodes" }, members))
  end
end

---@param directory string
---@param all Layouts
---@param aliases table<Layout, table<string, string>>
local function write_aliases(directory, all, aliases)
  local sets = {}
  for _, layout in ipairs(all.list) do
    for alias, mnemonic in pairs(aliases[layout]) do
      local key = alias .. " " .. mnemonic
      sets[key] = lists.with(sets[key] or {}, { [layout.name] = true })
    end
  end
  local rows = lists.map(lists.sorted_keys(sets), function(key)
    local alias, mnemonic = key:match("(%S+) (%S+)")
    return { alias = alias, mnemonic = mnemonic, encodings = table.concat(layouts.spell_set(all, sets[key]), " ") }
  end)
  sheet.write(directory, "encodings/aliases.csv",
    sheet.format(ALIAS_COMMENTS, { "alias", "mnemonic", "encodings" }, rows))
end

local directory, problems = assert(arg[1], "usage: derive.lua TABLES"), Problems.new()
local modifiers = sheet.read(directory, "instructions/modifiers.csv", { { "modifier", "text" }, { "field", "word" } },
  problems)
local processors = sheet.read(directory, "hardware/processors.csv",
  { { "processor", "word" }, { "encoding", "word" } }, problems)
local all = layouts.load(directory, lists.pluck(modifiers, "field"), problems)
problems:stop_if_any()

local named = lists.set { table.unpack(arg, 2) }
for _, name in ipairs(lists.sorted_keys(named)) do
  if not all.named[name] then problems:add(all.list[1].place, "there is no encoding '%s'", name) end
  for _, model in ipairs(all.named[name] and all.named[name].modelled_on or {}) do named[model] = true end
end
local chosen = lists.filter(all.list, function(layout) return #arg == 1 or named[layout.name] end)
local kept = lists.filter(all.list, function(layout) return not lists.index_of(chosen, layout) end)
local opcodes, aliases = stored.read(directory, all, kept, problems)
problems:stop_if_any()

local everywhere, known, candidates_by_release = {}, {}, {}
for _, layout in ipairs(chosen) do
  opcodes[layout] = #layout.modelled_on == 0 and probe.opcodes(all, layout) or nil
  lists.append(everywhere, opcodes[layout] or {})
end
for _, layout in ipairs(all.list) do lists.append(known, opcodes[layout] or {}) end
for _, layout in ipairs(chosen) do
  local release = layout.release or "usual"
  local candidates = candidates_by_release[release] or spellings.candidates(layout, known)
  candidates_by_release[release] = candidates
  if not opcodes[layout] then
    local models = {}
    for _, name in ipairs(layout.modelled_on) do lists.append(models, opcodes[all.named[name]]) end
    opcodes[layout] = spellings.opcodes(all, layout, models, candidates)
  end
  aliases[layout] = spellings.aliases(layout, opcodes[layout], everywhere, candidates, problems)
  for _, relative in ipairs(spellings.relatives(layout, processors)) do
    spellings.add_variants(relative, opcodes[layout], aliases[layout], problems)
  end
  print(("%s: %d opcodes, %d aliases"):format(layout.name, #opcodes[layout], #lists.sorted_keys(aliases[layout])))
end
problems:stop_if_any()
write_opcodes(directory, all, merge(all, opcodes))
write_aliases(directory, all, aliases)
