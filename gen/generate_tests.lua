-- Writes one TAP test for each family.
-- usage: generate_tests.lua TABLES BUILD
local files = require "support.files"
local model = require "model.model"
local streams = require "emit.streams"

local built = model.load(arg[1])
local tests = {}
for _, family in ipairs(built.families) do tests["rows-" .. family.name .. ".t"] = streams.source(family, built) end
files.replace_folder(arg[2] .. "/tests", tests)
