-- The cache bits and other modifiers of one instruction set, and where they lie in an instruction record.
local lists = require "support.lists"

---@class Modifiers
---@field isa string
---@field rows Row[] each with its `mask` and its shifted `bits`
---@field by_word table<string, Row> by spelling in lower case
---@field invalid_bit integer a spare bit, set by a word that cannot stand there
local Modifiers = {}
Modifiers.__index = Modifiers

local RECORD_BITS = 8

---@param row Row
---@param others Row[]
---@param problems Problems
local function check_field(row, others, problems)
  if row.position < 0 or row.width < 1 or row.position + row.width > RECORD_BITS then
    problems:add(row.place, "the field does not fit in %d bits", RECORD_BITS)
  elseif row.value < 0 or row.value >> row.width ~= 0 then
    problems:add(row.place, "the value %d does not fit its field", row.value)
  end
  local clash = lists.find(others, function(other)
    return other.field == row.field and other.mask ~= row.mask
      or other.field ~= row.field and other.mask & row.mask ~= 0
  end)
  if clash then problems:add(row.place, "the field '%s' collides with the one at %s", row.field, clash.place) end
end

---@param isa string
---@param rows Row[] those of this instruction set
---@param problems Problems
---@return Modifiers
function Modifiers.new(isa, rows, problems)
  local self, used = setmetatable({ isa = isa, rows = {}, by_word = {} }, Modifiers), 0
  for _, row in ipairs(rows) do
    row.mask, row.bits = ((1 << row.width) - 1) << row.position, row.value << row.position
    check_field(row, self.rows, problems)
    table.insert(self.rows, row)
    self.by_word[row.modifier:lower()], used = row, used | row.mask
  end
  self.invalid_bit = ~used & (used + 1)
  if self.invalid_bit >> RECORD_BITS ~= 0 then
    problems:add(rows[1].place, "the fields of %s leave no spare bit", isa)
  end
  return self
end

---@param words string[]
---@param effect string what carries them
---@param place string
---@param problems Problems
---@return integer bits, integer mask
function Modifiers:encode(words, effect, place, problems)
  local bits, mask = 0, 0
  for _, word in ipairs(words) do
    local row = self.by_word[word]
    if not row or not lists.index_of(row.on, effect) then
      problems:add(place, "%s has no modifier '%s' for the effect '%s'", self.isa, word, effect)
    elseif mask & row.mask ~= 0 and bits & row.mask ~= row.bits then
      problems:add(place, "'%s' contradicts another modifier of the same instruction", word)
    else
      bits, mask = bits | row.bits, mask | row.mask
    end
  end
  return bits, mask
end

---Whether this is the spelling that is printed for its value.
---@param row Row
---@return boolean
function Modifiers:is_printed(row)
  return row.value ~= 0 and row == lists.find(self.rows, function(other)
    return other.mask == row.mask and other.bits == row.bits and lists.index_of(other.on, row.on[1])
  end)
end

---@param bits integer
---@param effect string
---@return string[]
function Modifiers:spell(bits, effect)
  return lists.map(self.rows, function(row)
    return bits & row.mask == row.bits and lists.index_of(row.on, effect) and self:is_printed(row) and row.modifier
      or nil
  end)
end

return Modifiers
