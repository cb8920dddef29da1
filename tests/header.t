-- The installed header of neutral macros, compiled in each language for each target.
local lists = require "support.lists"
local tap = require "tap"

tap.needs("clang-14", "clang-22")

local PREFIX = tap.scratch("a prefix")
local installed = tap.run { "./build.sh", "install", PREFIX }
tap.ok(installed.status == 0 and tap.run { PREFIX .. "/bin/fenceline", "--version" }.status == 0, "install works",
  installed.err)

local loaded = require("load.tables").load("tables", require("support.problems").new())
local SPACES = { "GLOBAL", "LOCAL", "CONSTANT", "PRIVATE", "GENERIC" }

-- Not from the tables: the numbers of SPACES, and then of an unqualified pointer.
local SPIR = "1 3 2 0 4 4"
local NUMBERS = { amdgcn = "1 3 4 5 0 0", nvptx64 = "1 3 4 0 0 0", spir64 = SPIR, spirv64 = SPIR, spirv32 = SPIR }

local function expected(language, architecture)
  local numbers = lists.words(NUMBERS[architecture])
  if language == "opencl-1.2" then numbers[5], numbers[6] = "-", numbers[4] end
  if language == "sycl" then numbers[3] = numbers[1] end
  if language == "c" or language == "c++" or language == "openmp" then numbers[6] = "0" end
  return table.concat(numbers, " ")
end

local function program(language)
  local start = language["function"] or ""
  local lines = { "#include <fenceline/address_spaces.h>", language.opening or "" }
  for _, space in ipairs(SPACES) do
    lines[#lines + 1] = ("#ifdef FENCELINE_$\n" .. start .. " int of_$(FENCELINE_$ int *p) {\n"
      .. "  int size_is_right[sizeof p * 8 == FENCELINE_$_BITS ? 1 : -1];\n"
      .. "  return FENCELINE_$_NUMBER;\n}\n#endif"):gsub("%$", space)
  end
  lines[#lines + 1] = start .. " int of_DEFAULT(int *p) { return FENCELINE_DEFAULT_NUMBER; }"
  lines[#lines + 1] = "extern FENCELINE_CONSTANT_VARIABLE int table[4];\n" .. start
    .. " int first(void) { return table[0]; }"
  return tap.write(tap.scratch("program"), table.concat(lines, "\n") .. "\n" .. (language.closing or "") .. "\n")
end

-- The number of each pointer in the IR, provided that the macro says the same.
local function numbers_in(ir)
  return table.concat(lists.map(lists.append(lists.with(SPACES), { "DEFAULT" }), function(space)
    local parameter, said = ir:match("@of_" .. space .. "%(([^%%]*).-ret i32 (%d+)")
    local number = parameter and (parameter:match("addrspace%((%d+)") or "0")
    return number == said and (number or "-") or ("%s, not %s,"):format(number, said)
  end), " ")
end

local function check(compiler, input, architecture)
  local flags = input.arguments:gsub("{triple}", architecture.triple)
    :gsub("%S*{processor}", function(word) return architecture.amdgpu and word:gsub("{processor}", "gfx900") or "" end)
  local result = tap.run(("%s %s -I %s -O2 -S -emit-llvm -o - - <%s"):format(
    compiler, flags, tap.quote(PREFIX .. "/include"), program(loaded.by_key.languages[input.language])))
  tap.is(result.status == 0 and numbers_in(result.out) or result.err,
    expected(input.language, architecture.architecture),
    ("%s: %s on %s"):format(compiler, input.language, architecture.architecture))
end

for _, input in ipairs(loaded["compiler-inputs"]) do
  local is_source = input.compiler == "clang" and input.language ~= "llvm-ir"
    and (#input.suites == 0 or lists.index_of(input.suites, "address-spaces"))
  for _, architecture in ipairs(is_source and loaded.architectures or {}) do
    if #input.architectures == 0 or lists.index_of(input.architectures, architecture.architecture) then
      check("clang-22", input, architecture)
      -- clang-14's own numbers are wrong for HIP and CUDA on spirv64.
      if architecture.architecture ~= "spirv64" then check("clang-14", input, architecture) end
    end
  end
end

local variables = tap.write(tap.scratch("variables.hip"), [[
#include <fenceline/address_spaces.h>
FENCELINE_GLOBAL_VARIABLE int in_global;
FENCELINE_LOCAL_VARIABLE int in_local;
__attribute__((global)) void copy(FENCELINE_GLOBAL int *out) { *out = in_local + in_global; }
]])
local function hip(side)
  return tap.run { "clang-22", side, "--offload-arch=gfx942", "-nogpulib", "-nogpuinc", "-I", PREFIX .. "/include",
    "-S", "-emit-llvm",
    "-include", tap.write(tap.scratch("runtime.h"), "extern \"C\" int hipLaunchKernel(...);\n"),
    side == "--cuda-host-only" and "-fsyntax-only" or "-O0", "-o", "-", variables }
end
local device = hip("--cuda-device-only").out
tap.ok(device:find("@in_global = [^\n]*addrspace%(1%)") and device:find("@in_local = [^\n]*addrspace%(3%)"),
  "HIP's variables land in their spaces", device)
tap.is(hip("--cuda-host-only").status, 0, "and the host's side of the same file compiles")

local host = tap.write(tap.scratch("host.c"), [[
#include <fenceline/address_spaces.h>
#if defined(FENCELINE_LOCAL_NUMBER) || defined(FENCELINE_REGION)
#error a host has no numbers
#endif
int *same(FENCELINE_LOCAL int *p) { return p; }
]])
for _, compiler in ipairs { "gcc", "clang-22" } do
  local result = tap.run { compiler, "-std=c11", "-pedantic", "-Wall", "-Wundef", "-Werror", "-fsyntax-only", "-I",
    PREFIX .. "/include", host }
  tap.ok(result.status == 0, "on a host the qualifiers are empty: " .. compiler, result.err)
end
tap.done()
