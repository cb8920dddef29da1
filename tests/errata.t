-- What `show` says of errata, and --as-published.
local findings = require "findings"
local lists = require "support.lists"
local tap = require "tap"

local function shown(words)
  return tap.fenceline_json("show", table.unpack(lists.words("--edition llvm-22 " .. words))).json.sequences[1]
end

local function code(sequence)
  return sequence.steps[1] and table.concat(lists.pluck(sequence.steps, "instruction"), "; ") or "no instruction"
end

for _, case in ipairs {
  { "gfx900 store seq_cst agent-one-as global", "seq-cst-one-as" },
  { "gfx900 store seq_cst agent global", "" }, -- the same row
  { "gfx1250 fence acq_rel cluster", "cluster-invalidate" },
  { "gfx1250 fence acq_rel workgroup", "" },
  { "gfx1250 fence seq_cst cluster", "cluster-invalidate" }, -- through "same as"
  { "gfx1030 atomicrmw acquire workgroup local cu", "cu-mode-invalidate" },
  { "gfx1030 atomicrmw acquire workgroup local wgp", "" },
  { "gfx900 load acquire agent global", "" },
  { "gfx1200 atomicrmw seq_cst workgroup-one-as generic", "seq-cst-one-as opencl-omits-loadcnt" },
  { "gfx900 store seq_cst agent-one-as global av-none --edition llvm-23", "seq-cst-one-as" },
  { "gfx1250 fence acq_rel cluster av-none --edition llvm-23", "" }, -- the form omits the invalidate
  { "gfx1030 barrier workgroup wgp", "local-fence" },
} do
  local corrected, published = shown(case[1]), shown(case[1] .. " --as-published")
  tap.is(table.concat(lists.pluck(corrected.errata, "erratum"), " "), case[2], "the errata of " .. case[1])
  tap.is(code(published), case[2] == "" and code(corrected) or corrected.printed, "as published it is what was printed")
  tap.is(code(published) ~= code(corrected), case[2] ~= "", "which differs just if an erratum is named")
end

local function text(words) return tap.output(tap.FENCELINE .. " show --edition llvm-22 " .. words) end
local disputed = text "gfx900 store seq_cst agent-one-as global"
tap.has(disputed, "The erratum seq-cst-one-as (disputed) has changed this", "an erratum that drops a step is named")
tap.has(disputed, "The manual printed: s_waitcnt lgkmcnt(0); s_waitcnt vmcnt(0); buffer/global/flat_store\n",
  "with what the manual printed")
tap.has(text "gfx1250 fence acq_rel cluster --as-published", "cluster-invalidate (unsound) would change this",
  "the published sequence warns of its erratum")
for words, printed in pairs {
  ["gfx1200 fence acquire system"] = "no row", ["gfx600 load acquire agent global"] = "buffer_wbinvl1_vol",
} do
  tap.has(text(words .. " --as-published"), printed .. "\n  No code can be held to that", "no checkable row: " .. words)
  tap.is(code(shown(words .. " --as-published")), code(shown(words)), "so its correction stands")
end
tap.has(tap.output(tap.FENCELINE .. " show sm_90 load acquire agent global --as-published"), "acquire",
  "PTX has no errata, and takes the option")
local DIFF = tap.FENCELINE .. " diff gfx90a gfx942 --format json"
tap.ok(tap.output(DIFF) ~= tap.output(DIFF .. " --as-published"), "diff compares the published sequences too")
tap.is(tap.read("spec/errata.md"):match("\n## (%a+)"), "Unsound", "the page leads with the unsound")

tap.needs("llc-22")
local PROBES = { "--target", "gfx900", "--probe", "store_seq_cst_agent*global*" }
local function conform(...) return tap.fenceline_json("conform", ...) end
tap.is(conform("--compiler", "llc-22", table.unpack(PROBES)).status, 0, "llc meets the disputed correction")
local strict = conform("--compiler", "llc-22", "--as-published", table.unpack(PROBES))
local faults = findings.keys(strict.json, "error", findings.rule_and_symbol)
tap.ok(strict.status == 1 and strict.json.as_published and faults:find("missing%-wait"), "and not the manual", faults)
tap.ok(not lists.find(strict.json.findings, function(one) return not findings.rule_and_symbol(one):find("one_as") end),
  "in the one-as cells alone", faults)

local folder = tap.scratch("probes")
tap.output { tap.FENCELINE, "probes", "--out", folder, "--as-published", table.unpack(PROBES) }
tap.output(("cd %s && for f in *.ll; do %s; done"):format(folder,
  "llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 $f"))
tap.is(findings.keys(conform("--from", folder).json, "error", findings.rule_and_symbol), faults,
  "a folder of probes remembers the option")
tap.output { tap.FENCELINE, "probes", "--out", tap.scratch("corrected"), table.unpack(PROBES) }
tap.has(tap.run { tap.FENCELINE, "conform", "--from", tap.scratch("corrected"), "--as-published" }.err,
  "write them with --as-published", "and one without it is refused")

local ir = tap.write(tap.scratch("store.ll"), [[
define void @f(ptr addrspace(1) %p, ptr addrspace(3) %q) {
  store i32 1, ptr addrspace(3) %q
  store atomic i32 1, ptr addrspace(1) %p syncscope("agent-one-as") seq_cst, align 4
  ret void
}
]])
local CHECK = ("%s check --compiler llc-22 --target gfx900 %s"):format(tap.FENCELINE, ir)
tap.is(tap.run(CHECK).status, 0, "check passes such a store")
local checked = tap.run(CHECK .. " --as-published")
tap.ok(checked.status == 1 and checked.out:find("missing%-wait") and checked.out:find(" as published on gfx900"),
  "but not as published", checked.out .. checked.err)
tap.done()
