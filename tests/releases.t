-- Driving the releases that lack a back end, a pass or a piece of syntax. What they lack is unsupported.
local tap = require "tap"

tap.needs("llc-19", "llc-22", "clang-14", "clang-22")

local function declines(name, compiler, reason, ...)
  local report = tap.fenceline_json("conform", "--compiler", compiler, ...).json
  tap.ok(report.summary.unsupported == report.summary.probes and report.summary.unchecked == 0, name,
    report.findings[1] and report.findings[1].message)
  tap.has(report.unsupported[1] and report.unsupported[1].reason or "", reason, name .. ": the reason")
end

-- A compiler that says what an old release says, and then fails.
local function stand_in(name, version, message)
  local path = tap.write(tap.scratch(name), ('#!/bin/sh\n[ "$1" = --version ] && exec echo %s\necho %s >&2\nexit 1\n')
    :format(tap.quote(version), tap.quote(message)))
  assert(os.execute("chmod +x " .. path))
  return path
end

declines("an llc with no SPIR-V back end", "llc-19", "unable to get target", "--target", "spirv64")
declines("a clang with no SPIR-V back end", "clang-14", "No available targets", "--target", "spirv64")
declines("a clang that leaves SPIR-V to a missing translator", stand_in("clang", "clang version 20.1.8",
  [[clang-20: error: unable to execute command: Executable "llvm-spirv" doesn't exist!]]), "llvm-spirv",
  "--target", "spirv64")

local OLD_MLIR = "Debian LLVM version 13.0.1\n  \n  Optimized build.\n  Default target: x86_64-pc-linux-gnu"
declines("an mlir-opt that names a default target, and lacks the passes",
  stand_in("no-passes", OLD_MLIR, "mlir-opt-13: Unknown command line argument '--gpu-eliminate-barriers'."),
  "Unknown command line argument", "--suite", "barriers", "--target", "gfx900")
declines("an mlir-opt that cannot make a binary of SPIR-V", stand_in("no-binary", OLD_MLIR,
  "error: 'gpu-module-to-binary' does not refer to a registered pass or pass pipeline"), "gpu-module-to-binary",
  "--suite", "barriers", "--target", "spirv64")
declines("an mlir-opt that cannot tag a fence",
  stand_in("no-tags", OLD_MLIR, "<stdin>:9:62: error: unknown attribute `mmra_tag` in dialect `llvm`"),
  "mmra_tag", "--suite", "barriers", "--target", "gfx900", "--probe", "*_global_idle_rocdl_*")

local function spirv_errors(compiler)
  local report = tap.fenceline_json("conform", "--compiler", compiler, "--target", "spirv64",
    "--language", "llvm-ir").json
  return ("%d in %d"):format(report.summary.errors, report.summary.functions)
end
tap.is(spirv_errors("clang-22"), spirv_errors("llc-22"), "clang stands in for llc on SPIR-V too")
for _, suite in ipairs { "sequences", "barriers" } do
  local probes = { tap.FENCELINE, "probes", "--suite", suite, "--target", "gfx942", "--probe", "*_global_*kernel_O2" }
  tap.ok(not tap.output(probes):find("amdgpu-tg-split", 1, true), suite .. ": the default mode has no attribute")
  table.move({ "--mode", "tgsplit" }, 1, 2, #probes + 1, probes)
  tap.has(tap.run(probes).out, '"amdgpu-tg-split" {', suite .. ": tgsplit is also asked for as release 23 wants it")
end
tap.done()
