-- Takes apart an instruction as llvm-mc prints it.
local syntax = {}

---@class PrintedOperand
---@field text string
---@field code? integer the operand code of the first register
---@field count? integer registers
---@field half? boolean
---@field number? integer

syntax.SUFFIXES = { "_e32", "_e64", "_dpp", "_sdwa", "_e64_dpp" }

local FILES = { s = 0, v = 256, a = 768 }
local VCC = 106

---@param mnemonic string
---@return string base, string suffix
function syntax.split_suffix(mnemonic)
  local base = mnemonic:gsub("_dpp$", ""):gsub("_sdwa$", ""):gsub("_e32$", ""):gsub("_e64$", "")
  return base, mnemonic:sub(#base + 1)
end

---@param text string
---@return PrintedOperand
local function parse_operand(text)
  if text:find("^%[") then
    local operand = { text = text, count = 0 }
    for member in text:sub(2, -2):gmatch("[^,%s]+") do
      local part = parse_operand(member)
      operand.code, operand.count = operand.code or part.code, operand.count + (part.count or 0)
    end
    return operand
  end
  local bare = text:gsub("^%-?|(.*)|$", "%1"):gsub("^%-(%a)", "%1"):gsub("^sext(%b())$", function(inner)
    return inner:sub(2, -2)
  end)
  local file, first, last = bare:match("^([sva])%[(%d+):(%d+)%]$")
  if not file then file, first = bare:gsub("%.[lh]$", ""):match("^([sva])(%d+)$") end
  if file then
    local count = tonumber(last or first) - tonumber(first) + 1
    return { text = text, code = FILES[file] + tonumber(first), count = count, half = bare:find("%.") ~= nil }
  end
  if bare == "vcc" or bare == "vcc_lo" then return { text = text, code = VCC, count = bare == "vcc" and 2 or 1 } end
  return { text = text, number = math.tointeger(tonumber(bare)) }
end

---@param text string
---@return string mnemonic, PrintedOperand[] operands, string modifiers
function syntax.parse(text)
  local mnemonic, rest = text:gsub("/%*.-%*/", ""):match("^(%S+)%s*(.*)$")
  local function protect(group) return (group:gsub(",", "\1"):gsub(" ", "\2")) end
  local function restore(part) return (part:gsub("\1", ","):gsub("\2", " ")) end
  -- An export has no comma after its target.
  rest = rest:gsub("%b()", protect):gsub("%b[]", protect):gsub("^([%w_]+) (%S+,)", "%1, %2")
  local operands, position = {}, 1
  repeat
    local word, comma, after = rest:match("^%s*([^,%s]+)(,?)()", position)
    if not word or word:find("^[%w_]+:") then break end
    operands[#operands + 1], position = parse_operand(restore(word)), after
  until comma == ""
  return mnemonic, operands, restore(rest:sub(position))
end

return syntax
