-- An edited copy of the tables of 0.1.0 opens in today's release, with its edits and every later change.
local Problems = require "support.problems"
local lists = require "support.lists"
local overlay = require "overlay.overlay"
local sheet = require "load.sheet"
local sources = require "support.sources"
local stored = require "stored"
local tables = require "load.tables"
local tap = require "tap"

tap.skip_when_sanitized()

local recorded = tap.run { "lua5.4", "gen/record.lua", "--check" }
tap.ok(recorded.status == 0, "the tables are recorded, and layout.csv explains their layout", recorded.err)

local function first_release(name)
  local folder = stored.write(tap.scratch(name), {})
  assert(tap.run { "tar", "-xzf", "gen/overlay/history/1.tar.gz", "-C", folder }.status == 0)
  return folder
end

local function joined(texts)
  return table.concat(lists.map(lists.sorted_keys(texts), function(name) return texts[name] end))
end

local SHIPPED, OWN = sources.read("tables"), first_release("my tables")
tap.has(tap.run { "sha256sum", tap.write(tap.scratch("joined"), joined(sources.read(OWN))) }.out,
  "8b25760d08a66862c585e09e6950d7b9177619bd627b824a401edd19e2794ecf", "revision 1 has the digest that 0.1.0 prints")

local saved = first_release("saved")
for name, text in pairs(sources.read(saved)) do
  tap.write(saved .. "/" .. name, "\239\187\191" .. text:gsub(",yes,", ",TRUE,"):gsub("\n", "\r\n\r\n"))
end
tap.ok(joined(overlay.read(saved):texts()) == joined(SHIPPED), "a copy that was only saved again gives today's tables")

local function edit(name, old, new)
  tap.write(OWN .. "/" .. name, stored.replace(tap.read(OWN .. "/" .. name), old, new))
end
local STORE = "store,monotonic,agent,global generic,1,access,buffer/global/flat_store "
edit("processors.csv", "\ngfx1010,", "\n# Our part.\ngfx960,gfx942,gfx950,gfx942,0xf0,llvm-22,,\ngfx1010,")
edit("processors.csv", "gfx601,gfx6,gfx600,gfx6,0x21,,,\n", "")
edit("sequences/gfx942.csv", STORE .. "sc1", STORE .. "sc0 sc1")
edit("compilers.csv", "\nnvcc,", "\nacme,Acme GPU compiler,,,,,unsupported\nnvcc,")
edit("rules.csv", "An operation that the sequence waits for", "Something that we wait for")
stored.write(OWN, { ["sequences/acme.csv"] = tap.read(OWN .. "/sequences/gfx12.csv"), ["NOTES.txt"] = "Ours.\n" })

local function line_at(place)
  local path, number = place:match("^(.*):(%d+)$")
  return tap.run { "sed", "-n", number .. "p", path }.out
end

local function check(when, folder)
  local problems = Problems.new()
  local loaded = tables.load(folder, problems)
  local processors, steps = loaded.by_key.processors, tables.load_sequences(loaded, "gfx942", problems)
  local own = tables.load_sequences(loaded, "acme", problems)
  tap.ok(not problems.messages[1] and #own > 100, when .. ", it loads", problems.messages[1])
  tap.ok(processors.gfx960.index + 1 == processors.gfx1010.index and loaded.compilers[1].compiler == "acme"
    and not processors.gfx601 and loaded.by_key.rules["missing-wait"].meaning:find("^Something"), "with each edit")
  local changed = lists.filter(steps, function(row) return not row.source:find("^tables/") end)
  tap.ok(#changed == 1 and line_at(changed[1].source):find(STORE .. "sc0 sc1", 1, true)
    and line_at(processors.gfx960.source):find("gfx960,") and line_at(own[1].source):find("^load,none"),
    "an edited row cites the user's file")
  tap.ok(processors.gfx1010.source:find("^tables/") and line_at(processors.gfx1010.source):find("^gfx1010,"),
    "and any other the shipped one")
  local texts = overlay.open(folder):texts()
  local merged = tap.scratch("merged " .. when)
  stored.write(merged, texts)
  tap.is(tap.run(("diff -r tables %s | grep -c '^[<>]'"):format(tap.quote(merged))).out, "7\n",
    "nothing else differs from today's tables")
  return joined(texts)
end

local before, original = check("unmigrated", OWN), stored.snapshot(OWN)
local migrated = tap.run { "./build.sh", "migrate", OWN }
tap.ok(migrated.status == 0 and migrated.out:find("processors.csv: 1 row added, 1 row removed\n", 1, true),
  "migrate says what it kept", migrated.out .. migrated.err)
tap.ok(stored.snapshot(OWN .. ".before-migrate") == original, "and keeps the original")
tap.ok(#sources.names(OWN) == 6 and tap.read(OWN .. "/NOTES.txt") == "Ours.\n"
  and stored.snapshot(OWN):find("\n# Our part.\nadd,gfx960,", 1, true), "only the user's own is left")
tap.ok(check("migrated", OWN .. "/.") == before, "and it means the same")

local flat = stored.write(tap.scratch("flat"),
  { ["format.csv"] = "format\n1\n", ["reasons.csv"] = "reason,sentence\nown,Own.\n" })
local is_laid = overlay.read(flat):texts()["model/reasons.csv"] == SHIPPED["model/reasons.csv"] .. "own,Own.\n"
tap.ok(is_laid and tap.run { "./build.sh", "migrate", flat }.status == 0
  and table.concat(sources.names(flat), " ") == "format.csv model/reasons.csv", "a flat name leads to its folder")

local keyed = stored.write(tap.scratch("keyed"), { ["model/reasons.csv"] = "reason,sentence\nin-order,Own.\n" })
tap.is(select(2, overlay.read(keyed):texts()["model/reasons.csv"]:gsub("\nin%-order,", "")), 1,
  "and a table in a folder has its key")

-- As `import` and `encodings` write.
local written, GFX942 = stored.write(tap.scratch("written"), {}), "sequences/gfx942.csv"
sheet.write(written, "sequences/gfx90a.csv", SHIPPED["sequences/gfx90a.csv"])
sheet.write(written, GFX942, stored.replace(SHIPPED[GFX942], STORE .. "sc1", STORE .. "sc0"))
tap.ok(#sources.names(written) == 1 and select(2, tap.read(written .. "/" .. GFX942):gsub("\n", "")) == 3
  and overlay.read(written):texts()[GFX942]:find(STORE .. "sc0,", 1, true),
  "a command that writes whole tables leaves an overlay only the differences")

for _, command in ipairs { "docs " .. tap.scratch("spec"), "import" } do
  local result = tap.run(("TABLES=%s ./build.sh %s"):format(tap.scratch("absent"), command))
  tap.ok(result.status == 2 and result.err:find("absent: is no folder"), "a missing folder is no empty one", result.err)
end
tap.done()
