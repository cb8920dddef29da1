-- Small, sound inputs of each kind, made by the real tools: seeds for the fuzzers and for the tests of damage.
-- Each function gives a list of { name, bytes, target }. `target` is set where the bytes do not name it.
local cjson = require "cjson"
local lfs = require "lfs"
local lists = require "support.lists"
local packaging = require "packaging"
local tap = require "tap"

local samples = {}

local TARGETS = { "gfx700", "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250" }
local FIXTURES = tap.quote(tap.absolute("tests/fixtures"))
local FENCELINE = tap.quote(tap.absolute(tap.FENCELINE))

-- What a shell line prints, run in the scratch folder with LLVM 22 first on the path.
local function sh(line, ...)
  local result = tap.run(("cd %s && PATH=/usr/lib/llvm-22/bin:$PATH && %s"):format(tap.scratch(), line:format(...)))
  assert(result.status == 0, line .. "\n" .. result.err)
  return result.out
end

local function keep(name, bytes)
  tap.write(tap.scratch(name), bytes)
  return name
end

local function sample(name, bytes, target)
  keep(name, bytes)
  return { name = name, bytes = bytes, target = target }
end

local function clang(target, flags, fixture)
  return sh("clang --target=amdgcn-amd-amdhsa -mcpu=%s -nogpulib -w -O2 %s %s/%s -o -", target, flags, FIXTURES,
    fixture)
end

local function assemble(target, text)
  return sh("llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=%s -filetype=obj %s", target, keep("in.s", text))
end

-- One listing for each function of a fixture that the target can compile.
local function each_function(target, fixture, flags, found)
  local source = tap.read("tests/fixtures/" .. fixture)
  for name in source:gmatch "\ndefine [^@]*@([%w_]+)" do
    local text = sh("llvm-extract --recursive -func=%s %s/%s -o - | llc %s -mtriple=amdgcn-amd-amdhsa -mcpu=%s %s",
      name, FIXTURES, fixture, flags, target, "-asm-verbose=0 || true")
    found[#found + 1] = text ~= "" and pcall(assemble, target, text) and { name = name, text = text } or nil
  end
end

local function compiled(target)
  local found = { { name = "publish", text = clang(target, "-S", "publish.c") } }
  each_function(target, "decoder.ll", target == "gfx900" and "-amdgpu-s-branch-bits=4" or "", found)
  local pipelines = tap.read "tests/fixtures/lds/pipelines.cl"
  for kernel, name in pipelines:gmatch "\n(KERNEL%(%d+%) ([%w_]+).-\n})" do
    local source = keep("in.cl", pipelines:match "^(.-)\nKERNEL" .. "\n" .. kernel)
    local text = sh("clang --target=amdgcn-amd-amdhsa -mcpu=%s -nogpulib -cl-no-stdinc -w -O2 -DFAULT=1 %s %s", target,
      source, "-fno-verbose-asm -S -o - || true")
    found[#found + 1] = text ~= "" and { name = name, text = text } or nil
  end
  return found
end

local function rule_examples()
  local rows = require("load.tables").load("tables", require("support.problems").new())["rule-examples"]
  return lists.map(lists.filter(rows, function(row) return row.judge == "check" end), function(row, index)
    return sample(("example%d.s"):format(index), table.concat(require("pages.rules").lines(row.bad), "\n"), row.target)
  end)
end

-- What only people write.
local BY_HAND = [[
.set base, (1 << 2) + ~0 * -3 % 2 /* a
comment */
count = base & 1 | 2
.pushsection .rodata
.long 1
.popsection
.globl f
f: global_load_dword v[base:base+1], [v2, v3], off offset:base*4 glc // why
1: s_waitcnt vmcnt_sat(count) & lgkmcnt(0)
v_add_f32 v1, -|v[base]|, neg(1.5)
s_cbranch_scc0 1b
s_branch 2f
.fill 2, 4, 0
2: s_endpgm
]]

function samples.assembly(targets)
  local found = lists.append(rule_examples(), { sample("by_hand.s", BY_HAND, "gfx900") })
  for _, target in ipairs(targets or TARGETS) do
    for index, made in ipairs(compiled(target)) do
      local stem = target .. "-" .. made.name
      found[#found + 1] = sample(stem .. ".s", made.text)
      if index % 4 == 1 and target ~= "gfx700" then -- llvm-objdump starts at gfx8
        found[#found + 1] = sample(stem .. ".lst", sh("llvm-objdump -d %s %s",
          index % 8 == 1 and "--symbolize-operands" or "", keep("in.o", assemble(target, made.text))), target)
      end
    end
  end
  return found
end

function samples.decoder(targets)
  local found = {}
  for _, target in ipairs(targets or TARGETS) do
    for _, made in ipairs(compiled(target)) do
      local text = sh("llvm-objcopy --dump-section .text=- %s /dev/null", keep("in.o", assemble(target, made.text)))
      found[#found + 1] = sample(("%s-%s.bin"):format(target, made.name), text:gsub("\0\0[\x80\x9f]\xbf", ""), target)
    end
  end
  return found
end

function samples.bundles()
  local found = {}
  local function add(name, bytes) found[#found + 1] = sample(name, bytes) end
  local function made(name, line, ...)
    sh(line .. " " .. name, ...)
    add(name, tap.read(tap.scratch(name)))
  end
  add("debug.o", clang("gfx942", "-c -g", "publish.c"))
  add("calls.o", clang("gfx1030", "-c -ffunction-sections", "containers/calls.ll"))
  add("lds.o", clang("gfx1200", "-c -cl-no-stdinc -DFAULT=1", "lds/pipelines.cl"))
  add("by_hand.o", assemble("gfx900", tap.read "tests/fixtures/containers/by_hand.s"))
  keep("kernel.ll", "define amdgpu_kernel void @k() { fence seq_cst ret void }")
  keep("shader.ll", "define amdgpu_cs void @s() { ret void }\n!amdgpu.pal.metadata.msgpack = !{!0}\n"
    .. [[!0 = !{!"\81\AEamdpal.version\92\03\00"}]])
  made("mesa.o", "llc -filetype=obj -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx900 kernel.ll -o")
  made("pal.o", "llc -filetype=obj -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 shader.ll -o")
  made("kernel.o", "llc -filetype=obj -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 kernel.ll -o")
  made("linked.co", "ld.lld -shared debug.o kernel.o -o")
  made("bare.co", "ld.lld -shared --hash-style=gnu kernel.o -o gnu.co && llvm-objcopy --strip-sections gnu.co")
  made("zipped.o", "llvm-objcopy --compress-debug-sections=zlib debug.o")
  local bundler = "clang-offload-bundler -targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx942"
  made("plain.hipfb", "%s -type=bc -input=/dev/null -input=debug.o -output", bundler)
  made("packed.hipfb", "%s -type=bc -compress -input=/dev/null -input=debug.o -output", bundler)
  keep("publish.s", clang("gfx942", "-S -fno-verbose-asm", "publish.c"))
  made("bundle.s", "%s -type=s -input=/dev/null -input=publish.s -output", bundler)
  made("package", "llvm-offload-binary --image=file=kernel.o,triple=amdgcn-amd-amdhsa,arch=gfx942 -o")
  made("host.o", "echo 'int x;' | clang -xc -c - -o cpu.o && llvm-objcopy %s %s cpu.o",
    "--add-section .hip_fatbin=plain.hipfb", "--add-section .llvm.offloading=package")
  sh("cp packed.hipfb a_member_with_a_long_name && rm -f gnu.a bsd.a")
  for _, format in ipairs { "gnu", "bsd" } do
    sh("llvm-ar --format=%s rc %s.a kernel.o a_member_with_a_long_name", format, format)
    add(format .. ".a", tap.read(tap.scratch(format .. ".a")))
  end
  return found
end

-- Not for the tests of damage: several of these formats cannot tell that they were cut off.
function samples.packages()
  local object = clang("gfx942", "-c", "publish.c")
  local function zstd(bytes) return sh("zstd -qc --no-check %s", keep("raw", bytes)) end
  local entries = { { "a#0", "gfx942", object }, { "b#1", "gfx942", object } }
  local ptx = ".version 8.0\n.target sm_90\n.visible .entry k()\n{\nfence.sc.gpu;\nret;\n}\n"
  local cubin = object:sub(1, 18) .. "\190" .. object:sub(20)
  keep("k.o", object)
  keep("marker", packaging.kpack_marker("a", "k.kpack"))
  local found = {
    sample("plain.kpack", packaging.kpack(entries)), sample("zstd.kpack", packaging.kpack(entries, zstd)),
    sample("package", packaging.package { { "amdgcn-amd-amdhsa", "gfx942", object }, { "nvptx64", "sm_90", ptx } }),
    sample("cubin.fatbin", packaging.fatbin { { kind = 2, bytes = cubin } }),
    sample("ptx.fatbin", packaging.fatbin { { kind = 1, bytes = ptx },
      { kind = 1, bytes = zstd(ptx), flags = 0x8000, unpacked = #ptx },
      { kind = 1, bytes = "\xf0" .. string.char(#ptx - 15) .. ptx, flags = 0x2000, unpacked = #ptx } }),
    sample("marked.o", sh("echo 'int x;' | clang -xc -c - -o cpu.o && llvm-objcopy %s cpu.o -",
      "--add-section .rocm_kpack_ref=marker --add-section .nv_fatbin=ptx.fatbin --add-section .blob=k.o")),
    sample("data", sh("printf '\\0'; cat k.o package ptx.fatbin")),
  }
  for name, line in pairs {
    ["k.gz"] = "gzip -c k.o", ["k.tar"] = "tar -c -b 1 k.o", ["k.tar.zst"] = "tar c k.o | zstd -q --no-check",
    ["k.tar.xz"] = "tar c k.o | xz -0 -C none", ["k.zip"] = "bsdtar -c -b 1 -f - --format zip k.o",
  } do
    found[#found + 1] = sample(name, sh("%s", line))
  end
  return found
end

local VIRTUAL_PROBES = { "load_acquire_*_global", "fence_seq_cst_*", "cmpxchg_acq_rel_work*" }

local function compiled_probes(target, flags)
  return lists.map(VIRTUAL_PROBES, function(pattern, index)
    return sample(target .. "-" .. index,
      sh("%s probes --target %s --probe '%s' | llc %s", FENCELINE, target, pattern, flags))
  end)
end

local LOOP = [[
define void @f(ptr addrspace(1) %p) {
entry: br label %again
again: %x = load atomic i32, ptr addrspace(1) %p acquire, align 4
  switch i32 %x, label %done [i32 0, label %again i32 7, label %entry2]
entry2: fence seq_cst br label %done
done: ret void }]]

function samples.metadata()
  return lists.map(samples.assembly { "gfx942" }, function(whole)
    local yaml = whole.bytes:match "%.amdgpu_metadata\n(.-)%.end_amdgpu_metadata"
    return yaml and sample(whole.name .. ".yaml", yaml)
  end)
end

function samples.ptx()
  local flags = "-mtriple=nvptx64 -mcpu=sm_90"
  return lists.append(compiled_probes("sm_90", flags), {
    sample("nvcc.ptx", tap.read "tests/fixtures/nvcc-13-seq-cst.ptx"),
    sample("loop.ptx", sh("llc %s <%s", flags, keep("loop.ll", LOOP))),
  })
end

function samples.spirv()
  local flags = "-mtriple=spirv64 -filetype=obj"
  return lists.append(compiled_probes("spirv64", flags),
    { sample("loop.spv", sh("llc %s <%s", flags, keep("loop.ll", LOOP))) })
end

function samples.manifest()
  return lists.map({
    "--target gfx942 --probe 'fence_release_*'", "--target sm_90 --probe 'store_release_system_*'",
    "--target gfx1200 --suite barriers --language llvm-ir", "--target nvptx64 --suite address-spaces --language cuda",
  }, function(options, index)
    return sample(("manifest%d.json"):format(index),
      sh("rm -rf probes && %s probes --out probes %s >/dev/null && tr -d ' \\n' <probes/manifest.json", FENCELINE,
        options))
  end)
end

local FOLDERS = {
  "--target gfx942 --mode notgsplit --probe 'cmpxchg_acq_rel_acquire_system_global_*bare_function_O2'",
  "--target sm_90 --probe 'store_release_system_global*'",
  "--target gfx900 --suite address-spaces --language opencl-2.0 --probe '*local*'",
  "--target nvptx64 --suite address-spaces --language cuda --probe '*local*'",
  "--target gfx942 --mode notgsplit --suite barriers --probe 'barrier_both_write_read_*_function_O2'",
  "--target gfx942 --mode notgsplit --suite barriers --probe 'eliminate_write_read_same_*'",
}

-- The first file of each language and product in those folders, with only its first probes listed.
function samples.outputs()
  local found = {}
  for _, options in ipairs(FOLDERS) do
    local seen = {}
    sh("rm -rf probes && %s probes --out probes %s", FENCELINE, options)
    sh("for kind in clang mlir-opt; do sh probes/compile-$kind.sh || true; done")
    for _, file in ipairs(cjson.decode(tap.read(tap.scratch("probes/manifest.json"))).files) do
      local kind, path = file.language .. file.product, tap.scratch("probes/" .. file.output)
      if not seen[kind] and lfs.attributes(path) then
        seen[kind], file.probes = true, { table.unpack(file.probes, 1, math.min(#file.probes, 8)) }
        found[#found + 1] = sample(#found .. file.output,
          cjson.encode { files = { file } } .. "\n" .. tap.read(path))
      end
    end
  end
  return found
end

function samples.baseline()
  keep("faults.s", clang("gfx942", "-S -cl-no-stdinc -DFAULT=1", "lds/pipelines.cl"))
  local plain = sh("rm -f known.csv && %s check --advice faults.s --write-baseline known.csv >/dev/null; cat known.csv",
    FENCELINE)
  local saved = "\239\187\191" .. plain:gsub(",", ";"):gsub("\n", ';"a ""note""\nof ours"\r\n')
  return { sample("plain.csv", plain), sample("saved.csv", saved) }
end

return samples
