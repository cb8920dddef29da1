-- Barriers: their sequences, put together from the fence rows, and the programs that probe them.
local cells = require "model.cells"
local lists = require "support.lists"
local resolve = require "model.resolve"
local schema = require "load.schema"
local toolchain = require "model.toolchain"

local barriers = {}

local STATEMENT_PLACEHOLDERS = "n space number"
local PLACEHOLDERS = {
  opening = "level processor feature", closing = "",
  kernel = "symbol attribute", ["function"] = "symbol attribute", finish = "",
  fence = "scope ordering tag", tag = "name", release = "", acquire = "",
  ["pass-opening"] = "memory space", ["pass-function"] = "symbol arguments setup body memory",
  ["pass-callee"] = "symbol body memory", ["pass-call"] = "symbol memory", ["pass-launch"] = "", ["pass-end"] = "",
  ["pass-barrier"] = "symbol memfence",
  ["virtual-opening"] = "", ["virtual-kernel"] = "symbol barrier", ["virtual-closing"] = "",
}

---@param loaded Tables
---@param isa string
---@return Row[]
local function instructions_of(loaded, isa)
  local rows = loaded["barrier-instructions"]
  local own = lists.filter(rows, function(row) return lists.index_of(row.isas, isa) end)
  return own[1] and own or lists.filter(rows, function(row) return #row.isas == 0 end)
end

---@param built Model
---@param barrier Row
---@param ordering string
---@return integer? index into Model.cells
local function fence_index(built, barrier, ordering)
  local name = cells.name { operation = "fence", ordering = ordering, scope = barrier.scope, space = barrier.space }
  local _, index = lists.find(built.cells, function(cell) return cells.name(cell) == name end)
  return index
end

---An acquire fence first waits for the atomic that it pairs with. Here that is the barrier, which waits for itself.
---@param steps BoundStep[]
---@return BoundStep[]
local function without_leading_waits(steps)
  local _, first = lists.find(steps, function(step) return step.action ~= "wait" end)
  return first and table.move(steps, first, #steps, 1, {}) or {}
end

---@param steps BoundStep[] which it adds to
---@param more BoundStep[]
local function append_renumbered(steps, more)
  local shift = more[1] and (steps[1] and steps[#steps].number or 0) + 1 - more[1].number
  lists.append(steps, lists.map(more, function(step) return lists.with(step, { number = step.number + shift }) end))
end

---@param row Row of barrier-instructions.csv
---@return integer?
local function barrier_id(row)
  local number = math.tointeger(tonumber(row.instruction:match(" (.*)") or ""))
  return number and number >= -0x8000 and number < 0x8000 and number or nil
end

---@param loaded Tables
---@param isa string
---@return BoundStep[]
local function barrier_steps(loaded, isa)
  return lists.map(instructions_of(loaded, isa), function(row, number)
    return {
      number = number, action = "access", effect = loaded.by_key.classes[row.class].effect, text = row.instruction,
      barrier_id = barrier_id(row), item = row, items = { row },
    }
  end)
end

---@param built Model
---@param profile Profile
---@param barrier Row with the cells of its fences
---@return Sequence
function barriers.sequence(built, profile, barrier)
  local steps, release, acquire = {}, profile.sequences[barrier.release_at], profile.sequences[barrier.acquire_at]
  append_renumbered(steps, release and release.steps or {})
  append_renumbered(steps, barrier_steps(built.tables, profile.isa.name))
  append_renumbered(steps, without_leading_waits(acquire and acquire.steps or {}))
  local cell = { operation = "barrier", ordering = release and "acq_rel" or "none", space = barrier.space }
  return { cell = cell, steps = steps, items = {}, errata = {}, source = barrier.source, fences = { release, acquire } }
end

---Gives every profile its `barriers`. After other problems, which may have lost fences, it reports none.
---@param built Model
---@param problems Problems
function barriers.resolve(built, problems)
  for _, barrier in ipairs(built.tables.barriers) do
    barrier.release_at = fence_index(built, barrier, "release")
    barrier.acquire_at = fence_index(built, barrier, "acquire")
    barrier.has_fences = barrier.release_at ~= nil
    for _, family in ipairs(built.families) do
      for _, profile in ipairs(family.profiles) do
        local sequence = barriers.sequence(built, profile, barrier)
        local release, acquire = sequence.fences[1], sequence.fences[2]
        local fault = barrier.has_fences and not (release and acquire) and "lacks its release or its acquire fence"
          or #sequence.steps > resolve.MOST_STEPS and ("has more than %d steps"):format(resolve.MOST_STEPS)
        if fault and #problems.messages == 0 then
          problems:add(barrier.place, "on %s this barrier %s", profile.isa.name, fault)
        end
        profile.barriers[barrier.index] = sequence
      end
    end
  end
end

---Follows a block of a shape. A loop's is followed twice, so that what it carries round is seen.
---@param program string[]
---@param at integer where the block starts
---@param open table<string, true?> the accesses since the last barrier, which it updates
---@return integer after the word that ends the block
---@return boolean races
local function walk_block(program, at, open)
  local races = false
  while program[at] and program[at] ~= "end" do
    local word, racing = program[at], false
    at = at + 1
    if word == "barrier" then
      open.read, open.write = nil, nil
    elseif word == "read" or word == "write" then
      open[word], racing = true, open[word == "read" and "write" or "read"]
    else
      local skipped = word == "if" and lists.with(open) or {}
      if word == "loop" then races = select(2, walk_block(program, at, open)) or races end
      at, racing = walk_block(program, at, open)
      open.read, open.write = open.read or skipped.read, open.write or skipped.write
    end
    races = races or racing or false
  end
  return at + 1, races
end

---@param program string[]
---@return string? cause
local function fault_in_shape(program)
  local after, races = walk_block(program, 1, {})
  if after ~= #program + 2 then return "each if and loop needs one end" end
  if races then return "on some path no barrier lies between a read and a write" end
  if not (lists.index_of(program, "barrier") and lists.index_of(program, "read")) then
    return "a shape needs a barrier and a read"
  end
end

---@param loaded Tables
---@param language string
---@param piece string
---@return Row? row of barrier-wordings.csv
function barriers.wording(loaded, language, piece)
  return (lists.find(loaded["barrier-wordings"], function(row)
    return row.language == language and row.piece == piece
  end))
end

---@param loaded Tables
---@param problems Problems
local function check_wordings(loaded, problems)
  for _, row in ipairs(loaded["barrier-wordings"]) do
    local first = barriers.wording(loaded, row.language, row.piece) or row
    if first ~= row then problems:add(row.place, "'%s' is already worded at %s", row.piece, first.place) end
    toolchain.check_placeholders(row, "text", lists.words(PLACEHOLDERS[row.piece] or STATEMENT_PLACEHOLDERS), problems)
  end
  for _, form in ipairs(loaded["barrier-forms"]) do
    local lacked = lists.filter(schema.WORDING_PIECES, function(piece)
      local is_mlir_only = piece:find "^pass" or piece:find "^virtual"
      local is_optional = piece == "opening" or piece == "closing" or is_mlir_only and form.language ~= "mlir"
      return not is_optional and not barriers.wording(loaded, form.language, piece)
    end)
    if lacked[1] then
      problems:add(form.place, "barrier-wordings.csv gives %s no %s", form.language, table.concat(lacked, ", "))
    end
  end
end

---@param loaded Tables
---@param problems Problems
function barriers.check(loaded, problems)
  check_wordings(loaded, problems)
  for _, isa in ipairs(loaded.isas) do
    local effects = table.concat(lists.pluck(barrier_steps(loaded, isa.isa), "effect"), " ")
    if effects ~= "barrier" and effects ~= "signal barrier" then
      problems:add(isa.place, "barrier-instructions.csv must give %s a barrier, or a signal and then a barrier",
        isa.isa)
    end
  end
  for _, row in ipairs(loaded["barrier-instructions"]) do
    if row.instruction:find(" ") and not barrier_id(row) then
      problems:add(row.place, "the operand of '%s' must be a barrier's number", row.instruction)
    end
  end
  for _, row in ipairs(loaded["barrier-forms"]) do
    toolchain.check_placeholders(row, "text", { "release", "acquire" }, problems)
  end
  for _, row in ipairs(loaded["barrier-shapes"]) do
    local cause = fault_in_shape(row.program)
    if cause then problems:add(row.place, "%s", cause) end
  end
end

return barriers
