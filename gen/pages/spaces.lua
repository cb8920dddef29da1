-- The Markdown page of address spaces: their names, numbers and rules, and the atomics of each language.
local lists = require "support.lists"
local markdown = require "pages.markdown"
local schema = require "load.schema"
local spaces = require "model.spaces"

local page = {}

---A table with one row for each of `rows` and one column for each of `columns`.
---@generic R, C
---@param heading string[]
---@param rows R[]
---@param columns C[]
---@param label fun(row: R): string
---@param cell fun(row: R, column: C): string?
---@return string
local function grid(heading, rows, columns, label, cell)
  return markdown.table_of(heading, rows, function(row)
    return lists.append({ label(row) }, lists.map(columns, function(column) return cell(row, column) or "" end))
  end)
end

---@param first string
---@param rows Row[]
---@param column string
---@return string[]
local function heading(first, rows, column)
  return lists.append({ first }, lists.map(lists.pluck(rows, column), markdown.text))
end

---@param space Row
---@return string
local function space_name(space)
  return markdown.text(space.space)
end

---@param row Row
---@return string
local function title(row)
  return markdown.text(row.title)
end

---@param built Model
---@return string[] blocks
local function names(built)
  local loaded = built.tables
  local notations = lists.filter(loaded.notations, function(notation)
    return not lists.find(built.spaces.spellings, function(it) return it.notation == notation and it.is_numbered end)
  end)
  local spelled = lists.filter(loaded.all_spaces, function(space)
    return lists.find(built.spaces.spellings, function(it) return it.space == space and not it.is_numbered end)
  end)
  local meanings = lists.map(loaded.all_spaces, function(row)
    return { space_name(row), markdown.text(row.within), row.writable and "yes" or "no", markdown.text(row.meaning) }
  end)
  return {
    markdown.table(lists.append({ { "Space", "Within", "Stores", "Meaning" } }, meanings)),
    "## Spellings",
    grid(heading("Space", notations, "title"), spelled, notations, space_name, function(space, notation)
      local found = lists.find(built.spaces.spellings, function(it)
        return it.space == space and it.notation == notation
      end)
      return found and markdown.code(found.text)
    end),
  }
end

---@param loaded Tables
---@return string[] blocks
local function numbers(loaded)
  return {
    "## Numbers",
    "The number in LLVM IR, the size of a pointer, and the null pointer where one is defined. They follow LLVM's "
      .. "AMDGPUUsage and NVPTXUsage, the SPIR 2.0 specification, and the documents of Khronos's SPIR-V translator.",
    grid(heading("Space", loaded.architectures, "architecture"), loaded.all_spaces, loaded.architectures, space_name,
      function(space, architecture)
        local row = spaces.number(loaded, architecture, space.space)
        if not row or row.space ~= space.space then return row and "as " .. markdown.text(row.space) end
        return ("**%d**, %d bits%s"):format(row.number, row.bits, row.null and ", null " .. row.null or "")
      end),
  }
end

---@param row Row of space-defaults.csv or space-placements.csv
---@param what string
---@return string[]
local function exception(row, what)
  return {
    markdown.text(markdown.list(row.languages, "all")), markdown.text(markdown.list(row.architectures, "all")), what,
    markdown.text(row.reason),
  }
end

---@param built Model
---@return string[] blocks
local function defaults(built)
  local loaded = built.tables
  local reasons = lists.map(loaded["space-defaults"], function(row)
    return exception(row, "unqualified is " .. space_name(row))
  end)
  for _, row in ipairs(loaded["space-placements"]) do
    reasons[#reasons + 1] = exception(row, markdown.text(("%s is placed in %s (notations: %s)"):format(
      row.space, row.placed_in, markdown.list(row.notations, "all"))))
  end
  return {
    "## Unqualified pointers, and exceptions",
    grid(heading("Language", loaded.architectures, "architecture"), spaces.source_languages(loaded),
      loaded.architectures, title, function(language, architecture)
        local default = lists.find(built.spaces.placements, function(it)
          return it.language == language and it.architecture == architecture
        end)
        return default and ("%s, **%d**"):format(space_name(default.space), default.number.number)
      end),
    markdown.table(lists.append({ { "Languages", "Architectures", "What", "Why" } }, reasons)),
  }
end

---@param built Model
---@return string[] blocks
local function conversions(built)
  return {
    "## Conversions and stores",
    "A conversion is *widening* when it leads to a space that the pointer's own lies within, *narrowing* the other "
      .. "way, and else *disjoint*. The last two columns are for stores. No document rules on a verdict in brackets.",
    grid(lists.append({ "Language" }, schema.SPACE_CASES), spaces.source_languages(built.tables), schema.SPACE_CASES,
      title, function(language, case)
        local row = built.spaces.rules[language.language][case]
        local verdict = case == "writable" and row.verdict == "implicit" and "allowed" or row.verdict
        return row.document and verdict or "(" .. verdict .. ")"
      end),
  }
end

---@param loaded Tables
---@return string[] blocks
local function instructions(loaded)
  local rows = { { "Space", "Instruction sets", "Classes of instruction" } }
  for _, space in ipairs(loaded.all_spaces) do
    local function classes(isa) return markdown.list((spaces.classes(loaded, isa, space.space)), "none") end
    for _, isas in ipairs((lists.group(lists.pluck(loaded.isas, "isa"), classes))) do
      local which = #isas == #loaded.isas and "all" or markdown.list(isas)
      rows[#rows + 1] = { space_name(space), markdown.text(which), markdown.text(classes(isas[1])) }
    end
  end
  return { "## Instructions on AMDGPU", markdown.table(rows) }
end

---@param loaded Tables
---@return string[] blocks
local function atomics(loaded)
  local apis, words = loaded["atomic-apis"], loaded["atomic-words"]
  local meanings = lists.unique(lists.append(lists.pluck(words, "ordering"), lists.pluck(loaded.scopes, "scope")))
  return {
    "## Atomics in each language",
    markdown.table_of({ "API", "Languages", "Orders one address space at" }, apis, function(row)
      return { title(row), markdown.text(markdown.list(row.languages)), markdown.text(markdown.list(row.one_as)) }
    end),
    grid(heading("Ordering or scope", apis, "title"), meanings, apis, markdown.text, function(meaning, api)
      local word = lists.find(words, function(row)
        return (row.ordering or row.scope) == meaning and lists.index_of(row.apis, api.api) ~= nil
      end)
      return word and markdown.code(word.spelling)
    end),
  }
end

---@param built Model
---@return string[] blocks
function page.page(built)
  local loaded, blocks = built.tables, { "# Address spaces" }
  for _, section in ipairs {
    names(built), numbers(loaded), defaults(built), conversions(built), instructions(loaded), atomics(loaded),
  } do
    lists.append(blocks, section)
  end
  return blocks
end

return page
