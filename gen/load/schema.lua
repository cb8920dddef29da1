-- The columns of the tables that make the model; those of encodings/ and of the results are with their readers.
-- spec/tables.md says what they mean.
local condition = require "load.condition"
local lfs = require "lfs"
local lists = require "support.lists"

local OPERATIONS = { "load", "store", "atomicrmw", "cmpxchg", "fence" }
local ORDERINGS = { "none", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst" }
local OPTIONS = { "opencl", "volatile", "nontemporal", "returns" }
local MEMORIES = { "global", "local", "private" }
local ACCESSES = { "load", "store", "atomic" }
local ACTIONS = { "access", "bits", "wait", "invalidate", "writeback", "same", "nothing", "forbidden" }
local SPACE_CASES = { "same", "widening", "narrowing", "disjoint", "writable", "read-only" }
local EFFECTS = {
  "load", "store", "atomic", "cache", "wait", "signal", "barrier", "jump", "branch", "indirect", "call", "end",
  "marker", "other",
}

-- Each is a FeatureId of verifier/target/feature.h.
local FEATURES = {
  "xnack", "multi-group", "wide-replay", "sramecc", "point-sampling", "separate-samples", "stale-vccz",
}

---@param text string
---@return string[]
local function phrases(text)
  local all = {}
  for phrase in text:gmatch("[^/]+") do table.insert(all, phrase) end
  return all
end

-- The bits of a policy argument, and then the one that verifier/ir/names.h gives to metadata.
local STATED = {}
for bit = 0, 31 do STATED[bit + 1] = tostring(bit) end
STATED[#STATED + 1] = "last-use"

local WORDING_PIECES = {
  "opening", "closing", "kernel", "function", "finish", "pointers", "value", "write", "read", "use", "condition",
  "branch", "join", "loop", "repeat", "fence", "tag", "release", "acquire",
  "pass-opening", "pass-function", "pass-callee", "pass-call", "pass-launch", "pass-end", "pass-barrier",
  "virtual-opening", "virtual-kernel", "virtual-closing",
}

local since = { "since", "word", optional = true, refers = "editions" }
local until_ = { "until", "word", optional = true, refers = "editions" }
local isas = { "isas", "words", refers = "isas" }
local compiler = { "compiler", "word", refers = "compilers" }
local architectures = { "architectures", "words", optional = true, refers = "architectures" }
local any_space = { "space", "word", refers = "all_spaces" }
local feature = { "feature", "word", optional = true, among = FEATURES }
local when = { "when", condition.parse, optional = true }

---@param name string
---@return Column
local function language_list(name)
  return { name, "words", optional = true, refers = "languages" }
end

---Columns that select cells. An empty one selects all.
---@param ... Column the table's other columns
---@return Column[]
local function with_selector(...)
  return {
    { "families", "words", optional = true, refers = "families" },
    { "operations", "words", optional = true, among = OPERATIONS },
    { "orderings", "words", optional = true, among = ORDERINGS },
    { "scopes", "words", optional = true, refers = "scopes" },
    { "spaces", "words", optional = true, refers = "spaces" },
    when, ...,
  }
end

local schema = {
  OPERATIONS = OPERATIONS, ORDERINGS = ORDERINGS, OPTIONS = OPTIONS, MEMORIES = MEMORIES, ACCESSES = ACCESSES,
  EFFECTS = EFFECTS, SPACE_CASES = SPACE_CASES, WORDING_PIECES = WORDING_PIECES,
}

---By file name. The first column of a table that others refer to is its key.
---@type table<string, Column[]>
schema.tables = {
  editions = { { "edition", "word" }, { "release", "text" } },
  families = {
    { "family", "word" }, { "title", "text" }, { "former_titles", "text", optional = true }, since,
    { "undocumented", "flag", optional = true },
  },
  isas = {
    { "isa", "word" }, { "family", "word", refers = "families" },
    { "lacks", "words", optional = true, refers = "spaces" },
    { "packed_ids", "flag", optional = true }, { "flat_for_global", "flag", optional = true },
    { "gives_wave_id", "flag", optional = true },
    { "scales_offsets", "flag", optional = true },
    { "buffer_stack", "flag", optional = true }, { "like", "word", optional = true, refers = "isas" },
  },
  processors = {
    { "processor", "word" }, { "isa", "word", refers = "isas" }, { "encoding", "word" },
    { "variant", "word", optional = true }, { "elf_machine", "integer" }, since, until_,
    { "preference", "integer", optional = true }, { "lds_granule", "integer", optional = true },
  },
  modes = {
    { "families", "words", refers = "families" }, { "mode", "word" }, { "feature", "word", optional = true },
    { "attribute", "word", optional = true },
    { "directive", "word", optional = true }, { "descriptor_bit", "integer", optional = true },
    { "descriptor_value", "integer", optional = true, among = { "0", "1" } }, { "meaning", "text" },
  },
  features = {
    { "feature", "word", among = FEATURES }, { "isas", "words", optional = true, refers = "isas" },
    { "processors", "words", optional = true, refers = "processors" },
    { "unstated", "word", among = { "on", "off", "either" } }, { "target_id", "word", optional = true },
    { "elf_position", "integer", optional = true }, { "elf_bit", "integer", optional = true },
    { "directive", "word", optional = true }, { "descriptor_bit", "integer", optional = true },
    { "register", "integer", optional = true }, { "register_names", "words", optional = true },
    { "register_bit", "integer", optional = true }, { "value", "integer", optional = true, among = { "0", "1" } },
    { "mend", "text", optional = true },
  },
  scopes = { { "scope", "word" }, { "syncscope", "word", optional = true }, { "one_as", "word" }, since },
  spaces = {
    { "space", "word" }, { "within", "word", optional = true, refers = "all_spaces" }, { "writable", "flag" },
    { "memories", "words", optional = true, among = MEMORIES }, { "fence_tag", "word", optional = true },
    { "meaning", "text" },
  },
  operations = {
    { "operation", "word", among = OPERATIONS }, { "orderings", "words", among = ORDERINGS },
    { "failures", "words", optional = true, among = ORDERINGS }, { "spaces", "words", refers = "spaces" },
    { "options", "words", optional = true, among = OPTIONS }, { "always", "words", optional = true, among = OPTIONS },
  },
  reasons = { { "reason", "word" }, { "sentence", "text" } },
  equivalences = with_selector({ "becomes", "words" }, { "reason", "word", refers = "reasons" }),
  availability = {
    { "form", "word" }, { "operations", "words", optional = true, among = OPERATIONS },
    { "orderings", "words", optional = true, among = ORDERINGS },
    { "spaces", "words", optional = true, refers = "spaces" },
    { "omits", "words", optional = true, among = { "wait", "invalidate", "writeback" } },
    { "tag", "words", optional = true }, { "intrinsic", "word", optional = true },
    { "words", "integer", optional = true }, { "reason", "word", refers = "reasons" }, since,
  },
  ["instruction-scopes"] = {
    { "family", "word", refers = "families" }, { "scopes", "words", refers = "scopes" }, when,
    { "bits", "words", optional = true },
  },
  errata = {
    { "erratum", "word" }, { "status", "word", among = { "unsound", "inconsistent", "typo", "disputed" } },
    since, until_, { "lines", "words" }, { "quote", "text", optional = true },
    { "problem", "text" }, { "correction", "text" }, { "evidence", "text" },
    {
      "mend", "word", optional = true,
      among = { "replace", "add", "number-steps", "drop-lone-processor", "drop-scope-aliases" },
    },
    { "words", "text", optional = true },
  },
  corrections = with_selector(
    { "erratum", "word", refers = "errata" }, { "change", "word", among = { "omit", "omit-only", "add", "copy" } },
    { "step", "integer", optional = true }, { "action", "word", optional = true, among = ACTIONS },
    { "operands", "words" }, { "reason", "word", optional = true, refers = "reasons" }),
  classes = {
    { "class", "word" }, { "effect", "word", among = EFFECTS },
    { "memories", "words", optional = true, among = MEMORIES },
    {
      "traits", "words", optional = true,
      among = {
        "returns", "stack", "scalar", "drains", "windows", "traps", "copies", "opaque", "reorders", "registers",
        "floats",
      },
    },
    { "variant", "word", optional = true, refers = "classes" }, { "with", "words", optional = true },
  },
  instructions = {
    { "isas", "words", optional = true, refers = "isas" }, { "class", "word", refers = "classes" },
    { "mnemonics", "words" },
  },
  counters = {
    isas, { "counter", "word" }, { "width", "integer", among = { "1", "2", "3", "4", "5", "6", "7" } },
    { "at_entry", "flag" }, { "after_call", "flag" }, { "implied_by", "words", optional = true },
    { "drain", "assembly" },
  },
  queues = {
    isas, { "counter", "word" }, { "ordered", "flag" }, { "classes", "words", refers = "classes" },
    {
      "claims", "words", optional = true,
      among = { "result", "other-half", "data", "address", "scalars", "exec", "replay" },
    },
    { "ended_by", "words", optional = true, refers = "classes" },
  },
  ["write-order"] = {
    isas, { "counter", "word" }, { "earlier", "words", refers = "classes" }, { "later", "words", refers = "classes" },
    feature,
  },
  ["issue-order"] = {
    isas, { "counter", "word" }, { "earlier", "words", refers = "classes" }, { "later", "words", refers = "classes" },
  },
  ["stand-ins"] = {
    isas, { "mode", "word", optional = true }, feature, { "mnemonics", "words", optional = true },
    { "classes", "words", refers = "classes" }, { "stand_ins", "words", refers = "classes" },
  },
  ["export-targets"] = {
    { "class", "word", refers = "classes" }, { "prefix", "word" }, { "first", "integer" }, { "last", "integer" },
    { "stand_in", "word", refers = "classes" },
  },
  conventions = { isas, { "return_address", "integer" } },
  waits = {
    isas, { "mnemonic", "word" }, { "counters", "words" }, { "position", "integer", optional = true },
    { "low_width", "integer", optional = true }, { "high_position", "integer", optional = true },
  },
  modifiers = {
    isas, { "modifier", "assembly" }, { "field", "word" }, { "position", "integer" }, { "width", "integer" },
    { "value", "integer" }, { "on", "words", among = { "load", "store", "atomic", "cache", "other", "scalar" } },
  },
  ["other-modifiers"] = { { "kind", "word" }, { "modifiers", "words" } },
  ["cache-operations"] = {
    isas, { "mnemonic", "word" }, { "bits", "words", optional = true },
    { "actions", "words", among = { "invalidate", "writeback" } }, { "caches", "words", optional = true },
    { "scope", "word", refers = "scopes" }, { "class", "word", refers = "classes" },
  },
  ["cache-policies"] = {
    isas, { "accesses", "words", among = ACCESSES }, { "group", "word" }, { "bits", "words" },
    { "l0", "text", optional = true }, { "l1", "text", optional = true }, { "l2", "text", optional = true },
    { "mall", "text", optional = true }, { "coherent", "word", optional = true },
    { "stronger_than", "text", optional = true }, { "meaning", "text", optional = true },
    { "harmless_in", "words", optional = true, refers = "spaces" },
  },
  ["policy-names"] = { { "names", "words" }, { "meaning", "text" } },
  caches = {
    isas, { "level", "word", among = { "lds", "l0", "l1", "l2", "mall" } }, { "name", "text" },
    { "shared_by", "text" }, { "drawn", "integer", among = { "1", "2", "4" } }, { "meaning", "text" },
  },
  intrinsics = {
    { "does", "word", among = { "lane-number", "same-for-all", "barrier", "signal", "wait", "cluster-barrier", "copy",
      "buffer-access",
      "access", "library" } }, { "names", "words" },
  },
  ["cache-operands"] = {
    { "does", "word", among = { "load", "store", "formatted-load", "formatted-store", "typed-load", "typed-store",
      "load-to-lds", "update", "none", "unjudged" } }, { "names", "words" },
  },
  asynchronous = {
    { "does", "word", among = { "copy", "tracked-copy", "mark", "wait" } },
    { "class", "word", optional = true, refers = "classes" }, { "names", "words" },
  },
  declarations = { { "intrinsic", "word" }, { "result", "text" }, { "parameters", "text", optional = true } },
  ["async-probes"] = {
    { "copy", "word" }, { "isas", "words", refers = "isas" }, { "intrinsic", "word" }, { "arguments", "text" },
    { "since", "word", refers = "editions" },
  },
  ["stated-bits"] = { { "stated", "word", among = STATED }, { "modifiers", "words" }, { "document", "text" } },
  ["ir-names"] = {
    { "is", "word", among = { "fence-tag", "group-sizes", "first-id", "last-use", "lane-count",
       "natural-arguments", "architecture" } },
    { "names", "words" },
  },
  pointers = { { "space", "word", refers = "spaces" }, { "names", "words" } },
  ["access-widths"] = { { "bytes", "integer" }, { "names", "words" } },
  ["scc-results"] = { { "scc", "word", among = { "carry", "borrow", "nonzero" } }, { "names", "words" } },
  updates = { { "update", "word" }, { "names", "words" } },
  ["rule-examples"] = {
    { "rule", "word", refers = "rules" }, { "judge", "word", among = { "check", "probe", "ir", "prose" } },
    { "target", "word", optional = true, refers = "processors" }, { "probe", "text", optional = true },
    { "bad", "text" }, { "good", "text" },
  },
  ["tensor-descriptor"] = {
    { "field", "word" }, { "group", "integer" }, { "word", "integer" }, { "shift", "integer" }, { "width", "integer" },
  },
  ["lds-accesses"] = {
    { "mnemonics", "words" },
    { "address", "word", among = { "operand", "pair", "data", "lanes", "tensor", "unknown" } },
    { "bytes", "integer", optional = true }, { "stride", "integer", optional = true },
    { "effect", "word", optional = true, among = { "load", "store" } },
  },
  examples = { isas, { "class", "word", refers = "classes" }, { "instruction", "text" } },
  ["probe-loads"] = {
    { "isas", "words", optional = true, refers = "isas" }, { "space", "word", refers = "spaces" },
    { "class", "word", refers = "classes" }, { "result", "text", optional = true }, { "statement", "text" },
    { "declaration", "text", optional = true },
  },
  architectures = { { "architecture", "word" }, { "triple", "word" }, { "amdgpu", "flag" }, { "detect", "text" } },
  languages = {
    { "language", "word" }, { "title", "text" }, { "extension", "word" }, { "detect", "text", optional = true },
    { "function", "text", optional = true }, { "kernel", "text", optional = true },
    { "opening", "text", optional = true }, { "closing", "text", optional = true },
  },
  ["space-numbers"] = {
    architectures, any_space, { "number", "integer" }, { "bits", "integer" }, { "null", "integer", optional = true },
  },
  notations = {
    { "notation", "word" }, { "title", "text" }, { "use", "word", among = { "qualifier", "variable", "name" } },
  },
  spellings = {
    { "notation", "word", refers = "notations" }, { "spaces", "words", optional = true, refers = "all_spaces" },
    { "spelling", "text" }, { "also", "text", optional = true }, { "written", "text", optional = true },
    language_list("ruled"), language_list("unruled"), language_list("rejected"),
  },
  ["space-defaults"] = {
    language_list("languages"), architectures, any_space, { "nests", "flag" }, { "reason", "text" },
  },
  ["space-placements"] = {
    language_list("languages"), architectures, { "notations", "words", optional = true, refers = "notations" },
    any_space, { "placed_in", "word", refers = "all_spaces" }, { "reason", "text" },
  },
  ["space-rules"] = {
    language_list("languages"), { "cases", "words", among = SPACE_CASES },
    { "verdict", "word", among = { "implicit", "explicit", "forbidden" } }, { "document", "text", optional = true },
  },
  ["space-instructions"] = {
    { "isas", "words", optional = true, refers = "isas" }, { "spaces", "words", refers = "all_spaces" },
    { "probed", "flag" }, { "classes", "words", refers = "classes" },
  },
  ["atomic-apis"] = {
    { "api", "word" }, { "title", "text" }, { "languages", "words", refers = "languages" }, { "type", "text" },
    { "header", "text", optional = true }, { "one_as", "words", optional = true, among = ORDERINGS },
    architectures,
  },
  ["atomic-calls"] = {
    { "api", "word", refers = "atomic-apis" }, { "call", "word" }, { "operation", "word", among = OPERATIONS },
    { "spaces", "words", refers = "spaces" }, { "statement", "text" },
  },
  ["atomic-words"] = {
    { "apis", "words", refers = "atomic-apis" },
    { "ordering", "word", optional = true, among = { "monotonic", "acquire", "release", "acq_rel", "seq_cst" } },
    { "scope", "word", optional = true, refers = "scopes" }, { "spelling", "text" },
  },
  compilers = {
    { "compiler", "word" }, { "version_says", "text" }, { "helper", "text", optional = true },
    { "list_targets", "text", optional = true }, { "renames", "text", optional = true },
    { "feature", "text", optional = true }, { "refusals", "text" }, { "overrides", "text", optional = true },
  },
  ["compiler-inputs"] = {
    compiler, { "language", "word", refers = "languages" }, architectures, { "suites", "words", optional = true },
    { "arguments", "text", optional = true },
  },
  ["compiler-faults"] = {
    { "fault", "word" }, { "verdict", "word", among = { "fault", "later", "older", "unfinished" } },
    { "kinds", "words", optional = true, refers = "compilers" }, { "first", "integer", optional = true },
    { "last", "integer", optional = true }, { "targets", "words", optional = true },
    { "rules", "words", refers = "rules" }, { "probes", "words" }, { "says", phrases, optional = true },
    { "title", "text" }, { "explanation", "text" },
  },
  ["compiler-steps"] = { compiler, { "product", "word" }, { "command", "text" } },
  barriers = {
    { "barrier", "word" }, { "scope", "word", refers = "scopes" }, { "space", "word", refers = "spaces" },
    { "also", "words", optional = true }, { "reason", "word", refers = "reasons" },
  },
  ["barrier-instructions"] = {
    { "isas", "words", optional = true, refers = "isas" }, { "class", "word", refers = "classes" },
    { "instruction", "text" }, { "reason", "word", refers = "reasons" },
  },
  ["barrier-forms"] = {
    { "form", "word" }, { "language", "word", refers = "languages" },
    { "barriers", "words", optional = true, refers = "barriers" }, { "split", "flag" },
    { "needs", "word", optional = true }, { "text", "text" }, { "declarations", "text", optional = true },
  },
  ["barrier-wordings"] = {
    { "language", "word", refers = "languages" }, { "piece", "word", among = WORDING_PIECES }, { "text", "text" },
  },
  ["barrier-shapes"] = {
    { "shape", "word" }, { "program", "words", among = { "read", "write", "barrier", "if", "loop", "end" } },
  },
  elimination = {
    { "before", "words", optional = true, refers = "elimination-effects" },
    { "after", "words", optional = true, refers = "elimination-effects" },
    { "aliasing", "words", optional = true, refers = "elimination-aliasing" },
    { "flows", "words", optional = true, refers = "elimination-flows" },
    { "fences", "words", optional = true, refers = "elimination-fences" },
    { "verdict", "word", among = { "stay", "go", "either", "skip" } }, { "why", "text" },
  },
  ["elimination-fences"] = {
    { "fence", "word" }, { "needs", "word", optional = true }, { "memfence", "text", optional = true },
    { "memory", "word", optional = true }, { "space", "text", optional = true },
    { "effects", "words", optional = true, refers = "elimination-effects" },
    { "aliasing", "words", optional = true, refers = "elimination-aliasing" },
    { "flows", "words", optional = true, refers = "elimination-flows" }, { "meaning", "text" },
  },
  ["elimination-effects"] = { { "effect", "word" }, { "text", "text" }, { "meaning", "text" } },
  ["elimination-aliasing"] = {
    { "aliasing", "word" }, { "arguments", "text", optional = true }, { "setup", "text", optional = true },
    { "meaning", "text" },
  },
  ["elimination-flows"] = {
    { "flow", "word" }, { "needs", "word", optional = true }, { "text", "text" },
    { "callee", "text", optional = true }, { "meaning", "text" },
  },
  rules = {
    { "rule", "word" }, { "severity", "word", among = { "error", "warning", "note", "unchecked" } },
    { "group", "word", optional = true, among = { "sequences", "registers", "lds", "races", "wait-states" } },
    { "runs", "words", optional = true, among = { "amdgpu", "virtual", "amdgpu-ir", "virtual-ir", "conform" } },
    { "meaning", "text" },
  },
}

for name, columns in pairs((require "virtual.schema")) do schema.tables[name] = columns end

local FOLDERS = { "hardware/", "instructions/", "model/", "spaces/", "probes/", "compilers/", "ir/", "rules/" }

---A table of these folders goes by its base name.
---@param name string a key of schema.tables
---@return string path under tables/
function schema.path(name)
  return (lists.find(FOLDERS, function(folder) return lfs.attributes("tables/" .. folder .. name .. ".csv") end) or "")
    .. name .. ".csv"
end

---Tables whose first column must not repeat.
schema.keyed = {
  "virtual/isas", "virtual/sources", "availability", "declarations", "async-probes",
  "barriers", "barrier-forms", "barrier-shapes", "elimination-effects", "elimination-aliasing", "elimination-flows",
  "editions", "families", "isas", "processors", "scopes", "spaces", "reasons", "errata", "classes", "compilers",
  "rules", "architectures", "languages", "notations", "atomic-apis", "elimination-fences", "compiler-faults",
}

---sequences/FAMILY.csv
---@type Column[]
schema.sequences = {
  { "operation", "word", among = OPERATIONS }, { "ordering", "word", among = ORDERINGS },
  { "scopes", "words", optional = true, refers = "scopes" }, { "spaces", "words", optional = true, refers = "spaces" },
  { "step", "integer" }, { "action", "word", among = ACTIONS }, { "operands", "words", optional = true },
  when, { "unless", condition.parse, optional = true }, { "reason", "word", optional = true, refers = "reasons" },
  since, until_,
}

return schema
