-- check --ir on PTX and SPIR-V: plain accesses stay on their side of what orders them, and barriers keep their numbers.
local findings = require "findings"
local kernels = require "synchronising"
local lists = require "support.lists"
local tap = require "tap"
local virtual = require "virtual"

tap.needs("llc-22", "clang-22")

local TRIPLES = { ptx = "nvptx64-nvidia-cuda", spirv = "spirv64-unknown-unknown" }
local FLAGS = { ptx = "-mcpu=sm_90", spirv = "-filetype=obj" }

local function compile(isa, ir, level)
  local result = tap.run { "llc-22", FLAGS[isa], level or "-O2", ir, "-o", "-" }
  assert(result.status == 0, result.err)
  return result.out
end

local function check(ir, code)
  return tap.fenceline_json("check", "--ir", ir, tap.write(tap.scratch("code"), code)).json
end

local WORDS = {
  P = "ptr addrspace(1) %p", Q = "ptr addrspace(1) %q", R = "ptr addrspace(1) %r",
  BARRIER = "call void @llvm.nvvm.barrier.cta.sync.aligned.all",
  SOME = "call void @llvm.nvvm.barrier.cta.sync.aligned.count",
  REDUCE = "call i32 @llvm.nvvm.barrier.cta.red.popc.aligned.all",
}

local function write_ir(isa, body)
  return tap.write(tap.scratch("case.ll"), ('target triple = "%s"\ndefine void @f(%s, %s, %s, i32 %%n) {\n'
    .. "%%c = icmp eq i32 %%n, 5\n%s\nret void\n}\n"):format(TRIPLES[isa], WORDS.P, WORDS.Q, WORDS.R,
    (body:gsub("%s*|%s*", "\n"):gsub("%f[%w]%u+%f[%W]", WORDS))))
end

-- llc's fences name no storage class in SPIR-V, which is another test's subject.
local function verdict(ir, code)
  return virtual.verdict(lists.filter(check(ir, code).findings, function(finding)
    return finding.rule ~= "unfenced-storage"
  end))
end

-- The code of `body` passes, and that of `twin` draws `expected` against the same IR.
local function pair(isa, name, body, twin, expected)
  local weakened = compile(isa, write_ir(isa, twin))
  local ir = write_ir(isa, body)
  tap.is(verdict(ir, compile(isa, ir)) .. "/" .. verdict(ir, weakened), "/" .. expected, isa .. ": " .. name)
end

local CROSSED, UNCHECKED = "error:access-crossed-fence", "unchecked:unmatched-operation"
local STORE, OTHER, LOAD, USE = "store i32 1, P | ", "store i32 2, Q | ", "%v = load i32, P | ", "store i32 %v, R | "
local RELEASE, ACQUIRE = "fence release | ", "fence acquire | "
local function in_arm(body) return "br i1 %c, label %a, label %z | a: | " .. body .. "br label %z | z:" end
local function in_arms(first, second)
  return "br i1 %c, label %a, label %b | b: | " .. second .. "br label %z | a: | " .. first .. "br label %z | z:"
end

for _, isa in ipairs { "ptx", "spirv" } do
  pair(isa, "a release above its store", STORE .. RELEASE .. OTHER, RELEASE .. STORE .. OTHER, CROSSED)
  pair(isa, "a release above one of two", STORE .. OTHER .. RELEASE, STORE .. RELEASE .. OTHER, CROSSED)
  pair(isa, "a release above its load", LOAD .. RELEASE .. USE, RELEASE .. LOAD .. USE, CROSSED)
  pair(isa, "an acquire below its load", ACQUIRE .. LOAD .. USE, LOAD .. ACQUIRE .. USE, CROSSED)
  pair(isa, "an acquire below its store", ACQUIRE .. STORE, STORE .. ACQUIRE, CROSSED)
  pair(isa, "a release may sink", RELEASE .. STORE, STORE .. RELEASE, "")
  pair(isa, "an acquire may rise", LOAD .. ACQUIRE .. USE, ACQUIRE .. LOAD .. USE, "")
  pair(isa, "behind a branch", in_arm(STORE .. RELEASE), in_arm(RELEASE .. STORE), CROSSED)
  pair(isa, "one arm cannot stand in for another", in_arms(STORE .. RELEASE, RELEASE .. OTHER),
    in_arms(RELEASE .. STORE, RELEASE .. OTHER), CROSSED)
end

local PUBLISH, MEET = "store atomic i32 1, Q release, align 4 | ", "BARRIER(i32 0) | "
pair("ptx", "a release store above a plain one", STORE .. PUBLISH, PUBLISH .. STORE, CROSSED)
pair("ptx", "a barrier above its store", STORE .. MEET, MEET .. STORE, CROSSED)
pair("ptx", "a barrier below its load", MEET .. LOAD .. USE, LOAD .. MEET .. USE, CROSSED)
pair("ptx", "half of a wide store below its release", "store <2 x i64> <i64 1, i64 2>, P | " .. RELEASE,
  "store i64 1, P | " .. RELEASE .. "store i64 2, Q", CROSSED)

local WRONG = "error:missing-barrier"
pair("ptx", "another barrier number", "BARRIER(i32 1)", "BARRIER(i32 2)", WRONG)
pair("ptx", "two that change places", MEET .. "BARRIER(i32 1)", "BARRIER(i32 1) | " .. MEET, WRONG .. " " .. WRONG)
pair("ptx", "another count of threads", "SOME(i32 1, i32 64)", "SOME(i32 1, i32 32)", WRONG)
pair("ptx", "a count where all are due", "BARRIER(i32 1)", "SOME(i32 1, i32 32)", WRONG)
pair("ptx", "the number of one that reduces", "%v = REDUCE(i32 1, i1 %c) | " .. USE,
  "%v = REDUCE(i32 2, i1 %c) | " .. USE, WRONG)
pair("ptx", "a number behind a branch", in_arm(MEET), in_arm "BARRIER(i32 1) | ", WRONG)
pair("ptx", "a number in one of two arms", in_arms(MEET, "BARRIER(i32 1) | "), in_arms(MEET, "BARRIER(i32 2) | "),
  WRONG)
pair("ptx", "a number in a register", MEET, "BARRIER(i32 %n)", UNCHECKED)

local function is_about_crossing(finding)
  return finding.severity == "error" and finding.rule ~= "unfenced-storage" or finding.message:find "may have crossed"
end

for _, isa in ipairs { "ptx", "spirv" } do
  for _, level in ipairs { "-O0", "-O2" } do
    local ir = tap.scratch("tiles.ll")
    assert(tap.run { "clang-22", "--target=" .. TRIPLES[isa], "-nogpulib", "-O2", "-S", "-emit-llvm",
      "tests/fixtures/tiles.cl", "-o", ir }.status == 0)
    tap.is(verdict(ir, compile(isa, ir, level)), "", ("reshaped accesses pass on %s %s"):format(isa, level))
    ir = tap.write(tap.scratch("random.ll"), kernels.retarget(kernels.module(1, 60, true), isa))
    local report = check(ir, compile(isa, ir, level))
    tap.ok(report.summary.operations > 100 and not lists.find(report.findings, is_about_crossing),
      "and random kernels show no crossing", findings.keys(report, "error", findings.rule_and_symbol))
  end
end

for _, isa in ipairs { "ptx", "spirv" } do
  local module, planted = kernels.retarget(kernels.module(2, 200, true), isa), {}
  -- A flag after each release keeps a later fence from serving for it.
  module = module:gsub("  fence[^\n]* release\n", "%0  store volatile i32 0, ptr addrspace(1) %%a\n")
  local sunk = module:gsub("(@(k%d+)%(.-\n})", function(body, name)
    local edited, count = body:gsub("(  store i32 [^\n]*\n)(  fence[^\n]* release\n)", "%2%1", 1)
    planted[#planted + 1] = count > 0 and name or nil
    return edited
  end)
  local code = compile(isa, tap.write(tap.scratch("sunk.ll"), sunk))
  local reported = lists.set(lists.map(check(tap.write(tap.scratch("random.ll"), module), code).findings,
    function(finding) return finding.rule ~= "unfenced-storage" and finding["function"] or nil end))
  tap.ok(#planted > 10, isa .. ": in many random kernels a store can sink below its release", #planted)
  tap.is(table.concat(lists.filter(planted, function(name) return not reported[name] end), " "), "", "and none passes")
end
tap.done()
