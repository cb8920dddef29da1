-- `fenceline show`, against sequences read from the manual by eye.
local tap = require "tap"

local function steps(...)
  local sequences = tap.fenceline_json("show", ...).json.sequences
  local texts = {}
  for index, step in ipairs(sequences[1].steps) do texts[index] = step.instruction end
  return table.concat(texts, "; ")
end

for _, case in ipairs {
  { "gfx900 load acquire agent global", "buffer/global_load glc; s_waitcnt vmcnt(0); buffer_wbinvl1_vol" },
  { "gfx600 load acquire agent global", "buffer/global_load glc; s_waitcnt vmcnt(0); buffer_wbinvl1" },
  { "gfx90a fence acquire system tgsplit", "s_waitcnt vmcnt(0); buffer_invl2; buffer_wbinvl1_vol" },
  { "gfx942 atomicrmw release workgroup-one-as global", "buffer/global/flat_atomic" },
  { "GFX950:xnack- Store Relaxed System Global", "buffer/global/flat_store sc0 sc1" },
  { "gfx942 store monotonic one-as global", "buffer/global/flat_store sc0 sc1" },
  { "gfx1030 load volatile global", "buffer/global/flat_load glc dlc; s_waitcnt vmcnt(0)" },
  { "gfx1030 load nontemporal global", "buffer/global/flat_load slc" },
  { "gfx1100 load nontemporal global", "buffer/global/flat_load slc dlc" },
  { "gfx1100 fence release agent local", "s_waitcnt lgkmcnt(0)" },
  { "gfx1200 load acquire workgroup global cu", "buffer/global_load" },
  { "gfx1200 cmpxchg monotonic acquire cluster global",
    "buffer/global_atomic th:TH_ATOMIC_RETURN scope:SCOPE_DEV; s_wait_loadcnt 0x0; global_inv scope:SCOPE_DEV" },
  {
    "gfx1250 load acquire cluster global",
    "buffer/global_load scope:SCOPE_SE; s_wait_loadcnt 0x0; global_inv scope:SCOPE_SE",
  },
} do
  local words = {}
  for word in case[1]:gmatch("%S+") do words[#words + 1] = word end
  tap.is(steps(table.unpack(words)), case[2], case[1])
end

local text = tap.run(tap.FENCELINE .. " show gfx942 store release system global").out
tap.has(text, "Dirty lines are pushed out", "text gives the reason for a step")
tap.has(text, "L1 MISS_EVICT, L2 BYPASS; coherent at system scope", "and the meaning of its bits")
tap.has(text, "tables/sequences/gfx942.csv:", "and its row")
tap.has(tap.run(tap.FENCELINE .. " show gfx900 fence acquire wavefront").out, "No instruction is needed",
  "an empty sequence says so")
tap.has(tap.run(tap.FENCELINE .. " show gfx900 load acquire agent local").out, "Only one work-group",
  "an equivalence gives its reason")

for _, case in ipairs {
  { "", "needs a target" }, { "gfx999", "unknown target" }, { "gfx942 stroe", "'stroe' is unknown" },
  { "gfx942 load release", "has no cell 'load release'" }, { "gfx600 load none generic", "has no cell" },
  { "gfx942 --target gfx900", "takes no --target" },
} do
  local result = tap.run(tap.FENCELINE .. " show " .. case[1])
  tap.ok(result.status == 2 and result.out == "" and result.err:find(case[2], 1, true), "refused: " .. case[2],
    result.err)
end
for edition, expected in pairs { ["llvm-16"] = "gl1_inv outer", ["llvm-22"] = "gl0_inv inner" } do
  local shown = tap.run(tap.FENCELINE .. " show gfx1030 load acquire agent global --edition " .. edition).out
  tap.is(table.concat({ shown:match "(gl%d_inv)[^\n]*\n *The (%a+) cache goes last" }, " "), expected,
    "the last invalidate of " .. edition .. " has the reason that fits it")
end
tap.done()
