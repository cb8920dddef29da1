-- Every mixture of PTX qualifiers is invalid exactly where ptxas rejects it.
local lists = require "support.lists"
local tap = require "tap"

local function product(prefixes, ...)
  if not ... then return prefixes end
  local longer = {}
  for _, prefix in ipairs(prefixes) do
    for _, word in ipairs(lists.words((...))) do
      longer[#longer + 1] = word == "-" and prefix or prefix .. "." .. word
    end
  end
  return product(longer, select(2, ...))
end

local ORDERINGS = "- weak volatile relaxed acquire release acq_rel sc mmio mmio.relaxed mmio.acquire mmio.release"
  .. " relaxed.acquire"
local SCOPES = "- cta cluster gpu gl sys"
local SPACES = "- global shared shared::cta shared::cluster local const"
local CACHES = "ca cg cs lu cv wb wt nc nc.cg nc.cv"

local instructions = {}
local function add(suffix, ...)
  for _, text in ipairs(product(...)) do instructions[#instructions + 1] = text .. suffix end
end
for mnemonic, suffix in pairs {
  ld = ".u32 r, [a]", ldu = ".u32 r, [a]", st = ".u32 [a], r", atom = ".add.u32 r, [a], 1", red = ".add.u32 [a], 1",
} do
  add(suffix, { mnemonic }, ORDERINGS, SCOPES, SPACES)
  add(suffix, { mnemonic }, "- weak volatile relaxed.gpu", "- global", CACHES)
end
add("", { "fence", "membar" }, ORDERINGS, SCOPES)
add("", { "fence.mbarrier_init" }, "- acquire release acq_rel", SCOPES)
add("", { "fence.proxy.tensormap::generic.release" }, SCOPES)
add("", { "barrier.cluster" }, "arrive wait", "- relaxed acquire release acq_rel", "- aligned")
add(" 0, 32", { "bar", "barrier" }, "- cta gpu", "sync arrive", "- acquire release")
local SHARED = "- global shared::cta shared::cluster"
for suffix, mnemonics in pairs {
  [".b64 _, [a]"] = { "mbarrier.arrive", "mbarrier.arrive_drop" }, [".b64 _, [a], r"] = { "mbarrier.arrive.expect_tx" },
  [".b64 p, [a], a"] = { "mbarrier.test_wait", "mbarrier.try_wait" },
  [".b64 [a], r"] = { "mbarrier.expect_tx", "mbarrier.complete_tx" }, [".add.u32 r, [a]"] = { "multimem.ld_reduce" },
  [".u32 [a], r"] = { "multimem.st" }, [".add.u32 [a], r"] = { "multimem.red" },
} do
  add(suffix, mnemonics, "- weak relaxed acquire release acq_rel", SCOPES, SHARED)
end
table.sort(instructions)

local HEADER_LINES = 4
local function write(target, version, texts)
  return tap.write(tap.scratch("forms.ptx"), (".version %s\n.target %s\n.address_size 64\n"
    .. ".entry k() { .reg .b32 r; .reg .b64 a; .reg .pred p;\n%s;\n}\n")
    :format(version, target, table.concat(texts, ";\n")))
end

local function findings(target, version, texts)
  return tap.fenceline_json("check", write(target, version, texts)).json.findings
end

for _, case in ipairs {
  { "sm_90", "8.7", "red.release.gpu.add.u32 [a], 1", "red.acquire.gpu.add.u32 [a], 1", "atomic cannot acquire" },
  { "sm_90", "8.7", "ld.acquire.gpu.u32 r, [a]", "ld.acquire.u32 r, [a]", "load needs a scope" },
  { "sm_90", "8.7", "st.relaxed.gpu.u32 [a], r", "st.gpu.u32 [a], r", "store needs an ordering" },
  { "sm_90", "8.7", "ld.local.u32 r, [a]", "ld.relaxed.gpu.local.u32 r, [a]",
    "load cannot have these qualifiers in this space" },
  { "sm_90", "8.7", "ld.cg.u32 r, [a]", "ld.relaxed.gpu.cg.u32 r, [a]", "load cannot have this cache operator" },
  { "sm_90", "8.7", "membar.gl", "membar.gpu", "fence cannot have this scope" },
  { "sm_80", "8.7", "fence.acq_rel.gpu", "fence.acquire.gpu", "fence has qualifiers that need a later target" },
  { "sm_52", "8.0", "ld.volatile.u32 r, [a]", "ld.acquire.gpu.u32 r, [a]",
    "load has qualifiers that need a later target" },
  { "sm_90", "8.0", "ld.relaxed.sys.u32 r, [a]", "ld.mmio.relaxed.sys.u32 r, [a]",
    "load has qualifiers that need a later version of PTX" },
  { "sm_90", "8.7", "atom.acquire.gpu.add.u32 r, [a], 1", "atom.aquire.gpu.add.u32 r, [a], 1", "unknown" },
} do
  local found = findings(case[1], case[2], { case[3], case[4] })
  tap.ok(#found == 1 and found[1].line == HEADER_LINES + 2 and found[1].message:find(case[5], 1, true)
    and found[1].rule == (case[5] == "unknown" and "unreadable-code" or "invalid-qualifiers"),
    ("%s: %s"):format(case[4], case[5]), table.concat(lists.pluck(found, "message"), "\n"))
end

if tap.run("command -v ptxas").status ~= 0 then
  tap.skip("the forms are those of ptxas", "ptxas is not installed")
  return tap.done()
end

local major, minor = tap.run("ptxas --version").out:match "release (%d+)%.(%d+)"
local release = major * 100 + minor
for _, run in ipairs {
  { "sm_90", "8.0", 1200 }, { "sm_80", "8.0", 1200 }, { "sm_60", "8.0", 1200 }, { "sm_52", "8.0", 1200 },
  { "sm_100", "8.7", 1208 }, { "sm_90", "9.1", 1301 },
} do
  local target, version, first_release = table.unpack(run)
  local name = ("%d instructions on %s in PTX %s are judged as by ptxas"):format(#instructions, target, version)
  if release >= first_release then
    local ours, theirs = lists.set(lists.pluck(findings(target, version, instructions), "line")), {}
    local result = tap.run { "ptxas", "-arch", target == "sm_100" and target or "sm_90", tap.scratch "forms.ptx",
      "-o", tap.scratch "forms.cubin" }
    for line in result.err:gmatch "line (%d+); error" do theirs[tonumber(line)] = true end
    tap.is(table.concat(lists.map(instructions, function(text, index)
      local is_lenient = release < 1302 and (text:find "^fence%.acquire" or text:find "^fence%.release")
      local line = index + HEADER_LINES
      return ours[line] ~= theirs[line] and not (is_lenient and ours[line])
        and text .. (ours[line] and " is refused" or " is passed") or nil
    end), "\n"), "", name)
  else
    tap.skip(name, "this ptxas is older")
  end
end
tap.done()
