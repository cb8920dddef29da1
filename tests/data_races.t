-- The race rules on twins, as text and as objects; on Triton's kernels; and against every interleaving.
local interleavings = require "interleavings"
local kernels = require "lds_kernels"
local lists = require "support.lists"
local programs = require "lds_programs"
local tap = require "tap"

tap.needs("llvm-mc-22")

local RULES = { ["lds-race"] = true, ["global-race"] = true, ["races-not-analysed"] = true }

local function races(...)
  local found = setmetatable({}, { __index = function() return {} end })
  for _, finding in ipairs(tap.fenceline_json("check", ...).json.findings) do
    local index = tonumber(finding["function"]:match("^k(%d+)$")) or finding["function"]
    found[index] = lists.append(found[index], { RULES[finding.rule] and finding or nil })
  end
  return found
end

-- v1 is the thread's own slot, and v2 the slot of a thread in another wave. s[8:9] and s[10:11] are arguments.
local START = "s_load_dwordx4 s[8:11], s[0:1], 0; v_lshlrev_b32 v1, 2, v0; v_xor_b32 v2, 0x3fc, v1; "
  .. "v_mov_b32 v8, 0x800; global_load_dword v5, v[6:7], off; s_waitcnt 0; "
local FINISH = "; s_waitcnt 0; global_store_dword v[6:7], v3, off; s_endpgm"
local WRITE, READ = "ds_write_b32 v1, v0; s_waitcnt 0; ", "ds_read_b32 v3, v2; s_waitcnt 0; "
local ADD = "ds_read_b32 v4, v2; s_waitcnt 0; v_add_f32 v3, v3, v4; "
local AGAIN = "s_sub_u32 s8, s8, 1; s_cbranch_scc0 @top"
local FIRST_WAVE = "v_readfirstlane_b32 s12, v0; s_cmp_eq_u32 s12, 0; "
local SET_FLAG = "v_mov_b32 v9, 1; ds_write_b32 v8, v9; "
local POLL = "@poll:; ds_read_b32 v9, v8; s_waitcnt 0; v_cmp_eq_u32 vcc, 0, v9; s_cbranch_vccnz @poll; "
local STORE, LOAD = "global_store_dword v1, v0, s[8:9]; s_waitcnt 0; ", "global_load_dword v3, v2, s[8:9]"
local SIGNAL, WAIT = "s_barrier_signal -1; ", "s_barrier_wait -1; "
local NEIGHBOUR = "v_xor_b32 v2, 0x80, v1; " .. WRITE .. READ
local ERROR, NOTE = "error lds-race", "note lds-race"

local function arms(test, first, second)
  return test .. "s_cbranch_scc0 @else; " .. first .. "s_branch @end; @else:; " .. second .. "@end:"
end

local function tile(offset) -- of the group, through a vector address
  return ("v_lshl_add_u32 v10, s2, 10, %s; v_add_co_u32 v10, vcc, s8, v10; v_mov_b32 v11, s9; "):format(offset)
end

-- Each has a name, its code, the verdict, and a part of the message.
local CASES = {
  gfx942 = {
    { "a read after a write", WRITE .. READ, ERROR, "thread 255 reads byte 0 of LDS here and thread 0 writes it at" },
    { "with a barrier", WRITE .. "s_barrier; " .. READ, "" },
    { "in a group of one wave", "v_xor_b32 v2, 0xfc, v1; " .. WRITE .. READ, "", threads = 64 },
    { "within a wave of 64", NEIGHBOUR, "" },
    { "a write after a read", READ .. WRITE, ERROR, "a barrier before this access" },
    { "two reads need one barrier", WRITE .. READ .. ADD, ERROR },
    { "the next trip", "@top:; " .. WRITE .. "s_barrier; " .. ADD .. AGAIN, ERROR, "at the end of the loop" },
    { "with both barriers", "@top:; " .. WRITE .. "s_barrier; " .. ADD .. "s_barrier; " .. AGAIN, "" },
    { "with two buffers", "@top:; " .. WRITE .. "s_barrier; " .. ADD
      .. "v_xor_b32 v1, 0x400, v1; v_xor_b32 v2, 0x400, v2; "
      .. AGAIN, "" },
    { "the first trip of a moving read", WRITE .. "@top:; " .. ADD .. "v_add_u32 v2, 0x400, v2; " .. AGAIN, ERROR },
    { "arms that all waves choose alike", arms("s_cmp_eq_u32 s8, 0; ", WRITE, READ), "" },
    { "arms for different waves", arms(FIRST_WAVE, WRITE, READ), ERROR, "different code" },
    { "arms that meet at a barrier", arms(FIRST_WAVE, WRITE .. "s_barrier; ", "s_barrier; " .. READ), "" },
    { "one test twice", arms("s_cmp_eq_u32 s8, 0; ", WRITE, "") .. "; s_cmp_eq_u32 s8, 0; s_cbranch_scc1 @out; " .. READ
      .. "@out:", "" },
    { "two tests", arms("s_cmp_eq_u32 s8, 0; ", WRITE, "") .. "; s_cmp_eq_u32 s9, 0; s_cbranch_scc1 @out; " .. READ
      .. "@out:", ERROR },
    { "behind a bounds check", "v_cmp_gt_u32 vcc, s8, v0; s_and_b64 exec, exec, vcc; " .. WRITE .. READ,
      "warning lds-race", "bounds checks" },
    { "behind a test of data", "v_cmp_eq_u32 vcc, 0, v5; s_and_b64 exec, exec, vcc; " .. WRITE .. READ, NOTE },
    { "atomics", "ds_add_u32 v8, v0; ds_max_u32 v8, v0", "" },
    { "an atomic and a read", "ds_add_u32 v8, v0; ds_read_b32 v3, v8", ERROR },
    { "stores of one value", "v_mov_b32 v4, s8; ds_write_b32 v8, v4", "" },
    { "stores of the ids", "ds_write_b32 v8, v0", ERROR, "one thread alone" },
    { "stores of data", "ds_write_b32 v8, v5; ds_read_b32 v3, v8", NOTE, "one value" },
    { "a scatter", "ds_write_b32 v5, v0", NOTE, "comes from data" },
    { "a read that nothing uses", WRITE .. "ds_read_b32 v4, v2", NOTE, "nothing uses" },
    { "a read ahead on the last trip",
      "@top:; s_barrier; v_add_f32 v3, v3, v4; ds_read_b32 v4, v2; s_waitcnt 0; " .. AGAIN
      .. "; " .. WRITE, NOTE, "nothing uses" },
    { "a flag", arms(FIRST_WAVE, WRITE .. SET_FLAG, POLL .. READ), NOTE },
    { "a read before the poll", arms(FIRST_WAVE, WRITE .. SET_FLAG, READ .. POLL), ERROR },
    { "an unknown shape", WRITE .. READ, NOTE, dimensions = 2 },
    { "a pair that lacks a wait too", "v_readfirstlane_b32 s12, v1; s_mov_b32 m0, s12; s_nop 0; "
      .. "global_load_lds_dword v[6:7], off; v_xor_b32 v2, 4, v1; v_add_u32 v2, 4, v2; ds_read_b32 v3, v2", "" },
    { "a global tile", STORE .. LOAD, "error global-race", "byte 0 of a global array" },
    { "with a barrier", STORE .. "s_barrier; " .. LOAD, "" },
    { "through another pointer", STORE .. LOAD:gsub("8:9", "10:11"), "" },
    { "the group's own tile", tile "v1" .. "global_store_dword v[10:11], v0, off; s_waitcnt 0; " .. tile "v2"
      .. "global_load_dword v3, v[10:11], off", "error global-race" },
    { "in place", tile "v1"
      .. "global_load_dword v3, v[10:11], off; s_waitcnt 0; global_store_dword v[10:11], v3, off", "" },
    { "a sum in one word", "s_load_dword s12, s[8:9], 0x800; s_waitcnt 0; v_add_f32 v3, s12, v5; "
      .. "global_store_dword v8, v3, s[8:9]", "error global-race" },
    { "a global scatter", "global_store_dword v5, v0, s[8:9]", "note global-race" },
  },
  gfx1200 = {
    { "64 lanes on a wave of 32", NEIGHBOUR, ERROR, "a wave has 32 lanes" },
    { "a split barrier", WRITE .. SIGNAL .. WAIT .. READ, "" },
    { "a write in its gap", SIGNAL .. WRITE .. WAIT .. READ, ERROR, "follows a barrier's signal" },
    { "a read in its gap", WRITE .. SIGNAL .. READ .. WAIT, ERROR, "precedes a barrier's wait" },
  },
}

local function verdict(findings)
  local words = lists.map(findings, function(finding) return finding.severity .. " " .. finding.rule end)
  return table.concat(lists.sorted_keys(lists.set(words)), ", "), #lists.filter(words,
    function(word) return word == ERROR end)
end

for _, target in ipairs(lists.sorted_keys(CASES)) do
  local cases = CASES[target]
  for _, case in ipairs(cases) do
    case.lines = {}
    for line in (START .. case[2] .. FINISH):gmatch("[^; ][^;]*") do table.insert(case.lines, line) end
  end
  local text, object = kernels.write(tap.scratch("twins.s"), target, cases), tap.scratch("twins.o")
  local assembled = tap.run { "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=" .. target, "-filetype=obj",
    text, "-o", object }
  assert(assembled.status == 0, assembled.err)
  local in_text, in_object = races(text), races(object)
  for index, case in ipairs(cases) do
    local found, errors = verdict(in_text[index])
    tap.is(found .. " | " .. verdict(in_object[index]) .. " | " .. math.max(errors, 1), case[3] .. " | "
      .. case[3] .. " | 1",
      target .. ": " .. case[1])
    if case[4] then tap.has(table.concat(lists.pluck(in_text[index], "message")), case[4],
      "and its message says so") end
  end
end

local scatter = kernels.write(tap.scratch("scatter.s"), "gfx942",
  { { lines = { "global_load_dword v5, v[6:7], off", "s_waitcnt 0", "ds_write_b32 v5, v0", "s_endpgm" } } })
local plain = tap.run { tap.FENCELINE, "check", scatter }
tap.ok(plain.status == 0 and plain.out:find("0 warnings, 1 note") and not plain.out:find("note:"),
  "a scatter passes, and the summary counts its note", plain.out)
tap.is(tap.fenceline_json("check", scatter).json.summary.notes, 1, "as does the summary in JSON")

local function worst(findings)
  local severities = lists.set(lists.pluck(findings, "severity"))
  return severities.error and "error" or severities.warning and "warning" or severities.unchecked and "unchecked"
    or severities.note and "note" or "none"
end

for _, name in ipairs { "matmul", "transpose", "scan" } do
  local path = ("tests/fixtures/lds/triton-%s.s"):format(name)
  local listing, verdicts = tap.read(path), {}
  tap.is(tap.run { tap.FENCELINE, "check", path }.status, 0, "Triton's " .. name .. " passes")
  for first, after in listing:gmatch("()s_barrier\n()") do
    local thinned = tap.write(tap.scratch("thinned.s"), listing:sub(1, first - 1) .. listing:sub(after))
    verdicts[worst(races(thinned)[name])] = true
  end
  tap.is(table.concat(lists.sorted_keys(verdicts), " "), "error", "and not with any of its barriers gone")
end

local COUNT = tonumber(os.getenv("LDS_PROGRAMS")) or 200
math.randomseed(tonumber(os.getenv("LDS_SEED")) or 1)

for _, target in ipairs(lists.sorted_keys(programs.TARGETS)) do
  local list = {}
  for index = 1, COUNT do
    list[index] = programs.random(programs.TARGETS[target],
      { kinds = lists.words "read read write write barrier barrier barrier branch loop arms", fenced = 1 })
  end
  local found, wrong, racy, errors = races(kernels.write(tap.scratch("random.s"), target, list)), {}, 0, 0
  for index, program in ipairs(list) do
    local is_racy, said = #lists.filter(program.runs, interleavings.has_race) > 0, worst(found[index])
    racy, errors = racy + (is_racy and 1 or 0), errors + (said == "error" and 1 or 0)
    if said ~= (is_racy and "error" or "none") and not (said == "note" and (is_racy or program.has.arms)) then
      wrong[#wrong + 1] = said .. ":\n" .. table.concat(program.lines, "\n")
    end
  end
  tap.ok(racy > COUNT / 10 and racy < COUNT * 0.9 and errors > racy * 0.8,
    ("%s: %d of %d programs have a race, and %d draw an error"):format(target, racy, COUNT, errors))
  tap.ok(#wrong == 0, target .. ": every race is reported, and some interleaving shows every error", wrong[1])
end
tap.done()
