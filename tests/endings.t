-- However a run ends, it leaves no process and no file behind, and output that was lost is no success.
local tap = require "tap"
local wrappers = require "wrappers"

tap.needs("llc-22", "clang-22", "gcc-12")

local FENCELINE = tap.quote(tap.absolute(tap.FENCELINE))
local TEMPORARY, OUT = tap.absolute(tap.scratch("tmp")), tap.scratch("out")
local IDS = tap.absolute(tap.scratch("ids"))
local SIGNALS = { HUP = 1, INT = 2, KILL = 9, TERM = 15 }

local function fresh()
  assert(tap.run(("rm -rf %s %s %s && mkdir %s %s"):format(TEMPORARY, OUT, IDS, TEMPORARY, OUT)).status == 0)
end

local function files_in(folder) return tap.run { "find", folder, "-mindepth", "1", "-printf", "%P " }.out end

-- A shell line that waits for a condition, for a minute at most.
local function await(condition) return ("timeout 60 sh -c %s"):format(tap.quote(
  ("until %s; do sleep 0.02; done"):format(condition))) end

-- Interrupts --------------------------------------------------------------------------------------

-- Answers questions as the real compiler does. Given work, it makes temporary files and a child, and hangs.
local function hanging(compiler)
  return wrappers.script("hanging-" .. compiler, ([[
case "$*" in *--version* | *help* | *-print-*) exec %s "$@" ;; esac
mkdir -p "$(mktemp -d)/deeper" && mktemp >/dev/null
sleep 600 &
echo $$ $! >>%s
wait]]):format(compiler, IDS))
end

-- A shell starts a job in the background with SIGINT ignored, which env undoes.
local function interrupt(name, signal, arguments)
  fresh()
  tap.write(OUT .. "/report", "as it was")
  local result = tap.run(("TMPDIR=%s env --default-signal %s %s -o %s/report & %s; kill -%s $!; wait $!"):format(
    TEMPORARY, FENCELINE, arguments, OUT, await("test -s " .. IDS), signal))
  local is_clean = ('test -z "$(ls %s)"'):format(TEMPORARY)
  if signal == "KILL" then tap.run(await(is_clean)) end
  local left = files_in(TEMPORARY) .. files_in(OUT) .. tap.read(OUT .. "/report")
  local running = "grep -qs '^State:.[RSD]' " .. tap.read(IDS):gsub("(%d+)%s", "/proc/%1/status ")
  local children = tap.run(await("! " .. running)).status == 0 and "gone" or "running"
  tap.is(("%d, %s, %s"):format(result.status, left, children),
    ("%d, report as it was, gone"):format(128 + SIGNALS[signal]), ("SIG%s during %s"):format(signal, name))
end

for _, signal in ipairs { "INT", "TERM", "HUP", "KILL" } do
  interrupt("conform", signal, "conform -j 4 --timeout 600 --target gfx900 --compiler " .. hanging("llc-22"))
end
interrupt("conform with clang", "INT", "conform --timeout 600 --target gfx900 --compiler " .. hanging("clang-22"))
interrupt("conform with GCC", "TERM", "conform --timeout 600 --target gfx900 --compiler " .. hanging("gcc-12"))
interrupt("check --compiler", "INT",
  "check --target gfx942 tests/fixtures/publish.c --compiler " .. hanging("clang-22"))

local ONE_PROBE = "--target gfx900 --probe load_acquire_agent_global_bare_kernel_O2"
local littering = wrappers.compiler("littering", 'mktemp >/dev/null; compile "$@"')
local function conform(settings, compiler)
  fresh()
  local result = tap.run(("env %s %s conform %s --compiler %s"):format(settings, FENCELINE, ONE_PROBE, compiler))
  return result.status .. files_in(TEMPORARY), result
end
tap.is(conform("TMPDIR=" .. TEMPORARY, littering), "0", "what a compiler leaves in TMPDIR goes when the run ends")
tap.is(conform("TMPDIR=/no/such/folder", "llc-22"), "0", "a compiler that needs no TMPDIR runs without one")
local _, failed = conform("--ignore-signal=CHLD", wrappers.compiler("failing", 'compile "$@"; exit 3'))
tap.has(failed.out, "exited with status 3", "a compiler's failure is seen where SIGCHLD comes ignored")

-- Output ------------------------------------------------------------------------------------------

local sound = tap.write(tap.scratch("sound.s"), '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\nf:\n'
  .. ("global_store_dword v[0:1], v2, off\n"):rep(300) .. "s_endpgm\n")
local COMMANDS = {
  "--version", "--help", "check --help", "show gfx900 load acquire", "diff llvm-19 llvm-22 --target gfx942",
  "probes " .. ONE_PROBE, "explain " .. sound, "conform --compiler llc-22 " .. ONE_PROBE,
}
for _, format in ipairs { "text", "tap", "json", "sarif", "junit", "html" } do
  COMMANDS[#COMMANDS + 1] = ("check --format %s %s"):format(format, sound)
end

-- Descriptor 4 is a pipe whose reader has gone.
local fifo = tap.scratch("fifo")
assert(tap.run { "mkfifo", fifo }.status == 0)
local CLOSED_PIPE = ("exec 3<>%s 4>%s 3<&-; env --%%s-signal=PIPE %%%%s >&4"):format(fifo, fifo)
local SINKS = {
  { "%s >/dev/full", 2, "No space left" }, { "%s >&-", 2, "Bad file descriptor" },
  { "ulimit -f 0; %s >" .. OUT .. "/direct", 2 },
  { CLOSED_PIPE:format("ignore"), 2, "Broken pipe" }, { CLOSED_PIPE:format("default"), 141 },
}
for _, command in ipairs(COMMANDS) do
  local line, wrong = FENCELINE .. " " .. command, {}
  local usual = tap.run(line).status
  for _, sink in ipairs(SINKS) do
    local result = tap.run(sink[1]:format(line))
    local is_silent_help = command == "check --help" and result.status ~= 0
    if not is_silent_help and (result.status ~= sink[2] or not result.err:find(sink[3] or "", 1, true)) then
      wrong[#wrong + 1] = ("%s: %d %s"):format(sink[1], result.status, result.err)
    end
  end
  tap.ok(usual < 2 and #wrong == 0, command .. " fails when its output is lost", usual .. table.concat(wrong, "\n"))
end

-- With room for 512 bytes in any one file.
local function cramped(arguments)
  local result = tap.run(("ulimit -f 1; %s %s"):format(FENCELINE, arguments))
  return ("%d, %s, %s"):format(result.status, result.err:match "File too large" or result.err, files_in(OUT))
end
fresh()
tap.is(cramped(("probes --out %s --target gfx900"):format(OUT)), "2, File too large, ",
  "probes --out on a full disk leaves its folder empty")
tap.write(OUT .. "/report", "as it was")
tap.is(cramped(("explain %s -o %s/report"):format(sound, OUT)) .. tap.read(OUT .. "/report"),
  "2, File too large, report as it was", "-o on a full disk leaves the old file, and no other")
tap.done()
