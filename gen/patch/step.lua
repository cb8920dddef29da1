-- Makes one step of the manual say what the tables want.
-- For each way to write its instructions: keep the notes that are still true, and add one for each case that is left
-- wrong. The importer judges each result, and the one that changes the fewest lines is taken.
local code_cell = require "manual.code_cell"
local heads = require "patch.heads"
local lists = require "support.lists"
local paragraphs = require "patch.paragraphs"
local rows = require "pages.rows"
local worlds = require "patch.worlds"

---What is known while one case of one row is mended.
---@class Scene
---@field loaded Tables
---@field writer StepWriter
---@field context CellContext
---@field quotes_code boolean the family's table sets new instructions in backquotes
---@field worlds World[]

local step = {}

---@param scene Scene
---@param head Block
---@param notes Block[]
---@return Item[] items, table<integer, true> faults by paragraph, from 1 for the head
function step.read(scene, head, notes)
  local cell, faults = {}, {}
  local is_bare = not head.lead:find("%S") and not head.lines[1].text:find("^%*")
  for index, block in ipairs(lists.append({ is_bare and paragraphs.with_lead(head, "1. ") or head }, notes)) do
    for _, text in ipairs((index == 1 or block.is_rule) and lists.append(paragraphs.lines(block), { "" }) or {}) do
      cell[#cell + 1] = { line = index, text = text }
    end
  end
  return code_cell.read(cell, lists.with(scene.context, { report = function(line) faults[line] = true end })), faults
end

---@param scene Scene
---@param head Block
---@param notes Block[]
---@return table<World, Saying> says, table<integer, true> faults
local function said(scene, head, notes)
  local items, faults = step.read(scene, head, notes)
  return worlds.said(items, scene.worlds), faults
end

---@param scene Scene
---@param head Block
---@param notes Block[]
---@param expected table<World, Saying>
---@return boolean
local function says_just(scene, head, notes, expected)
  local says, faults = said(scene, head, notes)
  return not next(faults)
    and not lists.find(scene.worlds, function(world) return says[world].text ~= expected[world].text end)
end

---Whether all that a note takes from its step, or adds to it, is as the tables have it.
---@param scene Scene
---@param wanted Wanted
---@param head Block
---@param note Block
---@return boolean
local function is_true(scene, wanted, head, note)
  local before = said(scene, head, {})
  local after, faults = said(scene, head, { note })
  return not faults[2] and not lists.find(scene.worlds, function(world)
    local due, was, now = wanted.says[world], before[world].words, after[world].words
    return due.text ~= "" and lists.find(lists.sorted_keys(lists.with(was, now)), function(word)
      return was[word] ~= now[word] and now[word] ~= due.words[word]
    end)
  end)
end

---The terms of the condition under which each word is wrong, each with its words.
---@param scene Scene
---@param wanted Wanted
---@param is_wrong fun(world: World, word: string, due: Saying): any
---@param must_spare fun(world: World, word: string, due: Saying): any
---@return { phrase: string, words: string[] }[]
local function complaints(scene, wanted, is_wrong, must_spare)
  local uses = {}
  for _, word in ipairs(wanted.words) do
    local inside = lists.filter(scene.worlds, function(world) return is_wrong(world, word, wanted.says[world]) end)
    local outside = lists.filter(scene.worlds, function(world) return must_spare(world, word, wanted.says[world]) end)
    for _, term in ipairs(worlds.condition(inside, outside)) do
      uses[#uses + 1] = { phrase = rows.phrase_of({ term }, scene.loaded), word = word }
    end
  end
  return lists.map(lists.group(uses, function(use) return use.phrase end), function(group)
    return { phrase = group[1].phrase, words = lists.pluck(group, "word") }
  end)
end

---@param scene Scene
---@param wanted Wanted
---@param words string[]
---@return string
local function spelt(scene, wanted, words)
  return table.concat(lists.map(words, function(word) return heads.spell(scene, wanted.action, word) end), " and ")
end

---@param scene Scene
---@param wanted Wanted
---@param says table<World, Saying>
---@return string[] sentences that add the bits that are lacking
local function additions(scene, wanted, says)
  local sentences = {}
  for _, lack in ipairs(complaints(scene, wanted,
    function(world, word, due) return due.words[word] and not says[world].words[word] end,
    function(_, word, due) return due.text ~= "" and not due.words[word] end)) do
    local bits = lists.filter(lack.words, function(word) return word ~= "scoped" end)
    local opening = lack.phrase == "" and "Apply" or ("If %s, apply"):format(lack.phrase)
    if #bits < #lack.words then
      table.insert(sentences, opening .. " " .. scene.writer.markup.scopes_table .. ".")
    end
    sentences[#sentences + 1] = bits[1] and ("If %s, use %s."):format(lack.phrase, spelt(scene, wanted, bits))
  end
  return sentences
end

---@param scene Scene
---@param wanted Wanted
---@param says table<World, Saying>
---@return string[] sentences that take away what is too much
local function omissions(scene, wanted, says)
  local is_wait = wanted.action == "wait"
  return lists.map(complaints(scene, wanted, function(world, word, due)
    return says[world].words[word] and not due.words[word] and (is_wait or word == wanted.words[1] or due.text ~= "")
  end, function(_, word, due) return due.words[word] end), function(excess)
    local is_whole = is_wait and #excess.words == #wanted.words or not is_wait and excess.words[1] == wanted.words[1]
    local spared = lists.filter(wanted.words, function(word) return not lists.index_of(excess.words, word) end)
    local what = is_wait and #spared == 1 and #excess.words > 2 and " all but " .. spelt(scene, wanted, spared)
      or " " .. spelt(scene, wanted, excess.words)
    return ("If %s, omit%s."):format(excess.phrase, is_whole and "" or what)
  end)
end

---@param model Block a note whose place or indentation it takes
---@param text string
---@return Block
local function rule(model, text)
  local width = text:find("^Apply") and math.maxinteger or text:find("``") and heads.CODE_WIDTH or heads.PROSE_WIDTH
  return lists.with(model, { is_rule = true, lines = paragraphs.reflow(model.lines, text, width, #model.lead) })
end

---A new note takes the place of one that has become false or needless, or else follows the last that gives a rule.
---@param old Block[]
---@param is_gone table<Block, boolean>
---@param sentences string[]
---@param blank Block
---@return Block[]
local function placed(old, is_gone, sentences, blank)
  local waiting, after = lists.append({}, sentences), 0
  local notes = lists.map(old, function(note)
    return not is_gone[note] and note or waiting[1] and rule(note, table.remove(waiting, 1))
  end)
  for index, note in ipairs(notes) do after = note.is_rule and index or after end
  for index, text in ipairs(waiting) do table.insert(notes, after + index, rule(blank, text)) end
  return notes
end

---@param scene Scene
---@param wanted Wanted
---@param head Block
---@param old Block[]
---@return Block[]? notes nil if none make this head right
local function notes_for(scene, wanted, head, old)
  local lead = old[1] and old[1].lead or head.lead:match("^%s*") .. "  - "
  local blank, is_gone = { kind = "note", lead = lead, lines = {} }, {}
  for _, note in ipairs(old) do is_gone[note] = note.is_rule and not is_true(scene, wanted, head, note) end
  local kept = placed(old, is_gone, {}, blank)
  local says = said(scene, head, kept)
  local sentences = lists.append(additions(scene, wanted, says), omissions(scene, wanted, says))
  if not says_just(scene, head, placed(old, is_gone, sentences, blank), wanted.says) then return nil end
  for _, note in ipairs(sentences[1] and kept or {}) do
    local without = lists.with(is_gone, { [note] = true })
    if note.is_rule and not says_just(scene, head, placed(old, without, {}, blank), says)
      and says_just(scene, head, placed(old, without, sentences, blank), wanted.says) then
      is_gone = without
    end
  end
  return placed(old, is_gone, sentences, blank)
end

---Lines that come or go. A negation is harder to read, and costs a little too.
---@param old WrittenStep
---@param new WrittenStep
---@return number
local function distance(old, new)
  local balance, total = {}, 0
  for written, sign in pairs { [old] = -1, [new] = 1 } do
    for _, block in ipairs(lists.append({ written.head }, written.notes)) do
      for _, line in ipairs(block.lines) do balance[line.text] = (balance[line.text] or 0) + sign end
    end
  end
  for text, count in pairs(balance) do
    total = total + math.abs(count) + (count > 0 and text:find("%f[%a]not?%f[%A]") and 1.5 or 0)
  end
  return total
end

---A wait that runs on into its explanation cannot take another counter, so the explanation becomes a note.
---@param written WrittenStep
---@return WrittenStep
local function without_run_on(written)
  local lines = written.head.lines
  if not lines[2] or not lines[1].text:find("^``s_wait_") or lines[2].text:find("^``s_wait_") then return written end
  local lead = written.notes[1] and written.notes[1].lead or written.head.lead:match("^%s*") .. "  - "
  local text = paragraphs.text { lines = { table.unpack(lines, 2) } }:gsub("^%l", string.upper)
  local note = { kind = "note", lead = lead, lines = paragraphs.reflow({}, text, heads.PROSE_WIDTH, #lead) }
  return { head = lists.with(written.head, { lines = { lines[1] } }), notes = lists.append({ note }, written.notes) }
end

---@param scene Scene
---@param written WrittenStep with no lines for a new step
---@param wanted Wanted
---@return WrittenStep? mended nil if the manual's words cannot say it
---@return number cost
function step.mend(scene, written, wanted)
  if written.head.lines[1] and says_just(scene, written.head, written.notes, wanted.says) then return written, 0 end
  local base, best, least, tried = without_run_on(written), nil, math.huge, {}
  for _, head in ipairs(heads.candidates(scene, wanted, base.head)) do
    local notes = not tried[paragraphs.text(head)] and notes_for(scene, wanted, head, base.notes)
    local cost = notes and distance(written, { head = head, notes = notes })
    if cost and cost < least then best, least = { head = head, notes = notes }, cost end
    tried[paragraphs.text(head)] = true
  end
  return best, least
end

return step
