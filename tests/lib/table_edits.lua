-- Single edits to the rows of a table of sequences or of instruction scopes, drawn at random.
local condition = require "load.condition"
local lists = require "support.lists"
local schema = require "load.schema"

local table_edits = {}

local function any(list) return list[math.random(math.max(#list, 1))] end

local function spliced(list, index, count, ...)
  local before = lists.append({ table.unpack(list, 1, index - 1) }, { ... })
  return lists.append(before, { table.unpack(list, index + count) })
end

local function some_condition(words)
  local function literal() return (math.random(4) == 1 and "!" or "") .. any(words) end
  return condition.parse(any { literal(), literal(), literal() .. "&" .. literal(), literal() .. "|" .. literal() })
end

-- The words that other rows have in the same role.
local function peers(rows, row, position)
  local words, is_bit = {}, row.action == "bits" or position > 1 and row.action ~= "wait"
  for _, other in ipairs(rows) do
    for index, word in ipairs(other.operands) do
      local other_is_bit = other.action == "bits" or index > 1 and other.action ~= "wait"
      if is_bit == other_is_bit and (is_bit or other.action == row.action) then words[#words + 1] = word end
    end
  end
  return lists.unique(words)
end

local function toggled(words, word)
  local index = lists.index_of(words, word)
  return spliced(words, index or #words + 1, index and 1 or 0, not index and word or nil)
end

-- Each gives the rows that take the place of one.
local EDITS = {
  ["change a word"] = function(row, known)
    local at = math.random(math.max(#row.operands, 1))
    return { lists.with(row, { operands = spliced(row.operands, at, 1, any(peers(known.rows, row, at))) }) }
  end,
  ["add or drop a word"] = function(row, known)
    return { lists.with(row, { operands = toggled(row.operands, any(peers(known.rows, row, 2))) }) }
  end,
  ["drop a word"] = function(row)
    return { lists.with(row, { operands = spliced(row.operands, math.random(math.max(#row.operands, 1)), 1) }) }
  end,
  ["set a condition"] = function(row, known)
    return { lists.with(row, { [any { "when", "unless" }] = some_condition(known.words) }) }
  end,
  ["clear a condition"] = function(row) return { lists.with(row, { [any { "when", "unless" }] = false }) } end,
  ["move a step"] = function(row) return { lists.with(row, { step = math.random(0, 7) }) } end,
  ["delete a row"] = function() return {} end,
  ["add a row"] = function(row, known)
    local other = any(known.rows)
    return { row, lists.with(row, {
      step = math.random(0, 7), action = other.action, operands = other.operands, unless = false,
      when = math.random(2) == 1 and some_condition(known.words),
    }) }
  end,
  ["change the cells"] = function(row, known)
    local axis = any { "scopes", "spaces" }
    return { lists.with(row, { [axis] = toggled(row[axis], any(known[axis])) }) }
  end,
  ["add cells"] = function(row, known)
    return { row, lists.with(row, {
      place = "new:1", ordering = any(schema.ORDERINGS), scopes = { any(known.scopes) }, spaces = { any(known.spaces) },
    }) }
  end,
}
local KINDS = lists.sorted_keys(EDITS)

local function is_well_formed(row)
  local takes_operands = row.action ~= "nothing" and row.action ~= "forbidden"
  return takes_operands == (#row.operands > 0) and #lists.unique(row.operands) == #row.operands
    and (row.ordering ~= "none" or #row.scopes == 0)
    and (row.action ~= "same" or lists.index_of(schema.ORDERINGS, row.operands[1]))
end

-- `known` has the rows, and the words for conditions, scopes and spaces. Gives nothing for an ill-formed row.
function table_edits.draw(known)
  local kind, index = any(KINDS), math.random(#known.rows)
  local old = known.rows[index]
  local new = EDITS[kind](old, known)
  for _, row in ipairs(new) do
    if not is_well_formed(row) then return nil end
    row.omit = condition.omission(row.when or nil, row.unless or nil)
  end
  local last = new[#new]
  return {
    kind = kind, old = old, new = last, rows = spliced(known.rows, index, 1, table.unpack(new)),
    name = ("%s: %s%s"):format(old.place, kind, last and (" -> %s,%s,%s,%d,%s,%s, omitted if %s"):format(last.ordering,
      table.concat(last.scopes, " "), table.concat(last.spaces, " "), last.step, last.action,
      table.concat(last.operands, " "), condition.format(last.omit)) or ""),
  }
end

-- The same for the rows of instruction-scopes.csv. Gives nothing if two rows would then claim a scope.
function table_edits.draw_scopes(rows, known)
  local index, scope = math.random(#rows), any(known.scopes)
  local old, other = rows[index], any(rows)
  local is_claimed = lists.find(rows, function(row) return row ~= old and lists.index_of(row.scopes, scope) end)
  local changes = any {
    { bits = other.bits }, { bits = toggled(old.bits, "th:th_load_nt") },
    not is_claimed and not old.when and { scopes = toggled(old.scopes, scope) } or nil,
  }
  local new = lists.with(old, changes)
  return new.scopes[1] and {
    kind = "change an instruction scope", scope_bits = spliced(rows, index, 1, new), rows = known.rows,
    old = { operation = "load", ordering = "monotonic" },
    name = ("%s: -> %s,%s"):format(old.place, table.concat(new.scopes, " "), table.concat(new.bits, " ")),
  }
end

return table_edits
