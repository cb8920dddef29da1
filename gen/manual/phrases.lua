-- The English of the manual's code sequences: instructions, conditions and the notes under a step.
-- All text comes here in lower case, without backquotes, on one line.
local condition = require "load.condition"
local explanation = require "manual.explanation"
local lists = require "support.lists"
local re = require "re"

---@class Note
---@field kind "omit"|"omit-others"|"choose"|"add-bit"|"only-for"|"scoped"
---@field when Condition
---@field words? string[] the counters or bits that it is about; none means the whole step
---@field label? string

local phrases = {}

---How the manual says each literal of a condition. The first spelling is the usual one.
---@type { [1]: string, [2]: string }[]
phrases.LITERALS = {
  { "opencl", "OpenCL" }, { "volatile", "volatile" }, { "nontemporal", "nontemporal" },
  { "tgsplit", "TgSplit execution mode" },
  { "cu", "CU wavefront execution mode" }, { "wgp", "WGP wavefront execution mode" },
  { "returns", "atomic with return" }, { "!returns", "atomic with no-return" },
  { "!returns", "atomic without return" }, { "returns", "atomics with return" },
  { "!returns", "atomics without return" },
}

---@param subject string
---@param position integer
---@return integer|false, string?
local function match_literal(subject, position)
  for _, pair in ipairs(phrases.LITERALS) do
    if subject:sub(position, position + #pair[2] - 1) == pair[2]:lower() then return position + #pair[2], pair[1] end
  end
  return false
end

---@param kind string
---@return fun(when: Condition, words?: string[]): Note
local function note(kind)
  return function(when, words) return { kind = kind, when = when, words = words } end
end

local definitions = {
  known = require("lpeg").P(match_literal),
  always = function() return condition.ALWAYS end,
  of = condition.of, both = condition.both, either = condition.either, negate = condition.negate,
  omit = note "omit", omit_others = note "omit-others", add_bit = note "add-bit",
  choose = function(word, when) return note "choose" (when, { word }) end,
  only_for = function(words) return note "only-for" (condition.ALWAYS, words) end,
  scoped = function(label) return { kind = "scoped", when = condition.ALWAYS, label = label } end,
  scoped_if = function(when, label) return { kind = "scoped", when = when, label = label } end,
  split_by_return = function(when, first, words, second)
    return note "omit" (condition.both(when, first)), note "omit-others" (condition.both(when, second), words)
  end,
  -- A count other than zero stays in the word, so that it can never pass for the plain counter.
  counter = function(name, count) return tonumber(count) == 0 and name or ("%s(%s)"):format(name, count) end,
  bit = function(name, value) return value == "1" and name or name .. "=" .. value end,
}

local COMMON = [[
  condition <- (term (' or ' term)*) ~> either
  term      <- (literal ((' and ' / ' & ') literal)*) ~> both
  literal   <- (('not ' / '!') literal) -> negate
             / ('address space is not ' {[a-z]+}) -> of -> negate
             / ('address space is ' {[a-z]+} / %known / {'gfx' [0-9a-z]+} / {[a-z]+} ' scope') -> of
             / ({[a-z0-9_-]+} ' holds') -> of
  counter   <- ({[a-z/]+} '(' {count} ')' / 's_wait_' {[a-z]+} ' ' {count}) -> counter
  count     <- '0x' [0-9a-f]+ / [0-9]+
  bit       <- ({[a-z0-9]+} '=' {[0-9]+}) -> bit / {[a-z]+ ':' [a-z_]*}
]]

local notes = re.compile([[
  notes     <- {| (apply / only_for / use / split / rule (', ' rule)*) |} '.'? !.
  apply     <- ('apply ' reference) -> scoped / ('if ' condition ', apply ' reference) -> scoped_if
  reference <- ':ref:' {[a-z0-9-]+} / [^<]* '<' {[a-z0-9-]+} '_>__'
  only_for  <- 'only needed for ' {| {[a-z]+} (' and ' {[a-z]+})* |} -> only_for ' operations'
  use       <- 'use ' choice ' and ' choice
  choice    <- (counter ' if ' literal) -> choose
  split     <- ('if ' condition ', omit all for ' literal ', and only emit ' words ' for ' literal) -> split_by_return
  rule      <- ('if ' condition ','? ' omit all but ' words) -> omit_others
             / ('if ' condition ','? ' omit' (' all' / ' ' words)?) -> omit
             / ('if ' condition ','? ' use ' {| bit (' and ' bit)* |}) -> add_bit
  words     <- {| word ((' and ' / ', ') word)* |}
  word      <- counter / bit / {(!'cnt' [a-z])+ 'cnt'}
]] .. COMMON, definitions)

local step = re.compile([[
  step      <- {| (part ((' | ' / '; ' / ' ') part)*) |} ';'? !.
  part      <- '| '? {| heading / variants / wait / operation |}
  heading   <- '**' {:heading: condition :} ':**'
  variants  <- {:variants: (variant (', ' variant)*) ~> either :}
  variant   <- {'gfx' [0-9a-z]+} -> of
  wait      <- {:counters: {| 's_waitcnt ' counter ((' & ' / ' ') !'s_wait' counter)* / &'s_wait_' counter |} :}
  operation <- !'s_wait' {:mnemonic: [a-z/]+ '_' [a-z0-9_]+ :} {:bits: {| (' ' bit)* |} :}
]] .. COMMON, definitions)

local case_heading = re.compile("heading <- condition !." .. "\n" .. COMMON, definitions)

local same = re.compile [[
  same     <- '*' ('following instructions ')? 'same as ' {| plain / matching |} ('.*' / '*.' / '*') !.
  plain    <- {:ordering: 'non-atomic' -> 'none' :} / {:ordering: 'monotonic' :} ' atomic'
  matching <- 'corresponding ' {:operation: [a-z]+ :} ' atomic'?
              ' ' {:ordering: [a-z_]+ :}
              {:in_full: ', except must generate' 'd'? ' all instructions even for opencl' :}?
]]

local forbidden = re.compile([[
  forbidden <- '*' ('if ' condition ', ' / '' -> always) ({[a-z]+} ' address space' / 'this') ' cannot be used.*' !.
]] .. COMMON, definitions)

---@param text string
---@return Note[]? notes empty for one that only explains; nil when it is not understood
function phrases.notes(text)
  return notes:match(text) or explanation.only_explains(text) and {} or nil
end

---@class StepPart
---@field heading? Condition the parts after it apply under this condition
---@field variants? Condition the same, for processors
---@field counters? string[]
---@field mnemonic? string
---@field bits? string[]

---@param text string
---@return StepPart[]?
function phrases.step(text)
  -- From llvm-23 a wait may run on into its explanation.
  local wait, rest = text:match("^(s_wait_%a+ %S+) (.+)$")
  return step:match(wait and explanation.only_explains(rest) and wait or text)
end

---@param text string such as "!volatile & nontemporal"
---@return Condition?
function phrases.case_heading(text)
  return case_heading:match(text)
end

---@param text string
---@return { operation?: string, ordering: string, in_full?: string }?
function phrases.same(text)
  return same:match(text)
end

---@param text string
---@return Condition? when, string? space
function phrases.forbidden(text)
  return forbidden:match(text)
end

---Spells out the manual's shorthand for a choice of counters: `vm/vscnt` is vmcnt and vscnt.
---@param words string[]
---@return string[]
function phrases.counters(words)
  local counters = {}
  for _, word in ipairs(words) do
    local first, second, suffix = word:match("^(%a+)/(%a+)(cnt.*)")
    lists.append(counters, first and { first .. suffix, second .. suffix } or { word })
  end
  return counters
end

return phrases
