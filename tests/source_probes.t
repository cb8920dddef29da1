-- The sequences suite through clang's front ends, and on LLVM IR through clang.
local findings = require "findings"
local tap = require "tap"
local wrappers = require "wrappers"

tap.needs("clang-14", "clang-22")

local SOURCES = "opencl-2.0,hip,openmp,c++,c"

local function conform(compiler, target, languages, pattern, ...)
  return tap.fenceline_json("conform", "--compiler", compiler, "--target", target, "--language", languages,
    "--probe", pattern, ...)
end

local function by_language(finding)
  return finding.rule .. " " .. (type(finding.language) == "string" and finding.language or "llvm-ir")
end

local function by_scope(finding)
  return finding.cell.scope
end

local function is_clean(result, least, name)
  local summary = result.json.summary
  tap.ok(result.status == 0 and summary.functions >= least and summary.unsupported == 0, name, result.out)
end

is_clean(conform("clang-22", "gfx900", SOURCES, "*loaded*"), 1500, "clang-22 maps every order and scope of every API")
is_clean(conform("clang-22", "gfx1200,gfx1250,gfx1030,gfx600", SOURCES, "[fl]*_acquire_[aw][go]*", "--edition",
  "llvm-22"), 300, "on other families and in each mode too")

local writeback = conform("clang-22", "gfx942", "llvm-ir," .. SOURCES, "store_release_system_*_notgsplit_*O2")
tap.is(findings.keys(writeback.json, "error", by_language),
  ("c, c++, hip, llvm-ir, opencl-2.0, openmp"):gsub("%S+", "writeback-not-awaited %0"),
  "the write-back fault shows in every language")
local last = writeback.json.findings[#writeback.json.findings]
tap.ok(tap.run(last.reproducer).out:find("buffer_wbl2 sc0 sc1\n%s*%a+_store"), "a source reproducer shows it",
  last.reproducer)

tap.has(tap.run { tap.FENCELINE, "probes", "--target", "gfx900", "--probe",
  "load_acquire_agent_one_as_local_opencl*bare*" }.out,
  "__opencl_atomic_load(p, memory_order_acquire, memory_scope_device)", "a probe is the language's own source")

for _, case in ipairs {
  { "opencl-2.0", "s/memory_scope_device/memory_scope_work_group/", "agent" },
  { "hip", "s/__HIP_MEMORY_SCOPE_SYSTEM/__HIP_MEMORY_SCOPE_WAVEFRONT/", "system" },
  { "c", "s/__MEMORY_SCOPE_DEVICE/__MEMORY_SCOPE_WRKGRP/", "agent" },
  { "c", 's/"cluster"/"workgroup"/', "cluster" },
  { "c++", "s/__ATOMIC_ACQUIRE/__ATOMIC_RELAXED/", "system" },
  { "openmp", "s/memory_order_acquire/memory_order_relaxed/", "system" },
} do
  local result = conform(wrappers.clang("weak", { input = case[2] }), "gfx900", case[1], "[fl]*_acquire_*bare*")
  tap.is(findings.keys(result.json, "error", by_scope), case[3],
    ("%s: caught, at that scope alone: %s"):format(case[1], case[2]))
end

local old = conform("clang-14", "gfx900", SOURCES, "*_[ar][ce][ql][ue]*_[as][gy]*loaded*")
tap.is(findings.keys(old.json, "error", function(it)
  return it.rule .. " " .. it["function"]:match("_(%w+_%w+)_%a+_loaded")
end), "missing-wait hip_hip", "clang-14 gives HIP's atomics OpenCL's scopes, which order one address space")
tap.ok(old.json.summary.unchecked == 0 and old.json.summary.unsupported > 0,
  "the builtins that it lacks are unsupported")
tap.has(old.out, "use of undeclared identifier '__MEMORY_SCOPE_DEVICE'", "in its own words")

local forced = conform("clang-22 -mcumode", "gfx1030", SOURCES, "load_acquire_workgroup*")
tap.ok(forced.json.summary.errors == 0 and forced.out:find("asked for wgp mode, the compiler emits cu", 1, true),
  "a mode that is overridden draws no false alarm", forced.out)

local unknown = tap.run { tap.FENCELINE, "conform", "--compiler", "clang-22", "--language", "cobol" }
tap.has(unknown.err, "unknown language 'cobol'", "an unknown language is refused")
tap.done()
