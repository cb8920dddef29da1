-- Resolves the tables under virtual/: the alternative sequences of each cell in each virtual instruction set.
local forms = require "virtual.forms"
local lists = require "support.lists"
local schema = require "load.schema"
local toolchain = require "model.toolchain"

---@class VirtualStep
---@field text string
---@field kind string of its mnemonic
---@field ordering string
---@field failure? string
---@field scope string
---@field fenced string[] the memories whose storage classes it must name
---@field is_access boolean it performs the operation; any other step is a fence

---@class Alternative
---@field row Row
---@field steps VirtualStep[]

---@class VirtualIsa
---@field row Row
---@field name string
---@field instructions Row[]
---@field qualifiers Row[]
---@field processors Row[]
---@field rows Row[] of sequences.csv
---@field grammar Grammar
---@field cells table<integer, Alternative[]>[] by row of `processors`, and index into Model.cells
---@field barriers Alternative[][] by row of barriers.csv

local virtual = {}

local KIND_OF = { atomicrmw = "atomic", cmpxchg = "atomic" }
local SHARED = { generic = { "local", "global" }, global = { "global" }, ["local"] = { "local" } }

---@param isa VirtualIsa
---@param field string
---@param column string
---@param value? string
---@return Row?
function virtual.qualifier(isa, field, column, value)
  return (lists.find(isa.qualifiers, function(row) return row.field == field and row[column] == value end))
end

---@param isa VirtualIsa
---@param field string
---@param meaning? string
---@return string?
local function spell(isa, field, meaning)
  return (virtual.qualifier(isa, field, "means", meaning) or {}).word
end

---@param isa VirtualIsa
---@param template string
---@param cell Cell
---@return VirtualStep? step nil when its mnemonic is unknown
local function bind_step(isa, template, cell)
  local words = lists.words((template:gsub("%.", " ")))
  local mnemonic = lists.find(isa.instructions, function(row)
    return lists.index_of(lists.words(row.mnemonics), words[1])
  end)
  if not mnemonic then return nil end
  local ordering = lists.map(words, function(word) return virtual.qualifier(isa, "ordering", "word", word) end)[1]
  local fenced = lists.index_of(words, "{storage}") and SHARED[cell.space] or {}
  return {
    kind = mnemonic.kind, ordering = ordering and ordering.means or mnemonic.ordering or "none", scope = cell.scope,
    failure = lists.index_of(words, "{failure}") and cell.failure,
    fenced = (mnemonic.kind == "fence" or mnemonic.kind == "barrier") and fenced or {},
    is_access = mnemonic.kind == (KIND_OF[cell.operation] or cell.operation),
    text = template:gsub("{(%a+)}", {
      scope = spell(isa, "scope", cell.scope), failure = spell(isa, "ordering", cell.failure),
      storage = table.concat(lists.map(fenced, function(memory) return spell(isa, "fences", memory) end), "+"),
    }),
  }
end

---@param isa VirtualIsa
---@param row Row
---@param cell Cell
---@param problems Problems
---@return Alternative
local function bind(isa, row, cell, problems)
  local steps, accesses = {}, 0
  for template in row.steps:gmatch("%s*([^|]*[^|%s])") do
    local step = bind_step(isa, template, cell)
    if step and (step.is_access or step.kind == "fence" and step.ordering ~= "monotonic") then
      steps[#steps + 1], accesses = step, accesses + (step.is_access and 1 or 0)
    else
      problems:add(row.place, "'%s' is neither a fence nor a %s", template, cell.operation)
    end
  end
  if accesses ~= 1 then problems:add(row.place, "exactly one step must perform the %s", cell.operation) end
  return { row = row, steps = steps }
end

---The weakest ordering that serves a compare both when it succeeds and when it fails.
---@param cell Cell
---@return string
local function merged_ordering(cell)
  if cell.failure == "seq_cst" then return "seq_cst" end
  return cell.failure == "acquire" and ({ monotonic = "acquire", release = "acq_rel" })[cell.ordering] or cell.ordering
end

---@param isa VirtualIsa
---@param cell Cell
---@param problems Problems
---@return Alternative[]
local function alternatives(isa, cell, problems)
  local fails_stronger = cell.failure == "seq_cst" or cell.ordering == "monotonic"
  local found = lists.map(isa.rows, function(row)
    local keeps_own = row.steps:find("{failure}", 1, true) and not fails_stronger
    local ordering = keeps_own and cell.ordering or merged_ordering(cell)
    local covers = row.ordering == ordering and lists.index_of(row.operations, cell.operation)
    return covers and bind(isa, row, cell, problems) or nil
  end)
  if #found == 0 then
    problems:add(isa.row.place, "virtual/sequences.csv has no row for %s %s", cell.operation, cell.ordering)
  end
  return found
end

---The step as a target can have it.
---@param isa VirtualIsa
---@param step VirtualStep
---@param processor string
---@return VirtualStep?
local function step_on(isa, step, processor)
  if not forms.comes_later(isa.grammar, step.text, processor) then return step end
  if step.kind ~= "fence" or step.ordering ~= "acquire" and step.ordering ~= "release" then return nil end
  local text = step.text:gsub(spell(isa, "ordering", step.ordering) or "", spell(isa, "ordering", "acq_rel") or "%0")
  return step_on(isa, lists.with(step, { ordering = "acq_rel", text = text }), processor)
end

---@param isa VirtualIsa
---@param found Alternative[]
---@param processor string
---@return Alternative[]
local function alternatives_on(isa, found, processor)
  return lists.map(found, function(alternative)
    local steps = lists.map(alternative.steps, function(step) return step_on(isa, step, processor) end)
    return #steps == #alternative.steps and { row = alternative.row, steps = steps } or nil
  end)
end

---@param loaded Tables
---@param isa VirtualIsa
---@param cell Cell
---@return boolean
local function has_cell(loaded, isa, cell)
  local scope = virtual.qualifier(isa, "scope", "means", cell.scope)
  local is_probed = scope ~= nil and (scope.syncscope ~= nil or not loaded.by_key.scopes[cell.scope].syncscope)
  return is_probed and not cell.opencl and cell.ordering ~= "unordered" and SHARED[cell.space] ~= nil
    and (cell.operation ~= "fence" or cell.space == "generic" or isa.row.storage ~= nil)
end

---@param loaded Tables
---@param problems Problems
---@return boolean sound
local function check_rows(loaded, problems)
  local before, by_key = #problems.messages, loaded.by_key
  local meanings = {
    ordering = lists.set(schema.ORDERINGS), scope = by_key.scopes, space = by_key.spaces,
    fences = lists.set(SHARED.generic),
  }
  for _, row in ipairs(loaded["virtual/qualifiers"]) do
    if meanings[row.field] and not meanings[row.field][row.means] then
      problems:add(row.place, "'%s' is no meaning of the field %s", row.means, row.field)
    end
  end
  for _, row in ipairs(loaded["virtual/sequences"]) do
    toolchain.check_placeholders(row, "steps", { "scope", "storage", "failure" }, problems)
  end
  return #problems.messages == before
end

---@param built Model
---@param problems Problems
---@return VirtualIsa[]
function virtual.build(built, problems)
  local loaded = built.tables
  return lists.map(check_rows(loaded, problems) and loaded["virtual/isas"] or {}, function(row)
    local function own(name)
      return lists.filter(loaded["virtual/" .. name], function(other) return other.isa == row.isa end)
    end
    local isa = {
      row = row, name = row.isa, instructions = own "instructions", qualifiers = own "qualifiers",
      processors = own "processors", rows = own "sequences", cells = {}, barriers = {},
    }
    isa.grammar = forms.build(isa, own "forms", problems)
    for index, cell in ipairs(built.cells) do
      local found = has_cell(loaded, isa, cell) and alternatives(isa, cell, problems) or {}
      for number, targets in ipairs(isa.processors) do
        isa.cells[number] = isa.cells[number] or {}
        isa.cells[number][index] = lists.index_of(targets.lacks, cell.scope) and {}
          or alternatives_on(isa, found, targets.processors[1])
      end
    end
    isa.barriers = lists.map(loaded.barriers, function(barrier)
      return alternatives(isa, {
        operation = "barrier", ordering = SHARED[barrier.space] and "acq_rel" or "none", scope = barrier.scope,
        space = barrier.space,
      }, problems)
    end)
    return isa
  end)
end

return virtual
