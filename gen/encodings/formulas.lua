-- The formulas of sizes.csv and arithmetic.csv.
local bits = require "encodings.bits"
local lists = require "support.lists"

---@class Formula
---@field names string[] the fields and terms that it reads
---@field run fun(scope: table): any

local formulas = {}

local FUNCTIONS = {
  when = function(test, yes, no) return (test and test ~= 0) and yes or no end,
  pick = function(index, ...) return (select(index + 1, ...)) or ... end,
  ones = bits.count, min = math.min, max = math.max,
}
local OPERATORS = lists.set { "and", "or", "not" }

---With no strings, tables or statements, an expression can do nothing but arithmetic.
---@param text string
---@return Formula?, string?
function formulas.parse(text)
  local stray = text:match("[^%w_ ()+*/%%<>=~&|,-]") or text:match("%f[%w_]function%f[^%w_]") or text:match("%-%-")
  if stray then return nil, ("'%s' may not appear in a formula"):format(stray) end
  local chunk = load("return function(_ENV) return (" .. text .. ") end", "formula", "t", {})
  if not chunk then return nil, "this is not an expression" end
  local names = {}
  for name in text:gmatch("%f[%w_]%a[%w_]*") do
    if not FUNCTIONS[name] and not OPERATORS[name] then names[#names + 1] = name end
  end
  return { names = names, run = chunk() }
end

---The fields and terms that a formula reads, itself or through its terms.
---@param row Row
---@param terms table<string, Row>
---@return string[]
function formulas.inputs(row, terms)
  local names, seen, next_name = {}, {}, 1
  repeat
    for _, name in ipairs(row and row.formula.names or {}) do
      if not seen[name] then seen[name], names[#names + 1] = true, name end
    end
    row, next_name = terms[names[next_name]], next_name + 1
  until next_name > #names + 1
  return names
end

---@param row Row
---@param terms table<string, Row>
---@param values table<string, integer>
---@return integer? count unless the formula fails to give one
function formulas.evaluate(row, terms, values)
  local scope = setmetatable({}, { __index = function(self, name)
    if terms[name] then return terms[name].formula.run(self) end
    return FUNCTIONS[name] or values[name] or 0
  end })
  local ran, value = pcall(row.formula.run, scope)
  return ran and math.type(value) == "integer" and value >= 0 and value or nil
end

return formulas
