-- Source with macros, conditions, includes or the preprocessor, which LLVM's assembler reads for us.
local tap = require "tap"

tap.needs("llvm-mc-22", "clang-22")

local HEAD = '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n.text\n.globl k\n.type k,@function\nk:\n'
local LOAD, WAIT = "global_load_dword v1, v0, s[0:1]\n", "s_waitcnt vmcnt(0)\n"
local USE = "global_store_dword v0, v1, s[2:3]\ns_endpgm\n"
local PROGRAM = tap.quote(tap.absolute(tap.FENCELINE))
assert(tap.run { "mkdir", "-p", tap.scratch "sub", tap.scratch "headers", tap.scratch "bin" }.status == 0)

local function write(name, text) return tap.write(tap.scratch(name), text) end
local function run(command) return tap.run(("cd %s && %s"):format(tap.quote(tap.scratch()), command)) end
local function check(words) return run(PROGRAM .. " check " .. words) end

-- Such as "1 k.s:9 early-register-read", or "0".
local function outcome(result)
  local place, rule = result.out:match "^(%S+): [^\n]*%[([%l-]+)%]\n"
  return result.status .. (place and (" %s %s"):format(place, rule) or "") .. result.err
end

local function line_of(text, part) return select(2, text:sub(1, text:find(part, 1, true)):gsub("\n", "")) + 1 end

-- `way` holds the wait if @ is 1, and not if it is 0.
local WAYS = {
  { "a macro", ".macro SYNC n\ns_waitcnt vmcnt(1-\\n)\n.endm\nSYNC @\n" },
  { "a condition", ".if @\n" .. WAIT .. ".else\ns_nop 0\n.endif\n" },
  { "a repeat", ".rept @\n" .. WAIT .. ".endr\n" },
  { ".irp", ".irp n, 1, 1-@\ns_waitcnt vmcnt(\\n)\n.endr\n" },
  { "upper case", ".MACRO Sync\n.REPT @\nS_WAITCNT VMCNT(0)\n.ENDR\n.ENDM\nSync\nV_MOV_B32 V9, S[4]\n" },
  { "#if", "#if @\n" .. WAIT .. "#endif\n" },
  { "# if, among comments", "# line up the lanes\n  # if @\n" .. WAIT .. "  # endif\n" },
  { "#IF", "#IF @\n" .. WAIT .. "#ENDIF\n" },
  { "# define", "# define SYNC(n) \\\n s_waitcnt vmcnt(1-n)\nSYNC(@)\n" },
  { "the target's macro", "#if defined(__gfx942__) == @\n" .. WAIT .. "#endif\n" },
  { "a subsection", ".subsection 1-@\n" .. WAIT .. ".subsection 0\n" },
  { "a macro in .bss, and .print",
    '.macro room\n.zero 4\n.endm\n.bss\nroom\n.text\n.print "x"\ns_waitcnt vmcnt(1-@)\n' },
  { "data in a macro", ".macro m\n.long 0xbf8c0f71-@\n.endm\nm\n" },
}
for _, way in ipairs(WAYS) do
  local sound, weak = HEAD .. LOAD .. way[2]:gsub("@", "1") .. USE, HEAD .. LOAD .. way[2]:gsub("@", "0") .. USE
  write("sound.s", sound)
  write("weak.s", "\239\187\191" .. weak:gsub("\n", "\r\n"))
  tap.is(outcome(check "sound.s") .. " / " .. outcome(check "weak.s"),
    ("0 / 1 weak.s:%d early-register-read"):format(line_of(weak, USE)), way[1])
end

write("sub/macros.inc", ".ifndef ONCE\nONCE = 1\n.include \"macros.inc\"\n.macro PUT\n" .. USE .. ".endm\n.endif\n")
write("sub/call.s", '.include "macros.inc"\n' .. HEAD .. LOAD .. "PUT\n")
local called = check "sub/call.s"
tap.is(outcome(called), "1 sub/call.s:8 early-register-read", "a fault in a macro stands at its use")
tap.has(called.out, "in k at sub/macros.inc:5", "and names the line of its body")
write("headers/body.inc", "\n" .. LOAD .. USE)
write("sub/includer.s", HEAD .. '.include "body.inc"\n')
write("sub/includer.S", HEAD .. "#include <body.inc>\n")
for _, name in ipairs { "sub/includer.s", "sub/includer.S" } do
  tap.has(outcome(check("-I headers " .. name)), "headers/body.inc:3 early-register-read", name
    .. ": a fault in an include")
  tap.ok(outcome(check(name)):find("^2.*" .. name .. ":6: .*body.inc.*not found"), "which is not found without -I")
end
write("computed.s", HEAD .. '.irp n, body\n.include "\\n\\().inc"\n.endr\n')
tap.is(outcome(check "-Iheaders computed.s"), "1 computed.s:7 early-register-read", "an include that a macro names")
tap.is(outcome(run("cd sub && cat call.s | " .. PROGRAM .. " check -")), "1 <stdin>:8 early-register-read",
  "a pipe includes from the working folder")

for _, way in ipairs { ".if N == 0\n" .. WAIT .. ".endif\n", "#if !N\n" .. WAIT .. "#endif\n",
  "s_waitcnt vmcnt(N)\n" } do
  write("defined.s", HEAD .. LOAD .. way .. USE)
  tap.is(check "-D N=0 defined.s".status .. check "-DN defined.s".status, "01", "-D reaches " .. way:match "[^\n]*")
end
write("defined.s", HEAD .. LOAD .. "v_mov_b32 v3, FROM\n" .. WAIT .. USE)
tap.is(check "-DFROM=v2 defined.s".status .. check "-DFROM=v1 defined.s".status, "01", "-D may name a register")

write("error.s", HEAD .. ".macro m\ns_nop 0\nv_frob v0\n.endm\n\nm\n")
tap.ok(outcome(check "error.s"):find "^2fenceline: error.s:11: .*invalid instruction.*'v_frob v0'",
  "the assembler's error stands at the use of its macro", outcome(check "error.s"))
write("headers/body.inc", "s_nop 0\ns_nop v0\n")
tap.has(outcome(check "-I headers sub/includer.s"), "2fenceline: sub/includer.s: headers/body.inc:2: ",
  "or in its include")

local DESCRIBED = ".rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n%s\n"
  .. ".end_amdhsa_kernel\n"
local BODY = ".globl k\nk:\n.rept 1\n" .. LOAD .. ".endr\n" .. USE
for _, case in ipairs {
  { "features in the target id", "gfx900", '.amdgcn_target "amdgcn-amd-amdhsa--gfx900:xnack+"\n' .. BODY },
  { "wave64", "gfx1030", BODY .. "v_cmp_eq_u32 vcc, v0, v2\n" .. DESCRIBED:format ".amdhsa_wavefront_size32 0" },
  { "no XNACK", "gfx906", BODY .. DESCRIBED:format ".amdhsa_reserve_xnack_mask 0" },
  { "amdpal", "gfx1030", '.amdgcn_target "amdgcn-amd-amdpal--gfx1030"\n' .. BODY
    .. ".amdgpu_pal_metadata\n---\namdpal.version: [2, 6]\n...\n.end_amdgpu_pal_metadata\n" },
  { "one of two targets", "gfx908",
    '.if .amdgcn.gfx_generation_stepping == 6\n.amdgcn_target "amdgcn-amd-amdhsa--gfx906"\n'
    .. '.else\n.amdgcn_target "amdgcn-amd-amdhsa--gfx908"\n.endif\n' .. BODY },
} do
  write("target.s", case[3])
  tap.is(outcome(check("target.s --target " .. case[2])), ("1 target.s:%d early-register-read"):format(line_of(case[3],
    USE)), case[1])
end
tap.has(check "target.s".err, "names several processors", "which --target must choose")

local function with(environment, words) return outcome(run(environment .. " " .. PROGRAM .. " check " .. words)) end
tap.is(with("FENCELINE_ASSEMBLER=clang-22", "sub/call.s"), outcome(called), "clang may be the assembler")
tap.has(with("FENCELINE_ASSEMBLER=absent", "sub/call.s"), "FENCELINE_ASSEMBLER names no program: absent",
  "one that is absent")
tap.has(with("PATH=bin", "sub/call.s"), "2fenceline: sub/call.s: it needs an assembler, and none is installed",
  "or none")
write("plain.s", HEAD .. "# if the lane is active\n# define the order\n# include the offset\n" .. LOAD .. USE)
tap.is(with("PATH=bin", "plain.s"), "1 plain.s:10 early-register-read",
  "comments that begin as directives do need none")

-- The wait is in a file of this machine, so a member that reached it would pass.
local OUTSIDE = tap.absolute(write("wait.inc", WAIT))
for name, way in pairs {
  [".include"] = '.include "%s"\n', ["#include"] = '#include "%s"\n', [".incbin"] = '.incbin "%s", 0, 0\n' .. WAIT,
  ["a directive that a macro spells"] = '.irp part, inc\n.\\part\\()lude "%s"\n.endr\n',
} do
  write("member.s", HEAD .. LOAD .. way:format(OUTSIDE) .. USE)
  tap.is(check "member.s".status .. run("ar rc members.a member.s && " .. PROGRAM .. " check members.a").status, "02",
    "an archive's member reads no file by " .. name)
end
tap.is(outcome(run("ar rc weak.a weak.s && " .. PROGRAM .. " check weak.a")), "1 weak.a(weak.s):11 early-register-read",
  "but it is assembled")

assert(run "mkfifo fifo".status == 0)
for _, case in ipairs {
  { "a macro that calls itself", ".macro m\nm\n.endm\nm\n", "nested more than" },
  { "an include of a FIFO", '.include "fifo"\n', "no regular file" },
  { "a huge object", ".if 1\n.fill 1 << 40, 4, 1\n.endif\n", "MiB" },
} do
  write("endless.s", HEAD .. case[2] .. USE)
  local said = outcome(check "endless.s")
  tap.ok(said:find("^2.*endless.s.*" .. case[3]), case[1] .. " is refused", said)
end
tap.done()
