-- The reference page of one virtual instruction set.
local lists = require "support.lists"
local markdown = require "pages.markdown"

local page = {}

---@param isa VirtualIsa
---@param loaded Tables
---@return string[] blocks
function page.blocks(isa, loaded)
  local citing = lists.append(lists.append({ { document = isa.row.storage } }, isa.rows), isa.grammar.rows)
  local cited = lists.set(lists.pluck(citing, "document"))
  local documents = loaded.by_key["virtual/sources"]
  return {
    "# " .. markdown.text(isa.row.title),
    "[conformance.md](../conformance.md#virtual-instruction-sets) says what these rows require of code.",
    markdown.table_of({ "Targets", "Scopes that they lack" }, isa.processors, function(row)
      return { markdown.list(row.processors, ""), markdown.list(row.lacks, "none") }
    end),
    "## Sequences",
    "Rows for one operation and ordering are alternatives, the recommended one first."
      .. (isa.row.storage and " A fence or a barrier must name `{storage}`; no document asks that of an atomic."
        or " A target with no form for a fence that only acquires or releases takes one that does both."
        .. " A reduction serves no operation that acquires."),
    markdown.table_of({ "Operation", "Ordering", "Code", "Document" }, isa.rows, function(row)
      return {
        table.concat(row.operations, ", "), markdown.code(row.ordering), markdown.code((row.steps:gsub("%s*|", ";"))),
        row.document .. (documents[row.document].opened and "" or ", provisional"),
      }
    end),
    "## Forms",
    "An instruction takes one word from each group, or at most one from a group in brackets.",
    markdown.table_of({ "Instructions", "Qualifiers", "From", "Document" }, isa.grammar.rows, function(row)
      return {
        markdown.list(lists.words(row.mnemonics or ""), "any"), markdown.code(row.qualifiers),
        table.concat(lists.append({ row.since }, { row.version and "version " .. row.version }), ", "), row.document,
      }
    end),
    "## Qualifiers",
    markdown.table_of({ "Field", "Word", "Number", "Means" }, isa.qualifiers, function(row)
      local number = row.number and ("0x%x"):format(row.number) or ""
      return { row.field, markdown.code(row.word), number, markdown.text(row.means) }
    end),
    "## Documents",
    markdown.table_of({ "Document", "Title", "Edition", "Standing" }, loaded["virtual/sources"], function(row)
      local standing = (row.opened and "read" or "not read, so provisional")
        .. (row.document == isa.row.storage and "; it gives `{storage}`" or "")
      return cited[row.document] and { row.document, markdown.text(row.title), markdown.text(row.edition), standing }
        or nil
    end),
  }
end

return page
