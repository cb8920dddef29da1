-- What the IR states in the terms of the machine: llc's code for it passes, and each weakened twin fails by its rule.
local checking = require "checking"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llc-22", "llvm-mc-22")

local WORDS = {
  G = "ptr addrspace(1) %g", H = "ptr addrspace(1) %h", B = "ptr addrspace(8) %b", BUFFER =
  "@llvm.amdgcn.raw.ptr.buffer",
  ASM = "call void asm sideeffect", MEMORY = '"~{memory}"()',
}

local FRAMES = {
  amdgcn = [[
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %%p, ptr addrspace(1) %%q, i32 %%n, ptr addrspace(8) %%b,
    ptr addrspace(3) %%l, <8 x i32> %%image) "amdgpu-flat-work-group-size"="1,%d" {
  %%id = call i32 @llvm.amdgcn.workitem.id.x()
]],
  nvptx64 = [[
define ptx_kernel void @k(ptr addrspace(1) %%p, ptr addrspace(1) %%q, i32 %%n, ptr addrspace(3) %%l) {
  %%id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
]],
}

local function verdict(...)
  local words = lists.words((checking.verdict("--skip", "races,lds,registers", ...)))
  return table.concat(lists.unique(words), " ")
end

-- Compiles a body and tests its code. Gives a function that tests the code with one pattern replaced, which for AMDGPU
-- must get the same verdict as an object.
local function given(name, target, body, expected, lanes)
  local is_ptx = target:find "^sm_"
  local ir = tap.write(tap.scratch("case.ll"), FRAMES[is_ptx and "nvptx64" or "amdgcn"]:format(lanes or 256)
    .. "%g = getelementptr i32, ptr addrspace(1) %p, i32 %id\n%h = getelementptr i32, ptr addrspace(1) %q, i32 %id\n"
    .. body:gsub("%s*|%s*", "\n"):gsub("%f[%w]%u+%f[^%w_]", WORDS) .. "\nret void\n}\n!0 = !{}\n!1 = !{i32 1}\n")
  local code = tap.output(("llc-22 -mcpu=%s %s %s -o -"):format(target,
    is_ptx and "-mtriple=nvptx64-nvidia-cuda -mattr=+ptx86" or "", ir))
  local function try(what, text, wanted)
    local path = tap.write(tap.scratch(is_ptx and "case.ptx" or "case.s"), text)
    local found = verdict("--ir", ir, path)
    local assembled = is_ptx and found or verdict("--ir", ir, checking.assemble(target, path))
    tap.is(found .. " / " .. assembled, wanted .. " / " .. wanted, ("%s on %s%s"):format(name, target, what))
  end
  try("", code, expected or "")
  return function(what, pattern, replacement, wanted)
    local text, count = code:gsub(pattern, replacement, 1)
    assert(count == 1, pattern .. " is not in\n" .. code:sub(1, 1500))
    try(": " .. what, text, wanted)
  end
end

local BITS, WAIT, GONE = "error:weak-cache-bits", "error:missing-wait", "error:missing-access"

--- Volatile copies.
local try = given("a volatile memcpy", "gfx942", "call void @llvm.memcpy.p1.p1.i32(G, H, i32 32, i1 true)")
try("one load has no bits", "(global_load[^\n]*) sc0 sc1", "%1", BITS)
try("one store is not awaited", "(global_store[^\n]*\n)%s*s_waitcnt vmcnt%(0%)", "%1", WAIT)
try = given("one of any length, beside a plain store", "gfx1200",
  "store i32 1, H | call void @llvm.memset.p1.i32(G, i8 0, i32 %n, i1 true)")
try("its loop has no bits", " scope:SCOPE_SYS", "", BITS)
given("a memmove that is not volatile", "gfx942", "call void @llvm.memmove.p1.p1.i32(G, H, i32 %n, i1 false)")

--- The policy argument of intrinsics.
local function load(policy, name, offset)
  return ("%%%s = call i32 BUFFER.load.i32(B, i32 %%id, i32 %d, i32 %d) | store i32 %%%s, %s"):format(name or "v",
    offset or 0, policy, name or "v", name and "H" or "G")
end
for _, case in ipairs {
  { "gfx900", 1, " glc" }, { "gfx900", 2, " slc" }, { "gfx90a", 16, " scc" }, { "gfx942", 17, " sc1" },
  { "gfx942", 2, " nt" }, { "gfx1030", 5, " dlc" }, { "gfx1200", 6, " th:TH_LOAD_NT_HT" },
  { "gfx1200", 24, " scope:SCOPE_SYS" }, { "gfx1100", -2147483648, " glc" },
} do
  try = given("a buffer load with policy " .. case[2], case[1], load(case[2]))
  try("it lacks" .. case[3], "(buffer_load[^\n]*)" .. case[3], "%1", BITS)
end
try = given("two loads, one stronger than the other", "gfx942", load(16) .. " | " .. load(17, "w", 64))
try("the stronger cannot serve for both", "(offen) sc1", "%1", BITS)
try("stronger bits serve", "(offen) sc1", "%1 sc0 sc1", "")
try = given("a buffer load beside a volatile one, in a function with a branch", "gfx942", load(16)
  .. " | %w = load volatile i32, H | %c = icmp eq i32 %w, 5 | br i1 %c, label %one, label %all | one:"
  .. " | store i32 1, H | br label %all | all:")
try("the volatile one does not lend its bits", "(offen) sc1", "%1", BITS)
try = given("a buffer store", "gfx942", "call void BUFFER.store.i32(i32 1, B, i32 %id, i32 0, i32 16) | store i32 2, G")
try("it has no bits", " sc1", "", BITS)
try = given("a buffer atomic", "gfx942", "%v = call i32 BUFFER.atomic.add.i32(i32 %id, B, i32 %id, i32 0, i32 16)")
try("it has no bits", " sc1", "", BITS)
try("it is gone", "buffer_atomic_add[^\n]*", "", GONE)
try = given("an image load", "gfx1030",
  "%v = call <4 x float> @llvm.amdgcn.image.load.1d.v4f32.i32(i32 15, i32 %id, <8 x i32> %image, i32 0, i32 1)"
  .. " | store <4 x float> %v, G")
try("it has no bits", " glc", "", BITS)
try = given("a load into LDS", "gfx942",
  "call void @llvm.amdgcn.global.load.lds(G, ptr addrspace(3) %l, i32 4, i32 0, i32 17)")
try("it has too few bits", " sc1", "", BITS)
given("a load that nothing uses", "gfx942",
  "%v = call i32 BUFFER.load.i32(B, i32 %id, i32 0, i32 17) | %w = load i32, G"
  .. " | store i32 %w, H")
given("the policy of a scalar load", "gfx1030",
  "%v = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> zeroinitializer, i32 0, i32 1) | store i32 %v, G",
  "unchecked:unmatched-operation")
try = given("a plain buffer store before a release", "gfx900",
  'call void BUFFER.store.i32(i32 1, B, i32 %id, i32 0, i32 0) | fence syncscope("workgroup") release'
  .. " | call void @llvm.amdgcn.s.barrier()")
try("it sinks below the barrier", "(buffer_store[^\n]*)(.-s_barrier)", "%2\n%1", "error:access-crossed-fence")

--- Last use.
local LAST_USE = "%v = load i32, G, !amdgpu.last.use !0, !nontemporal !1 | store i32 %v, H"
given("a last use", "gfx1200", LAST_USE)("it is only nontemporal", "TH_LOAD_LU", "TH_LOAD_NT", BITS)
given("where there is no such hint, nontemporal holds", "gfx942", LAST_USE)("it has no bits", " nt\n", "\n", BITS)
given("a volatile last use", "gfx1200", LAST_USE:gsub("load i32", "load volatile i32"), "")(
  "it is only volatile", " th:TH_LOAD_BYPASS", "", BITS)

--- Volatile updates.
local UPDATE = '%%v = atomicrmw %s add %s, i32 1 syncscope("agent") monotonic'
for _, target in ipairs { "gfx942", "gfx1100" } do
  given("a volatile update that llc folds", target, UPDATE:format("volatile", "ptr addrspace(1) %p"), GONE)
  given("one that is not volatile may be folded", target, UPDATE:format("", "ptr addrspace(1) %p"))
  given("one in each lane, after one that is folded", target,
    UPDATE:format("", "ptr addrspace(1) %p") .. " | " .. UPDATE:format("volatile", "H"):gsub("%%v", "%%w"))
end
given("one for which the program elects a lane", "gfx1100", "%lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)"
  .. " | %first = icmp eq i32 %lane, 0 | br i1 %first, label %one, label %all | one: | "
  .. UPDATE:format("volatile", "G")
  .. " | br label %all | all:")

--- Cluster barriers.
for _, lanes in ipairs { 32, 256 } do
  try = given("a cluster barrier of " .. lanes .. " lanes", "gfx1250", "call void @llvm.amdgcn.s.cluster.barrier()", "",
    lanes)
  try("it does not meet the cluster", "s_barrier_signal %-3(.-)s_barrier_wait %-3", "%1", GONE)
end
try("it waits for the work-group alone", "s_barrier_wait %-3", "s_barrier_wait -1", "error:missing-barrier")
try = given("a cluster barrier", "sm_90", "store i32 1, G | call void @llvm.nvvm.barrier.cluster.arrive.aligned()"
  .. " | call void @llvm.nvvm.barrier.cluster.wait.aligned() | %v = load i32, H | store i32 %v, G")
-- The one instruction that is left may be either half.
try("it does not wait", "barrier.cluster.wait[^\n]*", "", "unchecked:unmatched-operation error:missing-barrier")
try("it releases nothing", "cluster.arrive", "%0.relaxed", "error:weak-ordering")
try("it is the work-group's", "barrier.cluster.wait[^\n]*", "bar.sync 0;", "error:missing-barrier")

--- Inline assembly of AMDGPU.
try = given("a release in assembly", "gfx942", [[store i32 1, G | ASM "buffer_wbl2 sc1", MEMORY
  ASM "s_waitcnt vmcnt($0)", "n,~{memory}"(i32 0) | ASM "global_atomic_add $0, $1, off sc1", "v,v"(H, i32 %id)]])
try("its write-back is gone", "buffer_wbl2 sc1", "", "error:missing-writeback")
try("its write-back is narrower", "buffer_wbl2 sc1", "buffer_wbl2 sc0", "error:missing-writeback")
try("its wait is gone", "s_waitcnt vmcnt%(0%)", "", "error:writeback-not-awaited " .. WAIT)
try("its write-back comes before the store", "(global_store[^\n]*)(.-buffer_wbl2 sc1)", "%2\n%1",
  "warning:writeback-not-awaited error:missing-writeback")
try("its atomic has no bits", "off sc1", "off", BITS)
try("its atomic is gone", "global_atomic_add[^\n]*", "", GONE)
try = given("an acquire in assembly", "gfx1200", [[
  %f = call i32 asm sideeffect
    "global_load_b32 $0, $1, off scope:SCOPE_DEV\0As_wait_loadcnt 0x0\0Aglobal_inv scope:SCOPE_DEV",
    "=v,v,~{memory}"(G) | %v = load i32, H | %sum = add i32 %v, %f | store i32 %sum, G]])
try("its load has no scope", "off scope:SCOPE_DEV", "off", BITS)
try("its invalidate is gone", "global_inv scope:SCOPE_DEV", "", "error:missing-invalidate")
given("a barrier in assembly", "gfx942", [[ASM "s_waitcnt lgkmcnt(0)\0As_barrier", MEMORY]])("it is gone", "s_barrier",
  "", GONE)
given("assembly that only computes", "gfx942",
  [[ASM "s_nop 0 ; $0", "v"(i32 %id) | store atomic i32 1, G monotonic, align 4]])
given("assembly with a macro", "gfx942", [[ASM ".rept 2\0As_barrier\0A.endr", MEMORY]], "unchecked:unmatched-operation")

--- Inline assembly of PTX, as Triton writes it. This IR has no triple.
try = given("a lock in assembly", "sm_90", [[%one = icmp eq i32 %id, 0
  %old = call i32 asm sideeffect "mov.u32 $0, 0x0;\0A@$4 atom.global.acq_rel.gpu.cas.b32 $0, [ $1 + 0 ], $2, $3;",
    "=r,l,r,r,b"(ptr addrspace(1) %p, i32 0, i32 1, i1 %one)
  ASM "@$2 st.shared.b32 [ $0 + 0 ], $1;", "r,r,b"(ptr addrspace(3) %l, i32 %old, i1 %one)
  ASM "bar.sync $0, 128;", "n"(i32 1) | %v = call i32 asm sideeffect "ld.global.b32 { $0 }, [ $1 + 0 ];", "=r,l"(H)
  ASM "fence.proxy.async.shared::cta;", ""() | ASM "st.global.b32 [ $0 + 0 ], { $1 };", "l,r"(H, i32 %v)
  ASM "fence.acq_rel.sys;", MEMORY | ASM "red.global.relaxed.gpu.add.u32 [$0], 1;", "l"(ptr addrspace(1) %p)
  call void @llvm.nvvm.membar.gl()]])
try("its atomic is relaxed", "acq_rel.gpu.cas", "relaxed.gpu.cas", "error:weak-ordering")
try("its atomic is narrower", "acq_rel.gpu.cas", "acq_rel.cta.cas", "error:narrow-scope")
try("its barrier is gone", "bar.sync[^\n]*", "", "error:missing-barrier")
try("its barrier is another", "bar.sync 1", "bar.sync 2", "error:missing-barrier")
try("its load rises above the barrier", "(bar.sync[^\n]*)(.-)(ld.global[^\n]*)", "%3%2%1", "error:access-crossed-fence")
try("its proxy fence is gone", "fence.proxy[^\n]*", "", "error:missing-fence")
try("its fence is narrower", "acq_rel.sys", "acq_rel.gpu", "error:narrow-scope")
try("its reduction is gone", "red.global[^\n]*", "", GONE)
try("the intrinsic's fence is narrower", "membar.gl", "membar.cta", "error:narrow-scope")
tap.done()
