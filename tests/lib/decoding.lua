-- Drives build/harness/decode, and compares what it prints with LLVM's text.
local Problems = require "support.problems"
local layouts = require "encodings.layouts"
local lists = require "support.lists"
local opcodes = require "encodings.opcodes"
local oracle = require "encodings.oracle"
local syntax = require "encodings.syntax"
local tables = require "load.tables"
local tap = require "tap"

local decoding = {}

function decoding.load_tables()
  local problems = Problems.new()
  local loaded = tables.load("tables", problems)
  local all = layouts.load("tables", lists.pluck(loaded.modifiers, "field"), problems)
  opcodes.load(all, "tables", problems)
  problems:stop_if_any()
  return all, loaded
end

-- The encodings that llc 22 can compile for.
function decoding.of_usual_release(all)
  return lists.filter(all.list, function(layout) return not layout.release end)
end

-- The encodings whose llvm-mc is installed. Debian 12 has none for those that name a release, so they may skip.
function decoding.with_oracle(all)
  return lists.filter(all.list, function(layout)
    local program = oracle.program(layout)
    if not layout.release or tap.run("command -v " .. program).status == 0 then return true end
    tap.skip(layout.name .. " is as in llvm-mc", program .. " is not installed")
    return false
  end)
end

-- A list of functions, each a list of records with its `result`, `fault`, `name` and `transfers`.
function decoding.run(processor, wave, mode, path, ...)
  local run = tap.run { tap.BUILD .. "/harness/decode", processor, wave, mode, path, ... }
  assert(run.status == 0, ("the decoder exited with %d: %s"):format(run.status, run.err))
  local functions, current = {}, { transfers = {} }
  for line in run.out:gmatch("[^\n]+") do
    local offset, length, class, bits, detail, operands, text =
      line:match("^(%d+)\t(%d+)\t(.-)\t(%d+)\t(.-)\t(.-)\t(.*)")
    if offset then
      current[#current + 1] = { offset = tonumber(offset), length = tonumber(length), class = class,
        bits = tonumber(bits), detail = detail, operands = operands, text = text }
    elseif line:find("^>") then
      table.insert(current.transfers, line:sub(3))
    else
      current.result, current.fault, current.name = line:match("^= (%S+) (%S+) (.*)")
      functions[#functions + 1], current = current, { transfers = {} }
    end
  end
  return functions
end

function decoding.hex(words, bytes)
  local packed = ("<I4"):rep(bytes // 4):pack(table.unpack(words, 1, bytes // 4))
  return (("%02x"):rep(#packed):format(packed:byte(1, -1)))
end

function decoding.machine(processor, wave, lines, ...)
  local path = tap.write(tap.scratch("code.hex"), table.concat(lines, "\n") .. "\n")
  return decoding.run(processor, wave, "hex", path, ...)
end

function decoding.assembly(processor, wave, lines, ...)
  local text = "f:\n\t" .. table.concat(lines, "\n\t") .. "\n"
  return decoding.run(processor, wave, "text", tap.write(tap.scratch("code.s"), text), ...)[1]
end

local function registers(text)
  local found = {}
  local operands = text:gsub("^%S+", ""):gsub("%b()", function(group)
    return group:find("^%(%-?|?[vs]%[?%d") and group or ""
  end)
  for word in operands:gmatch("%f[%w_][%a_][%w_]*%[?[%d:]*%]?%.?[lh]?") do
    if word:find("^[vsa]%[?%d") or word:find("^ttmp") or word:find("^vcc") or word:find("^exec") or word == "m0" then
      found[#found + 1] = word:gsub("^(%a+%d+)%]$", "%1")
    end
  end
  return table.concat(found, " ")
end

-- Words that fenceline does not print, since they bear on nothing that it checks.
local UNPRINTED = { " format:%b[]", " format:%d+", " scale_offset", " wait_%w+_?%w*:%d+" }
-- Other names for the same bits.
local SYNONYMS = { TH_LOAD_BYPASS = "TH_LOAD_LU", TH_STORE_BYPASS = "TH_STORE_WB" }
local SPELLED_IN_FULL = { "%-load$", "%-store$", "%-atomic", "^sample$", "^lds%-dma$", "branch$", "jump$", "^call$",
  "^s_wait", "^buffer_", "^global_" }

local spelled_in_full = { ["parameter-load"] = false }
local function is_spelled_in_full(class)
  if spelled_in_full[class] == nil then
    spelled_in_full[class] = lists.find(SPELLED_IN_FULL, function(pattern) return class:find(pattern) end) ~= nil
  end
  return spelled_in_full[class]
end

-- LLVM leaves the suffix off some mnemonics.
local function mnemonic_of(text)
  return (syntax.split_suffix(text:match("%S+")))
end

-- Nil if the record says what LLVM's text says: all of it for memory, waits and branches, and
-- the mnemonic and the registers for the rest.
function decoding.text_difference(record, expected)
  local actual = record.text
  if actual == expected then return nil end
  if is_spelled_in_full(record.class) then
    -- fenceline gives the number where s_waitcnt awaits nothing, or on gfx12 everything.
    if record.class == "s_waitcnt" and (not actual:find("cnt%(") or actual:find("kmcnt")) then return nil end
    local plain = expected:gsub("TH_%u+_BYPASS", SYNONYMS):gsub("  ", " "):gsub("lit64%((.-)%)", "%1")
      :gsub(" offset:0x0", ""):gsub(" null", " 0x0")
    for _, pattern in ipairs(UNPRINTED) do plain = plain:gsub(pattern, "") end
    if plain:gsub("^(buffer_store_lds.*) lds(.*)", "%1%2 lds") == actual:gsub(" null", " 0x0") then return nil end
  elseif actual:find(", ") and expected:sub(1, #actual + 1) == actual .. " " and not expected:find(" ::", #actual) then
    return nil -- the usual case, and quick to tell: LLVM adds only modifiers
  elseif mnemonic_of(actual) == mnemonic_of(expected) and registers(actual) == registers(expected)
      and actual:match(":: %S+") == expected:match(":: %S+") then
    return nil
  end
  return ("prints '%s' for '%s'"):format(actual, expected)
end

-- Nil if the two readers agree on an instruction.
function decoding.record_difference(binary, text, fields)
  local field = lists.find(fields, function(name) return binary[name] ~= text[name] end)
  return field and ("%s: %s is '%s' in binary and '%s' in text"):format(text.text, field, binary[field], text[field])
end

-- Writes the functions of the fixture that are for this encoding.
function decoding.program(all, encoding)
  local parts = {}
  for encodings, text in tap.read("tests/fixtures/decoder.ll"):gmatch("\n; (gfx[^\n]*)\n(define.-\n}\n)") do
    parts[#parts + 1] = all.parse_set(encodings)[encoding] and text or nil
  end
  return tap.write(tap.scratch("program.ll"), table.concat(parts))
end

-- Gives the path of llc's output.
function decoding.compile(source, processor, output, ...)
  local run = tap.run { "llc-22", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=" .. processor, source, "-o",
    tap.scratch(output), ... }
  assert(run.status == 0, processor .. ": " .. run.err:sub(1, 2000))
  return tap.scratch(output)
end

-- Compares every function of one code object with llvm-objdump's listing.
function decoding.objdump_differences(processor, path, features)
  features = "--mattr=" .. table.concat(features or {}, ",")
  local listed, current = {}, nil
  for line in tap.run { "llvm-objdump-22", "-d", "-z", "--mcpu=" .. processor, features, path }.out:gmatch("[^\n]+") do
    local text, address, words = line:match("^\t(.-)%s*// (%x+): ([%x ]+)")
    local start, name = line:match("^(%x+) <(.*)>:$")
    if text then
      table.insert(current, { text = text, offset = tonumber(address, 16) - current.start,
        length = (#words + 1) // 9 * 4,
        target = line:match("<[^>]*%+0x(%x+)>$") or line:find("<[^>]*>$") and "0" })
    elseif start then
      current = { start = tonumber(start, 16) }
      listed[name] = current
    end
  end
  local differences, count = {}, 0
  for _, records in ipairs(decoding.run(processor, "0", "object", path)) do
    differences[#differences + 1] = records.result ~= "whole" and records.name .. " is " .. records.result or nil
    for index, record in ipairs(records) do
      local expected, target = listed[records.name][index], records[(tonumber(record.detail) or -1) + 1]
      local is_branch = record.class == "jump" or record.class == "branch"
      differences[#differences + 1] = (record.offset ~= expected.offset or record.length ~= expected.length)
        and "the length of " .. expected.text
        or is_branch and (target or {}).offset ~= tonumber(expected.target, 16) and "the target of " .. expected.text
        or decoding.text_difference(record, expected.text)
    end
    count = count + #records
  end
  return differences, count
end

function decoding.report(differences, name)
  return tap.ok(#differences == 0, name,
    #differences .. " differences\n" .. table.concat(differences, "\n", 1, math.min(#differences, 12)))
end

return decoding
