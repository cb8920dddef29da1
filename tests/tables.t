-- Broken tables are refused with file, line and cause; edited ones change the verdict.
local tap = require "tap"

tap.skip_when_sanitized()

local TABLES, BUILD = tap.scratch("vendor tables"), tap.scratch("build")
local GFX942 = "sequences/gfx942.csv"

local function copy_tables()
  assert(tap.run { "rm", "-rf", TABLES }.status == 0 and tap.run { "cp", "-r", "tables", TABLES }.status == 0)
end

-- Replaces plain text once, or appends a row when `old` is nil. Gives the place of the change.
local function edit(name, old, new)
  local path = TABLES .. "/" .. name
  local text = tap.read(path)
  local first, last = #text + 1, #text
  if old then first, last = assert(text:find(old, 1, true)) end
  tap.write(path, text:sub(1, first - 1) .. new .. text:sub(last + 1))
  return ("%s:%d: "):format(path, select(2, text:sub(1, first - 1):gsub("\n", "")) + 1)
end

local function generate()
  return tap.run { "lua5.4", "gen/generate.lua", TABLES, tap.scratch("refused") }
end

-- All the edits are made together, since one run must report them all.
local function refused(edits)
  copy_tables()
  for _, case in ipairs(edits) do case.place = edit(case[1], case[2], case[3]) end
  local result = generate()
  for _, case in ipairs(edits) do tap.has(result.err, (case.anywhere and "" or case.place) .. case[4], case[4]) end
  tap.ok(result.status == 2 and not result.err:find("traceback") and not io.open(tap.scratch("refused/gen/catalog.c")),
    "nothing is generated", result.err)
end

refused {
  {
    "hardware/processors.csv", "gfx942,gfx942,gfx942,gfx942,0x4c", "gfx942,gfx943,gfx942,gfx942,0x4c",
    "column 'isa' names 'gfx943', which is not in isas.csv",
  },
  { "hardware/counters.csv", "gfx10 gfx11,vscnt,6", "gfx10 gfx11,vscnt,six", "column 'width' holds 'six'" },
  { "model/reasons.csv", nil, "in-order,Again.\n", "'in-order' is already defined at" },
  { "rules/rules.csv", nil, 'open,error,"never closed\n', "a quote is misplaced or never closed" },
  { "hardware/modes.csv", nil, "gfx12,x,,,,,,text, with a comma\n", "more cells than the header has" },
  { "spaces/spaces.csv", "space,within,", "space,inside,", "the column 'within' is missing" },
  { GFX942, nil, "store,sometimes,,,1,nothing,,,,in-order,,\n", "column 'ordering' holds 'sometimes'" },
}
refused {
  { "spaces/space-numbers.csv", nil, "amdgcn,global_host,3,64,0\n", "3 on amdgcn is already claimed at" },
  { "spaces/spaces.csv", "region,,", "region,region,", "the spaces around 'region' lead in a circle" },
  { "spaces/spellings.csv", nil, "ptx,region,.{name},,,,,\n",
    "column 'spelling' holds {name}; it may hold: space number" },
  { "compilers/compiler-steps.csv", nil, "llc,ir,{helper} -S\n", "{helper} means nothing" },
  { "compilers/compiler-steps.csv", nil, "llc,ir,{compiler} 'a \\' b'\n", "column 'command' has a quote that is not" },
  { "probes/atomic-words.csv", nil, "hip,,agent,AGAIN\n", "'agent' is already spelled at" },
  { "probes/barrier-wordings.csv", nil, "mlir,finish,}\n", "'finish' is already worded at" },
  { "probes/barrier-wordings.csv", nil, "c,finish,{n}\n", "column 'text' holds {n}" },
  { "probes/barrier-forms.csv", nil, "plain,c,,no,,sync();,\n",
    "barrier-wordings.csv gives c no kernel, function, pointers" },
  { "probes/atomic-calls.csv", nil, "gnu,odd,store,constant,odd({order})\n", "this statement asks for no cell" },
}
refused {
  { GFX942, nil, "store,release,agent,global,1,access,global_store,,,atomic-access,,\n",
    "the cell 'store release agent global' is already claimed at" },
  { GFX942, nil, "load,acquire,agent,global,3,invalidate,buffer_inv sc1,,,acquire-invalidate,,\n",
    "step 3 of a cell of this row is already claimed at" },
  {
    GFX942, "load,acquire,system,global,2,wait,vmcnt", "load,acquire,system,global,2,wait,vscnt",
    "gfx942 has no counter 'vscnt'",
  },
  { GFX942, "load,monotonic,agent,global generic,1,access,buffer/global/flat_load sc1",
    "load,monotonic,agent,global generic,1,access,buffer/global/flat_load dlc", "gfx942 has no modifier 'dlc'" },
  { GFX942, "load,acquire,system,global,3,invalidate,buffer_inv", "load,acquire,system,global,3,invalidate,buffer_wbl2",
    "cache-operations.csv has no invalidate 'buffer_wbl2 sc0 sc1'" },
  { "sequences/gfx90a.csv", "fence,release,singlethread wavefront,", "fence,release,singlethread,",
    "sequences/gfx90a.csv:1: no row covers the cell 'fence release wavefront'", anywhere = true },
  {
    "sequences/gfx12.csv", nil, "load,none,,local,2,wait,dscnt,tgsplit,,volatile-wait,,\n",
    "the condition 'tgsplit' means nothing here",
  },
  { "sequences/gfx12.csv", nil, "load,none,,local,3,wait,dscnt,cu &,,volatile-wait,,\n", "column 'when' holds 'cu &'" },
  { "sequences/gfx12.csv", nil, "load,none,,local,4,wait,dscnt,,,because,,\n", "column 'reason' names 'because'" },
  {
    "sequences/gfx125x.csv", "load,unordered,,,1,same,none", "load,unordered,,,1,same,unordered",
    "'same' leads back to this row",
  },
  { "hardware/cache-policies.csv", nil, "gfx10,load,main,glc,,,,,system,none,\n",
    "these bits already have a policy at" },
  { "instructions/modifiers.csv", nil, "gfx11,xlc,xlc,0,1,1,load\n", "the field 'xlc' collides with the one at" },
  { "hardware/queues.csv", nil, "gfx12,loadcnt,yes,global-load\n", "'global-load' already counts in loadcnt" },
}
refused {
  { GFX942, nil, "load,none,,local,2,wait,lgkmcnt,,,volatile-wait,llvm-22,llvm-16\n", "no edition lies between" },
  { GFX942, nil, "load,none,,local,3,wait,vmcnt,tgsplit & notgsplit,,volatile-wait,,\n",
    "'notgsplit' and 'tgsplit' never hold together" },
  { "hardware/processors.csv", "0x4f", "0x4c", "its elf_machine is already taken at" },
  { "hardware/processors.csv", "0x5a", "0x15a", "elf_machine must fit in 8 bits" },
}
refused { { "model/corrections.csv", nil, "local-fence,gfx12,load,,,,omit,,wait,kmcnt,,\n",
  "this correction changes nothing" } }

-- A vendor's copy: no wait after a volatile load, and a reason that must stay text in C.
tap.needs("llc-22")
copy_tables()
edit(GFX942, "load,none,,global generic private constant,2,wait,vmcnt,volatile,",
  "load,none,,global generic private constant,2,wait,vmcnt,volatile,constant")
edit(GFX942, "store,monotonic,agent,global generic,1,access,buffer/global/flat_store sc1",
  "store,monotonic,agent,global generic,1,access,buffer/global/flat_store sc0 sc1")
edit("model/reasons.csv", "plain-access,The access itself.", 'plain-access,"A ""quote"" */ %s \\ ??/"')
local built = tap.run(("TABLES=%s BUILD=%s CFLAGS=-O0 ./build.sh"):format(tap.quote(TABLES), BUILD))
tap.ok(built.status == 0, "TABLES=DIR builds a vendor's copy", built.err)

local function status(program, probes)
  return tap.run { program, "conform", "--compiler", "llc-22", "--target", "gfx942", "--probe", probes }.status
end
local vendor = BUILD .. "/fenceline"
tap.is(status(tap.FENCELINE, "load_constant_volatile*") .. status(vendor, "load_constant_volatile*"), "10",
  "a weaker row lets code pass")
tap.is(status(tap.FENCELINE, "store_monotonic_agent_g*") .. status(vendor, "store_monotonic_agent_g*"), "01",
  "a stronger row makes it fail")
tap.has(tap.run { vendor, "show", "gfx900", "load", "none", "global" }.out, 'A "quote" */ %s \\ ??/',
  "a reason stays text")

tap.run(("BUILD=%s CFLAGS=-O0 TABLES=tables ./build.sh"):format(BUILD))
tap.is(status(vendor, "store_monotonic_agent_g*"), 0, "building again follows the tables back")
tap.done()
