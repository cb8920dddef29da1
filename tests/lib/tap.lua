-- TAP output and child processes for the tests.
local tap = {}

tap.BUILD = os.getenv("BUILD") or "build"
tap.FENCELINE = tap.BUILD .. "/fenceline"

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

-- A fresh folder under build/ for this test file.
local scratch
function tap.scratch(name)
  if not scratch then
    scratch = "build/scratch/" .. (arg[0]:match("([^/]+)%.t$") or "bench")
    assert(os.execute(("rm -rf %s && mkdir -p %s"):format(scratch, scratch)))
  end
  return name and scratch .. "/" .. name or scratch
end

-- Runs a list of words, or a shell line. A crash gives a status of 128 or more.
function tap.run(command)
  if type(command) == "table" then
    local words = {}
    for index, word in ipairs(command) do words[index] = tap.quote(word) end
    command = table.concat(words, " ")
  end
  local errors = tap.scratch("stderr")
  local pipe = assert(io.popen(("{ %s\n} 2>%s"):format(command, errors)))
  local out = pipe:read("a")
  local _, how, code = pipe:close()
  return { out = out, err = tap.read(errors), status = how == "exit" and code or 128 + code }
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

-- Skips the whole file when a program or a file is missing. Under CI that is a failure.
function tap.needs(...)
  for _, name in ipairs { ... } do
    if tap.run(("test -e %s || command -v %s"):format(tap.quote(name), tap.quote(name))).status ~= 0 then
      assert(os.getenv("CI") ~= "true", name .. " is missing")
      print(("1..0 # SKIP %s is not installed"):format(name))
      os.exit(0)
    end
  end
end

return tap
