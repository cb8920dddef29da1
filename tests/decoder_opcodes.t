-- Every opcode of every encoding, with random registers and bits, against llvm-mc.
local bits = require "encodings.bits"
local decoding = require "decoding"
local lists = require "support.lists"
local opcodes = require "encodings.opcodes"
local oracle = require "encodings.oracle"
local probe = require "encodings.probe"
local spellings = require "encodings.spellings"
local syntax = require "encodings.syntax"
local tap = require "tap"

tap.needs("llvm-mc-22")
math.randomseed(4)
local all, loaded = decoding.load_tables()

local LITERAL_CODE, MEMORY_ROUNDS = 255, 5
local OFF_CODES = { 124, 125, 127 }
local SCALAR_CODES = { 106, 126, 128, 133, 193, 242, 4, 40 }
-- LLVM leaves the register that these add out of its text, or has no size for every value.
local LARGEST = { lwe = 0, format0 = 4, format1 = 4, lds = 0, r128 = 0 }

local function random_register(operand, kind, field, seed)
  local code = 4 * math.random(0, 20) | math.random(0, 3) << 8
  if operand.half then return code & 0xff | 0x100 | math.random(0, 1) << 7 end
  if kind == "source" and field.flip == 0 and #field.pieces == 1 then return code & 0xff | seed & 0x100 end
  return code
end

local function randomise(words, entry, format)
  for _, kind in ipairs(all.kinds) do
    local field = format.fields[kind.name]
    if field and (kind.kind:find("offset") or kind.kind == "selector" and not (kind.name:find("^format")
        and not entry.row.mnemonic:find("f8f6f4"))) then
      bits.set(words, field, math.random(0, LARGEST[kind.name] or (1 << math.min(field.width, 11)) - 1))
    end
  end
  for _, name in ipairs(lists.sorted_keys(format.fields)) do
    if not all.kind[name] then bits.set(words, format.fields[name], math.random(0, 7)) end
  end
  for _, operand in ipairs(entry.row.operands) do
    local field, kind = format.fields[operand.field], (all.kind[operand.field] or {}).kind
    if field and (kind == "register" or kind == "source") then
      bits.set(words, field, random_register(operand, kind, field, bits.get(words, field)))
      for piece = 1, 12 do
        local more = format.fields[operand.field .. piece]
        if more then bits.set(words, more, math.random(0, 200)) end
      end
    end
    local high = operand.half and format.fields[operand.field .. "_high"]
    if high then bits.set(words, high, math.random(0, 1)) end
  end
  if format.fields.dmask and entry.row.mnemonic:find("atomic") or entry.row.mnemonic:find("gather") then
    bits.set(words, format.fields.dmask, entry.row.mnemonic:find("cmpswap") and 3 or 1)
  elseif entry.row.mnemonic:find("^image_bvh") then
    for name, value in pairs { dmask = 15, r128 = 1, dim = 0, tfe = 0, d16 = 0 } do
      bits.set(words, format.fields[name], value)
    end
  elseif entry.row.mnemonic:find("^s_waitcnt_") and format.fields.sdst and math.random(2) == 1 then
    bits.set(words, format.fields.sdst, OFF_CODES[math.random(2)])
  end
  if format.fields.simm16 and entry.row.operands.text ~= "" or entry.row.mnemonic == "s_waitcnt" then
    bits.set(words, format.fields.simm16, math.random(0, 0xffff))
  end
  return bits.impose(bits.impose(words, entry.pattern), format.match)
end

-- The opcode's first valid seed, and changes to it.
local function samples_of(layout, entry, seed)
  local format = entry.format
  local samples = { { words = seed.words, bytes = seed.bytes } }
  local function add(words, bytes) samples[#samples + 1] = { words = words, bytes = bytes } end
  local is_memory = format.fields.vaddr or format.fields.sbase or entry.row.mnemonic:find("^s_waitcnt")
  for round = 1, is_memory and MEMORY_ROUNDS or 1 do
    local words = randomise(bits.copy(seed.words), entry, format)
    if format.fields.saddr and OFF_CODES[round] then bits.set(words, format.fields.saddr, OFF_CODES[round]) end
    add(words, format.bytes)
  end
  local variants = opcodes.variants(entry)
  for _, variant in ipairs(is_memory and variants or { variants[math.random(#variants + 1)] }) do
    local sown = probe.variant_seeds(seed.words, variant)
    add(randomise(sown[#sown].words, entry, variant), variant.bytes)
  end
  local sources = lists.filter(entry.row.operands, function(operand)
    local field = format.fields[operand.field]
    return field and field.flip == 0 and #field.pieces == 1 and all.kind[operand.field].kind == "source"
  end)
  if #sources > 0 then
    -- Before gfx10 a long format takes no literal, and llvm-mc crashes on one.
    local takes_literal = format.bytes == 4 or layout.waves[1] == "32"
    local code = takes_literal and math.random(2) == 1 and LITERAL_CODE or SCALAR_CODES[math.random(#SCALAR_CODES)]
    add(bits.set(bits.copy(seed.words), format.fields[sources[math.random(#sources)].field], code), format.bytes)
  end
  return samples
end

-- Each is padded as llvm-mc's was, so that a literal or a longer variant finds the same bytes.
local function padded(sample)
  return decoding.hex(sample.words, sample.bytes) .. decoding.hex({ oracle.PADDING, oracle.PADDING }, 8)
end

local function check_sweep(layout)
  local seeds, tried, differences = {}, probe.sweep(layout), {}
  local decoded = decoding.machine(layout.name, layout.waves[1], lists.map(tried, function(found)
    return padded(found.samples[1] or found.asked[1])
  end))
  for index, found in ipairs(tried) do
    local record, seed = decoded[index][1], found.samples[1]
    seeds[found.format.name .. found.number] = seed
    local known = record.class ~= "unknown" and record.length >= found.format.bytes
    local same_name = not seed or record.text:find(found.mnemonic, 1, true)
      and record.length == seed.bytes + seed.literal
    if known ~= (seed ~= nil) or not same_name then
      differences[#differences + 1] = ("%s %d is '%s' here and '%s' in llvm-mc"):format(found.format.name, found.number,
        record.text, seed and seed.text)
    end
  end
  decoding.report(differences, layout.name .. " has the opcodes, names and lengths of llvm-mc, and no others")
  return seeds
end

-- Every other processor of the encoding must have no opcode that the encoding lacks.
local function check_relatives(layout, seeds)
  local strays = {}
  for _, relative in ipairs(spellings.relatives(layout, loaded.processors)) do
    for _, found in ipairs(probe.sweep(relative)) do
      local stray = found.mnemonic and not seeds[found.format.name .. found.number]
      strays[#strays + 1] = stray and relative.name .. " has " .. found.mnemonic or nil
    end
  end
  decoding.report(strays, layout.name .. " covers the processors that name it")
end

local function disassembled_lines(layout, wave, seeds)
  local samples = {}
  for _, entry in ipairs(layout.opcodes) do
    if wave == layout.waves[1] or entry.row.operands.text:find("/") then
      lists.append(samples, samples_of(layout, entry, seeds[entry.format.name .. entry.number]))
    end
  end
  oracle.disassemble(layout, probe.features(layout, wave), samples)
  return lists.pluck(samples, "text")
end

-- Where llvm-mc has no disassembler, ours suggests the text, and so does a later encoding's.
local function suggested_lines(layout, borrowed)
  local guesses = {}
  for _, entry in ipairs(layout.opcodes) do
    for _, seed in ipairs(probe.seeds(entry.format, entry.number)) do
      lists.append(guesses, lists.map(samples_of(layout, entry, seed), padded))
    end
  end
  local lines = lists.map(decoding.machine(layout.name, 64, guesses), function(records) return records[1].text end)
  for _, mend in ipairs { { "^%S+$", "%0_e64" }, table.unpack(spellings.MENDS) } do
    lines = lists.unique(lists.append(lines, lists.map(lines, function(line) return (line:gsub(mend[1], mend[2])) end)))
  end
  local known = lists.set(lists.map(layout.opcodes, function(entry) return entry.row.mnemonic end))
  return lists.filter(lists.append(lines, borrowed), function(line)
    return known[syntax.split_suffix(line:match("%S+"))]
  end)
end

-- The assembler's bytes and text are the samples. It refuses the random ones that make no sense.
local function assembled(layout, wave, lines)
  lines = lists.unique(lines)
  local samples = oracle.assemble(layout, probe.features(layout, wave), lines)
  return lists.map(lines, function(_, index) return samples[index] end)
end

local function unreached(layout, samples)
  local reached = {}
  for _, sample in ipairs(samples) do
    for _, format in ipairs(layout.formats) do
      if bits.matches(sample.words, format.match) then
        reached[format.name .. bits.get(sample.words, format.fields.op)] = true
      end
    end
  end
  return lists.filter(layout.opcodes, function(entry) return not reached[entry.format.name .. entry.number] end)
end

local function check_samples(layout, wave, samples)
  local decoded = decoding.machine(layout.name, wave, lists.map(samples, function(sample, index)
    -- The operands of a function's last instruction are read in the slow way, so half the samples are the last.
    return index % 2 == 0 and padded(sample) or decoding.hex(sample.words, sample.bytes)
  end), "no-jumps")
  local read = decoding.assembly(layout.name, wave, lists.pluck(samples, "text"), "no-jumps")
  local printed, disagreements = {}, {}
  for index, sample in ipairs(samples) do
    local record = decoded[index][1] or {}
    printed[#printed + 1] = record.length ~= sample.bytes
      and ("%s has %d bytes, not %d"):format(sample.text, sample.bytes, record.length)
      or decoding.text_difference(record, sample.text)
    local fields = { "class", "bits", "operands", tostring(record.class):find("^s_wait") and "detail" or nil }
    disagreements[#disagreements + 1] = decoding.record_difference(record, read[index], fields)
  end
  local name = ("%s in wave%s: %d instructions"):format(layout.name, wave, #samples)
  decoding.report(printed, name .. " decode as in llvm-mc")
  decoding.report(disagreements, name .. " read the same from text")
end

local lines = {}
for _, layout in ipairs(lists.filter(decoding.with_oracle(all), function(one) return #one.modelled_on == 0 end)) do
  local seeds = check_sweep(layout)
  check_relatives(layout, seeds)
  for _, wave in ipairs(layout.waves) do
    lines[layout.name] = disassembled_lines(layout, wave, seeds)
    local samples = assembled(layout, wave, lines[layout.name])
    -- The few opcodes whose every sample breaks some rule of the assembler are taken as they were disassembled.
    for _, entry in ipairs(wave == layout.waves[1] and unreached(layout, samples) or {}) do
      local seed = seeds[entry.format.name .. entry.number]
      local is_image_atomic = entry.row.mnemonic:find("^image_atomic") -- whose seed has the wrong dmask
      samples[#samples + 1] = seed.literal == 0 and not is_image_atomic and seed or nil
    end
    check_samples(layout, wave, samples)
  end
end
for _, layout in ipairs(lists.filter(all.list, function(layout) return #layout.modelled_on > 0 end)) do
  lines[layout.name] = suggested_lines(layout, lines[layout.modelled_on[1]])
  local samples = assembled(layout, "64", lines[layout.name])
  decoding.report(lists.map(unreached(layout, samples), function(entry) return entry.row.source end),
    layout.name .. " has only opcodes that llvm-mc assembles")
  check_samples(layout, "64", samples)
end
tap.done()
