-- Divergent and unpaired barriers, LDS bounds and unwritten LDS, on twins as text and as objects, and on compiled HIP.
local kernels = require "lds_kernels"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llvm-mc-22", "clang-22")

local RULES = "divergent-barrier,unpaired-barrier,lds-out-of-bounds,lds-uninitialised"
local DIVERGES, UNPAIRED = "error divergent-barrier", "error unpaired-barrier"
local OUTSIDE, UNWRITTEN = "error lds-out-of-bounds", "warning lds-uninitialised"
local function note(verdict) return (verdict:gsub("^%a+", "note")) end
local function warning(verdict) return (verdict:gsub("^%a+", "warning")) end

-- v1 is the thread's own slot, s8 the id of the wave's first thread, and s10 and s11 are arguments.
local START = "v_lshlrev_b32 v1, 2, v0; v_readfirstlane_b32 s8, v0; s_mov_b32 s12, 0; "
local ARGUMENTS = "s_load_dwordx2 s[10:11], s[0:1], 0; s_waitcnt lgkmcnt(0); "
local LOADED = "global_load_dword v3, v[6:7], off; s_waitcnt vmcnt(0); "
local WRITE, KEEP = "ds_write_b32 v1, v0; ", "; s_waitcnt lgkmcnt(0); global_store_dword v[6:7], v3, off; "
local COMPILED = ".vgpr_spill_count: 0"
local SIGNAL, WAIT = "s_barrier_signal -1; ", "s_barrier_wait -1; "

local labels = 0
local function unless(test, body)
  labels = labels + 1
  return ("%s; s_cbranch_scc1 @past%d; %s; @past%d:; "):format(test, labels, body, labels)
end
local function low(body) return unless("s_cmp_ge_u32 s8, 128", body) end
local function high(body) return unless("s_cmp_lt_u32 s8, 128", body) end
local function first(body) return unless("s_cmp_lg_u32 s8, 0", body) end
local function given(body) return unless("s_cmp_eq_u32 s11, 0", body) end
local function loop(bound, body)
  labels = labels + 1
  return ("s_mov_b32 s12, 0; @top%d:; %s; s_add_u32 s12, s12, 1; s_cmp_lt_u32 s12, %s; s_cbranch_scc1 @top%d; ")
    :format(labels, body, bound, labels)
end
local function lanes(test, body)
  labels = labels + 1
  return ("%s; s_and_saveexec_b64 s[14:15], vcc; s_cbranch_execz @past%d; %s; @past%d:; "
    .. "s_or_b64 exec, exec, s[14:15]; "):format(test, labels, body, labels)
end

-- { name, finding, code, settings }. <a|b> is a in the twin that draws the finding, and b in the silent one.
-- Notes count only where a case expects one.
local CASES = {
  gfx942 = {
    { "a barrier for half of the waves", DIVERGES, low("s_barrier") .. high("<|s_barrier>") .. "s_barrier" },
    { "a barrier under a lane mask", DIVERGES, lanes("v_cmp_gt_u32 vcc, <64|s9>, v0", "s_barrier") .. "s_barrier" },
    { "each wave has a lane under the mask", DIVERGES,
      "v_and_b32 v2, <0xff|63>, v0; " .. lanes("v_cmp_gt_u32 vcc, 1, v2", "s_barrier") .. "s_barrier" },
    { "the others skip it and go on to LDS", DIVERGES, "s_barrier; " .. low("s_barrier") .. high("<|s_barrier>")
      .. WRITE },
    { "ping-pong", DIVERGES, ARGUMENTS .. high("s_barrier") .. loop("s10",
      "s_barrier; s_barrier") .. low("<|s_barrier>") },
    { "arms with loops of their own", DIVERGES,
      ARGUMENTS .. low(loop("s10", "s_barrier; s_barrier")) .. high(loop("s10", "s_barrier; <|s_barrier>")) },
    { "arms with known trips", DIVERGES, low(loop(8, "s_barrier")) .. high(loop("<3|4>", "s_barrier; s_barrier")) },
    { "one test twice", DIVERGES,
      ARGUMENTS .. given(low("s_barrier")) .. "s_barrier; " .. given(high("<|s_barrier>")) .. "s_barrier" },
    { "bounds that may be equal", DIVERGES,
      ARGUMENTS .. low(loop("s10", "s_barrier") .. "<s_barrier|>") .. high(loop("<s10|s11>",
        "s_barrier")) .. "s_barrier" },
    { "a group of no stated size", warning(DIVERGES), low("s_barrier") .. "s_barrier", threads = "<1024|128>" },
    { "an early end", note(DIVERGES), "s_barrier; " .. high("<|s_barrier>; s_endpgm") .. WRITE .. "s_barrier" },
    { "an early end after ping-pong", note(DIVERGES), ARGUMENTS .. high("s_barrier") .. loop("s10", "s_barrier")
      .. low("s_barrier") .. "s_barrier; " .. high("<|s_barrier>; s_endpgm") .. "s_barrier" },
    { "a branch on loaded data", note(DIVERGES), LOADED .. lanes("v_cmp_gt_u32 vcc, 64, v3",
      "<s_barrier|>") .. "s_barrier" },

    { "a write past the end", OUTSIDE, WRITE, lds = "<512|1024>" },
    { "the last byte", OUTSIDE, "ds_write_b8 v1, v0 offset:<4|3>", lds = "1024" },
    { "the second of two offsets", OUTSIDE, "ds_write2st64_b32 v1, v0, v0 offset1:<5|4>", lds = "2048" },
    { "a byte before the start", OUTSIDE, "v_add_u32 v1, -4, v1; ds_write_b32 v1, v0 offset:<0|4>" },
    { "only active threads count", OUTSIDE, "s_movk_i32 s9, <129|128>; " .. lanes("v_cmp_gt_u32 vcc, s9, v0", WRITE),
      lds = "512" },
    { "only the waves of an arm count", OUTSIDE, high("<" .. WRITE .. "|>") .. low(WRITE), lds = "512" },
    { "an argument may leave threads out", OUTSIDE,
      ARGUMENTS .. "<s_movk_i32 s10, 200|>; " .. lanes("v_cmp_gt_u32 vcc, s10, v0", WRITE), lds = "512" },
    { "an address that was loaded", OUTSIDE, LOADED .. "v_or_b32 v1, 0x400, <v1|v3>; " .. WRITE, lds = "1024" },
    { "a path that no input takes", OUTSIDE, ARGUMENTS .. given(unless("s_cmp_lg_u32 <s10|s11>, 0", WRITE)),
      lds = "512" },
    { "a copy", OUTSIDE, "s_movk_i32 m0, <0x104|0x100>; global_load_lds_dword v[6:7], off", lds = "512" },
    { "a kernel that declares none", OUTSIDE, WRITE, lds = "<512|0>" },
    { "an argument for LDS", OUTSIDE, WRITE, lds = "512",
      metadata = ".args: [{.offset: 0, .size: 4, .value_kind: <by_value|dynamic_shared_pointer>}]" },
    { "a hidden one", OUTSIDE, WRITE, lds = "512",
      metadata = ".args: [{.offset: 0, .size: 4, .value_kind: <hidden_none|hidden_dynamic_lds_size>}]" },
    { "a compiler's array of no recorded size", OUTSIDE,
      "ds_write_b32 v1, v0 offset:512; <|ds_read_b32 v3, v1 offset:512>" .. KEEP, lds = "512", metadata = COMPILED },
    { "the default size of a group", OUTSIDE, WRITE, lds = "512", threads = "<512|1024>" },
    { "OpenCL's default size", OUTSIDE, WRITE, lds = "512", threads = "<192|256>", metadata = ".language: OpenCL C" },
    { "a group of no stated shape", OUTSIDE, WRITE, lds = "512", dimensions = "<1|2>" },
    { "the granule", note(OUTSIDE), WRITE, lds = "<516|1024>" },
    { "zeros from far out", note(OUTSIDE), WRITE .. "<v_mov_b32 v1, 0xf00000|>; ds_read_b32 v3, v1" .. KEEP },

    { "half of a tile", UNWRITTEN, low(WRITE) .. high("<|" .. WRITE .. ">") .. "s_barrier; ds_read_b32 v3, v1"
      .. KEEP },
    { "a wide read takes in padding", UNWRITTEN,
      "v_lshlrev_b32 v2, 3, v0; ds_write_b32 v2, v0; <ds_read_b32 v3, v1|ds_read_b64 v[2:3], v2>" .. KEEP },
    { "a write that was loaded may be anywhere", UNWRITTEN,
      LOADED .. "ds_write_b32 <v1|v3>, v0; ds_read_b32 v3, v1 offset:4" .. KEEP },
    { "so may a flat one", UNWRITTEN, WRITE .. "<|flat_store_dword v[6:7], v0>; ds_read_b32 v3, v1 offset:4" .. KEEP },
    { "a result that nothing uses", UNWRITTEN, WRITE .. "ds_read_b32 <v3|v4>, v1 offset:4" .. KEEP },
    { "a write that comes too late", UNWRITTEN, "<|" .. WRITE .. ">; ds_read_b32 v3, v1" .. KEEP .. WRITE,
      metadata = COMPILED },
    { "a write in an earlier trip", UNWRITTEN, ARGUMENTS .. loop("s10",
      unless("s_cmp_eq_u32 s12, 0", "ds_read_b32 v3, v1" .. KEEP) .. "ds_write_b32 v1, v0 offset:<1024|0>"),
        metadata = COMPILED },
    { "an atomic reads", UNWRITTEN, "<ds_add_rtn_u32|ds_wrxchg_rtn_b32> v3, v1, v0" .. KEEP, metadata = COMPILED },
    { "a whole tile, by hand", note(UNWRITTEN), WRITE .. "ds_read_b32 v3, v1 offset:<1024|0>" .. KEEP },
  },
  gfx950 = {
    { "a larger granule", OUTSIDE, "ds_write_b32 v1, v0 offset:<260|256>", lds = "4" },
  },
  gfx1200 = {
    { "half of the waves pass a split barrier", DIVERGES, low(SIGNAL .. WAIT) .. high("<|" .. SIGNAL .. WAIT
      .. ">") .. SIGNAL .. WAIT },
    { "a wait with no signal", UNPAIRED, "<|" .. SIGNAL .. ">; " .. WAIT },
    { "two signals", UNPAIRED, SIGNAL .. "<|" .. WAIT .. ">; " .. SIGNAL .. WAIT },
    { "a signal ahead of a loop", warning(UNPAIRED), SIGNAL .. loop("s0",
      WAIT .. "<|" .. SIGNAL .. ">") .. "<|" .. WAIT .. ">" },
    { "a wave ends after its signal", warning(UNPAIRED), SIGNAL .. WAIT .. SIGNAL .. "<|" .. WAIT .. ">" },
    { "only some waves wait", UNPAIRED, SIGNAL .. low(WAIT) .. high("<|" .. WAIT .. ">") .. SIGNAL .. WAIT },
    { "both halves under one test", warning(UNPAIRED) .. ", " .. warning(UNPAIRED),
      unless("s_cmp_eq_u32 s0, 0", SIGNAL) .. unless("s_cmp_eq_u32 <s1|s0>, 0", WAIT) },
    { "a caller may have signalled", UNPAIRED, WAIT .. "<" .. WAIT .. "|>; s_setpc_b64 s[30:31]", is_function = true },
  },
  gfx1250 = {
    { "one wave signals the cluster", UNPAIRED, loop("s0", first("s_barrier_signal -3") .. "s_barrier_wait -3")
      .. "<s_barrier_wait -3|>" },
    { "the first to arrive signals it", UNPAIRED, "s_barrier_signal_isfirst -1; " .. WAIT
      .. "s_cbranch_scc0 @on; s_barrier_signal -3; @on:; s_barrier_wait -3; <s_barrier_wait -3|>" },
    { "every wave signals it", UNPAIRED, "<s_barrier_signal -3|>; " .. first("<|s_barrier_signal -3>")
      .. "s_barrier_wait -3" },
    { "it is signalled twice", UNPAIRED, first("s_barrier_signal -3; <s_barrier_signal -3|>") .. "s_barrier_wait -3" },
    { "its wait is put off under a test", note(UNPAIRED), first("s_barrier_signal -3")
      .. unless("s_cmp_eq_u32 s0, 0", "s_barrier_wait -3") .. unless("s_cmp_lg_u32 s0, 0", "<|s_barrier_wait -3>") },
    { "each arm has its own wait", UNPAIRED, first("<|s_barrier_signal -3>; s_barrier_wait -3; s_endpgm")
      .. "<|s_barrier_wait -3>" },
    { "a named barrier that others signal", UNPAIRED,
      "s_barrier_join 1; " .. low("<|s_barrier_signal 1>") .. high("s_barrier_wait 1") },
    { "a named barrier in m0", UNPAIRED,
      "s_mov_b32 m0, 0x80002; s_barrier_join m0; s_barrier_signal m0; s_barrier_wait 1; "
      .. "<|s_barrier_signal m0>; s_barrier_wait 1" },
    { "two named barriers", UNPAIRED, "s_barrier_join 1; s_barrier_signal 1; <|s_barrier_signal 2>; s_barrier_wait 1; "
      .. "s_barrier_join 2; s_barrier_wait 2" },
  },
}

local function twin(case, side)
  local function chosen(text) return text and (text:gsub("<(.-)|(.-)>", "%" .. side)) end
  local lines = {}
  for line in (chosen(START .. case[3]) .. "; s_endpgm"):gmatch("[^; ][^;]*") do lines[#lines + 1] = line end
  return {
    lines = lines, is_function = case.is_function, threads = tonumber(chosen(case.threads)),
    lds = tonumber(chosen(case.lds)), dimensions = tonumber(chosen(case.dimensions)), metadata = chosen(case.metadata),
  }
end

local function findings(...)
  local by_function = {}
  for _, finding in ipairs(tap.fenceline_json("check", "--only", RULES, ...).json.findings) do
    by_function[finding["function"]] = lists.append(by_function[finding["function"]] or {}, { finding })
  end
  return by_function
end

local function verdict(found)
  return table.concat(lists.map(found or {}, function(finding) return finding.severity .. " " .. finding.rule end),
    ", ")
end

for _, target in ipairs(lists.sorted_keys(CASES)) do
  local list = {}
  for _, case in ipairs(CASES[target]) do lists.append(list, { twin(case, 1), twin(case, 2) }) end
  local source, object = kernels.write(tap.scratch(target .. ".s"), target, list), tap.scratch(target .. ".o")
  tap.output { "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=" .. target, "-filetype=obj", source, "-o", object }
  for _, path in ipairs { source, object } do
    local plain, advised = findings(path), findings(path, "--advice")
    for index, case in ipairs(CASES[target]) do
      local found = case[2]:find("^note") and advised or plain
      tap.is(verdict(found["k" .. 2 * index - 1]) .. " / " .. verdict(found["k" .. 2 * index]), case[2] .. " / ",
        ("%s: %s"):format(path:match("[^/]*$"), case[1]))
    end
  end
end

for words, case in pairs {
  ["gives waves 0-1 more barriers than waves 2-3"] = CASES.gfx942[1],
  ["thread 128 writes byte 512 of LDS, but the kernel declares 512 bytes"] = { [3] = WRITE, lds = "512" },
  ["thread 255 reads byte 1024 of LDS, which nothing"] = { [3] = WRITE .. "ds_read_b32 v3, v1 offset:4" .. KEEP },
} do
  tap.has(findings(kernels.write(tap.scratch("one.s"), "gfx942", { twin(case, 1) })).k1[1].message, words, words)
end

local FIXTURE = "tests/fixtures/races/groups.hip"
local EXPECTED = { divergent = DIVERGES, bounds = OUTSIDE, uninitialised = UNWRITTEN }
for _, target in ipairs { "gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1200" } do
  for fault = 0, 1 do
    local assembly = tap.scratch(("%s-%d.s"):format(target, fault))
    tap.output { "clang-22", "-x", "hip", "--cuda-device-only", "-nogpuinc", "-nogpulib", "--offload-arch=" .. target,
      "-O2", "-w", "-DFAULT=" .. fault, "-S", FIXTURE, "-o", assembly }
    local found = findings(assembly)
    for name, kind in tap.read(FIXTURE):gmatch("\nKERNEL%(((%a+)[%w_]+)%)") do
      tap.is(verdict { (found[name] or {})[1] }, fault == 1 and EXPECTED[kind] or "",
        ("%s, FAULT=%d: %s"):format(target, fault, name))
    end
  end
end

tap.done()
