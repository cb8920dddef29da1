-- Spells tables/instructions/lds-accesses.csv and tensor-descriptor.csv as the arrays of
-- verifier/target/lds_form.h.
local Rules = require "encodings.rules"
local c = require "emit.c"
local lists = require "support.lists"
local rows = require "emit.rows"

local lds_forms = {}

local MOST_FORMS, MOST_BYTES = 255, 255

-- The TensorFieldId of verifier/target/lds_form.h.
local TENSOR_FIELDS = lists.words [[valid gathers address element_size signals iterates pads pad_interval pad_amount
  tile_0 tile_1 tile_2 tile_3 tile_4]]

---@param row Row
---@param problems Problems
local function check_row(row, problems)
  if (row.address == "unknown" or row.address == "tensor") ~= (row.bytes == nil) then
    problems:add(row.place, "'bytes' must be given exactly where the address is known, and is no 'tensor'")
  elseif (row.address == "lanes") ~= (row.stride ~= nil) then
    problems:add(row.place, "'stride' must be given exactly where the address is 'lanes'")
  elseif row.bytes and (row.bytes < 1 or math.max(row.bytes, row.stride or 0) > MOST_BYTES) then
    problems:add(row.place, "'bytes' and 'stride' must lie between 1 and %d", MOST_BYTES)
  elseif row.index > MOST_FORMS then
    problems:add(row.place, "the table may have %d rows", MOST_FORMS)
  end
end

---@param forms Row[]
---@param mnemonics string[]
---@param pools Pools
---@param problems Problems
---@return string
function lds_forms.define(forms, mnemonics, pools, problems)
  local taken, entries = {}, {}
  for _, row in ipairs(forms) do
    check_row(row, problems)
    for _, glob in ipairs(row.mnemonics) do
      local pattern, before = Rules.pattern(glob), #entries
      for _, mnemonic in ipairs(mnemonics) do
        if not taken[mnemonic] and mnemonic:find(pattern) then
          taken[mnemonic] = true
          entries[#entries + 1] = ("[%d] = %d %s"):format(pools:text(mnemonic), row.index, c.comment(mnemonic))
        end
      end
      if #entries == before then problems:add(row.place, "no instruction is left for '%s' to match", glob) end
    end
  end
  local structs = rows.structs(forms, function(row)
    return {
      "address", "LDS_ADDRESS_" .. row.address:upper(), "bytes", row.bytes, "stride", row.stride,
      "copies_out", row.effect == "load",
    }
  end)
  entries[#entries + 1] = ("[%d] = 0"):format(#mnemonics + 1)
  return c.array("const LdsForm lds_forms", lists.append({ "{0}" }, structs))
    .. c.array("const uint8_t lds_form_of_mnemonic", entries)
end

---@param fields Row[]
---@param problems Problems
---@return string
function lds_forms.define_tensor(fields, problems)
  local entries = {}
  for _, name in ipairs(TENSOR_FIELDS) do
    local row = lists.find(fields, function(field) return field.field == name end)
    if not row then
      problems:add("instructions/tensor-descriptor.csv", "the field '%s' is missing", name)
    elseif math.max(row.group, row.word) > 7 or row.width < 1 or row.shift + row.width > 32 then
      problems:add(row.place, "a field must lie within one of a group's 8 words")
    else
      entries[#entries + 1] = ("[TENSOR_%s] = {%d, %d, %d, %d}"):format(name:upper(), row.group, row.word, row.shift,
        row.width)
    end
  end
  return c.array("const TensorField tensor_fields", entries)
end

return lds_forms
