-- The barrier table, and its obligations on hand-made code. Each sound case has weakened twins.
local streams = require "streams"
local tap = require "tap"

local function shown(...)
  local listed = {}
  for _, sequence in ipairs(tap.fenceline_json("show", ...).json.sequences) do
    for _, step in ipairs(sequence.steps) do listed[#listed + 1] = step.instruction end
  end
  return table.concat(listed, "; ")
end

for words, expected in ([[
gfx600 barrier both: s_waitcnt lgkmcnt(0); s_barrier
gfx900 barrier none: s_barrier
gfx900 barrier global: s_barrier
gfx942 barrier workgroup notgsplit: s_waitcnt lgkmcnt(0); s_barrier
gfx942 barrier both tgsplit: s_waitcnt vmcnt(0); s_barrier; buffer_inv sc0
gfx1030 barrier global wgp: s_waitcnt vmcnt(0); s_waitcnt_vscnt null, 0x0; s_barrier; buffer_gl0_inv
gfx1030 barrier global cu: s_waitcnt vmcnt(0); s_waitcnt_vscnt null, 0x0; s_barrier
gfx1030 barrier global cu --edition llvm-19: s_barrier
gfx1030 barrier private constant cu: s_barrier
gfx1200 Barrier LDS private wgp: s_wait_dscnt 0x0; s_barrier_signal -1; s_barrier_wait -1
gfx1250 barrier global: s_wait_storecnt 0x0; s_wait_loadcnt 0x0; s_barrier_signal -1; s_barrier_wait -1
gfx90a barrier global workgroup notgsplit: s_waitcnt lgkmcnt(0); s_barrier
]]):gmatch("([^\n:]+): ([^\n]+)") do
  tap.is(shown(table.unpack(require("support.lists").words(words))), expected, "show " .. words)
end
tap.is(#tap.fenceline_json("show", "gfx1200", "barrier").json.sequences, 8, "by default, four barriers in two modes")
local refused = tap.run { tap.FENCELINE, "show", "gfx900", "barrier", "agent" }
tap.ok(refused.status == 2 and refused.err:find("'agent' is no space"), "an unknown space is refused", refused.err)

local cases = {}

-- Each twin is a name, the rule that it draws, a text of the sound code and what replaces it.
local function sound(target, symbol, code, twins)
  local function add(name, expect, text)
    local case = { name = ("%s %s: %s"):format(target, symbol, name), target = target, expect = expect }
    case.symbol, case.code = "barrier_" .. symbol .. "_O2", text:gsub(" | ", "\n")
    cases[#cases + 1] = case
  end
  add("sound", nil, code)
  for _, twin in ipairs(twins) do
    local first, last = assert(code:find(twin[3], 1, true))
    add(twin[1], twin[2] or nil, code:sub(1, first - 1) .. twin[4] .. code:sub(last + 1))
  end
end

local WRITE, READ, LDS_WAIT = "ds_write_b32 v0, v1", "ds_read_b32 v2, v3", "s_waitcnt lgkmcnt(0)"
local STORE, LOAD = "global_store_dword v[4:5], v1, off", "global_load_dword v2, v[6:7], off"
local function code(...) return table.concat({ ... }, " | ") .. " | s_endpgm" end

sound("gfx90a", "workgroup_write_read_fences_notgsplit_kernel", code(STORE, WRITE, LDS_WAIT, "s_barrier", READ), {
  { "no wait", "missing-wait", LDS_WAIT, "s_nop 0" },
  { "a wait that leaves one", "missing-wait", "lgkmcnt(0)", "lgkmcnt(1)" },
  { "the wait after the barrier", "missing-wait", LDS_WAIT .. " | s_barrier", "s_barrier | " .. LDS_WAIT },
  { "the wait on one path", "missing-wait", LDS_WAIT, "s_cbranch_scc0 .L1 | " .. LDS_WAIT .. " | .L1:" },
  { "no barrier", "missing-barrier", "s_barrier", "s_nop 0" },
  { "the barrier on one path", "missing-barrier", "s_barrier", "s_cbranch_scc0 .L1 | s_barrier | .L1:" },
  { "the load hoisted", "missing-barrier", LDS_WAIT, READ .. " | " .. LDS_WAIT },
  { "the store sunk", "missing-barrier", "s_barrier", "s_barrier | " .. WRITE },
  { "an unfenced access may cross", false, LDS_WAIT, LOAD .. " | " .. LDS_WAIT },
  { "a scalar load may stay outstanding", false, "s_barrier", "s_load_dword s0, s[2:3], 0x0 | s_barrier" },
  { "no load to judge", "unreadable-code", READ, "s_nop 0" },
  { "a call", "unreadable-code", "s_barrier", "s_swappc_b64 s[30:31], s[4:5]" },
})
sound("gfx90a", "workgroup_loop_top_fences_notgsplit_kernel",
  code(".L0:", LDS_WAIT, "s_barrier", READ, "s_waitcnt 0", "s_barrier", WRITE, "s_cbranch_scc1 .L0"), {
    { "a store pending round the loop", "missing-wait", LDS_WAIT, "s_nop 0" },
    { "a load pending at the second barrier", "missing-wait", "s_waitcnt 0", "s_nop 0" },
    { "one barrier of two", "missing-barrier", "s_barrier", "s_nop 0" },
  })
sound("gfx90a", "none_write_read_fences_notgsplit_kernel", code(STORE, WRITE, "s_barrier", READ), {
  { "no barrier", "missing-barrier", "s_barrier", "s_nop 0" },
})
sound("gfx1030", "global_idle_fences_wgp_function",
  code("s_waitcnt 0", "s_waitcnt_vscnt null, 0", "s_barrier", "buffer_gl0_inv", LOAD), {
  { "the caller's stores pending", "missing-wait", "s_waitcnt_vscnt null, 0", "s_nop 0" },
  { "no invalidate", "missing-invalidate", "buffer_gl0_inv", "s_nop 0" },
  { "an early invalidate", "missing-invalidate", "s_barrier | buffer_gl0_inv", "buffer_gl0_inv | s_barrier" },
  { "an LDS access before the invalidate", false, "buffer_gl0_inv", READ .. " | buffer_gl0_inv" },
})

local SIGNAL, WAIT, INVALIDATE = "s_barrier_signal -1", "s_barrier_wait -1", "global_inv scope:SCOPE_SE"
sound("gfx1200", "both_write_read_split_wgp_kernel", code("global_store_b32 v[4:5], v1, off", "ds_store_b32 v0, v1",
  "s_wait_storecnt_dscnt 0x0", SIGNAL, WAIT, INVALIDATE, "global_load_b32 v2, v[6:7], off"), {
    { "LDS not awaited", "missing-wait", "s_wait_storecnt_dscnt", "s_wait_storecnt" },
    { "stores not awaited", "missing-wait", "s_wait_storecnt_dscnt", "s_wait_dscnt" },
    { "a wait between signal and wait", "missing-wait", "_dscnt 0x0 | " .. SIGNAL,
      " 0x0 | " .. SIGNAL .. " | s_wait_dscnt 0x0" },
    { "the invalidate between them", "missing-invalidate", WAIT .. " | " .. INVALIDATE, INVALIDATE .. " | " .. WAIT },
    { "too narrow an invalidate", "missing-invalidate", "SCOPE_SE", "SCOPE_CU" },
    { "no signal", "missing-barrier", SIGNAL, "s_nop 0" },
    { "no wait", "missing-barrier", WAIT, "s_nop 0" },
    { "the wait before the signal", "missing-barrier", SIGNAL .. " | " .. WAIT, WAIT .. " | " .. SIGNAL },
    { "a wider invalidate", false, "SCOPE_SE", "SCOPE_DEV" },
    { "an earlier invalidate outstanding", false, SIGNAL, INVALIDATE .. " | " .. SIGNAL },
  })
streams.run(cases)

-- The tables, edited. The edits of one call are made together.
local TABLES = tap.scratch("tables")
local function edited(edits)
  assert(tap.run(("rm -rf %s && cp -r tables %s"):format(TABLES, TABLES)).status == 0)
  for _, edit in ipairs(edits) do
    local path = TABLES .. "/" .. edit[1]
    local text, count = tap.read(path):gsub(edit[2], edit[3])
    assert(count > 0 and tap.write(path, text), edit[2])
  end
  return tap.run { "lua5.4", "gen/docs.lua", TABLES, tap.scratch("spec"), tap.scratch("build") }
end

local BROKEN = {
  { "probes/barrier-shapes.csv", "idle,barrier", "idle,if barrier", "each if and loop needs one end" },
  { "probes/barrier-shapes.csv", "loop write barrier read barrier end", "loop write barrier read end",
    "no barrier lies between" },
  { "probes/barrier-forms.csv", "{release} | rocdl", "{fence} | rocdl", "column 'text' holds {fence}" },
  { "model/barrier-instructions.csv", "gfx12 gfx125x,barrier,", "gfx12,barrier,", "must give gfx125x a barrier" },
  { "model/barrier-instructions.csv", "signal %-1", "signal m0", "must be a barrier's number" },
  { "probes/elimination.csv", "\n,,,,,stay", "\nread,read,,,,stay", "no row covers write then write" },
  { "probes/elimination.csv", "\n,,,exclusive", "\n,,,launch-end", "earlier rows decide every case of this one" },
  { "probes/elimination-flows.csv", "{before} | {barrier}\"?,", "{before},", "a flow needs a {barrier}" },
  { "probes/elimination-fences.csv", "all%-on%-global,,,global", "all-on-global,,,workgroup", "must name one space" },
}
local broken = edited(BROKEN)
for _, edit in ipairs(BROKEN) do tap.has(broken.err, edit[4], "refused: " .. edit[4]) end

local followed = edited { { "sequences/gfx942.csv", "(\nfence,acquire,workgroup[^\n]*buffer_inv) sc0", "%1 sc1" } }
tap.has(followed.status == 0 and tap.read(tap.scratch("spec/barriers.md")) or followed.err,
  "`s_barrier` | `buffer_inv sc1` |", "an edit to a fence row changes the barrier")
tap.done()
