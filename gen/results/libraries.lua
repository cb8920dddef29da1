-- The part of the page that lists the faults of released libraries. It comes from its table alone, with no run.
local lists = require "support.lists"
local markdown = require "pages.markdown"

local libraries = {}

local INTRODUCTION = [[
What [`check`](check.md) finds in Debian's `librocblas4`, and under `hsa/` in the repository ROCm/aiter. Each is a
breach of the rules on a path that some arguments take; timing may well hide it. Each example about a register was run
in [the simulator](testing.md#the-simulator), which shows the hazard, and no longer shows it once the wait marked `+` is
added. Those about bytes of LDS were confirmed by reading the code. A kernel may need more such waits.
[A sample of the errors](testing.md#errors-in-real-libraries) says how many are false.]]

---@param place string an address and an instruction
---@return string address
---@return string instruction
local function parts_of(place)
  return place:match("^(%S*) ?(.*)")
end

---@param fault Row
---@return string[] blocks
local function blocks_of(fault)
  local mend_at, wait = parts_of(fault.mend)
  local mend = (" "):rep(#mend_at - 1) .. "+ " .. wait
  if mend_at ~= parts_of(fault.use) then mend = mend .. " ; before " .. mend_at end
  return {
    ("**%s.** %s"):format(markdown.text(fault.title), markdown.text(fault.explanation)),
    ("Found in %s. From %s:"):format(markdown.text(fault.extent), markdown.code(fault.file)),
    markdown.listing { fault.load, mend, fault.use },
  }
end

---@param faults Row[] of library-faults.csv
---@return string
function libraries.section(faults)
  local blocks = { "## Faults in libraries", INTRODUCTION }
  for _, alike in ipairs((lists.group(faults, function(fault) return fault.library end))) do
    table.insert(blocks, "### " .. markdown.text(alike[1].library))
    for _, fault in ipairs(alike) do lists.append(blocks, blocks_of(fault)) end
  end
  return table.concat(blocks, "\n\n")
end

return libraries
