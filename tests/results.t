-- The results command, on a copy of the tables that lists few compilers and few probes.
local lists = require "support.lists"
local reduce = require "results.reduce"
local tap = require "tap"

tap.needs("llc-22", "gcc-12", "clang-14", "clang-22", "mlir-opt-22")

local TABLES, BUILD, BIN = tap.scratch("tables"), tap.scratch("it's a build"), tap.scratch("bin")
local LOG, RECORD, COMMITTED = tap.scratch("log"), BUILD .. "/results.json", tap.read("docs/results.md")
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

local function reproducer(page, title)
  local script = page:match("\n### " .. title:gsub("%p", "%%%0") .. ".-\n\n(    .-\n    END)\n")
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
tap.ok(partial.status == 1 and partial.calls == "" and partial.page:find("llc 22 was not tested"),
  "a compiler that was never run is not tested", partial.err)

local first = results()
tap.ok(first.status == 0, "every error is triaged and has a reproducer", first.err)
local EDITION = tap.fenceline_json("conform", "--compiler", "llc-22", "--target", "gfx900", "--probe",
  "load_acquire_agent_global_bare_kernel_O2").json.edition
tap.has(first.page, [[
| llc | verdict | gfx900 | gfx942 |
|---|---|---|---|
| [The wait after a write-back is lost](#the-wait-after-a-write-back-is-lost) | fault |  | **22** |
| *No error* |  | **22** |  |

]], "the matrix names the fault, and has the release under its target")
tap.is(row_of(first.page, "llc 22.1.8"), ("\n| llc 22.1.8 | %s | 6 | 0 | 0 | 0 |"):format(EDITION),
  "a release has its edition and its counts")

local lost_wait = reproducer(first.page, "The wait after")
tap.is(select(2, lost_wait:gsub("\n", "")), 5, "its reproducer has four lines of source")
local direct = lost_wait:gsub("^logged%-llc", "llc-22")
tap.ok(tap.run(direct).out:find("buffer_wbl2 sc0 sc1\n%s*global_store"), "which show the fault", lost_wait)
tap.ok(tap.run((direct:gsub("%-O2", "-O0"))).out:find("buffer_wbl2 sc0 sc1\n%s*s_waitcnt vmcnt%(0%)"),
  "and are compiled rightly without optimisation")

local function on_gcc(script)
  return tap.run(("cd %s && %s"):format(tap.scratch(), script)).out
end
local unordered = reproducer(first.page, "Compare-exchange")
local code = on_gcc(unordered)
tap.ok(code:find("flat_atomic_cmpswap") and not code:find("buffer_wbinvl1"),
  "a reproducer for GCC shows its fault", code)
tap.has(on_gcc((unordered:gsub("__atomic_compare_exchange_n%b()", "__atomic_exchange_n(p, value, __ATOMIC_ACQUIRE)"))),
  "buffer_wbinvl1", "which lies in the operation that the reduction kept")

local again = results()
tap.ok(again.calls == "" and again.page == first.page, "a second run compiles nothing and writes the same page")
tap.is(results("gcc-12").page, first.page, "naming one compiler keeps the other's row")
tap.run { "rm", "-r", BUILD .. "/results" }
local recorded = results("gcc-12")
tap.ok(recorded.page == first.page and recorded.calls == "" and recorded.status == 0,
  "the record alone is enough for that")
tap.run { "rm", "-r", BUILD .. "/results", RECORD }
tap.is(results().page, first.page, "a run from nothing writes the same page")

local saved = tap.read(RECORD)
tap.write(RECORD, (saved:gsub('("llc%-22":[^\n]*"edition":")[^"]*', "%1llvm-13")))
local mixed = results("gcc-12").page
tap.ok(mixed:find("\n| llvm-13 | llc 22 |\n", 1, true) and mixed:find(("\n| %s | gcc 12 |\n"):format(EDITION), 1, true),
  "a release that was not run again keeps the edition that judged it", mixed)
tap.write(RECORD, saved:sub(1, -20))
local damaged = results()
tap.ok(damaged.status == 2 and damaged.err:find("is damaged"), "a damaged record is refused", damaged.err)
tap.write(RECORD, saved)

program("logged-llc", "exit 1")
local gone = results()
tap.ok(gone.status == 1 and gone.err:find("llc%-22 was not tested again") and gone.page == first.page,
  "a compiler that can no longer be had keeps its verdicts, and fails the command", gone.err)
write_plan(RELEASES, (RUNS:gsub("gfx942", "gfx90a")))
tap.has(results("gcc-12").page, "llc 22 was not tested", "verdicts on other runs than the plan's are dropped")
write_plan(RELEASES, RUNS)

llc("22.1.9")
local upgraded = results()
tap.ok(upgraded.calls ~= "" and row_of(upgraded.page, "llc 22.1.9") ~= "", "another version is run afresh")

tap.run(("echo >>%s/fenceline"):format(tap.quote(BUILD)))
tap.has(results("gcc-12").page, "An earlier build of fenceline judged llc 22.", "rows of another build say so")

local FAULTS = TABLES .. "/compilers/compiler-faults.csv"
tap.write(FAULTS, (tap.read(FAULTS):gsub("\nlost%-writeback%-wait,[^\n]*", "")))
local untriaged = results()
tap.ok(untriaged.status == 1 and row_of(untriaged.page, "[Errors that"):find("not triaged")
  and reproducer(untriaged.page, "Errors that") == lost_wait, "an error that no row describes is shown and reduced",
  untriaged.page)

write_plan("clang,14,spaces,,,\n", "spaces,address-spaces,spirv64,hip,,number_local_attribute_*\n")
local misplaced = reproducer(results().page, "In HIP and CUDA")
tap.ok(not tap.output(misplaced):find("addrspace(3)", 1, true)
  and tap.run((misplaced:gsub("^clang%-14", "clang-22"))).out:find("addrspace(3)", 1, true),
  "a reproducer keeps the probed parameter, so a release without the fault passes it", misplaced)

write_plan("mlir-opt,22,pass,,,\n", "pass,barriers,,,,eliminate_write_write_selected_straight\n")
local pass = results()
tap.ok(pass.status == 0 and row_of(pass.page, "mlir-opt | verdict"):find("| any target |$"),
  "a run that needs no target has a column of its own", pass.err)

program("micromamba", LOGGED .. "exit 1")
write_plan("llc,98,few,,conda-forge,llvm-tools=98\nllc,99,few,<no*llc>,,\n", RUNS)
local absent = results()
tap.has(absent.calls, "a build/compilers/llc-98 --override-channels --channel conda-forge llvm-tools=98",
  "conda-forge alone is asked, for a folder under the build")
tap.ok(absent.status == 1 and not absent.page:find("No error*", 1, true) and absent.page:find("llc 98 was not tested")
  and absent.page:find("llc 99 was not tested"), "a compiler that cannot be had is not tested", absent.page)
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
local record = require "results.record"
local committed = assert(record.read(record.PATH))
tap.ok(require("results.page").text(plan, committed) == COMMITTED, "and is what the tables and the record make")
tap.is(table.concat(lists.map(plan.releases, function(release)
  return committed.releases[release.name].plan ~= record.checksum(release) and release.name or nil
end), " "), "", "whose verdicts are on the runs that the tables list")
tap.done()
