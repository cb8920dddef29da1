-- Baselines accept what is known, and nothing else.
local checking = require "checking"
local lds_kernels = require "lds_kernels"
local lists = require "support.lists"
local tap = require "tap"
local wrappers = require "wrappers"

tap.needs("llc-22", "llc-16", "llvm-mc-22", "clang-22", "mlir-opt-22", "prove")

local HEADER = "version,target,rule,severity,function,instruction,expected,actual,producer,counter,count\n"
local FAULT = "buffer_wbl2 sc0 sc1 | flat_store_dword v[4:5], v0 sc0 sc1 | s_waitcnt vmcnt(0) lgkmcnt(0) | "
local SOUND = FAULT:gsub("| flat", "| s_waitcnt vmcnt(0) | flat")
local EARLY = "global_load_dword v1, v[2:3], off | v_add_f32 v2, v1, v1 | "
local ROW = "2,gfx942,writeback-not-awaited,error,publish,flat-store,s_waitcnt vmcnt(0),,,,1\n"
local baseline = tap.scratch("known.csv")

-- Each pair of arguments is a kernel's name and its code.
local function listing(file, ...)
  local words, body = { ... }, '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n'
  for i = 1, #words, 2 do body = body .. checking.kernel("gfx942", words[i], words[i + 1] .. "s_endpgm") end
  return tap.write(tap.scratch(file), body)
end

-- Such as "status 1, new writeback-not-awaited in other, 1 accepted, 0 stale".
local function outcome(...)
  local result = tap.fenceline_json(...)
  local report = result.json
  local new = lists.map(report.findings, function(each) return ("new %s in %s, "):format(each.rule,
    each["function"]) end)
  assert(#report.accepted == report.summary.accepted)
  return ("status %d, %s%d accepted, %d stale"):format(result.status, table.concat(new), #report.accepted,
    #report.baseline.stale), report
end

local function checked(...) return outcome("check", "--baseline", baseline, ...) end
local function fenceline(...) return tap.run { tap.FENCELINE, ... } end

local function rewritten(...)
  os.remove(baseline)
  return outcome("check", "--write-baseline", baseline, ...)
end

local first = listing("first.s", "publish", FAULT, "other", SOUND)
local KNOWN = "status 0, 1 accepted, 0 stale"
tap.is(rewritten(first), KNOWN, "--write-baseline accepts what it lists")
tap.is(tap.read(baseline), HEADER .. ROW, "the file holds no path, line, address or register")

-- What leaves an entry in force.
local moved = listing("moved.s", "other", SOUND, "publish",
  "s_nop 1 | s_nop 2 | " .. FAULT:gsub("dword v%[4:5%], v0", "dwordx2 v[8:9], v[2:3]"))
tap.is(checked(moved), KNOWN, "another file name, place, register and width")
tap.is(checked(checking.assemble("gfx942", moved)), KNOWN, "an object in place of its listing")

-- What does not.
tap.is(checked(listing("new.s", "publish", FAULT, "other", FAULT)),
  "status 1, new writeback-not-awaited in other, 1 accepted, 0 stale", "the same fault in another function")
tap.is(checked(listing("new.s", "publish", FAULT .. EARLY)),
  "status 1, new early-register-read in publish, 1 accepted, 0 stale", "another fault in the same function")
local twice = listing("twice.s", "publish", FAULT .. FAULT)
local ONE_MORE = "status 1, new writeback-not-awaited in publish, 1 accepted, 0 stale"
tap.is(checked(twice), ONE_MORE, "the same fault once more")
tap.has(fenceline("check", "--baseline", baseline, twice).out, "any of them may be the new one", "which may be either")
tap.is(checked(first, moved), ONE_MORE, "the same function in one more file")
tap.is(checked(tap.write(tap.scratch("950.s"), (tap.read(first):gsub("gfx942", "gfx950")))),
  "status 1, new writeback-not-awaited in publish, 0 accepted, 1 stale", "another target")
tap.is(checked(listing("case.s", "Publish", FAULT)),
  "status 1, new writeback-not-awaited in Publish, 0 accepted, 1 stale", "a symbol in another letter case")
tap.write(baseline, HEADER .. ROW:gsub("error", "warning"))
tap.has(checked(first), "status 1", "an error where a warning was known")

-- Producers and counters.
local FROM_LDS = "ds_read_b32 v1, v0 | v_add_f32 v2, v1, v1 | "
local FROM_FLAT = "flat_load_dword v1, v[2:3] | s_waitcnt %s(0) | v_add_f32 v2, v1, v1 | "
local function early(file, code) return listing(file, "publish", code) end
local SWAPPED = "status 1, new early-register-read in publish, 0 accepted, 1 stale"
rewritten(early("lds.s", FROM_LDS))
tap.is(checked(early("global.s", EARLY)), SWAPPED, "an early read from another producer")
rewritten(early("flat.s", FROM_FLAT:format("vmcnt")))
tap.is(checked(early("flat.s", FROM_FLAT:format("vmcnt"))), KNOWN, "an early read that lacks one counter")
tap.is(checked(early("flat.s", FROM_FLAT:format("lgkmcnt"))), SWAPPED, "is not one that lacks the other")

-- A disassembly has no metadata, so it leaves unproved what its object proves.
do
  local racing = tap.scratch("racing.s")
  lds_kernels.write(racing, "gfx942", { { lines = { "v_lshlrev_b32 v1, 2, v0", "ds_write_b32 v1, v0",
    "v_xor_b32 v1, 0x3fc, v1", "s_barrier", "ds_read_b32 v2, v1", "s_waitcnt lgkmcnt(0)", "s_endpgm" } } })
  local object = checking.assemble("gfx942", racing)
  local dump = tap.write(tap.scratch("racing.dis"), tap.run { "llvm-objdump-22", "-d", object }.out)
  tap.is(checking.verdict("--target", "gfx942", dump) .. " " .. checking.verdict(object),
    "warning:lds-pending-at-barrier error:lds-pending-at-barrier", "a warning in a disassembly, an error in its object")
  rewritten("--target", "gfx942", dump)
  tap.is(checked(object), KNOWN, "the disassembly's baseline serves for the object")
  rewritten(object)
  tap.is(checked("--target", "gfx942", dump), KNOWN, "and the other way round")
end

-- Format 1, as release 0.1.0 wrote it.
do
  local OLD = "version,target,rule,severity,function,instruction,expected,actual,count,why\n"
    .. "1,gfx942,early-register-read,error,publish,compute,,,1,bug 7\n"
    .. "1,gfx90a,writeback-not-awaited,warning,publish,flat-store,s_waitcnt vmcnt(0),,1,bug 8\n"
  tap.write(baseline, OLD)
  tap.is(checked("--target", "gfx942", early("lds.s", FROM_LDS)), KNOWN, "format 1 takes any producer")
  tap.has(checked(early("two.s", FROM_LDS .. "s_waitcnt lgkmcnt(0) | " .. EARLY)), "status 1", "but no more of them")
  local said = fenceline("check", "--target", "gfx942", "--write-baseline", baseline, early("global.s", EARLY)).out
  tap.is(tap.read(baseline), HEADER:gsub("\n", ",why\n")
    .. "1,gfx90a,writeback-not-awaited,warning,publish,flat-store,s_waitcnt vmcnt(0),,,,1,bug 8\n"
    .. "2,gfx942,early-register-read,error,publish,compute,,,global-load,vmcnt,1,bug 7\n",
    "written again, the rows that were tried become format 2 with their notes")
  tap.ok(not said:find("added"), "and none counts as new", said)
end

-- Entries that no longer fire.
local fixed = listing("fixed.s", "publish", SOUND)
tap.write(baseline, HEADER .. ROW)
tap.is(checked(fixed), "status 0, 0 accepted, 1 stale", "a mended fault does not fail the run")
tap.has(fenceline("check", "--baseline", baseline, fixed).out,
  baseline .. ":2: stale: writeback-not-awaited in publish on gfx942 no longer fires\n", "text names its line")
tap.is(checked(fixed, "absent.s"), "status 2, 0 accepted, 0 stale", "nothing is stale when an input was refused")
tap.has(checked(listing("odd.s", "publish", "v_frobnicate v0 | ")),
  "status 2, new unreadable-code in publish, 0 accepted, 0 stale",
  "nor when its function went unchecked")
tap.write(baseline, HEADER .. ROW .. ROW:gsub("gfx942", "gfx90a"))
tap.is(checked(first, "--target", "gfx942"), KNOWN, "nor when --target leaves it out")
tap.is(checked(fixed, "--skip", "sequences"), "status 0, 0 accepted, 0 stale", "or --skip")
tap.write(baseline, HEADER .. ROW:gsub(",1\n", ",3\n"))
tap.has(fenceline("check", "--baseline", baseline, first).out, "no longer fires 3 times, but 1", "a count that fell")

local function proved(...)
  local stream = tap.write(tap.scratch("run.tap"), fenceline("check", "--format", "tap", "--baseline", baseline,
    ...).out)
  return tap.run { "prove", "--exec", "cat", stream }, tap.read(stream)
end
tap.write(baseline, HEADER .. ROW)
local proof, stream = proved(first)
tap.ok(proof.status == 0 and stream:find("\nnot ok 1 %- [^\n]* publish # TODO "), "an accepted finding is a TODO",
  stream)
tap.is(proved(twice).status, 1, "a new one in the same test is not")
proof = proved(fixed)
tap.ok(proof.status == 0 and proof.out:find("TODO passed"), "a stale entry is a TODO that passed", proof.out)

-- What could not be decided needs a word of its own.
local odd = listing("odd.s", "publish", "v_frobnicate v0 | ")
tap.is(rewritten(odd), "status 2, new unreadable-code in publish, 0 accepted, 0 stale", "unchecked code is not listed")
tap.is(rewritten(odd, "--accept-unchecked"), KNOWN, "but with --accept-unchecked")
tap.has(checked(odd), "status 2", "and each run must say so")
local wasteful = listing("waste.s", "publish", "s_waitcnt vmcnt(0) | ")
tap.is(rewritten(wasteful, "--advice"), KNOWN, "--advice lists notes")
tap.is(checked(wasteful), "status 0, 0 accepted, 0 stale", "which are not stale without it")

-- Names that a rebuild changes.
local function hip_build(name)
  local source = tap.write(tap.scratch(name), "static __attribute__((global)) void k(int *p) { *p = 1; }\n"
    .. "void *keep = (void *)k;\n")
  local ir = tap.run { "clang-22", "-x", "hip", "--cuda-device-only", "--offload-arch=gfx942", "-nogpulib", "-nogpuinc",
    "-fgpu-rdc", "-S", "-o", "-", source }.out
  return assert(ir:match("amdgpu_kernel void @([^(]+)"))
end
local before, after = hip_build("one.hip"), hip_build("two.hip")
rewritten(listing("before.s", before, FAULT))
tap.ok(before ~= after and checked(listing("after.s", after, FAULT)) == KNOWN, "clang's hash in a local kernel's name")
for _, names in ipairs {
  { "__omp_offloading_fe00_a7e964_run_l2", "__omp_offloading_10302_af2985_run_l31" }, { "put", "put.2" },
  { "_Z2tkIUlvE_EvT_", "_Z2tkIUlvE0_EvT_" }, { "_Z2tkIZ1fvE3$_0EvT_", "_Z2tkIZ1fvE4$_12EvT_" },
  { "_ZN33_GLOBAL__N__a9ad0c2b_4_k_cu1aEv", "_ZN33_GLOBAL__N__00ff1234_4_k_cu1aEv" },
} do
  rewritten(listing("before.s", names[1], FAULT))
  tap.is(checked(listing("after.s", names[2], FAULT)), KNOWN, names[1] .. " is " .. names[2])
  tap.has(checked(listing("after.s", names[2]:gsub("run", "ran"):gsub("ut", "at"):gsub("tk", "tq"):gsub("1aE", "1bE"),
    FAULT)), "status 1", "but no other")
end
rewritten("--target", "gfx942", tap.write(tap.scratch("demangled.s"), "put(int*, float):\n" .. FAULT:gsub(" | ", "\n")
  .. "s_endpgm\n"))
tap.is(checked(listing("mangled.s", "_Z3putPif", FAULT)), KNOWN, "a listing with demangled names serves for its object")
tap.has(checked(listing("mangled.s", "_Z3putPid", FAULT)), "status 1", "but not for an overload")
local function stripped(padding)
  local body = checking.func("named", padding .. "s_endpgm") .. ".p2align 8\n" .. FAULT:gsub(" | ",
    "\n") .. "s_endpgm\n"
  return checking.assemble("gfx942", checking.source("gfx942", body))
end
rewritten(stripped(""))
tap.is(checked(stripped(("s_nop 1 | "):rep(100))), KNOWN, "the address of code with no name")

-- Files as people save them.
local CLEAN = HEADER .. ROW
for name, text in pairs {
  ["CRLF and a BOM"] = "\239\187\191" .. CLEAN:gsub("\n", "\r\n"),
  ["CR alone"] = CLEAN:gsub("\n", "\r"),
  ["semicolons under a sep line"] = "sep=;\n" .. CLEAN:gsub(",", ";"),
  ["tabs"] = CLEAN:gsub(",", "\t"),
  ["a title, empty rows and a comment"] = 'Our "known faults,,\n\n' .. HEADER .. ",,,\n\n# see \"it\", too\n"
    .. ROW,
  ["capitals"] = HEADER:upper() .. ROW:upper():gsub("PUBLISH", "publish"),
  ["quotes and spaces"] = CLEAN:gsub("[^,\n]+", ' "%0\194\160" '),
  ["no last line end, and a count of 1.0"] = CLEAN:gsub("1\n$", "1.0"),
  ["columns moved and added"] = CLEAN:gsub("([^,\n]+),([^\n]*)\n", "why,%2,%1,,\n"),
  ["a row twice"] = CLEAN .. ROW,
} do
  tap.write(baseline, text)
  tap.is(checked(twice), ONE_MORE, name)
end

for _, case in ipairs {
  { HEADER .. ROW:gsub("^2", "3"), ":2: this baseline has format version 3, and this fenceline reads 1 to 2" },
  { HEADER:gsub("\n", "\r\n\r\n") .. ROW:gsub(",1\n", ",many\n"), ":3: the column 'count' holds 'many'" },
  { HEADER .. ROW:gsub(",1\n", ",-1\n"), ":2: the column 'count' holds '-1'" },
  { HEADER .. ROW:gsub(",1\n", ',"1,000"\n'), ":2: the column 'count' holds '1,000'" },
  { HEADER .. ROW:gsub("error", "fatal"), ":2: the column 'severity' holds 'fatal'" },
  { HEADER .. ROW:gsub("publish", "a,b"), ":2: more cells than the header has" },
  { HEADER .. ROW:gsub("publish", '"a\nb"') .. ROW:gsub("publish", '"publish'),
    ":4: a quote is misplaced or never closed" },
  { CLEAN .. ROW:gsub(",1\n", ",2\n"), ":3: line 2 has the same entry with another count" },
  { CLEAN .. "<<<<<<< HEAD\n", ":3: the column 'version' holds '<<<<<<< HEAD'" },
  { "title\n" .. HEADER:gsub(",count", ""), ":2: the column 'count' is missing" },
  { CLEAN:gsub(".", "%0\0"), ":1: this is not UTF-8 text" },
  { ROW .. HEADER, ":1: an entry comes before the header" },
  { "", ":1: not a baseline" },
} do
  tap.write(baseline, case[1])
  local result = fenceline("check", "--baseline", baseline, first)
  tap.ok(result.status == 2 and result.out == "" and result.err:find(baseline .. case[2], 1, true), case[2], result.err)
end
tap.has(fenceline("check", "--baseline", "absent.csv", first).err, "absent.csv: cannot be read", "a missing file")
tap.has(fenceline("check", "--baseline", "/dev/zero", first).err, "smaller than 256 MiB", "an endless one")

-- Writing loses nothing.
tap.write(baseline, "Ours\n" .. HEADER:gsub("\n", ",why\n") .. ROW:gsub("\n",
  ',"bug 7, open"\n') .. ROW:gsub("publish", "gone"))
local NOTED = "Ours\n" .. HEADER:gsub("\n", ",why\n") .. ROW:gsub("1\n", '2,"bug 7, open"\n')
tap.has(fenceline("check", "--baseline", baseline, "--write-baseline", twice).out, "1 finding added and 1 removed",
  "the option may stand alone, and says what it changed")
tap.is(tap.read(baseline), NOTED, "it keeps the title and the user's columns, and drops what is stale")
local copy = tap.scratch("copy.txt")
fenceline("check", "--baseline", baseline, "--write-baseline", copy, twice)
tap.is(tap.read(copy), NOTED, "also into another file")
local result = fenceline("check", "--write-baseline", baseline, first, "absent.s")
tap.ok(result.err:find("not written") and tap.read(baseline) == NOTED, "a run with a refusal leaves it", result.err)
result = fenceline("check", "--baseline", baseline, "-o", "./" .. baseline, first)
tap.ok(result.status == 2 and tap.read(baseline) == NOTED, "so does -o with its name", result.err)
local source = tap.read(first)
result = fenceline("check", "--write-baseline", first, moved)
tap.ok(result.status == 2 and tap.read(first) == source, "an input in the place of its name is kept", result.err)
result = fenceline("check", "--write-baseline", "absent/known.csv", first)
tap.ok(result.status == 2 and result.err:find("cannot be written"), "a folder that is not there", result.err)
tap.is(fenceline("check", "--write-baseline", "/dev/full", fixed).status, 2, "a full disk")

local link = tap.scratch("link.csv")
tap.run(("chmod 640 %s; ln -s known.csv %s"):format(baseline, link))
fenceline("check", "--write-baseline", link, first)
tap.is(tap.run { "stat", "--format=%a %F", baseline, link }.out .. tap.read(baseline),
  "640 regular file\n777 symbolic link\n" .. NOTED:gsub(",2,", ",1,"), "a link and the file's mode stay")
fenceline("check", "--write-baseline", "/dev/.." .. tap.run({ "realpath", baseline }).out:sub(1, -2), twice)
tap.is(tap.read(baseline), NOTED, "a file below /dev, as in /dev/shm, is replaced too")

-- Each run has read the baseline and waits at its input before any of them goes on.
do
  local RUNS, shared = 8, tap.scratch("shared.csv")
  local starts, opens, feeds = {}, {}, {}
  for i = 1, RUNS do
    local pipe = tap.scratch("pipe" .. i)
    starts[i] = ("mkfifo %s; %s check --write-baseline %s %s >/dev/null &"):format(pipe, tap.FENCELINE, shared, pipe)
    opens[i] = ("exec %d>%s;"):format(i + 10, pipe)
    feeds[i] = ("cat %s >&%d;"):format(listing(i .. ".s", "k" .. i, FAULT), i + 10)
  end
  local line = ("%s ( %s %s ); wait"):format(table.concat(starts, " "), table.concat(opens), table.concat(feeds))
  tap.run { "bash", "-c", line }
  tap.is(select(2, tap.read(shared):gsub("\n2,", "")), RUNS, "runs that write one baseline at once lose no rows")
end

local formula = listing("formula.s", '"=1+2,x"', FAULT)
rewritten(formula)
tap.has(tap.read(baseline), ',"\'=1+2,x",', "a symbol stays text in a spreadsheet")
tap.is(checked(formula), KNOWN, "and is read back")

-- Compilers.
local function conform(compiler, target, ...)
  return outcome("conform", "--compiler", compiler, "--target", target, "--mode", "notgsplit", "--probe",
    "store_release_system_global_*_kernel_O2", ...)
end
os.remove(baseline)
tap.is(conform("llc-22", "gfx942", "--write-baseline", baseline), KNOWN, "conform writes one")
local renamed = wrappers.compiler("vendor-llc", 'compile "$@"')
tap.is(conform(renamed, "gfx942", "--baseline", baseline), KNOWN, "it holds for the compiler under another name")
tap.is(conform("llc-22", "gfx942", "--compiler", renamed, "--baseline", baseline), "status 0, 2 accepted, 0 stale",
  "and for each of two")
local worse = wrappers.compiler("worse-llc", [[compile "$@" | sed '/store.*sc1/s/ sc1//']])
tap.has(conform(worse, "gfx942", "--baseline", baseline), "status 1, new weak-cache-bits", "a new fault fails")
local mended = wrappers.compiler("mended-llc", [[compile "$@" | sed '/buffer_wbl2/a s_waitcnt vmcnt(0)']])
tap.is(conform(mended, "gfx942", "--baseline", baseline), "status 0, 0 accepted, 1 stale", "a mended one is stale")
local said, report = conform("llc-16", "gfx90a", "--baseline", baseline)
tap.is(said .. ", " .. math.tointeger(report.baseline.untried), "status 0, 0 accepted, 0 stale, 1",
  "one not probed is not")
conform("llc-22", "gfx90a", "--write-baseline", baseline)
tap.is(conform("llc-22", "gfx90a,gfx942", "--baseline", baseline), "status 0, 2 accepted, 0 stale",
  "and stays when the file is written again")

-- Whether a baseline of one weakening of llc-22 accepts another.
local function accepts(target, probe, known, new)
  local function run(edit, ...)
    local compiler = wrappers.compiler("edited-llc", 'compile "$@" | sed ' .. tap.quote(edit))
    return fenceline("conform", "--compiler", compiler, "--target", target, "--probe", probe, ...)
  end
  os.remove(baseline)
  assert(run(known, "--write-baseline", baseline).out:find("accepted"))
  local judged = run(new, "--baseline", baseline)
  assert(judged.status <= 1, judged.out .. judged.err)
  return judged.status == 0
end
local UPDATE, STORE = "atomicrmw_*acq_rel_system_global_*loaded_kernel_O2", "store_monotonic_system_global_*_kernel_O2"
local BEFORE, AFTER = "/s_sleep.*\\(101\\|0x65\\)/,/_atomic_/{/s_waitcnt/d}", "/_atomic_/,/wbinv/{/s_waitcnt/d}"
tap.ok(accepts("gfx900", UPDATE, BEFORE, BEFORE), "a lost wait is accepted again")
tap.ok(not accepts("gfx900", UPDATE, BEFORE, AFTER), "the same wait lost elsewhere in the sequence is not")
tap.ok(not accepts("gfx942", STORE, "s/sc0 sc1/sc1/", "s/ sc0 sc1//"), "nor are cache bits that got weaker still")

os.remove(baseline)
conform("llc-22", "gfx942", "--compiler", mended, "--write-baseline", baseline)
tap.is(conform("llc-22", "gfx942", "--baseline", baseline), KNOWN, "a comparison lists faults under their compiler")
tap.has(conform("llc-22", "gfx942", "--compiler", renamed, "--baseline", baseline), "status 1",
  "and they excuse no other")

os.remove(baseline)
local function eliminated(targets, option)
  return (outcome("conform", "--suite", "barriers", "--compiler", "mlir-opt-22", "--target", targets, "--probe",
    "eliminate_*callee_end", option, baseline))
end
local written = eliminated("gfx942", "--write-baseline")
tap.ok(not written:find(" 0 accepted") and eliminated("gfx1100", "--baseline") == written,
  "a removed barrier is known under any target", written)
tap.done()
