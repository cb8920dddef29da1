-- A user's edits outlive later changes to the rows and the layout, on small tables with a made-up history.
local lists = require "support.lists"
local stored = require "stored"
local tap = require "tap"

tap.skip_when_sanitized()

local replace = stored.replace
local PARTS = [[
# Parts, first match wins.
isas,part,size,note
one two,alpha,1,old
one,beta,2,
two,gamma,3,
one two,delta,4,
three,omega,9,
]]
local FIRST = {
  ["parts.csv"] = PARTS,
  ["reasons.csv"] = "# Reasons.\nreason,sentence\nfirst,One.\nsecond,Two.\n",
  ["grown.csv"] = "# Only ever added to.\nname,size\na,1\nb,2\nc,3\n",
  ["sequences/one.csv"] = "# Steps.\nstep,action,operands\n1,wait,vmcnt\n",
  ["doomed.csv"] = "# Soon gone.\nname,kind\nx,small\ny,large\n",
  ["still.csv"] = "# Never changes.\nname,size\na,1\n",
}
local checkout = stored.checkout("checkout", FIRST)

local FIXED = replace(replace(replace(PARTS, "beta,2,", "beta,20,"), "two,gamma,3,\n", "two,gamma,3,\nfour,new,7,\n"),
  "one two,delta,4,\n", "one,delta,4,\ntwo,delta,5,\n")
local SECOND = {
  ["parts.csv"] = FIXED, ["reasons.csv"] = FIRST["reasons.csv"] .. "third,Three.\n",
  ["grown.csv"] = FIRST["grown.csv"] .. "d,4\n", ["later.csv"] = "# Came later.\nname,size\np,1\nq,2\n",
}
checkout:change(SECOND, "2,add-table,later.csv,,\n")
tap.has(checkout:run("record", "--check").err, "run: ./build.sh record", "changed rows must be recorded")
tap.has(checkout:run("record").out, "recorded revision 2, of format 2", "and are")
tap.is(checkout:run("record", "--check").status, 0, "once")
SECOND = lists.with(lists.with(FIRST, SECOND), { ["format.csv"] = tap.read(checkout.top .. "/tables/format.csv") })

local count = 0
local function folder(base, texts)
  count = count + 1
  return checkout:folder("own" .. count, lists.with(base, texts))
end
local function rows_of(text) return (text:gsub("^#[^\n]*\n[^\n]*\n", "")) end
local function read(name, file) return tap.read(("%s/%s/%s"):format(checkout.top, name, file)) end
local function snapshot(name) return stored.snapshot(checkout.top .. "/" .. name) end

-- It reads the same before and after `migrate`, which a second time changes nothing.
local function gives(what, own, name, expected)
  local before, migrated = checkout:rows(own, name), checkout:run("migrate", own)
  local kept = snapshot(own)
  local again = checkout:run("migrate", own).out:find("is already in format") and snapshot(own) == kept
  tap.is(("%s%s%d %s"):format(before, checkout:rows(own, name), migrated.status, again),
    expected .. expected .. "0 true", what)
  return own
end

-- `migrate` keeps a conflict, and does not settle it.
local function conflicts(what, own, message)
  local before, migrated = checkout:rows(own, "parts.csv"), checkout:run("migrate", own)
  local after = checkout:rows(own, "parts.csv")
  tap.ok(before:find("^exit 2") and before:find(message) and migrated.status == 1 and migrated.err:find(message)
    and after:find("^exit 2") and after:find(message), what, before .. migrated.err .. after)
  return own
end

local function refused(what, own, message)
  local before, result, migrated = snapshot(own), checkout:rows(own, "parts.csv"), checkout:run("migrate", own)
  tap.ok(result:find("^exit 2") and result:find(message, 1, true) and migrated.status == 2 and snapshot(own) == before,
    what, result .. migrated.err)
  return own
end

local function old_parts(old, new) return folder(FIRST, { ["parts.csv"] = replace(PARTS, old, new) }) end
local function fixed(old, new) return rows_of(replace(FIXED, old, new)) end

local own = gives("an old copy gets every fix", folder(FIRST), "parts.csv", rows_of(FIXED))
tap.is(tap.run { "ls", checkout.top .. "/" .. own }.out, "format.csv\n", "and with no edit, nothing is left of it")
gives("two changes to one row merge by cell", old_parts("beta,2,", "beta,2,mine"), "parts.csv",
  fixed("beta,20,", "beta,20,mine"))
gives("the same change twice is no conflict", old_parts("beta,2,", "beta,20,"), "parts.csv", rows_of(FIXED))
gives("nor is the same new row", old_parts("three,", "four,new,7,\nthree,"), "parts.csv", rows_of(FIXED))
gives("a removed row stays away", old_parts("two,gamma,3,\n", ""), "parts.csv", fixed("two,gamma,3,\n", ""))
gives("an added row keeps its place, above a row that has changed", old_parts("one,beta", "own,zeta,8,\none,beta"),
  "parts.csv", fixed("one,beta", "own,zeta,8,\none,beta"))
gives("a moved row gets its fix",
  folder(FIRST, { ["parts.csv"] = replace(PARTS, "one,beta,2,\n", "") .. "one,beta,2,\n" }),
  "parts.csv", fixed("one,beta,20,\n", "") .. "one,beta,20,\n")

own = conflicts("two values for one cell are named", old_parts("beta,2,", "beta,6,"),
  "own%d+/parts.csv:%d: column 'size' was '2': you made it '6', and tables/parts.csv:4 now has '20'")
checkout:folder(own, { ["parts.csv"] = replace(read(own, "parts.csv"), "now,", "force,") })
gives("force settles it", own, "parts.csv", fixed("beta,20,", "beta,6,"))
conflicts("so is a removed row that has changed", old_parts("one,beta,2,\n", ""),
  "you removed 'one,beta,2,', and tables/parts.csv:4 now has 'one,beta,20,'")
own = conflicts("and a changed row that has been split", old_parts("delta,4,", "delta,4,mine"),
  "that row is now two: tables/parts.csv:7 and tables/parts.csv:8")
checkout:folder(own, { ["parts.csv"] = replace(read(own, "parts.csv"), "now,", "force,") })
conflicts("force does not choose between the two", own, "that row is now two")
conflicts("and a key that both added", folder(FIRST, { ["reasons.csv"] = FIRST["reasons.csv"] .. "third,Mine.\n" }),
  "you added 'third' with 'Mine.' in column 'sentence', and tables/reasons.csv:5 has it with 'Three.'")

gives("a new row can be deleted from today's copy", folder(SECOND, { ["grown.csv"] = FIRST["grown.csv"] }), "grown.csv",
  "a,1\nb,2\nc,3\n")
gives("and a fix undone", folder(SECOND, { ["parts.csv"] = replace(FIXED, "beta,20", "beta,2") }), "parts.csv",
  fixed("beta,20", "beta,2"))
gives("a later file put into an old copy is known for that",
  folder(FIRST, { ["later.csv"] = replace(SECOND["later.csv"], "q,2\n", "") }), "later.csv", "p,1\n")
gives("one edited file of today's", folder { ["parts.csv"] = replace(FIXED, "four,new,7,\n", "") }, "parts.csv",
  fixed("four,new,7,\n", ""))
gives("one of the first release", folder { ["parts.csv"] = replace(PARTS, "three,omega,9,\n", "") }, "parts.csv",
  fixed("three,omega,9,\n", ""))
gives("one without its subfolder", folder { ["One.CSV"] = FIRST["sequences/one.csv"] .. "2,wait,vscnt\n" },
  "sequences/one.csv", "1,wait,vmcnt\n2,wait,vscnt\n")
for revision, expected in ipairs { "a,1\nb,7\nc,3\nd,4\n", "a,1\nb,7\nc,3\n" } do
  own = folder { ["grown.csv"] = replace(FIRST["grown.csv"], "b,2", "b,7") }
  refused("one that could be of either is asked about", own, ("run: ./build.sh migrate %s %d"):format(own, revision))
  checkout:run("migrate", own, revision)
  gives("and the answer decides", own, "grown.csv", expected)
end

gives("a file of new rows adds them", folder { ["grown.csv"] = "size;Name\r\n8;z\r\n" }, "grown.csv",
  rows_of(SECOND["grown.csv"]) .. "z,8\n")
gives("or replaces those with their keys", folder { ["reasons.csv"] = "reason,sentence\nsecond,Mine.\nown,Own.\n" },
  "reasons.csv", "first,One.\nsecond,Mine.\nthird,Three.\nown,Own.\n")
refused("a few of our rows could mean either", folder { ["grown.csv"] = "name,size\na,1\nz,8\n" }, "few of the rows")
local function listed(rows) return folder { ["parts.csv"] = "edit,isas,part,size,note\n" .. rows } end
gives("every kind of edit", listed [[
remove,,gamma
was,three,omega,9,
now,three,omega,10,
add,own,top,0,
move,,new
above,,alpha
,own,last,5,
]], "parts.csv", "own,top,0,\nfour,new,7,\none two,alpha,1,old\none,beta,20,\none,delta,4,\ntwo,delta,5,\n"
  .. "three,omega,10,\nown,last,5,\n")
for _, case in ipairs {
  { "remove,,nothing\n", "parts.csv:2: no row of tables/parts.csv has these cells" },
  { "remove,,delta\n", "parts.csv:2: this fits 2 shipped rows" },
  { "was,,beta\nnow,one,beta,3,\n", "parts.csv:2: no shipped row is like this" },
  { "was,one,beta,20,\n", "parts.csv:2: 'was' needs a 'now'" },
  { "now,one,beta,20,\n", "parts.csv:2: 'now' needs a 'was'" },
  { "delete,one,beta,20,\n", "parts.csv:2: column 'edit' holds 'delete'" },
  { "add,one,a,1,b,c\n", "parts.csv:2: more cells than the header has" },
  { 'add,one,"a\n', "parts.csv:2: a quote is misplaced" },
} do
  refused(case[2], listed(case[1]), case[2])
end
refused("a later format", folder { ["format.csv"] = "format\n3\n" },
  "format.csv:2: these tables are of format 3, and this fenceline knows format 2 at most")
refused("a later revision", folder(SECOND, { ["format.csv"] = "format,revision\n2,9\n" }), "of revision 9")
refused("a folder with no table", folder { ["prats.csv"] = PARTS }, "prats.csv:1: no table has this name")

local EDITED = {
  ["parts.csv"] = "Our parts\n" .. replace(replace(replace(PARTS, "size,note", "size,note,ticket"), "two,gamma,3,\n",
    '"# Checked, on ""rev B"".",,\ntwo,gamma,30,,T-1\n'), "omega,9,", "omega,9,,T-2") .. "# The end.\n",
  ["sequences/own.csv"] = "# Ours.\nstep,action,operands\n1,wait,own\n",
  ["README"] = "Ours.\n", ["old/parts.csv"] = "x\n",
}
own = folder(FIRST, EDITED)
local original, said = snapshot(own), checkout:run("migrate", own).out
tap.is(snapshot(own .. ".before-migrate"), original, "migrate keeps the original")
tap.is(said, ([[
The original is in DIR.before-migrate.
DIR is now in format 2, and keeps:
  parts.csv: 1 row changed
  sequences/own.csv: a table of your own
  old/parts.csv: no table, so left as it was
]]):gsub("DIR", own), "and says what it kept")
tap.is(read(own, "parts.csv") .. read(own, "sequences/own.csv") .. read(own, "README"), [[
# Our parts
edit,isas,part,size,note,ticket
"# Checked, on ""rev B""."
was,two,gamma,3,,
now,two,gamma,30,,T-1
keep,three,omega,9,,T-2
# The end.
]] .. EDITED["sequences/own.csv"] .. "Ours.\n", "comments, notes and other files are kept")
for _, shipped in ipairs { "tables", "tables/sequences" } do
  tap.has(checkout:run("migrate", shipped).err, "these are the shipped tables", shipped .. " is not migrated")
end

-- A file in the way of one write stops the run halfway.
own = folder(FIRST, { ["parts.csv"] = EDITED["parts.csv"], ["reasons.csv"] = FIRST["reasons.csv"] .. "own,Own.\n",
  ["reasons.csv.new/x"] = "" })
local stopped = checkout:run("migrate", own)
tap.ok(stopped.status == 2 and read(own, "parts.csv"):find("\nwas,"), "a run can fail halfway", stopped.err)
tap.run { "rm", "-r", ("%s/%s/reasons.csv.new"):format(checkout.top, own) }
gives("and the folder means the same, and can be migrated again", own, "reasons.csv",
  rows_of(SECOND["reasons.csv"]) .. "own,Own.\n")

-- The next layout: a table moves, another goes, and columns are added, renamed and dropped.
local function edited(text)
  return replace(replace(text, "gamma,3,", "gamma,30,"), "three,omega,9,\n", "own,zeta,8,\n")
end
local OWN = { ["sequences/own.csv"] = EDITED["sequences/own.csv"] }
local stored_before = {
  ["a copy of format 1"] = folder(FIRST, lists.with(OWN, { ["parts.csv"] = edited(PARTS) })),
  ["a copy of format 2"] = folder(SECOND, lists.with(OWN, { ["parts.csv"] = edited(FIXED) })),
  ["one file of format 2"] = folder(OWN, { ["parts.csv"] = edited(FIXED) }),
  ["an overlay of format 2"] = folder(FIRST, lists.with(OWN, { ["parts.csv"] = edited(PARTS) })),
}
checkout:run("migrate", stored_before["an overlay of format 2"])
checkout:change {
  ["parts.csv"] = false, ["doomed.csv"] = false, ["sequences/one.csv"] = "# Steps.\nstep,does,operands\n1,wait,vmcnt\n",
  ["hardware/parts.csv"] = "# Parts.\npart,isas,bytes,mode\nalpha,one two,1,a\nbeta,one,20,a\nbeta,one,20,b\n"
    .. "gamma,two,3,c\nnew,four,70,a\ndelta,one,4,a\ndelta,two,5,a\nomega,three,9,a\n",
}
local function asks(...)
  local result = checkout:run("record", "--check")
  for _, message in ipairs { ... } do tap.has(result.status == 2 and result.err or "", message, message) end
end
asks("tables/parts.csv: this table is gone", "tables/doomed.csv: this table is gone", "3,add-table,hardware/parts.csv")
checkout:change({}, "3,move-table,parts.csv,,hardware/\n3,drop-table,doomed.csv,,see parts.csv\n")
asks("the column 'size' is gone", "the column 'note' is gone", "3,add-column,hardware/parts.csv,mode,")
checkout:change({}, "3,rename-column,hardware/parts.csv,size,bytes\n"
  .. "3,drop-column,hardware/parts.csv,note,use a comment\n"
  .. "3,add-column,hardware/parts.csv,mode,any\n3,rename-column,sequences/*.csv,action,does\n")
tap.has(checkout:run("record").out, "recorded revision 3, of format 3", "with its steps, a layout is recorded")

for _, what in ipairs(lists.sorted_keys(stored_before)) do
  own = gives(what .. " is carried to the next", stored_before[what], "hardware/parts.csv",
    "alpha,one two,1,a\nbeta,one,20,a\nbeta,one,20,b\ngamma,two,30,c\nnew,four,70,a\ndelta,one,4,a\ndelta,two,5,a\n"
    .. "zeta,own,8,any\n")
  tap.is(tap.run(("cd %s && find . -type f | sort"):format(tap.quote(checkout.top .. "/" .. own))).out
    .. checkout:rows(own, "sequences/own.csv"), "./format.csv\n./hardware/parts.csv\n./sequences/own.csv\n1,wait,own\n",
    "with its own table")
end
conflicts("an edit in a dropped column is named", old_parts("1,old", "1,mine"),
  "you changed 'old' to 'mine' in the column 'note', which is gone: use a comment")
conflicts("and one in a dropped table",
  folder(FIRST, { ["doomed.csv"] = replace(FIRST["doomed.csv"], "small", "tiny") }),
  "doomed.csv:%d: you edited 'x,tiny', but the table is gone: see parts.csv")
conflicts("and one of a row that a new column has split",
  folder(SECOND, { ["parts.csv"] = replace(FIXED, "beta,20", "beta,21") }), "that row is now two")
tap.done()
