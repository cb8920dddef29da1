-- The tables of processors, modes, waits and cache bits, against llc and llvm-mc.
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llc-22", "llvm-mc-22", "llvm-objcopy-22")
local model = require("model.model").load("tables")
local newest = model.tables.editions[#model.tables.editions]
local current = lists.filter(model.tables.processors, function(row)
  return not row["until"] and row.since ~= "llvm-23"
end)

local listed = {}
for name in tap.run("llc-22 -mtriple=amdgcn -mcpu=help 2>&1").out:gmatch("\n  (gfx%S+) +%- Select the") do
  listed[name] = true
end
tap.is(table.concat(lists.sorted_keys(lists.set(lists.pluck(current, "processor"))), " "),
  table.concat(lists.sorted_keys(listed), " "), "the processors are those that llc lists")

local function assemble(processor, source, options)
  return tap.run(("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=%s %s %s"):format(processor, options,
    tap.write(tap.scratch("input.s"), source .. "\n")))
end

local wrong = lists.filter(current, function(row)
  return assemble(row.processor, "", "-filetype=obj").out:byte(49) ~= row.elf_machine
end)
tap.is(table.concat(lists.pluck(wrong, "processor"), " "), "", "each has the ELF number that llvm-mc writes")

local function check_mode(profile)
  local mode, name = profile.mode, profile.processor.processor
  local kernel = tap.write(tap.scratch("kernel.ll"), "define amdgpu_kernel void @k() { ret void }\n")
  local compile = ("llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=%s -mattr=%s %s"):format(name, mode.feature or "", kernel)
  tap.has(tap.run(compile .. " -o -").out, ("%s %d"):format(mode.directive, mode.descriptor_value),
    ("%s %s: the directive"):format(name, mode.mode))
  local descriptor = tap.output(("%s -filetype=obj -o - | llvm-objcopy-22 --dump-section .rodata=%s - %s && cat %s")
    :format(compile, tap.scratch("descriptor"), tap.scratch("copy"), tap.scratch("descriptor")))
  tap.is(descriptor:byte(mode.descriptor_bit // 8 + 1) >> mode.descriptor_bit % 8 & 1, mode.descriptor_value,
    ("%s %s: the descriptor bit"):format(name, mode.mode))
end

-- A count of 1 in one counter of s_waitcnt, and of the maximum, must differ in exactly the bits of its field.
local function check_wait_layout(isa, processor)
  local wait = lists.find(isa.waits, function(candidate) return #candidate.fields == 3 end)
  for _, field in ipairs(wait and wait.fields or {}) do
    local function encoded(count)
      local low, high = assemble(processor, ("s_waitcnt %s(%d)"):format(field.counter.counter, count), "-show-encoding")
        .out:match("%[(0x%x+),(0x%x+)")
      return low and tonumber(low) | tonumber(high) << 8
    end
    local row, maximum = field.row, (1 << field.counter.width) - 1
    local low_width = row.low_width or field.counter.width
    local mask = (1 << low_width) - 1 << row.position | (maximum >> low_width) << (row.high_position or 0)
    tap.ok(encoded(maximum) ~ encoded(0) == mask and encoded(1) ~ encoded(0) == 1 << row.position
      and not encoded(maximum + 1),
      ("%s: the width and place of %s"):format(isa.name, field.counter.counter))
  end
end

local function check_instructions(isa, processor)
  local lines = lists.append(lists.pluck(isa.counters, "drain"), lists.pluck(isa.cache_operations, "text"))
  for _, name in ipairs(lists.sorted_keys(isa.examples)) do
    local class = isa.class_named[name]
    local returns = class.traits.returns and class.memories.global and require("model.isa").return_bits(isa) or 0
    for bits in pairs(class.memories.global and name ~= "bvh" and isa.policies[class.effect].by_bits
      or { [0] = true }) do
      local text = table.concat(isa.modifiers:spell(bits | returns, class.effect), " ")
      -- llvm-mc keeps hint 3 at system scope for its bypass spelling, and a cascading atomic cannot return.
      local is_bypass = text:find("SCOPE_SYS") and (bits | returns) & 7 == 3
      if not is_bypass and not (returns ~= 0 and isa.modifiers.by_word["th:th_default"] and bits & 4 ~= 0) then
        lines[#lines + 1] = isa.examples[name] .. (class.effect == "marker" and " 1" or " " .. text)
      end
    end
  end
  tap.is(assemble(processor, table.concat(lines, "\n"), "").err, "",
    ("%s: llvm-mc takes all %d waits, cache operations and accesses with valid bits"):format(isa.name, #lines))
end

for _, family in ipairs(model.families) do
  for _, profile in ipairs(lists.filter(family.profiles, function(other) return other.manual.edition == newest end)) do
    if profile.mode.directive then check_mode(profile) end
    if profile.mode == family.modes[1] then
      check_wait_layout(profile.isa, profile.processor.processor)
      check_instructions(profile.isa, profile.processor.processor)
    end
  end
end
tap.done()
