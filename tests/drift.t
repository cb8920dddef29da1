-- `./build.sh drift` on the manuals, on edited copies and on what is no manual; and `import`.
local manuals = require "manuals"
local tap = require "tap"

tap.skip_when_sanitized()

for _, edition in ipairs(manuals.EDITIONS) do tap.needs(manuals.path(edition)) end
local NEWEST = tap.read(manuals.path("llvm-22"))

local function drift(...)
  return tap.run { "./build.sh", "drift", ... }
end

for _, edition in ipairs(manuals.EDITIONS) do
  local result = drift(manuals.path(edition), edition)
  tap.ok(result.status == 0 and result.out:find(" 0 differences"), edition .. " agrees with its manual", result.out)
  tap.ok(result.out:find(" 0 out of date"), edition .. " has every erratum that names it", result.out)
end

local newest_manual = manuals.need("llvm-23", "llvm-23 agrees with its manual")
if newest_manual then
  local result = drift(newest_manual)
  tap.ok(result.status == 0 and result.out:find("llvm%-23: .* 0 differences.* 0 out of date"), "so does llvm-23",
    result.out)
end

-- Each edit is a line of the newest manual, the words to replace there and their replacement.
local function edited(edits)
  local lines = manuals.lines(NEWEST)
  for _, edit in ipairs(edits) do
    local first, last = assert(lines[edit[1]]:find(edit[2], 1, true))
    lines[edit[1]] = lines[edit[1]]:sub(1, first - 1) .. edit[3] .. lines[edit[1]]:sub(last + 1)
  end
  return drift(tap.write(tap.scratch("copy.rst"), table.concat(lines, "\n")), "llvm-22")
end

local result = edited {
  { 6837, "glc=1", "slc=1" }, { 6838, "vmcnt(0)", "vmcnt(1)" }, { 14823, "SCOPE_DEV", "SCOPE_SYS" },
  { 6879, "store        *none*       *none*         - local    1. ds_store", "" },
  { 6867, "Must happen before", "On Tuesdays, before" }, { 8075, "GFX90A", "GFX90B" },
}
tap.is(result.status, 1, "an edited manual differs")
tap.ok(result.out:find("copy.rst:6836: differs from tables/sequences/gfx6%-gfx9.csv:%d+\n"
  .. "    GFX6%-GFX9 load [%a/]+, if volatile\n    manual: buffer/global/flat_load slc; wait vmcnt%(1%)\n"
  .. "    tables: buffer/global/flat_load glc; wait vmcnt\n"), "with both places, the cells and both readings",
    result.out)
tap.has(result.out, "copy.rst:14823: differs from tables/model/instruction-scopes.csv", "a scope's bits are compared")
tap.has(result.out, "GFX6-GFX9 store local\n    manual: (no row)\n    tables: ds_store", "a missing row differs")
tap.has(result.out, "copy.rst:6867: cannot understand 'on tuesdays", "a note that is not understood is reported")
tap.has(result.out, "copy.rst:8075: the table for 'GFX90B' is of no family", "so is an extra family")
tap.has(result.out, "the table for GFX90A is missing", "and a missing one")

result = edited {
  { 14939, " ``scope:SCOPE_SE``", "" }, { 16416, " scope:", "" }, { 11311, " sc0=1", "" },
  { 6846, "operations", "accesses" },
}
tap.is(result.status, 0, "mended errata and reworded explanations are no difference")
tap.has(result.out, "erratum cu-mode-scope no longer applies in any cell", "a mended erratum is reported")
tap.has(result.out, "erratum empty-scope no longer applies", "one about wording too")
tap.ok(result.out:find("erratum release%-rmw%-bits no longer applies in %d+ of its %d+ cells, line 11279\n")
  and result.out:find("recorded erratum release%-rmw%-bits"), "and one that is mended in some cells", result.out)

result = drift(manuals.path("llvm-19"))
tap.is(result.status, 1, "an older manual differs from the default edition")
tap.has(result.out, "It agrees with the edition llvm-19", "and the edition that fits is named")

tap.write(tap.scratch("as saved.rst"), "\239\187\191" .. NEWEST:gsub("\n", "\r\n"))
local top = require("lfs").currentdir()
result = tap.run(("cd %s && TABLES= BUILD= %s/build.sh drift 'as saved.rst' LLVM-22"):format(tap.scratch(),
  tap.quote(top)))
tap.ok(result.status == 0, "a file with a BOM and CRLF is found from the caller's folder", result.err)
tap.is(drift(tap.write(tap.scratch("cut.rst"), NEWEST:sub(1, #NEWEST // 2)), "llvm-22").status, 1,
  "half a manual differs")

for _, case in ipairs {
  { { tap.scratch("absent.rst") }, "absent.rst: cannot be read" }, { { "tables" }, "tables: cannot be read" },
  { { "build.sh" }, "no copy of AMDGPUUsage.rst" }, { { tap.FENCELINE }, "fenceline: is " }, { {}, "usage:" },
  { { "/dev/zero" }, "is a device" },
  { { manuals.path("llvm-22"), "llvm-12" }, "unknown edition 'llvm-12'" },
} do
  result = drift(table.unpack(case[1]))
  tap.ok(result.status == 2 and result.err:find(case[2], 1, true), "refused: " .. case[2], result.err)
end

local copy = tap.scratch("tables")
local command = ("cp -r tables %s && sed -i /,llvm-[12][23469]$/d %s/sequences/* && TABLES=%s ./build.sh import")
  :format(copy, copy, copy)
for _, edition in ipairs(manuals.EDITIONS) do command = command .. " " .. manuals.path(edition) end
result = tap.run(("%s %s && diff -r tables %s"):format(command, manuals.find("llvm-23") or "-", copy))
tap.ok(result.status == 0, "import gives the committed sequences", result.out .. result.err)
local misplaced = { "./build.sh", "import" }
for index = 1, #manuals.EDITIONS + 1 do misplaced[index + 2] = manuals.path("llvm-22") end
result = tap.run(("TABLES=%s %s; diff -r tables %s"):format(copy, table.concat(misplaced, " "), copy))
tap.ok(result.status == 0 and result.err:find("has a table for GFX12, so it is not llvm-13", 1, true),
  "and writes nothing from manuals of other editions", result.err)
tap.done()
