-- Checks the tables and writes the C verifiers.
-- usage: generate.lua TABLES BUILD
local c = require "emit.c"
local catalog = require "emit.catalog"
local emit_atomics = require "emit.atomics"
local emit_barriers = require "emit.barriers"
local digest = require "package.digest"
local emit_encodings = require "encodings.emit"
local emit_family = require "emit.family"
local emit_header = require "emit.header"
local emit_spaces = require "emit.spaces"
local emit_names = require "emit.names"
local emit_style = require "emit.style"
local emit_toolchain = require "emit.toolchain"
local emit_usage = require "emit.usage"
local emit_virtual = require "virtual.emit"
local files = require "support.files"
local lists = require "support.lists"
local model = require "model.model"
local overlay = require "overlay.overlay"
local string_table = require "emit.string_table"

overlay.open(arg[1]):print_notes()
local built = model.load(arg[1])
local sources = { ["catalog.c"] = catalog.source(built), ["row_ids.h"] = catalog.row_ids(built) }
for _, family in ipairs(lists.append({ table.unpack(built.families) }, built.undocumented)) do
  sources["family_" .. c.identifier(family.name) .. ".c"] = emit_family.source(family, built)
end
sources["barriers.c"] = emit_barriers.source(built)
sources["encodings.c"] = emit_encodings.source(built)
sources["names.c"] = emit_names.source(built)
sources["toolchain.c"] = emit_toolchain.source(built)
sources["spaces.c"] = emit_spaces.source(built)
sources["virtual.c"] = emit_virtual.source(built)
sources["atomics.c"] = emit_atomics.source(built)
sources["style.c"] = emit_style.source()
sources["usage.c"] = emit_usage.source()
sources["string_table.c"] = string_table.source()
local digested = digest.source(arg[1])
files.write(arg[2] .. "/include/fenceline/address_spaces.h", emit_header.source(built))
files.replace_folder(arg[2] .. "/gen", sources)
-- Not in gen/, which is the same however a spreadsheet lays the rows out.
files.write(arg[2] .. "/digest.c", digested)
