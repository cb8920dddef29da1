-- The CodeSpan records of verifier/target/encoding.h: runs of operand codes that cover all the registers of an opcode.
local lists = require "support.lists"

local spans = {}

local USUAL_SPANS, FILTER_RUN, USES, WRITTEN = 4, 8, 3, 2
local CODES, HIGH_HALF, HALF_TRAIT = 512, 128, 8
local NO_PIECE = { low = 0, width = 0, at = 0 }

---@param piece Piece
---@return integer its bits in the value
local function mask_of(piece)
  return (1 << piece.width) - 1 << piece.at
end

---The widest piece of a field is read at run time. Each value of the other gives one base for it.
---@param field BitField
---@return Piece main, integer[] bases
local function split(field)
  local main, other = field.pieces[1] or NO_PIECE, field.pieces[2] or NO_PIECE
  if other.width > main.width then main, other = other, main end
  local bases = {}
  for value = 0, (1 << other.width) - 1 do bases[value + 1] = (value << other.at ~ field.flip) % CODES end
  return main, lists.unique(bases)
end

---Says whether spans can describe the operand.
---@param items string[]
---@param spec Spec
---@return boolean
local function add_operand(items, spec)
  local main, bases = split(spec.field)
  local mask, shift = mask_of(main) % CODES, (main.low - main.at) % 32
  local counts = spec.counts --[=[@as integer[]]=]
  local uses, most = (spec.flags[1] | spec.flags[2]) & USES, spec.most or math.max(table.unpack(counts))
  local masks = lists.unique { mask, spec.traits & HALF_TRAIT ~= 0 and not spec.high and mask & ~HIGH_HALF or nil }
  for _, base in ipairs(uses ~= 0 and bases or {}) do
    for first = 0, most - 1, FILTER_RUN do
      local run = ("<I8"):unpack(string.char(uses):rep(most - first) .. ("\0"):rep(FILTER_RUN))
      for _, bits in ipairs(masks) do
        items[#items + 1] = ("{0x%x, 0x%x, %d, %d, %d}"):format(run, bits, base + first, main.low // 32 * 4, shift)
      end
    end
  end
  return spec.field.flip & mask == 0
end

---@param pools Pools
---@param list Spec[]
---@return integer index of the first, or 0 if there can be none
---@return integer count
function spans.store(pools, list)
  local items = {}
  for _, uses in ipairs { WRITTEN, 0 } do
    for _, spec in ipairs(list) do
      local names_registers = spec.kind == "register" or spec.kind == "source"
      if names_registers and (spec.flags[1] | spec.flags[2]) & WRITTEN == uses and not add_operand(items, spec) then
        return 0, 0
      end
    end
  end
  local count = #items
  for _ = count + 1, USUAL_SPANS do items[#items + 1] = pools.spans.items[1] end
  return pools.spans:add_run(items), count
end

return spans
