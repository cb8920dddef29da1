-- The rows that docs/extending.md shows, in a folder of their own, which is then built and installed.
-- That build is also the one on a system with no archives and no headers of LLVM.
local manuals = require "manuals"
local stored = require "stored"
local tap = require "tap"

tap.skip_when_sanitized()

local MANUAL = manuals.path("llvm-22")
tap.needs("llc-22", MANUAL)

local PAGE = tap.read("docs/extending.md")

-- A file that two sections show gets the rows of both. `other_way` has the files to leave out.
local function follow(heading, folder, other_way)
  local section = PAGE:match("\n## " .. heading .. "\n(.-\n)## ")
  for name, header, rows in section:gmatch("    # my%-tables/(%S+)\n    (.-\n)(.-\n)\n") do
    local earlier = io.open(folder .. "/" .. name) and tap.read(folder .. "/" .. name)
    if not (other_way or ""):find(name, 1, true) then
      stored.write(folder, { [name] = (earlier or header) .. rows:gsub("    ", "") })
    end
  end
  return folder
end

local function drift(tables)
  return tap.run { "env", "TABLES=" .. tables, "./build.sh", "drift", MANUAL, "llvm-22" }
end

local edited = drift(follow("Change a sequence", tap.scratch("edited"), "model/errata.csv model/corrections.csv"))
tap.ok(edited.status == 1 and edited.out:find("; 1 difference;"), "an edited sequence drifts", edited.out .. edited.err)
local TABLES = follow("Change a sequence", tap.scratch("own tables"), "sequences/gfx942.csv")
local corrected = drift(TABLES)
tap.ok(corrected.status == 0 and corrected.out:find("erratum late%-store"), "an erratum does not", corrected.out)

follow("Add a processor", TABLES)
follow("Add a compiler", TABLES)
for name, rows in pairs {
  compilers = "add,filer,Filer,,,,,unsupported\n", ["compiler-inputs"] = "filer,llvm-ir,amdgcn,,-mtriple={triple}\n",
  ["compiler-steps"] = "filer,assembly,{compiler} {input} -mcpu={processor} -o {file}\nfiler,assembly,cat {file}\n",
} do
  local path = ("%s/compilers/%s.csv"):format(TABLES, name)
  tap.write(path, tap.read(path) .. rows)
end
local listed = PAGE:match("\n    (edit,processor.-\n)\n"):gsub("\n    ", "\n")
local edits = drift(stored.write(tap.scratch("listed"), { ["processors.csv"] = listed }))
tap.ok(edits.status == 0, "the list of edits that is shown is taken", edits.out .. edits.err)
tap.write(TABLES .. "/~$modes.csv", "a spreadsheet's lock")

local PREFIX = tap.scratch("prefix")
local PROGRAM = PREFIX .. "/bin/fenceline"
local installed = tap.run { "env", "TABLES=" .. TABLES, "BUILD=" .. tap.scratch("build"), "CFLAGS=-O0",
  "LLVM_CONFIG=false", "./build.sh", "install", PREFIX }
assert(tap.ok(installed.status == 0, "the folder builds and installs", installed.err))

tap.has(installed.err, "the headers of LLVM", "build.sh names what it went without")
local ir = tap.write(tap.scratch("empty.ll"), "")
tap.has(tap.run { PROGRAM, "check", "--ir", ir, ir }.err, "built without the headers of LLVM", "and so does check --ir")

local DOCUMENTS = PREFIX .. "/share/doc/fenceline/"
local digest = tap.run(("cd %s && find tables -name '*.csv' | LC_ALL=C sort | xargs cat | sha256sum")
  :format(tap.quote(DOCUMENTS))).out:match("%x+")
tap.has(tap.run { PROGRAM, "--version" }.out, digest, "the digest is that of the installed tables")

local function cited_rows(program, top)
  local steps = tap.run { program, "show", "--format", "json", "gfx942", "store", "monotonic", "system", "global" }.out
  local rows = {}
  for path, line in steps:gmatch('"table_row": *"([^"]*):(%d+)"') do
    table.insert(rows, tap.run { "sed", "-n", line .. "p", top .. path }.out)
  end
  return table.concat(rows)
end
for program, top in pairs { [PROGRAM] = DOCUMENTS, [tap.scratch("build/fenceline")] = "" } do
  local cited = cited_rows(program, top)
  tap.ok(cited:find("late%-store,gfx942") and cited:find("store,monotonic,system,[^\n]*access"),
    program .. " cites the lines of the user's row and of the shipped one", cited)
end
for _, path in ipairs { "doc/fenceline/spec/processors.md", "doc/fenceline/tables/hardware/processors.csv",
  "doc/fenceline/reference.html", "bash-completion/completions/fenceline" } do
  tap.has(tap.read(PREFIX .. "/share/" .. path), "gfx960", path .. " has the new processor")
end

local shown = PAGE:match("\n    (on the access.-\n)\n"):gsub("\n    ", "\n")
local difference = tap.run { PROGRAM, "diff", "gfx950", "gfx960" }.out
tap.ok(difference:find(shown, 1, true) and difference:find(": 1 change "), "diff prints what is shown", difference)

local function conform(compiler, probes)
  return tap.run { PROGRAM, "conform", "--compiler", compiler, "--target", "gfx942", "--probe", probes }
end
tap.has(conform("llc-22", "store_monotonic_system_*").out, "(as documented until llvm-19) [missing-wait]",
  "llc-22 fails the changed sequence")

-- It takes none of llc's own arguments for the target.
local acmecc = tap.write(tap.scratch("acmecc"), [[
#!/bin/sh
case $* in
--version) exec echo "Acme GPU compiler 3.1, based on LLVM version 22" ;;
--list-gpus) exec echo gfx942 ;;
*-mcpu*) exit 1 ;;
esac
exec llc-22 $(echo "$@" | sed 's/--triple/-mtriple/; s/--gpu/-mcpu/; s/--feature/-mattr/')
]])
tap.run { "chmod", "+x", acmecc }
local driven = conform(acmecc, "load_acquire_*")
tap.ok(driven.status == 0 and driven.out:find("Acme GPU compiler"), "the new kind is driven", driven.out .. driven.err)

-- It writes only under TMPDIR, as a container that mounts that folder does.
local filer = require("wrappers").script("filer", [[
case $* in --version) echo Filer ;; *" -o $TMPDIR/"*) exec llc-22 "$@" ;; *) exit 1 ;; esac]])
local filed = conform(filer, "load_acquire_agent_global_notgsplit_*")
tap.ok(filed.status == 0 and filed.out:find(" 0 unsupported"), "two steps share a file", filed.out .. filed.err)
tap.done()
