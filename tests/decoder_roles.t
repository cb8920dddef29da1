-- The registers that each instruction reads and writes, against llc's machine IR for the same code.
local decoding = require "decoding"
local lists = require "support.lists"
local tap = require "tap"

tap.needs("llc-22")
local all = decoding.load_tables()

-- The numbering of verifier/target/instruction.h.
local FILES = { sgpr = 0, ttmp = 134, vgpr = 256, agpr = 1280 }
local NAMED = {
  vcc = { 128, 129 }, vcc_lo = { 128 }, vcc_hi = { 129 }, exec = { 130, 131 }, exec_lo = { 130 }, exec_hi = { 131 },
  m0 = { 132 }, scc = { 133 },
}
local LAST_COMPARED_SPECIAL = 149
local NO_CODE = lists.set { "BUNDLE", "KILL", "IMPLICIT_DEF", "WAVE_BARRIER", "SI_MASKED_UNREACHABLE", "ATOMIC_FENCE",
  "CFI_INSTRUCTION", "frame-setup", "frame-destroy" }

local function add_halves(set, register, half)
  set[register .. ".l"] = half ~= "h" or set[register .. ".l"]
  set[register .. ".h"] = half ~= "l" or set[register .. ".h"]
end

local function add_mir_registers(set, name, wave)
  local named = NAMED[(name == "vcc" or name == "exec") and wave == "32" and name .. "_lo" or name]
  for _, register in ipairs(named or {}) do add_halves(set, register) end
  for file, number in name:gmatch("(%l+)(%d+)") do
    if FILES[file] then add_halves(set, FILES[file] + tonumber(number), name:match("_([lh])[oi]16$")) end
  end
end

-- Implicit operands from a register file only tell llc what is live, such as a call's arguments.
local function parse_mir(line, wave)
  local results, rest = line:match("^(.-) = (.*)")
  local instruction = { read = {}, written = {}, line = line }
  for name in (results or ""):gmatch("%$([%w_]+)") do add_mir_registers(instruction.written, name, wave) end
  for operand in (rest or line):gsub(" :: .*", ""):gmatch("[^,]+") do
    local name = operand:match("%$([%w_]+)")
    if name and (NAMED[name] or not operand:find("implicit")) then
      add_mir_registers(operand:find("implicit%-def") and instruction.written or instruction.read, name, wave)
    end
  end
  return instruction
end

local function mir_functions(path, wave)
  local functions = {}
  for name, body in tap.read(path):gmatch("\nname:%s+(%S+).-\nbody:(.-)\n%.%.%.") do
    functions[name] = {}
    for line in body:gmatch("\n    +([^\n]+)") do
      local opcode = line:gsub("^.- = ", ""):match("%u[%w_]+")
      if opcode and not NO_CODE[opcode] and not line:find("^%l+:") then
        table.insert(functions[name], parse_mir(line, wave))
      end
    end
  end
  return functions
end

local function decoded_sets(record)
  local sets = { read = {}, written = {} }
  for first, count, flags in record.operands:gmatch("(%d+)%+(%d+):(%l*)") do
    for register = tonumber(first), first + count - 1 do
      if register <= LAST_COMPARED_SPECIAL or register >= FILES.vgpr then
        if flags:find("r") then add_halves(sets.read, register, flags:match("[lh]")) end
        if flags:find("w") then add_halves(sets.written, register, flags:match("[lh]")) end
      end
    end
  end
  return sets
end

-- Where the two may differ: the set, the side that may have more, and the text. Only vector registers are excused.
local ACCEPTED = {
  -- llc has an instruction read the part of its destination that it keeps. Only the write can race with a load.
  { "read", "llc", "_d16" }, { "read", "llc", "_mix[lh]" }, { "read", "llc", "_dpp " }, { "read", "llc", "_sdwa " },
  { "written", "llc", "_d16" }, { "written", "llc", "_mix[lh]" }, { "read", "llc", " tfe" },
  -- Without true16 llc has a narrow store read the whole register.
  { "read", "llc", "_store_byte " }, { "read", "llc", "_store_short " }, { "read", "llc", "^ds_write_b16 " },
  -- An export names registers that it does not send.
  { "read", "llc", "^exp.* off" },
  -- Before gfx10 the encoding does not say how long an image's address is.
  { "read", "llc", "^image_.*dmask:%S+$" },
  -- m0 picks the register; the operand is only the first that it could be.
  { "written", "ours", "^v_movreld" },
}

local function is_accepted(kind, side, record, key)
  return tonumber(key:match("%d+")) >= FILES.vgpr and lists.find(ACCEPTED, function(rule)
    return rule[1] == kind and rule[2] == side and record.text:find(rule[3])
  end)
end

local function role_difference(record, instruction)
  -- After s_set_gpr_idx_on a move is relative too, which only the instructions before it show.
  if instruction.line:find("V_MOV_B32_indirect") then return nil end
  local sets = decoded_sets(record)
  for _, kind in ipairs { "read", "written" } do
    for side, pair in pairs { llc = { instruction[kind], sets[kind] }, ours = { sets[kind], instruction[kind] } } do
      for _, key in ipairs(lists.sorted_keys(pair[1])) do
        if not pair[2][key] and not is_accepted(kind, side, record, key) then
          return ("%s: %s only in %s is %s; %s"):format(record.text, kind, side, key, instruction.line)
        end
      end
    end
  end
end

for _, layout in ipairs(decoding.of_usual_release(all)) do
  local source, wave, differences, count = decoding.program(all, layout.name), layout.waves[1], {}, 0
  local options = { "-mattr=" .. table.concat(layout.features, ","), "-enable-ipra=false",
    "-amdgpu-disable-loop-alignment" }
  local object = decoding.compile(source, layout.name, "program.o", "-filetype=obj", table.unpack(options))
  local mir = mir_functions(decoding.compile(source, layout.name, "program.mir", "-stop-after=branch-relaxation",
    table.unpack(options)), wave)
  for _, records in ipairs(decoding.run(layout.name, wave, "object", object)) do
    local instructions = mir[records.name]
    if #instructions ~= #records then
      differences[#differences + 1] = ("%s has %d instructions in MIR and %d here"):format(records.name, #instructions,
        #records)
    end
    for index = 1, #instructions == #records and #records or 0 do
      differences[#differences + 1], count = role_difference(records[index], instructions[index]), count + 1
    end
  end
  assert(count > 0 or differences[1], "no instruction was compared")
  decoding.report(differences, ("%s reads and writes what llc says, in %d instructions"):format(layout.name, count))
end
tap.done()
