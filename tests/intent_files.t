-- Which IR a function pairs with among many files, and where its findings stand.
local cjson = require "cjson"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llc-22", "clang-22", "llvm-mc-22", "llvm-as-22")

local PROGRAM = tap.absolute(tap.FENCELINE)

local function here(command)
  return tap.run(("cd %s && %s"):format(tap.scratch(), command))
end

local function must(command)
  local result = here(command)
  assert(result.status == 0, result.err)
end

local function write(name, text) tap.write(tap.scratch(name), text) end

local function check(arguments)
  return here(("%s check %s"):format(PROGRAM, arguments))
end

-- The status, and for each finding its rule and its file.
local function outcome(arguments)
  local result = check("--format json " .. arguments)
  local json = cjson.decode(result.out)
  local words = lists.map(json.findings, function(finding) return finding.rule .. "@" .. finding.file end)
  return table.concat(lists.append({ result.status }, words), " "), json
end

--- A cache such as Triton's: every entry has a kernel of one name, and the IR for NVIDIA has no triple.
local AMD = 'target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @k(ptr addrspace(1) %%p) {\n%sret void\n}\n'
local NVIDIA = "define ptx_kernel void @k(ptr addrspace(1) %%p) {\n%sret void\n}\n"
local BARRIER = "call void @llvm.amdgcn.s.barrier()\n"
for entry, kernel in pairs {
  A = { "gfx942", AMD:format(BARRIER) },
  B = { "gfx942", AMD:format(BARRIER .. "store i32 1, ptr addrspace(1) %p\n" .. BARRIER) },
  C = { "gfx1200", AMD:format('store atomic i32 1, ptr addrspace(1) %p syncscope("agent") monotonic, align 4\n') },
  D = { "sm_90", NVIDIA:format("call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)\n") },
} do
  must("mkdir -p cache/" .. entry)
  local stem, target = ("cache/%s/k"):format(entry), kernel[1]
  write(stem .. ".llir", kernel[2])
  write(stem .. ".json", "{}\n")
  if target == "sm_90" then
    must(("llc-22 -mtriple=nvptx64-nvidia-cuda -mcpu=sm_90 %s.llir -o %s.ptx"):format(stem, stem))
    write(stem .. ".cubin", "\127ELF\2\1\1" .. ("\0"):rep(9) .. string.pack("<I2I2I4", 2, 190, 1) .. ("\0"):rep(28)
      .. string.pack("<I2I2I2I2I2I2", 64, 0, 0, 64, 0, 0))
  else
    must(("llc-22 -mcpu=%s %s.llir -o %s.amdgcn && llc-22 -mcpu=%s %s.llir -filetype=obj -o %s.hsaco"):format(target,
      stem,
      stem, target, stem, stem))
  end
end

local verdict, json = outcome("--ir cache")
tap.is(("%s, %d functions, %d operations"):format(verdict, json.summary.functions, json.summary.operations),
  "0, 7 functions, 9 operations", "a folder holds both the IR and the code")
tap.is(outcome("--ir cache cache"), "0", "and may be named as both")
tap.is(outcome("--ir cache --target gfx1200"), "0", "--target leaves out the IR of the code that it leaves out")

must("cp -r cache broken && sed -i '0,/s_barrier/{/s_barrier/d}' broken/B/k.amdgcn"
  .. " && sed -i /bar.sync/d broken/D/k.ptx")
local FAULTS = "1 missing-access@broken/B/k.amdgcn missing-barrier@broken/D/k.ptx"
tap.is(outcome("--ir broken"), FAULTS, "each entry is held to its own IR")
tap.is(check("--ir broken -j1").out, check("--ir broken -j4").out, "on any number of threads")
tap.is(outcome("--ir broken/B/k.llir --ir broken/D/k.llir --ir broken/A/k.llir broken/A broken/B broken/D"), FAULTS,
  "--ir may be repeated")
tap.is(check("--ir broken --write-baseline known.csv").status .. check("--ir broken --baseline known.csv").status, "00",
  "one baseline serves for all")
must("mkdir -p ir/A ir/B && cp cache/A/k.llir ir/A && cp cache/B/k.llir ir/B")
tap.is(outcome("--ir ir broken/A/k.amdgcn broken/B/k.amdgcn"), "1 missing-access@broken/B/k.amdgcn",
  "folders of one name pair across two trees")

must("mkdir lone && cp -r cache/A cache/B lone && rm lone/A/k.llir lone/*/k.hsaco && cp cache/A/k.amdgcn other.s")
tap.is(outcome("--ir lone"), "2 unpaired-code@lone/A/k.amdgcn", "an entry with no IR does not take another's")
tap.is(outcome("--ir lone --accept-unchecked --write-baseline lone.csv"), "0", "which a baseline can accept")
tap.has(check("--ir ir other.s").out, "ir/A/k.llir and ir/B/k.llir define it differently", "a tie is not guessed at")
must("llvm-as-22 ir/A/k.llir -o ir/A/same.bc")
tap.is(outcome("--ir ir/A other.s"), "0", "unless the files agree")
must("cp other.s ir/A")
tap.is(outcome("--ir ir/A"), "0", "bitcode that was read as IR is not also code that went unchecked")
tap.has(check("--ir cache/A/k.llir cache/A/k.amdgcn cache/D/k.ptx").out,
  "that of cache/A/k.llir is for amdgcn-amd-amdhsa",
  "code of another instruction set is said to have no IR")

write("ir/A/host.ll", 'target triple = "x86_64-unknown-linux-gnu"\ndefine void @k() {\nret void\n}\n')
tap.is(outcome("--ir ir/A"), "0", "the host's IR in a folder is passed over")
write("ir/A/cut.ll", "define void @f() {\n")
json = select(2, outcome("--ir ir/A"))
tap.ok(#json.refused == 1 and json.refused[1]:find "cut%.ll" and json.summary.operations == 1,
  "damaged IR is refused, and the rest is checked", cjson.encode(json))
tap.has(check("--ir lone/A").err, "lone/A: holds no .ll, .bc or .llir file", "a folder with no IR is refused")
tap.has(check("--ir cache -o cache/A/k.llir").err, "is an input too", "-o spares the IR in a folder")

--- Source lines. Both faults lie in a header, which lines 4 and 6 call.
write("sync.h", [[
static inline __attribute__((always_inline)) void meet(void) {
    __builtin_amdgcn_s_barrier();
}
static inline __attribute__((always_inline)) void publish(int *flag) {
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
}
]])
local BODY = [[
    tile[__builtin_amdgcn_workitem_id_x()] = 1;
    meet();
    if (tile[255 - __builtin_amdgcn_workitem_id_x()])
        publish(flag);
}
]]
write("user.cl", '#include "sync.h"\n__attribute__((reqd_work_group_size(256, 1, 1))) kernel void k(global int *flag) {'
  .. " local int tile[256];\n" .. BODY)
local CLANG = "clang-22 -cl-std=CL2.0 --target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O2 -gline-tables-only user.cl"
must(CLANG .. " -S -emit-llvm -o user.ll && llc-22 -mcpu=gfx942 user.ll -o user.s"
  .. " && llc-22 -mcpu=gfx942 user.ll -filetype=obj -o user.o")

-- clang also keeps the body of an OpenCL kernel as a function, with the same faults.
local function distinct(words) return table.concat(lists.unique(words), " ") end

local function headlines(text)
  local places = {}
  for place in text:gmatch "([%w._]+:%d+): error" do table.insert(places, place) end
  return distinct(places)
end

for _, run in ipairs { "--ir user.ll user.s", "--ir user.ll user.o", "--compiler clang-22 --target gfx942 user.cl" } do
  for _, format in ipairs { "text", "tap", "junit" } do
    tap.is(headlines(check(run .. " --format " .. format).out), "user.cl:4 user.cl:6", run .. ": at the calls in "
      .. format)
  end
  local page = check(run .. " --format html").out
  tap.ok(page:find "user%.cl:4" and page:find "user%.cl:6" and not page:find "sync%.h", "in HTML", page)
  tap.is(distinct(lists.map(cjson.decode(check(run .. " --format sarif").out).runs[1].results, function(result)
    local place = result.locations[1].physicalLocation
    return ("%s:%d"):format(place.artifactLocation.uri, place.region.startLine)
  end)), "user.cl:4 user.cl:6", "in SARIF")
  tap.is(distinct(lists.map(select(2, outcome(run)).findings, function(finding)
    return ("%s:%d"):format(finding.source_file, finding.source_line)
  end)), "user.cl:4 user.cl:6", "and in JSON")
end
local finding = select(2, outcome("--ir user.ll user.s")).findings[1]
tap.has(here(("sed -n %dp %s"):format(finding.line, finding.file)).out, "s_barrier",
  "file and line stay those of the code")
tap.has(check("--ir user.ll user.s").out, ("  in k at user.s:%d"):format(finding.line), "which the text gives too")
tap.is(headlines(here(("cd .. && %s check --ir %s/user.ll %s/user.s"):format(PROGRAM, "intent_files",
  "intent_files")).out
  :gsub("intent_files/", "_")), "_user.cl:4 _user.cl:6", "the path leads there from another directory")

write("plain.ll", [[
; It has no debug information.
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
entry:
  switch i32 %n, label %done [
    i32 3, label %release
  ]

release: ; a comment
  store atomic i32 1, ptr addrspace(1) %p release, align 4
  br label %done
done:
  ret void
}
]])
tap.is(headlines(check("--compiler llc-22 --target gfx942 plain.ll").out), "plain.ll:9", "IR is its own source")
must("llvm-as-22 plain.ll")
tap.has(check("--compiler llc-22 --target gfx942 plain.bc").out, "plain.bc: error:", "and bitcode has no lines")
write("race.cl", [[
__attribute__((reqd_work_group_size(256, 1, 1))) kernel void k(global int *out) {
    local int tile[256];
    tile[__builtin_amdgcn_workitem_id_x()] = 1;
    out[__builtin_amdgcn_workitem_id_x()] = tile[255 - __builtin_amdgcn_workitem_id_x()];
}
]])
local race = check("--compiler clang-22 --target gfx942 race.cl").out
tap.ok(race:find "^race%.cl:4: error: [^\n]* at race%.cl:3,", "a message cites no line of assembly that is not kept",
  race)

write("shader.ll", 'target triple = "amdgcn--amdpal"\ndefine amdgpu_cs void @s() {\n  fence acq_rel\n  ret void\n}\n')
tap.is(outcome("--compiler llc-22 --target gfx900 shader.ll"), "0", "--compiler keeps the triple of the file")
tap.is(outcome("--compiler llc-22 --target sm_90 cache/D/k.llir"), "0", "and gives that of the target to one with none")
tap.has(check("--compiler llc-22 --target sm_90 shader.ll").err, "the IR is for amdgcn--amdpal, not for sm_90",
  "but refuses one of another instruction set")

--- Known faults.
local function known(arguments)
  return distinct(lists.map(select(2, outcome(arguments)).findings, function(found)
    local fault = found.known_fault
    return fault == cjson.null and "none"
      or ("%s:%s"):format(fault.name, fault.mended_in == cjson.null and "open" or math.tointeger(fault.mended_in))
  end))
end
tap.is(known("--ir user.ll user.o"), "none lost-writeback-wait:23",
  "a known fault is named, with the release that mends it")
tap.has(check("--ir user.ll user.s").out,
  "matches the known fault lost-writeback-wait: The wait after a write-back is lost."
  .. " Seen since LLVM 18. Mended in LLVM 23.", "in text too")
tap.is(known("user.s"), "none lost-writeback-wait:23", "without the IR, where the code names its compiler")
must([[sed /.ident/d user.s | sed '/clang version/d' >anon.s]]
  .. [[ && sed 's/clang version 22/clang version 23/' user.s >new.s]])
tap.is(known("anon.s") .. ", " .. known("new.s"), "none, none", "but not where it names none, or a mended one")
tap.is(known("--ir broken"), "none", "a barrier that was deleted is no known fault")
write("updates.ll", [[
define i32 @same(ptr addrspace(1) %p) {
  %v = atomicrmw or ptr addrspace(1) %p, i32 0 syncscope("agent") acquire
  ret i32 %v
}
define amdgpu_kernel void @each(ptr addrspace(1) %p) {
  %v = atomicrmw volatile add ptr addrspace(1) %p, i32 1 syncscope("agent") monotonic
  ret void
}
]])
tap.is(known(("--compiler llc-22 --target gfx900 updates.ll %s %s"):format(tap.absolute("tests/fixtures/loop-sink.ll"),
  tap.absolute("tests/fixtures/loop-release.ll"))),
    "folded-update:open folded-volatile:open sunk-load:23 loop-release:open",
  "llc shows each fault that no probe has")
tap.done()
