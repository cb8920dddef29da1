-- `probes --out` and `conform --from`, for a compiler that fenceline does not drive.
local findings = require "findings"
local tap = require "tap"

tap.needs("llc-22", "clang-22")

local PROBES = "[ls]*_[ar][ce][ql][ue]*_system_[gc][lo]*"

local function write(name, ...)
  local folder = tap.scratch(name)
  local result = tap.run { tap.FENCELINE, "probes", "--out", folder, ... }
  assert(result.status == 0, result.err)
  return folder
end

local function judge(folder, ...)
  return tap.fenceline_json("conform", "--from", folder, ...)
end

local function verdicts(result)
  local summary = result.json.summary
  return ("%d probes, %d unchecked, %d unsupported: %s"):format(summary.probes, summary.unchecked, summary.unsupported,
    findings.keys(result.json, "error", findings.rule_and_symbol))
end

local function each_file(folder, command)
  tap.run(('for f in %s/*.ll; do %s; done'):format(tap.quote(folder), command))
end

local function unchecked(result)
  return findings.keys(result.json, "unchecked",
    function(it) return it.rule .. ":" .. it.message:match("%.[so]( .*)") end)
end

local live = tap.fenceline_json("conform", "--compiler", "llc-22", "--target", "gfx942", "--probe", PROBES)
local folder = write("two words", "--target", "gfx942", "--probe", PROBES)
local nothing = judge(folder)
tap.ok(nothing.status == 2 and nothing.json.summary.unchecked == live.json.summary.probes,
  "with no outputs, all is unchecked")

tap.run { "sh", folder .. "/compile-llc.sh", "llc-22" }
local compiled = judge(folder)
tap.ok(live.json.summary.errors > 0 and live.json.summary.unsupported > 0,
  "the probes hold a fault and a lacking feature")
tap.is(verdicts(compiled), verdicts(live), "the folder's script gives the verdicts of a driven run")
tap.is(judge(folder, "--mode", "tgsplit", "--probe", "store*O2", "--target", "gfx942").json.summary.probes, 4,
  "options narrow it")

local faulty = compiled.json.findings[1].file
assert(os.remove(faulty))
local partial = judge(folder)
tap.is(unchecked(partial), "missing-output: is missing", "a missing output is unchecked")
tap.ok(partial.json.summary.errors > 0 and partial.json.summary.errors < live.json.summary.errors,
  "and the rest is judged")
tap.write(faulty, "")
tap.is(unchecked(judge(folder)), "unreadable-code: cannot be read: is empty", "so is an empty one")

local GLOBAL = "[ls]*_[ar][ce][ql][ue]*_[sw][yo]*_global_*"
local plain = write("plain", "--target", "gfx942", "--probe", GLOBAL)
each_file(plain, 'llc-22 -mcpu=gfx942 -filetype=obj "$f" -o "${f%.ll}.o"')
local direct = tap.fenceline_json("conform", "--compiler", "llc-22", "--target", "gfx942", "--probe", GLOBAL)
tap.is(verdicts(judge(plain)), verdicts(direct), "objects are judged alike, and the IR carries its own mode and level")
each_file(plain, 'head -c 200 "${f%.ll}.o" >"$f.cut"; mv "$f.cut" "${f%.ll}.o"')
tap.has(unchecked(judge(plain)), "unreadable-code: cannot be read", "a damaged object is unchecked")
each_file(plain, 'llc-22 -mcpu=gfx90a "$f" -o "${f%.ll}.s"')
tap.is(unchecked(judge(plain)), "unreadable-code: was compiled for gfx90a, not for gfx942",
  "so is another processor's code")
each_file(plain, 'sed s/+tgsplit// "$f" | llc-22 -mcpu=gfx942 -o "${f%.ll}.s"')
local mixed = judge(plain, "--mode", "tgsplit")
tap.ok(mixed.json.summary.errors == 0 and unchecked(mixed):find("was compiled for notgsplit mode, not for tgsplit"),
  "and another mode's, with no false alarm")

local SUITE = { "--suite", "address-spaces", "--target", "gfx900,spirv64", "--language", "cuda,opencl-1.2" }
local spaces = write("spaces", table.unpack(SUITE))
tap.is(tap.run { "sh", spaces .. "/compile-clang.sh", "clang-22" }.status, 0,
  "the script takes rejected programs in its stride")
local driven, read = tap.fenceline_json("conform", "--compiler", "clang-22", table.unpack(SUITE)), judge(spaces)
tap.is(verdicts(read) .. read.json.summary.warnings, verdicts(driven) .. driven.json.summary.warnings,
  "the address-spaces suite goes through a folder too")
tap.run(("for file in %s/*.messages; do truncate -s '<300' $file; done"):format(spaces))
local cut = judge(spaces).json.summary
tap.ok(cut.errors == 0 and cut.unchecked > 0, "messages that are cut off are unchecked, and no fault of the compiler")
tap.run { "sh", spaces .. "/compile-clang.sh", "no-such-compiler" }
tap.is(judge(spaces).json.summary.functions, 0, "a compiler that does not run leaves no output to pass")

local broken = write("broken", "--target", "gfx900", "--probe", "fence_acquire_system_bare*")
local manifest = tap.read(broken .. "/manifest.json")
for _, case in ipairs {
  { manifest:sub(1, 90), "manifest.json:" }, { "{}", "it lists no files" },
  { manifest:gsub('"gfx900"', '"gfx999"'), "file 1: the tables have no such target: 'gfx999'" },
  { manifest:gsub("fence_acquire", "fence_other"), "the tables have no probe 'fence_other" },
  { manifest:gsub('"source": "', "%0../"), "is not the name of a file of probes" },
} do
  tap.write(broken .. "/manifest.json", case[1])
  local result = tap.run { tap.FENCELINE, "conform", "--from", broken }
  tap.ok(result.status == 2 and result.err:find(case[2], 1, true), "refused: " .. case[2], result.err)
end
for _, case in ipairs {
  { { "conform", "--from", tap.scratch("nowhere") }, "'fenceline probes --out' writes it" },
  { { "conform", "--from", folder, "--compiler", "llc-22" }, "not both" },
  { { "conform", "--from", folder, "--target", "gfx900" }, "holds no probe that the options select" },
  { { "conform", "--from", folder, "--edition", "llvm-19" }, "holds the probes of edition llvm-23" },
  { { "probes", "--out", folder }, "is not empty" },
  { { "probes", "--out", broken .. "/manifest.json" }, "cannot be written" },
  { { "probes", "--out", tap.scratch("none"), "--probe", "nothing" }, "no probe matches" },
} do
  local result = tap.run { tap.FENCELINE, table.unpack(case[1]) }
  tap.ok(result.status == 2 and result.err:find(case[2], 1, true), "refused: " .. case[2], result.err)
end
tap.done()
