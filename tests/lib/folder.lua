-- Runs shell lines and fenceline in the test's scratch folder, so that files have short names.
local cjson = require "cjson"
local lists = require "support.lists"
local tap = require "tap"

local folder = {}

folder.FENCELINE = tap.quote(tap.absolute(tap.FENCELINE))

function folder.run(line, ...)
  return tap.run(("cd %s && PATH=/usr/lib/llvm-22/bin:$PATH && { %s\n}"):format(tap.scratch(), line:format(...)))
end

-- The same for a line that must succeed; gives its output.
function folder.sh(line, ...)
  local result = folder.run(line, ...)
  assert(result.status == 0, line .. "\n" .. result.err)
  return result.out
end

function folder.read(name) return tap.read(tap.scratch(name)) end
function folder.write(name, bytes) return tap.write(tap.scratch(name), bytes) and name end

function folder.check(arguments) return folder.run("timeout 100 %s check %s", folder.FENCELINE, arguments) end

-- Gives the status, then each finding's rule and place, then each refusal; and the JSON report.
function folder.verdict(arguments)
  local result = folder.check("--format json " .. arguments)
  local report = cjson.decode(result.out)
  local words = lists.map(report.findings, function(finding) return finding.rule .. " " .. finding.object end)
  return table.concat(lists.append(lists.append({ result.status }, words), report.refused), "; "), report
end

-- A kernel whose load is awaited, or else not.
function folder.kernel(is_faulty, target)
  return ('.amdgcn_target "amdgcn-amd-amdhsa--%s"\n.text\n.globl k\n.type k,@function\nk:\n'
    .. "global_load_dword v1, v[2:3], off\n%s\nv_mov_b32 v2, v1\ns_endpgm\n.size k, .-k\n"):format(target or "gfx942",
    is_faulty and "" or "s_waitcnt vmcnt(0)")
end

function folder.object(name, is_faulty, target)
  folder.sh("llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=%s -filetype=obj %s -o %s", target or "gfx942",
    folder.write("object.tmp", folder.kernel(is_faulty, target)), name)
  return folder.read(name)
end

return folder
