-- Gathers a family's corrected slots into rows as the manual has them, each step with its conditions in English.
local condition = require "load.condition"
local layout = require "manual.layout"
local lists = require "support.lists"
local phrases = require "manual.phrases"
local schema = require "load.schema"

---How a format writes the pieces of a step.
---@class Markup
---@field code fun(text: string): string
---@field scopes_table string a link to the table of instruction scopes

---@class PageStep
---@field lines string[] marked up
---@field notes string[] marked up
---@field reason Row

---@class PageRow
---@field operation string
---@field ordering string
---@field scopes string[] empty means all
---@field spaces string[] empty means all
---@field items Item[]
---@field errata string[]

local rows = {}

---@param slot Slot
---@return string
local function signature(slot)
  return slot.place .. table.concat(lists.map(slot.items, function(item)
    return ("\n%d %s %s %d %s"):format(item.step, item.action, item.word, #item.omit, condition.format(item.omit))
  end))
end

---@param alike Slot[]
---@param axis "scope"|"space"
---@param order string[]
---@return string[]
local function values_of(alike, axis, order)
  local present = lists.set(lists.pluck(lists.pluck(alike, "cell"), axis))
  return lists.filter(order, function(value) return present[value] end)
end

---Slots that say the same become one row for each set of scopes that some spaces share.
---@param alike Slot[]
---@param entry Entry that they come from
---@param loaded Tables
---@return PageRow[]
function rows.rectangles(alike, entry, loaded)
  local all_scopes, all_spaces = lists.pluck(loaded.scopes, "scope"), lists.pluck(loaded.spaces, "space")
  local _, by_space = lists.group(alike, function(slot) return slot.cell.space end)
  local cell, ids = alike[1].cell, {}
  for _, slot in ipairs(alike) do lists.append(ids, slot.errata) end
  local whole = cell.operation == "fence"
    and lists.find(loaded.operations, function(row) return row.operation == "fence" end).spaces or all_spaces
  local order = lists.unique(lists.append(lists.append({}, entry.spaces), all_spaces))
  return lists.map(lists.group(values_of(alike, "space", order), function(space)
    return table.concat(values_of(by_space[space], "scope", all_scopes), " ")
  end), function(spaces)
    local scopes = values_of(by_space[spaces[1]], "scope", all_scopes)
    return {
      operation = cell.operation, ordering = cell.ordering, items = alike[1].items, errata = lists.unique(ids),
      scopes = #entry.scopes == 0 and #scopes == #all_scopes and {} or scopes,
      spaces = #entry.spaces == 0 and #spaces == #whole and {} or spaces,
    }
  end)
end

---The rows of the newest edition, under the manual's headings.
---@param family Family
---@param loaded Tables
---@return { title: string, rows: PageRow[] }[]
function rows.sections(family, loaded)
  local manual, all = family.manuals[#family.manuals], {}
  local sorted = lists.map(lists.sorted_keys(manual.corrected), function(key) return manual.corrected[key] end)
  local _, by_place = lists.group(sorted, function(slot) return slot.place end)
  for _, entry in ipairs(manual.entries) do
    local own = lists.group(by_place[entry.place] or {}, function(slot)
      return slot.cell.operation .. slot.cell.ordering .. signature(slot)
    end)
    for _, alike in ipairs(own) do lists.append(all, rows.rectangles(alike, entry, loaded)) end
  end
  local _, by_ordering = lists.group(all, function(row) return row.ordering end)
  return lists.map(schema.ORDERINGS, function(ordering)
    return by_ordering[ordering] and { title = layout.SECTIONS[ordering], rows = by_ordering[ordering] }
  end)
end

---@param literal string
---@param loaded Tables
---@return string
local function literal_phrase(literal, loaded)
  local known = lists.find(phrases.LITERALS, function(pair) return pair[1] == literal end)
  local negation, atom = literal:match("^(!?)(.*)")
  if known then return known[2] end
  if loaded.by_key.spaces[atom] then return "address space is " .. (negation == "" and "" or "not ") .. atom end
  if negation ~= "" then return "not " .. literal_phrase(atom, loaded) end
  return loaded.by_key.scopes[atom] and atom .. " scope" or atom:find("^gfx%w+$") and atom:upper() or atom .. " holds"
end

---@param terms Condition
---@param loaded Tables
---@return string phrase that the importer reads back
function rows.phrase_of(terms, loaded)
  return table.concat(lists.map(terms, function(term)
    -- "Not a and b" could be read in two ways, so a negation goes last.
    local is_late = function(literal) return loaded.by_key.spaces[literal] or literal:find("^!") end
    local early = lists.filter(term, function(literal) return not is_late(literal) end)
    local ordered = lists.append(early, lists.filter(term, is_late))
    return table.concat(lists.map(ordered, function(literal) return literal_phrase(literal, loaded) end), " and ")
  end), " or ")
end

---@class StepWriter
---@field loaded Tables
---@field family Family
---@field markup Markup
local Writer = {}
Writer.__index = Writer

---@param family Family
---@param loaded Tables
---@param markup Markup
---@return StepWriter
function rows.writer(family, loaded, markup)
  return setmetatable({ loaded = loaded, family = family, markup = markup }, Writer)
end

---The counter's own instruction, where it has one.
---@param counter string
---@return string?
function Writer:own_wait(counter)
  local text = ("s_wait_%s 0x0"):format(counter)
  return lists.find(self.family.isas, function(isa) return (isa.counter_named[counter] or {}).drain == text end)
    and text
end

---@param item { action: string, word: string } a counter or a bit
---@return string
function Writer:word(item)
  if item.action == "wait" then return self:own_wait(item.word) or item.word .. "(0)" end
  local row = lists.find(self.loaded.modifiers, function(other) return other.modifier:lower() == item.word end)
  return item.word:find(":") and (row and row.modifier or item.word) or item.word .. "=1"
end

---@param terms Condition
---@return integer
local function negations(terms)
  return select(2, condition.format(terms):gsub("!", ""))
end

---One note for each term of the items' omissions.
---@param items Item[]
---@param whole integer how many of them make up the step
---@return string[]
function Writer:omissions(items, whole)
  local uses = {}
  for _, item in ipairs(items) do
    lists.append(uses, lists.map(item.omit, function(term) return { term = term, item = item } end))
  end
  return lists.map(lists.group(uses, function(use) return table.concat(use.term, " ") end), function(group)
    local words = #group < whole and lists.map(group, function(use) return self.markup.code(self:word(use.item)) end)
    return ("If %s, omit%s."):format(rows.phrase_of({ group[1].term }, self.loaded),
      words and " " .. table.concat(words, " and ") or "")
  end)
end

---@param waits Item[]
---@return string[] lines, string[] notes
function Writer:wait(waits)
  local words = lists.map(waits, function(item) return self:word(item) end)
  local lines = self:own_wait(waits[1].word) and words or { "s_waitcnt " .. table.concat(words, " & ") }
  return lists.map(lines, function(line) return self.markup.code(line) end), self:omissions(waits, #waits)
end

---A bit stands beside its instruction unless it reads better as an addition.
---@param item Item
---@param bits Item[]
---@return string[] lines, string[] notes
function Writer:instruction(item, bits)
  local words, written, added, notes = { item.word }, {}, {}, self:omissions({ item }, 1)
  for _, bit in ipairs(bits) do
    local own = lists.filter(bit.omit, function(term)
      return not lists.find(item.omit, function(other) return table.concat(other, " ") == table.concat(term, " ") end)
    end)
    local opening = #own > 0 and ("If %s, "):format(rows.phrase_of(condition.negate(own), self.loaded))
    if bit.word == "scoped" then
      notes[#notes + 1] = (opening and opening .. "apply " or "Apply ") .. self.markup.scopes_table .. "."
    elseif negations(own) > 0 then
      added[#added + 1] = { opening = opening, word = self.markup.code(self:word(bit)) }
    else
      words[#words + 1], written[#written + 1] = self:word(bit), lists.with(bit, { omit = own })
    end
  end
  for _, alike in ipairs((lists.group(added, function(bit) return bit.opening end))) do
    notes[#notes + 1] = ("%suse %s."):format(alike[1].opening, table.concat(lists.pluck(alike, "word"), " and "))
  end
  return { self.markup.code(table.concat(words, " ")) }, lists.append(notes, self:omissions(written, #written + 1))
end

---@param operation string
---@param ordering string
---@param in_full boolean
---@return string
function rows.same_phrase(operation, ordering, in_full)
  if ordering == "none" and not in_full then return "*Same as non-atomic.*" end
  return ("*Same as corresponding %s %s%s.*"):format(layout.instruction(operation, ordering), ordering,
    in_full and ", except must generate all instructions even for OpenCL" or "")
end

---@param spaces string[] of the row
---@param when Condition
---@param loaded Tables
---@return string
function rows.ban_phrase(spaces, when, loaded)
  local subject, phrase = #spaces == 1 and spaces[1] .. " address space" or "this", rows.phrase_of(when, loaded)
  if phrase == "" then return ("*%s cannot be used.*"):format((subject:gsub("^.", string.upper))) end
  return ("*If %s, %s cannot be used.*"):format(phrase, subject)
end

---@param row PageRow
---@return string[][] columns the lines of the first four
function rows.selector(row)
  local columns = {
    { layout.instruction(row.operation, row.ordering) }, { row.ordering == "none" and "*none*" or row.ordering },
  }
  for _, axis in ipairs { "scopes", "spaces" } do
    columns[#columns + 1] = row[axis][1] and lists.map(row[axis], function(word) return "- " .. word end)
      or { layout.unlisted(row.operation, row.ordering)[axis] }
  end
  return columns
end

---@param row PageRow
---@param items Item[] waits that share a number, or one item of another action
---@return PageStep
function Writer:step(row, items)
  local lines, notes
  local first = items[1]
  local bits = lists.filter(row.items, function(item) return item.action == "bits" and item.step == first.step end)
  if first.action == "wait" then
    lines, notes = self:wait(items)
  elseif first.action == "same" or first.action == "nothing" then
    lines = { first.action == "same" and rows.same_phrase(row.operation, first.word, #bits > 0) or "*none*" }
    notes = self:omissions(items, 1)
  else
    lines, notes = self:instruction(first, bits)
  end
  return { lines = lines, notes = notes, reason = self.loaded.by_key.reasons[first.reason] }
end

---@param row PageRow
---@param family Family
---@param loaded Tables
---@param markup Markup
---@return PageStep[] steps, string[] bans sentences that say when the row cannot be used
function rows.steps(row, family, loaded, markup)
  local writer = rows.writer(family, loaded, markup)
  local bans = lists.map(row.items, function(item)
    return item.action == "forbidden" and rows.ban_phrase(row.spaces, condition.negate(item.omit), loaded) or nil
  end)
  local own = lists.filter(row.items, function(item) return item.action ~= "bits" and item.action ~= "forbidden" end)
  local groups = lists.group(own, function(item) return item.action == "wait" and item.step or item end)
  return lists.map(groups, function(items) return writer:step(row, items) end), bans
end

---A family's table of instruction scopes: a column for each mode if the modes differ.
---@param family Family
---@param loaded Tables
---@param markup Markup
---@return string[][]? table with its heading first
function rows.scopes_table(family, loaded, markup)
  if #family.scope_bits == 0 then return nil end
  local writer = rows.writer(family, loaded, markup)
  local by_mode = #family.modes > 1 and lists.find(family.scope_bits, function(row) return row.when end)
  local modes = by_mode and lists.sorted_keys(lists.set(lists.pluck(family.modes, "mode"))) or { "" }
  local found = { lists.append({ layout.SCOPES_COLUMN }, lists.map(modes, function(mode)
    return by_mode and literal_phrase(mode, loaded) or layout.SCOPES_ONLY_MODE
  end)) }
  for _, opencl in ipairs { false, true } do
    for index = #loaded.scopes, 1, -1 do
      local scope = loaded.scopes[index]
      local cells = lists.map(modes, function(mode)
        local row = lists.find(family.scope_bits, function(other)
          return lists.index_of(other.scopes, scope.scope)
            and condition.holds(other.when or condition.ALWAYS, { [mode] = true, opencl = opencl })
        end)
        local words = row and lists.map(row.bits, function(bit)
          return markup.code((writer:word({ action = "bits", word = bit }):gsub("=1$", "")))
        end)
        return words and (#words > 0 and table.concat(words, " ") or "*none*")
      end)
      local name = opencl and scope.one_as or scope.syncscope or "*none*"
      found[#found + 1] = #cells == #modes and lists.append({ name }, cells) or nil
    end
  end
  return found
end

return rows
