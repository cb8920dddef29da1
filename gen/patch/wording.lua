-- Mends the errata that are about wording, each as the `mend` of its row in errata.csv says.
local heads = require "patch.heads"
local lists = require "support.lists"
local paragraphs = require "patch.paragraphs"
local scopes = require "patch.scopes"
local simple_table = require "manual.simple_table"

local PAGE_WIDTH = 80

---@param text string
---@return string pattern that finds the words however they are spaced or wrapped
local function loosely(text)
  return (text:gsub("%p", "%%%0"):gsub(" ", "%%s+"))
end

---@param draft Draft
---@param copy ManualFamily[]
---@param change fun(case: Case)
local function change_cases(draft, copy, change)
  for _, read in ipairs(copy) do
    for _, entry in ipairs(read.entries) do
      local cases = paragraphs.read(entry.row.cells[5], read.context)
      local columns = lists.map(entry.row.cells, simple_table.lines)
      for _, case in ipairs(cases) do change(case) end
      columns[5] = paragraphs.write(cases, math.max(#columns[3], #columns[4]))
      draft:replace(entry.row.line, entry.row.last_text, simple_table.row_lines(columns, read.table.starts))
    end
  end
end

---@type table<string, fun(draft: Draft, copy: ManualFamily[], erratum: Row, loaded: Tables)>
local wording = {}

function wording.replace(draft, _, erratum)
  local text, pattern = draft:text(), loosely(erratum.quote)
  for from, quoted in text:gmatch("()(" .. pattern .. ")") do
    local first = select(2, text:sub(1, from --[[@as integer]]):gsub("\n", "")) + 1
    local last = first + select(2, quoted:gsub("\n", ""))
    local margin = draft.lines[first]:match("^%s*")
    local old = lists.map({ table.unpack(draft.lines, first, last) }, function(line)
      return { indent = #(line:match("^%s*[*-] +") or line:match("^%s*")), text = line:match("^%s*(.*)") }
    end)
    local new = paragraphs.text({ lines = old }):gsub(pattern, function() return erratum.words or "" end)
    -- A gap inside the line is one between the columns of a table.
    local lines = first == last and new:find("  ") and { { text = new } }
      or paragraphs.reflow(old, new, math.max(PAGE_WIDTH - #margin, #old[1].text), #margin)
    draft:replace(first, last, paragraphs.lines { kind = "note", lead = margin, lines = lines })
  end
end

function wording.add(draft, copy, erratum)
  if draft:text():find(loosely(erratum.words)) then return end
  local first = math.maxinteger
  for _, read in ipairs(copy) do first = math.min(first, (read.scopes_table or read.table).line) end
  local lines = lists.pluck(paragraphs.reflow({}, erratum.words, PAGE_WIDTH, 0), "text")
  draft:replace(first, first - 1, lists.append(lines, { "" }))
end

wording["number-steps"] = function(draft, copy)
  change_cases(draft, copy, paragraphs.renumber)
end

wording["drop-lone-processor"] = function(draft, copy)
  change_cases(draft, copy, function(case)
    for _, step in ipairs(case.steps) do
      local segments = heads.segments(step.head.lines)
      if #segments == 1 and segments[1].heading and segments[1].heading.text:find("^%w") then
        step.head.lines = lists.map(segments[1].lines, function(line)
          return { indent = #step.head.lead, text = line.text }
        end)
      end
    end
  end)
end

wording["drop-scope-aliases"] = function(draft, copy, _, loaded)
  for _, found in ipairs(lists.pluck(copy, "scopes_table")) do scopes.drop_aliases(draft, found, loaded) end
end

return wording
