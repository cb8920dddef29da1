-- `fenceline show` on address spaces, and the tables against the back ends' manuals.
local lists = require "support.lists"
local tap = require "tap"

local function readings(words)
  return tap.fenceline_json("show", table.unpack(lists.words(words))).json.readings
end

for _, case in ipairs {
  { "__shared__", "local" }, { "local", "local private" }, { ".local", "private" }, { "__local", "local" },
  { "SHARED", "local" }, { "#gpu.address_space<workgroup>", "local" }, { "[[clang::addrspace_constant]]", "constant" },
  { "__attribute__((opencl_global_host))", "global_host" }, { "CrossWorkgroup", "global" }, { "GDS", "region" },
  { "4", "generic constant" }, { "addrspace(4) spir64", "generic" }, { "address_space(4) on gfx942", "constant" },
  { "unqualified opencl-1.2", "private" }, { "unqualified sycl spir64", "generic" },
  { "default c++", "generic private" }, { "__gpu_local", "local" }, { "7 nvptx64", "shared_cluster" },
} do
  tap.is(table.concat(lists.pluck(readings(case[1]), "space"), " "), case[2], case[1] .. " is " .. case[2])
end
tap.is(#readings("spaces"), 15, "spaces lists them all")

tap.is(tap.run(tap.FENCELINE .. " show __shared__ in OpenCL on spirv64").out, [[
__shared__ (CUDA and HIP) is local: Memory that one work-group shares.
  OpenCL C                     __local
  spirv64                      addrspace(3), 64 bits, null 0
]], "a language and a target narrow the answer")
tap.has(tap.run(tap.FENCELINE .. " show local").out, "\nlocal (PTX) is private", "each reading says whose it is")
tap.has(tap.run(tap.FENCELINE .. " show __shared__ spirv32").out, "addrspace(3), 32 bits", "spirv32 has its own sizes")
tap.has(tap.run(tap.FENCELINE .. " show __constant__ spirv64").out, "but addrspace(1) for __constant__ in hip cuda",
  "a language's exception is shown")
tap.is(readings("local gfx1200")[1].instructions, "lds-load lds-store", "a processor adds its instructions")

for _, case in ipairs {
  { "__global__", "'__global__' names no address space" }, { "spirv64 nowhere", "'nowhere' names no address space" },
  { "local klingon", "'klingon' is no language and no target" }, { "99", "names no address space" },
} do
  local result = tap.run(tap.FENCELINE .. " show " .. case[1])
  tap.ok(result.status == 2 and result.out == "" and result.err:find(case[2], 1, true), "refused: " .. case[1],
    result.err)
end

local HEADERS = "/usr/lib/llvm-22/lib/clang/22/include/"
for header, architecture in pairs { amdgpu = "amdgcn", nvptx = "nvptx64", spirv = "spirv64" } do
  local name, path = "the macros of " .. header .. "intrin.h", HEADERS .. header .. "intrin.h"
  if tap.can(name, path) then
    local theirs, ours = {}, {}
    for macro, number in tap.read(path):gmatch "#define (__gpu_%a+) __attribute__%(%(address_space%((%d+)" do
      theirs[#theirs + 1] = macro .. " " .. number
      ours[#ours + 1] = ("%s %d"):format(macro, readings(macro)[1].numbers[architecture].number)
    end
    tap.is(table.concat(ours, ", "), #theirs > 0 and table.concat(theirs, ", "), name)
  end
end

local MANUALS = "/usr/share/doc/llvm-22-doc/html/_sources/"
tap.needs(MANUALS .. "AMDGPUUsage.rst.txt")

local amdgpu = tap.read(MANUALS .. "AMDGPUUsage.rst.txt")
  :match(":name: amdgpu%-address%-spaces%-table\n(.-)%*%*Generic")
for _, reading in ipairs(readings("spaces amdgcn")) do
  local title, own = reading.space:gsub("32bit", "32%%-bit"):gsub("_", " "), reading.numbers.amdgcn
  local number, rest = amdgpu:lower():match("\n +" .. title .. " +[(%a)]* +(%d+)([^\n]*)")
  if type(own) == "table" and own.number and not reading.space:find("^global_") then
    local bits, null = rest:match(" (%d+) "), rest:match("0x(%x+)$")
    tap.ok(own.number == tonumber(number) and own.bits == (tonumber(bits) or own.bits)
      and (not null or own.null == (null:find("^f+$") and -1 or tonumber(null, 16))),
      reading.space .. " is as in AMDGPUUsage")
  end
end
local nvptx = tap.read(MANUALS .. "NVPTXUsage.rst.txt")
for _, case in ipairs {
  { "Generic", "generic" }, { "Global", ".global" }, { "Shared", ".shared" }, { "Constant", ".const" },
  { "Local", ".local" }, { "Shared Cluster", ".shared::cluster" },
} do
  local title, word = table.unpack(case)
  tap.is(readings(word)[1].numbers.nvptx64.number, tonumber(nvptx:match("\n +(%d+) +" .. title .. "\n")),
    word .. " is as in NVPTXUsage")
end
for _, number in ipairs(lists.unique(lists.words((nvptx:gsub(".-addrspace%((%d+)%)", "%1 "):match "^[%d ]*")))) do
  tap.is(#readings(number .. " nvptx64"), 1, ("its addrspace(%s) has a name"):format(number))
end
tap.done()
