-- Input at and past each limit of docs/inputs.md, and runs that are short of memory.
local checking = require "checking"
local tap = require "tap"

local ROCRAND = "/usr/lib/x86_64-linux-gnu/librocrand.so.1"
tap.needs("llvm-mc-22", "llvm-objcopy-22", "ld.lld-22", "spirv-as", ROCRAND)

local MIB, MOST_INSTRUCTIONS, MOST_NESTING = 1 << 20, 1 << 24, 256
local ASSEMBLY = '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\nf:\n'
local PTX = ".version 8.7\n.target sm_90\n.func f()\n{\n"
local FAULT = "buffer_wbl2 sc1\nflat_atomic_add v[0:1], v2\ns_endpgm\n"

local function file(bytes) return tap.write(tap.scratch("input"), bytes) end

-- `cap` is an option of ulimit. ASan needs terabytes of address space, so there it is left out.
local function capped(cap, arguments)
  return tap.run(("%s exec %s %s"):format(tap.SANITIZED and "" or ("ulimit %s;"):format(cap), tap.quote(tap.FENCELINE),
    arguments))
end

local function refused(name, path, message)
  local result = capped("-d 1000000", "check " .. path)
  tap.ok(result.status == 2 and result.err:find("fenceline: " .. path, 1, true) == 1 and result.err:find(message),
    name .. " is refused", result.status .. " " .. result.err)
end

local function gives(name, bytes, verdict) tap.is(checking.verdict(file(bytes)), verdict, name) end

-- Text --------------------------------------------------------------------------------------------

local function sum(bytes) return "s_waitcnt 0" .. (" + 0"):rep((bytes - #"s_waitcnt 0") // 4) .. "\n" end
local function between(wait) return ASSEMBLY .. FAULT:gsub("\n", function() return "\n" .. wait end, 1) end
gives("an instruction of 1 MiB is read", between(sum(MIB)), "")
refused("a longer one", file(between(sum(MIB + 4))), ":4: the instruction is past the limit of 1 MiB")
gives("data and comments may be longer",
  between("s_waitcnt 0 ; " .. ("x"):rep(2 * MIB) .. "\n") .. '.rodata\n.ascii "' .. ("x"):rep(2 * MIB) .. '"\n', "")
refused("a long instruction of PTX", file(PTX .. "ld" .. (".global"):rep(MIB) .. ";}"), ":5: the instruction is past")
gives("its initializers may be longer", PTX .. "ret;}\n.global .b8 t[] = {" .. ("1,"):rep(MIB) .. "1};", "")

local function nested(depth) return ("s_waitcnt %s0%s\n"):format(("("):rep(depth), (")"):rep(depth)) end
gives("parentheses may nest 256 deep", between(nested(MOST_NESTING)), "")
refused("one more", file(between(nested(MOST_NESTING + 1))), ":4: parentheses nest more than 256 deep")
gives("a symbol that nests deeper leaves its user unchecked",
  between("x = " .. ("("):rep(MIB) .. "0\ns_waitcnt x\n"), "unchecked:unreadable-code")
gives("signs do not nest", between("s_waitcnt vmcnt(" .. ("-~"):rep(100000) .. "0 - 100000)\n"), "")
gives("and they count", between("s_waitcnt vmcnt(" .. ("-~"):rep(100001) .. "0 - 100000)\n"),
  "error:writeback-not-awaited")
local function braces(depth) return PTX .. ("{"):rep(depth - 1) .. ("}"):rep(depth) end
gives("braces may nest 256 deep", braces(MOST_NESTING), "")
refused("one more brace", file(braces(MOST_NESTING + 1)), ":5: braces nest more than 256 deep")
gives("a number may be longer than any buffer",
  ASSEMBLY .. "global_load_dword v0, v[2:3], off\nv_mov_b32 v1, 1." .. ("0"):rep(200) .. "\ns_endpgm\n", "")

-- In the square of their size, these would take hours.
local function is_linear(name, bytes, status)
  tap.is(capped("-t 60", "check -o /dev/null " .. file(bytes)).status, status, name)
end
is_linear("branches to one far label", ASSEMBLY .. ("2: s_cbranch_scc0 1f\n"):rep(500000) .. "1: s_endpgm\n", 0)
is_linear("comment marks inside strings", ASSEMBLY .. ('s_waitcnt "/*\n'):rep(500000), 2)

-- Functions ---------------------------------------------------------------------------------------

local past = ASSEMBLY .. ("a\n"):rep(MOST_INSTRUCTIONS + 1) .. ".type g,@function\ng:\n" .. FAULT
local verdict, result = checking.verdict(file(past))
tap.is(verdict, "error:writeback-not-awaited refused", "a function past the limit does not hide the next")
tap.has(result.err, ":3: f is past the limit of 16777216 instructions", "and is refused by name")
refused("such a function of PTX", file(PTX .. ("a;"):rep(MOST_INSTRUCTIONS + 1) .. "}"), ":5: f is past the limit")
do
  local NOP, LAST_TWO_WORDS = ("<I4"):pack(1 << 16), -9
  local module = tap.read(require("virtual").spirv(tap.scratch("f.s"), "f", { "OpLoad" }))
  refused("of SPIR-V", file(module:sub(1, LAST_TWO_WORDS) .. NOP:rep(MOST_INSTRUCTIONS) .. module:sub(-8)),
    ": offset 0x%x+: the function is past the limit")
end
local huge = checking.assemble("gfx942", checking.source("gfx942", checking.func("f", ".zero " .. 256 * MIB + 4)))
refused("of machine code", huge, ": at offset 0x%x+: f is past the limit of 256 MiB")
os.remove(huge)

-- Containers --------------------------------------------------------------------------------------

-- A zstd frame of blocks that each repeat one byte 128 Ki times, after `padding` bytes in a frame that is skipped.
local function bomb(mebibytes, padding)
  local BLOCK = 1 << 17
  local block, last = ("<I3B"):pack(BLOCK << 3 | 2, 0), ("<I3B"):pack(BLOCK << 3 | 3, 0)
  local stream = ("<I4s4"):pack(0x184d2a50, ("\0"):rep(padding)) .. "\x28\xb5\x2f\xfd\0\x38"
    .. block:rep(mebibytes * MIB // BLOCK - 1) .. last
  return file("CCOB" .. ("<I2I2I8I8I8"):pack(3, 1, 32 + #stream, mebibytes * MIB, 0) .. stream)
end
refused("a small bundle of zeros, once unpacked,", bomb(16, 0), "holds no AMDGPU code")
refused("a bomb", bomb(257, 0), "offset 0x0: .* past the limit of 1000 times its size")
refused("a larger bomb", bomb(16 * 1024 + 1, 17 * MIB), "offset 0x0: .* past the limit of 16 GiB")
if not tap.SANITIZED then refused("one that memory cannot hold", bomb(4096, 5 * MIB), "there is not enough memory") end

local object = checking.assemble("gfx942", checking.source("gfx942", checking.kernel("gfx942", "k", "s_endpgm")))
do
  local bundle, ENTRIES, ID = tap.read(object), 100, "amdgcn"
  for _ = 1, 10 do
    local entry = ("<I8I8s8"):pack(32 + ENTRIES * (24 + #ID), #bundle, ID)
    bundle = "__CLANG_OFFLOAD_BUNDLE__" .. ("<I8"):pack(ENTRIES) .. entry:rep(ENTRIES) .. bundle
  end
  refused("a bundle that holds one object 100 to the tenth times", file(bundle), "overlap many times over")
end
refused("a thin archive that names a directory", file(("!<thin>\n%-48s%-10d`\n"):format("./", 0)),
  "offset 0x8: member . is a directory")

local folder = tap.scratch("installed")
assert(tap.run(("mkdir %s && cd %s && ld.lld-22 -shared ../case.o -o k.so && cp ../case.o k.o && %s"):format(folder,
  folder, 'for f in k.so k.o; do llvm-objcopy-22 --only-keep-debug $f $f.debug || exit; done')).status == 0)
refused("a file of debug information", folder .. "/k.so.debug", "holds only debug information")
tap.write(folder .. "/script", '#!/bin/sh\nexport PAGER=less\nexec man "$@"\n')
tap.write(folder .. "/progress", "s_nop 0\rs_nop 1\r")
tap.write(folder .. "/macros.inc", '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n.macro idle\ns_nop 0\n.endm\n')
result = tap.fenceline_json("check", folder)
tap.is(("%d %d"):format(result.status, result.json.summary.code_objects), "0 2",
  "in a directory it is passed over, as are scripts, text with CR alone, and macros that nothing uses")

-- Memory ------------------------------------------------------------------------------------------

-- From too little to start any work up to enough: the whole report, or a message and status 2.
local function sweep(name, option, first, step, arguments)
  local whole, short = tap.run(tap.quote(tap.FENCELINE) .. " " .. arguments), 0
  for kibibytes = first, first + 400 * step, step do
    local run = capped(("%s %d"):format(option, kibibytes), arguments)
    if run.status == whole.status and run.out == whole.out then
      return tap.ok(short > 3, ("%s under ulimit %s: clear refusals, then the whole report"):format(name, option))
    end
    local is_clear = run.status == 2 and run.err:find "^fenceline: [^\n]*memory" or run.status == 127
    if not is_clear then return tap.ok(false, name, ("%d KiB: %d %s"):format(kibibytes, run.status, run.err)) end
    short = short + (run.status == 2 and 1 or 0)
  end
  return tap.ok(false, name .. " ends once there is enough memory")
end

if tap.SANITIZED then
  tap.skip("memory caps", "ASan has its own allocator")
else
  local findings = file(ASSEMBLY .. FAULT:rep(3000))
  for _, format in ipairs { "text", "json", "sarif", "html" } do
    sweep("a report in " .. format, "-d", 1000, 300, ("check --format %s %s"):format(format, findings))
  end
  sweep("an explanation", "-d", 1000, 100, "explain --format json " .. findings)
  sweep("a library with DWARF", "-v", 8000, 500, "check -j 2 --advice --format json " .. ROCRAND)
  local endless = tap.run(("yes s_nop 0 | (ulimit -v 200000; exec %s check -)"):format(tap.quote(tap.FENCELINE)))
  tap.is(endless.status .. " " .. endless.err, "2 fenceline: out of memory; the last input read was <stdin>\n",
    "a pipe without end")
end
tap.done()
