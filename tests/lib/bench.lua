-- Timing for the benchmarks, through hyperfine.
local tap = require "tap"

local bench = {}

function bench.must(command)
  local result = tap.run(command)
  assert(result.status == 0, result.err)
  return result.out
end

-- Mean seconds of CPU and median seconds on the clock. The command is split into words but sees no shell.
function bench.time(command, runs, prepare)
  local export = tap.scratch("time.json")
  bench.must {
    "hyperfine", "--shell=none", "--ignore-failure", "--runs", runs, "--warmup", runs > 1 and 1 or 0,
    "--prepare", prepare or "true", "--export-json", export, command,
  }
  local result = require("cjson").decode(tap.read(export)).results[1]
  return { cpu = result.user + result.system, wall = result.median }
end

function bench.figure(name, goal, format, ...)
  print(("  %-52s %-34s %s"):format(name, format:format(...), goal and "goal: " .. goal or ""))
  io.stdout:flush()
end

-- The paths of every `stride`th code object of a library, cut out into files.
function bench.code_objects(library, stride)
  local file <close> = assert(io.open(library, "rb"))
  local paths, count = {}, 0
  for offset in bench.must { tap.BUILD .. "/harness/containers", library }:gmatch("object\t[^\t]*\t%a+\t(%d+)") do
    count = count + 1
    if count % stride == 0 then
      file:seek("set", tonumber(offset))
      local headers_at, header_size, header_count = ("<I8xxxxxxxxxxI2I2"):unpack(file:read(64), 41)
      file:seek("set", tonumber(offset))
      paths[#paths + 1] = tap.write(tap.scratch(count .. ".o"), file:read(headers_at + header_size * header_count))
    end
  end
  return paths
end

bench.ROCSPARSE = bench.must("dpkg -L librocsparse0 | grep 'librocsparse.so.0$'"):match("[^\n]+")

return bench
