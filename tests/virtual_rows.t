-- Every row of virtual/sequences.csv as a sound stream, and as twins that each weaken one step.
local lists = require "support.lists"
local tap = require "tap"
local virtual = require "virtual"

tap.needs "spirv-as"

local TARGETS = { ptx = "sm_90", spirv = "spirv64" }
local WORDS = {
  ptx = { scope = "gpu" },
  spirv = { scope = "Device", failure = "Relaxed", storage = "CrossWorkgroupMemory" },
}

-- A pattern, what replaces it, and the rule for an access. A weakened fence beside an access is a missing one.
local WEAKENINGS = {
  ptx = {
    { "gpu", "cta", "narrow-scope" }, { "%.sc%.", ".acq_rel.", "weak-ordering" },
    { "acq_rel", "release", "weak-ordering" }, { "acq_rel", "acquire", "weak-ordering" },
    { "^fence.acquire", "fence.release", "weak-ordering" }, { "^fence.release", "fence.acquire", "weak-ordering" },
    { "^([las]%a+).acquire", "%1.relaxed", "weak-ordering" }, { "^([las]%a+).release", "%1.relaxed", "weak-ordering" },
    { "^(%a%a).relaxed.gpu", "%1", "weak-ordering" }, { "^fence.*", "mov.b32 %%r1, 0", "missing-access" },
    { "bar.sync", "bar.warp.sync", "missing-access" }, { "bar.sync", "bar.arrive", "weak-ordering" },
  },
  spirv = {
    { "Device", "Workgroup", "narrow-scope" }, { "Workgroup Workgroup", "Workgroup Subgroup", "narrow-scope" },
    { "Barrier Workgroup", "Barrier Device", "invalid-qualifiers" }, { "Acquire%a*", "Relaxed", "weak-ordering" },
    { " Release", " Relaxed", "weak-ordering" }, { "Sequ%a+", "Relaxed", "weak-ordering" },
    { "OpAtomic([LS]%a+).*", "Op%1", "weak-ordering" }, { "CrossWorkgroupM", "WorkgroupM", "unfenced-storage" },
  },
}

local function case_of(row, operation)
  if operation == "barrier" then
    local is_ptx = row.isa == "ptx"
    return {
      suite = "barriers", language = is_ptx and "llvm-ir" or "opencl-2.0",
      symbol = is_ptx and "barrier_both_llvm_ir_intrinsic_O2"
        or ("barrier_%s_opencl_2_0_barrier_O2"):format(row.ordering == "none" and "none" or "global"),
    }
  end
  return { symbol = ("%s_%s%s_agent%s_O2"):format(operation, row.ordering,
    operation == "cmpxchg" and "_monotonic" or "", operation == "fence" and "" or "_global") }
end

local function add_cases(cases, row, operation, is_recommended)
  local words = lists.with(WORDS[row.isa], operation == "barrier" and { scope = "Workgroup" }
    or operation == "fence" and { storage = "WorkgroupMemory+CrossWorkgroupMemory" } or {})
  local steps = {}
  for step in row.steps:gsub("{(%a+)}", words):gmatch "%s*([^|]*[^|%s])" do steps[#steps + 1] = step end
  local sound = lists.with(case_of(row, operation), { steps = steps, row = row, verdict = "" })
  cases[#cases + 1] = sound
  local before = #cases
  for index, step in ipairs(steps) do
    for _, weakening in ipairs(WEAKENINGS[row.isa]) do
      local weaker, count = step:gsub(weakening[1], weakening[2], 1)
      local rule = step:find "^fence" and operation ~= "fence" and "missing-fence" or weakening[3]
      cases[#cases + 1] = count > 0 and lists.with(sound, {
        steps = lists.with(steps, { [index] = weaker:gsub("WorkgroupMemory%+WorkgroupMemory", "WorkgroupMemory") }),
        verdict = is_recommended
          and (rule == "unfenced-storage" and step:find "^OpAtomic" and "note:" or "error:") .. rule,
      }) or nil
    end
  end
  assert(#cases > before, row.source .. " has no twin")
end

local rows = require("load.tables").load("tables", require("support.problems").new())["virtual/sequences"]
for _, isa in ipairs(lists.sorted_keys(TARGETS)) do
  local cases, seen = {}, {}
  for _, row in ipairs(rows) do
    for _, operation in ipairs(row.isa == isa and row.operations or {}) do
      add_cases(cases, row, operation, not seen[operation .. row.ordering])
      seen[operation .. row.ordering] = true
    end
  end
  virtual.judge(isa, TARGETS[isa], cases)
  for _, case in ipairs(cases) do
    local name = ("%s %s: %s"):format(case.row.source, case.symbol, table.concat(case.steps, "; "))
    if case.verdict then
      tap.is(virtual.verdict(case.findings), case.verdict, name)
    else -- Code that meets no alternative is held to the recommended one.
      tap.has(virtual.verdict(case.findings), "error:", name)
    end
  end
end
tap.done()
