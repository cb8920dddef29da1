-- The HTML page in a real browser, against what `fenceline show` prints.
local browser = require "browser"
local cjson = require "cjson"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("chromium")
assert(tap.run { "lua5.4", "gen/docs.lua", "tables", tap.scratch("spec"), tap.scratch() }.status == 0)
local page = tap.read(tap.scratch("reference.html"))
tap.ok(not page:find("https?:") and not page:find(" src=") and not page:find(" href="), "the page loads nothing else")

-- Each is a target, an edition, a mode, an operation, an ordering, a scope and a space.
local CHOICES = lists.map({
  "gfx942 llvm-22 tgsplit store release system global", "gfx1030 llvm-22 wgp load acquire agent global",
  "gfx1030 llvm-16 wgp load acquire agent global", "gfx600 llvm-22 default fence acq_rel agent-one-as global",
  "gfx1250 llvm-22 default load seq_cst cluster generic", "gfx940 llvm-19 notgsplit store release agent global",
  "gfx1200 llvm-22 cu fence release wavefront local",
}, lists.words)

-- Picks as a reader does, and gives what it saw.
local DRIVER = [[
const texts = selector => [...document.querySelectorAll(selector)].map(each => each.textContent).join("; ");
return %s.map(values => {
  ["target", "edition", "mode", "operation", "ordering", "scope", "space"].forEach((axis, index) => {
    const select = document.getElementById("pick-" + axis);
    select.value = values[index];
    select.dispatchEvent(new Event("change", { bubbles: true }));
  });
  return [texts("#steps code"), texts(".own text:first-of-type"), texts("g.invalidate text:first-of-type")];
});
]]
local seen = browser.evaluate(page, DRIVER:format(cjson.encode(CHOICES)))

for index, words in ipairs(CHOICES) do
  local shown = tap.fenceline_json("show", words[1], "--edition", words[2], "--mode", words[3], table.unpack(words, 4))
  local steps = table.concat(lists.pluck(shown.json.sequences[1].steps, "instruction"), "; ")
  tap.is(seen[index][1], steps, table.concat(words, " "))
end
tap.has(seen[2][1], "buffer_gl1_inv; buffer_gl0_inv", "the newest edition invalidates L1 first")
tap.is(seen[1][2], "Wavefronts; Vector L1; L2; Last-level cache; Memory; LDS", "the picture has gfx942's levels")
tap.is(seen[2][2], "Wavefronts; Vector L0; L1; L2; MALL; Memory; LDS", "and follows the target")
tap.is(seen[1][3] .. "/" .. seen[2][3], "/Vector L0; L1", "it marks what the sequence invalidates")
tap.done()
