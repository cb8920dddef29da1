-- The Markdown pages of processors and of cache policies.
local lists = require "support.lists"
local markdown = require "pages.markdown"
local policies = require "model.policies"
local tables = require "load.tables"

local hardware = {}

---@param built Model
---@return string[] blocks
function hardware.processors(built)
  local loaded = built.tables
  local blocks = { "# Processors", "A processor can be checked under the editions that give its code sequences." }
  for _, family in ipairs(built.families) do
    local own = lists.filter(loaded.processors, function(row)
      return loaded.by_key.isas[row.isa].family == family.name
    end)
    lists.append(blocks, {
      ("## [%s](families/%s.md)"):format(markdown.text(family.row.title), family.name),
      markdown.table_of({ "Processor", "Instruction set", "ELF machine", "Editions" }, own, function(row)
        local editions = tables.editions_of(loaded, row)
        local retired = editions[#editions] ~= loaded.editions[#loaded.editions]
        return {
          row.processor, row.isa, ("0x%02x"):format(row.elf_machine),
          markdown.editions(editions) .. (retired and "; retired" or ""),
        }
      end),
    })
    local modes = markdown.table_of({ "Mode", "LLVM feature", "Meaning" }, family.modes, function(row)
      return { row.mode, row.feature and markdown.code(row.feature) or "the default", markdown.text(row.meaning) }
    end)
    blocks[#blocks + 1] = #family.modes > 1 and modes or nil
  end
  return blocks
end

---@param isa Isa
---@param text string bit words in any letter case
---@return string
local function spell(isa, text)
  local words = lists.map(lists.words(text:lower()), function(word)
    return (isa.modifiers.by_word[word] or {}).modifier
  end)
  return #words > 0 and markdown.code(table.concat(words, " ")) or "no bits"
end

---@param isa Isa
---@param rows Row[]
---@return string
local function policy_table(isa, rows)
  local levels = lists.filter(policies.LEVELS, function(level) return #lists.pluck(rows, level) > 0 end)
  local heading = lists.append({ "Access", "Group", "Bits" }, lists.map(levels, function(level)
    return level:upper()
  end))
  return markdown.table_of(lists.append(heading, { "Coherent at", "Stands in for", "Meaning" }), rows, function(row)
    local weaker = {}
    for bits in (row.stronger_than or ""):gmatch("[^|]+") do weaker[#weaker + 1] = spell(isa, bits) end
    local cells = { markdown.list(row.accesses), row.group, spell(isa, table.concat(row.bits, " ")) }
    lists.append(cells, lists.map(levels, function(level) return (markdown.text(row[level]):gsub("%f[\\`]`", "")) end))
    return lists.append(cells, { row.coherent or "", markdown.list(weaker), markdown.text(row.meaning) })
  end)
end

---@param isa Isa
---@param loaded Tables
---@return string
local function isa_section(isa, loaded)
  return table.concat({
    markdown.table_of({ "Level", "One for each", "Meaning" }, tables.of_isa(loaded.caches, isa.name), function(row)
      return { markdown.text(row.name), markdown.text(row.shared_by), markdown.text(row.meaning) }
    end),
    policy_table(isa, tables.of_isa(loaded["cache-policies"], isa.name)),
    markdown.table_of({ "Cache operation", "Effect" }, isa.cache_operations, function(operation)
      return { markdown.code(operation.text), markdown.text(operation.description) }
    end),
  }, "\n\n")
end

---@param built Model
---@return string[] blocks
function hardware.cache_policies(built)
  local blocks = {
    "# Cache policies",
    "An access takes one row from each group. Bits with no row are invalid. An empty level is one that the sources "
      .. "say nothing of.",
    markdown.table_of({ "Policy", "Meaning" }, built.tables["policy-names"], function(row)
      return { markdown.text(markdown.list(row.names):upper()), markdown.text(row.meaning) }
    end),
    "The rows follow AMD's instruction set guides, from Vega on, and take what those leave out from LLVM and Mesa. "
      .. "A meaning that says *Sources differ* records a conflict, and which side the row takes.",
  }
  local groups, by_text = lists.group(built.isas, function(isa) return isa_section(isa, built.tables) end)
  for _, alike in ipairs(groups) do
    local text = lists.find(lists.sorted_keys(by_text), function(key) return by_text[key] == alike end)
    lists.append(blocks, { "## " .. markdown.list(lists.pluck(alike, "name")), text })
  end
  return blocks
end

return hardware
