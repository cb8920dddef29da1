-- The tables that say what a name in IR or in assembly means, in the shape of verifier/ir/names.h.
local Rules = require "encodings.rules"
local c = require "emit.c"
local lists = require "support.lists"

local names = {}

local NUMBERS_PER_LINE = 32

---The tables of names that only an input supplies, and the column of meanings in each.
local PATTERN_TABLES = {
  { "intrinsics", "does" }, { "cache-operands", "does" }, { "ir-names", "is" }, { "virtual/calls", "does" },
}

---In the order of LLVMAtomicRMWBinOp.
local ATOMICRMW_OPERATIONS = lists.words "xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin"

local NAMED_UPDATES = lists.words "cmpxchg xchg add min"

---The SccResult of verifier/target/alu.h.
local SCC_RESULTS = { carry = 1, borrow = 2, nonzero = 3 }

local MOST_ADDRESS_SPACES = 256

local lua_patterns = {} ---@type table<string, string> by glob

---The first row with a name that matches. A star stands for any text, and ? for one character.
---@param from Row[]
---@param text string
---@return Row?
function names.first_match(from, text)
  for _, row in ipairs(from) do
    for _, glob in ipairs(row.names) do
      lua_patterns[glob] = lua_patterns[glob] or Rules.pattern(glob):gsub("%%%?", ".")
      if text:find(lua_patterns[glob]) then return row end
    end
  end
end

---An array with the number of the row that matches each text, or 0.
---@param name string of the array
---@param from Row[]
---@param texts string[]
---@param number_of fun(row: Row): integer
---@return string
local function resolve(name, from, texts, number_of)
  return c.array("const uint8_t " .. name, lists.map(texts, function(text)
    local row = names.first_match(from, text)
    return row and number_of(row) or 0
  end), NUMBERS_PER_LINE)
end

---The updates that verifier/target/code.h names come first.
---@param row Row
---@return integer
local function update_number(row)
  for number, name in ipairs(NAMED_UPDATES) do
    if lists.index_of(row.names, name) then return number end
  end
  return row.index + #NAMED_UPDATES
end

---@param loaded Tables
---@param mnemonics string[] in the order of their numbers, from 1
---@return string
function names.of_mnemonics(loaded, mnemonics)
  local texts = lists.append(lists.append({ "" }, mnemonics), { "" })
  return resolve("access_bytes_of_mnemonic", loaded["access-widths"], texts, function(row) return row.bytes end)
    .. resolve("update_of_mnemonic", loaded.updates, texts, update_number)
    .. resolve("scc_of_mnemonic", loaded["scc-results"], texts, function(row) return SCC_RESULTS[row.scc] end)
end

---@param loaded Tables
---@return string
local function spaces_by_number(loaded)
  local own = lists.map(loaded.spaces, function(row) return { space = row.space, names = { tostring(row.number) } } end)
  local numbers = {}
  for number = 1, MOST_ADDRESS_SPACES do numbers[number] = tostring(number - 1) end
  return resolve("space_of_number", lists.append(own, loaded.pointers), numbers, function(row)
    return loaded.by_key.spaces[row.space].index
  end)
end

---@param name string of the table
---@param from Row[]
---@param column string
---@return string
local function pattern_table(name, from, column)
  local items = {}
  for _, row in ipairs(from) do
    for _, pattern in ipairs(row.names) do
      items[#items + 1] = c.struct {
        "pattern", c.string(pattern), "meaning", "MEANS_" .. c.identifier(row[column]):upper(),
      } .. " " .. c.comment(row.source)
    end
  end
  return c.array(("const NameRow %s_table"):format(c.identifier((name:gsub("/", "-")))), lists.append(items, { "{0}" }))
end

---@param from Row[]
---@return string
local function stated_bits(from)
  local items = {}
  for _, row in ipairs(from) do
    for _, modifier in ipairs(row.modifiers) do
      items[#items + 1] = c.struct {
        "number", tonumber(row.stated) or "STATED_LAST_USE", "modifier", c.string(modifier),
        "row", c.string(row.source),
      }
    end
  end
  return c.array("const StatedBit stated_bits", lists.append(items, { "{0}" }))
end

---@param from Row[]
---@return string
local function async_rows(from)
  local items = {}
  for _, row in ipairs(from) do
    for _, pattern in ipairs(row.names) do
      items[#items + 1] = c.struct {
        "pattern", c.string(pattern), "class_name", c.string(row.class), "row", c.string(row.source),
        "does", "ASYNC_" .. c.identifier(row.does):upper(),
      }
    end
  end
  return c.array("const AsyncRow async_rows", lists.append(items, { "{0}" }))
end

---@param loaded Tables
---@return string
local function async_probes(loaded)
  return c.array("const AsyncProbe async_probes", lists.append(lists.map(loaded["async-probes"], function(row)
    local copy = names.first_match(loaded.asynchronous, row.intrinsic)
    return c.struct {
      "name", c.string(row.copy), "isas", c.string(table.concat(row.isas, " ")), "intrinsic", c.string(row.intrinsic),
      "arguments", c.string(row.arguments), "class_name", c.string(copy and copy.class or ""),
      "since", loaded.by_key.editions[row.since].index - 1,
    }
  end), { "{0}" }))
end

---@param from Row[]
---@return string
local function declarations(from)
  return c.array("const Declaration declarations", lists.append(lists.map(from, function(row)
    local text = ("declare %s @%s(%s)"):format(row.result, row.intrinsic, row.parameters or "")
    return c.struct { "intrinsic", c.string(row.intrinsic), "text", c.string(text) }
  end), { "{0}" }))
end

---@param loaded Tables
---@param name string of the constant
---@param is string
---@return string
local function first_name(loaded, name, is)
  local found = lists.find(loaded["ir-names"], function(row) return row.is == is end)
  return ("const char %s[] = %s;\n"):format(name, c.string(found and found.names[1] or ""))
end

---@param built Model
---@return string
function names.source(built)
  local loaded = built.tables
  local parts = {
    '#include "ir/names.h"\n', first_name(loaded, "group_sizes_attribute", "group-sizes"),
    first_name(loaded, "last_use_metadata", "last-use"), stated_bits(loaded["stated-bits"]),
    resolve("update_of_atomicrmw", loaded.updates, ATOMICRMW_OPERATIONS, update_number), spaces_by_number(loaded),
    async_rows(loaded.asynchronous), async_probes(loaded), declarations(loaded.declarations),
  }
  for _, entry in ipairs(PATTERN_TABLES) do
    parts[#parts + 1] = pattern_table(entry[1], loaded[entry[1]], entry[2])
  end
  return c.file("tables/", parts)
end

return names
