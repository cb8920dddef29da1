-- check --ir tells like accesses apart by their addresses: the code of a twin in which they change places must fail.
local findings = require "findings"
local tap = require "tap"

tap.needs("llc-22")

local WORDS = {
  DATA = "ptr addrspace(1) %data", FLAG = "ptr addrspace(1) %flag", AGENT = 'syncscope("agent")',
  GROUP = 'syncscope("workgroup")',
}

-- `form` is a calling convention, and statements that give %data and %flag.
local function write_ir(form, body)
  return tap.write(tap.scratch("case.ll"), ('target triple = "amdgcn-amd-amdhsa"\n'
    .. "define %s void @f(i16 %%n, ptr addrspace(1) %%a, ptr addrspace(1) %%b, i32 %%i) {\n%s\nret void\n}\n"):format(
    form[1], ((form[2] .. "|" .. body):gsub("%s*|%s*", "\n"):gsub("%f[%w]%u+%f[%W]", WORDS))))
end

local function step(name, from, index)
  return ("%%%s = getelementptr i32, ptr addrspace(1) %%%s, i32 %s | "):format(name, from, index)
end

local function compile(target, ir, flag)
  local result = tap.run { "llc-22", "-mcpu=" .. target, flag, ir, "-o", "-" }
  assert(result.status == 0, result.err)
  return result.out
end

local function verdict(ir, code)
  local report = tap.fenceline_json("check", "--ir", ir, tap.write(tap.scratch("code"), code)).json
  return findings.keys(report, "error", function(finding) return finding.rule end)
    .. (report.summary.unchecked > 0 and " unchecked" or "")
end

local function pair(name, target, form, body, twin, expected)
  for _, flag in ipairs { "-filetype=asm", "-filetype=obj" } do
    local weakened = compile(target, write_ir(form, twin), flag)
    local ir = write_ir(form, body)
    tap.is(verdict(ir, compile(target, ir, flag)) .. "/" .. verdict(ir, weakened), "/" .. expected,
      ("%s on %s %s"):format(name, target, flag))
  end
end

local TWO, ONE = step("data", "a", "%i") .. step("flag", "b", "%i"), step("data", "a", "%i") .. step("flag", "data", 8)
local FORMS = {
  { "amdgpu_kernel", TWO, "two arguments of a kernel" }, { "", TWO, "two arguments of a function" },
  { "amdgpu_kernel", ONE, "two offsets in a kernel" }, { "", ONE, "two offsets in a function" },
}
local PUBLISH = "store i32 1, DATA | store atomic i32 1, FLAG AGENT release, align 4"
local FLAG_FIRST = "store i32 1, FLAG | store atomic i32 1, DATA AGENT release, align 4"
local FENCED = "store i32 1, %s | fence AGENT release | store atomic i32 1, %s AGENT monotonic, align 4"
local CROSSED = "access-crossed-fence"
for _, form in ipairs(FORMS) do
  for _, target in ipairs { "gfx900", "gfx1100" } do
    pair("a release store and its data, by " .. form[3], target, form, PUBLISH, FLAG_FIRST, CROSSED)
  end
  pair("the same around a fence, by " .. form[3], "gfx1030", form, FENCED:format("DATA", "FLAG"),
    FENCED:format("FLAG", "DATA"), CROSSED)
end
-- These read registers that nothing has written.
local BY_GROUP = "%w = call i32 @llvm.amdgcn.workgroup.id.x() | " .. step("data", "a", "%w") .. step("flag", "b", "%w")
pair("a function's pointers with an index from its caller", "gfx900", { "", BY_GROUP }, PUBLISH, FLAG_FIRST, CROSSED)
pair("a kernel's with one from a trap register", "gfx1200", { "amdgpu_kernel", BY_GROUP }, PUBLISH, FLAG_FIRST, CROSSED)
pair("buffer instructions", "gfx600", FORMS[1], PUBLISH, FLAG_FIRST, CROSSED)
pair("flat instructions", "gfx803", FORMS[1], PUBLISH, FLAG_FIRST, CROSSED)

local function in_arm(body)
  return "%id = call i32 @llvm.amdgcn.workitem.id.x() | %c = icmp eq i32 %id, 0 | br i1 %c, label %x, label %z | x: | "
    .. body .. " | br label %z | z:"
end
pair("under a mask", "gfx900", FORMS[1], in_arm(PUBLISH), in_arm(FLAG_FIRST), CROSSED)

local CONSUME = "%%f = load atomic i32, %s GROUP acquire, align 4 | %%v = load i32, %s | %%s = sub i32 %%f, %%v"
  .. " | store i32 %%s, ptr addrspace(1) %%a"
pair("an acquire load and its data", "gfx900", FORMS[2], CONSUME:format("FLAG", "DATA"), CONSUME:format("DATA", "FLAG"),
  CROSSED)

local RELAXED = "store i32 1, %s | store atomic i32 1, %s AGENT monotonic, align 4"
pair("a relaxed store may change places", "gfx900", FORMS[1], RELAXED:format("DATA", "FLAG"),
  RELAXED:format("FLAG", "DATA"), "")
local function between(first, fence, second)
  return ("store i32 1, %s | %s | store i32 2, %s | store atomic i32 3, ptr addrspace(3) null monotonic, align 4")
    :format(first, fence, second)
end
local LOADS = "%%u = load i32, %s | fence AGENT acquire | %%v = load i32, %s | %%s = sub i32 %%u, %%v"
  .. " | store i32 %%s, ptr addrspace(1) %%a"
for index, form in ipairs(FORMS) do
  local target, fence = index % 2 == 0 and "gfx900" or "gfx1100", "fence AGENT acq_rel"
  pair("two plain stores around a fence, by " .. form[3], target, form, between("DATA", fence, "FLAG"),
    between("FLAG", fence, "DATA"), CROSSED)
end
for _, case in ipairs {
  { "a release fence", "fence AGENT release", CROSSED },
  { "a release update", "atomicrmw add ptr addrspace(1) %a, i32 1 AGENT release", CROSSED },
  { "a fence with no code", "fence GROUP acq_rel", CROSSED },
  { "a relaxed update, which they may cross", "atomicrmw add ptr addrspace(1) %a, i32 1 AGENT monotonic", "" },
  { "a release with no code, which the second may cross", "fence GROUP release", "" },
} do
  pair("two plain stores around " .. case[1], "gfx900", FORMS[2], between("DATA", case[2], "FLAG"),
    between("FLAG", case[2], "DATA"), case[3])
end
local function fenced_stores(...)
  local parts = {}
  for index, pointer in ipairs { ... } do parts[index] = "store i32 1, " .. pointer .. " | fence AGENT acq_rel" end
  return table.concat(parts, " | ")
end
local TURNS = fenced_stores("DATA", "FLAG", "DATA", "FLAG") .. " | "
local swapped = tap.write(tap.scratch("swapped.s"),
  compile("gfx900", write_ir(FORMS[2], TURNS .. fenced_stores("FLAG", "DATA")), "-filetype=asm"))
tap.is(tap.fenceline_json("check", "--ir", write_ir(FORMS[2], TURNS .. fenced_stores("DATA", "FLAG")), swapped)
  .json.summary.errors, 1, "one exchange among many like stores is one error")
local THIRD = "ptr addrspace(1) %third"
pair("three stores that all change places", "gfx900", { "", ONE .. step("third", "data", 16) },
  fenced_stores("DATA", "FLAG", THIRD), fenced_stores("FLAG", THIRD, "DATA"), CROSSED)
local COPIES = "%%u = load i32, %s | store i32 %%u, %s | fence GROUP release | call void @llvm.amdgcn.s.barrier()"
  .. " | fence GROUP acquire | %%v = load i32, %s | store i32 %%v, %s"
pair("two exchanges at once are too much to follow", "gfx900", FORMS[2], COPIES:format("DATA", "FLAG", "FLAG", "DATA"),
  COPIES:format("FLAG", "DATA", "DATA", "FLAG"), " unchecked")
pair("two plain loads around an acquire", "gfx900", FORMS[2], LOADS:format("DATA", "FLAG"),
  LOADS:format("FLAG", "DATA"), CROSSED)
pair("a store that rises above a release and its like", "gfx900", FORMS[2],
  between("DATA", "fence AGENT release", "FLAG"), "store i32 2, FLAG | store i32 1, DATA | fence AGENT release"
  .. " | store atomic i32 3, ptr addrspace(3) null monotonic, align 4", "")
tap.done()
