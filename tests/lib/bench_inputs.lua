-- The inputs that several benchmarks share. Each is made when it is first asked for.
local bench = require "bench"
local tap = require "tap"

local inputs = {}

---@param package string
---@param name string
---@return string path
local function library(package, name)
  return (bench.must { "dpkg", "-L", package }:match("[^\n]*/" .. name .. "%.so%.%d%f[\n]"))
end

inputs.ROCSPARSE, inputs.ROCRAND = library("librocsparse0", "librocsparse"), library("librocrand1", "librocrand")
inputs.LIBCLC = "/usr/lib/clc/amdgcn-amd-amdhsa.bc"
inputs.LIBCLC_TARGETS = { "gfx942", "gfx1100", "gfx1200", "gfx1250" }

local made = {}

---@param name string
---@param make fun(path: string)
---@return string path
local function once(name, make)
  local path = tap.scratch(name)
  if not made[name] then make(path) end
  made[name] = true
  return path
end

---Every `stride`th code object of a library, cut out into files.
---@param path string
---@param stride integer
---@return string folder
function inputs.code_objects(path, stride)
  return once(path:match("[^/]*$") .. "." .. stride, function(folder)
    local file <close> = assert(io.open(path, "rb"))
    local count = 0
    bench.must { "mkdir", folder }
    for offset in bench.must { tap.BUILD .. "/harness/containers", path }:gmatch("object\t[^\t]*\t%a+\t(%d+)") do
      count = count + 1
      if count % stride == 0 then
        file:seek("set", tonumber(offset))
        local headers_at, header_size, header_count = ("<I8xxxxxxxxxxI2I2"):unpack(file:read(64), 41)
        file:seek("set", tonumber(offset))
        tap.write(("%s/%03d.o"):format(folder, count), file:read(headers_at + header_size * header_count))
      end
    end
  end)
end

---A stride that shares no factor with the seven targets of a bundle samples them all.
---@return string folder
function inputs.tenth_of_rocsparse()
  return inputs.code_objects(inputs.ROCSPARSE, 10)
end

---Each target gets another part of the library.
---@return string folder with TARGET.s and TARGET.o
function inputs.libclc()
  return once("libclc", function(folder)
    bench.must { "mkdir", folder }
    bench.must { "llvm-split-22", "-j", 20, "-o", folder .. "/part", inputs.LIBCLC }
    for index, target in ipairs(inputs.LIBCLC_TARGETS) do
      local stem = folder .. "/" .. target
      bench.must { "llc-22", "-O2", "-mcpu=" .. target, folder .. "/part" .. index, "-o", stem .. ".s" }
      bench.must { "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=" .. target, "-filetype=obj", stem .. ".s",
        "-o", stem .. ".o" }
    end
  end)
end

---One small kernel, with a finding.
---@return string stem of a .ll and a .o file
function inputs.kernel()
  return once("kernel", function(stem)
    bench.must { tap.FENCELINE, "probes", "--target", "gfx942", "--probe",
      "store_release_system_global_notgsplit_bare_kernel_O2", "-o", stem .. ".ll" }
    bench.must { "llc-22", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", stem .. ".ll",
      "-o", stem .. ".o" }
  end)
end

return inputs
