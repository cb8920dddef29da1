-- The reference pages: fresh, read back by the importer, valid, and following a vendor's tables.
local compare = require "drift.compare"
local lists = require "support.lists"
local model = require "model.model"
local tap = require "tap"

tap.skip_when_sanitized()

local function docs(tables, name)
  return tap.run { "lua5.4", "gen/docs.lua", tables, tap.scratch(name), tap.scratch(name .. "-build") }
end

local written = docs("tables", "spec")
tap.ok(written.status == 0, "the pages are written", written.err)
local stale = tap.run(("diff -r %s spec | grep -v '^Only in spec: '"):format(tap.scratch("spec")))
tap.is(stale.out .. stale.err, "", "the committed pages are fresh; if not, run ./build.sh docs")
docs("tables", "again")
tap.is(tap.run { "diff", "-r", tap.scratch("spec-build"), tap.scratch("again-build") }.status, 0,
  "the HTML page is the same every time")
local numbered = tap.run { "grep", "-rE", "\\.csv:[0-9]", tap.scratch("spec") }
tap.ok(numbered.status == 1, "no page holds a line number of a table", numbered.out .. numbered.err)

-- With no erratum left open, every cell is the corrected one.
local function check_round_trip(tables, name)
  local built, path = model.load(tables), tap.scratch(name .. "/code-sequences.rst")
  local drift = compare.manual(built, built.tables.editions[#built.tables.editions], tap.read(path), path)
  tap.ok(compare.agrees(drift) and not next(drift.open) and drift.families == #built.families,
    name .. ": the RST reads back as the corrected model of every family",
    require("drift.report").text(drift, built.tables, "", path))
  if not tap.can(name .. ": docutils accepts it", "rst2html") then return nil end
  local rendered = tap.run { "rst2html", "--report=2", "--halt=2", path }
  tap.ok(rendered.status == 0 and rendered.err == "", name .. ": docutils accepts it without a warning", rendered.err)
  return rendered.out
end
check_round_trip("tables", "spec")
tap.is(tap.run { "./build.sh", "drift", "spec/code-sequences.rst" }.status, 0, "drift on our RST exits 0")

local MANUAL = require("manuals").path("llvm-22")
local function labels(text)
  local found = {}
  for label in text:gmatch(":name: (amdgpu%-amdhsa%-memory%-model%-code%-sequences%S+)") do
    found[#found + 1] = label
  end
  return assert(found[1] and table.concat(found, " "), "no labels")
end
if tap.can("the labels are the manual's", MANUAL) then
  tap.is(labels(tap.read("spec/code-sequences.rst")), labels(tap.read(MANUAL)), "the labels are the manual's")
end

local normative, undefined, sections = tap.read("spec/tables.md"), {}, 0
local schema = require "load.schema"
for name, columns in pairs(lists.with(schema.tables, { ["sequences/FAMILY"] = schema.sequences })) do
  local section = normative:match("\n### " .. name:gsub("%p", "%%%0") .. "%.csv\n(.-)\n#")
  sections = sections + (section and 1 or 0)
  for _, column in ipairs(section and columns or {}) do
    local is_defined = (section .. normative:match("\n## Common columns\n(.-)\n#")):find("`" .. column[1] .. "`", 1,
      true)
    undefined[#undefined + 1] = not is_defined and name .. ".csv: " .. column[1] or nil
  end
end
tap.is(sections, select(2, normative:gsub("\n### %S+%.csv\n", "")), "each table that spec/tables.md defines exists")
tap.is(table.concat(undefined, "\n"), "", "and it has every column of those")

local vendor = tap.scratch("tables")
local function append(name, text)
  tap.write(vendor .. "/" .. name, tap.read(vendor .. "/" .. name) .. text .. "\n")
end
tap.run { "cp", "-r", "tables", vendor }
append("model/reasons.csv", "odd,Only if </script><b>*a* | `b` c_ [d]</b> & e::")
append("sequences/gfx90a.csv", "load,none,,local,2,wait,lgkmcnt,notgsplit & volatile | nontemporal,,odd,,")
-- A family of its own, made as spec/tables.md says: gfx12's rows under new names, and a mode and a variant.
for name in tap.run("cd tables && ls */*.csv | grep -v ^virtual").out:gmatch("%S+") do
  local text = tap.read(vendor .. "/" .. name)
  if text:find("\nisas,") or name == "model/equivalences.csv" then
    tap.write(vendor .. "/" .. name, (text:gsub("\n([^#,\n]*gfx12)%f[ ,]", "\n%1 acme")))
  end
end
append("hardware/families.csv", "acme,Acme One,,llvm-22")
append("hardware/isas.csv", "acme,acme,")
append("hardware/processors.csv", "acme1,acme,gfx1200,first,0xf0,,,1\nacme2,acme,gfx1200,,0xf1,,,")
append("hardware/modes.csv", "acme,wide,,,,,,Wide.\nacme,narrow,,,,,,Narrow.")
append("model/instruction-scopes.csv", "acme,singlethread wavefront workgroup,,\n"
  .. "acme,agent system,wide,scope:SCOPE_SYS\nacme,agent system,narrow,scope:SCOPE_DEV")
tap.write(vendor .. "/sequences/acme.csv", (tap.read("tables/sequences/gfx12.csv"):gsub("%f[%w]cu%f[%W]", "narrow")
  :gsub("\nfence,acquire,agent,", "\nfence,acquire,agent system,"):gsub(" scope:SCOPE_SE scoped", " scoped")
  :gsub("\nstore,release,workgroup,global,", "\nstore,release,workgroup,global generic,")))
append("sequences/acme.csv", "load,none,,local,2,wait,dscnt,first,,volatile-wait,,")
written = tap.run(("TABLES=%s BUILD=%s ./build.sh docs %s"):format(vendor, tap.scratch("own"), tap.scratch("vendor")))
tap.ok(written.status == 0, "TABLES=DIR writes a vendor's pages", written.err)
tap.has(tap.read(tap.scratch("vendor/families/acme.md")), "for acme1, acme2.", "with a page for its own family")
local rendered = check_round_trip(vendor, "vendor")
if tap.can("a reason stays text in RST", "rst2html") then
  tap.has(rendered, "&lt;b&gt;*a* | `b` c_ [d]&lt;/b&gt; &amp; e::", "a reason stays text in RST")
end
tap.has(tap.read(tap.scratch("vendor/families/gfx90a.md")), "\\<b\\>\\*a\\* \\| \\`b\\`", "in Markdown")
local html = tap.read(tap.scratch("own/reference.html"))
tap.ok(html:find("*a* | `b`", 1, true) and not html:find("</script><b>", 1, true), "and in HTML")

append("rules/rules.csv", "unshown,error,,,Has no example." .. (","):rep(#schema.tables.rules - 5))
written = docs(vendor, "refused")
tap.ok(written.status == 2 and not io.open(tap.scratch("refused/rules.md")),
  "a rule without examples stops the pages")
tap.ok(written.err:find("rules.csv:%d+: the rule 'unshown' has no examples; add a row to %S+/rule%-examples.csv"),
  "and the message says how to mend that", written.err)
tap.done()
