-- Barriers, their probes and the cases of elimination, in the shape of verifier/target/barriers.h.
local barrier_model = require "model.barriers"
local c = require "emit.c"
local lists = require "support.lists"
local rows = require "emit.rows"
local schema = require "load.schema"
local string_table = require "emit.string_table"

local barriers = {}

---@param loaded Tables
---@return string[]
local function barrier_structs(loaded)
  return rows.structs(loaded.barriers, function(row)
    return {
      "cell", c.struct {
        "name", string_table.id("barrier " .. row.barrier), "operation", "OPERATION_BARRIER",
        "ordering", row.has_fences and "ORDERING_ACQ_REL" or "ORDERING_NONE",
        "scope", loaded.by_key.scopes[row.scope].index - 1, "space", loaded.by_key.spaces[row.space].index - 1,
      },
      "names", c.string(table.concat(lists.append({ row.barrier }, row.also), " ")),
    }
  end)
end

---@param loaded Tables
---@return string[] structs one for each language
local function wording_structs(loaded)
  return lists.map(loaded.languages, function(language)
    local fields = {}
    for _, piece in ipairs(schema.WORDING_PIECES) do
      local row = barrier_model.wording(loaded, language.language, piece)
      lists.append(fields, row and { c.identifier(piece), c.string(row.text) .. " " .. c.comment(row.source) } or {})
    end
    return c.struct(fields)
  end)
end

-- The pieces of barrier-wordings.csv that a statement makes before its block, if it has one, and after it.
local PIECES = {
  write = { "value write" }, read = { "read" }, ["if"] = { "condition branch", "join" },
  loop = { "loop", "condition repeat" }, barrier = { "barrier" },
}
local FOR_SPACES = lists.set(lists.words "pointers write read use")

---@param pieces string[]
---@param names string
---@param at integer the statement's place in its program
local function add_pieces(pieces, names, at)
  for name in names:gmatch "%S+" do
    pieces[#pieces + 1] = name == "barrier" and "{.kind = PIECE_BARRIER}" or ("{%s, offsetof(Wording, %s), %d}")
      :format(FOR_SPACES[name] and "PIECE_FOR_SPACES" or "PIECE_ONCE", name, at - 1)
  end
end

---What a block reads is used at its end.
---@param pieces string[]
---@param program string[]
---@param at integer where the block starts
---@return integer at past its end
local function add_block(pieces, program, at)
  local uses = {}
  while program[at] and program[at] ~= "end" do
    local before, after = table.unpack(PIECES[program[at]])
    add_pieces(pieces, before, at)
    add_pieces(uses, program[at] == "read" and "use" or "", at)
    local following = after and add_block(pieces, program, at + 1) or at + 1
    add_pieces(pieces, after or "", at)
    at = following
  end
  lists.append(pieces, uses)
  return at + 1
end

---@param program string[]
---@return string
local function pieces_of(program)
  local pieces = {}
  add_pieces(pieces, "pointers", 1)
  add_block(pieces, program, 1)
  return ("(const ShapePiece[]){%s, {0}}"):format(table.concat(pieces, ", "))
end

---@param loaded Tables
---@return string[]
local function lowering_structs(loaded)
  local structs = {}
  for _, form in ipairs(loaded["barrier-forms"]) do
    lists.append(structs, lists.map(loaded["barrier-shapes"], function(shape)
      return c.struct {
        "form", rows.pointer(loaded, "barrier-forms", form.form),
        "shape", rows.pointer(loaded, "barrier-shapes", shape.shape),
      }
    end))
  end
  return structs
end

---@param built Model
---@return string[]
local function elimination_structs(built)
  return lists.map(built.eliminations, function(case)
    return (case.ruling.verdict == "stay" or case.ruling.verdict == "go") and c.struct {
      "before", case.before.index - 1, "after", case.after.index - 1, "aliasing", case.aliasing.index - 1,
      "flow", case.flow.index - 1, "fence", case.fence.index - 1, "ruling", case.ruling.index - 1,
    } or nil
  end)
end

---@param built Model
---@return string
function barriers.source(built)
  local loaded = built.tables
  return c.file("the tables of barriers and of their elimination", {
    '#include "target/barriers.h"\n',
    rows.counted_array("Barrier", "barriers", barrier_structs(loaded)),
    c.array("const Wording wordings", wording_structs(loaded)),
    c.array("static const BarrierForm barrier_forms", rows.structs(loaded["barrier-forms"], function(row)
      return rows.text_fields(row, { "needs", "text", "declarations" }, {
        "name", c.string(row.form), "language", rows.pointer(loaded, "languages", row.language),
        "wording", ("&wordings[%d]"):format(loaded.by_key.languages[row.language].index - 1),
        "barriers", rows.mask(loaded, "barriers", row.barriers), "is_split", row.split,
      })
    end)),
    c.array("static const BarrierShape barrier_shapes", rows.structs(loaded["barrier-shapes"], function(row)
      return { "name", c.string(row.shape), "pieces", pieces_of(row.program) }
    end)),
    rows.counted_array("Lowering", "lowerings", lowering_structs(loaded)),
    c.array("const SideEffect elimination_effects",
      rows.text_structs(loaded["elimination-effects"], { "text" }, "effect")),
    c.array("const Aliasing elimination_aliasing",
      rows.text_structs(loaded["elimination-aliasing"], { "arguments", "setup", "meaning" }, "aliasing")),
    c.array("const ControlFlow elimination_flows",
      rows.text_structs(loaded["elimination-flows"], { "needs", "text", "callee", "meaning" }, "flow")),
    c.array("const Fencing elimination_fences",
      rows.text_structs(loaded["elimination-fences"], { "needs", "memfence", "memory", "space", "meaning" }, "fence")),
    c.array("const Ruling elimination_rulings", rows.structs(loaded.elimination, function(row)
      return { "must_stay", row.verdict == "stay", "why", c.string(row.why), "row", c.string(row.source) }
    end)),
    rows.counted_array("Elimination", "eliminations", elimination_structs(built)),
  })
end

return barriers
