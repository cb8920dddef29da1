-- `fenceline check` on each kind of input, on text as people save it, and on what it must refuse.
local checking = require "checking"
local tap = require "tap"

local ROCRAND = "/usr/lib/x86_64-linux-gnu/librocrand.so.1"
tap.needs("clang-22", "llvm-objdump-22", "ld.lld-22", ROCRAND)

local FAULT = "error:writeback-not-awaited"
local function must(command)
  local result = tap.run(command)
  assert(result.status == 0, result.err)
  return result.out
end
local function compile(name, options, source)
  must(("clang-22 -nogpulib %s %s -o %s"):format(options, source or "tests/fixtures/publish.c", tap.scratch(name)))
  return tap.scratch(name)
end
local function check(...) return tap.run { tap.FENCELINE, "check", ... } end

-- clang 22 miscompiles publish.c for gfx942 when it optimises.
local GFX942 = "--target=amdgcn-amd-amdhsa -mcpu=gfx942"
local assembly, object = compile("publish.s", GFX942 .. " -O2 -S"), compile("publish.o", GFX942 .. " -O2 -g -c")
local verdict, from_text = checking.verdict(assembly)
tap.is(verdict .. from_text.status, FAULT .. 1, "the miscompile, from assembly")
tap.has(must { "sed", "-n", ("%dp"):format(from_text.json.findings[1].line), assembly }, "flat_store_dword",
  "at the store's line")
tap.is(checking.verdict(compile("right.s", GFX942 .. " -O0 -S")), "", "its twin at -O0 is silent")
local _, from_object = checking.verdict(object)
local finding = from_object.json.findings[1]
tap.is(finding.instruction, from_text.json.findings[1].instruction, "from the object, with the same instruction")
tap.has(must { "llvm-objdump-22", "-d", object }:match(("[^\n]*// %012X"):format(finding.address)), finding.instruction,
  "at its address")
tap.has(check(object).out, "publish.c:4\n", "with the source line")

local hip = tap.write(tap.scratch("publish.hip"), "__attribute__((device)) int kept;\n__attribute__((device, used)) "
  .. tap.read("tests/fixtures/publish.c"))
local HIP = "-x hip -nogpuinc -O2 --offload-arch=gfx942 --offload-arch=gfx1030"
local bundle = compile("publish.hipfb", HIP .. " --offload-device-only --offload-compress -c", hip)
tap.is(tap.read(bundle):sub(1, 4) .. checking.verdict(bundle), "CCOB" .. FAULT, "as HIP, from a compressed bundle")
tap.has(check(bundle).out, "in publish(int*, int*, int*)", "with the name demangled")
tap.is(checking.verdict("--target", "gfx1030", bundle), "", "--target selects in a bundle")
tap.has(check("--target", "gfx900", bundle).err, "--target selects none", "or says that it selects nothing")
local host = compile("host.o", HIP .. " -c", hip)
must { "ar", "rc", tap.scratch("lib.a"), host }
tap.is(checking.verdict(tap.scratch("lib.a")), FAULT, "from a host object in an archive")
tap.is(checking.verdict(compile("bitcode.o", HIP .. " -fgpu-rdc -c", hip)),
  "unchecked:not-compiled unchecked:not-compiled",
  "bitcode is unchecked")
must { "ld.lld-22", "-shared", "--strip-all", compile("hidden.o", GFX942 .. " -O2 -fvisibility=hidden -c"), "-o",
  tap.scratch("stripped.so") }
tap.is(checking.verdict(tap.scratch("stripped.so")), FAULT, "from a stripped file")
for _, options in ipairs { "-d", "-d --symbolize-operands", "-dr -l -S" } do
  local listing = tap.write(tap.scratch("listing"), must(("llvm-objdump-22 %s %s"):format(options, object)))
  tap.is(checking.verdict("--target", "gfx942", listing), FAULT, "from llvm-objdump " .. options)
end
tap.has(check(tap.scratch("listing")).err, "does not name its processor", "a listing needs --target")
tap.is(tap.run(("%s check - <%s"):format(tap.FENCELINE, object)).status, 1, "from standard input")

local clean = tap.read(assembly)
for name, text in pairs {
  CRLF = clean:gsub("\n", "\r\n"), ["a byte-order mark"] = "\239\187\191" .. clean,
  ["// comments"] = clean:gsub(";", "//"),
  ["upper case"] = clean:gsub("\n\t([%l][^\n;]*)", function(line) return "\n\t" .. line:upper() end),
  spaces = clean:gsub("\t", "  "), ["no final newline"] = clean:gsub("\n$", ""),
} do
  tap.is(checking.verdict(tap.write(tap.scratch("saved.s"), text)), FAULT, "text with " .. name)
end
tap.is(checking.verdict("--target", "gfx942",
  tap.write(tap.scratch("bare.s"), "buffer_wbl2 sc1\nflat_atomic_add v[0:1], v2\n")),
  FAULT, "a few lines with no label")

local function refused(name, text, message)
  local path = tap.write(tap.scratch("refused"), text)
  local result = check(path, assembly)
  tap.ok(result.err:find(path, 1, true) and result.err:find(message) and result.out:find("writeback%-not%-awaited")
    and check(path).status == 2, name .. " is refused, and the next input is still checked", result.err)
end
refused("an unknown processor in text", clean:gsub("gfx942", "gfx999"), "unknown processor gfx999")
refused("a retired processor", clean:gsub("gfx942", "gfx940"), "does not document gfx940; %-%-edition llvm%-19 does")
refused("text that is cut off", clean:sub(1, clean:find("\tbuffer_wbl2") - 1), "ends inside publish")
refused("text with CR line ends", clean:gsub("\n", "\r"), "end in CR alone")
refused("UTF-16", "\255\254" .. clean:gsub(".", "%0\0"), "UTF%-16")
refused("C source", "int main(void) { return 0; }\n", "neither AMDGPU assembly")
refused("an empty file", "", ".")
local bytes = tap.read(object)
refused("an unknown processor in an object", bytes:sub(1, 48) .. "\254" .. bytes:sub(50), "unknown processor .*0xfe")
refused("an object that is cut off", bytes:sub(1, #bytes // 2), "offset")

local unknown = checking.source("gfx942", checking.func("a", "v_frob v0 | s_endpgm") .. checking.func("b", "s_endpgm"))
local result = select(2, checking.verdict(unknown))
tap.ok(result.json.summary.unchecked == 1 and result.json.findings[1]["function"] == "a" and result.status == 2,
  "an unknown instruction leaves its own function unchecked")
local undecodable = checking.assemble("gfx942",
  checking.source("gfx942", checking.func("a", ".long 0xffffffff | s_endpgm")))
tap.is(checking.verdict(undecodable), "unchecked:unreadable-code", "in a binary too")

local symbolic = checking.func("f", ".set sc0, 4 | global_load_dword v[sc0], v[2:3], off | s_endpgm")
tap.is(checking.verdict(checking.source("gfx900", symbolic)), "", "a symbol is no cache bit")
local unsized = ".globl a, b\na:\ns_endpgm\nbuffer_wbl2 sc1\nb:\nflat_atomic_add v[0:1], v2\ns_endpgm\n"
tap.has(check(checking.assemble("gfx942", checking.source("gfx942", unsized))).err,
  "a runs into the next global symbol",
  "an object whose function runs into the next is no pass")
must { "ar", "rc", tap.scratch("lto.a"), compile("lto.o", GFX942 .. " -flto -c") }
tap.is(checking.verdict(tap.scratch("lto.a")), "unchecked:not-compiled", "AMDGPU bitcode in an archive is unchecked")
tap.ok(check(object, "-o", object).status == 2 and tap.read(object) == bytes, "-o never replaces an input")

local folder = tap.scratch("folder")
must(("mkdir -p %s/sub && cp %s README.md tests/fixtures/publish.c %s && cp %s '%s/sub/odd #\"\t.s'")
  :format(folder, object, folder, assembly, folder))
tap.is(checking.verdict(folder), FAULT .. " " .. FAULT, "in a directory, other files are passed over")
tap.write(tap.scratch("report.tap"), check("--format", "tap", folder, tap.scratch("right.s")).out)
tap.has(tap.run { "prove", "--exec", "cat", tap.scratch("report.tap") }.out, "Tests: 3 Failed: 2",
  "TAP has a test for each function")
tap.has(check(folder).out, "2 times in all", "text groups the repeats")

local _, rocrand = checking.verdict(ROCRAND)
local summary = rocrand.json.summary
tap.ok(summary.code_objects == 7 and summary.instructions > 300000 and #rocrand.json.findings == summary.notes
  and rocrand.status == 0,
  "rocRAND: all is checked and nothing is wrong", rocrand.out)
tap.is(check("--advice", "--format", "json", "-j", "1", ROCRAND).out,
  check("--advice", "--format", "json", "-j", "5", ROCRAND).out,
  "the report is the same for any -j")
tap.done()
