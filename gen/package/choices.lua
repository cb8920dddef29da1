-- What may stand after each option and in each place of a command line, for completion.
local Problems = require "support.problems"
local help = require "package.help"
local lists = require "support.lists"
local schema = require "load.schema"
local tables = require "load.tables"

---@class Choice
---@field words string[]
---@field is_list? boolean several may be given, a comma apart
---@field file? boolean
---@field folder? boolean
---@field program? boolean

---@class Grammar
---@field name string
---@field summary string
---@field options { name: string, text: string, value?: Choice }[]
---@field operands Choice[] by place
---@field repeats boolean the last operand may come again

local choices = {}

-- Placeholders of the help that the shell knows how to complete.
local OUTSIDE = { FILE = "file", SOURCE = "file", DIR = "folder", CMD = "program" }

---The program lists the choices when it refuses one, which it does before it writes anything.
---@param program string
---@param option string
---@return string[]
local function ask(program, option)
  local command = option == "format" and "check" or "probes --target all --out /dev/null"
  local printed = help.run(program, ("%s --%s '?'"):format(command, option))
  return lists.words((assert(printed:match("the choices are:([^\n]*)"), printed)))
end

---@param program string
---@param directory string
---@return table<string, string[]> words by the name of an option or an operand
local function vocabulary(program, directory)
  local loaded = tables.load(directory, Problems.new())
  local words = {
    mode = lists.unique(lists.pluck(loaded.modes, "mode")), scope = lists.pluck(loaded.scopes, "scope"),
    space = lists.pluck(loaded.spaces, "space"), ordering = schema.ORDERINGS,
    operation = lists.append({ "barrier" }, schema.OPERATIONS),
  }
  for option in ("format edition target suite language"):gmatch("%S+") do words[option] = ask(program, option) end
  return words
end

---@param option HelpItem
---@param words table<string, string[]>
---@return Choice
local function value_of(option, words)
  local known = words[option.name:sub(3)] or {}
  if option.name == "--format" then
    -- Each command writes only some of them.
    local named = lists.set(lists.words((option.text:gsub("%p", " "))))
    known = lists.filter(known, function(format) return named[format] end)
  elseif option.name == "--target" then
    known = lists.append({ "all" }, known)
  end
  local choice = { words = known, is_list = option.value:find(",") ~= nil }
  if OUTSIDE[option.value] then choice[OUTSIDE[option.value]] = true end
  return choice
end

---Lays the operands of a usage line over those of the lines before it. One like [THIS...] has no place.
---@param grammar Grammar
---@param form string
---@param words table<string, string[]>
local function add_operands(grammar, form, words)
  local bare = form:gsub("%[%-%- .-%]", ""):gsub("%-%-?%l[%l-]* %u%S*", ""):gsub("%[%u+%.%.%.%]", "")
  local place = 0
  for operand in bare:gmatch("%u[%u|]+") do
    place = place + 1
    local choice = grammar.operands[place] or { words = {} }
    for name in operand:gmatch("%u+") do
      choice.words = lists.unique(lists.append(choice.words, words[name:lower()] or {}))
      if OUTSIDE[name] then choice[OUTSIDE[name]] = true end
    end
    grammar.operands[place] = choice
  end
  grammar.repeats = grammar.repeats or place == 1 and bare:find("...", 1, true) ~= nil
end

---@param commands HelpPage[]
---@param program string
---@param directory string of the tables
---@return Grammar[]
function choices.grammars(commands, program, directory)
  local words = vocabulary(program, directory)
  return lists.map(commands, function(page)
    local grammar = { name = page.name, summary = page.summary, operands = {}, repeats = false }
    grammar.options = lists.map(page.options, function(option)
      return { name = option.name, text = option.text, value = option.value and value_of(option, words) }
    end)
    table.insert(grammar.options, { name = "--help", text = "list the options" })
    for _, form in ipairs(page.forms) do add_operands(grammar, form, words) end
    return grammar
  end)
end

return choices
