-- The ways to write the instructions of a step, from the least change to the manual's text to the most.
local code_cell = require "manual.code_cell"
local condition = require "load.condition"
local lists = require "support.lists"
local paragraphs = require "patch.paragraphs"
local phrases = require "manual.phrases"
local rows = require "pages.rows"
local worlds = require "patch.worlds"

---The lines under one heading of a step, such as "**Atomic with return:**" or "GFX940, GFX941".
---@class Segment
---@field heading? TextLine
---@field when Condition
---@field lines TextLine[]

local heads = {}

-- As the manual wraps its last column.
heads.PROSE_WIDTH, heads.CODE_WIDTH = 29, 42

---@param lines TextLine[]
---@return Segment[]
function heads.segments(lines)
  local segments = { { when = condition.ALWAYS, lines = {} } }
  for index, line in ipairs(lines) do
    local parts = phrases.step(code_cell.plain(line.text)) or {}
    local when = #parts == 1 and (parts[1].heading or parts[1].variants)
    if when then
      segments[index == 1 and 1 or #segments + 1] = { heading = line, when = when, lines = {} }
    else
      table.insert(segments[#segments].lines, line)
    end
  end
  return segments
end

---@param segment Segment
---@return string[] words with a choice of counters as one
local function written_words(segment)
  local words = {}
  for _, part in ipairs(phrases.step(paragraphs.plain(segment)) or {}) do
    lists.append(words, part.counters or lists.append({ part.mnemonic }, part.bits))
  end
  return lists.filter(words, function(word) return word ~= "scope:" end)
end

---A word that stays keeps its place, and a new one takes the place of one that goes.
---@param old string[]
---@param wanted string[]
---@return string[]
local function arranged(old, wanted)
  local is_wanted, kept = lists.set(wanted), {}
  ---@param word string
  ---@return boolean
  local function stays(word)
    return not lists.find(phrases.counters { word }, function(own) return not is_wanted[own] end)
  end
  for _, word in ipairs(lists.filter(old, stays)) do lists.append(kept, phrases.counters { word }) end
  local added = lists.filter(wanted, function(word) return not lists.index_of(kept, word) end)
  local in_order = lists.filter(wanted, function(word) return lists.index_of(kept, word) end)
  if table.concat(in_order, " ") == table.concat(old, " ") then return wanted end
  return lists.append(lists.map(old, function(word) return stays(word) and word or table.remove(added, 1) end), added)
end

---A counter or a bit as a note names it.
---@param scene Scene
---@param action string of its step
---@param word string
---@return string
function heads.spell(scene, action, word)
  local text = scene.writer:word { action = action, word = word }
  return (text:find("^s_wait_") or text:find(":")) and "``" .. text .. "``" or text
end

---@param scene Scene
---@param action string
---@param words string[]
---@param old TextLine[]
---@param indent integer
---@return TextLine[]
local function code_lines(scene, action, words, old, indent)
  local spelt = lists.map(words, function(word, index)
    return (action == "wait" or action ~= "list" and index > 1) and heads.spell(scene, action, word) or word
  end)
  if spelt[1]:find("^``s_wait_") then
    return lists.map(spelt, function(text) return { indent = indent, text = "| " .. text } end)
  end
  local text = action == "wait" and "s_waitcnt " .. table.concat(spelt, " & ")
    or table.concat(spelt, action == "list" and "; " or " ")
  local is_literal = old[1] and old[1].text:find("^``") or not old[1] and action ~= "access" and scene.quotes_code
  text = is_literal and "``" .. text:gsub("``", "") .. "``" or text
  return paragraphs.reflow(old, text, ({ list = 1, wait = heads.PROSE_WIDTH })[action] or heads.CODE_WIDTH, indent)
end

---@param scene Scene
---@param wanted Wanted
---@param segments Segment[]
---@param indent integer
---@param takes_all boolean also the bits that come and go, which a note could add instead
---@return TextLine[]? lines nil if a heading would be left with nothing
local function edited(scene, wanted, segments, indent, takes_all)
  local lines = {}
  local _, under = lists.group(scene.worlds, function(world)
    local holding = lists.filter(segments, function(segment) return condition.holds(segment.when, world.facts) end)
    return wanted.says[world].text ~= "" and holding[#holding] or false
  end)
  for _, segment in ipairs(segments) do
    local old, among = written_words(segment), under[segment] or {}
    local words = arranged(old, lists.filter(wanted.words, function(word)
      local count = #lists.filter(among, function(world) return wanted.says[world].words[word] end)
      return word ~= "scoped" and count > 0
        and (count == #among or takes_all or wanted.action == "wait" or lists.index_of(old, word))
    end))
    if not words[1] then return nil end
    words = wanted.action == "list" and wanted.words or words
    lines[#lines + 1] = segment.heading
    lists.append(lines, table.concat(words, " ") == table.concat(old, " ") and segment.lines
      or code_lines(scene, wanted.action, words, segment.lines, indent))
  end
  return #lines == 1 and { { indent = indent, text = lines[1].text:gsub("^| ", "") } } or lines
end

---@param scene Scene
---@param wanted Wanted
---@param old string
---@return string[] sentences
local function sentences(scene, wanted, old)
  if wanted.action == "same" then
    local fresh = rows.same_phrase(scene.context.operation, wanted.words[1], #wanted.words > 1)
    local opening = old:match("^%*Following instructions s")
    return { (old:gsub(", except must .- OpenCL", "")), opening and opening .. fresh:sub(3) or fresh }
  end
  local _, by_ban = lists.group(scene.worlds, function(world) return wanted.says[world].text ~= "" end)
  return { rows.ban_phrase(scene.context.spaces, worlds.condition(by_ban[true], by_ban[false] or {}), scene.loaded) }
end

---@param scene Scene
---@param wanted Wanted
---@param head Block with no lines for a new step
---@return Block[]
function heads.candidates(scene, wanted, head)
  local found, indent = { head.lines[1] and head.lines }, #head.lead
  if wanted.action == "same" or wanted.action == "forbidden" then
    for _, text in ipairs(sentences(scene, wanted, paragraphs.text(head))) do
      found[#found + 1] = text ~= "" and paragraphs.reflow(head.lines, text, heads.PROSE_WIDTH, indent) or nil
    end
  else
    local blank = { { when = condition.ALWAYS, lines = {} } }
    for _, segments in ipairs { heads.segments(head.lines), blank } do
      found[#found + 1] = edited(scene, wanted, segments, indent, false)
      found[#found + 1] = edited(scene, wanted, segments, indent, true)
    end
  end
  return lists.map(found, function(lines) return lists.with(head, { lines = lines }) end)
end

return heads
