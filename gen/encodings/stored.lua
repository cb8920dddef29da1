-- Reads the derived tables back as the probes found them, so that some encodings can be derived without the rest.
local layouts = require "encodings.layouts"
local lists = require "support.lists"
local sheet = require "load.sheet"

local stored = {}

---@param all Layouts
---@param row Row
---@param layout Layout
---@return integer?
local function number_in(all, row, layout)
  for run, number in row.opcodes:gmatch("(%S+)=(%w+)") do
    if assert(all.parse_set(run))[layout.name] then return math.tointeger(tonumber(number)) end
  end
end

---@param row Row
---@param layout Layout
---@param format Format
---@param number integer
---@return Found
local function found_of(row, layout, format, number)
  local text, variants = row.operands or "", {}
  if #layout.waves == 1 then text = text:gsub("(%d+)/(%d+)", layout.waves[1] == "32" and "%1" or "%2") end
  for _, variant in ipairs(format.variants) do
    local word = variant.suffix and layouts.variant_word(variant)
    if word then variants[word] = lists.index_of(row.variants, word) ~= nil end
  end
  local operands = lists.map(lists.words(text), function(word)
    return { field = word:match("^[^:]+"), size = word:match(":(.+)") }
  end)
  return { format = format, mnemonic = row.mnemonic, number = number, operands = operands, variants = variants }
end

---@param directory string
---@param all Layouts
---@param kept Layout[]
---@param problems Problems
---@return table<Layout, Found[]> opcodes
---@return table<Layout, table<string, string>> aliases
function stored.read(directory, all, kept, problems)
  local opcodes, aliases = {}, {}
  if #kept == 0 then return opcodes, aliases end
  local names = sheet.read(directory, "encodings/aliases.csv",
    { { "alias", "word" }, { "mnemonic", "word" }, { "encodings", all.parse_set } }, problems)
  for _, layout in ipairs(kept) do
    opcodes[layout], aliases[layout] = {}, {}
    for _, row in ipairs(names) do
      if row.encodings[layout.name] then aliases[layout][row.alias] = row.mnemonic end
    end
  end
  for _, name in ipairs(layouts.format_names(all)) do
    for _, row in ipairs(sheet.read(directory, "encodings/opcodes/" .. name .. ".csv", {
      { "mnemonic", "word" }, { "operands", "text", optional = true }, { "variants", "words", optional = true },
      { "opcodes", "text" },
    }, problems)) do
      for _, layout in ipairs(kept) do
        local number = number_in(all, row, layout)
        if number then table.insert(opcodes[layout], found_of(row, layout, layout.format[name], number)) end
      end
    end
  end
  return opcodes, aliases
end

return stored
