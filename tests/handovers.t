-- Hand-overs between work-groups: assembly twins as text and as objects, and compiled kernels with and without fences.
local checking = require "checking"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llvm-mc-22")

local RULES = { ["cached-poll"] = "p", ["load-without-acquire"] = "a", ["flag-without-release"] = "r" }
local ONLY = table.concat(lists.sorted_keys(RULES), ",")
local POLL, LOAD, FLAG = "warning:cached-poll", "warning:load-without-acquire", "warning:flag-without-release"

local function expand(target, code)
  local width, is_split = target:find("^gfx1[12]") and "b32" or "dword", target:find("^gfx12")
  local mask = target:find("^gfx1") and "vcc_lo" or "vcc"
  local loads = is_split and "s_wait_loadcnt 0" or "s_waitcnt vmcnt(0)"
  return "v_mov_b32 v1, 0 | v_mov_b32 v2, 1 | " .. code:gsub("%f[%w_]%u%u+%f[^%w_]", {
    PEEK = ("1: | global_load_%s v3, v1, s[4:5]"):format(width),
    AGAIN = ("%s | v_cmp_eq_u32 %s, 0, v3 | s_cbranch_vccnz 1b"):format(loads, mask),
    READ = ("global_load_%s v4, v0, s[6:7]"):format(width),
    WRITE = ("global_store_%s v0, v0, s[6:7]"):format(width),
    SET = ("global_store_%s v1, v2, s[4:5]"):format(width),
    FIRST = ("v_cmpx_eq_u32 %s0, v0"):format(mask == "vcc" and "vcc, " or ""),
    LAST = "global_atomic_add v3, v1, v2, s[4:5] sc0 | s_waitcnt vmcnt(0) | v_cmp_eq_u32 vcc, s8, v3 | "
      .. "s_cbranch_vccz 2f",
    VM = loads,
  }) .. " | 2: | s_endpgm"
end

local function twins(target, name, expected, code)
  checking.twins(target, name .. " on " .. target, expected, expand(target, code), "--only", ONLY)
end

for _, case in ipairs {
  { "gfx90a", "glc", "slc", "buffer_wbinvl1_vol", "buffer_invl2" },
  { "gfx950", "sc1", "sc0", "buffer_inv sc1", "buffer_inv sc0" },
  { "gfx1030", "glc dlc", "glc", "buffer_gl1_inv | buffer_gl0_inv", "buffer_gl0_inv" },
  { "gfx1100", "glc", "dlc", "buffer_gl1_inv | buffer_gl0_inv", "buffer_gl0_inv" },
  { "gfx1200", "scope:SCOPE_DEV", "scope:SCOPE_SE", "global_inv scope:SCOPE_DEV", "global_inv scope:SCOPE_SE" },
  { "gfx1250", "scope:SCOPE_SYS", "", "global_inv scope:SCOPE_DEV", "global_inv" },
} do
  local target, wide, narrow, invalidate, too_little = table.unpack(case)
  twins(target, "the bits of a poll", POLL, ("PEEK {%s/%s} | AGAIN"):format(wide, narrow))
  twins(target, "an invalidate in the loop", POLL, ("PEEK | VM | {%s/%s} | AGAIN"):format(invalidate, too_little))
  twins(target, "an invalidate after it", LOAD,
    ("PEEK %s | AGAIN | {%s/%s} | READ"):format(wide, invalidate, too_little))
  twins(target, "a coherent load after it", LOAD, ("PEEK %s | AGAIN | READ {%s/%s}"):format(wide, wide, narrow))
end
twins("gfx942", "a scalar poll", POLL,
  "s_load_dwordx2 s[4:5], s[0:1], 0 | s_waitcnt lgkmcnt(0) | "
  .. "1: | s_load_dword s8, s[4:5], 0 {glc/} | s_waitcnt lgkmcnt(0) | s_cmp_eq_u32 s8, 0 | s_cbranch_scc1 1b")
twins("gfx942", "a scan moves on", POLL, "PEEK | {v_add_u32 v1, 4, v1/s_nop 0} | AGAIN")
twins("gfx942", "the last one in", LOAD, "WRITE sc1 | VM | LAST | {buffer_inv sc1/s_nop 0} | READ")
twins("gfx942", "an index from an atomic", LOAD,
  "WRITE sc1 | VM | LAST | global_load_dword v4, {v3/v0}, s[6:7]")

twins("gfx942", "a write-back", FLAG, "WRITE | buffer_wbl2 {sc1/sc0} | VM | SET sc1")
twins("gfx942", "a store that writes through", FLAG, "WRITE {sc1/} | VM | SET sc1")
twins("gfx942", "a counted wait", FLAG, "WRITE sc1 | READ | s_waitcnt vmcnt({1/2}) | SET sc1")
twins("gfx942", "other waves' stores", FLAG, "WRITE sc1 | {VM/s_nop 0} | s_barrier | FIRST | VM | SET sc1")
twins("gfx942", "one wave's whole release covers them", FLAG,
  "WRITE sc1 | s_barrier | FIRST | {buffer_wbl2 sc1/s_nop 0} | VM | SET sc1")
twins("gfx90a", "as does its wait", FLAG, "WRITE | s_barrier | FIRST | {VM/s_nop 0} | SET")
twins("gfx1100", "but not where the barrier needs one", FLAG,
  "WRITE | {s_waitcnt_vscnt null, 0/VM} | s_barrier | FIRST | s_waitcnt_vscnt null, 0 | SET")
twins("gfx1200", "a wait between the halves of a barrier", FLAG,
  "WRITE | {s_wait_storecnt 0/VM} | s_barrier_signal -1 | s_wait_storecnt 0 | s_barrier_wait -1 | SET scope:SCOPE_DEV")
twins("gfx942", "a store and a flag in arms that exclude each other", FLAG,
  "s_cmp_eq_u32 s8, 0 | s_cbranch_scc1 3f | WRITE | 3: | s_cmp_eq_u32 {s8/s9}, 0 | s_cbranch_scc0 2f | SET sc1")

local function fix_of(target, code)
  local _, result = checking.verdict(checking.source(target, checking.kernel(target, "k", expand(target, code))),
    "--only", ONLY)
  return result.json.findings[1].fix
end
tap.is(fix_of("gfx942", "PEEK | AGAIN"), "global_load_dword v3, v1, s[4:5] sc1", "a poll is offered its bits")
tap.is(fix_of("gfx1100", "PEEK glc | AGAIN | READ"), "buffer_gl1_inv\nbuffer_gl0_inv", "a load its invalidates")
tap.is(fix_of("gfx942", "WRITE | SET sc1"), "buffer_wbl2 sc1\ns_waitcnt vmcnt(0)", "and a flag its release")
checking.both("gfx942", checking.kernel("gfx942", "k", expand("gfx942", "PEEK sc1 | AGAIN | READ sc1 | READ")),
  "note:load-without-acquire", "a plain load beside coherent ones is a note", "--only", ONLY, "--advice")

tap.needs("clang-22")

local SOURCE = "tests/fixtures/handovers.hip"
local FAULTS = { SOUND = "!", NARROW = "p", NO_ACQUIRE = "a", NO_RELEASE = "r" }
for _, target in ipairs { "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250" } do
  for _, variant in ipairs(lists.sorted_keys(FAULTS)) do
    local path, expected, found = tap.scratch("kernels.s"), {}, {}
    assert(tap.run { "clang-22", "-x", "hip", "--cuda-device-only", "-nogpuinc", "-nogpulib",
      "--offload-arch=" .. target, "-O2", "-D" .. variant, "-S", "-o", path, SOURCE }.status == 0)
    for line in io.lines(SOURCE) do
      local name = line:match("^KERNEL ([%w_]+_%a*" .. FAULTS[variant] .. "%a*)%(")
      if name then expected[name .. " " .. FAULTS[variant]] = true end
    end
    local result = tap.fenceline_json("check", "--only", ONLY, checking.assemble(target, path))
    for _, finding in ipairs(result.json.findings) do
      found[finding["function"] .. " " .. tostring(RULES[finding.rule])] = true
    end
    tap.is(table.concat(lists.sorted_keys(found), ", "), table.concat(lists.sorted_keys(expected), ", "),
      ("%s on %s"):format(variant, target))
  end
end

if os.getenv("LLVM_CONFIG") then
  local ir = tap.write(tap.scratch("spin.ll"), table.concat({ "define amdgpu_kernel void @k(ptr addrspace(1) %p) {",
    "br label %spin", "spin:", '%v = load atomic i32, ptr addrspace(1) %p syncscope("workgroup") monotonic, align 4',
    "%again = icmp eq i32 %v, 0", "br i1 %again, label %spin, label %done", "done:", "ret void", "}" }, "\n"))
  local code = checking.source("gfx942", checking.kernel("gfx942", "k", expand("gfx942", "PEEK sc0 | AGAIN")))
  tap.is(checking.verdict(code, "--ir", ir, "--only", ONLY, "--advice"), "note:cached-poll",
    "the IR says what scope was meant")
end
tap.done()
