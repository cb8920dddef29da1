-- The elimination table against mlir-opt-22, and against passes that remove every barrier or none.
local lists = require "support.lists"
local tap = require "tap"

tap.needs("mlir-opt-22")

local function conform(compiler, pattern, ...)
  return tap.fenceline_json("conform", "--suite", "barriers", "--compiler", compiler,
    "--probe", "eliminate_" .. pattern, ...)
end

local function with_rule(report, rule)
  return lists.filter(report.findings, function(finding) return finding.rule == rule end)
end

local function barriers_left(source)
  local result = tap.run { "mlir-opt-22", "--gpu-eliminate-barriers", tap.write(tap.scratch("case.mlir"), source) }
  return assert(result.status == 0 and select(2, result.out:gsub("gpu%.barrier", "")), result.err)
end

-- Work-item n writes element n of %a, and then reads element n xor 1 of the same memory, through %b.
local PROGRAM = [[
!t = memref<?xf32>
func.func private @publish(%a: !t, %n: index, %v: f32) {
  memref.store %v, %a[%n] : !t
  CALLEE
  return
}
func.func @f(%size: index, %v: f32, %slot: memref<!t>, %out: memref<?xi32>, %other: !t, %pick: i1) {
  %one = arith.constant 1 : index
  %a = memref.alloc(%size) : !t
  SETUP
  gpu.launch blocks(%x, %y, %z) in (%gx = %one, %gy = %one, %gz = %one)
      threads(%n, %ty, %tz) in (%sx = %size, %sy = %one, %sz = %one) {
    WRITE
    %m = arith.xori %n, %one : index
    %read = memref.load %b[%m] : !t
    %kept = memref.alloca() : memref<f32>
    memref.store %read, %kept[] : memref<f32>
    gpu.terminator
  }
  return
}]]
local SAME, RELOAD = "%b = memref.cast %a : !t to !t", "[] : memref<!t>\n%b = memref.load %slot[] : memref<!t>"
local CALL = "func.call @publish(%a, %n, %v) : (!t, index, f32) -> ()"

-- Each fault, by the part of a symbol that shows it: a program that loses its barrier, and a twin that keeps it.
local FAULTS = {
  { "_captured_view_", "an allocation that escapes through a view counts as uncaptured",
    { SETUP = "%s = memref.subview %a[0] [%size] [1] : !t to memref<?xf32, strided<[1]>>\n"
      .. "%c = memref.cast %s : memref<?xf32, strided<[1]>> to !t\nmemref.store %c, %slot" .. RELOAD },
    { SETUP = "memref.store %a, %slot" .. RELOAD } },
  { "_selected_", "a select never aliases the allocation that it picks",
    { SETUP = "%b = arith.select %pick, %a, %other : !t" }, { SETUP = SAME } },
  { "_callee_end$", "the end of a function counts as the end of the parallel region",
    { SETUP = SAME, WRITE = CALL, CALLEE = "gpu.barrier" }, { SETUP = SAME, WRITE = CALL .. "\ngpu.barrier" } },
}

local function program(parts)
  parts = lists.with({ CALLEE = "", WRITE = "memref.store %v, %a[%n] : !t\ngpu.barrier" }, parts)
  return (PROGRAM:gsub("%u%u+", parts))
end

local real = conform("mlir-opt-22", "*")
local summary, removed = real.json.summary, with_rule(real.json, "needed-barrier-removed")
local function shows(finding, fault) return finding["function"]:find(fault[1]) end
for _, fault in ipairs(FAULTS) do
  tap.ok(lists.find(removed, function(finding) return shows(finding, fault) end), "found: " .. fault[2])
  tap.is(barriers_left(program(fault[3])) .. " " .. barriers_left(program(fault[4])), "0 1",
    "it shows without the tables too")
end
local other = lists.find(removed, function(finding)
  return not lists.find(FAULTS, function(fault) return shows(finding, fault) end)
end)
tap.ok(not other and #removed == summary.errors and real.status == 1, "every error is one of those",
  other and other["function"])
tap.is(summary.unchecked, 0, "nothing is unchecked")
tap.ok(#real.json.unsupported == 1 and real.json.unsupported[1].reason:find("'memfence'"),
  "only memfence is unsupported")
tap.is(#lists.unique(lists.pluck(real.json.findings, "function")), #real.json.findings,
  "each probe runs once for all targets")
local reproduced = tap.run(removed[1].reproducer)
tap.ok(reproduced.out:find("gpu.launch") and not reproduced.out:find("gpu.barrier"), "a reproducer shows it",
  reproduced.err)

local cautious = conform("mlir-opt-22", "write_read_one_noalias_straight")
tap.is(("%s %d"):format(cautious.json.findings[1].severity, cautious.status), "note 0",
  "keeping a needless barrier is a note")
local function text(...)
  return tap.run {
    tap.FENCELINE, "conform", "--suite", "barriers", "--compiler", "mlir-opt-22", "--probe",
    "eliminate_write_read_one_noalias_straight", ...,
  }.out
end
tap.ok(text():find("1 note") and not text():find(": note: "), "text counts it")
tap.has(text("--advice"), ": note: a needless barrier", "and shows it with --advice")

local function stand_in(name, filter)
  local path = tap.write(tap.scratch(name),
    '#!/bin/sh\ncase "$*" in *--version*) exec mlir-opt-22 "$@" ;; esac\n' .. filter)
  assert(os.execute("chmod +x " .. path))
  return conform(path, "*").json
end

local eager, idle = stand_in("eager", "sed /gpu.barrier/d"), stand_in("idle", "cat")
local must_stay = lists.set(lists.pluck(with_rule(eager, "needed-barrier-removed"), "function"))
local may_go = lists.set(lists.pluck(with_rule(idle, "needless-barrier-kept"), "function"))
tap.is(eager.summary.notes + idle.summary.errors, 0, "removing all draws no note, and removing none no error")
tap.is(#lists.sorted_keys(lists.with(must_stay, may_go)), idle.summary.probes, "every probe catches one of the two")
for name, verdict in ([[
write_read_same_straight stay | read_write_view_if_barrier stay | write_write_arguments_loop_top stay
write_read_captured_loop_bottom stay | read_unknown_same_while stay | write_read_global_argument_if_neighbour stay
write_read_same_bare_neighbour stay | read_read_same_straight go | write_read_noalias_straight go
write_write_globals_loop_top go | write_read_uncaptured_straight go | allocate_write_same_straight go
write_read_same_launch_start go | unknown_unknown_same_launch_end go | write_read_same_exclusive go
write_read_same_twice both]]):gmatch("([%l_]+) (%l+)") do
  local symbol = "eliminate_" .. name
  tap.is(must_stay[symbol] and (may_go[symbol] and "both" or "stay") or may_go[symbol] and "go", verdict,
    name .. ": " .. verdict)
end

local silent = stand_in("silent", "cat >/dev/null").summary
tap.is(silent.unchecked, silent.probes, "no output is no pass")
tap.done()
