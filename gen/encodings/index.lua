-- Builds the two steps from an instruction's first word to its opcode: a lead for the top bits, then a slot.
local bits = require "encodings.bits"
local lists = require "support.lists"
local unknowns = require "encodings.unknowns"

local index = {}

local LEAD_SHIFT, LEAD_COUNT = 23, 512
local BELOW_LEAD = (1 << LEAD_SHIFT) - 1
local WIDEST_SLOT_INDEX, TESTED_BYTES = 11, 8
local LONGEST_PLAIN = 12
-- The Finish of verifier/target/encoding.h.
local FINISHES = lists.words [[NONE LIST BITS VARIANT_AND_BITS WAIT WAIT_WITH_REGISTER BRANCH GET_PC TRANSFER RARE
  CHOOSE]]

---@param opcode integer
---@param class integer
---@param finish string
---@return string
local function spell_slot(opcode, class, finish)
  return ("0x%x"):format(opcode | class << 16 | lists.index_of(FINISHES, finish) - 1 << 24)
end

---Calls `visit` with each number that has `value` under `mask`, and any bits of `all` elsewhere.
---@param value integer
---@param mask integer
---@param all integer
---@param visit fun(number: integer)
local function each_match(value, mask, all, visit)
  local free, subset = all & ~mask, 0
  repeat
    visit(value & all | subset)
    subset = (subset - free) & free
  until subset == 0
end

---The run of bits below the lead that tells these records apart, as far as a slot index can hold it.
---@param claimants Record[]
---@return integer shift, integer mask
local function slot_bits(claimants)
  local used = 0
  for _, record in ipairs(claimants) do used = used | record.pattern.mask[1] & BELOW_LEAD end
  if used == 0 then return 0, 0 end
  local high = LEAD_SHIFT - 1
  while used >> high == 0 do high = high - 1 end
  local low = math.max(high - WIDEST_SLOT_INDEX + 1, 0)
  while used >> low & 1 == 0 do low = low + 1 end
  return low, (1 << high - low + 1) - 1
end

---@param words Words
---@return integer the first 64 bits
local function head(words)
  return words[1] | words[2] << 32
end

---The codes that make an instruction longer when this source field holds them.
---@param layout Layout
---@param format Format
---@param field BitField
---@return integer[]
local function lengthening_codes(layout, format, field)
  local codes = {}
  for _, row in ipairs(layout.registers) do
    if row.kind == "literal" or row.kind == "extension" then
      for code = row.codes[1], row.codes[2] do codes[#codes + 1] = code end
    end
  end
  for _, variant in ipairs(format.variants) do
    if bits.get(variant.match.mask, field) == (1 << field.width) - 1 then
      codes[#codes + 1] = bits.get(variant.match.value, field)
    end
  end
  return codes
end

---@param layout Layout
---@param claimants Record[]
---@return table<string, integer>? test the members of a SourceTest, unless two fields overlap
local function source_test(layout, claimants)
  local test, seen = { want = 0, care = 0, lows = 0, highs = 0, covered = 0 }, {}
  for _, record in ipairs(claimants) do
    for _, spec in ipairs(record.shape.explicit) do
      local piece = spec.kind == "source" and record.format.bytes <= TESTED_BYTES and spec.field.pieces[1]
      if piece and not seen[spec.field.text] then
        local codes, all = lengthening_codes(layout, record.format, spec.field), (1 << piece.width) - 1
        if test.covered & all << piece.low ~= 0 then return nil end
        local care = all
        for _, code in ipairs(codes) do care = care & ~(code ~ codes[1]) end
        test.want, test.care = test.want | (codes[1] or 0) << piece.low, test.care | care << piece.low
        test.lows, test.highs = test.lows | 1 << piece.low, test.highs | 1 << piece.low + piece.width - 1
        seen[spec.field.text], test.covered = true, test.covered | all << piece.low
      end
    end
  end
  return test
end

---What a slot says is left to do. Only if the usual length holds whenever the source test finds nothing
---can it spare the decoder a closer look.
---@param record Record
---@param length integer
---@param test? table
---@return string
local function finish_of(record, length, test)
  local has_source = lists.index_of(lists.pluck(record.shape.explicit, "kind"), "source")
  if not test or length > (has_source and TESTED_BYTES or LONGEST_PLAIN)
    or record.format.bytes + record.shape.literal_bytes ~= length then
    return "CHOOSE"
  end
  local untested = lists.filter(record.format.variants, function(variant)
    local match = variant.match
    local differs = (head(match.value) ~ test.want | ~head(match.mask)) & test.care
    return (differs - test.lows) & ~differs & test.highs == 0
  end)
  if #untested == 0 then return record.finish end
  local resized = lists.find(untested, function(variant) return variant.bytes ~= length end)
  return record.finish == "BITS" and not resized and "VARIANT_AND_BITS" or "CHOOSE"
end

---A slot that the bits of its index do not settle leads to a list of choices, the narrowest first.
---@param pools Pools
---@param rivals Record[]
---@param unknown integer the record for words that match none
---@return string
local function contested_slot(pools, rivals, unknown)
  local choices = lists.map(rivals, function(record) return { pattern = record.pattern, opcode = record.index } end)
  table.sort(choices, function(a, b)
    local first, second = bits.fixed(a.pattern), bits.fixed(b.pattern)
    return first > second or first == second and a.opcode < b.opcode
  end)
  choices[#choices + 1] = { pattern = bits.pattern(""), opcode = unknown }
  return spell_slot(unknowns.record(pools, rivals[1].format.bytes, choices), 0, "CHOOSE")
end

---@param claimants Record[]
---@return integer the most common
local function usual_length(claimants)
  local counts, usual = {}, 4
  for _, record in ipairs(claimants) do
    local length = record.format.bytes + record.shape.literal_bytes
    counts[length] = (counts[length] or 0) + 1
    if counts[length] > (counts[usual] or 0) then usual = length end
  end
  return usual
end

---@param pools Pools
---@param layout Layout
---@param claimants Record[]
---@param length integer
---@param unknown integer
---@return string
local function build_lead(pools, layout, claimants, length, unknown)
  local shift, mask = slot_bits(claimants)
  local test, rivals, slots = source_test(layout, claimants), {}, {}
  for _, record in ipairs(claimants) do
    each_match(record.pattern.value[1] >> shift, record.pattern.mask[1] >> shift, mask, function(slot)
      rivals[slot] = lists.append(rivals[slot] or {}, { record })
    end)
  end
  for slot = 0, mask do
    local record = rivals[slot] and rivals[slot][1]
    local rest = record and record.pattern.mask
    if not record then
      slots[slot + 1] = spell_slot(unknown, 0, "CHOOSE")
    elseif rivals[slot][2] or rest[1] & BELOW_LEAD & ~(mask << shift) | rest[2] | rest[3] ~= 0 then
      slots[slot + 1] = contested_slot(pools, rivals[slot], unknown)
    else
      slots[slot + 1] = spell_slot(record.index, record.class.id, finish_of(record, length, test))
    end
  end
  test = test or { want = 0, care = 0, lows = 0, highs = 0 }
  return ("{{0x%x, 0x%x, 0x%x, 0x%x}, %d, 0x%x, %d}"):format(test.want, test.care, test.lows, test.highs,
    pools.slots:add_run(slots), mask, shift)
end

---@param pools Pools
---@param layout Layout
---@param encoded Record[]
---@return integer leads, integer lengths
function index.build(pools, layout, encoded)
  local claimants, built, leads, lengths = {}, {}, {}, {}
  for lead = 0, LEAD_COUNT - 1 do claimants[lead] = {} end
  for _, record in ipairs(encoded) do
    each_match(record.pattern.value[1] >> LEAD_SHIFT, record.pattern.mask[1] >> LEAD_SHIFT, LEAD_COUNT - 1,
      function(lead) table.insert(claimants[lead], record) end)
  end
  local unknown = unknowns.of_layout(pools, layout)
  for lead = 0, LEAD_COUNT - 1 do
    local byte = lead // 2 + 1
    lengths[byte] = lengths[byte] or usual_length(lists.append(lists.with(claimants[lead]), claimants[lead + 1]))
    local key = lengths[byte] .. " " .. table.concat(lists.pluck(claimants[lead], "index"), " ")
    built[key] = built[key] or build_lead(pools, layout, claimants[lead], lengths[byte], unknown)
    leads[lead + 1] = built[key]
  end
  return pools.leads:add_run(leads), pools.lengths:add_run(lengths)
end

return index
