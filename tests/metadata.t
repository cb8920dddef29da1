-- The YAML metadata of assembly, in each form that the assembler takes.
local checking = require "checking"
local tap = require "tap"

tap.needs("llvm-mc-22")

-- A fault only between waves, so the size of the group decides.
local RACY = checking.kernel("gfx900", "k", "v_lshlrev_b32 v1, 2, v0 | ds_write_b32 v1, v0 | s_barrier | "
  .. "ds_read_b32 v2, v1 offset:4 | s_endpgm")
local OTHERS = ".kernarg_segment_size: 0, .kernarg_segment_align: 4, .group_segment_fixed_size: 0, "
  .. ".private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 8, .vgpr_count: 8"
local BLOCK = "    " .. OTHERS:gsub(", ", "\n    ") .. "\n"

local function with_metadata(yaml, code)
  return (code or RACY) .. ".amdgpu_metadata\n" .. yaml .. "\n.end_amdgpu_metadata\n"
end

-- SIZE is the number of threads.
local FORMS = {
  { "flow style", "amdhsa.version: [1, 2]\namdhsa.kernels: [{.name: k, .symbol: k.kd, " .. OTHERS
    .. ", .max_flat_workgroup_size: SIZE}]" },
  { "one flow mapping", '{amdhsa.version: [1, 2], "amdhsa.kernels": [{".name": k, ".symbol": "k.kd", ' .. OTHERS
    .. ", .max_flat_workgroup_size: 1024, .reqd_workgroup_size: [SIZE, 1, 1]}]}" },
  { "block style with comments", "---\namdhsa.version: [1, 2] ; not: [this\n// nor: this\namdhsa.kernels:\n"
    .. "  - .name: k # .max_flat_workgroup_size: 1\n    .symbol: 'k.kd'\n" .. BLOCK
    .. "    .max_flat_workgroup_size: SIZE // threads\n..." },
  { "like keys further down", "amdhsa.version: [1, 2]\namdhsa.kernels:\n  - .name: k\n    .symbol: k.kd\n"
    .. "    .own: {.max_flat_workgroup_size: 1, .symbol: x, deeper: [[1], {a: b}]}\n" .. BLOCK
    .. "    .max_flat_workgroup_size: 1024\n    .reqd_workgroup_size:\n      - SIZE\n      - 0x1\n      - 1" },
}
for _, form in ipairs(FORMS) do
  checking.both("gfx900", with_metadata((form[2]:gsub("SIZE", "128"))), "error:lds-pending-at-barrier", form[1])
  checking.both("gfx900", with_metadata((form[2]:gsub("SIZE", "64"))), "", form[1] .. ", for one wave")
end
local with_crlf = with_metadata((FORMS[3][2]:gsub("SIZE", "64"))):gsub("\n", "\r\n")
tap.is(checking.verdict(checking.source("gfx900", with_crlf)), "", "CRLF changes nothing")

local first_line = select(2, RACY:gsub("\n", "")) + 3
for _, broken in ipairs {
  { "amdhsa.kernels:\n  - .symbol: k.kd\n   .x: ]", 2, "" },
  { "amdhsa.kernels:\n  - .symbol: k.kd\n\n    .max_flat_workgroup_size: many", 3,
    "a work-group size is not a number" },
  { "amdhsa.kernels: k", 0, "amdhsa.kernels is not a list" },
  { "a: " .. ("["):rep(100000), 0, "it is nested too deeply" },
} do
  local verdict, result = checking.verdict("--advice", "--skip", "lds-uninitialised",
    checking.source("gfx900", with_metadata(broken[1])))
  tap.is(verdict, "unchecked:unreadable-code warning:lds-pending-at-barrier", "broken metadata is reported once")
  tap.has(result.json.findings[1].message, ("at line %d: %s"):format(first_line + broken[2], broken[3]),
    "with its line and cause")
end
tap.is(checking.verdict(checking.source("gfx900", with_metadata("]", checking.kernel("gfx900", "k", "s_endpgm")))), "",
  "metadata that no rule needs is not read")
tap.done()
