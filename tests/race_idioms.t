-- The race rules on compiled kernels that state no size, sound and with one fault each.
local checking = require "checking"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llvm-mc-22", "clang-22")

local FIXTURE = "tests/fixtures/races/idioms.hip"
local EXPECTED = {
  race = "warning lds-race", divergent = "warning divergent-barrier", release = "warning flag-without-release",
  acquire = "warning load-without-acquire", error = "error lds-race", sound = "",
}

local function compile(target, fault, ...)
  local assembly = tap.scratch(("%s-%d.s"):format(target, fault))
  tap.output { "clang-22", "-x", "hip", "--cuda-device-only", "-nogpuinc", "-nogpulib", "--offload-arch=" .. target,
    "-O2", "-DFAULT=" .. fault, "-S", FIXTURE, "-o", assembly, ... }
  return assembly
end

-- By kernel: its verdicts, and its messages.
local function check(...)
  local verdicts, messages = {}, {}
  for _, finding in ipairs(tap.fenceline_json("check", "--only", "races", ...).json.findings) do
    local name = finding["function"]
    if finding.severity ~= "note" then
      verdicts[name] = verdicts[name] or {}
      verdicts[name][finding.severity .. " " .. finding.rule] = true
      messages[name] = (messages[name] or "") .. finding.message
    end
  end
  return function(name) return table.concat(lists.sorted_keys(verdicts[name] or {}), ", ") end, messages
end

for _, target in ipairs { "gfx90a", "gfx942", "gfx1100", "gfx1200" } do
  for fault = 0, 1 do
    local assembly = compile(target, fault)
    local in_text, in_object = check(assembly), check(checking.assemble(target, assembly))
    for name, kind in tap.read(FIXTURE):gmatch("\nKERNEL%(((%a+)[%w_]+)%)") do
      local expected = fault == 1 and EXPECTED[kind] or ""
      tap.is(in_text(name) .. " / " .. in_object(name), expected .. " / " .. expected,
        ("%s, FAULT=%d: %s"):format(target, fault, name))
    end
  end
end

local faulty = compile("gfx942", 1)
local _, messages = check(faulty)
tap.has(messages.race_transpose, "in a group of 32 by 8", "the shape is the largest that fits the tile")
tap.has(messages.race_next_tile, "in a group of 16 by 16", "or the tiles")
tap.is(check(faulty, "--group-size", "256")("race_halving"), "error lds-race", "a given size is no guess")
tap.is(check(faulty, "--group-size", "64")("race_halving"), "", "and one wave has no race")
tap.is(check(compile("gfx942", 1, "-mcode-object-version=4"))("race_halving"), EXPECTED.race,
  "the size may come from the dispatch packet")
tap.done()
