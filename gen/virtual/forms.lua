-- Reads virtual/forms.csv: the sets of qualifiers that each instruction may have. A set of words is a mask of bits.
local lists = require "support.lists"

---@class Word
---@field text string
---@field field string
---@field bit integer 0 if no form speaks of it
---@field since? string the first target that has it

---@class Form
---@field row Row
---@field groups { mask: integer, is_optional: boolean }[]
---@field version integer in tenths

---@class Grammar
---@field rows Row[]
---@field words Word[]
---@field by_text table<string, Word> the first of each text
---@field forms table<string, Form[]> by mnemonic
---@field bit_count integer

local forms = {}

local MOST_GROUPS, MOST_BITS = 7, 64
---A numbered word of these fields can also stand in another.
local ALSO_IN = { scope = "meets", ordering = "failure" }

---Targets are in the order of the numbers in their names.
---@param processor string
---@param since? string
---@return boolean
function forms.is_before(processor, since)
  return since ~= nil and (tonumber(processor:match "%d+") or 0) < (tonumber(since:match "%d+") or 0)
end

---@param grammar Grammar
---@param text string
---@param field string
---@return Word
local function add_word(grammar, text, field)
  local word = lists.find(grammar.words, function(other) return other.text == text and other.field == field end)
  if not word then
    word = { text = text, field = field, bit = 0 }
    table.insert(grammar.words, word)
    grammar.by_text[text] = grammar.by_text[text] or word
  end
  return word
end

---@param grammar Grammar
---@param word Word
local function give_bit(grammar, word)
  if word.bit == 0 then word.bit, grammar.bit_count = 1 << grammar.bit_count, grammar.bit_count + 1 end
end

---Every word that states something has a bit, so that a form which leaves it out forbids it.
---@param grammar Grammar
---@param qualifier Row
local function add_qualifier(grammar, qualifier)
  for _, text in ipairs(lists.words(qualifier.word)) do
    local word = add_word(grammar, text, qualifier.field)
    if qualifier.field ~= "neutral" then give_bit(grammar, word) end
    local field = ALSO_IN[qualifier.field]
    if field and qualifier.number then give_bit(grammar, add_word(grammar, text, field)) end
  end
end

---@param grammar Grammar
---@param text string such as shared::cluster, whose first half is a qualifier
---@param field? string
---@return Word?
local function find_word(grammar, text, field)
  local half = text:match "^[^:]*"
  local known = lists.find(grammar.words, function(word)
    return word.text == half and (not field or word.field == field)
  end)
  return known and add_word(grammar, text, known.field)
end

---@param grammar Grammar
---@param row Row
---@param text string
---@param problems Problems
---@return { mask: integer, is_optional: boolean }
local function read_group(grammar, row, text, problems)
  local inner = text:match "^%[(.*)%]$"
  local field, choices = (inner or text):match "^(%a+)=(.*)$"
  local mask = 0
  for choice in (choices or inner or text):gmatch "[^/]+" do
    local word = find_word(grammar, choice, field)
    if word then
      give_bit(grammar, word)
      mask, word.since = mask | word.bit, not row.mnemonics and row.since or word.since
    else
      problems:add(row.place, "virtual/qualifiers.csv has no word '%s'%s", choice, field and " for " .. field or "")
    end
  end
  return { mask = mask, is_optional = inner ~= nil }
end

---@param isa VirtualIsa
---@param row Row
---@param problems Problems
local function check_row(isa, row, problems)
  local mnemonics = lists.set(lists.words(table.concat(lists.pluck(isa.instructions, "mnemonics"), " ")))
  for _, mnemonic in ipairs(lists.words(row.mnemonics or "")) do
    if not mnemonics[mnemonic] then problems:add(row.place, "virtual/instructions.csv has no '%s'", mnemonic) end
  end
  local function has_since(targets) return lists.index_of(targets.processors, row.since) ~= nil end
  if row.since and not lists.find(isa.processors, has_since) then
    problems:add(row.place, "virtual/processors.csv has no '%s'", row.since)
  end
  if row.version and not row.version:find "^%d%d?%.%d$" then
    problems:add(row.place, "'%s' is no version such as 8.6", row.version)
  end
  if #lists.words(row.qualifiers) > MOST_GROUPS then
    problems:add(row.place, "a form has at most %d groups", MOST_GROUPS)
  end
end

---@param isa VirtualIsa
---@param rows Row[]
---@param problems Problems
---@return Grammar
function forms.build(isa, rows, problems)
  local grammar = { rows = rows, words = {}, by_text = {}, forms = {}, bit_count = 0 }
  for _, qualifier in ipairs(isa.qualifiers) do add_qualifier(grammar, qualifier) end
  for _, row in ipairs(rows) do
    check_row(isa, row, problems)
    local form = {
      row = row, version = tonumber(((row.version or ""):gsub("%D", ""))) or 0,
      groups = lists.map(lists.words(row.qualifiers), function(text)
        return read_group(grammar, row, text, problems)
      end),
    }
    for _, mnemonic in ipairs(lists.words(row.mnemonics or "")) do
      grammar.forms[mnemonic] = lists.append(grammar.forms[mnemonic] or {}, { form })
    end
  end
  if grammar.bit_count > MOST_BITS then
    problems:add(isa.row.place, "the forms of %s speak of more than %d words", isa.name, MOST_BITS)
  end
  return grammar
end

---@param form Form
---@param stated integer
---@return boolean
local function admits(form, stated)
  for _, group in ipairs(form.groups) do
    if stated & group.mask == 0 and not group.is_optional then return false end
    stated = stated & ~group.mask
  end
  return stated == 0
end

---Whether only later targets have an instruction, which is written as a step of a sequence is.
---@param grammar Grammar
---@param text string
---@param processor string
---@return boolean
function forms.comes_later(grammar, text, processor)
  local stated = 0
  for part in text:gmatch "[^. ]+" do stated = stated | (grammar.by_text[part] or { bit = 0 }).bit end
  local own = grammar.forms[text:match "^[^. ]*"] or {}
  local fitting = lists.filter(own, function(form) return admits(form, stated) end)
  return #fitting > 0 and not lists.find(fitting, function(form)
    return not forms.is_before(processor, form.row.since)
  end)
end

return forms
