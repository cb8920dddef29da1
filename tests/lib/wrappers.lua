-- Stand-ins for a vendor's compiler: shell scripts around llc-22 and clang-22.
local tap = require "tap"

local wrappers = {}

function wrappers.script(name, body)
  local path = tap.write(tap.scratch(name), "#!/bin/sh\n" .. body .. "\n")
  assert(os.execute("chmod +x " .. tap.quote(path)))
  return path
end

-- clang-22 with a sed script on its input, or on its output.
function wrappers.clang(name, edits)
  return wrappers.script(name, ('sed -E %s | { clang-22 "$@"; echo $? >"$0.$$"; } | sed -E %s\n'):format(
    tap.quote(edits.input or ""), tap.quote(edits.output or "")) .. 'status=$(cat "$0.$$"); rm "$0.$$"; exit "$status"')
end

-- `body` runs for each batch of probes, with the IR in $ir. Questions and empty kernels go to llc-22.
function wrappers.compiler(name, body)
  return wrappers.script(name, [[
case "$*" in *--version* | *-mcpu=help*) exec llc-22 "$@" ;; esac
ir=$(cat)
compile() { printf '%s\n' "$ir" | llc-22 "$@"; }
case $ir in *@empty*) compile "$@"; exit ;; esac
]] .. body)
end

return wrappers
