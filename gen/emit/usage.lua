-- What --help prints. The man page and the completions are made from that in turn: see package/help.lua.
local c = require "emit.c"
local lists = require "support.lists"

local usage = {}

local REPORTING_OPTIONS = [=[
  --format F        text, tap, json, sarif, junit or html
  --fail-on S       warning, the default, or error: the least that fails the run
  --only R[,R]      run only these rules, or the groups sequences, registers, lds and races
  --skip R[,R]      run all but these
  --baseline FILE   accept the findings that this file lists
  --write-baseline FILE
                    list the findings of this run there, and accept them
  --accept-unchecked
                    let the baseline list and accept what could not be checked too
]=]

local INPUT_OPTIONS = [=[
  --target T[,T]    the processor of text that names none; selects among several
  --mode M          the mode of a function that no kernel in its file calls
  --edition E       the edition of the manual; by default the newest
  --as-published    the manual as it stands, without its errata
  -I DIR            look there too for the files that assembly includes
  -D NAME[=VALUE]   define a symbol or a macro in assembly
  -j N              threads; by default one for each core
  -o FILE           write there
]=]

local TEXTS = {}

TEXTS.program = [=[
usage: fenceline COMMAND [OPTION...]

Checks what GPU compilers emit against the documented memory model. Needs no GPU.

  conform   test a compiler on every atomic, fence and volatile access
  check     find faults in assembly, code objects and libraries
  explain   list the memory instructions of such a file, with what each implements
  diff      print what changes between two editions or two targets
  probes    print the functions that conform gives to a compiler
  show      print the code sequence for an operation, with its reasons

'fenceline COMMAND --help' lists a command's options.
'fenceline --version' names the editions of the manual, and gives a digest of the tables.
Exit status: 1 if there is an error or a warning; else 2 if anything was refused or left
unchecked; else 0.
]=]

TEXTS.check = [=[
usage: fenceline check [OPTION...] FILE|DIR|- ...
       fenceline check --compiler CMD --target T [OPTION...] SOURCE... [-- FLAG...]

Finds what is wrong under every reading in AMDGPU assembly, code objects, offload bundles,
HIP programs and libraries, and archives and packages of them; also in PTX and SPIR-V.

  --ir FILE|DIR     the IR that the code was compiled from: check its atomics, fences
                    and barriers; may be repeated. With no input, DIR holds the code too
  --compiler CMD    compile source or IR with llc or clang, and check it in the same way
  --language L      of the sources, where their extension does not say
  --timeout S       seconds for each run of the compiler; by default 600
  --group-size N    of the work-group, or X,Y,Z, where the metadata requires no size
  --advice          also note what is legal but wasteful
]=] .. REPORTING_OPTIONS .. INPUT_OPTIONS

TEXTS.conform = [=[
usage: fenceline conform --compiler CMD [OPTION...]
       fenceline conform --from DIR [OPTION...]

Gives the compiler a small function for every cell of the tables, and checks its output.

  --compiler CMD    such as llc-22, clang-22 or gcc-12; it may carry arguments, and is
                    never given to a shell. Repeat it to compare compilers
  --from DIR        judge what a compiler made of the files of 'fenceline probes --out DIR'
  --target T[,T]    processors, or all; by default one of each family that the compiler has.
                    address-spaces also takes amdgcn, nvptx64 and spir64
                    PTX and SPIR-V targets, such as sm_90 and spirv64, run only when named
  --mode M          only this execution mode, such as cu or tgsplit
  --probe PATTERN   only the probes whose symbols match, such as 'store_release_*'
  --suite NAME      sequences, the default, address-spaces, barriers or availability
  --language L[,L]  only the probes in these languages; by default all that it takes
  --edition E       the edition of the manual to check against; by default the newest
  --as-published    the manual as it stands, without its errata
  --timeout N       seconds after which one probe counts as a hang; 5 by default
  --advice          show notes in text and HTML too, such as needless barriers left in
]=] .. REPORTING_OPTIONS .. [=[
  -j N              compilers to run at once; by default one for each core
  -o FILE           write the report there
]=]

TEXTS.diff = [=[
usage: fenceline diff EDITION EDITION [--target T[,T...]] [OPTION...]
       fenceline diff TARGET TARGET [--edition E] [OPTION...]

Prints how the code sequences change from the first to the second, grouped by cause.
For example: fenceline diff llvm-16 llvm-22 --target gfx1030

  --mode M          only this execution mode; by default all, or across families each one's default
  --as-published    the manual as it stands, without its errata
  --format F        text or json
  -o FILE           write there
]=]

TEXTS.explain = [=[
usage: fenceline explain [OPTION...] FILE|DIR|- ...

Lists the memory instructions of each function, with the cache policy that their bits select
and the strongest cells whose sequences the code around them implements.

  --dump PART,...   show the analyses instead: cfg, values or in-flight
  --function NAME   only the function with this symbol
  --format F        text or json
]=] .. INPUT_OPTIONS

TEXTS.probes = [=[
usage: fenceline probes --target T [OPTION...] [-o FILE]
       fenceline probes --out DIR [--target T[,T]] [OPTION...]

The first form prints probes as one file, for the first mode and language in which any match.
A finding of conform gives the command line that prints and compiles its probe.

The second writes them into a new folder, with a manifest and scripts that compile them, for a
compiler that fenceline cannot drive. 'fenceline conform --from DIR' judges the outputs.

  --suite NAME      as for conform; by default sequences
  --language L[,L]  such as opencl-2.0; a folder has by default llvm-ir for the sequences,
                    and all languages for any other suite
  --probe PATTERN   only the probes whose symbols match
  --mode M          only this execution mode
  --edition E       the edition of the manual; by default the newest
  --as-published    the manual as it stands, without its errata
]=]

TEXTS.show = [=[
usage: fenceline show TARGET [OPERATION [ORDERING [SCOPE [SPACE]]]] [OPTION...]
       fenceline show SPACE [LANGUAGE...] [TARGET...] [OPTION...]

Prints the code sequence of each cell that the words select, with the reason for each step
and the meaning of its bits. For example: fenceline show gfx942 store release system global

A scope may end in -one-as. The words volatile, nontemporal and returns narrow it further.
A cmpxchg takes its failure ordering after its ordering. A fence's space is its tag.
The operation barrier takes the spaces that it fences: none, workgroup, global or both.

The second form prints an address space's names and numbers, once for each thing that the word
can mean: fenceline show __shared__ opencl spirv64. SPACE is a name in any language, a number,
unqualified, or spaces for all of them.

  --mode M          only this execution mode
  --edition E       the edition of the manual; by default the newest
  --as-published    the manual as it stands, without its errata
  --format F        text or json
  -o FILE           write there
]=]

---@return string
function usage.source()
  return c.file("gen/emit/usage.lua", lists.map(lists.sorted_keys(TEXTS), function(name)
    return ("const char %s_usage[] = %s;"):format(name, c.string(TEXTS[name]))
  end)) .. "\n"
end

return usage
