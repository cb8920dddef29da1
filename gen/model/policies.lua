-- The cache policy that each combination of bits selects, and which policies may stand in for which.
local lists = require "support.lists"

---@class Policy
---@field bits integer
---@field rows Row[] one from each group
---@field coherent? string a scope; nil when it is never coherent
---@field satisfies table<integer, true> the bits of the policies that it is at least as strong as

---@class Policies
---@field mask integer the bits that select a policy
---@field by_bits table<integer, Policy> the valid combinations
---@field spare table<string, integer> by space: the bits that do no harm there

---@class PolicyGroup
---@field mask integer
---@field rows table<integer, Row> by bits
---@field weaker table<integer, table<integer, true>> by bits; each holds itself

local policies = {}

policies.LEVELS = { "l0", "l1", "l2", "mall" }

local MOST_BITS = 6

---@param text string|string[]
---@return string[]
local function bit_words(text)
  local words = type(text) == "string" and lists.words(text:lower()) or text --[[@as string[] ]]
  return lists.filter(words, function(word) return word ~= "none" end)
end

---@param rows Row[] of one group
---@param encode fun(words: string[], row: Row): integer, integer
---@param problems Problems
---@return PolicyGroup
local function read_group(rows, encode, problems)
  local group, direct = { mask = 0, rows = {}, weaker = {} }, {}
  for _, row in ipairs(rows) do
    local bits, mask = encode(bit_words(row.bits), row)
    if group.rows[bits] then
      problems:add(row.place, "these bits already have a policy at %s", group.rows[bits].place)
    end
    group.mask, group.rows[bits], direct[bits] = group.mask | mask, row, {}
    for other in (row.stronger_than or ""):gmatch("[^|]+") do
      table.insert(direct[bits], (encode(bit_words(other), row)))
    end
  end
  for _, bits in ipairs(lists.sorted_keys(group.rows)) do
    local weaker, waiting = { [bits] = true }, lists.append({}, direct[bits])
    for _, other in ipairs(waiting) do
      if other == bits then problems:add(group.rows[bits].place, "the policy is stronger than itself") end
      if not direct[other] then
        problems:add(group.rows[bits].place, "'stronger_than' leads to bits that have no row")
      end
      if not weaker[other] then lists.append(waiting, direct[other] or {}) end
      weaker[other] = true
    end
    group.weaker[bits] = weaker
  end
  return group
end

---@param groups PolicyGroup[]
---@param bits integer
---@return Policy?
local function combine(groups, bits)
  local rows = lists.map(groups, function(group) return group.rows[bits & group.mask] end)
  if #rows < #groups then return nil end
  local coherence = lists.pluck(rows, "coherent")
  return {
    bits = bits, rows = rows, coherent = not lists.index_of(coherence, "never") and coherence[1] or nil, satisfies = {},
  }
end

---@param rows Row[] of one instruction set and one kind of access
---@param access string
---@param modifiers Modifiers
---@param ignored integer bits that select no policy
---@param problems Problems
---@return Policies
function policies.build(rows, access, modifiers, ignored, problems)
  local result = { mask = 0, by_bits = {}, spare = {} }
  local groups = lists.map(lists.group(rows, function(row) return row.group end), function(members)
    local group = read_group(members, function(words, row)
      local bits, mask = modifiers:encode(words, access, row.place, problems)
      return bits & ~ignored, mask & ~ignored
    end, problems)
    if result.mask & group.mask ~= 0 then problems:add(members[1].place, "two groups use the same bit") end
    if group.mask >> MOST_BITS ~= 0 then
      problems:add(members[1].place, "a cache bit must lie below bit %d", MOST_BITS)
    end
    result.mask = result.mask | group.mask
    for bits, row in pairs(group.rows) do
      for _, space in ipairs(row.harmless_in) do result.spare[space] = (result.spare[space] or 0) | bits end
    end
    return group
  end)
  for bits = 0, result.mask do result.by_bits[bits] = bits & ~result.mask == 0 and combine(groups, bits) or nil end
  for bits, policy in pairs(result.by_bits) do
    for other in pairs(result.by_bits) do
      local falls_short = lists.find(groups, function(group)
        return not group.weaker[bits & group.mask][other & group.mask]
      end)
      policy.satisfies[other] = not falls_short or nil
    end
  end
  return result
end

---@param policy Policy
---@return Row row the one that says how coherent it is
function policies.main_row(policy)
  return lists.find(policy.rows, function(row) return row.coherent end) or policy.rows[1]
end

---@param policy Policy
---@return string description such as "L1 MISS_EVICT, L2 LRU; coherent at system scope. Reads from L2."
function policies.describe(policy)
  local levels = lists.map(policies.LEVELS, function(level)
    local stated = lists.pluck(policy.rows, level)
    return stated[1] and level:upper() .. " " .. stated[#stated]
  end)
  local coherence = policy.coherent and "coherent at " .. policy.coherent .. " scope" or "never coherent"
  local sentence = ("%s; %s."):format(table.concat(levels, ", "), coherence)
  return table.concat(lists.append({ sentence }, lists.pluck(policy.rows, "meaning")), " ")
end

return policies
