-- Drops or weakens every wait, invalidate, write-back and cache bit that llc-22 emits for a required step.
-- Each round mutates some probes and leaves the rest; exactly the mutated ones must be flagged.
local tap = require "tap"
local wrappers = require "wrappers"

tap.needs("llc-22")
math.randomseed(1)

-- Loaded probes have something outstanding in every counter, so each of their waits is needed.
local PROBES = "[!c]*_loaded_kernel_O2"
local EDITION = "llvm-22" -- the one that this compiler follows
local replay = wrappers.compiler("replay", "cat " .. tap.scratch("mutated.s"))

local function split_functions(assembly)
  local functions = {}
  for name, body in assembly:gmatch("\n([%w_]+_O2):[^\n]*\n(.-s_endpgm)") do
    local probe = { name = name, lines = {} }
    for line in body:gmatch("\t([%l][^\n]*)") do
      table.insert(probe.lines, line)
      if line == "s_sleep 101" then
        probe.first = #probe.lines elseif line == "s_sleep 102" then probe.last = #probe.lines
      end
    end
    functions[#functions + 1] = probe
  end
  return functions
end

local function steps_by_symbol(target, mode)
  local by_symbol = {}
  local shown = tap.fenceline_json("show", target, "--mode", mode, "--edition", EDITION)
  for _, sequence in ipairs(shown.json.sequences) do
    local name = sequence.cell.name .. (mode == "default" and "" or " " .. mode) .. " loaded kernel O2"
    by_symbol[name:gsub("[^%w]", "_")] = sequence.steps
  end
  return by_symbol
end

-- Raises one counter of a wait to `count`, or takes it out.
local function weaken_wait(line, counter, count)
  local high, low, immediate = line:match("^s_wait_(%a+)_(%a+) (%S+)")
  if counter == high or counter == low then
    return ("s_wait_%s_%s %d"):format(high, low, tonumber(immediate) | (count or 63) << (counter == high and 8 or 0))
  elseif line:find("^s_wait%a*_" .. counter .. " ") then
    return count and line:gsub("0x0$", count) or ""
  end
  return (line:gsub(" " .. counter .. "%(0%)", count and (" %s(%d)"):format(counter, count) or "")
    :gsub("^s_waitcnt$", ""))
end

local function edited(probe, first, last, edit)
  local lines = table.move(probe.lines, 1, #probe.lines, 1, {})
  for index = first, last do lines[index] = edit(lines[index]) end
  return lines
end

local NARROWER = { SCOPE_SYS = "SCOPE_DEV", SCOPE_DEV = "SCOPE_SE", SCOPE_SE = "SCOPE_CU" }

local function add_bit_mutants(mutants, probe, index, step, rule)
  for bit in step.instruction:gmatch(" (%S+)") do
    local narrower = bit:gsub("SCOPE_%u+", NARROWER)
    local replacement = narrower ~= bit and " " .. narrower or ""
    local lines = edited(probe, index, index, function(line) return (line:gsub(" " .. bit, replacement)) end)
    mutants[#mutants + 1] = { lines = lines, rule = bit:find("RETURN") and "missing%-access" or rule }
  end
end

local function is_access(text)
  return text:find("_load") or text:find("_store") or text:find("_atomic")
end

local function find_line(probe, matches)
  for index = probe.first, probe.last do
    if matches(probe.lines[index]) then return index end
  end
end

local function mutants_of(probe, steps)
  local mutants, trailing = {}, false
  local access = find_line(probe, function(line)
    return line:find("^ds_") or not line:find("^s_") and is_access(line)
  end)
  for _, step in ipairs(steps) do
    local counter = step.instruction:match("^s_wait.-[ _](%a+cnt)[ (]")
    if counter then
      local first, last = trailing and access or 1, not trailing and access or probe.last
      -- A count of 1 leaves only an atomic untranslated, which another atomic need not await.
      local may_be_one = counter == "xcnt" and probe.name:find("^atomicrmw")
      for _, count in ipairs(may_be_one and { false } or { false, 1 }) do
        local lines = edited(probe, first, last, function(line)
          -- A wait for loads or stores implies one for their address translation.
          if counter == "xcnt" then line = weaken_wait(weaken_wait(line, "loadcnt"), "storecnt") end
          return weaken_wait(line, counter, count or nil)
        end)
        mutants[#mutants + 1] = { lines = lines, rule = "wait" }
      end
    elseif is_access(step.instruction) then
      trailing = true
      add_bit_mutants(mutants, probe, access, step, "weak%-cache%-bits")
    else
      local index = find_line(probe, function(line) return line == step.instruction end)
      local rule = step.instruction:find("inv") and "missing%-invalidate" or "missing%-writeback"
      mutants[#mutants + 1] = { lines = edited(probe, index, index, function() return "" end), rule = rule }
      add_bit_mutants(mutants, probe, index, step, rule)
    end
  end
  return mutants
end

-- Gives the rule that each mutated probe must draw.
local function write_round(functions)
  local text, expected = {}, {}
  for _, probe in ipairs(functions) do
    local mutant = math.random(4) > 1 and table.remove(probe.mutants)
    expected[probe.name] = mutant and mutant.rule or nil
    text[#text + 1] = (".globl %s\n%s:\n%s\n")
      :format(probe.name, probe.name, table.concat((mutant or probe).lines, "\n"))
  end
  tap.write(tap.scratch("mutated.s"), table.concat(text))
  return expected
end

local function mutate(target, mode, feature)
  local steps = steps_by_symbol(target, mode)
  local compiled = tap.run(("%s probes --target %s --mode %s --probe '%s' | sed '/^define.*_constant_/,/^}/d' | "
    .. "llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=%s %s")
      :format(tap.FENCELINE, target, mode, PROBES, target, feature or ""))
  local functions, remaining, total, wrong = split_functions(compiled.out), 0, 0, {}
  for _, probe in ipairs(functions) do
    probe.mutants = mutants_of(probe, steps[probe.name])
    remaining = remaining + #probe.mutants
  end
  while remaining > 0 do
    local expected, caught = write_round(functions), {}
    local report = tap.fenceline_json("conform", "--compiler", replay, "--target", target, "--mode", mode, "--probe",
      PROBES, "--edition", EDITION)
    for _, finding in ipairs(report.json.findings) do
      local name = finding["function"]
      if not expected[name] and finding.cell.space ~= "constant" then wrong[#wrong + 1] = "false alarm in " .. name end
      caught[name] = caught[name] or expected[name] and finding.severity == "error"
        and finding.rule:find(expected[name])
    end
    for name, rule in pairs(expected) do
      if not caught[name] then wrong[#wrong + 1] = ("missed %s in %s"):format(rule, name) end
      remaining, total = remaining - 1, total + 1
    end
  end
  tap.ok(total > #functions / 2 and #wrong == 0,
    ("%s %s: %d mutants, each caught in its own probe"):format(target, mode, total), table.concat(wrong, "\n"))
end

mutate("gfx900", "default")
mutate("gfx90a", "notgsplit")
mutate("gfx90a", "tgsplit", "-mattr=+tgsplit")
mutate("gfx942", "notgsplit")
mutate("gfx942", "tgsplit", "-mattr=+tgsplit")
mutate("gfx1030", "wgp")
mutate("gfx1100", "cu", "-mattr=+cumode")
mutate("gfx1200", "wgp")
mutate("gfx1200", "cu", "-mattr=+cumode")
mutate("gfx1250", "default")
tap.done()
