-- Runs `fenceline check` on a few lines of assembly, as text and as the object made of it.
local tap = require "tap"

local checking = {}

local MODE_DIRECTIVES = { cu = ".amdhsa_workgroup_processor_mode 0", tgsplit = ".amdhsa_tg_split 1" }

-- `code` has | between instructions.
function checking.func(name, code)
  return (".text\n.globl %s\n.p2align 8\n.type %s,@function\n%s:\n%s\n.size %s, .-%s\n"):format(name, name, name,
    code:gsub("%s*|%s*", "\n"), name, name)
end

function checking.kernel(target, name, code, mode)
  local needs_offset = target == "gfx90a" or target == "gfx942" or target == "gfx950"
  return checking.func(name, code) .. (".rodata\n.p2align 6\n.amdhsa_kernel %s\n.amdhsa_next_free_vgpr 32\n"
    .. ".amdhsa_next_free_sgpr 32\n%s\n%s\n.end_amdhsa_kernel\n"):format(name,
    needs_offset and ".amdhsa_accum_offset 32" or "", MODE_DIRECTIVES[mode] or "")
end

function checking.source(target, body)
  return tap.write(tap.scratch("case.s"), ('.amdgcn_target "amdgcn-amd-amdhsa--%s"\n%s'):format(target, body))
end

function checking.assemble(target, path)
  local object = path:gsub("%.s$", ".o")
  local result = tap.run { "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=" .. target, "-filetype=obj", path, "-o",
    object }
  assert(result.status == 0, result.err)
  return object
end

-- Such as "error:invalidate-order note:needless-wait", or "" for a pass with none.
function checking.verdict(...)
  local result = tap.fenceline_json("check", ...)
  local words = {}
  for index, finding in ipairs(result.json.findings) do words[index] = finding.severity .. ":" .. finding.rule end
  if #result.json.refused > 0 then words[#words + 1] = "refused" end
  if #words == 0 and result.status ~= 0 then words[1] = "status " .. result.status end
  return table.concat(words, " "), result
end

-- One test: the text and its object both give this verdict.
function checking.both(target, body, expected, name, ...)
  local path = checking.source(target, body)
  local from_text, from_object = checking.verdict(path, ...), checking.verdict(checking.assemble(target, path), ...)
  return tap.is(from_text .. " / " .. from_object, expected .. " / " .. expected, name)
end

-- Two tests of a kernel. In {sound/weak} the twins differ: the first draws nothing, and the second `expected`.
function checking.twins(target, name, expected, code, ...)
  checking.both(target, checking.kernel(target, "k", (code:gsub("{(.-)/.-}", "%1"))), "", name, ...)
  checking.both(target, checking.kernel(target, "k", (code:gsub("{.-/(.-)}", "%1"))), expected, name .. ": weakened",
    ...)
end

return checking
