-- The results command, on a copy of the tables that lists few compilers and few probes.
local lists = require "support.lists"
local reduce = require "results.reduce"
local tap = require "tap"

tap.needs("llc-22", "gcc-12", "clang-14", "clang-22")

local TABLES, BUILD, BIN = tap.scratch("tables"), tap.scratch("it's a build"), tap.scratch("bin")
local LOG, COMMITTED = tap.scratch("log"), tap.read("docs/results.md")
tap.run { "cp", "-r", "tables", TABLES }
tap.run { "mkdir", BUILD, BIN }
tap.run { "cp", tap.FENCELINE, BUILD }

local function program(name, body)
  tap.run { "chmod", "+x", tap.write(BIN .. "/" .. name, "#!/bin/sh\n" .. body .. "\n") }
end

local function write_plan(releases, runs)
  tap.write(TABLES .. "/compilers/compiler-releases.csv", "kind,release,plans,program,source,packages\n" .. releases)
  tap.write(TABLES .. "/compilers/compiler-runs.csv", "plan,suites,targets,languages,mode,probes\n" .. runs)
end

-- `calls` is what the stand-ins logged during this run.
local function results(...)
  tap.write(LOG, "")
  local path = ("PATH=%s/%s:%s"):format(require("lfs").currentdir(), BIN, os.getenv("PATH"))
  local result = tap.run { "env", path, "lua5.4", "gen/results.lua", TABLES, BUILD, ... }
  result.page, result.calls = tap.run { "cat", BUILD .. "/results.md" }.out, tap.read(LOG)
  return result
end

local function row_of(page, start)
  return page:match("\n| " .. start:gsub("%p", "%%%0") .. "[^\n]*") or ""
end

local function reproducer(page, number)
  local script = page:match(("### Fault %d\n.-\n\n(    .-\n    END)\n"):format(number))
  return (("\n" .. assert(script, page)):gsub("\n    ", "\n"):sub(2))
end

local LOGGED = ('echo "$*" >>%s\n'):format(tap.quote(require("lfs").currentdir() .. "/" .. LOG))
local function llc(version)
  local answer = ('[ "$1" = --version ] && exec echo LLVM version %s\n'):format(version)
  program("logged-llc", answer .. LOGGED .. 'exec llc-22 "$@"')
end

local RUNS = "few,sequences,gfx900 gfx942,,,store_release_system_global_*_kernel_O2\n"
  .. "offload,sequences,gfx900,,,cmpxchg_acquire_acquire_*_gnu_*\n"
local RELEASES = "llc,22,few,logged-llc,,\ngcc,12,offload,,,\n"
write_plan(RELEASES, RUNS)
llc("22.1.8")

local partial = results("gcc-12")
tap.ok(partial.status == 1 and partial.calls == "" and row_of(partial.page, "llc 22"):find("not tested"),
  "a compiler that was never run is not tested", partial.err)

local first = results()
tap.ok(first.status == 0, "every error is triaged and has a reproducer", first.err)
tap.has(row_of(first.page, "llc 22.1.8"), "| ok | [1](#fault-1) | 6 | 0 | 0 | 0 |",
  "the matrix has the fault on its target")
tap.has(row_of(first.page, "[1]"), "write-back is lost | fault | llc 22 | gfx942 | no |", "which is listed once")

local lost_wait = reproducer(first.page, 1)
tap.is(select(2, lost_wait:gsub("\n", "")), 5, "its reproducer has four lines of source")
local direct = lost_wait:gsub("^logged%-llc", "llc-22")
tap.ok(tap.run(direct).out:find("buffer_wbl2 sc0 sc1\n%s*global_store"), "which show the fault", lost_wait)
tap.ok(tap.run((direct:gsub("%-O2", "-O0"))).out:find("buffer_wbl2 sc0 sc1\n%s*s_waitcnt vmcnt%(0%)"),
  "and are compiled rightly without optimisation")

local function on_gcc(script)
  return tap.run(("cd %s && %s"):format(tap.scratch(), script)).out
end
local unordered = reproducer(first.page, 2)
local code = on_gcc(unordered)
tap.ok(code:find("flat_atomic_cmpswap") and not code:find("buffer_wbinvl1"),
  "a reproducer of two commands shows its fault", code)
tap.has(on_gcc((unordered:gsub("__atomic_compare_exchange_n%b()", "__atomic_exchange_n(p, value, __ATOMIC_ACQUIRE)"))),
  "buffer_wbinvl1", "which lies in the operation that the reduction kept")

local again = results()
tap.ok(again.calls == "" and again.page == first.page, "a second run compiles nothing and writes the same page")
tap.is(results("gcc-12").page, first.page, "naming one compiler keeps the other's row")
tap.run { "rm", "-r", BUILD .. "/results" }
tap.is(results().page, first.page, "a run from nothing writes the same page")

llc("22.1.9")
local upgraded = results()
tap.ok(upgraded.calls ~= "" and row_of(upgraded.page, "llc 22.1.9") ~= "", "another version is run afresh")

tap.run(("echo >>%s/fenceline"):format(tap.quote(BUILD)))
tap.has(results("gcc-12").page, "An earlier build of fenceline judged llc 22.", "rows of another build say so")

local FAULTS = TABLES .. "/compilers/compiler-faults.csv"
tap.write(FAULTS, (tap.read(FAULTS):gsub("\nlost%-writeback%-wait,[^\n]*", "")))
local untriaged = results()
tap.ok(untriaged.status == 1 and row_of(untriaged.page, "[2]"):find("not triaged")
  and reproducer(untriaged.page, 2) == lost_wait, "an error that no row describes is shown and reduced", untriaged.page)

write_plan("clang,14,spaces,,,\n", "spaces,address-spaces,spirv64,hip,,number_local_attribute_*\n")
local misplaced = reproducer(results().page, 1)
tap.ok(not tap.output(misplaced):find("addrspace(3)", 1, true)
  and tap.run((misplaced:gsub("^clang%-14", "clang-22"))).out:find("addrspace(3)", 1, true),
  "a reproducer keeps the probed parameter, so a release without the fault passes it", misplaced)

program("micromamba", LOGGED .. "exit 1")
write_plan("llc,98,few,,conda-forge,llvm-tools=98\nllc,99,few,<no*llc>,,\n", RUNS)
local absent = results()
tap.has(absent.calls, "a build/compilers/llc-98 --override-channels --channel conda-forge llvm-tools=98",
  "conda-forge alone is asked, for a folder under the build")
tap.ok(absent.status == 1 and not absent.page:find("| ok ") and #lists.filter({ "llc 98", "llc 99" }, function(name)
  return row_of(absent.page, name):find("not tested")
end) == 2, "a compiler that cannot be had is not tested", absent.page)
tap.has(absent.page, [[\<no\*llc\> is not installed]], "and the reason stays text")

local misnamed = results("llc-97")
tap.ok(misnamed.status == 2 and misnamed.err:find("there are: llc%-98 llc%-99"), "an unknown name is refused")
write_plan("llc,22,many,,,\n", RUNS)
tap.has(results().err, "compiler-releases.csv:2: 'many' is not in compiler-runs.csv", "so is an unknown plan")
tap.is(tap.read("docs/results.md"), COMMITTED, "a copy of the tables leaves the manual alone")

tap.is(reduce.source("one\npinned\nopen\nclose\nneeded\n", "name", function(line) return line == "pinned" end,
  function(text) return text:find("needed") and not text:find("open") == not text:find("close") end),
  "pinned\nneeded\n", "reduction keeps what is pinned, and drops lines that go only together")

local problems = require("support.problems").new()
local plan = require("results.plan").load("tables", problems)
tap.is(table.concat(lists.map(plan.faults, function(fault)
  local has_probes = lists.find(fault.probes, function(pattern) return not pattern:find "_program_" end)
  return has_probes and not COMMITTED:find(require("pages.markdown").text(fault.explanation),
    1, true) and fault.fault or nil
end), " "), "", "the manual's page has every fault of the table that a probe shows")
local section = require("results.libraries").section(plan.library_faults)
tap.is(COMMITTED:match("\n(## Faults in libraries\n.-)\n\n## "), section,
  "and the section that the libraries' table makes")
tap.has(first.page, section, "which a run writes too")
tap.done()
