-- Weakens each wait in compiled kernels, one at a time. The verifier must object exactly when a simulation
-- of all paths does, and the wait that it offers must mend the kernel.
local kernels = require "kernels"
local lists = require "support.lists"
local simulation = require "simulation"
local tap = require "tap"

tap.needs("llc-22", "opt-22")

local SEED, KERNELS, MOST_STATES = tonumber(os.getenv("SEED") or 1), tonumber(os.getenv("KERNELS") or 10), 2000
local TARGETS = { gfx803 = 8, gfx900 = 9, gfx942 = 9, gfx1030 = 10, gfx1100 = 11, gfx1200 = 12 }

local function split(text)
  local lines = {}
  for line in text:gmatch("[^\n]+") do lines[#lines + 1] = line end
  return lines
end

-- The wait left out, and each of its counts one higher.
local function weaker_forms(line)
  local forms = { "" }
  for first, count, last in line:gmatch("cnt%(()(%d+)()") do
    forms[#forms + 1] = line:sub(1, first - 1) .. tonumber(count) + 1 .. line:sub(last)
  end
  local mnemonic, packed = line:match("^(%s+s_wait_%S+) (0x%x+)")
  for _, step in ipairs(packed and { 1, mnemonic:find("cnt_dscnt") and 0x100 or nil } or {}) do
    forms[#forms + 1] = ("%s 0x%x"):format(mnemonic, tonumber(packed) + step)
  end
  return forms
end

-- The simulation takes every branch both ways and knows no lanes, so the verifier is told nothing of either.
local function hide_conditions(body)
  return (body:gsub("s_cbranch_%w+", "s_bcnt1_i32_b32 ttmp0, ttmp0\n\ts_cbranch_scc1")
    :gsub("\n[^\n]*exec[^\n]*", "%0\n\ts_brev_b32 exec_lo, exec_lo"))
end

local function mutants_of(assembly)
  local mutants = {}
  for body in assembly:gmatch("\nrandom%d+:[^\n]*(.-)\n%s*%.section") do
    local lines = split(hide_conditions(body))
    table.insert(mutants, { lines = lines, change = "nothing" })
    for index, line in ipairs(lines) do
      for _, form in ipairs(line:find("^%s+s_wait%S*cnt") and weaker_forms(line) or {}) do
        table.insert(mutants, { lines = lists.with(lines, { [index] = form .. " " }), change = line .. " -> " .. form })
      end
    end
  end
  return mutants
end

-- Gives each mutant its findings, with `at` as a place in its lines.
local function check(target, mutants, ...)
  local parts, line = {}, 0
  for index, mutant in ipairs(mutants) do
    local body = table.concat(mutant.lines, "\n"):gsub("%.LBB", ".L" .. index .. "BB")
    parts[index] = (".type m%d,@function\nm%d:\n%s\n"):format(index, index, body)
    mutant.findings, mutant.start, line = {}, line + 2, line + 2 + #mutant.lines
  end
  local result = tap.fenceline_json("check", "--target", target,
    tap.write(tap.scratch("mutants.s"), table.concat(parts)), ...)
  assert(result.json.summary.functions == #mutants and result.json.summary.unchecked == 0, result.err)
  for _, finding in ipairs(result.json.findings) do
    local mutant = mutants[tonumber(finding["function"]:sub(2))]
    finding.at = math.tointeger(finding.line) - mutant.start
    table.insert(mutant.findings, finding)
  end
end

local function mended(mutant)
  local lines = lists.with(mutant.lines)
  for index = #mutant.findings, 1, -1 do
    local finding = mutant.findings[index]
    for _, wait in ipairs(split(finding.fix)) do table.insert(lines, finding.at, "\t" .. wait) end
  end
  return lines
end

-- With every count at zero, each piece of advice must leave the kernel sound.
local function check_advice(target, mutants)
  local strict, notes, unsound = {}, 0, {}
  for _, mutant in ipairs(mutants) do
    strict[#strict + 1] = mutant.change == "nothing" and { lines = lists.map(mutant.lines, function(line)
      return (line:gsub("cnt%(%d+%)", "cnt(0)"):gsub("cnt 0x%x+", "cnt 0x0"))
    end) } or nil
  end
  check(target, strict, "--advice")
  for _, kernel in ipairs(strict) do
    for _, note in ipairs(lists.filter(kernel.findings, function(note) return note.rule == "wait-too-strong" end)) do
      local lines = lists.with(kernel.lines, { [note.at] = "" })
      for _, wait in ipairs(split(note.fix)) do table.insert(lines, note.at, "\t" .. wait) end
      notes = notes + 1
      unsound[#unsound + 1] = simulation.has_hazard(lines, TARGETS[target], MOST_STATES) and note.message or nil
    end
  end
  tap.is(table.concat(unsound, "\n"), "", target .. ": the advice is sound")
  return notes
end

local source = tap.write(tap.scratch("kernels.ll"), kernels.module(SEED, KERNELS, { flat = true, length = 10 }))
local notes = 0
for _, target in ipairs(lists.sorted_keys(TARGETS)) do
  local compiled = tap.run(kernels.command(source, 22, target, 2, "-"))
  assert(compiled.status == 0, compiled.err)
  local mutants, needed, spare, wrong, unmended = mutants_of(compiled.out), 0, 0, {}, {}
  check(target, mutants)
  for _, mutant in ipairs(mutants) do
    local hazard = simulation.has_hazard(mutant.lines, TARGETS[target], MOST_STATES)
    needed, spare = needed + (hazard and 1 or 0), spare + (hazard == false and 1 or 0)
    if hazard ~= nil and hazard ~= (#mutant.findings > 0) then
      table.insert(wrong, ("line %d, %s: %s"):format(mutant.start, hazard and "missed" or "false alarm", mutant.change))
    end
    if hazard and simulation.has_hazard(mended(mutant), TARGETS[target], MOST_STATES) then
      table.insert(unmended, mutant.change)
    end
  end
  tap.note(("%s: %d mutants, %d faulty, %d sound"):format(target, #mutants, needed, spare))
  tap.ok(needed > 10 * KERNELS and spare >= KERNELS and needed + spare > 0.9 * #mutants,
    target .. ": the simulation decides enough of both kinds")
  tap.is(table.concat(wrong, "\n"), "", target .. ": the verifier agrees with it")
  tap.is(table.concat(unmended, "\n"), "", target .. ": the offered waits mend the faults")
  notes = notes + check_advice(target, mutants)
end
tap.ok(notes >= KERNELS, "there was advice to try")
tap.done()
