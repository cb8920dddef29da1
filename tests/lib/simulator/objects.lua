-- Reads the kernels of a code object with LLVM's tools, and writes copies of it with weaker waits.
local instructions = require "simulator.instructions"
local lists = require "support.lists"
local tap = require "tap"

local objects = {}

local NOP, MACHINE = 0xbf800000, 224

function objects.is_code_object(path)
  local file <close> = assert(io.open(path, "rb"))
  local header = file:read(20) or ""
  return #header == 20 and header:find("^\127ELF") and ("<I2"):unpack(header, 19) == MACHINE
end

-- The size of each kernel's group, or else the largest that it allows, by the name of its descriptor.
local function groups_in(notes)
  local groups = {}
  for entry in notes:gsub("\n  %- ", "\0"):gmatch("\0([^\0]*)") do
    local x, y, z = entry:match("%.reqd_workgroup_size:%s+%- (%d+)%s+%- (%d+)%s+%- (%d+)")
    groups[entry:match("%.symbol:%s+'?([^%s']+)") or ""] =
      { tonumber(x or entry:match("%.max_flat_workgroup_size:%s+(%d+)")), tonumber(y or 1), tonumber(z or 1) }
  end
  return groups
end

-- The sizes of what a descriptor can ask for in the first SGPRs, in the order of its bits.
local USER_SGPRS, ARGUMENTS_BIT, WAVE32_BIT = { [0] = 4, 2, 2, 2, 2, 2, 1 }, 3, 10

local function read_descriptor(kernel, bytes, offset)
  local properties, preload = ("<I2I2"):unpack(bytes, offset + 57)
  local register, lds_bytes = 0, ("<I4"):unpack(bytes, offset + 1)
  kernel.lds_bytes = lds_bytes > 0 and lds_bytes or 0x10000
  for bit = 0, #USER_SGPRS do
    if bit == ARGUMENTS_BIT and properties >> bit & 1 == 1 then kernel.arguments_in = register end
    register = register + USER_SGPRS[bit] * (properties >> bit & 1)
  end
  kernel.preloaded = {}
  for index = 0, (preload & 127) - 1 do kernel.preloaded[register + index] = 4 * ((preload >> 7) + index) end
  kernel.lanes = (properties >> WAVE32_BIT & 1 == 1 or kernel.target:find("^gfx125")) and 32 or 64
  kernel.waves = (kernel.group[1] * kernel.group[2] * kernel.group[3] + kernel.lanes - 1) // kernel.lanes
end

-- Gives { path, bytes, kernels }. The kernels are in the order of their addresses, and have no code yet.
function objects.read(path)
  local text = tap.output { "llvm-readelf-22", "-W", "--file-header", "--sections", "--symbols", "--notes", path }
  local object, target = { path = path, bytes = tap.read(path), kernels = {} }, text:match("Flags:[^\n]-(gfx%x+)")
  local sections, symbols, groups = {}, {}, groups_in(text)
  for index, address, offset, size in text:gmatch("%[ *(%d+)%] %S+ +PROGBITS +(%x+) (%x+) (%x+)") do
    sections[index] = { shift = tonumber(offset, 16) - tonumber(address, 16),
      limit = tonumber(address, 16) + tonumber(size, 16) }
  end
  for address, kind, section, name in text:gmatch("\n *%d+: (%x+) +%d+ (%u+) +%u+ +%u+ +(%d+) (%S+)") do
    symbols[name] = kind ~= "NOTYPE" and lists.with(sections[section] or {}, { address = tonumber(address, 16) }) or nil
  end
  for name, symbol in pairs(target and symbols or {}) do
    local descriptor, group = symbols[name .. ".kd"], groups[name .. ".kd"]
    if descriptor and group and group[1] then
      local kernel = lists.with(symbol,
        { name = name, target = target, generation = tonumber(target:match("(%d+)%x%x$")), group = group })
      kernel.packs_ids = kernel.generation >= 11 or target:find("^gfx9[45]") or target == "gfx90a"
      read_descriptor(kernel, object.bytes, descriptor.address + descriptor.shift)
      table.insert(object.kernels, kernel)
    end
  end
  table.sort(object.kernels, function(a, b)
    return a.address < b.address or a.address == b.address and a.name < b.name
  end)
  for index = 2, #object.kernels do object.kernels[index - 1].limit = object.kernels[index].address end
  return object
end

-- Gives each of these neighbouring kernels its `code`, by address. An instruction is read when it is first asked for.
-- LLVM names the VGPRs past v255 by the last s_set_vgpr_msb above, which `banks` records.
function objects.disassemble(object, kernels)
  local listing = tap.output { "llvm-objdump-22", "-d", "--start-address=" .. kernels[1].address,
    "--stop-address=" .. kernels[#kernels].limit, object.path }
  local lines, banks_at, banks = {}, {}, 0
  for line, address in listing:gmatch("\t([^\n]*// (%x+): [^\n]*)") do
    banks = tonumber(line:match("^s_set_vgpr_msb (%w+)") or banks) & 255
    lines[tonumber(address, 16)], banks_at[tonumber(address, 16)] = line, banks
  end
  for _, kernel in ipairs(kernels) do
    kernel.code = setmetatable({}, { __index = function(code, address)
      if not lines[address] or address < kernel.address or address >= kernel.limit then return nil end
      local text, words = lines[address]:match("^(.*%S)%s*// %x+: ([%x ]*%x)")
      -- LLVM refuses a tensor copy unless its unused bits are as it sets them itself.
      if text:find("^%.long 0xd031") then text, words = "tensor_copy", words .. (" 00000000"):rep(2) end
      local instruction = instructions.read(text:gsub("v[%d:%[%]]+(%S*) /%*(v[^*]*)%*/", "%2%1"), kernel.generation)
      instruction.address, instruction.after = address, address + (#words + 1) // 9 * 4
      instruction.word, instruction.banks, code[address] = tonumber(words:sub(1, 8), 16), banks_at[address], instruction
      return instruction
    end })
  end
end

-- The lowest bit of a count in the immediate of a wait.
local function position_of(counter, wait, generation)
  if wait.mnemonic ~= "s_waitcnt" then return wait.mnemonic:find("cnt_dscnt") and counter ~= "dscnt" and 8 or 0 end
  return (generation == 11 and { vmcnt = 10, lgkmcnt = 4 } or { vmcnt = 0, lgkmcnt = 8 })[counter]
end

-- Edits, each { address, word, waits }: the wait left out, and each of its counts one higher.
function objects.weaker_forms(wait, generation)
  local forms = { { address = wait.address, word = NOP, waits = {}, text = "left out" } }
  for _, counter in ipairs(wait.mnemonic ~= "s_wait_idle" and lists.sorted_keys(wait.waits) or {}) do
    local position, count = position_of(counter, wait, generation), wait.waits[counter]
    forms[#forms + 1] = position and count % 16 < 14 and { address = wait.address, word = wait.word + (1 << position),
      waits = lists.with(wait.waits, { [counter] = count + 1 }), text = ("with %s at %d"):format(counter, count + 1) }
        or nil
  end
  return forms
end

-- Writes the object with the `edit` of each of these mutants made in its `kernel`.
function objects.write(object, mutants, path)
  local file <close> = assert(io.open(tap.write(path, object.bytes), "r+b"))
  for _, mutant in ipairs(mutants) do
    local edit = mutant.edit
    if edit then
      assert(file:seek("set", edit.address + mutant.kernel.shift) and file:write(("<I4"):pack(edit.word)))
    end
  end
  return path
end

return objects
