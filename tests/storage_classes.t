-- Without intent: SPIR-V fences and barriers that leave out the memory that is used around them.
local checking = require "checking"
local lists = require "support.lists"
local tap = require "tap"

tap.needs "spirv-as"

local MODULE = [[
OpCapability Kernel OpCapability Addresses OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %k "k"
%void = OpTypeVoid %int = OpTypeInt 32 0 %bool = OpTypeBool %local = OpTypePointer Workgroup %int
%global = OpTypePointer CrossWorkgroup %int %generic = OpTypePointer Generic %int
%private = OpTypePointer Function %int
%constant = OpTypePointer UniformConstant %int %type = OpTypeFunction %void %global %global %int %bool %constant
%relaxed = OpConstant %int 0 %group = OpConstant %int 2 %none = OpConstant %int 16 %near = OpConstant %int 272
%far = OpConstant %int 528 %image = OpConstant %int 2064
%tile = OpVariable %local Workgroup %other = OpVariable %local Workgroup
%k = OpFunction %void None %type %in = OpFunctionParameter %global %out = OpFunctionParameter %global
%n = OpFunctionParameter %int %c = OpFunctionParameter %bool %table = OpFunctionParameter %constant %entry = OpLabel
%stack = OpVariable %private Function %mine = OpPtrCastToGeneric %generic %stack
%own = OpPtrAccessChain %local %tile %n %cast = OpPtrCastToGeneric %generic %own
%again = OpPtrAccessChain %local %tile %n %next = OpPtrAccessChain %local %own %group
@
OpReturn OpFunctionEnd
]]
local STEPS = {
  store = "OpStore %$ %n", load = "%# = OpLoad %int %$", add = "%# = OpAtomicIAdd %int %$ %group %relaxed %n",
  acquire = "%# = OpAtomicLoad %int %$ %group %none", barrier = "OpControlBarrier %group %group %$",
  fence = "OpMemoryBarrier %group %$", label = "OpBranch %$ %$ = OpLabel",
  back = "OpBranchConditional %c %$ %# %# = OpLabel", skip = "OpBranchConditional %c %$ %# %# = OpLabel",
}

local function verdict(steps, ...)
  local body = lists.map(lists.words(steps), function(step, index)
    local name, operand = step:match "(%a+):(%a+)"
    return (STEPS[name]:gsub("[$#]", { ["$"] = operand, ["#"] = "v" .. index }))
  end)
  local source = tap.write(tap.scratch("case.spvasm"), (MODULE:gsub("@", { ["@"] = table.concat(body, "\n") })))
  assert(tap.run { "spirv-as", source, "-o", tap.scratch("case.spv") }.status == 0)
  return (checking.verdict(tap.scratch("case.spv"), ...))
end

for _, case in ipairs {
  { "no storage class", "add:tile barrier:near load:tile", "add:tile barrier:none load:tile" },
  { "the other storage class", "store:own barrier:near load:tile", "store:own barrier:far load:tile" },
  { "no ordering", "load:tile barrier:near store:own", "load:tile barrier:relaxed store:own" },
  { "a generic pointer", "store:cast barrier:near load:tile", "store:cast barrier:far load:tile" },
  { "one to the stack", "store:mine barrier:none load:mine", "store:cast barrier:none load:tile" },
  { "global memory", "store:out barrier:far load:out", "store:out barrier:none load:out" },
  { "two variables", "store:other barrier:none load:tile", "store:tile barrier:none load:tile" },
  { "two buffers", "load:in barrier:none store:out", "load:out barrier:none store:out" },
  { "a work-item's own slot", "store:own barrier:none load:own", "store:own barrier:none load:own load:tile" },
  { "that slot computed twice", "store:own barrier:none load:again", "store:own barrier:none load:next" },
  { "loads alone", "load:tile barrier:none load:tile", "load:tile barrier:none add:tile" },
  { "updates alone", "add:tile barrier:none add:tile", "add:tile barrier:none store:tile" },
  { "a fence too", "store:tile fence:near barrier:none load:tile", "store:tile fence:far barrier:none load:tile" },
  { "a second barrier", "store:tile barrier:far barrier:near load:tile",
    "store:tile barrier:far skip:end barrier:near label:end load:tile" },
  { "the next turn of a loop", "label:top store:own barrier:near load:tile barrier:near back:top",
    "label:top store:own barrier:near load:tile barrier:none back:top" },
  { "a fence before a flag", "store:in fence:far add:out", "store:in fence:none add:out" },
  { "a fence for images", "store:in fence:image add:out", "add:in fence:none load:out" },
} do
  tap.is(verdict(case[2]) .. "/" .. verdict(case[3]), "/warning:unfenced-storage", case[1])
end
tap.is(verdict "load:out barrier:near store:out", "", "a local barrier within an update in place")
for _, steps in ipairs { "barrier:none", "fence:none", "acquire:in" } do
  tap.is(verdict(steps) .. "/" .. verdict(steps, "--advice"), "/note:unfenced-storage", steps .. " alone is a note")
end
tap.is(verdict "load:table" .. "/" .. verdict "add:table", "/error:invalid-qualifiers", "no atomics on constants")
tap.done()
