-- What release 23 brings: its processors, and its spelling of IR. None of this needs its tools.
local tap = require "tap"

tap.needs("llc-22")

local function run(...)
  return tap.run { tap.FENCELINE, ... }
end

local function assembly(target, body)
  return tap.write(tap.scratch("k.s"), ([[
.amdgcn_target "amdgcn-amd-amdhsa--%s"
.text
.globl k
.type k,@function
k:
%s
s_endpgm
]]):format(target, body))
end

local COPY = "global_load_b32 v2, v[0:1], off\n%s\nglobal_store_b32 v[0:1], v2, off offset:4"
for target, wait in pairs {
  gfx1170 = "s_waitcnt vmcnt(0)", ["gfx11-7-generic"] = "s_waitcnt vmcnt(0)", gfx1310 = "s_wait_loadcnt 0x0",
  ["gfx13-generic"] = "s_wait_loadcnt 0x0",
} do
  local result = run("check", assembly(target, COPY:format(wait)))
  tap.ok(result.status == 0, target .. ": a load that is awaited passes", result.out .. result.err)
  tap.has(run("check", assembly(target, COPY:format(""))).out, "[early-register-read]", target .. ": and else fails")
end

local result = run("check", assembly("gfx1310", "global_inv scope:SCOPE_DEV"))
tap.ok(result.status ~= 0 and result.out:find("gfx1310 has no documented sequences.*%[no%-sequences%]"),
  "a fence on gfx1310 is not passed", result.out)
for _, command in ipairs {
  { "show", "gfx1310" }, { "diff", "gfx1200", "gfx1310" }, { "probes", "--target=gfx1310" },
} do
  result = run(table.unpack(command))
  tap.ok(result.status == 2 and result.err:find("gfx1310 has no documented sequences"), command[1] .. " says so",
    result.err)
end
tap.has(run("show", "gfx1170", "load", "acquire", "agent", "global").out, "buffer_gl1_inv", "gfx1170 has sequences")
result = run("conform", "--compiler", "llc-22", "--target", "all", "--probe", "load_acquire_agent_global_*kernel_O2")
tap.has(result.err, "leaves out gfx1310 gfx13-generic: no documented sequences", "all names what it leaves out")
tap.has(result.err, "gfx940 gfx941: not in edition llvm-23", "for each reason")

do -- The floats of release 23, with the library of 22
  local RETURN_LOADED = "global_load_dword v0, v[0:1], off\ns_waitcnt vmcnt(0)\ns_setpc_b64 s[30:31]"
  local function check(line, code)
    local ir = tap.write(tap.scratch("k.ll"), ([[
target triple = "amdgpu9.42-amd-amdhsa"
define i32 @k(ptr addrspace(1) %%p, float %%x.1) #0 {
  %s ; float +nan(
  fence syncscope("agent") acquire
  %%v = load i32, ptr addrspace(1) %%p
  ret i32 %%v
}
attributes #0 = { denormal_fpenv(float: preservesign) }
]]):format(line))
    return tap.run { "env", "FENCELINE_LLVM=libLLVM.so.22.1", tap.FENCELINE, "check", "--ir", ir,
      assembly("gfx942", "s_waitcnt vmcnt(0) lgkmcnt(0)\n" .. code .. "\n" .. RETURN_LOADED) }
  end
  for _, line in ipairs {
    "fadd float %x.1, 1.000000e-01", "fcmp olt float -inf, +qnan", "fmul float f0x3F9E0651, 1.401300e-45",
    "fadd half 9.997550e-02, +snan(0x1)", "fadd bfloat 1.000980e-01, f0x0001", "fadd float -nan(0x1), +0x1.8p1",
    "fadd <2 x double> splat (double f0x3FB999999999999B), <double +inf, double 0.1>",
  } do
    result = check("%y = " .. line, "buffer_inv sc1")
    tap.ok(result.status == 0, line, result.out .. result.err)
  end
  tap.has(check("%y = fadd float %x.1, +inf", "").out, "[missing-invalidate]", "the weakened twin fails")
  for _, constant in ipairs { "f0x3F9E", "+snan(0x0)", "+infinite" } do
    result = check("%y = fadd float %x.1, " .. constant, "buffer_inv sc1")
    tap.ok(result.status == 2 and result.err:find("k.ll:3:"), constant .. " is refused at its line", result.err)
  end
end
tap.done()
