-- check --ir finds an access that crossed what orders it, alike on every instruction set. Each sound program has a twin
-- whose code is checked against the program's IR.
local kernels = require "synchronising"
local lists = require "support.lists"
local tap = require "tap"
local virtual = require "virtual"

tap.needs("llc-22")

local ISAS = { "amdgpu", "ptx", "spirv" }
local FLAGS = { amdgpu = "-mcpu=gfx1030", ptx = "-mcpu=sm_90", spirv = "-filetype=obj" }
local SHARED = "ptr addrspace(1) "

-- On AMDGPU a fence has no instruction, so an update stands for ORDER there.
local function write_ir(isa, text)
  text = text:gsub("ORDER", isa == "amdgpu" and 'atomicrmw xchg ptr addrspace(3) null, i32 1 syncscope("agent") acq_rel'
    or 'fence syncscope("agent") acq_rel')
  return tap.write(tap.scratch("case.ll"), isa == "amdgpu" and text or kernels.retarget(text, isa))
end

-- In a body, P(name) is a pointer, and a to d are the thread's own words of four arguments. c is noalias.
local function module(body)
  local lines = { "%id = call i32 @llvm.amdgcn.workitem.id.x()", "%if = icmp eq i32 %n, 5" }
  for name, base in pairs { a = "%A", b = "%B", c = "%C", d = "%D", x = "@X", y = "@Y" } do
    lines[#lines + 1] = ("%%%s = getelementptr i32, %s%s, i32 %%id"):format(name, SHARED, base)
  end
  lines[#lines + 1] = body:gsub("%s*|%s*", "\n"):gsub("P%((%w+)%)", SHARED .. "%%%1")
  return ('target triple = "amdgcn-amd-amdhsa"\n@X = protected addrspace(1) global i32 0\n'
    .. "@Y = protected addrspace(1) global i32 0\ndeclare i32 @llvm.amdgcn.workitem.id.x()\n"
    .. "define amdgpu_kernel void @k(@%A, @%B, @noalias readonly %C, @%D, i32 %n) {\n"):gsub("([( ])@([%%n])",
    "%1" .. SHARED .. "%2") .. table.concat(lines, "\n") .. "\nret void\n}\n"
end

-- Left to itself, llc sinks loads below fences.
local function compile(isa, ir)
  return tap.output { "llc-22", ir, "-o", "-", "-disable-machine-sink", FLAGS[isa] }
end

-- llc's fences name no storage class in SPIR-V, which is another test's subject.
local function check(ir, code)
  local report = tap.fenceline_json("check", "--skip=races", "--ir", ir, tap.write(tap.scratch("code"), code)).json
  assert(#report.refused == 0, report.refused[1])
  return lists.filter(report.findings, function(finding)
    return finding.rule ~= "unfenced-storage" and finding.severity ~= "note"
  end), report.summary
end

-- Gives the findings on the twin.
local function pair(isa, name, body, twin, expected)
  local weakened = compile(isa, write_ir(isa, module(twin)))
  local ir = write_ir(isa, module(body))
  local found = check(ir, weakened)
  tap.is(virtual.verdict((check(ir, compile(isa, ir)))) .. "/" .. virtual.verdict(found), "/" .. expected,
    isa .. ": " .. name)
  return found
end

local CROSSED, UNCHECKED = "error:access-crossed-fence", "unchecked:unmatched-operation"
local FENCE = "ORDER | "
local PLAIN, RESTRICT = "%u = load i32, P(a) | ", "%v = load i32, P(c) | "
local SIZE = "%h = load i16, P(B), !invariant.load !{} | %v = zext i16 %h to i32 | "
local EITHER, THROUGH = "%p = select i1 %if, P(a), P(b) | ", "%u = load i32, P(p) | "
local SUM = "%s = sub i32 %u, %v | store i32 %s, P(d) | "
local function swapped(first, second, setup)
  local body = (setup or "") .. "store i32 1, P(%s) | " .. FENCE .. "store i32 2, P(%s)"
  local function with(...)
    local names = { ... }
    return (body:gsub("%%s%)", function() return table.remove(names, 1) .. ")" end))
  end
  return with(first, second), with(second, first), CROSSED
end
local function loaded(name, from)
  return ("%%%s0 = load %s, P(%s) | %%%s = getelementptr i32, P(%s0), i32 %%id | "):format(name, SHARED, from, name,
    name)
end
local function many(format)
  local list = {}
  for index = 1, 16 do
    list[index] = ("%%m%d = getelementptr i32, P(a), i32 %d | "):format(index, 3 * index) .. format:gsub("#", index)
  end
  return table.concat(list, " | ") .. " | "
end
local IN_ARM =
  "br i1 %if, label %yes, label %end | yes: | #store i32 %u, P(d) | br label %end | end: | store i32 1, P(b)"

for _, isa in ipairs(ISAS) do
  for name, floating in pairs { ["a noalias load"] = RESTRICT, ["an invariant load"] = SIZE } do
    pair(isa, name .. " may rise", FENCE .. PLAIN .. floating .. SUM, floating .. FENCE .. PLAIN .. SUM, "")
    pair(isa, "but excuses no other", FENCE .. PLAIN .. floating .. SUM, PLAIN .. FENCE .. floating .. SUM, CROSSED)
    pair(isa, "even in exchange", floating .. FENCE .. PLAIN .. SUM, PLAIN .. FENCE .. floating .. SUM, CROSSED)
  end
  pair(isa, "one that cannot be told from a noalias load is no pass", EITHER .. FENCE .. THROUGH .. RESTRICT .. SUM,
    EITHER .. RESTRICT .. FENCE .. THROUGH .. SUM, UNCHECKED)

  pair(isa, "stores through two arguments change sides", swapped("a", "b"))
  pair(isa, "stores to two variables", swapped("x", "y"))
  pair(isa, "stores through two loaded pointers", swapped("p", "q", loaded("p", "A") .. loaded("q", "B")))
  pair(isa, "and through two fields of one record", swapped("p", "q",
    "%next = getelementptr i64, P(A), i32 1 | " .. loaded("p", "A") .. loaded("q", "next")))
  pair(isa, "stores at loaded indices", swapped("p", "q",
    "%i = load i32, P(d) | %p = getelementptr i32, P(A), i32 %i | %q = getelementptr i32, P(B), i32 %i | "))

  pair(isa, "a load sinks below a release into the arm that uses it", PLAIN .. FENCE .. IN_ARM:gsub("#", ""),
    FENCE .. IN_ARM:gsub("#", { ["#"] = PLAIN }), CROSSED)
  pair(isa, "from below the release it may", FENCE .. PLAIN .. IN_ARM:gsub("#", ""),
    FENCE .. IN_ARM:gsub("#", { ["#"] = PLAIN }), "")
  local STORES = many "store i32 #, P(m#)"
  pair(isa, "sixteen stores sink at once", STORES .. FENCE .. "store i32 0, P(b)",
    FENCE .. STORES .. "store i32 0, P(b)", CROSSED)
end

for _, isa in ipairs { "amdgpu", "ptx" } do
  pair(isa, "accesses that the IR does not have leave no pass", FENCE .. PLAIN .. "store i32 %u, P(d)",
    FENCE .. PLAIN .. "%v = load i32, P(b) | " .. SUM, UNCHECKED)
end
local ACQUIRE = 'fence syncscope("agent") acquire | '
pair("amdgpu", "a load that may float is no missing invalidate", EITHER .. ACQUIRE .. THROUGH .. RESTRICT .. SUM,
  EITHER .. RESTRICT .. ACQUIRE .. THROUGH .. SUM, UNCHECKED)

for isa, pattern in pairs { amdgpu = "offset:28$", ptx = "%+28%]" } do
  local MOVED = "%m = getelementptr i32, P(a), i32 7 | store i32 1, P(m) | "
  local found = pair(isa, "a store sinks past two others", MOVED .. FENCE .. "store i32 2, P(b) | store i32 3, P(d)",
    FENCE .. "store i32 2, P(b) | store i32 3, P(d) | " .. MOVED, CROSSED)
  tap.ok(found[1] and found[1].instruction:find(pattern), "and is the one that is named", (found[1] or {}).instruction)
end

local function edited(isa, body, pattern)
  local ir = write_ir(isa, module(body))
  local code = compile(isa, ir)
  return virtual.verdict((check(ir, code))) .. "/" .. virtual.verdict((check(ir, (code:gsub(pattern, "", 1)))))
end
tap.is(edited("ptx", "store i32 1, P(b) | cmpxchg P(a), i16 1, i16 2 release monotonic", "fence%.[^;]*;"),
  "/error:weak-ordering", "the fence of a loop of compare-exchange may stand before the loop")

local SUNK = "tests/fixtures/pointer-sinks.ll"
local doubts = lists.pluck(check(SUNK, tap.output { "llc-22", FLAGS.ptx, SUNK, "-o", "-" }), "severity")
tap.ok(not lists.set(doubts).error, "a load that sank below one acquire has not risen above the next")

-- Two long arms, each a chain of branches. A product that grew with the square of their length would be cut off.
local ARMS, CHAIN = { "br i1 %if, label %one0, label %two0" }, 600
for _, arm in ipairs { "one", "two" } do
  for index = 0, CHAIN - 1 do
    ARMS[#ARMS + 1] = ("@#: | %c@# = icmp ugt i32 %u, + | br i1 %c@#, label %t@#, label %@+ | t@#: | store i32 #, P(b)"
      .. " | br label %@+"):gsub("[@#+]", { ["@"] = arm, ["#"] = index, ["+"] = index + 1 })
  end
  ARMS[#ARMS + 1] = arm .. CHAIN .. ": | " .. FENCE .. "store i32 1, P(" .. (arm == "one" and "x" or "y")
    .. ") | ret void"
end
tap.is(edited("ptx", PLAIN .. table.concat(ARMS, " | ") .. " | unused:", "fence%.[^;]*;"), "/error:missing-fence",
  "a function with 1,200 branches is decided")

for seed, isa in ipairs(ISAS) do
  local ir = write_ir(isa, kernels.module(seed, 60, true, true))
  local code = compile(isa, ir)
  local found, summary = check(ir, code)
  local errors = lists.filter(found, function(finding)
    return finding.severity == "error" and type(finding.known_fault) ~= "table"
  end)
  tap.is(virtual.verdict(errors), "", isa .. ": random kernels with every kind of pointer draw no false error")
  tap.ok(summary.operations > 100 and summary.unchecked * 100 <= summary.operations, "and 99% is decided",
    summary.unchecked .. "/" .. summary.operations)
  if isa == "ptx" then
    local deleted = {}
    code = code:gsub("(%.entry (k%d+)%(.-\n})", function(body, name)
      local rest, count = body:gsub("bar%.sync[^;]*;", "", 1)
      deleted[#deleted + 1] = count > 0 and name or nil
      return rest
    end)
    local named = lists.set(lists.map(check(ir, code), function(finding)
      return finding.rule == "missing-barrier" and finding["function"] or nil
    end))
    tap.ok(#deleted > 15, "many of them have a barrier", #deleted)
    tap.is(table.concat(lists.filter(deleted, function(name) return not named[name] end), " "), "",
      "and each that loses one is in error")
  end
end
tap.done()
