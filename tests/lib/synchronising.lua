-- Seeded random kernels with synchronising operations, branches and loops, and faults to plant in their code.
local kernels = {}

local SCOPES = { ' syncscope("workgroup")', ' syncscope("agent")', ' syncscope("agent")', "",
  ' syncscope("agent-one-as")' }

local function pick(list) return list[math.random(#list)] end

local Writer = {}
Writer.__index = Writer

function Writer:line(format, ...) self.lines[#self.lines + 1] = format:format(...) end

function Writer:fresh()
  self.count = self.count + 1
  return "%v" .. self.count
end

function Writer:value(format, ...)
  local name = self:fresh()
  self:line("  %s = %s", name, format:format(...))
  return name
end

function Writer:pointer()
  if self.has_roots and math.random(4) == 1 then
    return "ptr addrspace(1) "
      .. self:value("getelementptr i32, ptr addrspace(1) %s, i32 %d", pick { "%first", "%second", "%cell" },
        self.count * 3)
  end
  local space = pick { { "ptr addrspace(1)", "%g" }, { "ptr addrspace(1)", "%g" }, { "ptr addrspace(3)", "%l" } }
  return space[1] .. " " .. self:value("getelementptr i32, %s %s, i32 %d", space[1], space[2], self.count * 3)
end

function Writer:label(name)
  self:line("%s:", name:sub(2))
  self.block = name
end

-- Each statement takes the running value and gives the next.
local SIMPLE = {
  function(w, v) return w:value("xor i32 %s, %s", v, w:value("load i32, %s", w:pointer())) end,
  function(w, v) return v, w:line("  store i32 %s, %s", v, w:pointer()) end,
  function(w, v) return v, w:line("  store i32 %s, %s", v, w:pointer()) end,
  function(w, v)
    return w:value("add i32 %s, %s", v, w:value("load atomic i32, %s%s %s, align 4", w:pointer(), pick(SCOPES),
      pick { "monotonic", "acquire", "acquire", "seq_cst" }))
  end,
  function(w, v)
    return v, w:line("  store atomic i32 %s, %s%s %s, align 4", v, w:pointer(), pick(SCOPES),
      pick { "monotonic", "release", "release", "seq_cst" })
  end,
  function(w, v)
    local old = w:value("atomicrmw %s %s, i32 %s%s %s", pick { "add", "xchg", "or", "nand", "umax" }, w:pointer(), v,
      pick(SCOPES), pick { "monotonic", "acquire", "release", "acq_rel", "seq_cst" })
    return pick { old, v }
  end,
  function(w, v)
    return w:value("extractvalue { i32, i1 } %s, 0", w:value("cmpxchg %s, i32 %s, i32 7%s %s", w:pointer(), v,
      pick(SCOPES),
      pick { "acquire monotonic", "acq_rel acquire", "seq_cst seq_cst" }))
  end,
  function(w, v) return v, w:line("  fence%s %s", pick(SCOPES), pick { "acquire", "release", "acq_rel",
    "seq_cst" }) end,
  function(w, v) return v, w:line("  store volatile i32 %s, %s", v, w:pointer()) end,
  function(w, v) return w:value("add i32 %s, %s", v, w:value("load i32, %s, !nontemporal !0", w:pointer())) end,
}

-- Loads that may move anywhere.
local FLOATING = {
  function(w, v)
    return w:value("add i32 %s, %s", v, w:value("load i32, ptr addrspace(1) %s",
      w:value("getelementptr i32, ptr addrspace(1) %%own, i32 %d", w.count * 3)))
  end,
  function(w, v)
    local size = w:value("load i16, ptr addrspace(1) %%sizes, align 4, !invariant.load !{}")
    return w:value("add i32 %s, %s", v, w:value("zext i16 %s to i32", size))
  end,
}

local function barrier(w, v)
  w:line('  fence syncscope("workgroup") release\n  call void @llvm.amdgcn.s.barrier()')
  return v, w:line('  fence syncscope("workgroup") acquire')
end

local function branch(w, v, depth)
  local yes, no, join = w:fresh(), w:fresh(), w:fresh()
  local bits = w:value("and i32 %s, %d", pick { v, "%id", "%n", "%m" }, 1 << depth * 3 + w.count % 3)
  w:line("  br i1 %s, label %s, label %s", w:value("icmp eq i32 %s, 0", bits), yes, no)
  local incoming = {}
  for index, arm in ipairs { yes, no } do
    w:label(arm)
    local result = w:statements(v, math.random(2 - index, 3), depth + 1)
    incoming[index] = ("[ %s, %s ]"):format(result, w.block)
    w:line("  br label %s", join)
  end
  w:label(join)
  return w:value("phi i32 %s", table.concat(incoming, ", "))
end

local function loop(w, v, depth)
  local top, latch, exit, next_index, before = w:fresh(), w:fresh(), w:fresh(), w:fresh(), w.block
  w:line("  br label %s", top)
  w:label(top)
  local index = w:value("phi i32 [ 0, %s ], [ %s, %s ]", before, next_index, latch)
  v = w:statements(w:value("add i32 %s, %s", v, index), math.random(3), depth + 1)
  w:line("  br label %s", latch)
  w:label(latch)
  w:line("  %s = add i32 %s, 1", next_index, index)
  w:line("  br i1 %s, label %s, label %s", w:value("icmp ult i32 %s, %s", next_index, pick { "%k", v }), top, exit)
  w:label(exit)
  return v
end

function Writer:statements(v, count, depth)
  for _ = 1, count do
    local roll = math.random(100)
    local statement = depth < 2 and roll <= 16 and branch or self.has_loops and depth < 2 and roll <= 24 and loop
      or depth == 0 and roll <= 32 and barrier or self.has_roots and roll > 88 and pick(FLOATING) or pick(SIMPLE)
    v = statement(self, v, depth)
  end
  return v
end

local MORE_ARGUMENTS = ", ptr addrspace(1) noalias readonly %r, ptr addrspace(1) %sizes, ptr addrspace(1) %table"
local MORE_POINTERS = [[
  %own = getelementptr i32, ptr addrspace(1) %r, i32 %id
  %cell = getelementptr i32, ptr addrspace(1) @cells, i32 %id
  %entry1 = getelementptr i64, ptr addrspace(1) %table, i32 1
  %pointer0 = load ptr addrspace(1), ptr addrspace(1) %table
  %pointer1 = load ptr addrspace(1), ptr addrspace(1) %entry1
  %first = getelementptr i32, ptr addrspace(1) %pointer0, i32 %id
  %second = getelementptr i32, ptr addrspace(1) %pointer1, i32 %id]]

-- A module of kernels k1, k2 and so on. With `has_roots` they also use a variable, loaded pointers and read-only
-- memory.
function kernels.module(seed, count, has_loops, has_roots)
  math.randomseed(seed)
  local w = setmetatable({ lines = { 'target triple = "amdgcn-amd-amdhsa"' }, has_loops = has_loops,
    has_roots = has_roots }, Writer)
  if has_roots then w:line("@cells = protected addrspace(1) global i32 0") end
  for number = 1, count do
    w.count, w.block = 0, "%entry"
    w:line("define amdgpu_kernel void @k%d(ptr addrspace(1) %%a, i32 %%n, i32 %%m, i32 %%k, ptr addrspace(3) %%b%s) {",
      number, has_roots and MORE_ARGUMENTS or "")
    w:line("entry:\n  %%id = call i32 @llvm.amdgcn.workitem.id.x()")
    w:line("  %%g = getelementptr i32, ptr addrspace(1) %%a, i32 %%id")
    w:line("  %%l = getelementptr i32, ptr addrspace(3) %%b, i32 %%id")
    if has_roots then w:line("%s", MORE_POINTERS) end
    w:line("  store i32 %s, ptr addrspace(1) %%a\n  ret void\n}", w:statements("%id", math.random(4, 9), 0))
  end
  w:line("declare i32 @llvm.amdgcn.workitem.id.x()\ndeclare void @llvm.amdgcn.s.barrier()\n!0 = !{i32 1}\n")
  return table.concat(w.lines, "\n")
end

local RETARGETS = {
  ptx = {
    ["amdgcn-amd-amdhsa"] = "nvptx64-nvidia-cuda", amdgpu_kernel = "ptx_kernel", workgroup = "block", agent = "device",
    ["agent-one-as"] = "device", ["llvm.amdgcn.workitem.id.x"] = "llvm.nvvm.read.ptx.sreg.tid.x",
    ["llvm.amdgcn.s.barrier"] = "llvm.nvvm.barrier0",
  },
  spirv = {
    ["amdgcn-amd-amdhsa"] = "spirv64-unknown-unknown", amdgpu_kernel = "spir_kernel", agent = "device",
    ["agent-one-as"] = "device", ["llvm.amdgcn.workitem.id.x"] = "lane", ["llvm.amdgcn.s.barrier"] = "meet",
  },
}

-- The same module for a virtual instruction set, without the atomics that llc 22 gets wrong there.
function kernels.retarget(module, isa)
  module = module:gsub("[%w_.-]+", RETARGETS[isa])
  module = module:gsub("atomicrmw %a+ (ptr %S+ %S+), [^\n]*", "load i32, %1")
  if isa == "ptx" then return module end
  return (module:gsub("(%a+) atomic (.-ptr %S+ %%%w+)[^\n]*", "%1 volatile %2"))
end

local function is_access(line) return line:find("^\tglobal_[lsa]%a%a%a") or line:find("^\tflat_") end
local function is_invalidate(line) return line:find("^\t%w+_[%w_]*inv") end
local function is_writeback(line) return line:find("^\tbuffer_wbl2") or line:find("^\tglobal_wb") end
local function ends_block(line) return line:find("^%.LBB") or line:find("^\ts_c?branch") or line:find("^\ts_endpgm") end

-- Drops the lines that `doomed` picks from the gap between two accesses of one block around line `at`.
local function clear_gap(lines, at, doomed)
  local first, last = at, at
  while first > 1 and not is_access(lines[first]) and not lines[first]:find("^\tds_") do
    if ends_block(lines[first]) then return nil end
    first = first - 1
  end
  while not is_access(lines[last]) do
    if ends_block(lines[last]) or lines[last]:find("^\tds_") then return nil end
    last = last + 1
  end
  return function()
    for index = first, last do lines[index] = doomed(lines[index]) and "" or lines[index] end
  end
end

-- Each gives a function that plants a fault at a line, where that is sure to be one.
local FAULTS = {
  invalidate = function(lines, at) return is_invalidate(lines[at]) and clear_gap(lines, at, is_invalidate) end,
  writeback = function(lines, at)
    return is_writeback(lines[at]) and lines[at - 1]:find("^\tglobal_store") and clear_gap(lines, at, is_writeback)
  end,
  wait = function(lines, at)
    local follows_atomic = lines[at]:find("^\ts_wait") and lines[at - 1]:find("^\tglobal_atomic")
    return follows_atomic and is_invalidate(lines[at + 1]) and clear_gap(lines, at,
      function(line) return line:find("^\ts_wait") end)
  end,
  bits = function(lines, at)
    local bare = lines[at]:gsub(" [gsd]lc", ""):gsub(" sc[01]", ""):gsub(" scope:%S+", "")
    return bare ~= lines[at] and lines[at]:find("^\tglobal_[ls]") and function() lines[at] = bare end
  end,
  vanished = function(lines, at)
    return (lines[at]:find("^\tglobal_atomic") or lines[at] == "\ts_barrier") and function() lines[at] = "" end
  end,
}
local FAULT_NAMES = { "invalidate", "writeback", "wait", "bits", "vanished" }

-- Plants one fault in each kernel that has room for one. Gives the new text, and the kind of fault by kernel.
function kernels.plant(assembly)
  local planted = {}
  return assembly:gsub("\n(k%d+):(.-\n)%.Lfunc_end", function(name, body)
    local lines, choices = {}, {}
    for line in body:gmatch("(.-)\n") do lines[#lines + 1] = line end
    for at = 2, #lines - 1 do
      for _, kind in ipairs(FAULT_NAMES) do
        local plant = FAULTS[kind](lines, at)
        if plant then choices[#choices + 1] = { kind .. " of " .. lines[at]:sub(2), plant } end
      end
    end
    if #choices == 0 then return nil end
    local choice = pick(choices)
    planted[name] = choice[1]
    choice[2]()
    return ("\n%s:%s\n.Lfunc_end"):format(name, table.concat(lines, "\n"))
  end), planted
end

return kernels
