-- The manual as it stands: every profile again without the errata, and which errata change each cell.
local Problems = require "support.problems"
local availability = require "model.availability"
local barriers = require "model.barriers"
local errata = require "model.errata"
local lists = require "support.lists"
local resolve = require "model.resolve"

local published = {}

local NO_ROW = "no row"

---@param sequence? Sequence
---@return string
local function text_of(sequence)
  if not sequence then return NO_ROW end
  return sequence.steps[1] and table.concat(lists.pluck(sequence.steps, "text"), "; ") or "no instruction"
end

---@alias Resolver fun(ids: string[], cell: Cell): Sequence?, boolean

---Resolves a cell with some errata alone, and says whether the processor can run the result.
---@param profile Profile
---@param version fun(ids: string[]): table<string, Slot>
---@return Resolver
local function resolver(profile, version)
  return function(ids, cell)
    local problems = Problems.new()
    local own = lists.with(profile, { manual = { corrected = version(ids) } })
    local sequence = resolve.sequence(own, cell, function() problems:add("", "gap") end, problems)
    return sequence, sequence ~= nil and #problems.messages == 0
  end
end

---An erratum changes a cell if the cell differs with it alone, or without it alone.
---@param corrected Sequence
---@param printed string
---@param resolve_with Resolver
---@return string[]
local function errata_that_change(corrected, printed, resolve_with)
  local ids = lists.unique(corrected.errata)
  return #ids == 1 and ids or lists.filter(ids, function(id)
    local others = lists.filter(ids, function(other) return other ~= id end)
    return text_of((resolve_with({ id }, corrected.cell))) ~= printed
      or text_of((resolve_with(others, corrected.cell))) ~= text_of(corrected)
  end)
end

---Where the manual gives nothing that code could be held to, the correction stands.
---@param corrected Sequence which gains `changed_by` and `printed` if the manual differs
---@param resolve_with Resolver
---@return Sequence
local function published_sequence(corrected, resolve_with)
  if #corrected.errata == 0 then return corrected end
  local sequence, can_run = resolve_with({}, corrected.cell)
  if text_of(sequence) == text_of(corrected) then return corrected end
  corrected.printed = text_of(sequence)
  corrected.changed_by = errata_that_change(corrected, corrected.printed, resolve_with)
  return can_run and lists.with(sequence --[[@as Sequence]], { changed_by = corrected.changed_by }) or corrected
end

---@param built Model
---@param profile Profile
---@param twin Profile with its sequences
local function add_barriers(built, profile, twin)
  for index, row in ipairs(built.tables.barriers) do
    local corrected, sequence = profile.barriers[index], barriers.sequence(built, twin, row)
    if text_of(sequence) ~= text_of(corrected) then
      local ids = {}
      for _, fence in ipairs(corrected.fences) do lists.append(ids, fence.changed_by or {}) end
      corrected.printed, corrected.changed_by = text_of(sequence), lists.unique(ids)
      sequence.changed_by = corrected.changed_by
    end
    twin.barriers[index] = sequence
  end
end

---It also marks the family's own sequences with what the errata did to them.
---@param built Model
---@param family Family
---@return Profile[] profiles one for each of the family's
function published.profiles(built, family)
  local twin_family, versions = lists.with(family), {}
  twin_family.profiles = lists.map(family.profiles, function(profile)
    local manual, known = profile.manual, {}
    versions[manual] = versions[manual] or errata.versions(built.tables, family, manual)
    local resolve_with = resolver(profile, versions[manual])
    local twin = lists.with(profile, { family = twin_family, is_published = true, sequences = {}, barriers = {} })
    for index, sequence in pairs(profile.sequences) do
      known[sequence] = known[sequence] or published_sequence(sequence, resolve_with)
      twin.sequences[index] = known[sequence]
    end
    add_barriers(built, profile, twin)
    profile.twin, twin.twin = twin, profile
    return twin
  end)
  return twin_family.profiles
end

---A form of availability.csv keeps the errata of its cell, unless it omits all that they change.
---@param loaded Tables
---@param profile Profile with its twin
---@param cell FormCell
---@return Sequence? sequence, boolean is_documented
function published.form_sequence(loaded, profile, cell)
  local sequence, is_documented = availability.sequence(loaded, profile, cell)
  local whole = profile.sequences[cell.base]
  if sequence and is_documented and whole.changed_by then
    local other = whole.printed == NO_ROW and NO_ROW or text_of((availability.sequence(loaded, profile.twin, cell)))
    if other ~= text_of(sequence) then
      sequence.changed_by, sequence.printed = whole.changed_by, whole.printed and other
    end
  end
  return sequence, is_documented
end

return published
