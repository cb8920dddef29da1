-- What the sequences, taken together, say of each cache operation. The rules that know no intent rest on this.
local lists = require "support.lists"

local cache_use = {}

---@param profile Profile
---@param visit fun(operation: CacheOperation, following?: BoundStep)
local function each_use(profile, visit)
  for _, sequence in pairs(profile.sequences) do
    for index, step in ipairs(sequence.steps) do
      if step.operation then visit(step.operation, sequence.steps[index + 1]) end
    end
  end
end

---@param profile Profile
---@return integer mask one bit for each cache operation that some sequence has
function cache_use.used_mask(profile)
  local mask = 0
  each_use(profile, function(operation) mask = mask | 1 << operation.id end)
  return mask
end

---An invalidate that another follows in every sequence of every mode is never complete without it.
---@param profile Profile
---@return integer[] followers by cache operation: 1 + the id of the one that follows, or 0
function cache_use.followers(profile)
  local followers = {}
  for _, other in ipairs(profile.family.profiles) do
    if other.isa == profile.isa and other.manual == profile.manual then
      each_use(other, function(operation, following)
        local is_pair = following and following.action == "invalidate"
          and lists.index_of(operation.row.actions, "invalidate")
        local follower = is_pair and following and following.operation.id + 1 or 0
        followers[operation] = (followers[operation] or follower) == follower and follower or 0
      end)
    end
  end
  return lists.map(profile.isa.cache_operations, function(operation) return followers[operation] or 0 end)
end

return cache_use
