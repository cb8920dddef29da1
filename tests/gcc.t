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
  "the reproducer runs both steps")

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

local bare = wrappers.script("bare", 'case "$*" in -print-prog-name*) echo lto1 ;; *) exec gcc-12 "$@" ;; esac')
tap.has(tap.run { tap.FENCELINE, "conform", "--compiler", bare }.err, "has no GPU compiler installed",
  "a GCC with no offloading is refused")
tap.done()
