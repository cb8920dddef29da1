-- Warnings fail a run, and the summary names the rules that did not run.
local cjson = require "cjson"
local folder = require "folder"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llc-22", "prove")

local write, check = folder.write, folder.check
local function function_of(name, code)
  return write(name, ('.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"\nk:\n%s\ns_endpgm\n'):format(code:gsub(" | ", "\n")))
end

local DOUBT = "buffer_wbl2 | flat_store_dword v[4:5], v0"
local EARLY = "global_load_dword v1, v[2:3], off | v_mov_b32 v2, v1"
function_of("doubt.s", DOUBT)
function_of("both.s", EARLY .. " | " .. DOUBT)
function_of("odd.s", "v_frobnicate v0")
write("k.ptx", ".version 8.0\n.target sm_90\n.visible .entry k()\n{\nret;\n}\n")

-- Whether each format, read by itself, shows a failure.
local FAILS = {
  tap = function(out) return folder.run("prove --exec cat %s", write("out.tap", out)).status ~= 0 end,
  junit = function(out) return out:find('failures="1"') and out:find('<failure type="writeback%-not%-awaited"') end,
  sarif = function(out) return cjson.decode(out).runs[1].invocations[1].exitCode == 1 end,
  html = function(out) return out:find("<title>fenceline check: failed") end,
}
for _, format in ipairs { "text", "json", "tap", "junit", "sarif", "html" } do
  local strict, lenient = check("doubt.s --format " .. format), check("doubt.s --fail-on error --format " .. format)
  tap.is(strict.status .. lenient.status, "10", format .. ": a warning fails the run, but not with --fail-on error")
  if FAILS[format] then tap.ok(FAILS[format](strict.out) and not FAILS[format](lenient.out),
    "and the report agrees") end
  tap.has(lenient.out, "can overtake the write-back", "it is shown all the same")
  tap.has(check("both.s --skip lds --format " .. format).out, "lds-copy-race", "and so is a rule that did not run")
end
tap.is(check("--fail-on error both.s").status, 1, "an error fails either way")
tap.is(check("doubt.s odd.s").status .. check("--fail-on ERROR doubt.s odd.s").status, "12",
  "a warning hides no unchecked code")
tap.is(check("--write-baseline known.csv doubt.s").status, 0, "a baseline accepts a warning")

local function rules(arguments)
  local said, report = folder.verdict(arguments)
  return table.concat(lists.append({ said:match "^%d" }, lists.pluck(report.findings, "rule")), " ")
end
for arguments, expected in pairs {
  ["both.s"] = "1 early-register-read writeback-not-awaited",
  ["--only registers both.s"] = "1 early-register-read",
  ["--only writeback-not-awaited,LDS both.s"] = "1 writeback-not-awaited",
  ["--skip early-register-read both.s"] = "1 writeback-not-awaited",
  ["--skip registers --skip sequences both.s"] = "0",
  ["--only registers --skip early-register-read both.s"] = "0",
  ["--skip races,wait-states doubt.s"] = "1 writeback-not-awaited",
  ["--only lds odd.s"] = "2 unreadable-code",
  ["--only lds k.ptx"] = "2",
} do
  tap.is(rules(arguments), expected, arguments)
end

for arguments, cause in pairs {
  ["--only lsd"] = "unknown rule or group 'lsd'; the choices are: sequences registers lds",
  ["--skip ''"] = "unknown rule or group ''",
  ["--skip unreadable-code"] = "says what could not be checked, so it stays on",
  ["--only missing-wait"] = "missing-wait needs --ir",
  ["--only needless-wait"] = "needless-wait needs --advice",
  ["--only wrong-pointer-size"] = "is a rule of conform",
  ["--only lds --skip lds"] = "leave no rule to run",
  ["--fail-on note"] = "the choices are: error warning",
} do
  local result = check(arguments .. " both.s")
  tap.ok(result.status == 2 and result.out == "" and result.err:find(cause, 1, true), arguments, result.err)
end

tap.ok(not check("both.s").out:find("not run"), "by default every rule runs on AMDGPU")
tap.has(check("--skip lds,invalidate-order both.s").out,
  "rules not run, as asked: sequences (invalidate-order), lds (lds-pending-at-barrier, lds-copy-race)\n",
  "the summary names what was skipped")
local lacking = check("k.ptx both.s").out:match "rules not run on sm_90, which lacks them: [^\n]*" or ""
tap.ok(lacking:find("registers %(early%-register%-read") and lacking:find("lds%-copy%-race"), "and what PTX lacks",
  lacking)
local omitted = select(2, folder.verdict "--only early-register-read,invalid-qualifiers k.ptx").not_run
omitted = lists.find(omitted, function(entry) return entry.rule == "early-register-read" end)
tap.is(("%s %s %s"):format(omitted.group, omitted.reason, omitted.targets[1]), "registers target sm_90",
  "JSON lists them")

local function conform(options)
  return folder.run("%s conform --compiler llc-22 --target gfx942 --probe 'store_release_system_global_*' %s",
    folder.FENCELINE, options).status
end
tap.is(conform "" .. conform "--skip writeback-not-awaited" .. conform "--only lds", "102", "conform takes them too")
tap.done()
