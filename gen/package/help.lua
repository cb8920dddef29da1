-- Reads the program's own --help, so that no second list of commands and options is kept.
local lists = require "support.lists"

---@class HelpItem an option, or a command in the program's list
---@field name string
---@field value? string as the help spells it, such as T[,T]
---@field text string

---@class HelpPage
---@field name string of the command
---@field summary string
---@field forms string[] the usage lines
---@field blocks { text?: string, items?: HelpItem[] }[] paragraphs and lists, in order
---@field options HelpItem[] those of the lists, then those that only the usage lines show

local help = {}

---@param program string
---@param words string for the shell
---@return string printed on either stream
function help.run(program, words)
  local pipe <close> = assert(io.popen(("'%s' %s 2>&1"):format(program:gsub("'", "'\\''"), words)))
  return pipe:read("a")
end

---An item starts two columns in. A line that starts further in goes on with its text.
---@param block string
---@return HelpItem[]
local function read_items(block)
  local items = {}
  for line in block:gmatch("[^\n]+") do
    local name, rest = line:match("^  (%S+)(.*)")
    if name then
      local value, text = rest:match("^ (%S+)(.*)")
      if not name:find("^%-") then value = nil end
      table.insert(items, { name = name, value = value, text = value and text or rest })
    else
      items[#items].text = items[#items].text .. "\n" .. line
    end
  end
  for _, item in ipairs(items) do item.text = item.text:gsub("\n +", "\n"):match("^%s*(.*)") end
  return items
end

---@param page HelpPage
---@return HelpItem[]
local function options_of(page)
  local options = {}
  for _, block in ipairs(page.blocks) do lists.append(options, block.items or {}) end
  for name, value in table.concat(page.forms, "\n"):gmatch("[ %[](%-%-?%l[%l-]*) ?(%u*)") do
    if not lists.index_of(lists.pluck(options, "name"), name) then
      table.insert(options, { name = name, value = value ~= "" and value or nil, text = "" })
    end
  end
  return options
end

---@param program string
---@param command? HelpItem
---@return HelpPage
local function read_page(program, command)
  local name = command and command.name or ""
  local printed = help.run(program, name .. " --help")
  local usage, rest = printed:match("^usage:(.-)\n\n(.*)")
  assert(usage, printed)
  local page = { name = name, summary = command and command.text or rest:match("^[^.]*"), forms = {}, blocks = {} }
  for form in usage:gmatch("%S[^\n]*") do table.insert(page.forms, form) end
  for block in (rest .. "\n"):gmatch("(.-)\n\n") do
    table.insert(page.blocks, block:find("^  %S") and { items = read_items(block) } or { text = block })
  end
  page.options = options_of(page)
  return page
end

---@param program string
---@return HelpPage top, HelpPage[] commands
function help.read(program)
  local top = read_page(program)
  return top, lists.map(top.options, function(command) return read_page(program, command) end)
end

return help
