-- `./build.sh package`: the .deb, unpacked and run.
local tap = require "tap"

tap.skip_when_sanitized()
tap.needs("dpkg-shlibdeps", "lintian", "llc-22")

local FOLDER, ROOT = tap.scratch("a folder"), tap.scratch("root")
local made = tap.run("umask 077 && DEBFULLNAME='Package test' DEBEMAIL=test@fenceline.invalid ./build.sh package "
  .. tap.quote(FOLDER))
local deb = made.out:match("^wrote (.*)\n$")
assert(tap.ok(deb and made.err == "", "it writes a package, with no warning", made.err))

local function field(name)
  return tap.run { "dpkg-deb", "--field", deb, name }.out
end

local version = tap.run { tap.FENCELINE, "--version" }.out
tap.is("fenceline " .. field("Version"), version:match(".-\n"), "its version is the program's")
tap.ok(field("Depends"):find("libelf1.- %(>=") and not field("Depends"):find("lua"), "it needs libelf and no Lua",
  field("Depends"))
tap.ok(field("Depends"):find("libarchive13") and field("Depends"):find("libdw1") and field("Depends"):find("libyaml"),
  "and what it loads on first use")
tap.has(field("Built-Using"), "spirv-tools (= ", "it names what it holds a copy of")
tap.is(tap.run(("dpkg-deb --contents %s | cut -d' ' -f1,2 | LC_ALL=C sort -u"):format(tap.quote(deb))).out,
  "-rw-r--r-- root/root\n-rwxr-xr-x root/root\ndrwxr-xr-x root/root\n", "owners and modes ignore who built it")

tap.run { "dpkg-deb", "--extract", deb, ROOT }
for _, path in ipairs { "include/fenceline/address_spaces.h", "share/man/man1/fenceline.1.gz",
  "share/bash-completion/completions/fenceline", "share/zsh/vendor-completions/_fenceline",
  "share/doc/fenceline/spec/families/gfx942.md", "share/doc/fenceline/tables/sequences/gfx942.csv" } do
  tap.is(tap.run { "test", "-s", ROOT .. "/usr/" .. path }.status, 0, "it holds " .. path)
end
local found = tap.run { ROOT .. "/usr/bin/fenceline", "conform", "--compiler", "llc-22", "--target", "gfx942",
  "--probe", "store_release_system_generic*" }
tap.has(found.out, "[writeback-not-awaited]", "its program finds llc-22's fault")

-- A program built with sanitizers is not one to ship.
if os.getenv("SANITIZE") then
  tap.skip("lintian finds nothing", "built with sanitizers")
else
  local linted = tap.run { "lintian", "--fail-on", "error,warning", deb }
  tap.ok(linted.status == 0, "lintian finds nothing", linted.out .. linted.err)
end
tap.done()
