-- The look-up page in a real browser, against what `fenceline show` prints.
local browser = require "browser"
local cjson = require "cjson"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("chromium")
assert(tap.run { "lua5.4", "gen/docs.lua", "tables", tap.scratch("spec"), tap.scratch() }.status == 0)
local page = tap.read(tap.scratch("reference.html"))
tap.ok(not page:find("https?:") and not page:find(" src=") and not page:find(" href="), "the page loads nothing else")

-- Each is a target, an edition, a mode, an operation, an ordering, a scope and a space. A dash is none.
local CHOICES = lists.map({
  "gfx942 llvm-22 tgsplit store release system global", "gfx1030 llvm-22 wgp load acquire agent global",
  "gfx1030 llvm-16 wgp load acquire agent global", "gfx600 llvm-22 - fence acq_rel agent-one-as global",
  "gfx1250 llvm-23 - load seq_cst cluster generic", "gfx940 llvm-19 notgsplit store release agent global",
  "gfx1200 llvm-22 cu fence release wavefront local", "gfx1200 llvm-23 wgp barrier - - both",
  "gfx900 llvm-23 - store seq_cst one-as global", "gfx900 llvm-23 - store seq_cst system global",
  "sm_90 - - load acquire cluster global", "spirv64 - - barrier - - workgroup",
  "gfx942 llvm-23 tgsplit load acquire workgroup global", "gfx942 llvm-23 notgsplit load acquire workgroup global",
}, lists.words)

-- Acts as a reader does, and gives what it saw.
local DRIVER = [[
const texts = selector => [...document.querySelectorAll(selector)]
  .filter(each => !each.closest("[hidden]") && each.textContent).map(each => each.textContent).join("; ");
const look = () => ({
  address: location.hash, notice: texts("#notice"), title: texts("#cell"), code: texts("#steps code"),
  levels: texts(".own text:first-of-type"), invalidated: texts("g.invalidate text:first-of-type"),
  l1: texts("[data-level=l1] .mark"), policies: texts(".policies dt"), errata: texts(".erratum h3"),
  printed: texts(".erratum td:nth-child(2) code"), marked: texts("#answer > table mark"), verdict: texts("#verdict"),
  sides: texts("#answer > table th"), scopes: texts("#pick-scope option"), found: texts("#found"),
  spellings: texts("#spaces td code"), options: texts("label:has([type=checkbox])"),
});
const pick = (key, value) => {
  const control = document.getElementById(key === "find" ? key : "pick-" + key);
  control.value = value;
  control.dispatchEvent(new Event(key === "find" ? "input" : "change"));
  return look();
};
const click = id => (document.getElementById(id).click(), look());
const after = act => new Promise(done => {
  addEventListener("hashchange", () => done(look()), { once: true });
  act();
});
const visit = address => after(() => { location.hash = address; });
const KEYS = ["target", "edition", "mode", "operation", "ordering", "scope", "space"];
return {
  choices: CHOICES.map(values => KEYS.map((key, at) => values[at] === "-" ? look() : pick(key, values[at])).at(-1)),
  capitals: await visit("Target=GFX942:xnack-&operation=Store&ordering=relaxed"),
  changed: pick("scope", "system"), back: await after(() => history.back()),
  volatile: click("pick-volatile"), atomicAgain: pick("ordering", "release"),
  unknown: await visit("target=gfx9999&operation=store&ordering=acquire"),
  form: await visit("target=gfx942&operation=load&ordering=acquire&options=av-none"),
  targets: await visit("target=gfx90a&operation=load&ordering=monotonic&scope=agent&vs-target=gfx942"),
  modes: (await visit("target=gfx1030&operation=load&ordering=acquire&scope=workgroup"), pick("vs-target", "gfx1030")),
  alone: pick("vs-target", ""),
  editions: await visit("target=gfx1030&operation=load&ordering=monotonic&vs-edition=llvm-16"), next: click("next"),
  lacking: await visit("target=gfx942&mode=tgsplit&vs-mode=notgsplit&space=local"),
  spaces: (click("to-spaces"), pick("find", "__SHARED__")), ambiguous: pick("find", "local"),
  nothing: pick("find", "nowhere"),
  returned: await after(() => history.back()),
};
]]
local seen = browser.evaluate(page, "const CHOICES = " .. cjson.encode(CHOICES) .. ";\n" .. DRIVER)

local function code(...)
  local sequence = tap.fenceline_json("show", ...).json.sequences[1]
  return table.concat(lists.pluck(sequence.steps, "instruction"), "; "), sequence
end

for index, words in ipairs(CHOICES) do
  local given = lists.filter({ words[1], words[2] ~= "-" and "--edition=" .. words[2] or "-", table.unpack(words, 3) },
    function(word) return word ~= "-" end)
  local expected, sequence = code(table.unpack(given))
  local shown = seen.choices[index]
  tap.is(shown.code, expected, table.concat(given, " "))
  tap.is(shown.errata, table.concat(lists.map(sequence.errata, function(erratum)
    return ("Erratum %s (%s)"):format(erratum.erratum, erratum.status)
  end), "; "), "with the errata that change it")
  tap.is(shown.printed, sequence.errata[1] and sequence.printed or "", "and what the manual printed")
end
local choices = seen.choices
tap.ok(choices[9].errata ~= "" and choices[10].errata == "", "an erratum shows in its own cell, and not in its row")
tap.has(choices[2].code, "buffer_gl1_inv; buffer_gl0_inv", "the newer edition invalidates L1 first")
tap.is(choices[1].levels, "Wavefronts; Vector L1; L2; Last-level cache; Memory; LDS", "the picture has gfx942's levels")
tap.is(choices[2].levels, "Wavefronts; Vector L0; L1; L2; MALL; Memory; LDS", "and follows the target")
tap.is(choices[1].invalidated .. "/" .. choices[2].invalidated, "/Vector L0; L1", "it marks what is invalidated")
tap.is(choices[13].l1 .. "/" .. choices[14].l1, "MISS_LRU; invalidated/HIT_LRU", "its policies follow the mode")
tap.is(choices[13].policies, "MISS_LRU; LRU", "and are explained")
tap.ok(choices[9].scopes:find("one%-as %(system%)") and not choices[9].scopes:find("system%-one%-as"),
  "scopes have their names in IR", choices[9].scopes)

tap.is(seen.capitals.address .. seen.capitals.notice,
  "#target=gfx942&mode=notgsplit&edition=llvm-23&operation=store&ordering=monotonic&scope=agent&space=global",
  "the address takes other spellings, and then says what is shown")
tap.has(seen.changed.address, "scope=system", "it follows a picker")
tap.is(seen.back.title, seen.capitals.title, "Back undoes that")
tap.has(seen.capitals.options, "volatile; nontemporal", "volatile and nontemporal are on offer beside an atomic")
tap.is(seen.volatile.code, code("gfx942", "store", "volatile", "global"), "and lead to the plain access")
tap.is(seen.atomicAgain.title, "store release agent global on gfx942, notgsplit, llvm-23", "which an ordering leaves")
tap.has(seen.unknown.notice, "target “gfx9999” and ordering “acquire”", "what cannot be shown is named")
tap.ok(not seen.unknown.address:find("gfx9999") and not seen.unknown.address:find("acquire"), "and leaves the address")
tap.is(seen.form.code, code("gfx942", "load", "acquire", "agent", "global", "av-none"), "a form of availability")

tap.is(seen.targets.marked, "glc; sc1", "two targets have their differences marked")
tap.is(seen.modes.sides, "gfx1030, wgp, llvm-23; gfx1030, cu, llvm-23", "a target against itself compares modes")
tap.has(seen.modes.marked, "buffer_gl0_inv", "with the step that one lacks")
tap.ok(seen.alone.sides == "" and not seen.alone.address:find("vs%-"), "the comparison can be ended")
tap.ok(seen.editions.verdict:find("^The code is the same") and seen.editions.marked == "", "two editions may agree")
tap.ok(seen.next.verdict:find("^The marked steps differ") and seen.next.marked ~= "", "until the next difference")
tap.has(seen.lacking.verdict, "cannot occur on gfx942, tgsplit", "a side that lacks the operation says so")

tap.is(seen.spaces.found, "“__SHARED__” can mean: local.", "a space is found by a spelling")
tap.ok(seen.spaces.spellings:find(".shared; Workgroup", 1, true) and not seen.spaces.spellings:find("__global"),
  "with its names in PTX and SPIR-V, and no other space's", seen.spaces.spellings)
tap.has(seen.ambiguous.found, "local, private", "a word of several meanings gives each")
tap.has(seen.nothing.found, "No space is called", "or is not found")
tap.is(seen.returned.address, seen.lacking.address, "Back returns to the sequences")
tap.done()
