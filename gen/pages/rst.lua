-- The code sequences as reStructuredText tables that can take the place of the manual's.
local layout = require "manual.layout"
local lists = require "support.lists"
local rows = require "pages.rows"
local simple_table = require "manual.simple_table"

local rst = {}

-- The manual's own widths. The last column of a simple table may overflow.
local LEAST_WIDTHS = { 12, 12, 14, 10, 32 }
local INDENT = "   "

---@param text string
---@return string
local function escape(text)
  return (text:gsub("[\\*`|_]", "\\%0"):gsub("::$", ":\\:"))
end

---A row of a simple table is the lines of each of its cells; a heading is a string.
---@alias RstRow string[][]|string

---@param body RstRow[] the header first
---@param least integer[]
---@return integer[]
local function column_widths(body, least)
  local widths = lists.map(body[1] --[[@as string[][] ]], function(_, column) return least[column] or 1 end)
  for _, row in ipairs(body) do
    for column, cell in ipairs(type(row) == "table" and row or {}) do
      for _, line in ipairs((column < #widths or row == body[1]) and cell or {}) do
        widths[column] = math.max(widths[column], #line)
      end
    end
  end
  return widths
end

---@param title string
---@param label string
---@param body RstRow[] the header first
---@param least integer[]
---@return string
local function table_text(title, label, body, least)
  local widths, starts = column_widths(body, least), { #INDENT + 1 }
  for column, width in ipairs(widths) do starts[column + 1] = starts[column] + width + 1 end
  local border = table.concat(lists.map(widths, function(width) return ("="):rep(width) end), " ")
  local lines = { ".. table:: " .. layout.TITLE_START .. title, INDENT .. ":name: " .. label, "", INDENT .. border }
  for index, row in ipairs(body) do
    lists.append(lines, type(row) == "string" and { INDENT .. "**" .. row .. "**", INDENT .. ("-"):rep(#border) }
      or simple_table.row_lines(row --[[@as string[][] ]], starts))
    lines[#lines + 1] = index == 1 and INDENT .. border or nil
  end
  return table.concat(lines, "\n") .. "\n" .. INDENT .. border .. "\n"
end

---@param steps PageStep[]
---@param bans string[]
---@return string[]
local function code_lines(steps, bans)
  local lines = {}
  for _, ban in ipairs(bans) do lists.append(lines, { ban, "" }) end
  for number, step in ipairs(steps) do
    local mark = number .. ". "
    local indent = (" "):rep(#mark)
    for index, line in ipairs(step.lines) do
      lines[#lines + 1] = (index == 1 and mark or indent) .. (#step.lines > 1 and "| " or "") .. line
    end
    lines[#lines + 1] = ""
    for _, note in ipairs(step.notes) do lines[#lines + 1] = indent .. "- " .. note end
    lines[#lines + 1] = indent .. "- Why: " .. escape(step.reason.sentence)
  end
  return #lines > 0 and lines or { "*none*" }
end

---@param family Family
---@param body RstRow[]
---@return string
function rst.sequences_table(family, body)
  local header = lists.map(layout.COLUMNS, function(lines) return lists.append({}, lines) end)
  table.insert(header[#header], family.row.title)
  return table_text(family.row.title, (layout.labels(family.row.title)), lists.append({ header }, body), LEAST_WIDTHS)
end

---A plain reference, since only Sphinx knows the role :ref:.
---@param scopes_label string
---@return Markup
function rst.markup(scopes_label)
  return {
    code = function(text) return "``" .. text .. "``" end,
    scopes_table = ("`the instruction scopes <%s_>`__"):format(scopes_label),
  }
end

---@param family Family that has instruction scopes
---@param loaded Tables
---@param title string
---@param label? string
---@return string
function rst.scopes_table(family, loaded, title, label)
  label = label or select(2, layout.labels(title))
  local body = lists.map(rows.scopes_table(family, loaded, rst.markup(label)) or {}, function(row)
    return lists.map(row, function(text) return { text } end)
  end)
  return table_text(title .. layout.SCOPES_TITLE_END, label, body, {})
end

---@param family Family
---@param loaded Tables
---@return string
local function family_tables(family, loaded)
  local title, body = family.row.title, {}
  local markup = rst.markup(select(2, layout.labels(title)))
  for _, section in ipairs(rows.sections(family, loaded)) do
    body[#body + 1] = section.title
    for _, row in ipairs(section.rows) do
      body[#body + 1] = lists.append(rows.selector(row), { code_lines(rows.steps(row, family, loaded, markup)) })
    end
  end
  return (family.scope_bits[1] and rst.scopes_table(family, loaded, title) .. "\n" or "")
    .. rst.sequences_table(family, body)
end

---@param built Model
---@param banner string
---@return string
function rst.page(built, banner)
  local editions = built.tables.editions
  return table.concat(lists.append({
    ".. " .. banner .. "\n",
    ("The code sequences of edition %s of AMDGPUUsage, with the errata applied.\n"):format(
      escape(editions[#editions].edition)),
  }, lists.map(built.families, function(family) return family_tables(family, built.tables) end)), "\n")
end

return rst
