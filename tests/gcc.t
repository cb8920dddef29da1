-- GCC's offload compiler for amdgcn, which takes two steps and has its own calling convention.
local findings = require "findings"
local tap = require "tap"
local wrappers = require "wrappers"

tap.needs("gcc-12", "x86_64-linux-gnu-accel-amdgcn-amdhsa-gcc-12")

local function conform(compiler, ...)
  return tap.fenceline_json("conform", "--compiler", compiler, ...)
end

local function faults(report, operation)
  return findings.keys(report, "error", function(it)
    return it.cell.operation == operation and it.cell.ordering .. " " .. it.rule or nil
  end)
end

local real = conform("gcc-12", "--target", "gfx900")
tap.ok(real.status == 1 and real.json.summary.functions == real.json.summary.probes
  and real.json.summary.unchecked == 0, "every probe is judged", real.out)
tap.is(faults(real.json, "cmpxchg"), "acq_rel missing-invalidate, acq_rel missing-wait, acquire missing-invalidate, "
  .. "release missing-wait, seq_cst missing-invalidate, seq_cst missing-wait", "compare-exchange ignores its order")
tap.is(faults(real.json, "load"), "seq_cst missing-wait", "acquire and relaxed loads pass")
tap.is(findings.keys(real.json, "error", function(it)
  return it.rule == "missing-wait" and it["function"]:match("bare") or nil
end), "", "the lack of a wait at a function's entry draws no alarm")

local acquire = conform("gcc-12", "--target", "gfx900", "--probe", "load_acquire_*")
tap.ok(acquire.status == 0 and acquire.json.summary.functions == 4, "the acquire loads alone exit 0")

local folder = tap.scratch("reproduce")
local reproducer = real.json.findings[#real.json.findings].reproducer:gsub("^%S+",
  function(path) return "$OLDPWD/" .. path end)
tap.has(tap.run(("mkdir %s && cd %s && %s"):format(folder, folder, reproducer)).out, "s_sleep 101",
  "the reproducer runs the offload compiler")

-- With a frame, the prologue saves registers by flat stores that nothing waits for.
local LTO = tap.run("gcc-12 -print-prog-name=accel/amdgcn-amdhsa/lto1").out:match("%S+")
local function with_back_end(name, body)
  return wrappers.script(name, ('case "$*" in -print-prog-name*) echo %s ;; *) exec gcc-12 "$@" ;; esac'):format(
    wrappers.script(name .. "-lto1", body)))
end
local spilling = with_back_end("spilling",
  LTO .. [[ "$@" | sed 's/^\ts_sleep 100/\tflat_store_dword v[30:31], v6\n&/']])
tap.is(conform(spilling, "--target", "gfx900").json.summary.errors, real.json.summary.errors, "spills draw no alarm")
local weakened = with_back_end("weakened", LTO .. [[ "$@" | sed /buffer_wbinvl1_vol/d]])
tap.is(faults(conform(weakened, "--target", "gfx900", "--probe", "load_acquire_*").json, "load"),
  "acquire missing-invalidate", "an acquire load without its invalidate fails")

local all = conform("gcc-12", "--target", "gfx803,gfx908,gfx942", "--probe", "load_acquire_*")
tap.is(table.concat(all.json.targets, " "), "gfx803 gfx908", "gfx803 goes by GCC's name for it")
tap.has(all.json.unsupported[1].reason, "does not list gfx942", "a processor that it lacks is unsupported")

local renamed = with_back_end("renamed", ('[ "$1" = --help=target ] && exec echo gfx90a\n'
  .. '%s $(echo "$@" | sed s/gfx90a/gfx908/) | sed s/gfx908/gfx90a/'):format(LTO))
local modes = conform(renamed, "--target", "gfx90a", "--probe", "load_monotonic_*").json
tap.is(("%d %d %s"):format(modes.summary.functions, modes.summary.unsupported, modes.unsupported[1].reason),
  "4 4 the compiler cannot be asked for tgsplit mode", "a mode that GCC cannot select is not judged")

-- GCC 16's offload compiler stops unless it can write the file that this variable names.
local newer = with_back_end("newer", ('[ "$1" = --help=target ] || echo >"$GCC_OFFLOAD_OMP_REQUIRES_FILE" || exit\n'
  .. 'exec %s "$@"'):format(LTO))
tap.is(conform(newer, "--target", "gfx900").json.summary.errors, real.json.summary.errors, "a newer GCC gets that file")
local failing = conform(with_back_end("failing", ('[ "$1" = --help=target ] && exec %s "$@"\nexit 1'):format(LTO)),
  "--target", "gfx900", "--probe", "load_acquire_*")
tap.ok(failing.status == 2 and failing.json.summary.unchecked == 4, "an offload compiler that fails is no pass")

-- A container shares no file with us: here /proc and our TMPDIR are hidden, and the offload compiler is only inside.
local hidden, inside = tap.absolute(tap.scratch("hidden")), tap.absolute(tap.scratch("inside"))
tap.run { "mkdir", hidden, inside }
local entry = wrappers.script("entry", ([[
mount -t tmpfs none /proc && mount -t tmpfs none %s && mount -t tmpfs none %s && ln -s %s %s/lto1 || exit
case "$*" in -print-prog-name*) echo %s/lto1 ;; *) TMPDIR=%s exec gcc-12 "$@" ;; esac]]):format(
  tap.quote(hidden), tap.quote(inside), LTO, tap.quote(inside), tap.quote(inside), tap.quote(inside)))
local container = "unshare --map-root-user --mount " .. tap.quote(entry)
if tap.run(container .. " --version").status == 0 then
  local confined = tap.run { "env", "TMPDIR=" .. hidden, tap.FENCELINE, "conform", "--compiler", container,
    "--target", "gfx900" }
  tap.has(confined.out, ("116 probes, %d errors, 0 warnings, 0 unchecked"):format(real.json.summary.errors),
    "a GCC that shares no file with us gets the same verdicts")
else
  tap.skip("a GCC that shares no file with us", "this user cannot make a mount namespace")
end

local probes = tap.scratch("probes")
tap.output { tap.FENCELINE, "probes", "--target", "gfx900", "--language", "openmp", "--out", probes }
tap.output { "sh", probes .. "/compile-gcc.sh", "gcc-12" }
tap.is(tap.fenceline_json("conform", "--from", probes).json.summary.errors, real.json.summary.errors,
  "a folder's script finds the offload compiler")

-- No test may need GCC 16, whose offload compiler neither Debian 12 nor conda-forge has.
if tap.run("command -v gcc-16").status == 0 then
  local function on(compiler, target, operation)
    return faults(conform(compiler, "--target", target, "--probe", operation .. "_*_bare_*").json, operation)
  end
  tap.is(on("gcc-16", "gfx90a", "store"), "release missing-writeback, seq_cst missing-writeback",
    "GCC 16 writes nothing back on gfx90a")
  tap.is(on("gcc-16", "gfx942", "load"), "acquire missing-invalidate, acquire weak-cache-bits, "
    .. "monotonic weak-cache-bits, seq_cst missing-invalidate, seq_cst weak-cache-bits",
    "its scopes on gfx942 are narrow")
  local widened = wrappers.script("widened", [[gcc-16 "$@" | sed -E 's/ sc[01]$/ sc0 sc1/']])
  tap.is(on(widened, "gfx942", "load"), "", "and its loads pass once those are widened")
else
  tap.skip("the faults of GCC 16", "gcc-16 is not installed")
end

local bare = wrappers.script("bare", 'case "$*" in -print-prog-name*) echo lto1 ;; *) exec gcc-12 "$@" ;; esac')
tap.has(tap.run { tap.FENCELINE, "conform", "--compiler", bare }.err, "has no GPU compiler installed",
  "a GCC with no offloading is refused")
tap.done()
