-- Stand-ins for a vendor's compiler: shell scripts around llc-22.
local tap = require "tap"

local wrappers = {}

-- `body` runs for each batch of probes, with the IR in $ir. Questions and empty kernels go to llc-22.
function wrappers.compiler(name, body)
  local path = tap.write(tap.scratch(name), [[
#!/bin/sh
case "$*" in *--version* | *-mcpu=help*) exec llc-22 "$@" ;; esac
ir=$(cat)
compile() { printf '%s\n' "$ir" | llc-22 "$@"; }
case $ir in *@empty*) compile "$@"; exit ;; esac
]] .. body .. "\n")
  assert(os.execute("chmod +x " .. tap.quote(path)))
  return path
end

return wrappers
