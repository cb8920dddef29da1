-- The code sequences as reStructuredText tables that can take the place of the manual's.
local layout = require "manual.layout"
local lists = require "support.lists"
local rows = require "pages.rows"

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

---@param row string[][]
---@param widths integer[]
---@return string[]
local function row_lines(row, widths)
  local lines = {}
  for index = 1, math.max(table.unpack(lists.map(row, function(cell) return #cell end))) do
    lines[index] = (INDENT .. table.concat(lists.map(row, function(cell, column)
      local text = cell[index] or ""
      return text .. (" "):rep(widths[column] - #text)
    end), " ")):match("^.*%S") or ""
  end
  return lines
end

---@param title string
---@param label string
---@param body RstRow[] the header first
---@param least integer[]
---@return string
local function simple_table(title, label, body, least)
  local widths = column_widths(body, least)
  local border = table.concat(lists.map(widths, function(width) return ("="):rep(width) end), " ")
  local lines = { ".. table:: " .. layout.TITLE_START .. title, INDENT .. ":name: " .. label, "", INDENT .. border }
  for index, row in ipairs(body) do
    lists.append(lines, type(row) == "string" and { INDENT .. "**" .. row .. "**", INDENT .. ("-"):rep(#border) }
      or row_lines(row --[[@as string[][] ]], widths))
    lines[#lines + 1] = (index == 1 or index == #body) and INDENT .. border or nil
  end
  return table.concat(lines, "\n") .. "\n"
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

---@param words string[]
---@param unlisted string
---@return string[]
local function bullets(words, unlisted)
  return #words > 0 and lists.map(words, function(word) return "- " .. word end) or { unlisted }
end

---@param family Family
---@param loaded Tables
---@param markup Markup
---@return RstRow[]
local function sequence_rows(family, loaded, markup)
  local header = lists.map(layout.COLUMNS, function(lines) return lists.append({}, lines) end)
  table.insert(header[#header], family.row.title)
  ---@type RstRow[]
  local body = { header }
  for _, section in ipairs(rows.sections(family, loaded)) do
    body[#body + 1] = section.title
    for _, row in ipairs(section.rows) do
      local unlisted = layout.unlisted(row.operation, row.ordering)
      body[#body + 1] = {
        { layout.instruction(row.operation, row.ordering) }, { row.ordering == "none" and "*none*" or row.ordering },
        bullets(row.scopes, unlisted.scopes), bullets(row.spaces, unlisted.spaces),
        code_lines(rows.steps(row, family, loaded, markup)),
      }
    end
  end
  return body
end

---@param family Family
---@param loaded Tables
---@return string
local function family_tables(family, loaded)
  local title = family.row.title
  local label, scopes_label = layout.labels(title)
  -- A plain reference, since only Sphinx knows the role :ref:.
  local markup = {
    code = function(text) return "``" .. text .. "``" end,
    scopes_table = ("`the instruction scopes <%s_>`__"):format(scopes_label),
  }
  local scopes = lists.map(rows.scopes_table(family, loaded, markup) or {}, function(row)
    return lists.map(row, function(text) return { text } end)
  end)
  return (#scopes > 0 and simple_table(title .. layout.SCOPES_TITLE_END, scopes_label, scopes, {}) .. "\n" or "")
    .. simple_table(title, label, sequence_rows(family, loaded, markup), LEAST_WIDTHS)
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
