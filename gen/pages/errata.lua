-- The errata as a bug report against the manual, each with a cell before and after its correction.
local compare = require "drift.compare"
local lists = require "support.lists"
local markdown = require "pages.markdown"
local report = require "drift.report"
local tables = require "load.tables"

local errata = {}

---Each status, the gravest first, with its heading and what it means.
errata.STATUSES = {
  { "unsound", "Unsound", "Code that follows the manual here can break the memory model." },
  { "disputed", "Disputed", "The manual and the compiler differ, and either may be the one at fault." },
  {
    "inconsistent", "Inconsistent",
    "The manual contradicts itself or the instruction set, asks for more than is needed, or leaves a case out.",
  },
  { "typo", "Typos", "The meaning is clear, and the text is wrong." },
}

---What drift finds in a faithful copy of an edition.
---@param built Model
---@param edition Row
---@return table<string, Comparison[]> by erratum
local function faulty_cells(built, edition)
  local drift = compare.new(edition)
  for _, family in ipairs(built.families) do
    local manual = lists.find(family.manuals, function(own) return own.edition == edition end)
    local copy = manual and { place = "", entries = manual.entries, scope_bits = family.scope_bits }
    if manual then compare.family(drift, built.tables, family, manual, copy --[[@as ManualFamily]]) end
  end
  return drift.open
end

---@param comparison Comparison
---@return string[] conditions that hold in its cell
local function holding(comparison)
  return lists.filter(comparison.when[1], function(literal) return not literal:find("^!") end)
end

---An example should need few conditions, and be on global memory if it can.
---@param comparison Comparison
---@return integer
local function oddness(comparison)
  return #holding(comparison) * 2 + (comparison.cell.space == "global" and 0 or 1)
end

---@param comparisons Comparison[]
---@return string[] blocks
local function example(comparisons)
  local plainest = comparisons[1]
  for _, other in ipairs(comparisons) do plainest = oddness(other) < oddness(plainest) and other or plainest end
  local titles = lists.unique(lists.map(comparisons, function(one) return one.family.row.title end))
  return {
    ("**Tables.** %s. For example:"):format(markdown.text(markdown.list(titles))),
    markdown.listing {
      report.cell_names({ lists.with(plainest, { when = { holding(plainest) } }) })[1],
      "published: " .. plainest.found, "corrected: " .. plainest.expected,
    },
  }
end

---@param row Row of errata.csv
---@param editions Row[] that have it
---@param comparisons? Comparison[]
---@return string[] blocks
local function section(row, editions, comparisons)
  local blocks = {
    "### " .. row.erratum,
    ("**Where.** %s %s in LLVM %s. Editions: %s.%s"):format(#row.lines == 1 and "Line" or "Lines",
      markdown.list(row.lines),
      markdown.text(editions[#editions].release), markdown.editions(editions),
      row.quote and " Look for " .. markdown.code(row.quote) .. "." or ""),
    "**Problem.** " .. markdown.text(row.problem), "**Correction.** " .. markdown.text(row.correction),
    "**Evidence.** " .. markdown.text(row.evidence),
  }
  return lists.append(blocks, comparisons and example(comparisons) or {})
end

---@param built Model
---@return string[] blocks
function errata.page(built)
  local loaded, by_edition = built.tables, {}
  local _, by_status = lists.group(loaded.errata, function(row) return row.status end)
  local blocks = {}
  for _, status in ipairs(errata.STATUSES) do
    lists.append(blocks, by_status[status[1]] and { "## " .. status[2], status[3] } or {})
    for _, row in ipairs(by_status[status[1]] or {}) do
      local editions = lists.filter(loaded.editions, function(other) return tables.in_edition(loaded, row, other) end)
      local newest = editions[#editions]
      by_edition[newest] = by_edition[newest] or faulty_cells(built, newest)
      lists.append(blocks, section(row, editions, by_edition[newest][row.erratum]))
    end
  end
  return lists.append({
    "# Errata in the memory model of AMDGPUUsage",
    "These are places where the AMDHSA memory model in `llvm/docs/AMDGPUUsage.rst` contradicts itself, the "
      .. "instruction set or the compiler of the same release, or leaves a case out. They were found by expanding "
      .. "its tables cell by cell and comparing each cell with its neighbours and with what `llc` emits. The "
      .. "judgements are model-labelled, and none was tried on a GPU.",
    "To see what `llc` emits for a cell, compile that one operation. A wait shows only where something is outstanding.",
    markdown.listing {
      "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 <<'END'", "define void @f(ptr addrspace(1) %p) {",
      '  atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("workgroup") release', "  ret void", "}", "END",
    },
    "In the examples, `wait vmcnt` is a wait for that counter to reach zero, `opencl` is a `-one-as` sync scope, "
      .. "`even-for-opencl` is the manual's demand for all instructions even then, "
      .. "and a fence's address space is its tag (`generic` for none). A condition that is not named does not hold. "
      .. "[code-sequences.rst](code-sequences.rst) holds the tables with every correction made.",
  }, blocks)
end

return errata
