-- Writers of the container formats that no tool on hand writes.
local packaging = {}

-- MessagePack of whole numbers, strings, lists, and maps given as { map = { key, value, ... } }.
function packaging.messagepack(value)
  if math.type(value) then return (">BI8"):pack(0xcf, value) end
  if type(value) == "string" then return (">Bs4"):pack(0xdb, value) end
  local parts = { value.map and (">BI4"):pack(0xdf, #value.map // 2) or (">BI4"):pack(0xdd, #value) }
  for _, item in ipairs(value.map or value) do parts[#parts + 1] = packaging.messagepack(item) end
  return table.concat(parts)
end

-- `entries` are { library, processor, bytes }. `compress` makes a zstd frame, or is nil.
function packaging.kpack(entries, compress)
  local START = 64
  local data, blobs, libraries = compress and ("<I4"):pack(#entries) or "", {}, {}
  for index, entry in ipairs(entries) do
    local library, processor, bytes = table.unpack(entry)
    blobs[index] = { map = { "offset", START + #data, "size", #bytes } }
    data = data .. (compress and ("<s4"):pack(compress(bytes)) or bytes)
    libraries[#libraries + 1] = library
    libraries[#libraries + 1] = { map = { processor,
      { map = { "type", "hsaco", "ordinal", index - 1, "original_size", #bytes } } } }
  end
  local contents = compress
    and { "compression_scheme", "zstd-per-kernel", "zstd_offset", START, "zstd_size", #data, "toc",
      { map = libraries } }
    or { "compression_scheme", "none", "blobs", blobs, "toc", { map = libraries } }
  return ("<c4I4I8c48"):pack("KPAK", 1, START + #data, "") .. data .. packaging.messagepack { map = contents }
end

function packaging.kpack_marker(library, path)
  return packaging.messagepack { map = { "kpack_search_paths", { path }, "kernel_name", library } }
end

-- Version 2 of LLVM's offload package. `images` are { triple, processor, bytes }.
function packaging.package(images)
  local HEADER, ENTRY, STRING = 32, 40, 24
  local start = HEADER + #images * (ENTRY + 2 * STRING)
  local entries, strings, data = "", "", ""
  local function place(bytes)
    data = data .. bytes
    return start + #data - #bytes
  end
  for _, image in ipairs(images) do
    local triple, processor, bytes = table.unpack(image)
    entries = entries .. ("<I2I2I4I8I8I8I8"):pack(1, 4, 0, HEADER + #images * ENTRY + #strings, 2, place(bytes), #bytes)
    strings = strings .. ("<I8I8I8I8I8I8"):pack(place "triple\0", place(triple), #triple,
      place "arch\0", place(processor), #processor)
  end
  return ("<c4I4I8I8I8"):pack("\x10\xff\x10\xad", 2, start + #data, HEADER, #images) .. entries .. strings .. data
end

-- A CUDA fat binary. `entries` are { kind = 1 for PTX or 2 for a cubin, bytes, flags, unpacked }.
function packaging.fatbin(entries)
  local body = ""
  for _, entry in ipairs(entries) do
    local padded = entry.bytes .. ("\0"):rep(8 - #entry.bytes % 8)
    body = body .. ("<I2I2I4I8I4I4I4I4I8I8I8I8"):pack(entry.kind, 0x101, 64, #padded, entry.flags and #entry.bytes or 0,
      0, 0, 90, 0, entry.flags or 0x11, 0, entry.unpacked or 0) .. padded
  end
  return ("<I4I2I2I8"):pack(0xba55ed50, 1, 16, #body) .. body
end

return packaging
