-- The arrays of verifier/target/encoding.h while they are being filled. Equal items are stored once.
local c = require "emit.c"
local lists = require "support.lists"

---@class Pool
---@field type string
---@field items (string|integer)[] C initialisers
---@field most integer
---@field private places table<string, integer>
local Pool = {}
Pool.__index = Pool

---@param item string
---@param comment? string
---@return integer index
function Pool:add(item, comment)
  local place = self.places[item]
  if not place then
    place = #self.items
    self.places[item], self.items[place + 1] = place, comment and item .. " " .. c.comment(comment) or item
  end
  return place
end

---@param items (string|integer)[]
---@return integer index of the first
function Pool:add_run(items)
  local key = table.concat(items, ";") .. ";"
  if not self.places[key] then
    self.places[key] = #self.items
    table.move(items, 1, #items, #self.items + 1, self.items)
  end
  return self.places[key]
end

---@class Pools
---@field [string] Pool
local Pools = {}
Pools.__index = Pools

local SHORT, LONG = 1 << 16, 1 << 32
-- The type of each array's items, and how many the index that refers to them can count.
Pools.ARRAYS = {
  texts = { "uint32_t", SHORT, none = "" }, fields = { "BitField", SHORT, none = "{.flip = 0}" },
  modifier_layouts = { "ModifierLayout", SHORT, none = "{.any = 0}" },
  sizings = { "Sizing", SHORT, none = "{.counts = 0}" },
  counts = { "uint8_t", LONG }, specs = { "OperandSpec", SHORT },
  opcodes = { "Opcode", SHORT }, patterns = { "BitPattern", SHORT, none = "{{0}, {0}}" },
  choices = { "Choice", SHORT },
  slots = { "Slot", LONG, none = "0" }, leads = { "Lead", LONG, none = "{.mask = 0}" },
  lengths = { "uint8_t", LONG }, codes = { "ScalarCode", SHORT }, register_names = { "RegisterName", SHORT },
  quick_specs = { "QuickSpec", SHORT, none = "{.mask = 0}" }, quick_codes = { "QuickCode", SHORT, none = "{{0}, {0}}" },
  spans = { "CodeSpan", SHORT },
  form_lists = { "uint16_t", LONG }, forms = { "uint16_t", SHORT },
}

---@return Pools
function Pools.new()
  local self = setmetatable({}, Pools)
  for name, array in pairs(Pools.ARRAYS) do
    local none = array.none or array[1]:find("^uint") and "0" or "{0}"
    self[name] = setmetatable({ type = array[1], most = array[2], items = { none }, places = { [none] = 0 } }, Pool)
  end
  return self
end

---@param text? string
---@return integer
function Pools:text(text)
  return self.texts:add(text or "")
end

---@param piece Piece
---@param shift? integer moves it up in the value
---@return string
function Pools.piece(piece, shift)
  local at = piece.at + (shift or 0)
  return ("{0x%x, %d, %d}"):format((1 << piece.width) - 1 << at, piece.low // 32, (at - piece.low) % 32)
end

---@param field? BitField
---@return integer
function Pools:field(field)
  if not field then return 0 end
  if not field.stored then
    local pieces = table.concat(lists.map(field.pieces, function(piece) return Pools.piece(piece) end), ", ")
    local sign = field.signed and 1 << field.width - 1 or 0
    field.stored = self.fields:add(("{{%s}, 0x%x, 0x%x}"):format(pieces == "" and "{0}" or pieces, field.flip, sign),
      field.text)
  end
  return field.stored
end

---@param pattern BitPattern
---@return integer
function Pools:pattern(pattern)
  local mask, value = pattern.mask, pattern.value
  pattern.stored = pattern.stored or self.patterns:add(("{{0x%x, 0x%x, 0x%x}, {0x%x, 0x%x, 0x%x}}")
    :format(mask[1], mask[2], mask[3], value[1], value[2], value[3]))
  return pattern.stored
end

---@param choices { pattern: BitPattern, opcode: integer }[]
---@return integer
function Pools:choice_list(choices)
  local items = {}
  for index, choice in ipairs(choices) do
    items[index] = ("{%d, %d}"):format(self:pattern(choice.pattern), choice.opcode)
  end
  items[#items + 1] = "{0}"
  return #choices > 0 and self.choices:add_run(items) or 0
end

return Pools
