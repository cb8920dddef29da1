-- ./build.sh patch from end to end, and for the tables that patch_edits.t leaves alone.
local Draft = require "patch.draft"
local Job = require "patch.job"
local compare = require "drift.compare"
local lists = require "support.lists"
local manuals = require "manuals"
local model = require "model.model"
local report = require "drift.report"
local tap = require "tap"

tap.skip_when_sanitized()
local MANUAL = manuals.path("llvm-22")
tap.needs(MANUAL, "patch", "git", "rst2html")
local original = tap.read(MANUAL)

local function count(text, pattern) return select(2, text:gsub(pattern, "")) end

-- A copy of the tables with the first match of each pattern replaced.
local function edited_tables(name, edits)
  local folder = tap.scratch(name)
  tap.output { "cp", "-r", "tables", folder }
  for _, edit in ipairs(edits) do
    local text, made = tap.read(folder .. "/" .. edit[1]):gsub(edit[2], edit[3], 1)
    tap.write(folder .. "/" .. edit[1], assert(made == 1 and text, edit[2]))
  end
  return folder
end

local function patch(tables, ...)
  return tap.run { "env", "TABLES=" .. tables, "./build.sh", "patch", ... }
end

local ONE_BIT = edited_tables("bit", {
  { "sequences/gfx942.csv", "(store,release,system,[%w ,]*access,%S+) sc0 sc1", "%1 sc1" },
})
local checkout = tap.scratch("checkout")
tap.output(("git init -q %s && mkdir %s/docs"):format(checkout, checkout))
local windows = "\239\187\191" .. original:gsub("\n", "\r\n"):sub(1, -3)
local copy = tap.write(checkout .. "/docs/A copy.rst", windows)
local result = patch(ONE_BIT, copy)
tap.ok(result.status == 0 and count(result.out, "\n") <= 12, "one bit gives at most 12 lines", result.out .. result.err)
tap.ok(result.out:find("\n%- +sc0=1 sc1=1\r\n%+ +sc1=1\r\n"), "which change that word alone", result.out)
local diff = tap.absolute(tap.write(tap.scratch("bit.diff"), result.out))
tap.is(tap.run { "git", "-C", checkout, "apply", diff }.status, 0, "git applies it to a copy with CRLF and a BOM")
tap.is(#tap.read(copy), #windows - #"sc0=1 ", "whose other bytes stay")
result = patch(ONE_BIT, copy, "LLVM-22")
tap.is(result.status .. result.out .. result.err, "0", "a copy that agrees gives nothing")
tap.is(tap.run { "patch", "--reverse", "--input", diff, copy }.status .. tap.read(copy), "0" .. windows,
  "patch takes it too")

-- From here on in one process, which spares loading the tables each time.
local function patched(built, text, edition, names)
  local job = Job.new(built, Draft.new(text), "copy")
  job:run(built.tables.by_key.editions[edition], lists.map(names or {}, function(name)
    return assert(built.tables.by_key.errata[name], name)
  end))
  return job.draft:text(), job
end

-- The lines that only one of two texts has, with their spacing made plain.
local function changes(before, after)
  local found = tap.run { "diff", tap.write(tap.scratch("before"), before), tap.write(tap.scratch("after"), after) }
  return (table.concat(lists.filter(manuals.lines(found.out), function(line) return line:find("^[<>]") end), "\n")
    :gsub(" +", " "))
end

local function tables_of(text)
  local lines, own = manuals.lines(text), { ".. role:: ref", "", ".. [1] A footnote.", "" }
  for _, found in ipairs(manuals.tables(lines)) do
    lists.append(own, { "Text.", "" })
    lists.append(lists.append(own, { table.unpack(lines, found.first, found.last) }), { "" })
  end
  return table.concat(own, "\n")
end

local function is_sound(name, built, text, job)
  local drift = compare.manual(built, job.edition, text, "copy")
  tap.ok(compare.agrees(drift) and not job.problems.messages[1], name .. ": drift passes",
    table.concat(job.problems.messages, "\n") .. report.text(drift, built.tables, text, "copy"))
  local page = tap.write(tap.scratch("tables.rst"), tables_of(text))
  tap.is(tap.run { "rst2html", "--report=2", page, tap.scratch("tables.html") }.err, "", name .. ": docutils passes")
  return report.text(drift, built.tables, text, "copy")
end

local built = model.load("tables")
local plain = Draft.new(original):text()
for _, edition in ipairs(built.tables.editions) do
  local path = manuals.need(edition.edition, edition.edition .. " needs no patch")
  if path then
    local job = Job.new(built, Draft.new(tap.read(path)), "copy")
    tap.is(job:closest_edition().edition, edition.edition, edition.edition .. " is known by its tables")
    job:run(edition, {})
    tap.is(job.draft:diff("copy") .. table.concat(job.problems.messages), "", "and needs no patch")
  end
end

local once = patched(built, original, "llvm-22", { "opencl-omits-loadcnt" })
local NOTE = "< - If OpenCL, omit ``s_wait_loadcnt 0x0``.\n> - If OpenCL, omit ``s_wait_dscnt 0x0``."
tap.is(changes(plain, once), NOTE .. "\n" .. NOTE, "one erratum changes its own notes and no others")
local corrected = lists.set(lists.pluck(built.tables.corrections, "erratum"))
local names = lists.pluck(lists.filter(built.tables.errata, function(row)
  return require("load.tables").in_edition(built.tables, row, built.tables.by_key.editions["llvm-22"])
    and (row.mend or corrected[row.erratum])
end), "erratum")
local mended, job = patched(built, once, "llvm-22", names)
local told = is_sound("all errata", built, mended, job)
local left = lists.filter(names, function(name) return told:find("recorded erratum " .. name, 1, true) end)
tap.is(table.concat(left, " "), "", "and finds none of them")
for _, kept in ipairs { "Must happen", "Could be split", ":ref:`", "Ensures" } do
  tap.ok(count(mended, kept) >= count(original, kept), "every '" .. kept .. "' is kept")
end
tap.has(changes(plain, mended), "> - system | ``s_wait_loadcnt 0x0``", "a missing row joins the row that it copies")
tap.is(changes(mended, (patched(built, mended, "llvm-22", names))), "", "a second run changes nothing")

-- As Markdown the manual embeds each table, with no indentation.
local embedded = manuals.lines(original)
for _, found in ipairs(manuals.tables(embedded)) do
  for number = found.first, found.last do embedded[number] = embedded[number]:sub(3) end
  embedded[found.first] = "```{eval-rst}\n" .. embedded[found.first]
  embedded[found.last] = embedded[found.last] .. "\n```"
end
local markdown = Draft.new(table.concat(embedded, "\n")):text()
tap.is(changes(markdown, (patched(built, markdown, "llvm-22", { "opencl-omits-loadcnt" }))), NOTE .. "\n" .. NOTE,
  "the tables that Markdown embeds take the same patch")

local several = model.load(edited_tables("several", {
  { "sequences/gfx942.csv", "(atomicrmw,release,agent,[%w ,]*access,%S+) sc1", "%1 sc1 nt" },
  { "sequences/gfx10-gfx11.csv", "(store,release,workgroup,global generic,1,wait,vmcnt) vscnt", "%1" },
  { "sequences/gfx6-gfx9.csv", "store,monotonic,([%w ]*) system,(global generic,1,access,%S-)(,[^\n]*)",
    "store,monotonic,%1,%2%3\nstore,monotonic,system,%2 glc%3" },
  { "model/instruction-scopes.csv", "gfx12,workgroup,cu,", "gfx12,cluster,,scope:SCOPE_SE\n%0scope:SCOPE_SE" },
  { "model/instruction-scopes.csv", "gfx125x,singlethread wavefront workgroup,,scope:SCOPE_CU",
    "gfx125x,singlethread wavefront,,scope:SCOPE_CU\ngfx125x,workgroup,opencl,scope:SCOPE_CU\n"
    .. "gfx125x,workgroup,!opencl,scope:SCOPE_SE\ngfx90a,agent,,glc" },
  { "model/scopes.csv", "wavefront%-one%-as", "wavefront-in-one-address-space" },
  { "hardware/families.csv", "gfx90a,GFX90A,", "gfx90a,CDNA2," },
}))
local text
text, job = patched(several, original, "llvm-22")
is_sound("edits to several tables", several, text, job)
local changed = changes(plain, text)
for name, part in pairs {
  ["an erratum that the copy has stays"] = "> 3. buffer/global/flat_atomic sc1=1 nt=1",
  ["a row is split"] = "> store atomic monotonic - system - global 1. buffer/global/flat_store glc=1",
  ["a scope gains bits"] = "> workgroup ``scope:SCOPE_SE`` ``scope:SCOPE_SE``",
  ["a scope is added"] = "> cluster-one-as ``scope:SCOPE_SE`` ``scope:SCOPE_SE``",
  ["a row of scopes is split, and keeps its footnote"] = "> workgroup-one-as ``scope:SCOPE_CU`` [1]_",
  ["a scope is renamed"] = "> wavefront-in-one-address-space *none* *none*",
  ["a table of scopes is added"] = "> .. table:: AMDHSA Memory Model Code Sequences CDNA2 - Instruction Scopes",
  ["a table is renamed"] = "> Ordering Sync Scope Address CDNA2",
} do
  tap.has(changed, part, name)
end
tap.ok(table.concat(job.remarks.messages, "\n"):find("copy:%d+: this note is kept, but its row no longer has vscnt"),
  "a note that may be stale is pointed out")
tap.has(changes(mended, (patched(several, mended, "llvm-22"))), "> 3. buffer/global/flat_atomic nt=1",
  "an erratum that the copy has mended stays mended")

if tap.can("a copy is brought to a later edition", manuals.path("llvm-19")) then
  text, job = patched(built, tap.read(manuals.path("llvm-19")), "llvm-22")
  is_sound("llvm-19 as llvm-22", built, text, job)
end
job = select(2, patched(built, original, "llvm-19"))
tap.has(table.concat(job.problems.messages, "\n"), "llvm-19 has no table for GFX12", "a table is never deleted")
local unsayable = model.load(edited_tables("unsayable", {
  { "model/instruction-scopes.csv", "gfx12,agent,,", "gfx12,agent,returns,scope:SCOPE_SYS\ngfx12,agent,!returns," },
}))
job = select(2, patched(unsayable, original, "llvm-22"))
tap.has(table.concat(job.problems.messages, "\n"), "no way to say this of GFX12 instruction scope",
  "what the manual cannot say is refused")

local garbled = tap.write(tap.scratch("garbled.rst"), (original:gsub("If OpenCL, omit%.", "If it rains, omit.", 1)))
for _, case in ipairs {
  { { tap.scratch("absent.rst") }, "absent.rst: cannot be read" },
  { { "README.md" }, "so it is no copy of" },
  { { tap.write(tap.scratch("mac.rst"), (original:gsub("\n", "\r"))) }, "lines that end in CR alone" },
  { { garbled }, "cannot understand 'if it rains, omit.'" },
  { { MANUAL, "llvm-7" }, "unknown edition 'llvm-7'; the choices are: llvm-13" },
  { { MANUAL, "--erratum", "nonesuch" }, "unknown erratum 'nonesuch'; the choices are: " },
  { { MANUAL, "llvm-19", "--erratum=cu-mode-scope" }, "llvm-19 does not have the erratum cu-mode-scope" },
  { { MANUAL, "--erratum" }, "--erratum needs a name" },
  { { MANUAL, "--errata", "all" }, "patch takes no option --errata" },
  { {}, "usage: " },
} do
  result = patch("tables", table.unpack(case[1]))
  tap.ok(result.status == 2 and result.out == "" and result.err:find(case[2], 1, true), "refused: " .. case[2],
    result.err)
end
tap.done()
