-- `check --ir` beside the compiler on libclc's atomics, and on one very long function.
local bench = require "bench"
local tap = require "tap"

local function check(ir, code) return bench.time(("%s check --ir %s %s"):format(tap.FENCELINE, ir, code), 3).cpu end

local function compile(ir)
  local code = ir .. ".s"
  return code, bench.time(("llc-22 -O2 -mcpu=gfx942 %s -o %s"):format(ir, code), 1).cpu
end

local library = tap.scratch("libclc.bc")
bench.must { "llvm-extract-22", "/usr/lib/clc/amdgcn-amd-amdhsa.bc", "--rfunc=atom|fence", "-o", library }
local code, compiling = compile(library)
local checking = check(library, code)
bench.figure("check --ir on libclc's atomics", "under 10% of llc", "%.2f s; %.1f%% of llc", checking,
  100 * checking / compiling)

-- The code is written out here, since llc takes minutes over so long a function.
local function long_function(count, branches)
  local ir = { 'target triple = "amdgcn-amd-amdhsa"', "define void @f(ptr addrspace(1) %p, i32 %n) {" }
  local assembly = { '.amdgcn_target "amdgcn-amd-amdhsa--gfx900"', "f:", "s_waitcnt 0" }
  local operation = "atomicrmw add ptr addrspace(1) %p, i32 1 acq_rel"
  local sequence = "global_atomic_add v[0:1], v2, off\ns_waitcnt vmcnt(0)\nbuffer_wbinvl1_vol"
  for index = 1, count do
    ir[#ir + 1] = not branches and operation
      or ("%c# = icmp eq i32 %n, #\nbr i1 %c#, label %t#, label %e#\nt#:\n" .. operation .. "\nbr label %e#\ne#:")
        :gsub("#", index)
    assembly[#assembly + 1] = not branches and sequence
      or ("v_cmp_eq_u32 vcc, #, v2\ns_cbranch_vccz .L#\n" .. sequence .. "\n.L#:"):gsub("#", index)
  end
  return tap.write(tap.scratch("long.ll"), table.concat(ir, "\n") .. "\nret void\n}\n"),
    tap.write(tap.scratch("long.s"), table.concat(assembly, "\n") .. "\ns_setpc_b64 s[30:31]\n")
end

for _, shape in ipairs { "in a row", "each under a branch" } do
  local seconds = {}
  for index, count in ipairs { 10000, 100000 } do
    local ir, assembly = long_function(count, shape ~= "in a row")
    bench.must { tap.FENCELINE, "check", "--ir", ir, assembly }
    seconds[index] = check(ir, assembly)
  end
  bench.figure("10,000 atomics " .. shape, "linear", "%.2f s; ten times as many %.2f s", table.unpack(seconds))
end
