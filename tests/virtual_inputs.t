-- check, explain and show on PTX and SPIR-V.
local checking = require "checking"
local tap = require "tap"
local virtual = require "virtual"

tap.needs "spirv-as"

local function ptx(steps, target) return virtual.ptx(tap.scratch("case.ptx"), "f", steps, target) end
local function spirv(step) return virtual.spirv(tap.scratch("case.s"), "f", { step }) end
local function check(path) return (checking.verdict(path)) end
local function explain(path) return tap.output { tap.FENCELINE, "explain", path } end

local INVALID = "error:invalid-qualifiers"
tap.is(check(ptx { "ld.acquire.cluster" }), "", "sm_90 has clusters")
tap.is(check(ptx({ "ld.acquire.cluster" }, "sm_80")), INVALID, "sm_80 has none")
tap.is(check(ptx { "ld.release.gpu" }), INVALID, "a load cannot release")
tap.is(check(ptx { "st.acquire.gpu" }), INVALID, "a store cannot acquire")
tap.is(check(ptx { "frobnicate.b32 %r1" }), "unchecked:unreadable-code", "an unknown instruction is no pass")
tap.is(tap.fenceline_json("check", ptx { "/* ; */ mov.b32 %r1, // ;\n 0", "ld.release.gpu" }).json.findings[1].line, 12,
  "comments and line breaks within a statement")
tap.is(check(spirv "OpAtomicLoad Device Acquire"), "", "a sound SPIR-V load")
tap.is(check(spirv "OpAtomicLoad Device Release"), INVALID, "one that releases")
tap.is(check(spirv "OpAtomicLoad QueueFamily Acquire"), INVALID, "a scope that OpenCL lacks")
tap.is(check(spirv "OpAtomicIAdd Device Acquire+Release"), INVALID, "two orderings at once")
for _, case in ipairs {
  { "OpAtomicIAdd Subgroup Relaxed", "OpAtomicIAdd Invocation Relaxed" },
  { "OpAtomicStore Workgroup Release", "OpAtomicStore Invocation Release" },
  { "OpAtomicStore Device SequentiallyConsistent", "OpAtomicStore Device AcquireRelease" },
  { "OpMemoryBarrier Invocation Acquire ImageMemory", "OpMemoryBarrier QueueFamily Acquire ImageMemory" },
  { "OpAtomicCompareExchange Device Acquire Acquire", "OpAtomicCompareExchange Device Relaxed Acquire" },
  { "OpAtomicCompareExchange Device Release Acquire", "OpAtomicCompareExchange Device Release Release" },
  { "OpGroupAll Subgroup", "OpGroupAll Device" },
  { "OpGroupWaitEvents Workgroup", "OpGroupWaitEvents Subgroup" },
  { "OpControlBarrierArriveINTEL Workgroup Device Release", "OpControlBarrierArriveINTEL Workgroup Device Acquire" },
  { "OpControlBarrierWaitINTEL Workgroup Device Acquire", "OpControlBarrierWaitINTEL Subgroup Device Acquire" },
} do
  tap.is(check(spirv(case[1])) .. "/" .. check(spirv(case[2])), "/" .. INVALID, "OpenCL has no " .. case[2])
end

tap.has(explain(ptx { "ld.global.cg" }), "not in L1", "explain gives a cache operator's policy")
tap.has(explain(ptx { "ld.relaxed.gpu.global", "fence.acq_rel.gpu" }), "monotonic|acquire agent global",
  "and the cells of an alternative")
tap.has(explain(spirv "OpAtomicStore Device Release CrossWorkgroupMemory"), "release agent global", "also in SPIR-V")
tap.has(explain(spirv "OpAtomicStore Device SequentiallyConsistent"), "seq_cst agent global",
  "an ordering counts without storage classes")
tap.ok(not explain(spirv "OpAtomicLoad Device Relaxed"):find "acquire", "but only the one that is stated")
tap.has(tap.run(tap.FENCELINE .. " show sm_90 load acquire agent global").out, "  or\n  1. ld.relaxed.gpu",
  "show lists alternatives")
for target, fence in pairs { sm_80 = "acq_rel", sm_90 = "acquire" } do
  tap.has(tap.run { tap.FENCELINE, "show", target, "fence", "acquire", "agent" }.out, "1. fence." .. fence .. ".gpu",
    "and the fence that " .. target .. " has")
end
tap.ok(not explain(ptx { "red.relaxed.gpu.global", "fence.acq_rel.gpu" }):find "atomicrmw[^\n]*acq",
  "explain credits no reduction with an acquire")
tap.has(tap.run(tap.FENCELINE .. " show spirv64 barrier global").out,
  "OpControlBarrier Workgroup Workgroup AcquireRelease CrossWorkgroupMemory", "and barriers")

local ADD, STORE = "atomicrmw_acquire_agent_global_O2", "store_seq_cst_agent_global_O2"
local cases = {
  { "qualifiers in any order", "", ADD, "atom.global.gpu.acquire" },
  { "a stronger and wider access", "", ADD, "atom.acq_rel.sys" },
  { "another state space", "error:missing-access", ADD, "atom.acquire.gpu.shared::cta" },
  { "the mapping of CUDA 12.8", "", STORE, "fence.sc.gpu", "st.release.gpu" },
  { "membar and volatile", "", STORE, "membar.gl", "st.volatile" },
  { "a fence under a predicate", "error:missing-fence", STORE, "@!%p fence.sc.gpu", "st.relaxed.gpu" },
  { "a fence that a branch skips", "error:missing-fence", STORE, "@%p bra L", "fence.sc.gpu", "L: mov.b32 %r1, 0",
    "st.relaxed.gpu" },
  { "labels within braces", "", STORE, "{ @%p bra L; L: } fence.sc.gpu; { L: }", "st.relaxed.gpu" },
  { "a proxy fence", "error:weak-ordering", ADD, "atom.relaxed.gpu", "fence.proxy.tensormap::generic.acquire.gpu" },
}
for _, case in ipairs(cases) do case.symbol, case.steps = case[3], { table.unpack(case, 4) } end
virtual.judge("ptx", "sm_90", cases)
for _, case in ipairs(cases) do tap.is(virtual.verdict(case.findings), case[2], case[1]) end

local COMPARE = "OpAtomicCompareExchange Device Acquire CrossWorkgroupMemory "
local compares = {
  { symbol = "cmpxchg_acquire_acquire_agent_global_O2", steps = { COMPARE .. "Acquire" } },
  { symbol = "cmpxchg_acquire_acquire_agent_global_O2", steps = { COMPARE .. "Relaxed" } },
}
virtual.judge("spirv", "spirv64", compares)
tap.is(virtual.verdict(compares[1].findings) .. "/" .. virtual.verdict(compares[2].findings), "/error:weak-ordering",
  "a compare keeps its failure ordering")

local function refusal(text)
  local result = tap.run { tap.FENCELINE, "check", tap.write(tap.scratch("bad"), text) }
  return result.status == 2 and result.err or ""
end

local text, module = tap.read(ptx { "ld.acquire.gpu" }), tap.read(spirv "OpAtomicLoad Device Acquire")
local retyped = tap.write(tap.scratch("dos.ptx"), "\239\187\191" .. text:gsub("\n", "\r\n"))
tap.is(tap.run { tap.FENCELINE, "check", retyped }.status, 0, "a BOM and CRLF change nothing")
tap.has(refusal(text:sub(1, -5)), "the file ends inside f", "PTX that is cut off is refused")
tap.has(refusal((text:gsub("sm_90", "sm_999"))), ":2: unknown processor sm_999", "and so is an unknown target")
tap.has(refusal(module:sub(1, -5)), "cut off", "and SPIR-V that is cut off")
for name, whole in pairs { ptx = text, spirv = module } do
  local folder = tap.scratch("cut-" .. name)
  tap.run { "mkdir", folder }
  for length = 1, #whole do
    tap.write(("%s/%d"):format(folder, length), whole:sub(1, length))
    tap.write(("%s/%d-"):format(folder, length), whole:sub(1, length - 1) .. "\255" .. whole:sub(length + 1))
  end
  tap.ok(tap.run { tap.FENCELINE, "explain", folder }.status <= 2, "no cut and no damaged byte crashes on " .. name)
end
tap.done()
