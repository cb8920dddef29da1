-- A cell of machine code as cases, steps and notes that keep their indentation and line breaks.
local code_cell = require "manual.code_cell"
local condition = require "load.condition"
local lists = require "support.lists"
local phrases = require "manual.phrases"

---@class TextLine
---@field indent integer
---@field text string

---@class Block one paragraph
---@field kind "case"|"step"|"note"
---@field lead string what stands before its first line, such as "  2. "
---@field lines TextLine[]
---@field is_rule? boolean a note that changes the code, and does not just explain it
---@field origin? integer its line in the cell, if it or an earlier form of it was there
---@field opens_cell? boolean it came first there
---@field gap? integer the blank lines that followed it there
---@field followed_by? integer the origin of the paragraph that followed it there

---@class WrittenStep
---@field head Block
---@field notes Block[]

---@class Case
---@field when Condition
---@field opening Block[] its heading, and any notes before the first step
---@field steps WrittenStep[]

local paragraphs = {}

---@param block { lines: TextLine[] }
---@return string text on one line
function paragraphs.text(block)
  return table.concat(lists.pluck(block.lines, "text"), " ")
end

---@param block { lines: TextLine[] }
---@return string text as the grammars of the manual take it
function paragraphs.plain(block)
  return table.concat(lists.words(code_cell.plain(paragraphs.text(block))), " ")
end

---@param cell CellLine[]
---@param context CellContext
---@return Block[]
local function blocks_of(cell, context)
  local found = code_cell.paragraphs(cell)
  return lists.map(found, function(paragraph, index)
    local first = paragraph.line - cell[1].line + 1
    local after = found[index + 1] and found[index + 1].line - cell[1].line + 1
    local lead = cell[first].text:match(({ step = "^%s*%d+%.?%s+", bullet = "^%s*%-%s+" })[paragraph.kind] or "^%s*")
    local lines = { { indent = #lead, text = cell[first].text:sub(#lead + 1) } }
    for number = first + 1, (after or #cell + 1) - 1 do
      local indent, text = cell[number].text:match("^(%s*)(.*)")
      lines[#lines + 1] = text ~= "" and { indent = #indent, text = text } or nil
    end
    local kind = paragraph.kind ~= "bullet" and "step" or phrases.case_heading(paragraph.text) and "case" or "note"
    return {
      kind = kind, lead = lead, lines = lines, origin = first, followed_by = after, opens_cell = index == 1,
      gap = after and after - first - #lines,
      is_rule = kind == "note" and not context.reasons[paragraph.text] and #(phrases.notes(paragraph.text) or {}) > 0,
    }
  end)
end

---@param cell CellLine[]
---@param context CellContext
---@return Case[]
function paragraphs.read(cell, context)
  local cases = { { when = condition.ALWAYS, opening = {}, steps = {} } }
  for index, block in ipairs(blocks_of(cell, context)) do
    local case = cases[#cases]
    if block.kind == "case" then
      cases[index == 1 and 1 or #cases + 1] =
        { when = phrases.case_heading(paragraphs.plain(block)), opening = { block }, steps = {} }
    elseif block.kind == "step" then
      table.insert(case.steps, { head = block, notes = {} })
    else
      table.insert(case.steps[1] and case.steps[#case.steps].notes or case.opening, block)
    end
  end
  return cases
end

---@param block Block
---@return string[]
function paragraphs.lines(block)
  return lists.map(block.lines, function(line, index)
    return (index == 1 and block.lead or (" "):rep(line.indent)) .. line.text
  end)
end

---@param block Block
---@return boolean
local function is_numbered(block)
  return block.kind == "step" and block.lead:find("%d") ~= nil
end

---reStructuredText wants a blank line between any two things but the items of one list.
---@param block Block
---@param following Block
---@return integer
local function gap_between(block, following)
  if block.followed_by and block.followed_by == following.origin then return block.gap end
  local is_one_list = block.kind == "note" and following.kind == "note" or is_numbered(block) and is_numbered(following)
  return is_one_list and block.lead:find("%S") == following.lead:find("%S") and 0 or 1
end

---@param cases Case[]
---@param beside integer how many lines have text in the other columns
---@return string[]
function paragraphs.write(cases, beside)
  local blocks, lines = {}, {}
  for _, case in ipairs(cases) do
    lists.append(blocks, case.opening)
    for _, step in ipairs(case.steps) do lists.append(lists.append(blocks, { step.head }), step.notes) end
  end
  for index, block in ipairs(blocks) do
    local gap = index > 1 and gap_between(blocks[index - 1], block) or block.opens_cell and block.origin - 1 or 0
    -- To move up beside the other columns would change each of those lines.
    if index > 1 and block.origin == #lines + gap + 2 and block.origin <= beside + 1 then gap = gap + 1 end
    for _ = 1, gap do lines[#lines + 1] = "" end
    lists.append(lines, paragraphs.lines(block))
  end
  return lines
end

---A literal in backquotes is one word.
---@param text string
---@return string[]
local function words_of(text)
  local joined = text:gsub("``.-``", function(literal) return (literal:gsub(" ", "\0")) end)
  return lists.map(lists.words(joined), function(word) return (word:gsub("%z", " ")) end)
end

---Lays a text out over the lines of an older one, and keeps those at either end that still read the same.
---@param old TextLine[]
---@param text string
---@param width integer
---@param indent integer of a line that replaces none
---@return TextLine[]
function paragraphs.reflow(old, text, width, indent)
  local first, last = 1, #old
  text = text .. " "
  while first <= last and text:sub(1, #old[first].text + 1) == old[first].text .. " " do
    text, first = text:sub(#old[first].text + 2), first + 1
  end
  while first <= last and (" " .. text):sub(-#old[last].text - 2) == " " .. old[last].text .. " " do
    text, last = text:sub(1, -#old[last].text - 2), last - 1
  end
  local lines = table.move(old, 1, first - 1, 1, {})
  local open = first > last and first > 1 and lists.with(lines[#lines]) or nil
  lines[#lines] = open or lines[#lines]
  for _, word in ipairs(words_of(text)) do
    if open and #open.text + 1 + #word <= width then
      open.text = open.text .. " " .. word
    else
      open = { indent = (old[#lines + 1] or old[#old] or {}).indent or indent, text = word }
      lines[#lines + 1] = open
    end
  end
  if open and old[last + 1] and not open.text:find(" ") and #open.text + 1 + #old[last + 1].text <= width then
    open.text, last = open.text .. " " .. old[last + 1].text, last + 1
  end
  return table.move(old, last + 1, #old, #lines + 1, lines)
end

---@param block Block
---@param lead string
---@return Block
function paragraphs.with_lead(block, lead)
  local lines = lists.map(block.lines, function(line)
    return { indent = line.indent + #lead - #block.lead, text = line.text }
  end)
  return lists.with(block, { lead = lead, lines = lines })
end

---Numbers the steps from 1. A ban has no number, and nor has a sentence that stands alone.
---@param case Case
function paragraphs.renumber(case)
  local steps = lists.filter(case.steps, function(step) return not phrases.forbidden(paragraphs.plain(step.head)) end)
  for number, step in ipairs(steps) do
    local margin, mark = step.head.lead:match("^(%s*)(.*)")
    if mark ~= "" or #steps > 1 or step.notes[1] or not step.head.lines[1].text:find("^%*") then
      local spaces = (" "):rep(math.max(1, #mark - #(mark:match("^%d*")) - 1))
      step.head = paragraphs.with_lead(step.head, margin .. number .. "." .. spaces)
    end
  end
end

return paragraphs
