-- Small kernels as assembly with a descriptor and metadata, and what `check` says of each.
local tap = require "tap"

local kernels = {}

local RULES = {
  ["lds-pending-at-barrier"] = true, ["lds-copy-race"] = true, ["lds-not-analysed"] = true,
  ["needless-barrier"] = true, ["needless-global-fence"] = true, ["unreadable-code"] = true,
}

local function descriptor(name, kernel, target)
  return ([[
.rodata
.p2align 6
.amdhsa_kernel %s
.amdhsa_group_segment_fixed_size %d
.amdhsa_system_vgpr_workitem_id %d
.amdhsa_next_free_vgpr 64
.amdhsa_next_free_sgpr 32
%s
.end_amdhsa_kernel]]):format(name, kernel.lds or 16384, (kernel.dimensions or 1) - 1,
    target:find("^gfx1") and ".amdhsa_wavefront_size32 1" or target:find("^gfx9[045][a20]$") and target ~= "gfx900"
    and ".amdhsa_accum_offset 64" or "")
end

local function metadata(name, kernel)
  return ([[
  - .name: %s
    .symbol: %s.kd
    .kernarg_segment_size: 0
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 32
    .vgpr_count: 64
    .max_flat_workgroup_size: %d%s%s]]):format(name, name, kernel.threads or 256,
    kernel.shape and ("\n    .reqd_workgroup_size: [%s]"):format(kernel.shape) or "",
    kernel.metadata and "\n    " .. kernel.metadata or "")
end

-- A kernel has `lines`, in which @ stands for a prefix of its own labels. Sets its `first_line`.
function kernels.write(path, target, list)
  local code, data, notes = { ('.amdgcn_target "amdgcn-amd-amdhsa--%s"'):format(target) }, {}, {}
  for index, kernel in ipairs(list) do
    local name = "k" .. index
    table.move({ ".p2align 8", (".type %s,@function"):format(name), name .. ":" }, 1, 3, #code + 1, code)
    kernel.first_line = #code + 1
    for _, line in ipairs(kernel.lines) do code[#code + 1] = line:gsub("@", ".L" .. name .. "_") end
    code[#code + 1] = (".size %s, .-%s"):format(name, name)
    if not kernel.is_function then
      data[#data + 1], notes[#notes + 1] = descriptor(name, kernel, target), metadata(name, kernel)
    end
  end
  return tap.write(path, table.concat({
    table.concat(code, "\n"), table.concat(data, "\n"),
      ".amdgpu_metadata\n---\namdhsa.version: [1, 2]\namdhsa.kernels:",
    table.concat(notes, "\n"), "...\n.end_amdgpu_metadata\n",
  }, "\n"))
end

-- The findings about LDS and barriers, by the number in the kernel's name.
function kernels.findings(...)
  local result = tap.fenceline_json("check", ...)
  assert(result.json.summary.functions > 0, result.err)
  local by_kernel = setmetatable({}, { __index = function() return {} end })
  for _, finding in ipairs(result.json.findings) do
    if RULES[finding.rule] then
      local index = tonumber(finding["function"]:match("%d+")) or finding["function"]
      by_kernel[index] = by_kernel[index]
      table.insert(by_kernel[index], finding)
    end
  end
  return by_kernel
end

return kernels
