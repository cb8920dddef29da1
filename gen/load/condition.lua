-- Conditions such as `tgsplit | opencl & !generic`, kept as a list of terms, each a sorted list of literals.
local lists = require "support.lists"
local re = require "re"

---@alias Condition string[][]
---@alias Facts table<string, boolean>

local condition = {}

---@type Condition
condition.NEVER = {}
---@type Condition
condition.ALWAYS = { {} }

local grammar = re.compile [[
  condition <- {| term ('|' term)* |} !.
  term      <- {| literal ('&' literal)* |}
  literal   <- %s* {~ ('!' (%s* -> ''))? [a-z0-9_-]+ ~} %s*
]]

---@param literal string
---@return string
local function opposite(literal)
  return literal:match("^!(.*)") or ("!" .. literal)
end

---@param first string[]
---@param second string[]
---@return string[]? term nil when the two contradict each other
local function join_terms(first, second)
  local set = lists.set(lists.append(lists.append({}, first), second))
  for literal in pairs(set) do
    if set[opposite(literal)] then return nil end
  end
  return lists.sorted_keys(set)
end

---@param terms Condition
---@param term string[]
---@return boolean
local function absorbs(terms, term)
  local set = lists.set(term)
  return lists.find(terms, function(other)
    return not lists.find(other, function(literal) return not set[literal] end)
  end) ~= nil
end

---@param term string[]
---@param unwanted string
---@return string[]
local function without(term, unwanted)
  return lists.filter(term, function(literal) return literal ~= unwanted end)
end

---Closes the terms under consensus and keeps the shortest, so that equal conditions get equal text.
---@param terms Condition
---@return Condition
local function simplify(terms)
  local primes, waiting = {}, lists.append({}, terms)
  while #waiting > 0 do
    local term = table.remove(waiting)
    if not absorbs(primes, term) then
      primes = lists.filter(primes, function(other) return not absorbs({ term }, other) end)
      for _, other in ipairs(primes) do
        for _, literal in ipairs(term) do
          if lists.index_of(other, opposite(literal)) then
            waiting[#waiting + 1] = join_terms(without(term, literal), without(other, opposite(literal)))
          end
        end
      end
      primes[#primes + 1] = term
    end
  end
  table.sort(primes, function(a, b) return #a < #b or #a == #b and table.concat(a, " ") < table.concat(b, " ") end)
  return primes
end

---@param text string
---@return Condition?, string? cause
function condition.parse(text)
  local terms = grammar:match(text:lower())
  if not terms then return nil, "a condition is words joined by & and |, with ! for not" end
  local possible = lists.map(terms, function(term) return join_terms(term, {}) end)
  if #possible < #terms then return nil, "it joins a word to its own negation" end
  return simplify(possible)
end

---@param literal string
---@return Condition
function condition.of(literal)
  return { { literal } }
end

---@param first Condition
---@param second Condition
---@return Condition
function condition.either(first, second)
  return simplify(lists.append(lists.append({}, first), second))
end

---@param first Condition
---@param second Condition
---@return Condition
function condition.both(first, second)
  local terms = {}
  for _, term in ipairs(first) do
    lists.append(terms, lists.map(second, function(other) return join_terms(term, other) end))
  end
  return simplify(terms)
end

---@param terms Condition
---@return Condition
function condition.negate(terms)
  local result = condition.ALWAYS
  for _, term in ipairs(terms) do
    result = condition.both(result, lists.map(term, function(literal) return { opposite(literal) } end))
  end
  return result
end

---@param terms Condition
---@param facts Facts
---@return boolean
function condition.holds(terms, facts)
  for _, term in ipairs(terms) do
    local all = true
    for _, literal in ipairs(term) do
      if literal:byte() == 33 then all = not facts[literal:sub(2)] else all = facts[literal] end
      if not all then break end
    end
    if all then return true end
  end
  return false
end

---@param terms Condition
---@return string[]
function condition.atoms(terms)
  local atoms = {}
  for _, term in ipairs(terms) do
    lists.append(atoms, lists.map(term, function(literal) return literal:match("[^!]+") end))
  end
  return lists.unique(atoms)
end

---@param terms Condition
---@return string
function condition.format(terms)
  return table.concat(lists.map(terms, function(term) return table.concat(term, " & ") end), " | ")
end

---The omission that a row's `when` and `unless` columns add up to.
---@param when? Condition
---@param unless? Condition
---@return Condition
function condition.omission(when, unless)
  return condition.either(condition.negate(when or condition.ALWAYS), unless or condition.NEVER)
end

---The reverse: splits an omission so that both columns read with few negations.
---@param omission Condition
---@return string when, string unless
function condition.columns(omission)
  local negative = lists.filter(omission, function(term)
    return not lists.find(term, function(literal) return literal:sub(1, 1) ~= "!" end)
  end)
  if #negative > 1 then negative = lists.filter(negative, function(term) return #term == 1 end) end
  local moved = lists.set(negative)
  return condition.format(condition.negate(negative)),
    condition.format(lists.filter(omission, function(term) return not moved[term] end))
end

return condition
