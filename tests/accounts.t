-- Exit 0 means that every file and every target is accounted for.
local folder = require "folder"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("clang-22", "llvm-mc-22", "llc-22")

local sh, read, write, verdict = folder.sh, folder.read, folder.write, folder.verdict
local GOOD = folder.object("good.co", false)
local OTHER = folder.object("other.co", true, "gfx90a")
local POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:" .. ("0"):rep(64) .. "\nsize 1\n"

-- The verdict on a folder with a sound object and one more file, and what was passed over.
local function beside(name, bytes, options)
  sh("rm -rf d && mkdir d && cp good.co d")
  write("d/" .. name, bytes)
  local said, report = verdict((options or "") .. " d")
  assert(#report.passed_over == report.summary.passed_over)
  return table.concat(lists.append({ said }, lists.map(report.passed_over, function(entry)
    return ("passed over %s: %s"):format(entry.file, entry.reason)
  end)), "; ")
end

local IS_POINTER = "is a Git LFS pointer, not the file itself: run git lfs pull"
for _, name in ipairs { "k.co", "K.HSACO", "libk.so.1.2", "k.whl", "k.tar.gz", "k.s" } do
  tap.is(beside(name, POINTER), ("2; d/%s: %s"):format(name, IS_POINTER), "a pointer in the place of " .. name)
end
tap.is(beside("logo.png", POINTER), "0; passed over d/logo.png: " .. IS_POINTER, "but not of a picture")
tap.is(verdict("good.co " .. write("named", POINTER)), "2; named: " .. IS_POINTER, "unless it is named")
tap.is(beside("k.co", ""), "2; d/k.co: is named like an AMDGPU code object, but is empty", "an empty object")
tap.is(beside("k.hsaco", "\0\1\2\3"), "2; d/k.hsaco: is named like an AMDGPU code object, but its format is not known",
  "an unknown format")
tap.is(beside("k.whl", "<html>Not Found</html>\n"), "2; d/k.whl: is named like an archive, but its format is not known",
  "a download that failed")
tap.has(beside("k.co.gz", sh "gzip </dev/null"), "2; d/k.co.gz: is named like an AMDGPU code object, but is empty",
  "an empty object, compressed")
sh("rm d/k.co.gz && ln -s nothing d/k.hsaco")
tap.is(verdict "d", "2; d/k.hsaco: is a link that leads nowhere", "a link to a missing object")
tap.is(beside("k.zip", "PK\5\6" .. ("\0"):rep(18)), "0; passed over d/k.zip: holds no AMDGPU code", "an empty archive")
tap.is(beside("__init__.py", ""), "0; passed over d/__init__.py: is empty", "another empty file")
tap.is(beside("libk.so", "INPUT(libk.so.1)\n"), "0; passed over d/libk.so: is text, but no GPU code", "a linker script")
tap.has(folder.check("d").out, "0 errors, 0 warnings, 0 unchecked; 1 file passed over\n", "the summary counts it")
tap.is(beside("words.tar", sh("tar c d/libk.so")), "0; passed over d/words.tar(d/libk.so): is text, but no GPU code",
  "the members of an archive are listed")

-- Targets.
local NEWER = GOOD:sub(1, 48) .. "\xfe" .. GOOD:sub(50)
tap.has(beside("k.co", NEWER), "2; d/k.co: unknown processor", "a processor that the tables lack")
local UNSELECTED = "0; passed over d/k.co: has no code for the chosen targets"
tap.is(beside("k.co", NEWER, "--target gfx942"), UNSELECTED, "is none that --target names")
tap.is(beside("k.co", OTHER, "--target gfx942"), UNSELECTED, "--target selects among the files of a folder")
local function as_v2(bytes) return bytes:sub(1, 8) .. "\0" .. bytes:sub(10) end
tap.is(beside("k.co", as_v2(OTHER), "--target gfx942"), UNSELECTED, "even those that cannot be read")
tap.has(beside("k.co", as_v2(GOOD), "--target gfx942"), "2; d/k.co: offset 0x8: code object v2", "unless it names them")
tap.has(beside("k.ptx", ".version 6.0\n.target sm_999\n"), "2; d/k.ptx:2: unknown processor sm_999",
  "PTX that is not read")
tap.is(verdict "--target gfx942 good.co other.co",
  "2; other.co: --target selects none of the code, which is for processors such as gfx90a",
    "a named file is not left out")
tap.is(verdict "--target gfx942,gfx1100 good.co", "2; --target gfx1100: no input has code for it", "nor a named target")
tap.is(verdict "--target all good.co", "0", "but all names none")
tap.is(verdict "--target 'gfx942:xnack+;gfx90a; ' good.co other.co", "1; early-register-read other.co", "CMake's list")
tap.has(folder.check("--target nvptx64 good.co").err, "--target takes processors here", "an architecture")

-- Paths that lead to no code.
sh("mkdir prose twin && echo words >prose/README && tar cf prose.tar prose && ln -s ../good.co twin")
tap.is(verdict "good.co prose", "2; prose: holds no AMDGPU code", "a folder of prose")
tap.is(verdict "good.co prose.tar", "2; prose.tar: holds no AMDGPU code", "an archive of it")
tap.is(verdict "good.co twin good.co", "0", "a second way to the same code")

-- A compiler's stages.
write("k.c", "void f(int *p) { *p = 1; }\n")
sh("mkdir temps && cd temps && clang --target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O2 -c -save-temps ../k.c")
tap.is(verdict "temps", "0", "bitcode beside its code")
tap.is(beside("k.bc", read "temps/k.bc"), "2; not-compiled d/k.bc", "bitcode beside other code")
sh("mkdir hip && cd hip && clang --offload-arch=gfx1030 -nogpulib -nogpuinc -O2 -c -save-temps %s",
  tap.quote(tap.absolute "tests/fixtures/containers/kernels.hip"))
tap.is(verdict "--skip races hip", "0", "HIP's temporary files")

-- The report is no input, and no input becomes the report.
beside("k.s", folder.kernel(true))
sh("tar cf d/k.tar d/k.s && ln d/k.s linked && cp good.co piped && echo .set a, 1 >d/k.inc")
for _, case in ipairs { { "check", "d/k.s" }, { "check", "d/k.tar" }, { "check", "linked" }, { "explain", "d/k.s" },
  { "check --target gfx90a other.co", "d/good.co" }, { "check", "d/k.inc" }, { "check - <piped", "piped" } } do
  local before = read(case[2])
  local result = folder.run("%s %s -o %s d", folder.FENCELINE, case[1], case[2])
  tap.ok(result.status == 2 and result.err:find("an input too") and read(case[2]) == before,
    ("%s -o %s leaves it"):format(case[1], case[2]), result.err)
end
for _, format in ipairs { "text", "tap", "json", "sarif", "junit", "html" } do
  local line = ("--format %s -o d/report d"):format(format)
  local first, second = folder.check(line), folder.check(line)
  tap.is(first.status .. second.status .. second.err, "11", format .. ": the last run's report is replaced")
end

-- The first file is mapped, and waits for its turn while the pipe holds up the run.
for _, size in ipairs { 0, #GOOD - 8 } do
  local result = folder.run("rm -f pipe; cp good.co shrinks.co; mkfifo pipe; "
    .. "{ exec 3>pipe; truncate -s %d shrinks.co; cat good.co >&3; } & %s check -j 1 shrinks.co pipe", size,
    folder.FENCELINE)
  tap.is(result.status .. " " .. result.err:match "[^\n]*\n$",
    "2 fenceline: shrinks.co: was cut short, or its disk failed, while it was being read\n",
    ("a file that is cut to %d bytes while it is mapped"):format(size))
end
tap.done()
