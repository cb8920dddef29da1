-- The container layer, on files that the real tools make. LLVM's own readers are the oracle.
local folder = require "folder"
local tap = require "tap"

local ROCRAND = "/usr/lib/x86_64-linux-gnu/librocrand.so.1"
tap.needs("clang-22", "clang-offload-bundler-22", "ld.lld-22", "llc-14", "llc-22", "ar", "gzip", ROCRAND)

local harness = tap.absolute(tap.BUILD .. "/harness/containers")
local fixtures = tap.absolute("tests/fixtures/containers/")
local HOST = "host-x86_64-unknown-linux-gnu"
local GFX942, GFX1030 = "hipv4-amdgcn-amd-amdhsa--gfx942", "hipv4-amdgcn-amd-amdhsa--gfx1030"

local sh, read, write = folder.sh, folder.read, folder.write
local function patch(bytes, offset, new) return bytes:sub(1, offset) .. new .. bytes:sub(offset + #new + 1) end
local function scan(arguments) return sh("timeout 60 %s %s", tap.quote(harness), arguments) end

-- Chosen columns of the records whose kind matches, as "a b, a b".
local function pick(output, kind, ...)
  local picked = {}
  for line in output:gmatch("[^\n]+") do
    local fields, chosen = {}, {}
    for field in (line .. "\t"):gmatch("(.-)\t") do fields[#fields + 1] = field end
    for index, column in ipairs { ... } do chosen[index] = fields[column] end
    if fields[1]:find("^" .. kind .. "$") then picked[#picked + 1] = table.concat(chosen, " ") end
  end
  return table.concat(picked, ", ")
end

local function inputs(arguments) return pick(scan(arguments), ".*", 1, 2) end
local function functions(file, ...) return pick(scan("--functions " .. file), "function", ...) end
local function refuses(file, cause, name) tap.has(pick(scan(file), "refused", 5), cause, name) end
local function both(name) return ("object %s[%s], object %s[%s]"):format(name, GFX1030, name, GFX942) end

local function hip(flags, output)
  sh("clang -x hip -nogpulib -nogpuinc -O2 -c %s %s -o %s", flags, tap.quote(fixtures .. "kernels.hip"), output)
  return output
end

local function llc(flags, output)
  sh("llc -filetype=obj %s %s -o %s", flags, tap.quote(fixtures .. "calls.ll"), output)
  return output
end

local ONE = "--offload-arch=gfx942 --cuda-device-only --no-gpu-bundle-output "
local TWO = "--offload-arch=gfx942 --offload-arch=gfx1030 "
local HSA = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 "
local COMPILED = "_ZL6helperPi function, _Z5firstPi kernel, _Z6secondPi kernel"

-- Code objects ------------------------------------------------------------------------------------

hip(ONE .. "-g", "linked.co")
do
  local expected = {}
  for address, size, name in sh("llvm-nm -nS linked.co"):gmatch("(%x+) (%x+) [tT] (%S+)") do
    expected[#expected + 1] = ("%s %d %d"):format(name, tonumber(address, 16), tonumber(size, 16))
  end
  tap.is(functions("linked.co", 2, 4, 5), table.concat(expected, ", "), "functions are where llvm-nm has them")
  tap.is(functions("linked.co", 2, 6), COMPILED, "kernels are told from functions")

  local details = scan("--details linked.co")
  sh("llvm-objcopy --dump-section .text=text --dump-section .rodata=rodata linked.co /dev/null")
  local helper_size = functions("linked.co", 5):match("%d+")
  tap.is(pick(details, "bytes", 2):match("[^,]+"), sh("head -c %s text | base64 -w0", helper_size), "their bytes")
  tap.is(pick(details, "bytes", 3),
    sh("printf ', '; head -c 64 rodata | base64 -w0; printf ', '; tail -c 64 rodata | base64 -w0"),
    "each kernel has its own descriptor")
  tap.is(pick(details, "demangled", 2), "helper(int*), first(int*), second(int*)", "names are demangled")
  tap.is(pick(details, "target", 2), "amdgcn-amd-amdhsa--gfx942", "the metadata names the target")
end

write("empty.ll", "define amdgpu_kernel void @k() { ret void }")
for version = 2, 6 do
  sh("llc-%d -filetype=obj -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 --amdhsa-code-object-version=%d empty.ll -o v%d.o",
    version < 4 and 14 or 22, version, version)
  if version > 2 then
    local output = scan(("--functions v%d.o"):format(version))
    tap.is(pick(output, "object", 5) .. "; " .. pick(output, "function", 2, 6),
      ("machine 0x2c runtime 1 v%d, 1 functions; k kernel"):format(version), "code object v" .. version)
  end
end
refuses("v2.o", "offset 0x8: code object v2 is not supported", "v2 is refused by name")
refuses(write("v9.o", patch(read "v6.o", 8, "\7")), "code object v9 is not supported", "so is a future version")
refuses(write("abi.o", patch(read "v6.o", 7, "\99")), "OS ABI 99", "and an unknown OS ABI")
sh("llc -filetype=obj -mtriple=r600 -mcpu=cypress empty.ll -o r600.o")
refuses("r600.o", "R600", "and R600")

sh("llc -filetype=obj -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx900 empty.ll -o mesa.o")
tap.is(functions("mesa.o", 2, 4, 5, 6), "k 256 4 entry", "a mesa3d kernel starts after its header")
write("pal.ll", [[
define amdgpu_cs void @shader() { ret void }
define amdgpu_gfx void @callee() { ret void }
!amdgpu.pal.metadata.msgpack = !{!0}
!0 = !{!"\81\AEamdpal.version\92\03\00"}]])
sh("llc -filetype=obj -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 pal.ll -o pal.o")
tap.is(functions("pal.o", 2, 6), "shader entry, callee function", "amdpal's metadata tells its entry points")

llc(HSA, "calls.o")
llc(HSA .. "-function-sections", "sections.o")
llc("-mtriple=amdgcn-mesa-mesa3d -mcpu=gfx900 -function-sections", "addends_in_place.o")
tap.is(functions("calls.o", 2, 6), "last function, short function, caller kernel", "aliases make one function")
tap.is(functions("sections.o", 2, 3, 4, 6),
  "last .text.last 0 function, short .text.short 0 function, caller .text.caller 0 kernel", "a section a function")
for _, file in ipairs { "sections.o", "addends_in_place.o" } do
  local targets = pick(scan("--details " .. file), "relocation", 3)
  for _, callee in ipairs { "short", "elsewhere", "through_table" } do
    tap.has(targets, callee .. "+0", ("%s: a relocation leads to %s"):format(file, callee))
  end
end
tap.is(pick(scan("--details calls.o"), "before", 3), "?+0, last+12, ?+0", "a distance leads to code, not to padding")
tap.is(pick(scan("--details sections.o"), "before", 3), "?+0, ?+0, ?+0", "and never into another section")

sh("llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj %s -o by_hand.o", tap.quote(fixtures .. "by_hand.s"))
sh("ld.lld -shared by_hand.o -o by_hand.co")
for _, file in ipairs { "by_hand.o", "by_hand.co" } do
  tap.is(functions(file, 2, 5, 6, 7), "- 8 function unsized, untyped_kernel 12 kernel unsized, "
    .. "exported 4 function unsized, sized 8 function sized, only_a_label 4 function unsized, "
    .. "ends_in_zeros 8 function unsized", file .. ": symbols without size or type")
end

sh("llvm-strip linked.co -o stripped.co && llvm-strip --strip-sections linked.co -o bare.co")
for _, file in ipairs { "stripped.co", "bare.co" } do
  tap.is(functions(file, 2, 4, 5, 6), functions("linked.co", 2, 4, 5, 6):gsub("_ZL6helperPi", "-"),
    file .. ": kernels are found, and the local function is a nameless range")
end
sh("ld.lld -shared --hash-style=gnu v6.o -o gnu.co && llvm-strip --strip-sections gnu.co")
tap.is(functions("gnu.co", 2, 6), "k kernel", "no section headers, and only GNU's hash table")
write("local.s", ".p2align 8\ns_waitcnt vmcnt(0)\ns_setpc_b64 s[30:31]\n.fill 5, 4, 0xbf9f0000\n")
sh("llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1030 -filetype=obj local.s -o local.o")
sh("ld.lld -shared local.o local.o -o locals.co")
tap.is(functions("locals.co", 2, 5), "- 8, - 8", "the linker's padding parts nameless ranges")

-- Every word's line, against llvm-symbolizer's on the linked object.
local function source_lines(file) return (pick(scan("--details " .. file), "line", 3):gsub("[^ ]*/", "")) end
do
  local addresses, expected = {}, {}
  for address, size in functions("linked.co", 4, 5):gmatch("(%d+) (%d+)") do
    for at = tonumber(address), address + size - 4, 4 do addresses[#addresses + 1] = math.tointeger(at) end
  end
  for place in sh("llvm-symbolizer -se linked.co --no-inlines %s", table.concat(addresses, " "))
    :gmatch("(kernels.hip:[1-9]%d*)") do expected[#expected + 1] = place end
  expected = table.concat(expected, ", ")
  tap.has(expected, "kernels.hip:9", "llvm-symbolizer finds lines")
  tap.is(source_lines("linked.co"), expected, "source lines of a linked object")
  sh("llvm-objcopy --compress-debug-sections=zlib linked.co zipped.co")
  tap.is(source_lines("zipped.co"), expected, "with compressed DWARF")
  for index, flags in ipairs { "-g", "-gdwarf-4 -ffunction-sections", "-g -ffunction-sections" } do
    hip(ONE .. "-S " .. flags, "debug.s")
    sh("llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=obj %s debug.s -o debug%d.o",
      index == 3 and "--compress-debug-sections=zlib" or "", index)
    tap.is(source_lines(("debug%d.o"):format(index)), expected, "of a relocatable object: " .. flags)
  end
  tap.is(source_lines("stripped.co"), "", "and none without DWARF")
end

-- Bundles -----------------------------------------------------------------------------------------

local plain = read(hip(TWO .. "--cuda-device-only", "plain.hipfb"))
local v3 = read(hip(TWO .. "--cuda-device-only --offload-compress", "v3.hipfb"))
tap.is(inputs("plain.hipfb"), both("plain.hipfb"), "a plain bundle")
tap.is(plain:sub(pick(scan("plain.hipfb"), "object", 4):match("%d+$") + 1):sub(1, 4), "\127ELF", "with file offsets")

local function zlib(bytes)
  local low, high = 1, 0
  for index = 1, #bytes do
    low = (low + bytes:byte(index)) % 65521
    high = (high + low) % 65521
  end
  return "\x78\x9c" .. sh("gzip -nc %s", write("raw", bytes)):sub(11, -9) .. (">I2I2"):pack(high, low)
end

-- Debian's bundler writes neither version 1 nor zlib, so those get their headers here.
local function compressed(version, method, stream, size)
  local sizes = version == 1 and ("<I4"):pack(size)
    or version == 2 and ("<I4I4"):pack(24 + #stream, size) or ("<I8I8"):pack(32 + #stream, size)
  return "CCOB" .. ("<I2I2"):pack(version, method) .. sizes .. v3:sub(25, 32) .. stream
end

tap.is(compressed(3, 1, v3:sub(33), #plain), v3, "this test writes headers as the bundler does")
sh("COMPRESSED_BUNDLE_FORMAT_VERSION=2 clang-offload-bundler -type=o -compress -targets=%s,%s %s", HOST, GFX942,
  "-input=/dev/null -input=linked.co -output=v2.hipfb")
tap.is(inputs("v2.hipfb"), ("object v2.hipfb[%s]"):format(GFX942), "the bundler's version 2")
local deflated = zlib(plain)
for version = 1, 3 do
  for method, stream in ipairs { deflated, v3:sub(33) } do
    local bundle = compressed(version, method - 1, stream, #plain)
    write("many", bundle .. bundle .. ("\0"):rep(77) .. plain .. "\0")
    tap.is(inputs("many"), both("many") .. ", " .. both("many[bundle 2]") .. ", " .. both("many[bundle 3]"),
      ("compressed version %d, %s, in a row with others"):format(version, method == 1 and "zlib" or "zstd"))
  end
end
tap.is(functions("v3.hipfb", 2, 6), COMPILED .. ", " .. COMPILED, "functions of a compressed bundle")
refuses(write("bad", patch(v3, 4, "\9")), "version 9", "an unknown version of compression")
refuses(write("bad", patch(v3, 6, "\5")), "method 5", "an unknown method")
refuses(write("bad", patch(v3, 16, ("<I8"):pack(1 << 40))), "limit of 16 GiB", "a size past the limit")
refuses(write("bad", patch(v3, 24, "12345678")), "hash does not match", "data that differs from its hash")
refuses(write("bad", compressed(3, 0, zlib(v3), #v3)), "inside another", "compression within compression")

write("bad", v3:sub(1, 20) .. ("\255"):rep(12) .. plain)
tap.is(inputs("bad"), "refused bad, " .. both("bad[bundle 2]"), "a damaged bundle does not hide the next")
write("bad", patch(plain, plain:find(GFX1030, 1, true) - 17, ("<I8"):pack(1 << 40)))
tap.is(inputs("bad"), ("refused bad, object bad[%s]"):format(GFX942), "nor a damaged entry")
write("bad", patch(plain, plain:find("\127ELF") - 1, "\0"))
refuses("bad", "offset 0x1000: the entry is not an AMDGPU code object", "an entry that is not what its id says")

do
  local text = read(hip(TWO .. "--cuda-device-only --gpu-bundle-output -S", "bundle.s"))
  local output = scan("bundle.s")
  tap.is(pick(output, "text", 2):gsub("%S*%-%-", ""), "gfx1030], gfx942]", "a bundle of assembly is split")
  local offset, line = pick(output, "text", 4, 5):match("(%d+) %d+ bytes from line (%d+)$")
  tap.is(tonumber(line), select(2, text:sub(1, tonumber(offset)):gsub("\n", "")) + 1, "and keeps its line numbers")
end

-- Host files and archives -------------------------------------------------------------------------

hip(TWO .. "-fPIC", "host.o")
hip(TWO .. "-fPIC --offload-compress -Dfirst=third -Dsecond=fourth", "a_member_with_a_long_name.o")
sh("ld.lld -shared host.o a_member_with_a_long_name.o -o host.so")
sh("echo 'int x;' | clang -xc -c - -o cpu.o")
tap.is(inputs("host.o"), both("host.o"), "a host object")
tap.is(inputs("host.so"), both("host.so") .. ", " .. both("host.so[bundle 2]"), "a library of two translation units")
tap.is(pick(scan("cpu.o"), "none", 3, 5), "named holds no AMDGPU code", "a host object without GPU code")
sh("llvm-strip --strip-sections host.so -o bare.so")
tap.is(pick(scan("bare.so"), "object", 1), "object, object, object, object", "a host file with no section headers")

for _, flags in ipairs { "-fgpu-rdc --no-offload-new-driver", "-fgpu-rdc --offload-new-driver" } do
  local output = scan(hip(TWO .. flags, "rdc.o"))
  tap.is(pick(output, ".*", 1), "not-compiled, not-compiled", "bitcode is reported: " .. flags)
  tap.has(output, "amdgcn-amd-amdhsa--gfx942]", "under its target")
end
sh("llvm-offload-binary -o package --image=file=linked.co,triple=amdgcn-amd-amdhsa,arch=gfx942 %s",
  "--image=file=empty.ll,triple=nvptx64-nvidia-cuda,arch=sm_70")
sh("llvm-objcopy --add-section .llvm.offloading=package cpu.o packaged.o")
tap.is(inputs("packaged.o"),
  "object packaged.o[amdgcn-amd-amdhsa--gfx942], text packaged.o[bundle 2][nvptx64-nvidia-cuda--sm_70]", "packages")
sh("clang-offload-bundler -type=o -targets=%s,%s %s", HOST, GFX942,
  "-input=cpu.o -input=linked.co -output=bundled.o")
tap.is(inputs("bundled.o"), ("object bundled.o[%s]"):format(GFX942), "a code object in a section of its own")

write("odd.s", "s_endpgm\n")
for _, tool in ipairs { "ar", "llvm-ar --format=bsd" } do
  sh("rm -f lib.a && %s rc lib.a odd.s cpu.o v6.o a_member_with_a_long_name.o", tool)
  tap.is(inputs("lib.a"),
    "text lib.a(odd.s), none lib.a(cpu.o), object lib.a(v6.o), " .. both("lib.a(a_member_with_a_long_name.o)"),
    "an archive by " .. tool)
end
tap.is(pick(scan("lib.a"), "text", 3), "found", "a member does not count as named")
sh("ar rc cpu.a cpu.o && ar rcS inner.a v2.o debug1.o && ar rcS outer.a odd.s inner.a")
tap.is(inputs("cpu.a"), "none cpu.a(cpu.o)", "an archive without GPU code")
tap.is(inputs("outer.a"), "text outer.a(odd.s), refused outer.a(inner.a)(v2.o), object outer.a(inner.a)(debug1.o)",
  "archives nest, and a refused member does not hide the next")
tap.is(source_lines("outer.a"), source_lines("debug1.o"), "a member is read at any alignment")
sh("mkdir thin && cp v6.o gone.o && ar rcT thin/lib.a gone.o v6.o && rm gone.o")
tap.is(inputs("thin/lib.a"), "refused thin/../gone.o, object thin/../v6.o", "a thin archive")
do
  local nest = read "v6.o"
  for _ = 1, 40 do nest = ("!<arch>\n%-48s%-10d`\n%s"):format("a/", #nest, nest) end
  refuses(write("deep.a", nest), "nest more than 32 deep", "nesting past the limit")
end

-- Paths -------------------------------------------------------------------------------------------

sh([[mkdir -p tree/b empty && cp v6.o tree/b/z.o && cp odd.s cpu.o tree && cd tree && mkfifo fifo &&
  ln -s .. b/loop && ln -s b/z.o link.o && ln b/z.o hard.o && ln -s nothing dangling && ln -s self self]])
tap.is(pick(scan("tree"), ".*", 1, 2, 3),
  "object tree/b/z.o found, none tree/cpu.o found, none tree/fifo found, text tree/odd.s found",
  "a directory: in order, each file once, past loops and pipes")
tap.is(pick(scan("tree tree/cpu.o tree/cpu.o"), "none", 2, 3), "tree/fifo found, tree/cpu.o named",
  "a named file stays named when a directory holds it too")
tap.is(inputs("empty missing /dev/null v6.o " .. write("nothing", "")),
  "none empty, refused missing, refused /dev/null, object v6.o, none nothing", "bad paths do not stop the walk")
tap.is(inputs("- <v6.o"), "object <stdin>", "standard input from a file")
tap.is(pick(sh("cat host.so | %s -", tap.quote(harness)), "object", 1), "object, object, object, object", "from a pipe")
tap.is(pick(sh([[bash -c '"$0" <(cat v6.o) <(cat odd.s)' %s]], tap.quote(harness)), ".*", 1, 3),
  "object named, text named", "process substitution")
tap.is(inputs(write("word.s", "CCOB: s_endpgm\n")), "text word.s", "text that starts like a compressed bundle")

do
  local output = scan("--functions " .. ROCRAND)
  local kernels = select(2, output:gsub("\tkernel\tsized\n", ""))
  local offset = pick(output, "object", 4):match("%d+")
  local listed = sh("tail -c +%d %s >first.co; llvm-nm -D first.co | grep -c '[.]kd$'", offset + 1, ROCRAND)
  tap.is(select(2, output:gsub("object\t", "")), 7, "rocRAND has 7 code objects")
  tap.is(kernels, 7 * tonumber(listed), "each with the kernels that llvm-nm lists")
  tap.is(select(2, output:gsub("function\t", "")), kernels, "and nothing else but padding")
end

-- Damage ------------------------------------------------------------------------------------------

local rounds = 300
math.randomseed(4)
write("v1.hipfb", compressed(1, 0, deflated, #plain))
sh("ar rcS one.a debug1.o")

local function scan_variants(make)
  sh("rm -rf damaged && mkdir damaged")
  for index = 1, rounds do write("damaged/" .. index, make(index)) end
  return scan("--details damaged")
end

-- Most of a file is zeros or code, so damage falls beside other bytes that are not zero.
local function damage(bytes)
  for _ = 1, math.random(4) do
    local offset = (bytes:find("[^\0]", math.random(#bytes)) or 1) - 1 + math.random(0, 3)
    local new = math.random(3) == 1 and ("\255"):rep(math.random(8)) or string.char(math.random(0, 255))
    bytes = patch(bytes, offset, new)
  end
  return bytes
end

for _, file in ipairs { "linked.co", "bare.co", "debug1.o", "debug3.o", "by_hand.o", "mesa.o", "pal.o", "plain.hipfb",
  "v1.hipfb", "v3.hipfb", "host.o", "packaged.o", "one.a" } do
  local bytes, passed = read(file), {}
  local output = scan_variants(function(index)
    return bytes:sub(1, 24 + (#bytes - 25) * (index - 1) // (rounds - 1))
  end)
  for index = 1, rounds do
    if not output:find(("refused\tdamaged/%d%%f[^%%d][^\n]*\toffset 0x"):format(index)) then
      passed[#passed + 1] = index
    end
  end
  tap.is(table.concat(passed, " "), "", file .. ": cut off anywhere, it is refused with an offset")

  output = scan_variants(function() return damage(bytes) end)
  local seen, count = {}, 0
  for index in output:gmatch("\tdamaged/(%d+)") do
    count, seen[index] = count + (seen[index] and 0 or 1), true
  end
  tap.is(count, rounds, file .. ": damaged, it is still accounted for")
end

tap.done()
