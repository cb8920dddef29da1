-- Runs the benchmarks beside this file, or the named ones. Each prints its figures beside their goals.
local lfs = require "lfs"

local names = { table.unpack(arg) }
if #names == 0 then
  for file in lfs.dir("tests/bench") do names[#names + 1] = file ~= "run.lua" and file:match("^(.*)%.lua$") or nil end
  table.sort(names)
end
for _, name in ipairs(names) do
  print("\n" .. name)
  dofile("tests/bench/" .. name .. ".lua")
end
