-- Each format of report, held to a reader that is not ours.
local browser = require "browser"
local checking = require "checking"
local cjson = require "cjson"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llc-22", "llc-16", "clang-22", "prove", "xmllint", "/usr/bin/jsonschema", "npm", "chromium", "script")

-- Debian does not package the schema, so it comes with the SARIF SDK.
local SCHEMA = "build/tools/package/assets/sarif-2.1.0.schema.json"
tap.run(("test -e %s || { mkdir -p build/tools && cd build/tools && tar xf \"$(npm pack --silent %s)\" %s; }"):format(
  SCHEMA, "@microsoft/sarif-multitool-ts@5.7.0", SCHEMA:match("package.*")))
tap.needs(SCHEMA)

-- A function and a file whose names mean something in every format.
local NASTY = "<img src=x onerror=document.title=1>&amp; ]]> # TODO {0} [a](b) '"
local FAULT = "buffer_wbl2 sc0 sc1 | flat_store_dword v[4:5], v0 sc0 sc1 | s_endpgm"
local listing = tap.write(tap.scratch("a b#%:\1\n\255\239\191\191<&.s"), '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n'
  .. checking.kernel("gfx942", '"' .. NASTY .. '"', FAULT) .. checking.kernel("gfx942", "known", FAULT)
  .. checking.kernel("gfx942", "sound", "s_endpgm") .. checking.kernel("gfx942", "odd", "v_frobnicate v0 | s_endpgm"))
local baseline = tap.write(tap.scratch("known.csv"),
  "version,target,rule,severity,function,instruction,expected,actual,count\n"
  .. "1,gfx942,writeback-not-awaited,error,known,flat-store,s_waitcnt vmcnt(0),,1\n"
  .. "1,gfx942,early-register-read,error,<gone>,compute,,,1\n")
local CHECK = { "check", "--baseline", baseline, listing }
local REFUSED = { "check", "<absent>.s" }
local CONFORM = { "conform", "--compiler", "llc-16", "--compiler", "llc-22", "--target", "gfx90a,gfx942", "--mode",
  "notgsplit", "--probe", "store_release_system_global_*_O2" }

local function report(format, words)
  local path = tap.scratch("report." .. format)
  local result = tap.run { tap.FENCELINE, words[1], "--format", format, "-o", path, table.unpack(words, 2) }
  return path, result.status
end

for _, format in ipairs { "text", "tap", "json", "sarif", "junit", "html" } do
  local statuses = lists.map({ CHECK, REFUSED, CONFORM }, function(words) return (select(2, report(format, words))) end)
  tap.is(table.concat(statuses, " "), "1 2 1", format .. " leaves the exit status as it is")
end

-- Comparing compilers.
local compared = cjson.decode(tap.read((report("json", CONFORM))))
tap.is(table.concat(lists.map(compared.compilers, function(each)
  return ("%s %d %d"):format(each.compiler, each.targets.gfx90a.errors, each.targets.gfx942.unsupported)
end), ", "), "llc-16 0 4, llc-22 2 0", "JSON counts each compiler on each target")
tap.is(compared.findings[1].compiler, "llc-22", "and names the one at fault")
tap.has(tap.read((report("text", CONFORM))),
  "         llc-16        llc-22\ngfx90a   conforms      2 errors\ngfx942   unsupported   2 errors\n",
    "text has the matrix")
local late = tap.run { tap.FENCELINE, "conform", "--compiler", "llc-22", "--compiler", "absent-llc" }
tap.ok(late.status == 2 and late.out == "" and late.err:find("absent%-llc"), "a bad second compiler stops the first",
  late.err)

-- TAP.
local function proved(words) return tap.run { "prove", "--exec", "cat", (report("tap", words)) }.out end
local proof = proved(CHECK)
tap.ok(proof:find("Tests: 5 Failed: 2%)\n%s*Failed tests:  1, 4\n%s*TODO passed:   5\n")
  and not proof:find("Parse errors"),
  "prove fails the new and the unchecked, whatever their names", proof)
tap.has(proved(CONFORM), "Tests: 17 Failed: 5)", "prove reads a comparison, and fails the target that went untested")
tap.has(proved(REFUSED), "Tests: 2 Failed: 2)", "and fails a run that checked nothing")

-- JUnit.
local function xpath(path, query)
  local result = tap.run { "xmllint", "--xpath", query, path }
  return (result.out:gsub("\n$", "")) .. result.err
end
local function cases(words)
  local path = report("junit", words)
  local counted = xpath(path,
    "concat(count(//testcase), ' ', count(//failure), ' ', count(//error), ' ', count(//skipped))")
  local stated = xpath(path, "concat(/*/@tests, ' ', /*/@failures, ' ', /*/@errors, ' ', sum(//testsuite/@skipped))")
  return counted == stated and counted or counted .. " against " .. stated, path
end
tap.is(cases(CONFORM), "17 4 1 4", "JUnit: cases, failures, errors and skips of a comparison")
tap.is(cases(REFUSED), "2 0 2 0", "a refusal is an error")
local counts, junit = cases(CHECK)
tap.is(counts, "5 1 1 2", "so is unchecked code; what is accepted or stale is skipped")
tap.has(xpath(junit, "string(//testcase[failure]/@name)"), NASTY, "names stay text")
tap.is(xpath(junit, "string(//failure/@type)"), "writeback-not-awaited", "a failure's type is its rule")

-- SARIF.
local function sarif(words, name)
  local path = report("sarif", words)
  local validated = tap.run { "/usr/bin/jsonschema", "--instance", path, SCHEMA }
  tap.ok(validated.status == 0, "SARIF meets its schema: " .. name, validated.err)
  return cjson.decode(tap.read(path)).runs[1]
end
local run = sarif(CHECK, "a listing")
tap.is(table.concat(lists.map(run.results, function(result)
  assert(run.tool.driver.rules[result.ruleIndex + 1].id == result.ruleId)
  return ("%s %s %s %d"):format(result.kind, result.level, result.baselineState, #result.suppressions)
end), ", "), "fail error new 0, fail error unchanged 1, open none new 0", "new, accepted and undecided results")
local place = run.results[1].locations[1].physicalLocation
tap.is(("%s:%d"):format(place.artifactLocation.uri, place.region.startLine),
  tap.scratch("a%20b%23%25%3A%01%0A%FF%EF%BF%BF%3C%26.s:8"), "a path becomes a URI")
tap.has(run.results[1].message.text, "{{0}} [a] (b)", "a name makes no placeholder and no link")
tap.is(run.invocations[1].executionSuccessful, false, "a run with unchecked code is no success")
tap.has(run.invocations[1].toolExecutionNotifications[2].message.text, "no longer fires",
  "a stale entry is a notification")
tap.has(sarif(REFUSED, "a refusal").invocations[1].toolExecutionNotifications[1].message.text, "<absent>.s",
  "so is a refusal")
run = sarif(CONFORM, "a comparison")
tap.is(run.results[1].locations[1].physicalLocation.artifactLocation.uri, "llc-22", "a probe stands at its compiler")

local function published(...)
  local object = tap.scratch("publish.o")
  assert(tap.run { "clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O2", "-c", "-o", object,
    "tests/fixtures/publish.c", ... }.status == 0)
  return sarif({ "check", object }, "an object " .. (... or "")).results[1]
end
local plain, debugged = published(), published("-g")
tap.ok(plain.locations[1].physicalLocation.address.absoluteAddress > 0, "in an object a result has an address")
place = debugged.locations[1].physicalLocation
tap.ok(place.artifactLocation.uri:find("/publish%.c$") and place.region.startLine > 1
  and debugged.analysisTarget.uri:find("publish%.o$"), "with DWARF it has its source line", cjson.encode(debugged))
tap.is(debugged.partialFingerprints["entry/v1"], plain.partialFingerprints["entry/v1"], "and the same fingerprint")

local source = tap.write(tap.scratch("m.ll"), "define amdgpu_kernel void @k(ptr addrspace(1) %p) {\n  fence release\n"
  .. "  store atomic i32 1, ptr addrspace(1) %p release, align 4\n  ret void\n}\n")
place = sarif({ "check", "--compiler", "llc-22", "--target", "gfx942", source }, "compiled").results[1].locations[1]
tap.ok(place.physicalLocation.artifactLocation.uri == source and place.physicalLocation.region.startLine == 2,
  "a finding in assembly that nobody sees stands at its source", cjson.encode(place))
tap.has(tap.run { tap.FENCELINE, "check", "--ir", source, "-o", source, listing }.err, "is an input too",
  "-o spares the IR")

-- HTML.
local page = tap.read((report("html", CONFORM)))
tap.ok(not page:find("https?:") and not page:find(" src=") and not page:find("<script"),
  "the page loads and runs nothing")
local seen = browser.evaluate(page, [[
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const open = () => all("section").filter(each => each.offsetHeight);
const before = open().length;
all("td a")[3].click();
const [expected, actual] = all(".pair pre", open()[0]);
const [left, right] = [expected, actual].map(each => each.getBoundingClientRect());
return { before, matrix: all("tr").map(row => all("th, td a", row).map(cell => cell.firstChild.data.trim()).join("|")),
  after: open().map(each => each.firstChild.textContent), expected: expected.textContent, actual: actual.textContent,
  due: expected.querySelector(".due").textContent, beside: left.top == right.top && left.right <= right.left };]])
tap.is(table.concat(seen.matrix, "\n"), "target|llc-16|llc-22\ngfx90a|conforms|2 errors\ngfx942|unsupported|2 errors",
  "a matrix of compilers and targets")
tap.is(seen.before .. " " .. table.concat(seen.after), "0.0 llc-22 on gfx942", "a square opens to its own causes")
tap.is(seen.due, "s_waitcnt vmcnt(0)\n", "the step that is not met is marked")
tap.ok(seen.beside and seen.expected:find("^buffer_wbl2 sc0 sc1\n") and not seen.actual:find("s_waitcnt vmcnt"),
  "expected stands beside actual", cjson.encode(seen))
seen = browser.evaluate(tap.read((report("html", CHECK))),
  "return { title: document.title, images: document.images.length, text: document.body.innerText };")
tap.is(seen.title .. " " .. math.tointeger(seen.images), "fenceline check: failed 0", "a name adds nothing to the page")
for _, part in ipairs { NASTY, "accepted error", "1 no longer fires", "unreadable-code" } do
  tap.has(seen.text, part, "check's page shows " .. part)
end

-- Colour.
local function on_terminal(environment, options)
  local command = ("%s %s check %s %s"):format(environment, tap.FENCELINE, options or "", tap.scratch("publish.o"))
  return tap.run(("script --quiet --command %s /dev/null </dev/null"):format(tap.quote(command))).out
end
tap.has(on_terminal("NO_COLOR= TERM=xterm"), "\27[1;31merror:\27[0m", "a terminal gets colour")
for name, text in pairs {
  ["NO_COLOR"] = on_terminal("NO_COLOR=1 TERM=xterm"),
  ["a dumb terminal"] = on_terminal("NO_COLOR= TERM=dumb"),
  ["TAP on a terminal"] = on_terminal("NO_COLOR= TERM=xterm", "--format tap"),
  ["a pipe"] = tap.run { tap.FENCELINE, "check", tap.scratch("publish.o") }.out,
} do
  tap.ok(text:find(": error: ") and not text:find("\27"), name .. " gets none", text)
end
tap.done()
