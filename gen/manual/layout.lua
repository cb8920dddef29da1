-- The titles, labels and headings of the manual's tables, for the importer and the pages alike.
local layout = {}

layout.TITLE_START = "AMDHSA Memory Model Code Sequences "
layout.SCOPES_TITLE_END = " - Instruction Scopes"
layout.SCOPES_COLUMN = "LLVM syncscope"
layout.SCOPES_ONLY_MODE = "ISA"

---The lines of each column's heading. The family's title goes under the last.
layout.COLUMNS = {
  { "LLVM Instr" }, { "LLVM Memory", "Ordering" }, { "LLVM Memory", "Sync Scope" }, { "AMDGPU", "Address", "Space" },
  { "AMDGPU Machine Code" },
}

---The heading above the rows of each ordering.
layout.SECTIONS = {
  none = "Non-Atomic", unordered = "Unordered Atomic", monotonic = "Monotonic Atomic", acquire = "Acquire Atomic",
  release = "Release Atomic", acq_rel = "Acquire-Release Atomic", seq_cst = "Sequential Consistent Atomic",
}

---@param title string of a family
---@return string sequences, string scopes the labels of its two tables
function layout.labels(title)
  local start = "amdgpu-amdhsa-memory-model-code-sequences-" .. title:lower():gsub("%W+", "-")
  return start .. "-table", start .. "-scopes-table"
end

---@param operation string
---@param ordering string
---@return string name such as "load atomic"
function layout.instruction(operation, ordering)
  return (operation == "load" or operation == "store") and ordering ~= "none" and operation .. " atomic" or operation
end

---What stands in the scope and space columns of a row that lists none.
---@param operation string
---@param ordering string
---@return table<"scopes"|"spaces", string>
function layout.unlisted(operation, ordering)
  return { scopes = ordering == "none" and "*none*" or "*any*", spaces = operation == "fence" and "*none*" or "*any*" }
end

return layout
