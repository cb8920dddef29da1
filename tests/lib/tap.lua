-- TAP output and child processes for the tests.
local lfs = require "lfs"

local tap = {}

tap.BUILD = os.getenv("BUILD") or "build"
tap.FENCELINE = tap.BUILD .. "/fenceline"

tap.SANITIZED = (os.getenv("SANITIZE") or "") ~= ""

local count = 0

function tap.note(text)
  print("# " .. tostring(text):gsub("\n", "\n# "))
end

function tap.ok(passed, name, detail)
  count = count + 1
  print(("%s %d - %s"):format(passed and "ok" or "not ok", count, (name:gsub("[#\n]", " "))))
  if not passed and detail then io.stderr:write("# ", (tostring(detail):sub(1, 4000):gsub("\n", "\n# ")), "\n") end
  return passed
end

function tap.skip(name, reason)
  count = count + 1
  print(("ok %d - %s # SKIP %s"):format(count, name:gsub("[#\n]", " "), reason))
end

function tap.is(actual, expected, name)
  return tap.ok(actual == expected, name, ("expected: %s\n  actual: %s"):format(expected, actual))
end

function tap.has(text, part, name)
  return tap.ok(text:find(part, 1, true), name, ("expected to find: %s\nin: %s"):format(part, text))
end

function tap.done()
  assert(count > 0, "no test ran")
  print("1.." .. count)
end

function tap.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

function tap.write(path, text)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
  return path
end

function tap.quote(word)
  return "'" .. tostring(word):gsub("'", "'\\''") .. "'"
end

function tap.absolute(path)
  return path:find "^/" and path or lfs.currentdir() .. "/" .. path
end

-- A fresh folder under the build for this test file.
local scratch
function tap.scratch(name)
  if not scratch then
    scratch = tap.BUILD .. "/scratch/" .. (arg[0]:match("([^/]+)%.t$") or "bench")
    local deepest = scratch .. (tap.SANITIZED and "/sanitizer" or "")
    assert(os.execute(("rm -rf %s && mkdir -p %s"):format(tap.quote(scratch), tap.quote(deepest))))
  end
  return name and scratch .. "/" .. name or scratch
end

-- A sanitizer would exit with 1, which is a verdict. A pipeline can hide any status, so its report is looked for too.
-- G_SLICE gives GLib's small blocks to the allocator that ASan watches.
local SANITIZER_STATUS = 99
local function sanitizer_settings()
  return ("export G_SLICE=always-malloc UBSAN_OPTIONS=exitcode=%d:print_stacktrace=1 ASAN_OPTIONS=%s; "):format(
    SANITIZER_STATUS, tap.quote(('exitcode=%d:detect_leaks=1:allocator_may_return_null=1:log_path="%s"'):format(
      SANITIZER_STATUS, tap.absolute(tap.scratch("sanitizer/report")))))
end

-- GCC's UBSan writes to standard error, whatever log_path says.
local function sanitizer_report(result)
  local folder, reports = tap.scratch("sanitizer"), {}
  for name in lfs.dir(folder) do
    local path = folder .. "/" .. name
    local text = name:find "^report" and tap.read(path) or ""
    reports[#reports + 1] = text:find("ERROR", 1, true) and os.remove(path) and text or nil
  end
  for _, text in ipairs { result.err, result.out } do
    reports[#reports + 1] = text:find(": runtime error: ", 1, true) and text or nil
  end
  return (reports[1] or result.status == SANITIZER_STATUS) and table.concat(reports, "\n")
end

-- SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV.
local CRASHES = { [132] = true, [134] = true, [135] = true, [136] = true, [139] = true }

-- In a pipeline the status may be another program's.
local function is_ours(command)
  return (command:find(tap.FENCELINE, 1, true) or command:find(tap.BUILD .. "/harness/", 1, true))
    and not command:find(" | ", 1, true)
end

-- Runs a list of words, or a shell line. A signal gives a status of 128 or more. A sanitizer's report is a failed test,
-- as is a crash of a program of ours.
function tap.run(command)
  if type(command) == "table" then
    local words = {}
    for index, word in ipairs(command) do words[index] = tap.quote(word) end
    command = table.concat(words, " ")
  end
  local errors = tap.scratch("stderr")
  local settings = tap.SANITIZED and sanitizer_settings() or ""
  local pipe = assert(io.popen(("%s{ %s\n} 2>%s"):format(settings, command, errors)))
  local out = pipe:read("a")
  local _, how, code = pipe:close()
  local result = { out = out, err = tap.read(errors), status = how == "exit" and code or 128 + code }
  local report = tap.SANITIZED and sanitizer_report(result)
  if report then tap.ok(false, "no sanitizer objects", command:sub(1, 500) .. "\n" .. report) end
  if CRASHES[result.status] and is_ours(command) then
    tap.ok(false, "no crash", ("status %d: %s\n%s"):format(result.status, command:sub(1, 500), result.err))
  end
  return result
end

-- The output of a command that must succeed.
function tap.output(command)
  local result = tap.run(command)
  assert(result.status == 0, ("status %d: %s"):format(result.status, result.err))
  return result.out
end

-- Runs build/fenceline with JSON output, which comes back decoded as `json`.
function tap.fenceline_json(...)
  local command = { tap.FENCELINE, ... }
  table.move({ "--format", "json" }, 1, 2, #command + 1, command)
  local result = tap.run(command)
  local decoded, json = pcall(require("cjson").decode, result.out)
  result.json = assert(decoded and json, "no JSON: " .. result.err)
  return result
end

-- Why a test cannot run, if one of these programs or files is missing. Under CI that is a failure.
local function lack_of(...)
  for _, name in ipairs { ... } do
    if tap.run(("test -e %s || command -v %s"):format(tap.quote(name), tap.quote(name))).status ~= 0 then
      assert(os.getenv("CI") ~= "true", name .. " is missing")
      return name .. " is not installed"
    end
  end
end

-- Whether these programs and files are there. If not, the test of that name is skipped.
function tap.can(name, ...)
  local reason = lack_of(...)
  if reason then tap.skip(name, reason) end
  return not reason
end

-- Skips the rest of the file when a program or a file is missing.
function tap.needs(...)
  local reason = lack_of(...)
  if not reason then return end
  if count > 0 then tap.skip("the rest of the file", reason) end
  print(count > 0 and "1.." .. count or "1..0 # SKIP " .. reason)
  os.exit(0)
end

-- For a test of the generator or the build, in which the sanitizers have nothing to watch.
function tap.skip_when_sanitized()
  if not tap.SANITIZED then return end
  print("1..0 # SKIP it tests the generator or the build")
  os.exit(0)
end

return tap
