-- `conform` beside the compiler alone on the very batches that it was given, and the other commands that read
-- only the tables.
local bench = require "bench"
local tap = require "tap"

local batches = tap.scratch("batches")
bench.must { "mkdir", batches }
local recorder = tap.write(tap.scratch("record"), ([[
#!/bin/sh
input=$(mktemp -p %s)
echo "llc-22 $* <$input >/dev/null 2>&1 || true" >>%s/commands
tee "$input" | llc-22 "$@"
]]):format(batches, batches))
bench.must { "chmod", "+x", recorder }
local probes = tap.fenceline_json("conform", "--compiler", recorder, "--target", "gfx942").json.summary.probes

local alone = bench.measure(("xargs -a %s/commands -d '\\n' -n 1 -P %d sh -c")
  :format(batches, tonumber(bench.must "nproc")))
local whole = bench.fenceline("conform --compiler llc-22 --target gfx942")

bench.figures("conform")
bench.figure(("llc-22 for gfx942, %s probes, by the clock"):format(bench.count(probes)), nil, "%s",
  bench.duration(whole.wall))
bench.figure("against llc alone on the same batches", "at most 1.2", "%.2f by the clock, %.2f by CPU",
  whole.wall / alone.wall, whole.cpu / alone.cpu)
for _, suite in ipairs { "address-spaces", "barriers" } do
  bench.figure(("the %s suite of clang-22 for gfx942, by the clock"):format(suite), "under 10 s", "%s",
    bench.duration(bench.fenceline("conform --suite %s --compiler clang-22 --target gfx942", suite).wall))
end

local PATTERNS = { "load_acquire_agent_global_notgsplit_bare_kernel_O2", "load_*", "*" }
local driven, written, judged, counts = { [#PATTERNS] = whole }, {}, {}, {}
for index, pattern in ipairs(PATTERNS) do
  local folder, choice = tap.scratch("probes." .. index), "--target gfx942 --probe " .. tap.quote(pattern)
  driven[index] = driven[index] or bench.fenceline("conform --compiler llc-22 %s", choice)
  written[index] = bench.measure(("%s probes --out %s %s"):format(tap.FENCELINE, folder, choice), "rm -rf " .. folder)
  tap.run { "sh", folder .. "/compile-llc.sh", "llc-22" } -- it fails on the cells that llc does not support
  judged[index] = bench.fenceline("conform -j 1 --from %s", folder)
  counts[index] = bench.count(tap.fenceline_json("conform", "--from", folder).json.summary.probes)
end

bench.scales("conform, probes, show and diff, by size")
local sizes = "probes: " .. table.concat(counts, "; ")
bench.scale("conform --compiler llc-22", sizes, table.unpack(driven))
bench.scale("probes --out DIR", sizes, table.unpack(written))
bench.scale("conform --from DIR", sizes, table.unpack(judged))
bench.scale("show", "one cell; a whole target", bench.fenceline("show gfx942 store release system global"),
  bench.fenceline("show gfx942"))
bench.scale("diff", "two targets; two editions for all targets", bench.fenceline("diff gfx90a gfx942"),
  bench.fenceline("diff llvm-13 llvm-22"))
