-- The register rules reach a verdict on huge and tangled kernels. Work that grew with the square of the size would
-- not end here. SCALE=10 runs them at ten times the size.
local tap = require "tap"

local SCALE = tonumber(os.getenv("SCALE") or 1)

local function load(number) return ("global_load_dword v%d, v[254:255], off\n"):format(number) end

local function repeated(count, piece)
  local parts = {}
  for index = 1, math.floor(count) do parts[index] = piece(index) end
  return table.concat(parts)
end

local function errors(name, code, expected)
  local path = tap.write(tap.scratch(name:gsub("%W", "_") .. ".s"), code .. "s_endpgm\n")
  local summary = tap.fenceline_json("check", "--target", "gfx942", path).json.summary
  tap.is(("%d errors, %d unchecked"):format(summary.errors, summary.unchecked),
    ("%d errors, 0 unchecked"):format(expected),
    ("%s, %d instructions"):format(name, summary.instructions))
end

local USE = "v_mov_b32 v253, v0\n"
errors("a million instructions", repeated(200000 * SCALE, function(index)
  return ("%ss_cbranch_execz .L%d\n%s.L%d:\ns_waitcnt vmcnt(1)\nv_mov_b32 v253, v%d\n")
    :format(load(index % 2), index, load(2), index, (index + 1) % 2)
end) .. USE, 1)

local depth = 20000 * SCALE
local function loop_head(index) return (".L%d:\n%s"):format(index, index == 1 and USE or "s_nop 0\n") end
errors("nested loops", repeated(depth, loop_head)
  .. load(0) .. repeated(depth, function(index)
    return ("s_cbranch_scc0 .L%d\ns_cbranch_vccz .Lover%d\n%s.Lover%d:\n"):format(depth + 1 - index, index,
      load(1 + index % 40), index)
  end), 1)

errors("blocks laid out backwards", (".Lend:\ns_branch .L%d\n.L0:\n%ss_endpgm\n"):format(depth, USE)
  .. repeated(depth, function(index)
    return (".L%d:\n%ss_branch .L%d\n"):format(index, index == depth and load(0) or "s_nop 0\n", index - 1)
  end), 1)

errors("every register in flight across many branches", repeated(depth, function(index)
  return ("s_cbranch_scc0 .L%d\n%s.L%d:\n"):format(index, load(index % 250), index)
end) .. USE, 1)

errors("a fault in every line", repeated(depth, function() return load(0) .. USE end), depth)
tap.done()
