-- `./build.sh install`, what it installs, and what build.sh says when it cannot go on.
local lists = require "support.lists"
local tap = require "tap"

tap.skip_when_sanitized()
tap.needs("clang-22", "man", "script", "zsh")

local ROOT = tap.run("realpath " .. tap.scratch()).out:gsub("\n", "") .. "/a root"
local PREFIX = ROOT .. "/opt/fence line"
local PROGRAM, DOCUMENTS = PREFIX .. "/bin/fenceline", PREFIX .. "/share/doc/fenceline"

local function shell(line, ...)
  return tap.run(line:format(table.unpack(lists.map({ ... }, tap.quote))))
end

shell("mkdir -p %s && chmod 700 %s", DOCUMENTS .. "/tables", ROOT .. "/opt")
tap.write(DOCUMENTS .. "/tables/earlier.csv", "")
local installed = shell("umask 077 && DESTDIR=%s ./build.sh install '/opt/fence line'", ROOT)
tap.ok(installed.status == 0 and installed.err == "", "it installs under DESTDIR, and says nothing", installed.err)
tap.is(shell("cd %s && find . -mindepth 1 ! -path ./share ! -path './share/doc*' -type d ! -perm 755"
  .. " -o -type f ! -perm 644 -printf '%%p %%m'", PREFIX).out, "./bin/fenceline 755", "the modes ignore the umask")
tap.is(shell("stat -c %%a %s", ROOT .. "/opt").out, "700\n", "a folder that was there keeps its mode")
for _, folder in ipairs { "tables", "spec", "docs" } do
  local difference = tap.run { "diff", "-r", folder, DOCUMENTS .. "/" .. folder }
  tap.is(difference.out .. difference.err, "", folder .. "/ is whole, and not stale")
end
tap.is(shell("grep -rlF %s %s", ROOT, PREFIX).out, "", "no file holds DESTDIR")

local listing = tap.scratch("publish.s")
tap.run { "clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O2", "-S", "-o", listing,
  DOCUMENTS .. "/tests/fixtures/publish.c" }
local checked = shell("cd %s && env -i %s check publish.s", tap.scratch(), PROGRAM)
local cited, line = checked.out:match("%((tables/[^:]*):(%d+)%)")
tap.has(shell("sed -n %s %s", line .. "p", DOCUMENTS .. "/" .. cited).out, ",wait,",
  "it works with an empty environment, and cites a line of the installed tables")

local digest = shell("cd %s && find tables -name '*.csv' | LC_ALL=C sort | xargs cat | sha256sum", DOCUMENTS).out
local loaded = require("load.tables").load("tables", require("support.problems").new())
local editions = lists.pluck(loaded.editions, "edition")
tap.is(tap.run { PROGRAM, "--version" }.out:match("^fenceline %d+%.%d+%.%d+\n(.*)"),
  ("editions: %s\ntables: sha256:%s\n"):format(table.concat(editions, " "), digest:match("%x+")),
  "--version names the editions and the digest of the installed tables")

local page = shell("LC_ALL=C.UTF-8 MANWIDTH=2000 man --warnings=w -M %s fenceline", PREFIX .. "/share/man")
tap.is(page.status .. page.err, "0", "the man page renders with no warning")
local rendered, unsaid = page.out:gsub("%s+", " "), {}
for command in ("\n  \n" .. tap.run { PROGRAM, "--help" }.out):gmatch("\n  (%l*)") do
  for said in shell("%s " .. command .. " --help", PROGRAM).out:gmatch("[^\n]+") do
    said = table.concat(lists.words((said:gsub("^usage:", ""))), " ")
    if not rendered:find(said, 1, true) then table.insert(unsaid, said) end
  end
end
tap.is(table.concat(unsaid, "\n"), "fenceline COMMAND [OPTION...]", "and has every other line of every --help")

-- What is typed at a terminal, and the arguments that the command then gets.
local TYPED = {
  { "conf\t", "conform" }, { "--vers\t", "--version" },
  { "conform --adv\t--suite bar\t", "conform --advice --suite barriers" },
  { "check --format js\t--edition ll\t23", "check --format json --edition llvm-23" },
  { "explain --format t\t", "explain --format text" }, { "check --mode=tgs\t", "check --mode=tgsplit" },
  { "conform --target gfx942,gfx9-4\t", "conform --target gfx942,gfx9-4-generic" },
  { "show --mode cu gfx9-4\tsto\trel\tsys\tgl\t", "show --mode cu gfx9-4-generic store release system global" },
  { "diff llvm-16 llvm-2\t3", "diff llvm-16 llvm-23" }, { "check --advice x.s pub\t", "check --advice x.s publish.s" },
  { "probes --out a\t", "probes --out a root" }, { "conform --compiler sha256s\t", "conform --compiler sha256sum" },
}

local function complete(name, start, setup)
  local lines = { setup, 'fenceline() { echo "$*" >>' .. name .. ".out; }" }
  for _, case in ipairs(TYPED) do table.insert(lines, "fenceline " .. case[1]) end
  tap.write(tap.scratch(name .. ".in"), table.concat(lines, "\n") .. "\nexit\n")
  shell("cd %s && HOME=. TERM=vt100 INPUTRC=/dev/null script --quiet --command %s /dev/null <%s", tap.scratch(), start,
    name .. ".in")
  local completed = tap.read(tap.scratch(name .. ".out")):gmatch("(.-)/?\n")
  for _, case in ipairs(TYPED) do tap.is(completed(), case[2], name .. " completes " .. case[2]) end
end
complete("bash", "bash --norc -i", "source " .. tap.quote(PREFIX .. "/share/bash-completion/completions/fenceline"))
complete("zsh", "zsh -f -i",
  ("fpath+=(%s); autoload compinit; compinit -uD"):format(tap.quote(PREFIX .. "/share/zsh/site-functions")))

local blocked = tap.run { "./build.sh", "install", listing }
tap.ok(blocked.status == 2 and blocked.err:find("choose another PREFIX"), "a PREFIX that cannot be made", blocked.err)

-- A system with no apt and no dpkg, whose Lua is missing, and whose pkg-config knows no module.
shell("mkdir %s && cd %s && for name in bash dirname realpath cc as ld make pkg-config cmp find tar gzip; do"
  .. ' ln -s "$(command -v $name)" .; done', tap.scratch("bin"), tap.scratch("bin"))
local bare = shell("env -i PATH=$(realpath %s) PKG_CONFIG_LIBDIR=/nowhere ./build.sh", tap.scratch("bin"))
tap.is(bare.status, 2, "a build that lacks something stops")
for _, part in ipairs { "Lua 5.4, as lua5.4", "Lua 5.4 module lpeg", "pkg-config module jansson", " libjansson-dev" } do
  tap.has(bare.err, part, "and names" .. part:gsub("^ ?", " "))
end
tap.ok(not bare.err:find("the program") and not bare.err:find("csv"), "and nothing that is there", bare.err)
tap.done()
