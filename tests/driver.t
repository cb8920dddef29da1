-- Compilers that crash, hang, decline or misbehave, and the three report formats.
local tap = require "tap"
local wrappers = require "wrappers"

tap.needs("llc-22")

local PROBES, VICTIM = "load_*_global_*", "load_acquire_agent_global_bare_kernel_O2"

local function conform(compiler, ...)
  return tap.fenceline_json("conform", "--compiler", compiler, "--target", "gfx900", "--probe", PROBES, ...)
end

local function on_victim(name, action)
  return wrappers.compiler(name, ('case $ir in *"@%s("*) %s ;; esac\ncompile "$@"'):format(VICTIM, action))
end

local function check_isolated(result, rule, what)
  local summary, finding = result.json.summary, result.json.findings[1] or {}
  tap.is(("%s %s %d"):format(finding["function"], finding.rule, #result.json.findings), VICTIM .. " " .. rule .. " 1",
    what .. " is isolated to its probe")
  tap.ok(summary.unchecked == 1 and summary.functions == summary.probes - 1 and result.status == 2,
    what .. " leaves one probe unchecked and the rest judged")
  return finding
end

local function is_running(pid_file)
  return tap.run(("sleep 0.2; grep -qs '^State:.[RSD]' /proc/%d/status"):format(tap.read(pid_file))).status == 0
end

local clean = conform("llc-22")
tap.is(clean.status, 0, "conforming code exits 0")
tap.is(conform("llc-22", "-j", "1").out, conform("llc-22", "-j", "7").out, "the report is the same for any -j")
tap.is(conform("llc-22 -verify-machineinstrs").status, 0, "the command may carry arguments")
tap.is(conform("llc-22 -O2 -mcpu=gfx900 -mtriple amdgcn-amd-amdhsa").status, 0, "and those that the probes get anyway")
for _, flag in ipairs { "-O3", "-O=1", "-mtriple=amdgcn--amdpal", "--mtriple amdgcn-mesa-mesa3d", "-mcpu=gfx942" } do
  local result = tap.run { tap.FENCELINE, "conform", "--compiler", "llc-22 " .. flag, "--target", "gfx900" }
  tap.ok(result.status == 2 and result.err:find(flag .. " would be overridden", 1, true), flag .. " is refused",
    result.err)
end
tap.is(conform(wrappers.compiler("vendor llc; $x", 'compile "$@"')).status, 0, "its path is never given to a shell")

local crash = check_isolated(conform(on_victim("crash", "echo 'bad \\ #thing' >&2; kill -SEGV $$")), "compiler-crash",
  "a crash")
tap.has(crash.message, "signal 11 (Segmentation fault): bad", "the crash is described")
local pid_file = tap.scratch("pid")
check_isolated(conform(on_victim("hang", "sleep 600 & echo $! >" .. pid_file .. "; wait"), "--timeout", "1"),
  "compiler-timeout", "a hang")
tap.ok(not is_running(pid_file), "the hanging compiler's child is killed too")
check_isolated(conform(wrappers.compiler("lose", ('compile "$@" | sed s/%s/other/g'):format(VICTIM))),
  "unreadable-code",
  "a lost function")

local declined = conform(on_victim("decline", "echo 'LLVM ERROR: acquire is not supported yet' >&2; exit 1"))
tap.ok(declined.json.summary.unsupported == 1 and declined.status == 0, "a declined probe is unsupported")
tap.is(declined.json.unsupported[1].reason, "acquire is not supported yet", "with the compiler's reason")

local cannot_select = "echo 'warning: w' >&2; echo 'LLVM ERROR: Cannot select: t1' >&2; kill -ABRT $$"
tap.has(check_isolated(conform(on_victim("abort", cannot_select)), "compiler-crash", "an abort").message,
  "(Aborted): LLVM ERROR: Cannot select", "the error is quoted, not the warning before it")
check_isolated(conform(on_victim("excuse", "echo 'error: unsupported fixup' >&2; kill -SEGV $$")), "compiler-crash",
  "a crash that says unsupported")
local no_stores = wrappers.compiler("no-stores",
  ('case $ir in *"store atomic"*) %s ;; esac\ncompile "$@"'):format(cannot_select))
local lost = conform(no_stores, "--probe", "[ls]*_global_*")
tap.ok(lost.status == 2 and lost.json.summary.unchecked == 4 * 12 * 8 and lost.json.summary.unsupported == 0,
  "a crash on a whole feature leaves all its probes unchecked", lost.out)

if tap.can("a back end that dies inside clang", "clang-22") then
  local clang = wrappers.script("dying-clang", [[
case "$*" in *--version*|*--print-supported*) exec clang-22 "$@" ;; esac
ir=$(cat)
case $ir in *"@]] .. VICTIM .. [[("*) echo 'fatal error: error in backend: Cannot select: t7' >&2; exit 70 ;; esac
printf '%s\n' "$ir" | clang-22 "$@"]])
  check_isolated(conform(clang, "--language", "llvm-ir"), "compiler-crash", "a back end that dies inside clang")
  tap.has(tap.run { tap.FENCELINE, "conform", "--compiler", "clang-22 -Os" }.err, "-Os would be overridden",
    "clang's level is refused too")
end

if tap.can("a named target that went untested", "llc-16") then
  local partly = conform("llc-16", "--target", "gfx942", "--probe", "store_release_system_global_*")
  tap.ok(partly.status == 2 and partly.json.summary.functions > 0 and partly.err:find("tested on gfx942, which"),
    "a named target that went untested is status 2", partly.err)
  tap.is(conform("llc-16", "--probe", "store_release_system_global_*").status, 0, "and the other passes alone")
end

local silent = conform(wrappers.compiler("silent", "exit 0"))
tap.ok(silent.json.summary.unchecked == silent.json.summary.probes and silent.status == 2, "no output is no pass")

local forced = tap.fenceline_json("conform", "--compiler", "llc-22 -mattr=+cumode", "--target", "gfx1030", "--probe",
  PROBES)
tap.has(forced.json.unsupported[1].reason, "asked for wgp mode, the compiler emits cu",
  "a mode that is overridden is unsupported")
tap.is(forced.json.summary.errors, 0, "and draws no false alarm")

local stronger = wrappers.compiler("stronger",
  [[compile "$@" | sed -E 's/^\tglobal_load.*/s_waitcnt 0\n& slc\ns_waitcnt 0\nbuffer_wbinvl1/']])
tap.is(conform(stronger).status, 0, "stronger code passes")

local interrupted = tap.run(("timeout --preserve-status -s INT 2 %s conform --compiler %s --target gfx900 --probe %s")
  :format(
  tap.FENCELINE, tap.scratch("hang"), VICTIM))
tap.ok(interrupted.status == 130 and not is_running(pid_file), "an interrupt leaves no child behind")

local faulty = wrappers.compiler("faulty", [[compile "$@" | sed '/buffer_wbinvl1_vol/d']])
local function report(compiler, ...)
  return tap.run { tap.FENCELINE, "conform", "--compiler", compiler, "--target", "gfx900", "--probe", PROBES, ... }
end
local text = report(faulty)
tap.is(select(2, text.out:gsub(": error: ", "")), 1, "text gives one finding for one cause")
tap.has(text.out, "  + buffer_wbinvl1_vol\n", "with the missing instruction in place")
tap.has(text.out, "96 times on gfx900: load acquire|seq_cst system|agent|cluster global", "and its reach")
tap.is(text.err, "", "there is no progress line off a terminal")
local terminal = tap.run { "script", "-qec",
  ("%s conform --compiler llc-22 --target gfx900 --probe '%s'"):format(tap.FENCELINE, PROBES), "/dev/null" }
tap.ok(terminal.out:find("gfx900: %d+ of %d+ probes"), "there is one on a terminal", terminal.out)

local function proved(compiler)
  report(compiler, "--format", "tap", "-o", tap.scratch("report.tap"))
  return tap.run { "prove", "--exec", "cat", tap.scratch("report.tap") }.out
end
tap.has(proved("llc-22"), "Result: PASS", "prove accepts the TAP of a good compiler")
tap.has(proved(faulty), "Failed: 96)", "and counts the probes of a faulty one")
tap.has(proved(tap.scratch("crash")), "Failed: 1)", "a crash message stays a comment")

for _, case in ipairs {
  { { "--compiler", "no-such-compiler" }, "could not be started: No such file" },
  { { "--compiler", "cat" }, "not a kind of compiler" },
  { { "--compiler", "'llc-22" }, "--compiler" },
  { {}, "needs --compiler" },
  { { "--compiler", "llc-22", "--target", "gfx999" }, "unknown target 'gfx999'" },
  { { "--compiler", "llc-22", "--target", "gfx900", "--mode", "cu" }, "unknown gfx900 mode 'cu'" },
  { { "--compiler", "llc-22", "--probe", "nothing" }, "no probe matches" },
  { { "--compiler", "llc-22", "-j", "0" }, "-j takes a whole number" },
  { { "--compiler", "llc-22", "--format", "yaml" }, "unknown format 'yaml'" },
  { { "--compiler", "llc-22", "-o", "/no/such/folder/report" }, "/no/such/folder/report: cannot be written" },
  { { "--compiler", "llc-22", "--target", "gfx900", "--probe", VICTIM, "-o", "/dev/full" }, "No space left" },
} do
  local result = tap.run { tap.FENCELINE, "conform", table.unpack(case[1]) }
  tap.ok(result.status == 2 and result.err:find(case[2], 1, true), "refused: " .. case[2], result.err)
end
tap.done()
