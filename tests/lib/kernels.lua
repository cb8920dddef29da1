-- Random kernels and functions in LLVM IR, rich in loads whose results are used late and on some paths only.
-- Pointers are typed, since that is what every llc from 13 on can read.
local kernels = {}

local SPACES = { global = " addrspace(1)", lds = " addrspace(3)", constant = " addrspace(4)",
  private = " addrspace(5)", flat = "" }
local VARIABLES = 10

local Writer = {}
Writer.__index = Writer

local function pick(list) return list[math.random(#list)] end

function Writer:line(format, ...) self.lines[#self.lines + 1] = format:format(...) end

function Writer:name()
  self.names = self.names + 1
  return "n" .. self.names
end

function Writer:value(format, ...)
  local name = "%" .. self:name()
  self:line("  %s = " .. format, name, ...)
  return name
end

-- Variables live in allocas, which `opt` or -O0 then puts in registers or on the stack.
function Writer:get() return self:value("load i32, i32 addrspace(5)* %%v%d", math.random(VARIABLES)) end

function Writer:set(value) self:line("  store i32 %s, i32 addrspace(5)* %%v%d", value, math.random(VARIABLES)) end

function Writer:pointer(space, type)
  local uniform = space == "constant"
  local index = math.random(4) == 1 and not uniform and self:value("and i32 %s, 15", self:get())
    or self:value("add i32 %s, %d", uniform and "%n" or "%id", math.random(0, 40) * 16)
  local suffix = SPACES[space] .. "*"
  local element = self:value("getelementptr i32, i32%s %%%s, i32 %s", suffix, space, index)
  return type .. suffix .. " " .. self:value("bitcast i32%s %s to %s%s", suffix, element, type, suffix)
end

function Writer:space(...)
  local choices = { "global", "global", "lds", self.options.flat and "flat" or "global", ... }
  return pick(choices)
end

function Writer:condition()
  return self:value("icmp ult i32 %s, %d", pick { "%n", "%id", self:get() }, math.random(100))
end

local statements = {}

function statements.load(writer)
  writer:set(writer:value("load i32, %s", writer:pointer(writer:space("constant", "private"), "i32")))
end

function statements.wide_load(writer)
  local width = pick { 2, 4, writer.options.halves and 16 or 4 }
  local type = ("<%d x i32>"):format(width)
  local vector = writer:value("load %s, %s, align 16", type, writer:pointer(writer:space("constant"), type))
  for element = 0, width - 1 do writer:set(writer:value("extractelement %s %s, i32 %d", type, vector, element)) end
end

function statements.half_load(writer)
  local half = writer:value("load i16, %s", writer:pointer(writer:space("private"), "i16"))
  local pair = writer:value("bitcast i32 %s to <2 x i16>", writer:get())
  pair = writer:value("insertelement <2 x i16> %s, i16 %s, i32 %d", pair, half, math.random(0, 1))
  writer:set(writer:value("bitcast <2 x i16> %s to i32", pair))
end

function statements.half_sum(writer)
  local type, halves = pick { "i16", "half", "i8" }, {}
  for index = 1, 3 do halves[index] = writer:value("load %s, %s", type, writer:pointer(writer:space(), type)) end
  halves[2] = writer:value("%s %s %s, %s", type == "half" and "fmul" or "mul", type, halves[2], halves[3])
  for index = 1, 2 do writer:line("  store %s %s, %s", type, halves[index], writer:pointer(writer:space(), type)) end
end

function statements.store(writer)
  writer:line("  store i32 %s, %s", writer:get(), writer:pointer(writer:space("private"), "i32"))
end

function statements.atomic(writer)
  local old = writer:value("atomicrmw xchg %s, i32 %s monotonic", writer:pointer(writer:space(), "i32"), writer:get())
  if math.random(2) == 1 then writer:set(old) end
end

function statements.compute(writer)
  writer:set(writer:value("%s i32 %s, %s", pick { "add", "mul", "xor" }, writer:get(), writer:get()))
end

function statements.shuffle(writer)
  writer:set(writer:value("call i32 @llvm.amdgcn.ds.swizzle(i32 %s, i32 31)", writer:get()))
end

function statements.call(writer) writer:set(writer:value("call i32 @outside(i32 %s)", writer:get())) end

function statements.choice(writer, depth)
  local arms, join = { writer:name(), writer:name() }, writer:name()
  writer:line("  br i1 %s, label %%%s, label %%%s", writer:condition(), arms[1], arms[2])
  for index, arm in ipairs(arms) do
    writer:line("%s:", arm)
    writer:block(math.random(2 - index, 3), depth + 1)
    writer:line("  br label %%%s", join)
  end
  writer:line("%s:", join)
end

function statements.loop(writer, depth)
  local head, exit = writer:name(), writer:name()
  writer:line("  br label %%%s\n%s:", head, head)
  writer:block(math.random(2, 6), depth + 1)
  writer:line("  br i1 %s, label %%%s, label %%%s\n%s:", writer:condition(), head, exit, exit)
end

function Writer:block(length, depth)
  local kinds = { "load", "load", "load", "load", "wide_load", "store", "store", "atomic", "compute", "compute",
    "shuffle" }
  if depth < 2 then table.move({ "choice", "choice", "loop" }, 1, 3, #kinds + 1, kinds) end
  if self.options.halves then table.move({ "half_load", "half_sum" }, 1, 2, #kinds + 1, kinds) end
  if self.options.calls and math.random(3) == 1 then kinds[#kinds + 1] = "call" end
  for _ = 1, length do statements[pick(kinds)](self, depth) end
end

function Writer:define(name, is_kernel)
  self:line("define %s void @%s(i32 addrspace(1)* %%global, i32 addrspace(3)* %%lds, i32 addrspace(4)* %%constant, "
    .. "i32* %%flat, i32 %%n) {", is_kernel and "amdgpu_kernel" or "", name)
  self:line("  %%private = alloca i32, i32 700, addrspace(5)\n  %%id = call i32 @llvm.amdgcn.workitem.id.x()")
  for index = 1, VARIABLES do self:line("  %%v%d = alloca i32, addrspace(5)", index) end
  for index = 1, VARIABLES do self:line("  store i32 %%id, i32 addrspace(5)* %%v%d", index) end
  self:block(self.options.length or 14, 0)
  for _ = 1, VARIABLES // 2 do self:line("  store i32 %s, %s", self:get(), self:pointer("global", "i32")) end
  self:line("  ret void\n}")
end

-- options: length, and whether there are flat accesses, halves, calls and functions.
function kernels.module(seed, count, options)
  math.randomseed(seed)
  local writer = setmetatable({ lines = {}, names = 0, options = options }, Writer)
  writer:line("declare i32 @llvm.amdgcn.workitem.id.x()\ndeclare i32 @llvm.amdgcn.ds.swizzle(i32, i32)")
  writer:line("declare i32 @outside(i32)")
  for index = 1, count do writer:define("random" .. index, not options.functions or index % 2 == 1) end
  return table.concat(writer.lines, "\n") .. "\n"
end

-- A shell line that compiles such a module with llc-VERSION.
function kernels.command(path, version, target, level, output, flags)
  return ("opt-%d -passes=mem2reg %s | llc-%d -mtriple=amdgcn-amd-amdhsa -mcpu=%s -O%d %s -o %s")
    :format(version, path, version, target, level, flags or "", output)
end

return kernels
