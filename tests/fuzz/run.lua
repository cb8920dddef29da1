-- Runs the libFuzzer targets beside this file, one after another: run.lua [SECONDS [NAME...]].
-- A target's corpus, log and findings stay in its folder under the build, so a later run goes on from there.
local lfs = require "lfs"
local lists = require "support.lists"
local samples = require "samples"
local tap = require "tap"

local LONGEST_INPUT, LONGEST_WORD = 16384, 64

-- libFuzzer's own limit on one allocation would stop at those that the readers are meant to survive.
local SETTINGS = "G_SLICE=always-malloc ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=256 "
  .. "UBSAN_OPTIONS=print_stacktrace=1 PATH=$PATH:/usr/lib/llvm-22/bin"
local FLAGS = "-malloc_limit_mb=65536 -timeout=20 -close_fd_mask=2 -print_final_stats=1 -max_len=" .. LONGEST_INPUT

-- Where the words of a text format are spelled out: the strings of its reader, and the cells of its tables.
local VOCABULARIES = {
  assembly = "verifier/input/*.c tables/instructions/modifiers.csv tables/hardware/counters.csv "
    .. "tables/hardware/processors.csv tables/encodings/opcodes/*.csv",
  baseline = "verifier/report/baseline*.c",
  manifest = "tables/hardware/processors.csv tables/probes/languages.csv tables/hardware/modes.csv "
    .. "tables/model/editions.csv tables/virtual/*.csv",
  metadata = "verifier/input/yaml_metadata.c",
  ptx = "verifier/input/virtual/ptx.c tables/virtual/*.csv",
}

-- Gives the flag that names the dictionary, or "".
local function dictionary(name, folder)
  if not VOCABULARIES[name] then return "" end
  local words = {}
  for path in tap.run("ls " .. VOCABULARIES[name]).out:gmatch "[^\n]+" do
    local text = tap.read(path):gsub("\n#[^\n]*", "")
    for word in text:gmatch(path:find "%.c$" and '"([%w_.:]+)"' or "%a[%w_.:]+") do
      words[#words + 1] = #word <= LONGEST_WORD and ('"%s"\n'):format(word) or nil
    end
  end
  tap.write(folder .. "/words", table.concat(lists.unique(words)))
  return "-dict=words"
end

local function all_targets()
  local names = {}
  for file in lfs.dir("tests/fuzz") do names[#names + 1] = file:match "^(.*)%.c$" end
  table.sort(names)
  return names
end

local function seed(name, corpus)
  if lfs.attributes(corpus) then return end
  local seeds = samples[name]()
  assert(tap.run { "mkdir", "-p", corpus }.status == 0)
  for _, sample in ipairs(seeds) do
    tap.write(corpus .. "/" .. sample.name, (sample.target and sample.target .. "\n" or "") .. sample.bytes)
  end
end

-- Says whether the target found nothing.
local function fuzz(name, seconds)
  local folder = ("%s/runs/%s"):format(tap.BUILD, name)
  seed(name, folder .. "/corpus")
  local passed = os.execute(("cd %s && %s ../../fuzz/%s %s %s -max_total_time=%d corpus >log 2>&1"):format(
    tap.quote(folder), SETTINGS, name, FLAGS, dictionary(name, folder), seconds))
  local log = tap.read(folder .. "/log")
  print(("%-10s %s executions, %s edges: %s"):format(name, log:match "number_of_executed_units: (%d+)" or "?",
    log:match ".*cov: (%d+)" or "?", passed and "nothing found" or "FAILED, see " .. folder .. "/log"))
  return passed
end

local seconds = math.tointeger(tonumber(arg[1] or 600))
local names = arg[2] and { table.unpack(arg, 2) } or all_targets()
local usable = seconds and seconds > 0
for _, name in ipairs(names) do usable = usable and samples[name] end
if not usable then
  io.stderr:write("usage: ./build.sh fuzz [SECONDS [", table.concat(all_targets(), "|"), "]...]\n")
  os.exit(2)
end
local passed = true
for _, name in ipairs(names) do passed = fuzz(name, seconds) and passed end
os.exit(passed)
