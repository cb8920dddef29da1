-- tables/hardware/features.csv: which rows hold for a processor, and that the columns of each agree.
local lists = require "support.lists"

local features = {}

local TOGETHER = {
  { "target_id", "elf_position" }, { "target_id", "elf_bit" }, { "directive", "descriptor_bit" },
  { "register", "register_bit" },
}
local HIGHEST = { elf_position = 30, elf_bit = 31, descriptor_bit = 511, register = 63, register_bit = 31 }
local MOST_ROWS = 255

---@param loaded Tables
---@param processor Row
---@return Row[]
function features.of(loaded, processor)
  return lists.filter(loaded.features, function(row)
    return lists.index_of(row.isas, processor.isa) or lists.index_of(row.processors, processor.processor)
  end)
end

---@param row Row
---@param problems Problems
local function check_row(row, problems)
  for _, pair in ipairs(TOGETHER) do
    if (row[pair[1]] == nil) ~= (row[pair[2]] == nil) then
      problems:add(row.place, "'%s' and '%s' must be given together", pair[1], pair[2])
    end
  end
  for _, column in ipairs(lists.sorted_keys(HIGHEST)) do
    local value = row[column] or 0
    if value < 0 or value > HIGHEST[column] then
      problems:add(row.place, "'%s' must lie between 0 and %d", column, HIGHEST[column])
    end
  end
  if (row.value == nil) ~= ((row.directive or row.register) == nil) then
    problems:add(row.place, "'value' must be given exactly with 'directive' or 'register'")
  end
  if row.directive and row.feature ~= "separate-samples" or row.register and row.feature ~= "multi-group" then
    problems:add(row.place, "only separate-samples is read from a descriptor, and only multi-group from a register")
  end
  if row.index > MOST_ROWS then problems:add(row.place, "the table may have %d rows", MOST_ROWS) end
end

---@param loaded Tables
---@param problems Problems
function features.check(loaded, problems)
  for _, row in ipairs(loaded.features) do check_row(row, problems) end
  for _, processor in ipairs(loaded.processors) do
    local seen = {}
    for _, row in ipairs(features.of(loaded, processor)) do
      local earlier = seen[row.feature]
      if earlier then
        problems:add(row.place, "%s already has '%s' at %s", processor.processor, row.feature, earlier.place)
      end
      seen[row.feature] = row
    end
  end
end

return features
