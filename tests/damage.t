-- Seeded random damage to sound input of every kind. Whatever the damage, the run ends with a verdict, each file is
-- accounted for, and the report is well-formed and the same for any -j.
local cjson = require "cjson"
local lists = require "support.lists"
local samples = require "samples"
local tap = require "tap"

tap.needs("clang-22", "clang-offload-bundler-22", "llc-22", "ld.lld-22")
math.randomseed(10)

local MARKS = {
  "\0", "\n", "\r", '"', "/*", "//", ";", ":", ",", "(", "[", "{", "}", "-", "\255\255\255\255", "99999999999",
}

local function piece(bytes)
  local start = math.random(#bytes)
  return bytes:sub(start, start + math.random(0, 60))
end

-- Each gives the bytes to put at a place, and how many they replace.
local EDITS = {
  function() return string.char(math.random(0, 255)), 1 end,
  function() return MARKS[math.random(#MARKS)], math.random(0, 1) end,
  function() return "", math.random(40) end,
  function(bytes) return piece(bytes), 0 end,
  function(bytes)
    local new = piece(bytes)
    return new, #new
  end,
}

local function damage(bytes)
  for _ = 1, math.random(3) do
    local at = math.random(#bytes)
    local new, replaced = EDITS[math.random(#EDITS)](bytes)
    bytes = bytes:sub(1, at - 1) .. new .. bytes:sub(at + replaced) .. (#bytes < 50 and bytes or "")
  end
  return bytes
end

local function damaged(sound) return damage(sound[math.random(#sound)].bytes) end

local function holds_for_files(kind, sound, count)
  local paths = {}
  for index = 1, count do paths[index] = tap.write(tap.scratch(("%s-%d"):format(kind, index)), damaged(sound)) end
  local function run(...) return tap.run(lists.append({ tap.FENCELINE, ... }, paths)) end
  local function check(jobs) return run("check", "--advice", "--format", "json", "-j", jobs) end
  local one, three = check(1), check(3)
  local is_json, report = pcall(cjson.decode, one.out)
  tap.ok(is_json and utf8.len(one.out) and (one.status == 1 or one.status == 2), kind .. ": check reports", one.err)
  tap.ok(one.out == three.out and one.err == three.err, kind .. ": the same for any -j")
  tap.ok(#report.refused > 0 and report.summary.code_objects > 0
    and #report.refused + report.summary.code_objects + report.summary.unchecked >= count,
    kind .. ": some files are read, and the others are refused")
  local explained = run("explain", "--format", "json")
  tap.ok(explained.status == 2 and pcall(cjson.decode, explained.out), kind .. ": explain reports", explained.err)
end

holds_for_files("assembly", lists.filter(samples.assembly { "gfx942", "gfx1200" }, function(sample)
  return not sample.target
end), 1500)
holds_for_files("bundles", samples.bundles(), 1500)
holds_for_files("ptx", samples.ptx(), 500)
holds_for_files("spirv", samples.spirv(), 500)

-- These end the run when they are refused, so each takes a run of its own.
local function holds_for_runs(kind, path, sound, arguments)
  local wrong, refusals = {}, 0
  for _ = 1, 60 do
    tap.write(path, damaged(sound))
    local result = tap.run(lists.append({ tap.FENCELINE }, arguments))
    local is_refused = result.status == 2 and result.err:find(path, 1, true)
    refusals = refusals + (is_refused and 1 or 0)
    wrong[#wrong + 1] = not is_refused and (result.status > 2 or result.out == "") and result.err or nil
  end
  tap.ok(#wrong == 0 and refusals > 0, kind .. ": refused by name, or else used", table.concat(wrong))
end

local known = tap.scratch("damaged.csv")
holds_for_runs("baseline", known, samples.baseline(), { "check", tap.scratch("faults.s"), "--baseline", known })
holds_for_runs("manifest", tap.scratch("probes/manifest.json"), samples.manifest(),
  { "conform", "--from", tap.scratch("probes") })
tap.done()
