-- The rows that the how-to pages show, added to a copy of the tables, which is then built and installed.
-- That build is also the one on a system with no archives and no headers of LLVM.
local manuals = require "manuals"
local tap = require "tap"

tap.skip_when_sanitized()

local MANUAL = manuals.path("llvm-22")
tap.needs("llc-22", MANUAL)

local function copy_tables(name)
  assert(tap.run { "cp", "-r", "tables", tap.scratch(name) }.status == 0)
  return tap.scratch(name)
end

-- Each row goes right under the header of its file. `other_way` has the files to leave alone.
local function follow(page, tables, other_way)
  for name, row in tap.read("docs/" .. page .. ".md"):gmatch("\n    # (%S+%.csv)\n    ([^\n]*\n)") do
    local path = tables .. "/" .. name
    local head, rest = tap.read(path):match("^(.-\n[^#][^\n]*\n)(.*)")
    if not (other_way or ""):find(name, 1, true) then tap.write(path, head .. row .. rest) end
  end
  return tables
end

local function drift(tables)
  return tap.run { "env", "TABLES=" .. tables, "./build.sh", "drift", MANUAL }
end

local edited = drift(follow("change-a-sequence", copy_tables("edited"), "errata.csv corrections.csv"))
tap.ok(edited.status == 1 and edited.out:find("; 1 difference;"), "an edited sequence drifts", edited.out .. edited.err)
local TABLES = follow("change-a-sequence", copy_tables("own tables"), "sequences/gfx942.csv")
local corrected = drift(TABLES)
tap.ok(corrected.status == 0 and corrected.out:find("erratum late%-store"), "an erratum does not", corrected.out)

follow("add-a-processor", TABLES)
follow("add-a-compiler", TABLES)
local digest = tap.run(("cd %s && find . -name '*.csv' | LC_ALL=C sort | xargs cat | sha256sum")
  :format(tap.quote(TABLES))).out:match("%x+")
tap.write(TABLES .. "/modes.csv", "\239\187\191" .. tap.read(TABLES .. "/modes.csv"):gsub("\n", "\r\n"))
tap.write(TABLES .. "/~$modes.csv", "a spreadsheet's lock")

local PREFIX = tap.scratch("prefix")
local PROGRAM = PREFIX .. "/bin/fenceline"
local installed = tap.run { "env", "TABLES=" .. TABLES, "BUILD=" .. tap.scratch("build"), "CFLAGS=-O0", "LINK=shared",
  "LLVM_CONFIG=false", "./build.sh", "install", PREFIX }
assert(tap.ok(installed.status == 0, "the copy builds and installs", installed.err))

tap.has(installed.err, "the headers of LLVM", "build.sh names what it went without")
local ir = tap.write(tap.scratch("empty.ll"), "")
tap.has(tap.run { PROGRAM, "check", "--ir", ir, ir }.err, "built without the headers of LLVM", "and so does check --ir")
tap.has(tap.run { "ldd", PROGRAM }.out, "libelf.so", "LINK=shared links shared libraries")

tap.has(tap.run { PROGRAM, "--version" }.out, digest, "the digest is the copy's, however it was saved")
for _, path in ipairs { "doc/fenceline/spec/processors.md", "doc/fenceline/tables/processors.csv",
  "doc/fenceline/reference.html", "bash-completion/completions/fenceline" } do
  tap.has(tap.read(PREFIX .. "/share/" .. path), "gfx960", path .. " is the copy's")
end

local shown = tap.read("docs/add-a-processor.md"):match("\n    (on the access.-\n)\n"):gsub("\n    ", "\n")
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
tap.done()
