-- Loads arithmetic.csv, and compiles its formulas to the steps of verifier/target/alu.h.
-- A formula is run once on symbols, whose operators record the steps.
local c = require "emit.c"
local formulas = require "encodings.formulas"
local lists = require "support.lists"
local sheet = require "load.sheet"

local arithmetic = {}

-- The AluOperation of verifier/target/instruction.h. Any other operation needs a formula.
local NAMED = lists.set(lists.words [[move select move_if add add_carry subtract or truth_table of_lane to_lane
  skip_vectors get_pc add_pc set_pc set_windows branch_if_clear branch_if_set indexing_on indexing_off set_index
  set_index_mode move_from_indexed move_to_indexed move_both_indexed move_indexed_apart]])

local MOST_STEPS, MOST_UNNAMED, ALL_ONES = 19, 200, 0xffffffff
local SOURCES = lists.set(lists.words "a b c a_high b_high exec active second")
local BITWISE = lists.set(lists.words "CONSTANT ENTRY AND OR XOR")

---@class Expression
---@field operator string an Operator, without its prefix
---@field number integer|string
local Expression = {}

---@param operator string
---@param number integer|string
---@param ... Expression|integer the inputs
---@return Expression
local function node(operator, number, ...)
  local inputs = lists.map({ ... }, function(input)
    return math.type(input) == "integer" and node("CONSTANT", input & ALL_ONES) or input
  end)
  return setmetatable({ operator = operator, number = number, table.unpack(inputs) }, Expression)
end

---@param operator string
---@return fun(a: Expression|integer, b: Expression|integer): Expression
local function binary(operator)
  return function(a, b) return node(operator, 0, assert(a), assert(b)) end
end

for event, operator in pairs {
  add = "ADD", sub = "SUBTRACT", mul = "MULTIPLY", shl = "SHIFT_LEFT", shr = "SHIFT_RIGHT", band = "AND", bor = "OR",
  bxor = "XOR",
} do
  Expression["__" .. event] = binary(operator)
end
Expression.__bnot = function(a) return a ~ ALL_ONES end

---@type table<string, function|Expression>
local SCOPE = {
  sar = binary "SHIFT_SIGNED", high = binary "MULTIPLY_HIGH", min = binary "MINIMUM", first = binary "FIRST_LANE",
  eq = binary "EQUAL", lt = binary "LESS", lts = binary "LESS_SIGNED",
  at = binary "OF_LANE", opaque = binary "OPAQUE", lane = node("LANE", 0),
  choose = function(test, yes, no) return node("SELECT", 0, test, yes, no) end,
  below = function(half, a) return node("LANES_BELOW", half, a) end,
  table = function(bits, a, b, third) return node("TABLE", bits, a, b, third) end,
}
for name in pairs(SOURCES) do SCOPE[name] = node("ENTRY", "SOURCE_" .. name:upper()) end

---@param expression Expression
---@param steps table a list of initialisers, with the place of each expression and `is_bitwise`
---@return integer place
local function flatten(expression, steps)
  if not steps[expression] then
    local inputs = lists.map(expression, function(input) return flatten(input, steps) end)
    steps[#steps + 1] = ("{%s, SSA_%s, {%s}}"):format(expression.number, expression.operator,
      #inputs > 0 and table.concat(inputs, ", ") or 0)
    steps[expression], steps.is_bitwise = #steps, steps.is_bitwise and BITWISE[expression.operator]
  end
  return steps[expression]
end

---@param text string
---@return string[]? steps, string? problem
local function compile(text)
  local formula, problem = formulas.parse(text)
  if not formula then return nil, problem end
  local stray = lists.find(formula.names, function(name) return not SCOPE[name] end)
  if stray then return nil, ("'%s' is not a source or a function"):format(stray) end
  local steps = { is_bitwise = true }
  if not pcall(function() flatten(formula.run(SCOPE), steps) end) then
    return nil, "a formula may use only the operators and functions that the table lists"
  end
  if #steps > MOST_STEPS then return nil, ("a formula may have %d steps"):format(MOST_STEPS) end
  return steps
end

---The first row of an operation says what it means.
---@param row Row
---@param unnamed Row[]
---@param problems Problems
local function define_operation(row, unnamed, problems)
  local kind, text = (row.meaning or ""):match "^(%a+) = (.*)"
  if kind == "d" or kind == "test" or kind == "exec" or kind == "both" then
    local steps, problem = compile(text)
    row.kind, row.steps = kind, steps
    if problem then problems:add(row.place, "%s", problem) end
  elseif not NAMED[row.operation] then
    problems:add(row.place, "'%s' needs a formula for d, test, exec or both", row.operation)
  end
  if not NAMED[row.operation] then unnamed[#unnamed + 1] = row end
  if #unnamed > MOST_UNNAMED then problems:add(row.place, "the table has too many operations") end
  row.symbol = NAMED[row.operation] and "ALU_" .. row.operation:upper() or ("ALU_NAMED + %d"):format(#unnamed - 1)
end

---@param directory string
---@param problems Problems
---@return table<string, Row> by_mnemonic, Row[] rows each with its AluOperation as `symbol`
function arithmetic.load(directory, problems)
  local operations, defined, unnamed = {}, {}, {}
  local rows = sheet.read(directory, "encodings/arithmetic.csv",
    { { "operation", "word" }, { "meaning", "text", optional = true }, { "mnemonics", "words" } }, problems)
  for _, row in ipairs(rows) do
    if not defined[row.operation] then define_operation(row, unnamed, problems) end
    defined[row.operation] = defined[row.operation] or row
    row.symbol = defined[row.operation].symbol
    for _, mnemonic in ipairs(row.mnemonics) do
      if operations[mnemonic] then
        problems:add(row.place, "'%s' is already at %s", mnemonic, operations[mnemonic].place)
      end
      operations[mnemonic] = row
    end
  end
  return operations, rows
end

---@param rows Row[]
---@return string
function arithmetic.define(rows)
  local steps, entries = {}, {}
  for _, row in ipairs(lists.filter(rows, function(row) return row.steps end)) do
    entries[#entries + 1] = ("[%s] = {%d, %d, FORMULA_%s, %d} %s"):format(row.symbol, #steps, #row.steps,
      row.kind:upper(), row.steps.is_bitwise and 1 or 0, c.comment(row.operation))
    lists.append(steps, row.steps)
  end
  return c.array("const FormulaStep formula_steps", steps)
    .. c.array("const AluFormula alu_formulas", lists.append(entries, { "[UINT8_MAX] = {0}" }))
end

return arithmetic
