-- The recipes of docs/ci.md, as the page has them: each fails on a real fault until its baseline lists it.
local tap = require "tap"

tap.needs("llc-22", "clang-22", "prove", "lit-22", "cmake", "ctest")

local PAGE, PROJECT = tap.read("docs/ci.md"), tap.scratch("project")
local PATH = tap.run { "realpath", tap.BUILD }.out:gsub("\n", ":") .. os.getenv("PATH")

-- A fenced block opens with a comment that names its file.
local function write_files(option)
  for text, name in PAGE:gmatch("```%l+\n(%S+ (%S+)\n.-)```") do
    tap.run { "mkdir", "-p", (PROJECT .. "/" .. name):match("(.*)/") }
    tap.write(PROJECT .. "/" .. name, (text:gsub("%-%-baseline", option)))
  end
end

local function run(command, option)
  write_files(option)
  return tap.run(("cd %s && PATH=%s && %s"):format(PROJECT, tap.quote(PATH), command))
end

for _, recipe in ipairs { { "prove", "known.csv" }, { "lit", "test/known.csv" }, { "CTest", "known.csv" } } do
  local name, baseline = recipe[1], PROJECT .. "/" .. recipe[2]
  local command = PAGE:match("\n## " .. name .. "\n.-```\n\n    ([^\n]*)")
  os.remove(baseline)
  run(command, "--write-baseline")
  local known = tap.read(baseline)
  tap.has(known, "writeback-not-awaited", name .. ": the baseline lists the fault")
  local passed = run(command, "--baseline")
  tap.ok(passed.status == 0, name .. ": it passes with that baseline", passed.out .. passed.err)
  tap.write(baseline, known:match(".-\n"))
  local failed = run(command, "--baseline")
  tap.ok(failed.status > 0 and failed.status < 126, name .. ": it fails with an empty one", failed.out .. failed.err)
end
tap.done()
