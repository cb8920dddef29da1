-- The address-spaces suite on real compilers, and on wrappers that each get one thing wrong.
local findings = require "findings"
local lists = require "support.lists"
local tap = require "tap"
local wrappers = require "wrappers"

tap.needs("clang-14", "clang-22", "llc-22")

local TARGETS = "gfx900,nvptx64,spir64,spirv64,spirv32"

local function command(compiler, targets, ...)
  return "conform", "--suite", "address-spaces", "--compiler", compiler, "--target", targets, ...
end

local function conform(...)
  return tap.fenceline_json(command(...))
end

local function finding_of(report, target, symbol)
  return lists.find(report.findings, function(it) return it.target == target and it["function"] == symbol end) or {}
end

-- Which languages had probes that passed, on each target.
local function coverage(compiler)
  local out = tap.run { tap.FENCELINE, command(compiler, TARGETS, "--probe", "size_unq*", "--format", "tap") }.out
  local seen = {}
  for target, language in out:gmatch("\nok %d+ %- (%S+) size_unqualified_in_([%w_]+)%f[\n]") do
    seen[#seen + 1] = target .. ":" .. language
  end
  return table.concat(seen, " ")
end

local function languages(target, extra)
  return (("opencl_2_0 opencl_1_2 %s sycl openmp cxx c"):format(extra):gsub("  ", " "):gsub("%S+", target .. ":%0"))
end

local EVERY_LANGUAGE = table.concat({
  languages("gfx900", "hip"), languages("nvptx64", "cuda"), languages("spir64", ""), languages("spirv64", "hip cuda"),
  languages("spirv32", ""),
}, " ")

local new = conform("clang-22", TARGETS)
tap.is(coverage("clang-22"), EVERY_LANGUAGE, "clang-22 is driven in every language")
tap.is(findings.keys(new.json, "error", findings.rule_and_symbol), "", "it breaks no documented rule")
tap.ok(new.status == 0 and new.json.summary.unsupported == 0, "and everything is checked", new.json.summary.unchecked)
tap.has(finding_of(new.json, "gfx900", "write_constant_attribute_in_cxx").message or "",
  "is accepted, and can then vanish; no document rules", "a store to opencl_constant in C++ draws a note")
tap.is(finding_of(new.json, "gfx900", "write_constant_opencl_in_opencl_2_0").rule, nil, "OpenCL rejects that store")
tap.is(finding_of(new.json, "gfx900", "write_constant_numbered_in_opencl_2_0").severity, "note",
  "but not one to address_space(4)")
local unruled = { tap.FENCELINE, command("clang-22", "gfx900", "--probe", "write_constant_attribute_in_cxx") }
local quiet, advised = tap.run(unruled), tap.run(lists.append(unruled, { "--advice" }))
tap.ok(quiet.status == 0 and advised.status == 0 and not quiet.out:find "no document rules"
  and advised.out:find "note: [^\n]*no document rules", "only --advice shows that, and neither run fails", advised.out)
tap.has(finding_of(new.json, "spir64", "number_constant_attribute_in_sycl").message or "",
  "is ignored, and gives address space 4 (generic)", "SYCL ignores opencl_constant")
local reproduced = tap.run(finding_of(new.json, "spir64", "number_constant_attribute_in_sycl").reproducer)
tap.has(reproduced.out, "@number_constant_attribute_in_sycl(ptr addrspace(4)", "the reproducer shows it")

local old = conform("clang-14", TARGETS)
tap.is(coverage("clang-14"), EVERY_LANGUAGE, "clang-14 is driven in every language")
tap.is(findings.keys(old.json, "unchecked", function(it) return it.rule .. " " .. it["function"]:match("_(.*)") end),
  "compiler-crash buffer_fat_pointer_in_llvm_ir", "and everything is checked but what its back end cannot select")
tap.is(findings.keys(old.json, "error", function(it)
  return ("%s %s%s"):format(it.rule, it.language, it.rule:find("^forbidden") and "" or " " .. it.target)
end), "forbidden-program-accepted sycl, wrong-null-pointer sycl gfx900, wrong-space-number cuda spirv64, "
  .. "wrong-space-number hip spirv64", "its faults are found, and nothing else")

local back_end = conform("llc-22", "gfx600,gfx700,gfx803,amdgcn")
tap.ok(back_end.status == 0 and back_end.json.summary.unsupported == 0 and back_end.json.summary.probes > 100,
  "llc-22 reaches each space with a permitted instruction on every family", back_end.out)

local ROWS = "tables/spaces/space%-[%a]+%.csv:%d+"
for _, case in ipairs {
  { "a number", { output = "s/addrspace\\(3\\)/addrspace(7)/" }, "spirv64", "hip", "number_*",
    "wrong-space-number number_local_attribute_in_hip, wrong-space-number number_local_cuda_in_hip" },
  { "the default space", { output = "/@number_unq/s/ addrspace\\(4\\)//" }, "spir64", "sycl", "number_*",
    "wrong-space-number number_unqualified_in_sycl" },
  { "an undocumented spelling that lands in local memory", { input = "s/opencl_constant/opencl_local/" }, "spir64",
    "sycl", "number_*", "wrong-space-number number_constant_attribute_in_sycl" },
  { "a size", { output = "s/ret i32 4/ret i32 8/" }, "gfx942", "c", "size_[gl]*",
    "wrong-pointer-size size_local_attribute_in_c" },
  { "the data layout", { output = "s/-p5:32:32//" }, "gfx942", "c", "size_*",
    "wrong-pointer-size size_private_attribute_in_c" },
  { "a null", { output = "s/ret i64 .*addrspace\\(3\\).*/ret i64 0/" }, "gfx942", "c", "null_*",
    "wrong-null-pointer null_local_attribute_in_c" },
  { "an instruction", { output = "s/ds_read_b32 v0, v0/global_load_dword v0, v[0:1], off/" }, "gfx942", "hip", "load_*",
    "wrong-space-instruction load_local_attribute_in_hip" },
  { "a store that is gone", { output = "/ds_write_b32/d" }, "gfx942", "hip", "store_*",
    "wrong-space-instruction store_local_attribute_in_hip" },
  { "a forbidden store", { input = "s/__constant/__global/" }, "spir64", "opencl-1.2", "write_*",
    "forbidden-program-accepted write_constant_opencl_in_opencl_1_2" },
  { "a forbidden keyword", { input = "s/__generic//" }, "spir64", "opencl-1.2", "spell_*",
    "forbidden-program-accepted spell_generic_opencl_in_opencl_1_2" },
  { "a valid conversion", { input = "s/__local/__constant/" }, "nvptx64", "opencl-2.0", "assign_*_to_unq*",
    "valid-program-rejected assign_local_opencl_to_unqualified_in_opencl_2_0" },
} do
  local name, edits, target, language, pattern, expected = table.unpack(case)
  local result = conform(wrappers.clang("wrong", edits), target, "--language", language, "--probe", pattern)
  tap.is(findings.keys(result.json, "error", findings.rule_and_symbol), expected, "caught: " .. name)
  local first = lists.find(result.json.findings, function(it) return it.severity == "error" end) or {}
  tap.ok(result.status == 1 and first.target == target and #first.expected == 1
    and (first.table_row:find(ROWS) or first.table_row:find("spellings")), "with its target, what is due and the row")
end

local literal = wrappers.clang("literal", { output = "s/ret i64 .*addrspace\\([35]\\).*/ret i64 4294967295/" })
tap.is(conform(literal, "gfx942", "--language", "c", "--probe", "null_*").status, 0,
  "a null of all ones passes as a number too")

local function on_victim(action)
  return conform(wrappers.script("victim",
    ('text=$(cat); case $text in *write_local_opencl*) %s ;; esac\n'):format(action)
    .. 'printf "%s\\n" "$text" | clang-22 "$@"'), "spir64", "--language", "opencl-1.2", "--probe", "write_*")
end
for _, action in ipairs { "kill -SEGV $$", "exit 1", "echo 'clang: error: out of luck' >&2; exit 1" } do
  local result = on_victim(action)
  tap.is(findings.keys(result.json, "unchecked", findings.rule_and_symbol) .. " " .. result.status,
    "compiler-crash write_local_opencl_in_opencl_1_2 2", "a failure that names no probe is no rejection: " .. action)
end

local lacking = conform(wrappers.clang("lacking", {}) .. " -fno-such-language", "spir64", "--language", "sycl")
tap.ok(lacking.json.summary.unsupported == lacking.json.summary.probes and lacking.status == 2,
  "a language that the compiler lacks is unsupported, and no pass")
tap.has(tap.run { tap.FENCELINE, "conform", "--compiler", "llc-22", "--target", "spir64" }.err,
  "the sequences suite has no probes for spir64", "the sequences are for AMDGPU alone")
tap.done()
