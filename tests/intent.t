-- check --ir on hand-made code: each sound stream has a twin that must fail, as text and as an object.
local checking = require "checking"
local tap = require "tap"

tap.needs("llvm-mc-22")

local IR_WORDS = {
  G = "ptr addrspace(1) %g", H = "ptr addrspace(1) %h", L = "ptr addrspace(3) %l", AGENT = 'syncscope("agent")',
  GROUP = 'syncscope("workgroup")', BARRIER = "call void @llvm.amdgcn.s.barrier()",
}
local CODE_WORDS = {
  LOAD = "global_load_dword v1, v[2:3], off", STORE = "global_store_dword v[2:3], v0, off", LDS = "ds_write_b32 v2, v0",
  READ = "ds_read_b32 v1, v2", ADD = "global_atomic_add v[2:3], v0, off", VM = "s_waitcnt vmcnt(0)",
  LGKM = "s_waitcnt lgkmcnt(0)", INV = "buffer_wbinvl1_vol",
}

local function write_ir(body, lanes)
  return tap.write(tap.scratch("case.ll"), ([[
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %%a, i32 %%n, ptr addrspace(3) %%l, ptr addrspace(7) %%b) #0 {
  %%id = call i32 @llvm.amdgcn.workitem.id.x()
  %%g = getelementptr i32, ptr addrspace(1) %%a, i32 %%id
  %%h = getelementptr i32, ptr addrspace(1) %%g, i32 1
%s
  ret void
}
attributes #0 = { "amdgpu-flat-work-group-size"="1,%d" }
!0 = !{!"amdgpu-synchronize-as", !"local"}
!1 = !{!"amdgpu-as", !"local"}
!2 = !{!1, !{!"amdgpu-as", !"global"}}
!3 = !{i32 1}
]]):format(body:gsub("%s*|%s*", "\n"):gsub("%f[%w]%u+%f[%W]", IR_WORDS), lanes or 256))
end

-- Gives a function that tests one stream of code against this IR.
local function given(target, body, lanes)
  local ir = write_ir(body, lanes)
  return function(name, code, expected)
    code = code:gsub("%f[%w]%u+%f[%W]", CODE_WORDS) .. " | s_endpgm"
    checking.both(target, checking.kernel(target, "k", code), expected or "", name, "--skip", "races", "--ir", ir)
  end
end

local try = given("gfx942", "store i32 1, G | store atomic i32 1, H AGENT release, align 4")
try("a release", "STORE | buffer_wbl2 sc1 | VM | STORE sc1")
try("its write-back is not awaited, which is said once", "STORE | VM | buffer_wbl2 sc1 | STORE sc1",
  "error:writeback-not-awaited")
try("it has no write-back", "STORE | VM | STORE sc1", "error:missing-writeback")
try("it has the bits of a narrower scope", "STORE | buffer_wbl2 sc1 | VM | STORE sc0", "error:weak-cache-bits")

try = given("gfx900", "%f = load atomic i32, G AGENT acquire, align 4 | %v = load i32, H | store i32 %v, L")
try("an acquire", "LOAD glc | VM | INV | LOAD | VM | LDS")
try("it has no invalidate", "LOAD glc | VM | LOAD | VM | LDS", "error:missing-invalidate")
try("the invalidate follows the wrong load", "LOAD glc | VM | LOAD | VM | INV | LDS", "error:missing-invalidate")

try = given("gfx90a", "store i32 1, L | fence GROUP release | store atomic i32 1, G GROUP monotonic, align 4")
try("a release fence", "LDS | LGKM | STORE")
try("the flag overtakes LDS", "LDS | STORE", "error:missing-wait")
try("a wait before the store does not count", "LGKM | LDS | STORE", "error:missing-wait")

try = given("gfx1030", "store i32 1, G | fence GROUP release | store i32 2, H")
try("a fence between like stores", "STORE | s_waitcnt_vscnt null, 0 | STORE")
try("its wait is gone", "STORE | STORE", "error:missing-wait")
try("stores may be split", "global_store_short v[2:3], v0, off | global_store_short v[2:3], v0, off offset:2"
  .. " | s_waitcnt_vscnt null, 0 | STORE")
try("and then each half counts", "global_store_short v[2:3], v0, off | s_waitcnt_vscnt null, 0"
  .. " | global_store_short v[2:3], v0, off offset:2 | STORE", "error:missing-wait")
given("gfx1030", "store i32 1, G | fence GROUP release | store i32 2, H", 32)("one wave needs no wait", "STORE | STORE")

for tag, expected in pairs { ["!0"] = "", ["!1"] = "", ["!2"] = "error:missing-wait" } do
  given("gfx1030", "store i32 1, G | fence GROUP release, !mmra " .. tag .. " | store i32 2, H")(
    "a fence with the tags " .. tag, "STORE | STORE", expected)
end

try = given("gfx1030", "store i32 1, G | fence GROUP release | BARRIER | fence GROUP acquire | store i32 2, H")
try("a fenced barrier", "STORE | s_waitcnt_vscnt null, 0 | s_barrier | buffer_gl0_inv | STORE")
try("the wait comes after it", "STORE | s_barrier | s_waitcnt_vscnt null, 0 | buffer_gl0_inv | STORE",
  "error:missing-wait")
try("the invalidate comes before it", "STORE | s_waitcnt_vscnt null, 0 | buffer_gl0_inv | s_barrier | STORE",
  "error:missing-invalidate")
try("it has vanished", "STORE | s_waitcnt_vscnt null, 0 | buffer_gl0_inv | STORE", "error:missing-access")

for _, target in ipairs { "gfx1200", "gfx1250" } do
  local SIGNAL, WAIT = "s_barrier_signal -1 | ", "s_barrier_wait -1 | "
  try = given(target, "BARRIER | BARRIER")
  try("split barriers", SIGNAL .. WAIT .. SIGNAL .. WAIT .. "s_nop 0")
  try("one has no signal", SIGNAL .. WAIT .. WAIT .. "s_nop 0", "error:missing-access")
  try("one has no wait", SIGNAL .. WAIT .. SIGNAL .. "s_nop 0", "error:missing-access")
  given(target, "BARRIER")("both halves are gone, which is said once", "s_nop 0", "error:missing-access")
  given(target, "BARRIER", 32)("one wave needs neither", "s_nop 0")
end

try = given("gfx1030", "%f = load atomic i32, G AGENT acquire, align 4 | %v = load i32, H | store i32 %v, L")
try("two invalidates", "LOAD glc dlc | VM | buffer_gl1_inv | buffer_gl0_inv | LOAD | VM | LDS")
try("in the wrong order, which is said once", "LOAD glc dlc | VM | buffer_gl0_inv | buffer_gl1_inv | LOAD | VM | LDS",
  "error:invalidate-order")

try = given("gfx900", "store i32 1, L | fence GROUP release | BARRIER | fence GROUP acquire"
  .. " | %v = load i32, H | store i32 %v, G")
try("plain accesses in place", "LDS | LGKM | s_barrier | LOAD | VM | STORE")
try("a store below the release", "s_barrier | LDS | LOAD | VM | STORE", "error:access-crossed-fence")
try("a load above the acquire", "LDS | LOAD | LGKM | s_barrier | VM | STORE", "error:access-crossed-fence")

try = given("gfx900", "%p = load i32, H | fence AGENT acquire | store i32 %p, G")
try("an acquire fence need not wait for a plain load", "LOAD | INV | VM | STORE")
try = given("gfx900", "%p = load atomic i32, H AGENT monotonic, align 4 | fence AGENT acquire | store i32 %p, G")
try("but must for an atomic one", "LOAD glc | INV | VM | STORE", "error:missing-wait")

try = given("gfx900", "%v = atomicrmw add G, i32 1 AGENT acquire | store i32 1, H")
try("an update", "ADD | VM | INV | STORE")
try("it has vanished", "VM | INV | STORE", "error:missing-access")
local SWAP = "global_atomic_cmpswap v1, v[2:3], v[0:1], off glc"
try("it became a loop", "LOAD | VM | 1: | " .. SWAP .. " | VM | INV | s_cbranch_execnz 1b | STORE")
try("whose invalidate is gone", "LOAD | VM | 1: | " .. SWAP .. " | VM | s_cbranch_execnz 1b | STORE",
  "error:missing-invalidate")

try = given("gfx900", "store i32 1, G | store atomic i32 1, H GROUP monotonic, align 4")
try("an atomic store that looks plain", "STORE | STORE")
try("has vanished", "STORE", "error:missing-access")
given("gfx900", "store i32 1, G | store i32 1, ptr addrspace(1) %a | store atomic i32 1, H GROUP monotonic, align 4")(
  "or may be the one that is missing", "STORE | STORE", "unchecked:unmatched-operation")

try = given("gfx1200", "fence AGENT acquire | store i32 1, G | fence AGENT acquire | store i32 1, H")
local AFTER = "global_inv scope:SCOPE_DEV | global_store_b32 v[2:3], v0, off"
try("an invalidate need not wait for an earlier one", AFTER .. " | " .. AFTER)

try = given("gfx900", "%v = atomicrmw or G, i32 0 AGENT monotonic")
try("an idempotent update as a load", "LOAD glc", "warning:update-became-load")
try("is checked as a load", "LOAD", "error:weak-cache-bits warning:update-became-load")

try = given("gfx900", "fence AGENT acquire | %v = load i32, ptr addrspace(1) %a | store i32 %v, G")
local ARGUMENTS = "s_load_dwordx4 s[0:3], s[4:5], 0 | LGKM | "
try("a uniform load after an acquire", ARGUMENTS .. "INV | LOAD | VM | STORE")
try("is a scalar one", ARGUMENTS .. "INV | s_load_dword s6, s[0:1], 0 | STORE", "warning:scalar-load-after-acquire")

local MEET = "fence GROUP release | BARRIER | fence GROUP acquire"
  .. " | %v = load i32, ptr addrspace(1) %a | store i32 %v, G"
local SCALAR = " | s_barrier | s_load_dword s6, s[0:1], 0 | STORE"
given("gfx900", "store i32 1, L | " .. MEET)("a barrier that publishes only LDS leaves the scalar cache fresh",
  ARGUMENTS .. "LDS | LGKM" .. SCALAR)
given("gfx900", "store i32 1, H | " .. MEET)("but not one after a global store", ARGUMENTS .. "STORE" .. SCALAR,
  "warning:scalar-load-after-acquire")

try = given("gfx900", "store volatile i32 1, G | store i32 1, H, !nontemporal !3")
try("volatile and nontemporal", "STORE | VM | STORE glc slc")
try("the volatile store is not awaited", "STORE | STORE glc slc", "error:missing-wait")
try("the nontemporal one has no bits", "STORE | VM | STORE", "error:weak-cache-bits")

try = given("gfx900", "%u = load i32, G | %v = load i32, ptr addrspace(1) %a, !nontemporal !3 | store i32 %v, H"
  .. " | %w = load i32, G | store i32 %w, L | fence GROUP release | %x = load i32, G | store i32 %x, L"
  .. " | store i32 %u, L")
local REST = " | VM | STORE | LOAD | VM | LDS | LGKM | LOAD | VM | LDS | LDS"
try("a uniform nontemporal load", ARGUMENTS .. "LOAD | LOAD glc slc" .. REST)
try("may become scalar, so its neighbours are no error",
  ARGUMENTS .. "LOAD | s_load_dword s6, s[0:1], 0 | LGKM" .. REST, "unchecked:unmatched-operation")
try("as a vector load it needs its bits", ARGUMENTS .. "LOAD | LOAD" .. REST, "error:weak-cache-bits")

local HINTED = "%v = load i32, G, !nontemporal !3 | "
local SUM = " | %s = add i32 %v, %w | store i32 %s, L"
for name, plain in pairs {
  ["one pointer"] = "%w = load i32, G",
  ["another spelling"] = "%p = getelementptr i8, H, i32 -4 | %w = load i32, ptr addrspace(1) %p",
} do
  try = given("gfx900", HINTED .. plain .. SUM)
  try("a nontemporal and a plain load through " .. name, "LOAD glc slc | LOAD | VM | LDS")
  try("may be merged into one with no bits", "LOAD | VM | LDS", "unchecked:unmatched-operation")
  try("but if both stay, one needs its bits", "LOAD | LOAD | VM | LDS", "error:weak-cache-bits")
end
given("gfx900", HINTED .. "%w = load i32, H | %x = load i32, H | store i32 %x, L" .. SUM)(
  "a merge at another address is no excuse", "LOAD | LOAD | VM | LDS | LDS", "error:weak-cache-bits")
try = given("gfx900", HINTED .. "%w = load i32, H | %p = getelementptr i32, G, i32 64"
  .. " | %x = load i32, ptr addrspace(1) %p | store i32 %x, H" .. SUM)
try("it may be merged with its neighbour", "global_load_dwordx2 v[4:5], v[2:3], off | LOAD | VM | STORE | LDS",
  "unchecked:unmatched-operation")
try("which takes a wider load", "LOAD | LOAD | LOAD | VM | STORE | LDS", "error:weak-cache-bits")
try = given("gfx900", "store i32 1, G, !nontemporal !3 | store i32 2, G")
try("a nontemporal store may be overwritten", "STORE", "unchecked:unmatched-operation")
try("but needs its bits if it stays", "STORE | STORE", "error:weak-cache-bits")

local function looping(body, rest)
  return "br label %x | x: | " .. body .. " | %t = call i32 @llvm.amdgcn.s.getreg(i32 1) | %c = icmp eq i32 %t, 5"
    .. " | br i1 %c, label %x, label %z | z: | " .. rest
end
try = given("gfx900", looping("%v = load i32, G | fence AGENT acq_rel", "store i32 %v, H"))
try("a load and a fence in a loop", "1: | LOAD | VM | INV | s_cbranch_scc1 1b | STORE")
try("the load sinks out of it", "1: | INV | s_cbranch_scc1 1b | LOAD | VM | STORE", "error:access-crossed-fence")
try("the invalidate is gone", "1: | LOAD | VM | s_cbranch_scc1 1b | STORE", "error:missing-invalidate")

try = given("gfx900", looping("store i32 1, L", "store i32 1, G | fence GROUP release | store i32 2, H"
  .. " | store atomic i32 3, ptr addrspace(3) null monotonic, align 4"))
local UNLOOPED = "1: | s_nop 0 | s_cbranch_scc1 1b | LDS | STORE | "
try("a store may leave its loop", UNLOOPED .. "LGKM | STORE | LDS")
try("and a lost wait is then still no crossing", UNLOOPED .. "STORE | LDS", "error:missing-wait")

try = given("gfx900", "%v = load i32, G | br label %y | y: | fence AGENT acquire | br label %x | x: | store i32 1, L"
  .. " | %t = call i32 @llvm.amdgcn.s.getreg(i32 1) | %c = icmp eq i32 %t, 5 | br i1 %c, label %u, label %e"
  .. " | u: | %w = load i32, H | br label %e | e: | %p = phi i32 [ %v, %x ], [ %w, %u ]"
  .. " | %d = icmp eq i32 %t, 9 | br i1 %d, label %x, label %z | z: | store atomic i32 %p, H GROUP monotonic, align 4")
local STORE_LEFT = "1: | s_cbranch_vccz 2f | LOAD | VM | 2: | s_cbranch_scc1 1b | LDS | STORE"
try("a store that left its loop is no load that sank past the invalidate", "LOAD | VM | INV | " .. STORE_LEFT)
try("the invalidate is still due", "LOAD | VM | " .. STORE_LEFT, "error:missing-invalidate")

local RELEASE = " | atomicrmw add H, i32 1 AGENT release | %w = load <4 x i32>, H"
  .. " | %e = extractelement <4 x i32> %w, i32 1 | store i32 %e, L"
local SANK = "ADD | global_load_dwordx2 v[4:5], v[2:3], off | VM | LDS"
given("gfx900", "%s = alloca i32, addrspace(5) | %v = load i32, G | store i32 %v, ptr addrspace(5) %s" .. RELEASE)(
  "a load that only the stack needs may go", SANK)
given("gfx900", "%v = load i32, G" .. RELEASE .. " | store i32 %v, H")("one that is needed may not sink",
  SANK .. " | STORE", "error:access-crossed-fence")

try = given("gfx900", "%v = load atomic i32, ptr addrspace(7) %b AGENT monotonic, align 4")
try("a buffer pointer", "buffer_load_dword v1, off, s[0:3], 0 glc")
try("with no bits", "buffer_load_dword v1, off, s[0:3], 0", "error:weak-cache-bits")

local FLAT = "flat_store_dword v[2:3], v0"
local PUBLISH = " | store atomic i32 1, H AGENT release, align 4"
given("gfx803", "store i32 1, G" .. PUBLISH)("a flat store to global memory cannot be in LDS", FLAT .. " | VM | "
  .. FLAT)
given("gfx803", "store i32 1, ptr inttoptr (i64 8 to ptr)" .. PUBLISH)("but one through a generic pointer can",
  FLAT .. " | VM | " .. FLAT, "error:missing-wait")

local function arms(test, first, second)
  return ("%s | br i1 %%c, label %%x, label %%y | x: | %s | br label %%z | y: | %s | br label %%z | z: | %s")
    :format(test, first, second, "store i32 1, H")
end
local function code_arms(first, second)
  return ARGUMENTS .. "s_cmp_eq_u32 s2, 5 | s_cbranch_scc0 1f | " .. first .. " | s_branch 2f | 1: | " .. second
    .. " | 2: | STORE"
end
local ACQUIRE, RELAXED = "atomicrmw add G, i32 1 AGENT acquire", "atomicrmw add G, i32 1 AGENT monotonic"
local UNKNOWN = "%u = call i32 @llvm.amdgcn.s.getreg(i32 1) | %c = icmp eq i32 %u, 5"
try = given("gfx900", arms("%c = icmp eq i32 %n, 5", ACQUIRE, RELAXED))
try("arms are told apart by their condition", code_arms("ADD | VM | INV", "ADD"))
try("so sequences may not change places", code_arms("ADD", "ADD | VM | INV"), "error:missing-invalidate")
-- Each leaves in scc whether the first arm runs.
for _, case in ipairs {
  { "a signed comparison", "icmp slt i32 %n, 0", "s_cmp_lt_i32 s2, 0" },
  { "one bit", "icmp ne i32 %bit, 0", "s_bitcmp1_b32 s2, 2" },
  { "a flag that three ways set", "icmp eq i32 %n, 5", "s_mov_b32 s3, 0 | s_cmp_eq_u32 s2, 6 | s_cbranch_scc1 3f"
    .. " | s_mov_b32 s3, 1 | s_cmp_eq_u32 s2, 5 | s_cbranch_scc1 3f | s_mov_b32 s3, 2 | 3: | s_cmp_eq_u32 s3, 1" },
  { "a condition after a branch on something unknown", "icmp eq i32 %n, 5",
    "s_cmp_eq_u32 s9, 1 | s_cbranch_scc1 3f | s_mov_b32 s3, 1 | 3: | s_cmp_eq_u32 s2, 5" },
} do
  local function code(...) return (code_arms(...):gsub("s_cmp_eq_u32 s2, 5", case[3])) end
  try = given("gfx900", arms("%bit = and i32 %n, 4 | %c = " .. case[2], ACQUIRE, RELAXED))
  try("arms are told apart by " .. case[1], code("ADD | VM | INV", "ADD"))
  try("and may not change places", code("ADD", "ADD | VM | INV"), "error:missing-invalidate")
end
try = given("gfx900", arms(UNKNOWN, ACQUIRE, RELAXED))
try("with no such help the match is unchecked", code_arms("ADD | VM | INV", "ADD"), "unchecked:unmatched-operation")
try("unless every alignment fails", code_arms("ADD", "ADD"), "error:missing-invalidate")
try = given("gfx900", arms(UNKNOWN, ACQUIRE, ACQUIRE))
try("like arms", code_arms("ADD | VM | INV", "ADD | VM | INV"))
try("one cannot stand in for the other", code_arms("ADD | VM | INV", "ADD"),
  "unchecked:unmatched-operation error:missing-invalidate")
try("they may be merged", "ADD | VM | INV | STORE")

given("gfx900", arms("%c = icmp eq i32 %n, 5", "br i1 %c, label %z, label %w | w: | fence AGENT acquire", RELAXED))(
  "an arm that a branch around it rules out needs no code", code_arms("s_nop 0", "ADD"))

try = given("gfx900", HINTED .. "%m = and i32 %v, 7 | %w = load i32, H | %e = and i32 %w, 7 | store i32 %e, L | "
  .. arms(UNKNOWN, RELAXED:gsub("i32 1", "i32 %%m"), "store i32 1, L"))
try("a nontemporal load may sink to its use", "LOAD | VM | LDS | " .. code_arms("LOAD glc slc | VM | ADD", "LDS"))
try("and needs its bits there", "LOAD | VM | LDS | " .. code_arms("LOAD | VM | ADD", "LDS"), "error:weak-cache-bits")

try = given("gfx900", arms("%c = icmp ult i32 %id, 5", "%d = icmp ult i32 %id, 9 | br i1 %d, label %u, label %w | u: | "
  .. ACQUIRE .. " | br label %z | w: | " .. RELAXED, "store i32 1, L"))
local function with_dead_arm(live)
  return code_arms("s_cbranch_vccz 3f | " .. live .. " | s_branch 2f | 3: | ADD", "LDS")
end
try("an arm that never runs may keep its code", with_dead_arm("ADD | VM | INV"), "unchecked:unmatched-operation")
try("which does not excuse the other", with_dead_arm("ADD"), "error:missing-invalidate")

local UNCHECKED = "unchecked:unmatched-operation"
local HINTED_ARMS = { HINTED .. "store i32 %v, L", "%w = load i32, H, !nontemporal !3 | store i32 %w, L" }
local COPY, HINTED_COPY = "LOAD | VM | LDS", "LOAD glc slc | VM | LDS"
try = given("gfx900", arms(UNKNOWN, table.unpack(HINTED_ARMS)))
try("like arms with hints", code_arms(HINTED_COPY, HINTED_COPY))
try("one does not lend its bits to the other", code_arms(HINTED_COPY, COPY), "error:weak-cache-bits " .. UNCHECKED)
try = given("gfx900", looping(HINTED .. "store i32 1, L", "%w = load i32, H, !nontemporal !3" .. SUM))
local function left_its_loop(second)
  return "1: | LDS | s_cbranch_scc1 1b | LOAD glc slc | " .. second .. " | VM | LDS"
end
try("a nontemporal load may sink beside another", left_its_loop "LOAD glc slc")
try("and does not serve for both", left_its_loop "LOAD", "error:weak-cache-bits")

local FENCED_ARMS = { "store i32 1, L | fence AGENT acquire", "store i32 2, L | fence GROUP acquire" }
try = given("gfx900", arms("%c = icmp eq i32 %n, 5", table.unpack(FENCED_ARMS)))
try("fences in like arms", code_arms("LDS | INV", "LDS"))
try("may not change places", code_arms("LDS", "LDS | INV"), "error:missing-invalidate")
given("gfx900", arms(UNKNOWN, table.unpack(FENCED_ARMS)))("which is no pass where the condition is unknown",
  code_arms("LDS", "LDS | INV"), UNCHECKED)

try = given("gfx900", "%c = icmp eq i32 %n, 5 | br i1 %c, label %x, label %z | x: | store i32 1, G | br label %z | z:"
  .. PUBLISH)
local function waits_if(test)
  return ARGUMENTS .. "s_cmp_eq_u32 s2, 5 | s_cbranch_scc0 1f | STORE | 1: | " .. test
    .. " | s_cbranch_scc0 2f | VM | 2: | STORE"
end
try("a wait that only an impossible path skips is no error", waits_if "s_cmp_eq_u32 s2, 5", UNCHECKED)
try("but one under another condition is", waits_if "s_cmp_eq_u32 s2, 6", "error:missing-wait")

for condition, expected in pairs { ["icmp eq i32 %n, 5"] = "error:missing-access", ["freeze i1 undef"] = UNCHECKED } do
  given("gfx900", arms("%c = " .. condition, "store i32 1, L | " .. RELAXED, "store i32 1, L"))(
    "an arm has no update under " .. condition, "LDS | STORE", expected)
end

local CONDITIONAL_WORK =
  "%t = call i32 @llvm.amdgcn.s.getreg(i32 1) | %d = icmp eq i32 %t, 1 | br i1 %d, label %u, label %e"
  .. " | u: | store i32 1, L | br label %e | e: | BARRIER | %c = icmp eq i32 %t, 5 | br i1 %c, label %x, label %z | z:"
try = given("gfx900", "BARRIER | br label %x | x: | " .. CONDITIONAL_WORK)
try("the barrier that ends a loop may be merged with the one before it",
  "1: | s_barrier | s_cbranch_scc0 2f | s_cbranch_vccz 1b | LDS | LGKM | s_branch 1b | 2: | s_nop 0")
try("but cannot serve for it from the end", "1: | s_cbranch_vccz 2f | LDS | LGKM | 2: | s_barrier | s_cbranch_scc0 1b",
  "error:missing-access " .. UNCHECKED)

for bound, expected in pairs { [9] = "", [3] = "error:missing-access" } do
  local inner = "%d = icmp ult i32 %n, " .. bound .. " | br i1 %d, label %z, label %w | w: | store i32 1, L | "
  given("gfx900", arms("%c = icmp ult i32 %n, 5", inner .. RELAXED, "store i32 1, L"))(
    "below 5, an update from " .. bound .. " on has no code", ARGUMENTS .. "s_cmp_lt_u32 s2, 5 | s_cbranch_scc0 1f"
    .. " | s_cmp_lt_u32 s2, " .. bound .. " | s_cbranch_scc1 2f | 1: | LDS | 2: | STORE", expected)
end

local ir = write_ir("fence AGENT acquire")
local code = checking.source("gfx900", checking.kernel("gfx900", "other", "s_endpgm"))
local verdict, result = checking.verdict("--ir", ir, code)
tap.is(("%s %d %d"):format(verdict, result.status, result.json.summary.operations),
  "unchecked:unpaired-code unchecked:unmatched-operation refused 2 1",
  "a function with no code is unchecked")

local function refuses(name, command, part)
  result = tap.run(command)
  tap.ok(result.status == 2 and result.err:find(part, 1, true), name, result.status .. " " .. result.err)
end
local function check(path) return { tap.FENCELINE, "check", "--ir", path, code } end
local function defining(...)
  local text = ""
  for _, name in ipairs { ... } do
    local body = name:find("^fenced") and "fence acquire" or ""
    text = text .. ("define void @%s() {\n%s\nret void\n}\n"):format(name, body)
  end
  return check(tap.write(tap.scratch("named.ll"), text))
end
refuses("the IR of another program is refused", defining("stranger"), "nothing paired")
tap.is(tap.run(defining("other")).status, 0, "a function with nothing to check still pairs")
result = tap.run(defining("other", "fenced_a", "fenced_b"))
tap.ok(result.out:find("in fenced_a") and result.out:find("in fenced_b"), "each function with no code is named",
  result.out)
refuses("bad IR is refused at its line", check(tap.write(tap.scratch("bad.ll"), "\ndefine nonsense")), "bad.ll:2:")
refuses("so is damaged bitcode", check(tap.write(tap.scratch("bad.bc"), "BC\xc0\xde" .. ("\xff"):rep(60))), "bad.bc")
refuses("and empty IR", check(tap.write(tap.scratch("empty.ll"), "")), "holds no function")
refuses("and IR for a host", check(tap.write(tap.scratch("host.ll"), 'target triple = "x86_64-linux-gnu"')), "x86_64")
refuses("without LLVM it says what to install", { "env", "FENCELINE_LLVM=no-such-library", table.unpack(check(ir)) },
  "libllvm22")
tap.done()
