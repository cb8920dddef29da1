-- The code objects of Debian's rocRAND against llvm-objdump.
-- usage: decoder_library.t [LIBRARY [STRIDE]] checks every STRIDEth code object of another library.
local decoding = require "decoding"
local tap = require "tap"

local library, stride = arg[1] or "/usr/lib/x86_64-linux-gnu/librocrand.so.1", tonumber(arg[2]) or 1
tap.needs("llvm-objdump-22", "llvm-objcopy-22", library)

local section = tap.scratch("hip_fatbin")
assert(tap.run { "llvm-objcopy-22", "-O", "binary", "--only-section=.hip_fatbin", library, section }.status == 0)
local bundles, seen = tap.read(section), {}
for start, header_end in bundles:gmatch("()__CLANG_OFFLOAD_BUNDLE__()") do
  local entries, position = string.unpack("<I8", bundles, header_end)
  for _ = 1, entries do
    local offset, size, id
    offset, size, id, position = string.unpack("<I8I8s8", bundles, position)
    seen[id] = (seen[id] or 0) + 1
    if id:find("gfx") and (seen[id] - 1) % stride == 0 then
      local object = tap.write(tap.scratch("object.co"), bundles:sub(start + offset, start + offset + size - 1))
      local differences, count = decoding.objdump_differences(id:match("gfx%x+"), object)
      decoding.report(differences, ("%s: %d instructions decode as in llvm-objdump"):format(id:match("gfx.*"), count))
      seen.instructions = (seen.instructions or 0) + count
    end
  end
end
tap.ok((seen.instructions or 0) > 100000, ("the library has real code: %s instructions"):format(seen.instructions))
tap.done()
