-- The columns of the tables under virtual/. Their opening lines say what they mean.
local ORDERINGS = { "none", "monotonic", "acquire", "release", "acq_rel", "seq_cst" }
local KINDS = { "load", "store", "atomic", "reduction", "fence", "barrier", "jump", "call", "return", "end", "other" }
local FIELDS = { "ordering", "scope", "space", "fences", "cache", "outside", "neutral" }

local OPERATIONS = {
  "first-id", "move", "select", "add", "subtract", "shift-left", "shift-right", "shift-signed", "and", "or", "xor",
  "equal", "less", "less-signed",
}

local isa = { "isa", "word", refers = "virtual/isas" }

---@type table<string, Column[]>
return {
  ["virtual/sources"] = { { "document", "word" }, { "opened", "flag" }, { "title", "text" }, { "edition", "text" } },
  ["virtual/isas"] = {
    { "isa", "word" }, { "title", "text" }, { "architecture", "word", refers = "architectures" },
    { "reader", "word", among = { "ptx", "spirv" } },
    { "storage", "word", optional = true, refers = "virtual/sources" },
  },
  ["virtual/processors"] = {
    isa, { "processors", "words" }, { "lacks", "words", optional = true, refers = "scopes" },
    { "triple", "word", optional = true }, { "addressing", "integer", optional = true },
  },
  ["virtual/instructions"] = {
    isa, { "kind", "word", among = KINDS }, { "ordering", "word", optional = true, among = ORDERINGS },
    { "scope", "word", optional = true, refers = "scopes" }, { "mnemonics", "text" },
  },
  ["virtual/qualifiers"] = {
    isa, { "field", "word", among = FIELDS }, { "word", "text" }, { "number", "integer", optional = true },
    { "means", "text" }, { "syncscope", "word", optional = true },
  },
  ["virtual/forms"] = {
    isa, { "mnemonics", "text", optional = true }, { "qualifiers", "text" }, { "since", "word", optional = true },
    { "version", "text", optional = true }, { "document", "word", refers = "virtual/sources" },
  },
  ["virtual/sequences"] = {
    isa, { "operations", "words", among = { "load", "store", "atomicrmw", "cmpxchg", "fence", "barrier" } },
    { "ordering", "word", among = ORDERINGS }, { "steps", "text" }, { "document", "word", refers = "virtual/sources" },
  },
  ["virtual/calls"] = {
    { "does", "word", among = { "barrier", "flagged-barrier", "as-spelled", "unjudged" } }, { "names", "words" },
  },
  ["virtual/arithmetic"] = {
    isa, { "operation", "word", among = OPERATIONS }, { "swapped", "flag" }, { "negated", "flag" },
    { "spellings", "text" },
  },
  ["virtual/widths"] = { { "factor", "integer" }, { "names", "words" } },
  ["virtual/barriers"] = {
    isa, { "form", "word" }, { "language", "word", refers = "languages" }, { "barrier", "word", refers = "barriers" },
    { "statement", "text" }, { "declaration", "text", optional = true },
  },
}
