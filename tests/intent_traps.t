-- check --ir where a trap ends the wave: in the IR, with and without code after it, and where llc adds one.
local checking = require "checking"
local tap = require "tap"

tap.needs("llc-22")

local WORDS = {
  RELEASE = "store i32 1, ptr addrspace(1) %p | store atomic i32 1, ptr addrspace(1) %q release, align 4",
  ACQUIRE = "load atomic i32, ptr addrspace(1) %q acquire, align 4 | store i32 2, ptr addrspace(1) %p",
  PLAIN = "store i32 3, ptr addrspace(1) %r", FENCE = "fence release",
  TRAP = "call void @llvm.trap()", LDS = "store i32 1, ptr addrspace(3) @lds",
  IF = "%c = icmp eq i32 %n, 3 | br i1 %c, label %then, label %join | then:", JOIN = "br label %join | join:",
}

local function write_ir(convention, body)
  return tap.write(tap.scratch("trap.ll"), ([[
target triple = "amdgcn-amd-amdhsa"
@lds = internal addrspace(3) global i32 poison
define %s void @f(ptr addrspace(1) %%p, ptr addrspace(1) %%q, ptr addrspace(1) %%r, i32 %%n) {
%s
}
]]):format(convention, (body:gsub("%u%u+", WORDS):gsub("%s*|%s*", "\n"))))
end

local function compile(ir, target, level)
  local result = tap.run { "llc-22", "-mcpu=" .. target, level, ir, "-o", "-" }
  assert(result.status == 0 and result.out:find("s_trap 2"), result.err)
  return result.out
end

local function verdict(ir, text) return (checking.verdict("--ir", ir, tap.write(tap.scratch("trap.s"), text))) end

-- Each has an acquire that runs, so that its twin can lose the invalidate.
for _, case in ipairs {
  { "a trap at the end", "amdgpu_kernel", "ACQUIRE | RELEASE | TRAP | unreachable" },
  { "code after a trap", "amdgpu_kernel", "ACQUIRE | TRAP | RELEASE | ret void" },
  { "an arm that ends in a trap", "amdgpu_kernel", "IF | RELEASE | TRAP | unreachable | join: | ACQUIRE | ret void" },
  { "an arm that goes on from its trap", "amdgpu_kernel", "ACQUIRE | IF | PLAIN | TRAP | JOIN | RELEASE | ret void" },
  { "an operation after a trap in an arm", "", "IF | TRAP | RELEASE | JOIN | ACQUIRE | ret void" },
  { "LDS in a function that no kernel calls", "", "ACQUIRE | LDS | RELEASE | ret void" },
  { "the same in an arm", "", "IF | LDS | RELEASE | JOIN | ACQUIRE | ret void" },
} do
  local name, ir = case[1], write_ir(case[2], case[3])
  local text = compile(ir, "gfx900", "-O2")
  tap.is(verdict(ir, text), "", name)
  tap.is(verdict(ir, (text:gsub("buffer_wbinvl1_vol", ""))), "error:missing-invalidate", "with no invalidate")
  tap.is(verdict(ir, compile(ir, "gfx1100", "-O2")), "", "where the trap is followed by a halt")
  tap.is(verdict(ir, compile(ir, "gfx1200", "-O0")), "", "at -O0")
end

local function by_hand(code)
  return '.amdgcn_target "amdgcn-amd-amdhsa--gfx900"\n' .. checking.kernel("gfx900", "f", code:gsub("%u%u+", {
    STORE = "global_store_dword v[2:3], v0, off", WAIT = "s_waitcnt vmcnt(0)", SKIP = "s_cbranch_scc1 .Ljoin" }))
end

local ir = write_ir("amdgpu_kernel", "IF | PLAIN | TRAP | unreachable | join: | FENCE | PLAIN | ret void")
tap.is(verdict(ir, by_hand "SKIP | STORE | s_trap 2 | .Ljoin: | STORE | s_endpgm"), "",
  "a store before a trap is not outstanding in the block below it")
ir = write_ir("amdgpu_kernel", "PLAIN | FENCE | IF | TRAP | JOIN | PLAIN | ret void")
tap.is(verdict(ir, by_hand "STORE | WAIT | SKIP | s_trap 2 | .Ljoin: | STORE | s_endpgm"), "", "a fence before a trap")
tap.is(verdict(ir, by_hand "STORE | SKIP | s_trap 2 | .Ljoin: | STORE | s_endpgm"), "error:missing-wait",
  "is not served by it")
tap.done()
