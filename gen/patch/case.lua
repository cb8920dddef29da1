-- Makes the steps of one case of a row those of the tables.
-- They are aligned by edit distance, so that each step that stays keeps its text and its notes.
local lists = require "support.lists"
local paragraphs = require "patch.paragraphs"
local step = require "patch.step"
local worlds = require "patch.worlds"

local case = {}

-- What it costs to drop a step or to add one. To mend one always costs less.
local GAP = 20

---@param scene Scene
---@param written WrittenStep
---@param wanted? Wanted
---@return WrittenStep? mended, number? cost
local function mend_as(scene, written, wanted)
  local items = step.read(scene, written.head, {})
  local is_list = items[2] and items[2].action == "invalidate"
  if not (wanted and items[1]) or wanted.action ~= items[1].action and not (is_list and wanted.action == "list") then
    return nil
  end
  return step.mend(scene, written, wanted)
end

---@param scene Scene
---@param written WrittenStep[]
---@param wanted Wanted[]
---@return table[] pairs each with a written step, a wanted one, or both and their mended form
local function align(scene, written, wanted)
  local best = {}
  for i = #written + 1, 1, -1 do
    best[i] = {}
    for j = #wanted + 1, 1, -1 do
      local least = { cost = (written[i] or wanted[j]) and math.huge or 0 }
      ---@param first table
      ---@param cost number
      ---@param rest table
      local function consider(first, cost, rest)
        if cost + rest.cost < least.cost then least = { cost = cost + rest.cost, first = first, rest = rest } end
      end
      for taken, one in ipairs { wanted[j], wanted[j + 1] and worlds.join(wanted[j], wanted[j + 1]) } do
        local mended, cost
        if written[i] then mended, cost = mend_as(scene, written[i], one) end
        if mended and cost then consider({ mended = mended }, math.min(cost, GAP - 1), best[i + 1][j + taken]) end
      end
      if written[i] then consider({ written = written[i] }, GAP, best[i + 1][j]) end
      if wanted[j] then consider({ wanted = wanted[j] }, GAP, best[i][j + 1]) end
      best[i][j] = least
    end
  end
  local found, at = {}, best[1][1]
  while at.first do found[#found + 1], at = at.first, at.rest end
  return found
end

---A step that was dropped elsewhere has only moved, and brings its notes.
---@param scene Scene
---@param wanted Wanted
---@param dropped WrittenStep[]
---@param margin string
---@param explain fun(wanted: Wanted, lead: string): Block[]
---@return WrittenStep?
local function added_step(scene, wanted, dropped, margin, explain)
  for index, written in ipairs(dropped) do
    local moved = mend_as(scene, written, wanted)
    if moved then return table.remove(dropped, index) and moved end
  end
  local blank = { head = { kind = "step", lead = margin, lines = {} }, notes = explain(wanted, margin .. "  - ") }
  return (step.mend(scene, blank, wanted))
end

---@param scene Scene
---@param own Case which it changes
---@param explain fun(wanted: Wanted, lead: string): Block[] the notes for a new step
---@return boolean worded
function case.mend(scene, own, explain)
  local wanted = worlds.wanted(scene.worlds)
  local margin = own.steps[1] and own.steps[1].head.lead:match("^%s*") or ""
  if not wanted[1] then
    local none = { head = { kind = "step", lead = margin, lines = { { indent = 0, text = "*none*" } } }, notes = {} }
    own.steps = { lists.find(own.steps, function(old) return paragraphs.text(old.head) == "*none*" end) or none }
    return true
  end
  local aligned, steps = align(scene, own.steps, wanted), {}
  local dropped = lists.pluck(aligned, "written")
  for _, pair in ipairs(aligned) do
    local mended = pair.mended or pair.wanted and added_step(scene, pair.wanted, dropped, margin, explain)
    if pair.wanted and not mended then return false end
    steps[#steps + 1] = mended
  end
  own.steps = steps
  local gains_notes = lists.find(steps, function(one) return one.notes[1] and not one.head.lead:find("%S") end)
  if gains_notes or #lists.pluck(aligned, "mended") < #aligned then paragraphs.renumber(own) end
  return true
end

return case
