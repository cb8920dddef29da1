-- `./build.sh drift` on the manual as Markdown, and its grouping by cause.
local lists = require "support.lists"
local manuals = require "manuals"
local tap = require "tap"

tap.skip_when_sanitized()
tap.needs(manuals.path("llvm-22"))
local lines = manuals.lines(tap.read(manuals.path("llvm-22")))

local function embedded(found)
  local text = table.concat(lines, "\n", found.first, found.last):gsub("^  ", ""):gsub("\n  ", "\n")
  return "```{eval-rst}\n" .. text .. "\n```\n"
end

-- One row, with notes as block quotes and line blocks as hard breaks.
local function listed_row(first, last, columns)
  local cells = {}
  for index, start in ipairs(columns) do
    local own = {}
    for number = first, last do
      own[#own + 1] = lines[number]:sub(start, (columns[index + 1] or 0) - 1):gsub("%s+$", "")
    end
    local text = table.concat(own, "\n"):gsub("``", "`"):gsub(":ref:", "{ref}"):gsub(" %[%d+%]_", "")
    text = text:gsub("(%S)\n( *)| ", "%1\\\n%2"):gsub("%. +| ", ". "):gsub("\n  %- ", "\n> - ")
    cells[index] = text:gsub("%s+$", ""):gsub("\n", "\n    ")
  end
  return "* - " .. table.concat(cells, "\n  - ")
end

local function listed(found)
  local top = found.first
  while not lines[top]:find("====") do top = top + 1 end
  local rows = lists.map(found.rows, function(row)
    if not row.is_heading then return listed_row(row.first, row.last, found.columns) end
    local heading = lines[row.first]:match("%*%*.*%*%*")
    return heading and "* - " .. heading .. ("\n  -"):rep(#found.columns - 1)
  end)
  return (":::{list-table} %s\n%s\n:header-rows: 1\n\n%s\n%s\n:::\n"):format(lines[found.first]:match(":: (.*)"),
    lines[found.first + 1]:match("%S.*"), listed_row(top + 1, found.header_end - 1, found.columns),
    table.concat(rows, "\n"))
end

local function run(command, text)
  return tap.run { "./build.sh", command, tap.write(tap.scratch("AMDGPUUsage.md"), text), "llvm-22" }
end

local as_lists
for _, form in ipairs { { "embedded RST", embedded }, { "list tables", listed } } do
  as_lists = "# User Guide\n\n" .. table.concat(lists.map(manuals.tables(lines), form[2]), "\n")
  local result = run("drift", as_lists)
  tap.ok(result.status == 0 and result.out:find(" 0 differences"), form[1] .. " agree", result.out .. result.err)
end

local result = run("drift", (as_lists:gsub("1%. ds_load", "1. ds_store", 3)))
local cause = "GFX90A: the manual has ds_store in place of ds_load %(3 differences%)\n"
tap.ok(result.status == 1 and result.out:find(cause), "one edit in two rows of a family is one cause", result.out)
tap.is(select(2, result.out:gsub(": differs from", "")), 2, "each family's is shown in full once")
tap.ok(select(2, result.out:gsub("%.md:%d+: likewise from tables/", "")) >= 2, "with its other places", result.out)
result = run("drift", (as_lists:gsub("\n  %- %*none%*", "", 1)))
tap.ok(result.status == 1 and result.out:find("the row has 4 cells, not 5"), "a lost cell is reported", result.out)
result = run("patch", as_lists)
tap.ok(result.status == 2 and result.err:find("list tables"), "patch refuses list tables", result.err)
tap.done()
