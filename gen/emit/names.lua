-- The tables that say what a name in IR or in assembly means, in the shape of verifier/ir/names.h.
local Rules = require "encodings.rules"
local c = require "emit.c"
local lists = require "support.lists"

local names = {}

local NUMBERS_PER_LINE = 32

---Each table, and its column of meanings.
local TABLES = {
  { "intrinsics", "does" }, { "pointers", "space" }, { "updates", "update" }, { "ir-names", "is" },
  { "virtual/calls", "does" }, { "virtual/widths", "factor" },
}

---A row's number: its meaning where that is one, and else its place. The update that can stand for any other is 1.
---@param row Row
---@param column string
---@return integer
local function number_of(row, column)
  if column == "update" then return lists.index_of(row.names, "cmpxchg") and 1 or row.index + 1 end
  return math.type(row[column]) and row[column] or row.index
end

---The number of the first row that matches each mnemonic, or 0.
---@param name string of the array
---@param from Row[]
---@param column string
---@param mnemonics string[]
---@return string
local function resolve(name, from, column, mnemonics)
  local numbers = {}
  for index = 1, #mnemonics + 2 do numbers[index] = 0 end
  for _, row in ipairs(from) do
    for _, pattern in ipairs(lists.map(row.names, Rules.pattern)) do
      for index, mnemonic in ipairs(mnemonics) do
        if numbers[index + 1] == 0 and mnemonic:find(pattern) then numbers[index + 1] = number_of(row, column) end
      end
    end
  end
  return c.array("const uint8_t " .. name, numbers, NUMBERS_PER_LINE)
end

---@param loaded Tables
---@param mnemonics string[] in the order of their numbers, from 1
---@return string
function names.of_mnemonics(loaded, mnemonics)
  return resolve("access_bytes_of_mnemonic", loaded["access-widths"], "bytes", mnemonics)
    .. resolve("update_of_mnemonic", loaded.updates, "update", mnemonics)
end

---The names that only an input supplies stay as patterns, one to a row.
---@param built Model
---@return string
function names.source(built)
  local parts = { '#include "ir/names.h"\n' }
  for _, entry in ipairs(TABLES) do
    local name, column = table.unpack(entry)
    local items = {}
    for _, row in ipairs(built.tables[name]) do
      for _, pattern in ipairs(row.names) do
        items[#items + 1] = c.struct {
          "meaning", c.string(tostring(row[column])), "pattern", c.string(pattern), "number", number_of(row, column),
        } .. " " .. c.comment(row.source)
      end
    end
    items[#items + 1] = "{0}"
    parts[#parts + 1] = c.array(("const NameRow %s_table"):format(c.identifier((name:gsub("/", "-")))), items)
  end
  return c.file("tables/", parts)
end

return names
