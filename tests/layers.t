-- The folders of verifier/ include each other in one direction only.
local lists = require "support.lists"
local tap = require "tap"

tap.skip_when_sanitized()

-- Each may include those before it, but for the exceptions.
local ORDER = lists.words "base target input ir flow value sequence rules match conform report api cli"
local NEVER = {
  ir = "input", flow = "input ir", value = "input ir", sequence = "input ir", rules = "input ir", match = "input rules",
  report = "input conform",
}

local function may_include(folder, other)
  local from, to = lists.index_of(ORDER, folder), lists.index_of(ORDER, other)
  return from and to and to <= from and not lists.set(lists.words(NEVER[folder] or ""))[other]
end

tap.ok(not may_include("flow", "value") and not may_include("rules", "input") and may_include("rules", "flow"),
  "the order forbids and allows")
tap.is(tap.run("ls verifier | sort").out, table.concat(lists.sorted_keys(lists.set(ORDER)), "\n") .. "\n",
  "it has every folder")

local breaches, seen = {}, 0
for file, folder, other in tap.run([[grep -r '^ *# *include *"' verifier]]).out
  :gmatch '(verifier/(%w+)/[^:\n]*):[^"\n]*"([^"/\n]*)/' do
  seen = seen + 1
  breaches[#breaches + 1] = not may_include(folder, other) and ("%s includes %s/"):format(file, other) or nil
end
tap.ok(seen > #ORDER, "includes were found")
tap.is(table.concat(breaches, "\n"), "", "and all keep to it")

-- What holds for the whole process is cli/'s to choose. The janitor is a forked process of its own.
local POLICY = lists.set(lists.words "signal __sysv_signal sigaction raise atexit exit _exit _Exit")
local choosers = {}
local symbols = tap.run(("nm -A $(cat %s/linked) %s/obj/verifier/cli/policy.o"):format(tap.BUILD, tap.BUILD)).out
for object, kind, symbol in symbols:gmatch "/verifier/(%S+)%.o:%x* +(%a) (%S+)" do
  if POLICY[symbol] or kind ~= "U" and symbol:find "^[mc]alloc$" then
    choosers[object == "cli/policy" and object or object .. " " .. symbol] = true
  end
end
tap.is(table.concat(lists.sorted_keys(choosers), ", "), "base/janitor _exit, cli/policy",
  "only cli/ sets signals, ends the process or replaces malloc")

local program = tap.run { "readelf", "--wide", "--dynamic", "--relocs", tap.FENCELINE }.out
tap.ok(program:find "Flags:[^\n]* PIE" and program:find "%[libelf%.so" and not program:find "%[libarchive",
  "the program is position-independent, and links the shared libraries that most inputs need")
local pointers = tap.run(("readelf --wide --relocs %s/obj/%s/gen/*.o | awk '/^Relocation section/ "
  .. "{ is_data = /data/ } is_data && /^[0-9a-f]+ / { count++ } END { print count }'"):format(tap.BUILD, tap.BUILD)).out
tap.ok(tonumber(pointers) < 8000, "generated data has few pointers to relocate at each start", pointers)
tap.done()
