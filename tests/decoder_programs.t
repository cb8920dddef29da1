-- Compiled programs: the text reader against the binary reader, and the binary reader against llvm-objdump.
local decoding = require "decoding"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llc-22", "llvm-objdump-22", "llvm-nm-22", "ld.lld-22")
local all = decoding.load_tables()

-- What the assembler fills in is a symbol in the text, and before gfx10 an image's address has no encoded size.
local function is_only_in_text(record, layout)
  return record.text:find("@") or record.text:find("%.L.*%-%.L") or record.text:find("^image_") and #layout.waves == 1
end

local function reader_differences(layout, binary, text)
  local differences = {}
  local _, spelled = lists.group(text, function(records) return records.name end)
  for _, records in ipairs(binary) do
    local twin = spelled[records.name][1]
    differences[#differences + 1] = (#twin < #records or records.result ~= "whole")
      and records.name .. " differs in length" or nil
    for index = 1, math.min(#records, #twin) do
      differences[#differences + 1] = decoding.record_difference(records[index], twin[index],
        { "class", "bits", "detail", not is_only_in_text(twin[index], layout) and "operands" or nil })
    end
  end
  return differences
end

local function count_long_branches(binary)
  local count = 0
  for _, records in ipairs(binary) do
    count = count + #lists.filter(records, function(record)
      return record.class == "indirect-jump" and record.detail ~= ""
    end)
  end
  return count
end

-- The linker fills in the distances of calls.
local function check_calls(layout, wave, object)
  local linked = tap.scratch("program.so")
  assert(tap.run { "ld.lld-22", "-shared", object, "-o", linked }.status == 0)
  local _, named = lists.group(decoding.run(layout.name, wave, "object", linked), function(records)
    return records.name
  end)
  local listing = tap.run { "llvm-nm-22", linked }.out
  local function address(name) return tonumber(listing:match("(%x+) %a " .. name .. "\n"), 16) end
  local found = {}
  for _, name in ipairs { "caller", "tail_caller" } do
    for _, transfer in ipairs(named[name][1].transfers) do
      found[#found + 1] = address(name) + tonumber(transfer:match("to (%S+)")) == address("callee") and name
        or "elsewhere"
    end
  end
  tap.is(table.concat(found, " "), "caller caller tail_caller",
    layout.name .. " has calls and a tail call that reach the callee")
end

for _, layout in ipairs(decoding.of_usual_release(all)) do
  local source = decoding.program(all, layout.name)
  for _, wave in ipairs(layout.waves) do
    local name = ("%s in wave%s"):format(layout.name, wave)
    -- Few branch bits make the loops use long branches.
    local options = { "-mattr=+wavefrontsize" .. wave, "-amdgpu-s-branch-bits=5", "-amdgpu-disable-loop-alignment",
      wave == layout.waves[1] and "-O2" or "-O0" }
    local assembly = decoding.compile(source, layout.name, "program.s", table.unpack(options))
    local object = decoding.compile(source, layout.name, "program.o", "-filetype=obj", table.unpack(options))
    local binary = decoding.run(layout.name, wave, "object", object)
    decoding.report(reader_differences(layout, binary, decoding.run(layout.name, wave, "text", assembly)),
      name .. ": text and binary give the same records")
    tap.ok(count_long_branches(binary) > 0, name .. " has long branches with their targets")
    if wave == layout.waves[1] then check_calls(layout, wave, object) end
    if wave == layout.waves[1] and #layout.modelled_on == 0 then
      decoding.report(decoding.objdump_differences(layout.name, object, layout.features),
        name .. " decodes as in llvm-objdump")
    end
  end
end
tap.done()
