-- Runs the benchmarks beside this file, or the named ones. Each prints its tables of docs/speed.md.
local IN_PAGE_ORDER = {
  "binaries", "libraries", "assembly", "reading", "reports", "intent", "conform", "shapes", "build",
}

for _, name in ipairs(#arg > 0 and arg or IN_PAGE_ORDER) do
  dofile("tests/bench/" .. name .. ".lua")
end
