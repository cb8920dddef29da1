-- The Markdown page of one family's code sequences.
local condition = require "load.condition"
local layout = require "manual.layout"
local lists = require "support.lists"
local markdown = require "pages.markdown"
local rows = require "pages.rows"
local tables = require "load.tables"

local sequences = {}

local MARKUP = { code = markdown.code, scopes_table = "[the instruction scopes](#instruction-scopes)" }

---@param row PageRow
---@param family Family
---@param loaded Tables
---@param reasons Row[] those used so far, which it adds to
---@return string[]
local function table_row(row, family, loaded, reasons)
  local steps, lines = rows.steps(row, family, loaded, MARKUP)
  for number, step in ipairs(steps) do
    lines[#lines + 1] = ("%d. %s ([%s](#reasons))"):format(number, table.concat(step.lines, ", "), step.reason.reason)
    lists.append(lines, lists.map(step.notes, function(note) return "&emsp;" .. note end))
    table.insert(reasons, step.reason)
  end
  local links = lists.map(row.errata, function(id) return ("[%s](../errata.md#%s)"):format(id, id) end)
  lines[#lines + 1] = #links > 0 and "Errata: " .. markdown.list(links) or nil
  local unlisted = layout.unlisted(row.operation, row.ordering)
  return {
    row.operation, markdown.list(row.scopes, unlisted.scopes), markdown.list(row.spaces, unlisted.spaces),
    table.concat(lines, "<br>"),
  }
end

---@param family Family
---@param loaded Tables
---@return string
local function equivalences_table(family, loaded)
  return markdown.table_of({ "Operation", "Ordering", "Scope", "Space", "If", "Becomes", "Why" }, loaded.equivalences,
    function(row)
      return tables.selects(row.families, family.name) and {
        markdown.list(row.operations, "*any*"), markdown.list(row.orderings, "*any*"),
        markdown.list(row.scopes, "*any*"), markdown.list(row.spaces, "*any*"), condition.format(row.when or {}),
        markdown.list(row.becomes), markdown.text(loaded.by_key.reasons[row.reason].sentence),
      } or nil
    end)
end

---@param family Family
---@param loaded Tables
---@return string[] blocks
function sequences.page(family, loaded)
  local edition, reasons = family.manuals[#family.manuals].edition, {}
  local blocks = {
    "# Code sequences of " .. markdown.text(family.row.title),
    ("Edition %s with the [errata](../errata.md) applied, for %s. Each step is an [obligation](../conformance.md).")
      :format(edition.edition, markdown.list(lists.pluck(tables.processors(loaded, family.row, edition), "processor"))),
  }
  local scopes = rows.scopes_table(family, loaded, MARKUP)
  lists.append(blocks, scopes and { "## Instruction scopes", markdown.table(scopes) } or {})
  for _, section in ipairs(rows.sections(family, loaded)) do
    local body = lists.map(section.rows, function(row) return table_row(row, family, loaded, reasons) end)
    table.insert(body, 1, { "Operation", "Scope", "Space", "Sequence" })
    lists.append(blocks, { "## " .. section.title, markdown.table(body) })
  end
  return lists.append(blocks, {
    "## Cells that take another's sequence", "The first row that matches applies, and then the search starts again.",
    equivalences_table(family, loaded), "## Reasons",
    markdown.table_of({ "Reason", "Why the step is there" }, lists.unique(reasons), function(row)
      return { row.reason, markdown.text(row.sentence) }
    end),
  })
end

return sequences
