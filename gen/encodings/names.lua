-- The tables that turn names into opcodes and operand codes, and back.
local bits = require "encodings.bits"
local lists = require "support.lists"

local names = {}

local FIRST_REGISTER = {
  scalar = "REGISTER_SCALAR", vcc = "REGISTER_VCC", exec = "REGISTER_EXEC", m0 = "REGISTER_M0", scc = "REGISTER_SCC",
  special = "REGISTER_SPECIAL",
}

---Makes the mnemonics of every encoding the first texts.
---@param pools Pools
---@param all Layouts
---@return string[] mnemonics and aliases, by text
function names.number_mnemonics(pools, all)
  local known = {}
  for _, layout in ipairs(all.list) do
    for _, entry in ipairs(layout.opcodes) do known[entry.row.mnemonic] = true end
    for _, row in ipairs(layout.aliases) do known[row.alias] = true end
  end
  local mnemonics = lists.sorted_keys(known)
  for _, mnemonic in ipairs(mnemonics) do pools:text(mnemonic) end
  return mnemonics
end

---FNV-1a, with the bit that tells letter case set, as in verifier/input/machine/mnemonics.c.
---@param text string
---@return integer
local function hash(text)
  local value = 0x811c9dc5
  for position = 1, #text do value = (value ~ (text:byte(position) | 0x20)) * 0x01000193 & 0xffffffff end
  return value ~ value >> 16
end

---@param mnemonics string[]
---@return integer[] table of a size that is a power of two
function names.hash_table(mnemonics)
  local size, slots = 1, {}
  while size < #mnemonics * 3 do size = size * 2 end
  for slot = 1, size do slots[slot] = 0 end
  for number, mnemonic in ipairs(mnemonics) do
    local slot = hash(mnemonic) % size
    while slots[slot + 1] ~= 0 do slot = (slot + 1) % size end
    slots[slot + 1] = number
  end
  return slots
end

---@param pools Pools
---@param layout Layout
---@param named Record[]
---@param mnemonics string[]
---@return integer index in form_lists
function names.forms(pools, layout, named, mnemonics)
  local places = {}
  for _, group in ipairs((lists.group(named, function(record) return record.entry.row.mnemonic end))) do
    table.sort(group, function(a, b)
      return a.format.bytes < b.format.bytes or a.format.bytes == b.format.bytes and a.format.name < b.format.name
    end)
    local forms = lists.pluck(group, "index")
    for _, record in ipairs(group) do lists.append(forms, lists.pluck(record.variants, "index")) end
    places[group[1].entry.row.mnemonic] = pools.forms:add_run(lists.append(forms, { 0 }))
  end
  for _, row in ipairs(layout.aliases) do places[row.alias] = places[row.mnemonic] end
  local by_text = lists.map(mnemonics, function(mnemonic) return places[mnemonic] or 0 end)
  return pools.form_lists:add_run(lists.append({ 0 }, by_text))
end

---@param pools Pools
---@param layout Layout
---@return integer index in codes
function names.codes(pools, layout)
  local items = {}
  for number = 0, 255 do
    local code = layout.codes[number]
    if not code or code.kind == "null" then
      items[number + 1] = ("{0, %d, CODE_NONE, 0}"):format(pools:text(code and code.row.names[1]))
    elseif code.kind == "literal" then
      items[number + 1] = ("{%d, 0, CODE_LITERAL, %d}"):format(code.value, code.row.step or bits.MOST_WORDS * 4)
    elseif code.kind == "extension" then
      items[number + 1] = "{0, 0, CODE_LITERAL, 0}" -- as a literal that no format may ask for
    elseif FIRST_REGISTER[code.kind] then
      items[number + 1] = ("{%s + %d, 0, CODE_REGISTER, %d}"):format(FIRST_REGISTER[code.kind], code.value,
        code.row.codes[2] - number + 1)
    else
      items[number + 1] = ("{%d, %d, CODE_CONSTANT, 0}"):format(code.value, pools:text(code.row.names[1]))
    end
  end
  return pools.codes:add_run(items)
end

---The QuickCode of an operand code: what it keeps of an operand's value, count, flags and window, and what it sets.
---@param number integer
---@param code? OperandCode
---@return string
local function quick_code(number, code)
  local constant = "0, OPERAND_READ | OPERAND_CONSTANT, 0"
  if number >= 256 then return ("{{0, 255, 255, 255}, {REGISTER_VECTOR + %d, 0, 0, 0}}"):format(number - 256) end
  if not code or code.kind == "null" or code.kind == "extension" then return "{{0, 0, 255, 0}, {0}}" end
  if code.kind == "constant" then return ("{{0}, {%d, %s}}"):format(code.value, constant) end
  if code.kind == "literal" then return ("{{-1, 0, 0, 0}, {0, %s}}"):format(constant) end
  local alone = number == code.row.codes[2]
  return ("{{0, %d, 255, 0}, {%s + %d, %d, 0, 0}}"):format(alone and 0 or 255, FIRST_REGISTER[code.kind], code.value,
    alone and 1 or 0)
end

---@param pools Pools
---@param layout Layout
---@return integer index in quick_codes
function names.quick_codes(pools, layout)
  local items = {}
  for number = 0, 511 do items[number + 1] = quick_code(number, layout.codes[number]) end
  return pools.quick_codes:add_run(items)
end

---Later rows come first, since they replace earlier ones.
---@param pools Pools
---@param layout Layout
---@return integer index in register_names
function names.registers(pools, layout)
  local items = {}
  for position = #layout.registers, 1, -1 do
    local row = layout.registers[position]
    for _, name in ipairs(row.kind ~= "constant" and row.names or {}) do
      items[#items + 1] = ("{%d, %d, %d, %s}"):format(pools:text(name), row.codes[1], row.codes[2] - row.codes[1] + 1,
        row.numbered or false)
    end
  end
  return pools.register_names:add_run(lists.append(items, { "{0}" }))
end

return names
