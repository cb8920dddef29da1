-- Bit fields and bit patterns over an instruction, which is an array of 32-bit words.
local bits = {}

---@alias Words integer[]

---@class Piece
---@field low integer the lowest bit in the instruction
---@field width integer
---@field at integer the lowest bit in the value

---@class BitField
---@field text string
---@field pieces Piece[]
---@field flip integer constant and inverted bits of the value
---@field width integer
---@field signed boolean
---@field stored? integer its index in the generated array

---@class BitPattern
---@field mask Words
---@field value Words
---@field stored? integer

bits.MOST_WORDS = 5
local MOST_PIECES = 2

---@param words? Words
---@return Words
function bits.copy(words)
  return words and { table.unpack(words) } or { 0, 0, 0, 0, 0 }
end

---@param value integer
---@return integer
function bits.count(value)
  local count = 0
  while value ~= 0 do value, count = value & (value - 1), count + 1 end
  return count
end

---@param text string such as 8:0 or 55
---@return Piece?, string?
local function parse_run(text)
  local high, low = text:match("^(%d%d?%d?):(%d%d?%d?)$")
  high = tonumber(high or text:match("^%d%d?%d?$"))
  low = tonumber(low) or high
  if not high or high < low then return nil, ("'%s' is not a run of bits such as 8:0"):format(text) end
  if high // 32 ~= low // 32 or high // 32 >= bits.MOST_WORDS then
    return nil, ("'%s' does not lie within one word of an instruction"):format(text)
  end
  return { low = low, width = high - low + 1, at = 0 }
end

---@param text string in the notation of formats.csv
---@return BitField?, string?
function bits.field(text)
  local field = { text = text, pieces = {}, flip = 0, width = 0, signed = text:find("^%-") ~= nil }
  for part in (text:gsub("^%-", "") .. "+"):gmatch("(.-)%+") do
    local constant, piece, cause = part:match("^b([01]+)$"), nil, nil
    if not constant then piece, cause = parse_run((part:gsub("^~", ""))) end
    if cause then return nil, cause end
    local width = piece and piece.width or #constant
    for _, earlier in ipairs(field.pieces) do earlier.at = earlier.at + width end
    field.flip = field.flip << width | (constant and tonumber(constant, 2) or part:find("^~") and (1 << width) - 1 or 0)
    field.width = field.width + width
    field.pieces[#field.pieces + 1] = piece
  end
  if #field.pieces > MOST_PIECES or field.width > 32 then
    return nil, ("'%s' has more than %d pieces or 32 bits"):format(text, MOST_PIECES)
  end
  return field
end

---@param words Words
---@param field BitField
---@return integer
function bits.get(words, field)
  local value = 0
  for _, piece in ipairs(field.pieces) do
    value = value | (words[piece.low // 32 + 1] >> piece.low % 32 & (1 << piece.width) - 1) << piece.at
  end
  return value ~ field.flip
end

---Stores as much of the value as the field can hold.
---@param words Words
---@param field BitField
---@param value integer
---@return Words words
function bits.set(words, field, value)
  for _, piece in ipairs(field.pieces) do
    local index, shift, mask = piece.low // 32 + 1, piece.low % 32, (1 << piece.width) - 1
    words[index] = words[index] & ~(mask << shift) | ((value ~ field.flip) >> piece.at & mask) << shift
  end
  return words
end

---The pattern, narrowed to the instructions in which a field has this value.
---@param pattern BitPattern
---@param field BitField
---@param value integer
---@return BitPattern
function bits.narrow(pattern, field, value)
  return {
    mask = bits.set(bits.copy(pattern.mask), field, ~field.flip),
    value = bits.set(bits.copy(pattern.value), field, value),
  }
end

---@param text string such as "31:26=110111 15:14=00"
---@return BitPattern?, string?
function bits.pattern(text)
  local pattern = { mask = bits.copy(), value = bits.copy() }
  for term in text:gmatch("%S+") do
    local run, digits = term:match("^([%d:]+)=([01]+)$")
    local field, cause = bits.field(run or term)
    if not run or not field then return nil, cause or ("'%s' gives no value"):format(term) end
    if #digits ~= field.width then return nil, ("'%s' needs %d binary digits"):format(term, field.width) end
    pattern = bits.narrow(pattern, field, tonumber(digits, 2))
  end
  return pattern
end

---@param words Words
---@param pattern BitPattern
---@return Words words with the pattern's bits forced
function bits.impose(words, pattern)
  for index, mask in ipairs(pattern.mask) do words[index] = words[index] & ~mask | pattern.value[index] end
  return words
end

---@param words Words
---@param pattern BitPattern
---@return boolean
function bits.matches(words, pattern)
  for index, mask in ipairs(pattern.mask) do
    if words[index] & mask ~= pattern.value[index] then return false end
  end
  return true
end

---@param pattern BitPattern
---@return integer count of the bits that it fixes
function bits.fixed(pattern)
  local count = 0
  for _, mask in ipairs(pattern.mask) do count = count + bits.count(mask) end
  return count
end

return bits
