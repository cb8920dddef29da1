-- What people ship: each way to wrap a kernel, with a faulty one and with its sound twin.
local folder = require "folder"
local packaging = require "packaging"
local tap = require "tap"

tap.needs("clang-22", "llvm-mc-22", "ld.lld-22", "bsdtar", "xz", "zstd", "bzip2", "lz4", "dpkg-deb")

local sh, read, write, verdict = folder.sh, folder.read, folder.write, folder.verdict
local BAD, GOOD = folder.object("bad.co", true), folder.object("good.co", false)
local HSA = "amdgcn-amd-amdhsa"
local function patch(bytes, offset, new) return bytes:sub(1, offset) .. new .. bytes:sub(offset + #new + 1) end
local function zstd(bytes) return sh("zstd -qc %s", write("raw", bytes)) end

-- `make` wraps in/k.co as the file `name`: a shell line, or a function of the object's bytes.
local function finds(name, make, place)
  local verdicts = {}
  for index, bytes in ipairs { BAD, GOOD } do
    sh("rm -rf in %s && mkdir in && echo words >in/README", name)
    write("in/k.co", bytes)
    if type(make) == "string" then sh("%s", (make:gsub("@", name))) else write(name, make(bytes)) end
    verdicts[index] = verdict(name):gsub("0x%x+", "N")
  end
  tap.is(table.concat(verdicts, " / "), ("1; early-register-read %s%s / 0"):format(name, place), name)
end

-- Archives and compressed files -------------------------------------------------------------------

for _, tool in ipairs { "gzip", "xz", "zstd", "bzip2", "lz4" } do
  finds("k.co." .. tool, tool .. " -qc in/k.co >@", "")
  finds("k.tar." .. tool, ("tar c in | %s -qc >@"):format(tool), "(in/k.co)")
end
for _, format in ipairs { "v7tar", "ustar", "pax", "gnutar", "newc", "zip", "7zip" } do
  finds("k." .. format, ("bsdtar cf @ --format %s in"):format(format), "(in/k.co)")
end
finds("old.lz4", "lz4 -qlc in/k.co >@", "")
finds("k.aks2", [[(printf 'AKS2%12s'; (printf '\0index'; cat good.co in/k.co) | xz) >@]], "[data at N]")
finds("two.co", "cat good.co in/k.co >@", "[data at N]")
finds("two.tar", "(tar c good.co; tar c in) >@", "(in/k.co)")
finds("two.tgz", "(tar cz good.co; tar cz in) >@", "(in/k.co)")
finds("two.zip", "bsdtar acf 1.zip in && bsdtar acf 2.zip good.co && cat 1.zip 2.zip >@", "(in/k.co)")
finds("k.pyz", "bsdtar acf 1.zip in && (echo '#!/bin/false'; cat 1.zip) >@", "(in/k.co)")
finds("two.gz", "head -c 99 in/k.co | gzip >@; tail -c +100 in/k.co | gzip >>@; head -c 9 /dev/zero >>@", "")
finds("nest.zip", "tar czf k.tgz in && bsdtar cf @ --format zip k.tgz", "(k.tgz)(in/k.co)")
finds("names.zip", "mv in/k.co in/é.co && LC_ALL=C.UTF-8 bsdtar cf @ --format zip in", "(in/é.co)")
finds("links.tar", "ln in/k.co in/l.co && ln -s k.co in/m.co && tar cf @ --sort=name in", "(in/k.co)")
write("control", "Package: k\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: k\n")
for _, way in ipairs { { "xz", "xz" }, { "zstd", "zst" } } do
  finds(way[1] .. ".deb", ("mkdir -m 755 in/DEBIAN && cp control in/DEBIAN && dpkg-deb -Z%s -b in @"):format(way[1]),
    ("(data.tar.%s)(./k.co)"):format(way[2]))
end

sh("mkdir deep && cp bad.co deep && (cd deep && bsdtar cPf ../climbs.tar ../deep/bad.co) && rm deep/bad.co")
tap.is(verdict("climbs.tar") .. sh("ls deep"), "1; early-register-read climbs.tar(../deep/bad.co)",
  "a member's name is no path, and nothing is written")

for _, name in ipairs { "k.co.gzip", "k.co.xz", "k.co.zstd", "k.tar.gzip", "k.tar.xz", "k.tar.bzip2", "k.zip", "k.7zip",
  "xz.deb" } do
  local bytes, passed = read(name), {}
  for _, size in ipairs { 20, #bytes // 2, #bytes - 2 } do
    local said = verdict("good.co " .. write("cut", bytes:sub(1, size)))
    passed[#passed + 1] = not said:find("^2; cut.*offset 0x") and size .. ": " .. said or nil
  end
  tap.is(table.concat(passed, "\n"), "", name .. ", cut off, is refused with its offset")
end
tap.has(verdict(write("sum.tgz", patch(read "k.tar.gzip", #read "k.tar.gzip" - 8, "1234"))),
  "the gzip file does not unpack: incorrect data check", "gzip's checksum is compared, after the last member")
tap.has(verdict(write("zeroed.tar", patch(read "k.ustar", read "k.ustar":find("in/k.co", 1, true) - 1,
  ("\0"):rep(512)))),
  "the tar file does not unpack", "a header of zeros does not end a tar file")
sh("bsdtar cf stored.zip --format zip --options compression=store good.co")
tap.has(verdict(write("sum.zip", (read "stored.zip":gsub("symtab", "symtaB")))),
  "does not unpack at good.co: ZIP bad CRC",
  "and so is zip's")
sh("bsdtar cf secret.zip --format zip --options encryption=zipcrypt --passphrase word bad.co")
tap.has(verdict("good.co secret.zip"), "2; secret.zip: offset", "an encrypted member is refused")
tap.is(verdict("good.co " .. write("image", "hsqs" .. ("\0"):rep(99))),
  "2; image: offset 0x0: squashfs files are not read: unpack it first", "an archive that is not read is named")

sh("head -c 300M /dev/zero | zstd -q >zeros.zst && (echo words; head -c 300M /dev/zero) | zstd -q >words.zst")
sh("(echo words; head -c 100M /dev/zero) | zstd -q >1 && cp 1 2 && cp 1 3 && tar czf many.tgz 1 2 3")
for _, name in ipairs { "zeros.zst", "words.zst", "many.tgz" } do
  tap.has(verdict(name), "past the limit of 1000 times its size", name .. " unpacks past the limit")
end
sh("truncate -s 17G hole && tar cSf hole.tar hole && rm hole")
tap.has(verdict("hole.tar"), "at hole: it is past the limit of 16 GiB", "a member that is too large")
sh("cp bad.co nest && for i in $(seq 40); do gzip -c nest >next && mv next nest; done")
tap.has(verdict("nest"), "nest more than 32 deep", "compression many times over")

-- Plain data in a host file -----------------------------------------------------------------------

write("blob.s", '.section .rodata\n.byte 1\n.incbin "blob"\n.ascii "after"\n')
local function embedded(tool, before)
  return ("%s && clang -c blob.s -o blob.o && %s"):format(before or "cp in/k.co blob", tool)
end
local BUNDLE = "clang-offload-bundler -type=bc -targets=host-x86_64-unknown-linux-gnu,hipv4-" .. HSA
  .. "--gfx942 -input=/dev/null -input=in/k.co -output=blob"
local ENTRY = "[hipv4-" .. HSA .. "--gfx942]"
finds("data.o", embedded "cp blob.o @", "[data at N]")
finds("data.so", embedded "ld.lld -shared blob.o -o @", "[data at N]")
finds("bare.so", embedded "ld.lld -shared blob.o -o @ && llvm-strip --strip-sections @", "[data at N]")
finds("bundle.o", embedded("cp blob.o @", BUNDLE), "[data at N]" .. ENTRY)
finds("packed.o", embedded("cp blob.o @", BUNDLE .. " -compress"), "[data at N]" .. ENTRY)
finds("k.dll", "cp in/k.co blob && sed 's/.rodata/.rdata/' blob.s | "
  .. "llvm-mc -triple=x86_64-windows -filetype=obj -o pe.obj && lld-link /dll /noentry pe.obj /out:@", "[data at N]")
tap.is(verdict(write("row", "\0" .. GOOD .. BAD .. GOOD)),
  ("1; early-register-read row[data at 0x%x]"):format(1 + #GOOD),
  "each object ends where its tables say")
tap.has(verdict(write("short", "\0" .. BAD:sub(1, -9))), "2; short[data at 0x1]: offset",
  "one that is cut off is refused")
tap.is(verdict(folder.FENCELINE):match "[^:]*$", " holds no AMDGPU code", "a program that only knows the magic numbers")

-- Offload packages --------------------------------------------------------------------------------

finds("package", function(bytes)
  return packaging.package { { HSA, "gfx90a", folder.object("other.co", false, "gfx90a") }, { "", "", "" },
    { HSA, "gfx942", bytes } }
end, "[" .. HSA .. "--gfx942]")
tap.has(verdict(write("package3", patch(read "package", 4, "\3"))), "offload package version 3 is not known",
  "a later version")

-- kpack -------------------------------------------------------------------------------------------

for name, compress in pairs { ["plain.kpack"] = false, ["zstd.kpack"] = zstd } do
  finds(name, function(bytes)
    return packaging.kpack({ { "lib/liba.so#0", "gfx942", GOOD }, { "lib/libb.so#0", "gfx942", bytes } },
      compress or nil)
  end, "(lib/libb.so#0)[gfx942]")
  tap.has(verdict(write("cut", read(name):sub(1, -5))), "table of contents is damaged or cut off", name .. ", cut off")
end
tap.has(verdict(write("new.kpack", patch(read "plain.kpack", 4, "\2"))), "kpack version 2 is not known",
  "a later version")
tap.has(verdict(write("odd.kpack", (read "plain.kpack":gsub("none", "zpaq")))), "compression scheme that is not known",
  "another scheme")
local function split_library(name)
  write("marker", packaging.kpack_marker("lib/" .. name, "../.kpack/k_@GFXARCH@.kpack"))
  sh("echo 'int x;' | clang -xc -c - -o %s && llvm-objcopy --add-section .rocm_kpack_ref=marker %s", name, name)
  return name
end
tap.is(verdict(split_library "liba.so" .. " zstd.kpack"), "0", "a library is checked with its kpack archive")
tap.is(verdict("liba.so good.co"), "2; unreadable-code liba.so", "and not without")
tap.has(folder.check("liba.so").out, "check ../.kpack/k_@GFXARCH@.kpack with it", "the message says where that is")
tap.is(verdict(split_library "libc.so" .. " zstd.kpack"), "2; unreadable-code libc.so", "nor with another library's")

-- Debian's rocRAND, as dpkg-deb packs it ----------------------------------------------------------

local ROCRAND = "/usr/lib/x86_64-linux-gnu/librocrand.so.1"
tap.needs(ROCRAND)
sh("rm -rf in && mkdir -p -m 755 in/DEBIAN && cp control in/DEBIAN && cp -L %s in", ROCRAND)
sh("dpkg-deb -Zzstd -z1 -b in rocrand.deb")
local packed, loose = select(2, verdict "rocrand.deb").summary, select(2, verdict(ROCRAND)).summary
tap.ok(packed.instructions > 0 and packed.instructions == loose.instructions and packed.errors == loose.errors,
  "a real library gives the same from its package", packed.instructions .. " and " .. loose.instructions)

-- CUDA --------------------------------------------------------------------------------------------

local function ptx(ordering)
  return ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k()\n{\n"
    .. ("ld.%s.gpu.u32 %%r1, [%%rd1];\nret;\n}\n"):format(ordering)
end
for name, entry in pairs {
  plain = function(text) return { kind = 1, bytes = text } end,
  zstd = function(text) return { kind = 1, bytes = zstd(text .. "\0"), flags = 0x8011, unpacked = #text + 1 } end,
} do
  tap.is(verdict(write("k.fatbin", packaging.fatbin { entry(ptx "release") })),
    "1; invalid-qualifiers k.fatbin[nvptx64--sm_90]", name .. " PTX in a fat binary")
  tap.is(verdict(write("k.fatbin", packaging.fatbin { entry(ptx "acquire") })), "0", "and its sound twin")
end

if tap.run("command -v nvcc").status ~= 0 then
  tap.skip("what nvcc writes", "nvcc is not installed")
  return tap.done()
end
write("k.cu", "__global__ void k(int *p) { atomicAdd(p, 1); __threadfence(); }\nint main() { k<<<1, 1>>>(0); }\n")
local function from_nvcc(flags)
  sh("nvcc %s k.cu -o cuda", flags)
  local said, report = verdict "cuda"
  return ("%s; %d"):format(said, report.summary.functions)
end
tap.is(from_nvcc "-arch=sm_90", "0; 1", "nvcc's program, whose linked cubin is empty")
tap.is(from_nvcc "-arch=sm_90 -c -Xfatbin -compress-mode=speed", "0; 1", "its object, compressed with LZ4")
tap.is(from_nvcc "-arch=sm_90 -rdc=true":match "^%d", "0", "its relocatable code")
tap.is(from_nvcc "-gencode arch=compute_90,code=sm_90 -c", "2; unreadable-code cuda[nvptx64--sm_90]; 0",
  "a fat binary with no PTX is unchecked")
sh("mkdir kept && nvcc -arch=sm_90 -c --keep --keep-dir kept k.cu -o kept/k.o")
tap.is(verdict "kept", "0", "a cubin beside its PTX is passed over")
sh("mkdir alone && cp kept/*.cubin good.co alone")
tap.is(verdict "alone", "2; unreadable-code alone/k.sm_90.cubin", "but not one alone")
tap.is(verdict "--target gfx942 alone", "0", "unless --target leaves it out")
tap.done()
