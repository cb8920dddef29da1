-- Editions: their processors, `--edition`, and `fenceline diff`.
local lists = require "support.lists"
local manuals = require "manuals"
local tables = require "load.tables"
local tap = require "tap"

local function run(...)
  return tap.run { tap.FENCELINE, ... }
end

local function refused(words, ...)
  local result = run(...)
  tap.ok(result.status == 2 and result.out == "" and result.err:find(words, 1, true), "refused: " .. words, result.err)
end

refused("edition llvm-23 does not document gfx940; --edition llvm-19 does", "show", "gfx940")
tap.has(run("show", "gfx941", "store", "release", "agent", "global", "--edition", "llvm-19").out, "flat_store sc0 sc1",
  "a retired target keeps its own sequences")
refused("edition llvm-16 does not document gfx941", "probes", "--target", "gfx941", "--edition", "llvm-16")
refused("edition llvm-19 does not document gfx1200", "conform", "--compiler", "llc", "--target", "gfx1200",
  "--edition", "llvm-19")

local function causes(...)
  local report = tap.fenceline_json("diff", ...).json
  return table.concat(lists.pluck(report.changes, "cause"), "\n"), report
end

local ORDER = "the order buffer_gl0_inv; buffer_gl1_inv becomes buffer_gl1_inv; buffer_gl0_inv"
local found, report = causes("llvm-13", "llvm-14")
tap.is(found, "on the access, slc becomes glc slc", "llvm-14 changed one thing")
tap.is(#lists.filter(report.changes[1].cells, function(one) return one.cell.nontemporal end), 6,
  "in nontemporal stores")
tap.is(causes("llvm-14", "llvm-13"), "on the access, glc slc becomes slc", "the other way round it is undone")
found, report = causes("llvm-16", "llvm-19")
tap.has(found, ORDER, "llvm-19 turned the invalidates round")
tap.ok(lists.index_of(report.added_targets, "gfx942") and #report.removed_targets == 0, "and added gfx942")
tap.is(causes("llvm-16", "llvm-19", "--target", "gfx900"), "", "--target narrows it")
tap.has(causes("llvm-19", "llvm-22", "--mode", "cu"),
  "in a fence, s_waitcnt vmcnt(0); s_waitcnt_vscnt null, 0x0 is added",
  "llvm-22 waits for vector memory in CU mode")
tap.ok(not causes("llvm-19", "llvm-22", "--mode", "wgp"):find("is added"), "and added nothing in WGP mode")
tap.has(run("diff", "llvm-19", "llvm-22", "--target", "gfx940").out, "only llvm-19 documents: gfx940\n",
  "a retired target may be named")
tap.is(causes("llvm-22", "LLVM-22") .. causes("gfx942", "gfx950"), "", "like and like do not differ")
tap.has(causes("gfx1030", "gfx1100"), "on the access, glc dlc becomes glc", "two targets of a family")
tap.has(causes("gfx90a", "gfx942"), "before the access, buffer_wbl2 sc1 is added", "two families")
tap.has(causes("gfx600", "gfx700"), "cells that only gfx700 has", "cells that one side lacks")
tap.has(causes("gfx940", "gfx942", "--edition", "llvm-19"), "sc0 sc1 becomes", "two targets in an older edition")
local text = run("diff", "llvm-16", "llvm-19", "--target", "gfx1030")
tap.ok(text.status == 0 and text.out:find("GFX10-GFX11: " .. ORDER .. "\n", 1, true)
  and text.out:find("\n    llvm%-16: [^\n]*gl0_inv; buffer_gl1_inv %(tables/"), "the text has an example", text.out)
refused("two editions or two targets", "diff", "llvm-16")
refused("not one of each", "diff", "llvm-16", "gfx900")
refused("unknown edition 'llvm-15'", "diff", "llvm-15", "llvm-16")
refused("unknown target 'gfx9'", "diff", "gfx900", "gfx9")
refused("does not document gfx940", "diff", "gfx940", "gfx942")
refused("neither llvm-13 nor llvm-14 documents gfx942", "diff", "llvm-13", "llvm-14", "--target", "gfx942")
refused("mode 'cu'", "diff", "gfx900", "gfx90a", "--mode", "cu")

-- A manual documents the processors that it lists, if it has sequences for their family.
local loaded = tables.load("tables", require("support.problems").new())
for _, edition in ipairs(loaded.editions) do
  local path = manuals.need(edition.edition, edition.edition .. " has its processors")
  local file = path and io.open(path)
  local listed, ours = {}, {}
  local section = file and file:read("a"):match("table:: AMDGPU Processors\n(.-)\nTarget Features\n") or ""
  for name in section:gmatch("\n     ``(gfx[%w-]+)``") do
    local row = loaded.by_key.processors[name]
    listed[name] = not row or tables.in_edition(loaded, loaded.by_key.families[loaded.by_key.isas[row.isa].family],
      edition)
      or nil
  end
  for _, family in ipairs(loaded.families) do
    lists.append(ours, lists.pluck(tables.processors(loaded, family, edition), "processor"))
  end
  table.sort(ours)
  if path then
    tap.is(table.concat(ours, " "), table.concat(lists.sorted_keys(listed), " "),
      edition.edition .. " has its processors")
  end
end

if tap.can("llc-16 under each edition", "llc-16") then
  local command = { "conform", "--compiler", "llc-16", "--target", "gfx1030", "--probe", "*_acquire_agent_global_*" }
  local default = run(table.unpack(command))
  tap.ok(default.status == 1 and default.out:find("[invalidate-order]", 1, true), "llc-16 fails by default",
    default.out)
  tap.has(default.out, "as documented until llvm-16", "and the finding says when that was right")
  local then_right = tap.fenceline_json(table.unpack(lists.append(command, { "--edition", "llvm-16" })))
  local rules = lists.set(lists.pluck(then_right.json.findings, "rule"))
  tap.ok(then_right.json.summary.functions > 50 and not rules["invalidate-order"], "under llvm-16 its order is right")
  command[7] = "load_acquire_agent_global_*"
  tap.is(run(table.unpack(command)).status, 0, "and its acquire loads conform")
end
tap.done()
