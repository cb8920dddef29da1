-- `check --ir` beside the compiler on libclc's atomics, and on one very long function.
local bench = require "bench"
local inputs = require "bench_inputs"
local tap = require "tap"

local function check(ir, code) return bench.fenceline("check -j 1 --ir %s %s", ir, code) end

local library, assembled = tap.scratch("atomics.bc"), tap.scratch("atomics.s")
bench.must { "llvm-extract-22", inputs.LIBCLC, "--rfunc=atom|fence", "-o", library }
local compiling = bench.measure(("llc-22 -O2 -mcpu=gfx942 %s -o %s"):format(library, assembled))
local checking = check(library, assembled)
bench.figures("check --ir")
bench.figure("libclc's atomics, against the time that llc takes to compile them", "under 10%", "%.1f%% (%s)",
  100 * checking.cpu / compiling.cpu, bench.duration(checking.cpu))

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

bench.scales("check --ir, by size")
for _, shape in ipairs { "in a row", "each under a branch" } do
  local measures = {}
  for index, count in ipairs { 1, 10000, 100000 } do
    measures[index] = check(long_function(count, shape ~= "in a row"))
    assert(measures[index].status == 0)
  end
  bench.scale("check --ir", "atomics in one function, " .. shape .. ": 1; 10,000; 100,000", table.unpack(measures))
end
