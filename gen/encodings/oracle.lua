-- Asks llvm-mc about many instructions at once.
local bits = require "encodings.bits"
local files = require "support.files"
local lists = require "support.lists"

---@class Sample
---@field words Words
---@field bytes integer without a literal
---@field text? string what llvm-mc prints, if the words are one instruction
---@field literal? integer the bytes that it took after the words
---@field variant? Format the one that it was made in

local oracle = {}

local USUAL_RELEASE = 22

---@param layout Layout
---@return string
function oracle.program(layout)
  return "llvm-mc-" .. (layout.release or USUAL_RELEASE)
end

-- Two s_nop instructions, which every encoding spells alike. One pads a sample and one ends it.
oracle.PADDING = 0xbf807ace
local SEPARATOR, PADDING_WORDS = 0xbf807acf, 2

---@param program string
---@param processor string
---@param features string[]
---@param options string
---@param input string[] lines
---@return string out, string errors, boolean crashed
local function run(program, processor, features, options, input)
  local target = ("-mcpu=%s -mattr=%s"):format(processor, table.concat(features, ","))
  assert(not target:find("[^%w =,+_-]"), "not a processor and features: " .. target)
  local source, errors = os.tmpname(), os.tmpname()
  files.write(source, table.concat(input, "\n") .. "\n")
  local command = "ulimit -c 0; LLVM_DISABLE_SYMBOLIZATION=1 %s -triple=amdgcn-amd-amdhsa %s %s <'%s' 2>'%s'"
  local pipe = assert(io.popen(command:format(program, target, options, source, errors)))
  local out = pipe:read("a")
  local _, how, status = pipe:close()
  local messages = files.read(errors) or ""
  os.remove(source)
  os.remove(errors)
  assert(status ~= 127, program .. " is not installed")
  return out, messages, how ~= "exit" or status > 1
end

---@param word integer
---@return string
local function spell_word(word)
  return ("%d %d %d %d "):format(word & 255, word >> 8 & 255, word >> 16 & 255, word >> 24)
end

---@param line string
---@return string
local function tidy(line)
  return (line:gsub("%s*;.*", ""):match("^%s*(.*%S)") or "")
end

---Fills in `text` and `literal`. A sample that crashes llvm-mc counts as no instruction.
---@param layout Layout
---@param features string[]
---@param samples Sample[]
---@param program? string
function oracle.disassemble(layout, features, samples, program)
  local processor = layout.name
  program = program or oracle.program(layout)
  local ending = spell_word(oracle.PADDING):rep(PADDING_WORDS) .. "] [" .. spell_word(SEPARATOR) .. "]"
  local out, _, crashed = run(program, processor, features, "--disassemble", lists.map(samples, function(sample)
    return "[" .. table.concat(lists.map(sample.words, spell_word), "", 1, sample.bytes // 4) .. ending
  end))
  if crashed then
    if #samples == 1 then return end
    oracle.disassemble(layout, features, table.move(samples, 1, #samples // 2, 1, {}), program)
    oracle.disassemble(layout, features, table.move(samples, #samples // 2 + 1, #samples, 1, {}), program)
    return
  end
  local index, lines, padding = 1, {}, 0
  for line in out:gmatch("\t([^\n]*)") do
    if line == "s_nop 0x7acf" then
      local sample = samples[index]
      sample.text, sample.literal = #lines == 1 and tidy(lines[1]) or nil, (PADDING_WORDS - padding) * 4
      if sample.literal > 0 and not (sample.text or ""):find("7ace") then sample.text = nil end
      index, lines, padding = index + 1, {}, 0
    elseif line == "s_nop 0x7ace" then
      padding = padding + 1
    elseif not line:find("^%.") then
      lines[#lines + 1] = line
    end
  end
  assert(index == #samples + 1, program .. " did not answer for every sample of " .. processor)
end

---@param listed string such as "0x00,0x01,A,A"
---@return Words, integer bytes
local function parse_bytes(listed)
  local words, count = bits.copy(), 0
  for byte in listed:gmatch("[^,]+") do
    words[count // 4 + 1] = words[count // 4 + 1] | (tonumber(byte) or 0) << count % 4 * 8
    count = count + 1
  end
  return words, count
end

---@param layout Layout
---@param features string[]
---@param lines string[] one instruction each
---@return table<integer, Sample> samples by line
---@return table<integer, string> errors by line
function oracle.assemble(layout, features, lines)
  local out, messages, crashed = run(oracle.program(layout), layout.name, features, "-show-encoding", lines)
  local samples, errors, index = {}, {}, 0
  if crashed then
    if #lines == 1 then return {}, { "crash" } end
    for _, part in ipairs { { 1, #lines // 2 }, { #lines // 2 + 1, #lines } } do
      local some, refused = oracle.assemble(layout, features, table.move(lines, part[1], part[2], 1, {}))
      table.move(some, 1, part[2] - part[1] + 1, part[1], samples)
      table.move(refused, 1, part[2] - part[1] + 1, part[1], errors)
    end
    return samples, errors
  end
  for line, message in messages:gmatch("<stdin>:(%d+):%d+: error: ([^\n]*)") do errors[tonumber(line)] = message end
  for line in out:gmatch("[^\n]+") do
    local listed = line:match("; encoding: %[(.-)%]")
    if listed then
      repeat index = index + 1 until not errors[index]
      local words, bytes = parse_bytes(listed)
      samples[index] = { words = words, bytes = bytes, text = tidy(line) }
    end
  end
  return samples, errors
end

---@param program string
---@param processor string
---@return boolean
function oracle.knows(program, processor)
  return select(2, run(program, processor, {}, "", {})) == ""
end

---Words in the library behind llvm-mc that might be mnemonics. They are only guesses, for llvm-mc to judge.
---@param layout Layout
---@param prefixes table<string, true> what comes before a mnemonic's first underscore
---@return string[]
function oracle.guess_mnemonics(layout, prefixes)
  local program = oracle.program(layout)
  local pipe = assert(io.popen(([[ldd "$(command -v %s)" | grep -o '/[^ ]*libLLVM[^ ]*' |
    LC_ALL=C xargs grep -aoE '[a-z]+_[a-z0-9_]+' | LC_ALL=C sort -u]]):format(program)))
  local words = lists.words(pipe:read("a"))
  pipe:close()
  assert(#words > 0, program .. " is not installed")
  return lists.filter(words, function(word) return prefixes[word:match("^%l+")] end)
end

return oracle
