-- Small PTX and SPIR-V files, and folders of probes that hold them as a compiler's output.
local cjson = require "cjson"
local lists = require "support.lists"
local tap = require "tap"

local virtual = {}

local function lines(steps, convert)
  return table.concat(lists.map(steps, convert), "\n")
end

local PTX_OPERANDS = {
  ld = ".b32 %r1, [%rd1]", st = ".b32 [%rd1], %r1", atom = ".add.u32 %r1, [%rd1], 1", red = ".add.u32 [%rd1], 1",
  bar = " 0",
}

function virtual.ptx(path, name, steps, target)
  local mark = "st.volatile.global.b32 [%rd1], %r1;"
  return tap.write(path, (".version 8.7\n.target %s\n.address_size 64\n.visible .func %s()\n{\n.reg .b32 %%r1;\n"
    .. ".reg .b64 %%rd1;\n.reg .pred %%p;\n%s\n%s\n%s\nret;\n}\n"):format(target or "sm_90", name, mark,
    lines(steps, function(step) return step .. (PTX_OPERANDS[step:match "^%a+"] or "") .. ";" end), mark))
end

-- The numbers are SPIRV-Headers', not the tables'.
local function spirv_number(word)
  local header, sum = tap.read "/usr/include/spirv/unified1/spirv.h", 0
  for name in word:gmatch "%w+" do
    sum = sum + tonumber(tonumber(name) or name == "Relaxed" and 0 or header:match("SpvScope" .. name .. " = (%d+)")
      or header:match("SpvMemorySemantics" .. name .. "Mask = (0x%x+)"))
  end
  return sum
end

local SPIRV_FORMS = {
  OpLoad = "%r = @ %int %p", OpStore = "@ %p %v", OpAtomicLoad = "%r = @ %int %p #", OpAtomicStore = "@ %p # %v",
  OpAtomicIAdd = "%r = @ %int %p # %v", OpAtomicCompareExchange = "%r = @ %int %p # %v %v",
  OpGroupAll = "%r = @ %int # %v", OpGroupWaitEvents = "@ # %v %p",
}

-- Its one step is written as in virtual/sequences.csv.
function virtual.spirv(path, name, steps)
  local words, constants = lists.words((steps[1]:gsub(" (%a+Memory)", "+%1"))), {}
  local opcode = table.remove(words, 1)
  local ids = lists.map(words, function(word, index)
    constants[index] = ("%%c%d = OpConstant %%int %d"):format(index, spirv_number(word))
    return "%c" .. index
  end)
  local source = tap.write(path .. "pvasm", ([[
OpCapability Kernel OpCapability Addresses OpCapability Linkage OpMemoryModel Physical64 OpenCL OpName %%f "%s"
%%int = OpTypeInt 32 0 %%void = OpTypeVoid %%pointer = OpTypePointer CrossWorkgroup %%int
%%type = OpTypeFunction %%void %%pointer %%int
%s
%%f = OpFunction %%void None %%type %%p = OpFunctionParameter %%pointer %%v = OpFunctionParameter %%int %%l = OpLabel
OpStore %%p %%v Volatile
%s
OpStore %%p %%v Volatile OpReturn OpFunctionEnd
]]):format(name, table.concat(constants, "\n"),
    (SPIRV_FORMS[opcode] or "@ #"):gsub("[@#]", { ["@"] = opcode, ["#"] = table.concat(ids, " ") })))
  local result = tap.run { "spirv-as", source, "-o", path }
  assert(result.status == 0, result.err)
  return path
end

-- Judges each case's `steps` as the probe `symbol`, and gives the case its `findings`.
function virtual.judge(isa, target, cases)
  local folder, files, by_file = tap.scratch(isa), {}, {}
  local edition = tap.fenceline_json("show", target, "fence").json.edition
  tap.run { "mkdir", "-p", folder }
  for index, case in ipairs(cases) do
    case.findings = {}
    by_file[virtual[isa](("%s/%d.s"):format(folder, index), case.symbol, case.steps)] = case
    files[index] = {
      suite = case.suite or "sequences", edition = edition,
      language = case.language or "llvm-ir", target = target, mode = "default", source = index .. ".ll",
      probes = { case.symbol },
    }
  end
  tap.write(folder .. "/manifest.json", cjson.encode { files = files })
  local report = tap.fenceline_json("conform", "--from", folder).json
  assert(report.summary.probes == #cases)
  for _, finding in ipairs(report.findings) do table.insert(by_file[finding.file].findings, finding) end
end

function virtual.verdict(findings)
  return table.concat(lists.map(findings, function(finding) return finding.severity .. ":" .. finding.rule end), " ")
end

return virtual
