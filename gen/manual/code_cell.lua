-- Turns the "AMDGPU Machine Code" cell of one of the manual's rows into items.
local condition = require "load.condition"
local lists = require "support.lists"
local phrases = require "manual.phrases"
local slots = require "model.slots"

---@class CellContext
---@field path string
---@field operation string
---@field spaces string[]
---@field reasons table<string, true> the notes that our own pages write, as `code_cell.plain` gives them
---@field cache_actions table<string, string> invalidate or writeback, by mnemonic
---@field scopes_label? string the label of the family's table of instruction scopes
---@field report fun(line: integer, cause: string)

---@class Paragraph
---@field line integer
---@field kind "step"|"bullet"|"text"
---@field text string

---@class OpenStep
---@field line integer
---@field items Item[]
---@field undecided table<string, true> counters written as a choice that no note has settled yet

local code_cell = {}

-- The address space that each kind of instruction in an "only needed for" note stands for.
local SPACE_OF_FORM = { flat = "generic", global = "global", ds = "local" }

---@param text string
---@return string plain in lower case, without markup
function code_cell.plain(text)
  return (text:lower():gsub("[`\\]", ""):match("^%s*(.*)"))
end

---@param cell CellLine[]
---@return Paragraph[]
function code_cell.paragraphs(cell)
  local paragraphs, open = {}, nil
  for _, line in ipairs(cell) do
    local text = code_cell.plain(line.text)
    local step, bullet = text:match("^%d+%.?%s+(.*)"), text:match("^%-%s+(.*)")
    if text == "" then
      open = nil
    elseif step or bullet or not open then
      open = {
        line = line.line, kind = step and "step" or bullet and "bullet" or "text", text = step or bullet or text,
      }
      paragraphs[#paragraphs + 1] = open
    else
      open.text = open.text .. " " .. text
    end
  end
  for _, paragraph in ipairs(paragraphs) do paragraph.text = table.concat(lists.words(paragraph.text), " ") end
  return paragraphs
end

---@class CellReader
---@field context CellContext
---@field items Item[]
---@field number integer of the last step
---@field case Condition the bullet heading that the steps stand under
---@field step? OpenStep
local Reader = {}
Reader.__index = Reader

---@param action string
---@param word string
---@param when Condition
---@return Item
function Reader:add(action, word, when)
  local item = {
    step = self.number, action = action, word = word, omit = condition.negate(condition.both(self.case, when)),
    source = self.context.path .. ":" .. self.step.line,
  }
  table.insert(self.items, item)
  table.insert(self.step.items, item)
  return item
end

---@param line? integer where the next step starts
function Reader:begin_step(line)
  if self.step and next(self.step.undecided) then
    self.context.report(self.step.line, "no note says which of the two counters to use")
  end
  self.step = line and { line = line, items = {}, undecided = {} }
  self.number = self.number + 1
end

---@param part StepPart
---@param when Condition
function Reader:add_wait(part, when)
  for _, written in ipairs(part.counters) do
    local counters = phrases.counters { written }
    for _, counter in ipairs(counters) do
      self:add("wait", counter, when)
      self.step.undecided[counter] = #counters > 1 or nil
    end
  end
end

---@param part StepPart
---@param when Condition
function Reader:add_operation(part, when)
  local is_access = part.mnemonic:find("_load$") or part.mnemonic:find("_store$") or part.mnemonic:find("_atomic$")
  local action = is_access and "access" or self.context.cache_actions[part.mnemonic]
  if not action then
    self.context.report(self.step.line, "unknown instruction '" .. part.mnemonic .. "'")
    return
  end
  self:add(action, part.mnemonic, when)
  for _, bit in ipairs(part.bits) do
    if bit ~= "scope:" then self:add("bits", bit, when) end
  end
end

---@param when Condition
---@return boolean
local function is_about_return(when)
  return condition.atoms(when)[1] == "returns"
end

---Headings about the returned value are alternatives; any other heading replaces all that stands above it.
---@param parts StepPart[]
function Reader:add_parts(parts)
  local when, follows_instruction = condition.ALWAYS, false
  for _, part in ipairs(parts) do
    local heading = part.heading or part.variants
    if part.heading and not is_about_return(part.heading) then
      for _, item in ipairs(self.step.items) do item.omit = condition.either(item.omit, part.heading) end
    end
    local last = self.items[#self.items]
    if follows_instruction and not heading and (part.mnemonic or last.action ~= "wait") then
      self.number = self.number + 1
    end
    if part.counters then self:add_wait(part, when) end
    if part.mnemonic then self:add_operation(part, when) end
    when, follows_instruction = heading or when, not heading and #self.step.items > 0
  end
end

---@param paragraph Paragraph
---@return boolean understood
function Reader:read_step(paragraph)
  self:begin_step(paragraph.line)
  local same, forbidden, space = phrases.same(paragraph.text), phrases.forbidden(paragraph.text)
  local parts = paragraph.kind == "step" and phrases.step(paragraph.text)
  if same and (same.operation or self.context.operation) == self.context.operation then
    self:add("same", same.ordering, condition.ALWAYS)
    if same.in_full then self:add("bits", "even-for-opencl", condition.ALWAYS) end
  elseif forbidden and (not space or space == table.concat(self.context.spaces, " ")) then
    self.number = self.number - 1
    self:add("forbidden", "", forbidden)
  elseif paragraph.text == "*none*" then
    self:add("nothing", "", condition.ALWAYS)
  elseif parts then
    self:add_parts(parts)
  end
  return #self.step.items > 0
end

---@param note Note
---@param inverted? boolean omit everything but the note's words
---@return boolean understood every word is in the step
function Reader:omit(note, inverted)
  local words = phrases.counters(note.words or {})
  local named, present = lists.set(words), lists.set(lists.pluck(self.step.items, "word"))
  for _, item in ipairs(self.step.items) do
    if #words == 0 or (named[item.word] or false) ~= (inverted or false) then
      item.omit = condition.either(item.omit, note.when)
    end
  end
  return not lists.find(words, function(word) return not present[word] end)
end

---A bit that a note adds is there whenever its instruction is.
---@param word string
---@param when Condition
---@return boolean understood
function Reader:add_bit(word, when)
  local instruction = self.step.items[1]
  self:add("bits", word, condition.both(when, condition.negate(instruction.omit)))
  return instruction.action ~= "wait"
end

---@type table<string, fun(self: CellReader, note: Note): boolean>
local apply_note = {
  omit = function(self, note) return self:omit(note) end,
  ["omit-others"] = function(self, note) return self:omit(note, true) end,
  choose = function(self, note)
    self.step.undecided[note.words[1]] = nil
    return self:omit { kind = "omit", when = condition.negate(note.when), words = note.words }
  end,
  ["add-bit"] = function(self, note)
    return not lists.find(note.words, function(word) return not self:add_bit(word, note.when) end)
  end,
  ["only-for"] = function(self, note)
    local spaces = lists.map(note.words, function(form) return SPACE_OF_FORM[form] and { SPACE_OF_FORM[form] } end)
    return #spaces == #note.words and self:omit { kind = "omit", when = condition.negate(spaces) }
  end,
  scoped = function(self, note)
    return note.label == self.context.scopes_label and self:add_bit("scoped", note.when)
  end,
}

---@param paragraph Paragraph
---@return boolean understood
function Reader:read_bullet(paragraph)
  local case = phrases.case_heading(paragraph.text)
  if case then
    local follows_loose_steps = self.case == condition.ALWAYS and #self.items > 0
    self:begin_step(nil)
    self.case, self.number = case, 0
    return not follows_loose_steps
  end
  local notes = self.context.reasons[paragraph.text] and {} or phrases.notes(paragraph.text)
  if not notes or #notes > 0 and not (self.step and self.step.items[1]) then return false end
  return not lists.find(notes, function(note) return not apply_note[note.kind](self, note) end)
end

---Cases and alternatives repeat a word; it is omitted only where all of them omit it.
---@param items Item[]
---@return Item[]
local function merge_repeats(items)
  local groups = lists.group(items, function(item) return ("%d %s %s"):format(item.step, item.action, item.word) end)
  return lists.map(groups, function(group)
    local merged = lists.with(group[1], { repeats = group })
    for index = 2, #group do merged.omit = condition.both(merged.omit, group[index].omit) end
    return merged
  end)
end

---@param cell CellLine[]
---@param context CellContext
---@return Item[]
function code_cell.read(cell, context)
  local reader = setmetatable({ context = context, items = {}, number = 0, case = condition.ALWAYS }, Reader)
  for _, paragraph in ipairs(code_cell.paragraphs(cell)) do
    local read = paragraph.kind == "bullet" and Reader.read_bullet or Reader.read_step
    if not read(reader, paragraph) then
      context.report(paragraph.line, "cannot understand '" .. paragraph.text .. "'")
    end
  end
  reader:begin_step(nil)
  return slots.in_step_order(merge_repeats(reader.items))
end

return code_cell
