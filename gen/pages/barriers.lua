-- The Markdown page of barriers: their obligations by family and mode, and when they may be removed.
local lists = require "support.lists"
local markdown = require "pages.markdown"

local barriers = {}

local VERDICTS = { stay = "must stay", go = "may go", either = "it or another must stay", skip = "not probed" }

---@param sequence Sequence
---@return string[] cells the steps before the barrier instructions, those, and the steps after them
local function step_cells(sequence)
  local parts, part = { {}, {}, {} }, 1
  for _, step in ipairs(sequence.steps) do
    if step.action == "access" then part = 2 elseif part == 2 then part = 3 end
    table.insert(parts[part], markdown.code(step.text))
  end
  return lists.map(parts, function(steps) return steps[1] and table.concat(steps, "<br>") or "nothing" end)
end

---Profiles with the same steps share a row.
---@param family Family
---@param barrier Row
---@return string[][]
local function barrier_rows(family, barrier)
  local manual = family.manuals[#family.manuals]
  local newest = lists.filter(family.profiles, function(profile) return profile.manual == manual end)
  local function cells_of(profile) return step_cells(profile.barriers[barrier.index]) end
  local groups = lists.group(newest, function(profile) return table.concat(cells_of(profile), "\n") end)
  return lists.map(groups, function(group)
    local modes = lists.unique(lists.map(group, function(profile) return profile.mode.mode end))
    local kinds = lists.unique(lists.map(group, function(profile) return profile.variant or profile.isa.name end))
    return lists.append({ barrier.barrier, markdown.list(kinds), markdown.list(modes) }, cells_of(group[1]))
  end)
end

---@param from Row[]
---@param key string
---@param heading string
---@return string
local function glossary(from, key, heading)
  return markdown.table_of({ heading, "Meaning" }, from, function(row)
    return { row[key], markdown.text(row.meaning) }
  end)
end

---@param loaded Tables
---@return string[] blocks
local function elimination_section(loaded)
  local rulings = lists.map(loaded.elimination, function(row)
    local selectors = lists.map({ row.before, row.after, row.aliasing, row.flows, row.fences }, function(words)
      return markdown.list(words, "*any*")
    end)
    return lists.append(selectors, { VERDICTS[row.verdict], markdown.text(row.why) })
  end)
  return {
    "## Elimination", "Whether a barrier between two effects may be removed. The first row that matches applies.",
    markdown.table(lists.append({ { "Before", "After", "Aliasing", "Control flow", "Fence", "Verdict", "Why" } },
      rulings)),
    glossary(loaded["elimination-effects"], "effect", "Effect"),
    glossary(loaded["elimination-aliasing"], "aliasing", "Aliasing"),
    glossary(loaded["elimination-flows"], "flow", "Control flow"),
    glossary(loaded["elimination-fences"], "fence", "Fence"),
  }
end

---@param built Model
---@return string[] blocks
function barriers.page(built)
  local loaded = built.tables
  local blocks = {
    "# Barriers",
    "A work-group barrier is a release fence, the barrier instructions and an acquire fence. Each step is an "
      .. "[obligation](conformance.md). Those before it are due at its first instruction. Those after it count only "
      .. "past its last instruction, and are due at the next access to global memory.",
    markdown.table_of({ "Fenced", "Meaning" }, loaded.barriers, function(row)
      return { row.barrier, markdown.text(loaded.by_key.reasons[row.reason].sentence) }
    end),
  }
  for _, family in ipairs(built.families) do
    local body = { { "Fenced", "Instruction sets", "Modes", "Before", "Barrier", "After" } }
    for _, barrier in ipairs(loaded.barriers) do lists.append(body, barrier_rows(family, barrier)) end
    lists.append(blocks, { "## " .. markdown.text(family.row.title), markdown.table(body) })
  end
  return lists.append(blocks, elimination_section(loaded))
end

return barriers
