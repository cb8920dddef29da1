-- What LLVM 23 adds to the IR, with the library and the llc of release 22: each weakened twin fails by its rule.
local checking = require "checking"
local tap = require "tap"

tap.needs("llc-22")

local function verdict(target, body, code)
  local ir = tap.write(tap.scratch("case.ll"), 'target triple = "amdgcn-amd-amdhsa"\n'
    .. "define i32 @f(ptr addrspace(1) %g, ptr addrspace(3) inreg %l) {\n" .. body .. '\n}\n!0 = !{!"agent"}\n')
  local path = tap.write(tap.scratch("case.s"), ('.amdgcn_target "amdgcn-amd-amdhsa--%s"\n'):format(target)
    .. ".text\n.type f,@function\nf:\n" .. code:gsub("|", "\n") .. "\ns_setpc_b64 s[30:31]\n")
  return (checking.verdict("--skip", "races,lds,registers", "--ir", ir, path))
end

local STORE = "call void @llvm.amdgcn.av.store.b128.p1(ptr addrspace(1) %g, <4 x i32> zeroinitializer, metadata !0)\n"
  .. "ret i32 0"
tap.is(verdict("gfx942", STORE, "global_store_dwordx4 v[0:1], v[4:7], off sc1"), "", "an available store")
tap.is(verdict("gfx942", STORE, "global_store_dwordx4 v[0:1], v[4:7], off"), "error:weak-cache-bits",
  "one with no bits")

local COPY = "call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %g, ptr addrspace(3) %l, "
  .. "i32 4, i32 0, i32 0)\n"
local MARK = "call void @llvm.amdgcn.asyncmark()\n"
local MARKED = COPY .. MARK .. COPY .. MARK .. "call void @llvm.amdgcn.wait.asyncmark(i16 1)\n" .. COPY
  .. "%a = load i32, ptr addrspace(3) %l\nret i32 %a"

for _, case in ipairs {
  { "C|C|s_waitcnt vmcnt(1)|C|R", "", "a wait that spares one mark" },
  { "C|C|s_waitcnt vmcnt(0)|C|R", "", "a stronger one" },
  { "C|C|s_waitcnt vmcnt(2)|C|R", "error:missing-wait", "a weaker one" },
  { "C|s_waitcnt vmcnt(1)|C|C|R", "error:missing-wait", "one that comes too early" },
  { "C|C|C|R|s_waitcnt vmcnt(0)", "error:missing-wait", "one that comes after the read" },
  { "C|s_waitcnt vmcnt(1)|C|R", "unchecked:unmatched-operation", "a lost copy leaves it unchecked" },
} do
  local code = case[1]:gsub("%u", { C = "global_load_lds_dword v[0:1], off", R = "ds_read_b32 v0, v2" })
  tap.is(verdict("gfx942", MARKED, code), case[2], case[3])
end

local function conform(pattern)
  return tap.output("build/fenceline conform --suite availability --compiler llc-22 --target gfx942 --probe '"
    .. pattern .. "' 2>&1 || true")
end
tap.has(conform "load_acquire_agent_global_av_none_*", "16 probes, 0 errors", "llc 22 ignores the tag, which is sound")
tap.has(conform "async_*", "0 unchecked, 48 unsupported", "it has no marks")

tap.done()
