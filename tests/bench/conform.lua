-- `conform` beside the compiler alone on the very batches that it was given.
local bench = require "bench"
local tap = require "tap"

local batches = tap.scratch("batches")
bench.must { "mkdir", batches }
local recorder = tap.write(tap.scratch("record"), ([[
#!/bin/sh
input=$(mktemp -p %s)
echo "llc-22 $* <$input >/dev/null 2>&1" >>%s/commands
tee "$input" | llc-22 "$@"
]]):format(batches, batches))
bench.must { "chmod", "+x", recorder }
local probes = tap.fenceline_json("conform", "--compiler", recorder, "--target", "gfx942").json.summary.probes

local alone = bench.time(("xargs -a %s/commands -d '\\n' -n 1 -P %d sh -c")
  :format(batches, tonumber(bench.must "nproc")), 1)
local ours = bench.time(tap.FENCELINE .. " conform --compiler llc-22 --target gfx942", 1)
bench.figure(("conform for gfx942, %d probes"):format(probes), nil, "%.1f s; llc alone %.1f s", ours.wall, alone.wall)
bench.figure("against the compiler's own time", "at most 1.2", "%.2f by the clock, %.2f by CPU", ours.wall / alone.wall,
  ours.cpu / alone.cpu)

local spaces = bench.time(tap.FENCELINE .. " conform --suite address-spaces --compiler clang-22 --target gfx942", 1)
bench.figure("the address-spaces suite for gfx942", "under 10 s", "%.1f s", spaces.wall)
