-- Makes a copy of the manual agree with one edition of the tables. `drift` finds what to mend, and judges the result.
local Problems = require "support.problems"
local compare = require "drift.compare"
local condition = require "load.condition"
local errata = require "model.errata"
local layout = require "manual.layout"
local lists = require "support.lists"
local manual_reader = require "manual.read"
local report = require "drift.report"
local rows = require "pages.rows"
local rst = require "pages.rst"
local scopes = require "patch.scopes"
local sequences = require "patch.sequences"
local settings = require "drift.settings"
local simple_table = require "manual.simple_table"
local slots = require "model.slots"
local wording = require "patch.wording"

---@class Job
---@field built Model
---@field draft Draft
---@field path string
---@field edition Row
---@field copy table<string, ManualFamily> the draft, as it was last read
---@field unread Problems what could not be understood then
---@field problems Problems why there is no patch
---@field remarks Problems what its reader should look at
local Job = {}
Job.__index = Job

---@param built Model
---@param draft Draft
---@param path string
---@return Job job with no edition yet
function Job.new(built, draft, path)
  local job = { built = built, draft = draft, path = path, problems = Problems.new(), remarks = Problems.new() }
  setmetatable(job, Job):read()
  return job
end

function Job:read()
  self.unread = Problems.new()
  self.copy = manual_reader.parse(self.draft:text(), self.path, self.built.tables, self.unread)
end

function Job:commit()
  if self.draft:commit() then self:read() end
end

---@param family Family
---@param edition? Row
---@return Manual?
function Job:manual_of(family, edition)
  return (lists.find(family.manuals, function(manual) return manual.edition == (edition or self.edition) end))
end

local spelt = {} ---@type table<Item, string>

---@param one? Slot
---@param other? Slot
---@return integer count of the words, each with its condition, that only one of them has
local function unshared(one, other)
  local balance, count = {}, 0
  for sign, slot in pairs { [1] = one, [-1] = other } do
    for _, item in ipairs(slot.items) do
      spelt[item] = spelt[item] or item.word .. " " .. condition.format(item.omit)
      balance[spelt[item]] = (balance[spelt[item]] or 0) + sign
    end
  end
  for _, excess in pairs(balance) do count = count + math.abs(excess) end
  return count
end

---@return Row edition the one that the copy differs from least; of several, the newest
function Job:closest_edition()
  local loaded, distance = self.built.tables, {}
  for _, family in ipairs(self.built.families) do
    local own = slots.expand(loaded, (self.copy[family.name] or { entries = {} }).entries, Problems.new())
    for _, edition in ipairs(loaded.editions) do
      local manual = self:manual_of(family, edition) or { published = {}, corrected = {} }
      for key in pairs(lists.with(own, manual.published)) do
        local count = unshared(own[key], manual.published[key])
        distance[edition] = (distance[edition] or 0)
          + (count > 0 and math.min(count, unshared(own[key], manual.corrected[key])) or 0)
      end
    end
  end
  local closest = loaded.editions[1]
  for _, edition in ipairs(loaded.editions) do
    if (distance[edition] or math.huge) <= (distance[closest] or math.huge) then closest = edition end
  end
  return closest
end

---A family that the copy lacks has been renamed, if one table belongs to no family.
---@param family Family
---@return boolean renamed
function Job:rename_table(family)
  local all, known = simple_table.find_all(self.draft.lines, layout.TITLE_START, function() end), {}
  for _, read in pairs(self.copy) do known[read.table.title] = true end
  local strays = lists.filter(all, function(found) return #found.starts > 3 and not known[found.title] end)
  if #strays ~= 1 then return false end
  local old = strays[1].title
  ---@param number integer
  ---@param ending string what follows the title there
  local function retitle(number, ending)
    local line = self.draft.lines[number]
    if line:sub(-#old - #ending) ~= old .. ending then return end
    self.draft:replace(number, number, { line:sub(1, -#old - #ending - 1) .. family.row.title .. ending })
  end
  retitle(strays[1].line, "")
  for number = strays[1].borders[1], strays[1].borders[2] do retitle(number, "") end
  for _, found in ipairs(all) do
    if found.title == old .. layout.SCOPES_TITLE_END then retitle(found.line, layout.SCOPES_TITLE_END) end
  end
  return true
end

---@param first integer
---@param last integer
---@param model SimpleTable whose indentation the new table takes
---@param text string
function Job:put_table(first, last, model, text)
  local margin, lines = self.draft.lines[model.line]:match("^%s*"), {}
  for line in text:gmatch("([^\n]*)\n") do lines[#lines + 1] = line == "" and "" or margin .. line end
  self.draft:replace(first, last, lines)
end

---@return ManualFamily[] in the order of the tables
function Job:families_read()
  return lists.map(self.built.families, function(family) return self.copy[family.name] end)
end

---A new table of sequences has no rows yet.
function Job:mend_families()
  local missing = lists.filter(self.built.families, function(family)
    return self:manual_of(family) and not self.copy[family.name]
  end)
  local last
  for _, read in ipairs(self:families_read()) do last = last and last.line > read.table.line and last or read.table end
  for _, family in ipairs(not (#missing == 1 and self:rename_table(missing[1])) and last and missing or {}) do
    self:put_table(last.borders[3] + 1, last.borders[3], last, "\n" .. rst.sequences_table(family, {}))
    self.remarks:add(self.path, "the table for %s is new, and needs a section of its own", family.row.title)
  end
  self:commit()
end

---@param read ManualFamily
---@return Markup
function Job:markup(read)
  local label = read.context.scopes_label
  local is_sphinx = lists.find(self.draft.lines, function(line) return line:find(":ref:`", 1, true) end)
  return lists.with(rst.markup(label or ""), is_sphinx and { scopes_table = (":ref:`%s`"):format(label) } or {})
end

function Job:mend_scopes()
  local loaded = self.built.tables
  for _, family in ipairs(self.built.families) do
    local read = self.copy[family.name]
    local found = read and read.scopes_table
    if found and not scopes.mend(self.draft, found, family, loaded, self:markup(read)) then
      self:put_table(found.line, found.borders[3], found,
        rst.scopes_table(family, loaded, read.table.title, found.label))
    elseif read and not found and family.scope_bits[1] then
      self:put_table(read.table.line, read.table.line - 1, read.table,
        rst.scopes_table(family, loaded, read.table.title) .. "\n")
    end
  end
  self:commit()
end

---@return Drift
function Job:drift()
  local drift = compare.new(self.edition)
  drift.problems:take(self.unread)
  return compare.copy(drift, self.built, self.copy, self.path)
end

---@param comparisons? Comparison[]
---@param family Family
---@return Comparison[]
local function of_family(comparisons, family)
  return lists.filter(comparisons or {}, function(one) return one.family == family end)
end

---A copy keeps the errata that it has taken. Where the edit hides that in every cell, its words tell.
---@param drift Drift
---@param family Family
---@param id string
---@return boolean
function Job:has_taken(drift, family, id)
  local lead = #of_family(drift.mended[id], family) - #of_family(drift.open[id], family)
  if lead ~= 0 then return lead > 0 end
  local loaded, manual = self.built.tables, self:manual_of(family) --[[@as Manual]]
  local own, with = slots.expand(loaded, self.copy[family.name].entries, Problems.new()),
    errata.versions(loaded, family, manual) { id }
  for key, slot in pairs(with) do
    lead = lead + (slot.errata[1] and unshared(own[key], manual.published[key]) - unshared(own[key], slot) or 0)
  end
  return lead > 0
end

---@param drift Drift
---@param family Family
---@param asked table<string, true> errata
function Job:mend_sequences(drift, family, asked)
  local faults, is_faulty = of_family(drift.differences, family), {}
  for id in pairs(asked) do lists.append(faults, of_family(drift.open[id], family)) end
  for _, fault in ipairs(faults) do is_faulty[slots.key(fault.cell)] = true end
  if not faults[1] then return end
  local loaded, manual, read = self.built.tables, self:manual_of(family) --[[@as Manual]], self.copy[family.name]
  local ids = lists.filter(lists.unique(lists.pluck(manual.corrections, "erratum")), function(id)
    return asked[id] or self:has_taken(drift, family, id)
  end)
  local writer = rows.writer(family, loaded, self:markup(read))
  local own_waits = lists.find(manual.entries, function(entry)
    return lists.find(entry.items, function(item) return item.action == "wait" and writer:own_wait(item.word) end)
  end)
  sequences({
    draft = self.draft, loaded = loaded, writer = writer, read = read, quotes_code = own_waits ~= nil,
    axes = settings.axes(loaded, family, self.edition), problems = self.problems, remarks = self.remarks,
  }):mend(manual, errata.versions(loaded, family, manual)(ids), is_faulty)
end

---No patch is better than one that leaves the copy wrong.
---@param asked table<string, true>
function Job:check_result(asked)
  local drift = self:drift()
  local left = lists.append({}, drift.differences)
  for _, id in ipairs(lists.sorted_keys(asked)) do lists.append(left, drift.open[id] or {}) end
  for _, fault in ipairs(left) do
    self.problems:add(fault.expected_place, "the manual's tables have no way to say this of %s",
      report.cell_names({ fault })[1])
  end
  for _, message in ipairs(drift.problems.messages) do self.problems:add("after the patch", "%s", message) end
end

---Changes the draft, unless it adds to `problems`.
---@param edition Row
---@param taken Row[] the errata to mend too
function Job:run(edition, taken)
  local asked = lists.set(lists.pluck(taken, "erratum"))
  self.edition = edition
  self:mend_families()
  self:mend_scopes()
  local drift, lines = self:drift(), self.draft.lines
  self.problems:take(drift.problems)
  if self.problems.messages[1] then return end
  for _, family in ipairs(self.built.families) do self:mend_sequences(drift, family, asked) end
  self:commit()
  for _, erratum in ipairs(lists.filter(taken, function(row) return row.mend end)) do
    wording[erratum.mend](self.draft, self:families_read(), erratum, self.built.tables)
    self:commit()
  end
  local is_settled = lines == self.draft.lines and not drift.differences[1] and not taken[1]
  if not is_settled and not self.problems.messages[1] then self:check_result(asked) end
end

return Job
