-- The elimination table against mlir-opt-22, against release 23 if it is there, and
-- against passes that remove every barrier or none.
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

local function barriers_left(compiler, source)
  local result = tap.run { compiler, "--gpu-eliminate-barriers", tap.write(tap.scratch("case.mlir"), source) }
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
func.func @f(%size: index, %v: f32, %slot: memref<!t>, %out: memref<?xi32>, %other: !t, %pick: i1,
    %shape: memref<1xindex>) {
  %one = arith.constant 1 : index
  %a = memref.alloc(%size) : !t
  SETUP
  gpu.launch blocks(%x, %y, %z) in (%gx = %one, %gy = %one, %gz = %one)
      threads(%n, %ty, %tz) in (%sx = %size, %sy = %one, %sz = %one) {
    WRITE
    %m = arith.xori %n, %one : index
    %read = memref.load READ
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
local UNTIL_22 = {
  { "_reshaped_", "a reshape never aliases its source",
    { SETUP = "%b = memref.reshape %a(%shape) : (!t, memref<1xindex>) -> !t" }, { SETUP = SAME } },
  { "_reinterpreted_", "nor does a reinterpret_cast",
    { SETUP = "%b = memref.reinterpret_cast %a to offset: [0], sizes: [%size], strides: [%size] : !t to "
      .. "memref<?xf32, strided<[?]>>", READ = "%b[%m] : memref<?xf32, strided<[?]>>" }, { SETUP = SAME } },
}

-- %a is written, a tile in workgroup memory changes hands at a barrier of its own, and a full barrier follows.
local function after_tile(clause)
  return { SETUP = SAME .. "\n%tile = memref.alloc() : memref<64xf32, #gpu.address_space<workgroup>>", WRITE = ([[
memref.store %%v, %%a[%%n] : !t
memref.store %%v, %%tile[%%n] : memref<64xf32, #gpu.address_space<workgroup>>
gpu.barrier %s
%%passed = memref.load %%tile[%%one] : memref<64xf32, #gpu.address_space<workgroup>>
%%own = memref.alloca() : memref<f32>
memref.store %%passed, %%own[] : memref<f32>
gpu.barrier]]):format(clause) }
end

local function program(parts)
  parts = lists.with({ CALLEE = "", WRITE = "memref.store %v, %a[%n] : !t\ngpu.barrier", READ = "%b[%m] : !t" }, parts)
  return (PROGRAM:gsub("%u%u+", parts))
end

-- `other_errors` is a pattern for the symbols of a fault that the caller confirms.
local function find_faults(compiler, faults, other_errors)
  local run = conform(compiler, "*")
  local removed = with_rule(run.json, "needed-barrier-removed")
  local function shows(finding, fault) return finding["function"]:find(fault[1]) end
  for _, fault in ipairs(faults) do
    tap.ok(lists.find(removed, function(finding) return shows(finding, fault) end), compiler .. ": " .. fault[2])
    tap.is(barriers_left(compiler, program(fault[3])) .. " " .. barriers_left(compiler, program(fault[4])), "0 1",
      "it shows without the tables too")
  end
  local other = lists.find(removed, function(finding)
    return not lists.find(faults, function(fault) return shows(finding, fault) end)
      and not (other_errors and finding["function"]:find(other_errors))
  end)
  tap.ok(not other and #removed == run.json.summary.errors and run.status == 1, "every error is one of those",
    other and other["function"])
  tap.is(run.json.summary.unchecked, 0, "nothing is unchecked")
  return run, removed
end

if tap.run("command -v mlir-opt-23").status == 0 then
  local NARROW = "_[gw]%l+_[ab]%l+_[ab]%l+_on_"
  local newer, lost = find_faults("mlir-opt-23", FAULTS, NARROW)
  tap.is(newer.json.summary.unsupported, 0, "release 23 takes every probe")
  tap.ok(lists.find(lost, function(finding) return finding["function"]:find(NARROW) end),
    "it takes a barrier for one space to stand in for a full one")
  local function full_barriers_left(clause)
    local source = tap.write(tap.scratch("tile.mlir"), program(after_tile(clause)))
    return select(2, tap.output({ "mlir-opt-23", "--gpu-eliminate-barriers", source }):gsub("gpu%.barrier\n", ""))
  end
  tap.is(full_barriers_left("memfence [#gpu.address_space<workgroup>]") .. " " .. full_barriers_left("memfence []"),
    "0 1", "it shows without the tables too")
else
  tap.skip("the faults of MLIR 23", "mlir-opt-23 is not installed")
end

local real, removed = find_faults("mlir-opt-22", lists.append(lists.with(FAULTS), UNTIL_22))
tap.ok(not lists.find(real.json.unsupported, function(entry) return not entry.reason:find("'memfence'") end),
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
write_read_alloca_straight stay | write_read_captured_alloca_straight stay | write_read_allocas_straight go
alloca_write_same_straight go | write_read_transposed_straight stay | write_read_transposed_other_straight go
write_read_collapsed_straight stay | write_read_byte_views_straight stay | write_read_reshaped_other_straight go
read_free_same_straight stay | write_free_allocations_straight go | free_read_arguments_straight go
free_read_same_straight none | read_free_same_loop_top none | write_free_alloca_straight none
write_read_same_straight_workgroup_on_workgroup stay | write_read_same_straight_workgroup_on_global go
write_read_same_straight_global_on_workgroup go | write_read_arguments_straight_global_on_unnamed stay
write_read_same_workgroup_before_all_on_global stay | write_read_same_workgroup_before_all_on_workgroup go
read_read_same_straight_nothing stay | write_read_same_twice both]]):gmatch("([%l_]+) (%l+)") do
  local symbol = "eliminate_" .. name
  tap.is(must_stay[symbol] and (may_go[symbol] and "both" or "stay") or may_go[symbol] and "go" or "none", verdict,
    name .. ": " .. verdict)
end

-- With its clauses cut, MLIR 22 can at least verify the probes that it cannot parse. Each space has its own types.
local whole = tap.output { tap.FENCELINE, "probes", "--suite", "barriers", "--language", "mlir", "--target", "gfx900",
  "--probe", "eliminate_write_read_*" }
tap.has(whole, "!buffer_workgroup = memref<?xf32, #gpu.address_space<workgroup>>", "a module declares each space")
tap.is(tap.run { "mlir-opt-22", tap.write(tap.scratch("whole.mlir"), (whole:gsub("memfence %b[]", ""))) }.err, "",
  "and is valid")

local silent = stand_in("silent", "cat >/dev/null").summary
tap.is(silent.unchecked, silent.probes, "no output is no pass")
tap.done()
