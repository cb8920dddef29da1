-- Tells a note that only explains its step from one that hides a change to the code.
local lists = require "support.lists"
local re = require "re"

local explanation = {}

local opening = re.compile [[
  opening  <- ('s_wait' (!' must happen ' .)* ' ')? 'must happen ' order
            / 'ensure' / 'could be split ' / 'see :ref:' / 'note: ' / 'however, since ' / 'performs '
            / 'the waits can be ' / 'why: '
            / [a-z]+ '_' [a-z]+ ' and before subsequent '
  order    <- 'before ' ('any ' / 'the ')? 'following ' / 'after ' ('any ' / 'the ')? ('preceding ' / [a-z]+ '_')
]]

-- How its later sentences may begin. An order such as "Leave it out" begins otherwise.
local CONTINUING = lists.set(lists.words "this that these the it we so therefore note ensures mtype")

-- Words by which a sentence makes a step depend on something, or takes it back.
local CONDITIONAL = lists.set(lists.words [[
  if unless only when whenever where except otherwise instead provided but optional optionally unnecessary redundant
  omit omits omitted skip skips skipped drop dropped remove removed replace replaced add added set use
  needed required necessary apply applies ignore ignored mode modes opencl tgsplit nontemporal
]])

-- Where the published editions use those words with no such meaning.
local HARMLESS = {
  "^however, since .- always generate%. if fence had .- specified%.", "^note: we don't have to use",
  "_wb if present,", "but there is nothing",
}

---@param text string
---@return boolean
local function is_conditional(text)
  for _, pattern in ipairs(HARMLESS) do text = text:gsub(pattern, "") end
  for word in text:gmatch("[.;]%)? %(?(%w+)") do
    if not CONTINUING[word] then return true end
  end
  for word in text:gmatch("[%w_]+") do
    if CONDITIONAL[word] or word:find("^gfx%d") then return true end
  end
  return text:find("%w=%d") ~= nil or text:find("%a:%a+_") ~= nil
end

---The waits that a note names, each as its counter and its count.
---@param text string
---@return { [1]: string, [2]: string }[]
local function waits_in(text)
  local waits = {}
  for _, pattern in ipairs { "(%a+cnt)%((%w+)%)", "s_wait_(%a+) (%d%w*)" } do
    for counter, count in text:gmatch(pattern) do waits[#waits + 1] = { counter, count } end
  end
  return waits
end

---@param text string a note in lower case, on one line
---@return boolean
function explanation.only_explains(text)
  return opening:match(text) ~= nil and not is_conditional(text)
    and not lists.find(waits_in(text), function(wait) return tonumber(wait[2]) ~= 0 end)
end

return explanation
