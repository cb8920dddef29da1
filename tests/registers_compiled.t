-- The register rules are silent on what compilers emit, and they do object once its waits are gone.
local checking = require "checking"
local decoding = require "decoding"
local kernels = require "kernels"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llc-22", "opt-22", "llvm-mc-22")

local OWN = lists.set { "early-register-read", "early-register-write", "missing-call-wait", "unreadable-code" }

local function own_findings(...)
  local result = tap.fenceline_json("check", ...)
  assert(result.json.summary.instructions > 0, result.err)
  return lists.map(result.json.findings, function(finding)
    return OWN[finding.rule] and ("%s: %s"):format(finding.instruction, finding.message) or nil
  end)
end

local function silent(name, target, command, path)
  local result = tap.run(command)
  assert(result.status == 0, result.err)
  tap.is(table.concat(own_findings("--target", target, path), "\n"), "", name .. " is silent")
  local bare = tap.read(path):gsub("\n%s*s_wait%S*cnt[^\n]*", ""):gsub("wait_exp:%d", "wait_exp:7")
  tap.ok(#own_findings("--target", target, tap.write(tap.scratch("bare.s"), bare)) > 0,
    name .. " is not without its waits")
end

-- The binary reader has shortcuts that the text reader lacks.
local function readers_agree(target, path)
  local waits = 0
  local thinned = tap.write(tap.scratch("thinned.s"), (tap.read(path):gsub("\n%s*s_wait%S*cnt[^\n]*", function()
    waits = waits + 1
    return waits % 3 == 0 and "" or nil
  end)))
  local function verdict(file)
    return table.concat(lists.map(tap.fenceline_json("check", file).json.findings, function(finding)
      return OWN[finding.rule] and ("%s %s"):format(finding.message:gsub(" at .* has", ""), finding.fix) or nil
    end), "\n")
  end
  tap.is(table.concat(own_findings(checking.assemble(target, path)), "\n"), "", "and so is its object")
  tap.is(verdict(checking.assemble(target, thinned)), verdict(thinned), "with fewer waits both have the same faults")
end

local output = tap.scratch("compiled.s")
local function random(version, target, level, flags)
  local options = { flat = target ~= "gfx600", halves = true, calls = true, functions = true }
  local source = tap.write(tap.scratch("random.ll"), kernels.module(version + level, 8, options))
  silent(("llc-%d -O%d for %s %s"):format(version, level, target, flags or ""), target,
    kernels.command(source, version, target, level, output, flags), output)
end

for target in ("gfx600 gfx700 gfx803 gfx900 gfx90a gfx942 gfx1030 gfx1100 gfx1200 gfx1250"):gmatch("%S+") do
  random(22, target, 0)
  random(22, target, 2)
  readers_agree(target, output)
end
random(22, "gfx90a", 2, "-mattr=+tgsplit")
for _, version in ipairs { 13, 14, 16, 19 } do
  if tap.can("llc-" .. version, "llc-" .. version, "opt-" .. version) then
    random(version, version < 16 and "gfx803" or "gfx1100", 2)
  end
end

local function llc(triple, target, source)
  return { "llc-22", "-mtriple=amdgcn-amd-" .. triple, "-mcpu=" .. target, source, "-o", output }
end

local shaders = tap.read("tests/fixtures/shaders.ll")
for _, target in ipairs { "gfx1100", "gfx1200" } do
  local source = tap.write(tap.scratch("shader.ll"), shaders:match("; From gfx11 on.*"))
  silent("interpolation on " .. target, target, llc("amdpal", target, source), output)
end
for _, target in ipairs { "gfx600", "gfx900", "gfx1030", "gfx1100", "gfx1200" } do
  local source = tap.write(tap.scratch("shader.ll"), (shaders:gsub("; From gfx11 on.*", "")))
  silent("a pixel shader on " .. target, target, llc("amdpal", target, source), output)
end

local all = decoding.load_tables()
for _, target in ipairs { "gfx600", "gfx908", "gfx950", "gfx1150", "gfx1200", "gfx1250" } do
  silent("every kind of instruction on " .. target, target, llc("amdhsa", target, decoding.program(all, target)),
    output)
end

-- More than 256 live values make llc use the upper VGPRs.
local LIVE, lines = 90, {}
for index = 1, LIVE do
  table.insert(lines, index, ("%%p%d = getelementptr <4 x i32>, ptr addrspace(1) %%q, i32 %d\n"
    .. "%%v%d = load <4 x i32>, ptr addrspace(1) %%p%d"):format(index, index * 64, index, index))
  table.insert(lines, ("store volatile <4 x i32> %%v%d, ptr addrspace(1) %%q"):format(index))
end
local crowded = tap.write(tap.scratch("crowded.ll"), [[
define amdgpu_kernel void @crowded(ptr addrspace(1) %p) "amdgpu-flat-work-group-size"="1,32" {
%id = call i32 @llvm.amdgcn.workitem.id.x()
%q = getelementptr <4 x i32>, ptr addrspace(1) %p, i32 %id
]] .. table.concat(lines, "\n") .. "\nret void\n}\n")
silent("a kernel that spills to AGPRs", "gfx90a", llc("amdhsa", "gfx90a", crowded), output)
silent("a kernel with register windows", "gfx1250", llc("amdhsa", "gfx1250", crowded), output)
tap.has(tap.read(output), "s_set_vgpr_msb", "which it does use")
readers_agree("gfx1250", output)
tap.done()
