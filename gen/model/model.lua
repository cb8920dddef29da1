-- The one checked model that every emitter reads.
local Problems = require "support.problems"
local atomics = require "model.atomics"
local availability = require "model.availability"
local barriers = require "model.barriers"
local cells = require "model.cells"
local condition = require "load.condition"
local elimination = require "model.elimination"
local errata = require "model.errata"
local features = require "model.features"
local isa_model = require "model.isa"
local lists = require "support.lists"
local resolve = require "model.resolve"
local schema = require "load.schema"
local slots = require "model.slots"
local spaces = require "model.spaces"
local tables = require "load.tables"
local toolchain = require "model.toolchain"
local virtual = require "virtual.model"

---A family's table in one edition.
---@class Manual
---@field edition Row
---@field entries Entry[]
---@field corrections Row[] those that change something in it
---@field published table<string, Slot> as the manual has it
---@field corrected table<string, Slot> with the errata applied

---Everything but the cell that a sequence depends on.
---@class Profile
---@field family Family
---@field manual Manual
---@field isa Isa
---@field variant? string
---@field mode Row
---@field processor Row one that has this profile
---@field probe_loads Row[] those that can be used in it
---@field sequences table<integer, Sequence> by index into Model.cells; a cell that cannot occur has none
---@field is_published? boolean without the errata
---@field twin? Profile the same without the errata, or with them
---@field barriers Sequence[] by row of barriers.csv

---@class Family
---@field name string
---@field row Row
---@field isas Isa[]
---@field modes Row[] the default first
---@field scope_bits ScopeBits[]
---@field manuals Manual[] oldest first
---@field canonical { cell: Cell, name: string, followed: Row[] }[] by index into Model.cells
---@field profiles Profile[]

---@class Model
---@field tables Tables
---@field cells Cell[]
---@field form_cells FormCell[]
---@field isas Isa[]
---@field families Family[] those that have sequences
---@field undocumented Family[] the others, whose profiles are empty
---@field spaces SpaceMap
---@field source_cells SourceCell[]
---@field virtual VirtualIsa[]
---@field eliminations EliminationCase[]

local model = {}

---@param loaded Tables
---@param rows Row[]
---@param families_of fun(row: Row): string[]
---@param problems Problems
local function check_conditions(loaded, rows, families_of, problems)
  for _, row in ipairs(rows) do
    local atoms = lists.append(condition.atoms(row.when or {}), condition.atoms(row.unless or {}))
    local known = #atoms > 0 and cells.vocabulary(loaded, families_of(row)) or {}
    for _, term in ipairs(lists.append(lists.append({}, row.when or {}), row.unless or {})) do
      local values = lists.filter(term, function(literal) return known[literal] end)
      local by_axis = lists.group(values, function(word) return known[word] end)
      local clash = lists.find(by_axis, function(words) return #words > 1 end)
      if clash then problems:add(row.place, "'%s' and '%s' never hold together", clash[1], clash[2]) end
    end
    for _, atom in ipairs(atoms) do
      if not known[atom] then problems:add(row.place, "the condition '%s' means nothing here", atom) end
    end
  end
end

---@param row Row of a sequences file
---@return string? cause
local function fault_in_step(row)
  local takes_operands = row.action ~= "nothing" and row.action ~= "forbidden"
  if takes_operands ~= (#row.operands > 0) then
    return ("the action '%s' takes %s operands"):format(row.action, takes_operands and "some" or "no")
  elseif row.action == "same" and not lists.index_of(schema.ORDERINGS, row.operands[1]) then
    return ("'%s' is not an ordering"):format(row.operands[1])
  elseif row.action ~= "bits" and not row.reason then
    return "a step needs a reason"
  elseif row.ordering == "none" and #row.scopes > 0 then
    return "an access that is not atomic has no scope"
  end
end

---@param loaded Tables
---@param family string
---@param problems Problems
---@return Row[] rows, boolean whole none was left out
local function read_sequences(loaded, family, problems)
  local before = #problems.messages
  local rows = lists.filter(tables.load_sequences(loaded, family, problems), function(row)
    local cause = fault_in_step(row)
    if cause then problems:add(row.place, "%s", cause) end
    row.omit = condition.omission(row.when, row.unless)
    return not cause
  end)
  check_conditions(loaded, rows, function() return { family } end, problems)
  return rows, #problems.messages == before
end

---@param loaded Tables
---@param family Row
---@param rows Row[]
---@param problems Problems
---@return Manual[]
local function build_manuals(loaded, family, rows, problems)
  return lists.map(loaded.editions, function(edition)
    if not tables.in_edition(loaded, family, edition) then return nil end
    local manual = { edition = edition }
    manual.entries = slots.entries_of(lists.filter(rows, function(row)
      return tables.in_edition(loaded, row, edition)
    end))
    resolve.check_references(manual.entries, problems)
    manual.published = slots.expand(loaded, manual.entries, problems)
    manual.corrected, manual.corrections = errata.apply(loaded, manual.published, family.family,
      lists.filter(loaded.corrections, function(row)
        return tables.in_edition(loaded, loaded.by_key.errata[row.erratum], edition)
      end))
    return manual
  end)
end

---@param built Model
---@param profile Profile
---@param report_gap fun(cell: Cell, place?: string)
---@param problems Problems
local function resolve_cells(built, profile, report_gap, problems)
  local loaded, by_name = built.tables, {}
  for index, cell in ipairs(built.cells) do
    local canonical = profile.family.canonical[index]
    if (cell.operation == "fence" or not lists.index_of(profile.isa.row.lacks, cell.space))
      and (not cell.scope or tables.in_edition(loaded, loaded.by_key.scopes[cell.scope], profile.manual.edition)) then
      if by_name[canonical.name] == nil then
        by_name[canonical.name] = resolve.sequence(profile, canonical.cell, report_gap, problems) or false
      end
      profile.sequences[index] = by_name[canonical.name] or nil
    end
  end
end

---@param built Model
---@param profile Profile
---@return Row[]
local function usable_probe_loads(built, profile)
  return lists.filter(built.tables["probe-loads"], function(row)
    local _, index = lists.find(built.cells, function(cell)
      return cell.operation == "atomicrmw" and cell.space == row.space
    end)
    return tables.selects(row.isas, profile.isa.name) and profile.sequences[index]
  end)
end

---@param built Model
---@param family Family
---@param whole boolean no row was refused; the gaps that such a row leaves are not worth a second message
---@param problems Problems
local function add_profiles(built, family, whole, problems)
  local path = tables.place(built.tables, "sequences/" .. family.name .. ".csv")
  local report_gap = function(cell, place)
    if not whole then return end
    local name = cells.name {
      operation = cell.operation, ordering = cell.ordering, scope = cell.scope, space = cell.space,
    }
    problems:add(place or path, place and "no access covers the cell '%s'" or "no row covers the cell '%s'", name)
  end
  for _, manual in ipairs(family.manuals) do
    local processors = tables.processors(built.tables, family.row, manual.edition)
    for _, alike in ipairs((lists.group(processors, function(row) return row.isa .. " " .. (row.variant or "") end))) do
      local processor = lists.find(alike, function(row) return row.preference end) or alike[1]
      for _, mode in ipairs(family.modes) do
        local profile = {
          family = family, manual = manual, variant = processor.variant, mode = mode, processor = processor,
          isa = built.isas[built.tables.by_key.isas[processor.isa].index], sequences = {}, barriers = {},
        }
        if not family.row.undocumented then resolve_cells(built, profile, report_gap, problems) end
        profile.probe_loads = usable_probe_loads(built, profile)
        table.insert(family.profiles, profile)
      end
    end
  end
end

---@param built Model
---@param row Row of families.csv
---@param problems Problems
---@return Family
local function build_family(built, row, problems)
  local loaded, name = built.tables, row.family
  local rows, whole = read_sequences(loaded, name, problems)
  local family = {
    name = name, row = row, profiles = {}, manuals = build_manuals(loaded, row, rows, problems),
    isas = lists.filter(built.isas, function(isa) return isa.row.family == name end),
    modes = lists.filter(loaded.modes, function(mode) return lists.index_of(mode.families, name) end),
    scope_bits = lists.filter(loaded["instruction-scopes"], function(scope) return scope.family == name end),
  }
  if #family.modes == 0 then problems:add(row.place, "modes.csv has no row for %s", name) end
  family.canonical = lists.map(built.cells, function(cell)
    local canonical, followed = cells.canonical(loaded.equivalences, name, cell, problems)
    return { cell = canonical, name = cells.name(canonical), followed = followed }
  end)
  add_profiles(built, family, whole, problems)
  return family
end

---@param built Model
---@param problems Problems
local function check_corrections_apply(built, problems)
  local applied = {}
  for _, family in ipairs(built.families) do
    for _, manual in ipairs(family.manuals) do lists.append(applied, manual.corrections) end
  end
  for _, row in ipairs(built.tables.corrections) do
    if not lists.index_of(applied, row) then
      problems:add(row.place, "this correction changes nothing in the sequences")
    end
  end
end

---@param loaded Tables
---@param problems Problems
local function check_processors(loaded, problems)
  local by_machine = {}
  for _, row in ipairs(loaded.processors) do
    local number = row.elf_machine
    if #tables.editions_of(loaded, row) == 0 then
      problems:add(row.place, "no edition documents '%s'", row.processor)
    elseif number and number >> 8 ~= 0 then
      problems:add(row.place, "elf_machine must fit in 8 bits")
    elseif number and by_machine[number] then
      problems:add(row.place, "its elf_machine is already taken at %s", by_machine[number].place)
    end
    by_machine[number or row] = row
  end
end

---Loads and checks the tables. If anything is wrong it prints every problem and exits.
---@param directory string
---@return Model
function model.load(directory)
  local problems = Problems.new()
  local loaded = tables.load(directory, problems)
  if #problems.messages > 0 then
    for _, family in ipairs(loaded.families) do tables.load_sequences(loaded, family.family, problems) end
    problems:stop_if_any()
  end
  for _, row in ipairs(loaded.equivalences) do row.changes = cells.read_changes(loaded, row, row.becomes, problems) end
  for _, row in ipairs(loaded.errata) do errata.check_mend(row, problems) end
  loaded.corrections = lists.filter(loaded.corrections, function(row)
    return errata.check_correction(loaded, row, problems)
  end)
  for _, name in ipairs { "equivalences", "corrections", "instruction-scopes" } do
    check_conditions(loaded, loaded[name], function(row) return row.families or { row.family } end, problems)
  end
  check_processors(loaded, problems)
  features.check(loaded, problems)
  toolchain.check(loaded, problems)
  local built = { tables = loaded, cells = cells.all(loaded) }
  built.form_cells = availability.cells(built, problems)
  built.spaces, built.source_cells = spaces.build(loaded, problems), atomics.build(loaded, built.cells, problems)
  built.isas = lists.map(loaded.isas, function(row) return isa_model.build(loaded, row, problems) end)
  local families = lists.map(loaded.families, function(row) return build_family(built, row, problems) end)
  built.families = lists.filter(families, function(family) return not family.row.undocumented end)
  built.undocumented = lists.filter(families, function(family) return family.row.undocumented end)
  barriers.check(loaded, problems)
  barriers.resolve(built, problems)
  built.virtual = virtual.build(built, problems)
  built.eliminations = elimination.resolve(loaded, problems)
  if #problems.messages == 0 then check_corrections_apply(built, problems) end
  problems:stop_if_any()
  return built
end

return model
