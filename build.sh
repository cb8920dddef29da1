#!/usr/bin/env bash
# The one entry point. Run `./build.sh help` for the commands.
set -euo pipefail

usage() {
    cat <<'END'
usage: ./build.sh [COMMAND]

  (none)          install what is missing, generate and compile build/fenceline
  demo            the same, then check Debian's llc-22, or else llc-19, for gfx942
  test [FILE...]  the same, then run every test, or the named ones, under prove
  sanitize [FILE...]
                  the same tests, on a program built with ASan and UBSan
  fuzz [SECONDS [NAME...]]
                  run the libFuzzer targets of tests/fuzz/
  results [NAME...]
                  test every compiler that can be installed, and write docs/results.md
  docs [DIR]      write the reference pages under spec/, or DIR, and build/reference.html
  drift FILE [EDITION]
                  compare a copy of AMDGPUUsage.rst with the tables: 0 same, 1 differs, 2 refused
  patch FILE [EDITION] [--erratum NAME|all]
                  print a unified diff that makes such a copy agree with the tables
  import FILE...  write tables/sequences/ from the manuals, one for each edition, oldest first;
                  - in place of a manual keeps that edition
  migrate DIR [REVISION]
                  bring a stored copy of the tables to today's format, keeping only its edits
  record          record the shipped tables as a revision, after changing them
  lint            run the formatter's check, the linters and the type checker
  encodings [NAME...]
                  derive tables/encodings/opcodes/ and aliases.csv from llvm-mc, for all encodings or the named
  install PREFIX  build, then copy the program, its header, manual and tables to $DESTDIR/PREFIX
  package [DIR]   write the same as a Debian package, into build/ or DIR
  bench [NAME...] measure speed beside the tools that set the pace

TABLES=DIR lays your own edits over tables/: see docs/extending.md. BUILD=DIR builds into
another folder. docs/install.md has the other settings.
END
}

# The caller's paths are relative to the caller's folder; ours to the top of the checkout.
top=$(dirname "$(realpath "$0")")
from_top() { realpath --canonicalize-missing --relative-base="$top" -- "$1"; }
TABLES=$(from_top "${TABLES:-$top/tables}")
BUILD=$(from_top "${BUILD:-$top/build}")
caller=$PWD
from_caller() { (cd "$caller" && from_top "$1"); }
cd "$top"
export TABLES BUILD CITE_INSTALLED=no LUA_PATH="gen/?.lua;tests/lib/?.lua;;" LUA_CPATH="$BUILD/lua/?.so;;"

source gen/needs.sh
source gen/package/install.sh
source gen/package/deb.sh

refuse() {
    echo "build.sh: $1" >&2
    exit 2
}

run_make() {
    [[ $BUILD != *[[:space:]:%\#\$\;\'\"\(\)\&]* ]] || refuse "make cannot build in '$BUILD'; choose a plainer BUILD"
    make --silent --no-print-directory --jobs="$(nproc)" --file=gen/Makefile BUILD="$BUILD" "$@"
}

prepare_generator() {
    require generator
    run_make "$BUILD/lua/csv.so"
}

generate() {
    [[ -d $TABLES ]] || refuse "TABLES names no folder: $TABLES"
    prefer ir "leaving out check --ir" || unset LLVM_CONFIG
    require program
    run_make "$BUILD/lua/csv.so"
    # By content, since another copy of the tables may be older than the build.
    local inputs stamp=$BUILD/gen/.inputs
    inputs=$CITE_INSTALLED$(find -L "$TABLES" tables gen -type f -exec sha256sum {} + 2>&1 | sort | sha256sum) || true
    [[ -f $stamp && $(<"$stamp") == "$inputs" ]] && return
    rm -f "$stamp"
    "$LUA" gen/generate.lua "$TABLES" "$BUILD"
    echo "$inputs" >"$stamp"
}

build() {
    generate
    run_make program
}

demo() {
    build
    prefer demo "taking an older llc" || require older_demo
    local words=("$BUILD/fenceline" conform --compiler "$LLC" --target gfx942) status=0
    echo "\$ ${words[*]}"
    "${words[@]}" || status=$?
    echo "fenceline exited with status $status."
    ((status <= 1))
}

run_tests() {
    build
    require harness
    prefer tests "some tests will skip" || true
    run_make harnesses
    "$LUA" gen/generate_tests.lua "$TABLES" "$BUILD"
    (($#)) || set -- "$BUILD"/tests/*.t tests/*.t
    prove --jobs "$(nproc)" --timer --exec "$LUA" "$@"
}

# Goes on in a folder of its own, with a program that stops at the first finding of a sanitizer.
use_sanitizers() {
    BUILD=$BUILD/$1
    LUA_CPATH="$BUILD/lua/?.so;;"
    export CFLAGS="-O1 -g -fno-omit-frame-pointer"
    export SANITIZE="-fsanitize=address,undefined$2 -fno-sanitize-recover=all"
}

sanitize() {
    use_sanitizers sanitized ""
    run_tests "$@"
}

fuzz() {
    require fuzzer
    require fuzz
    use_sanitizers fuzzing ,fuzzer-no-link
    export CC=clang-22
    build
    run_make fuzzers
    "$LUA" tests/fuzz/run.lua "$@"
}

results() {
    build
    "$LUA" gen/results.lua "$TABLES" "$BUILD" "$@"
}

docs() {
    (($# <= 1)) || { usage >&2 && exit 2; }
    prepare_generator
    "$LUA" gen/docs.lua "$TABLES" "$(from_caller "${1:-$top/spec}")" "$BUILD"
}

drift() {
    [[ $# == [12] && $1 ]] || { usage >&2 && exit 2; }
    prepare_generator
    local file=$1
    [[ $file == /* ]] || file=$(from_caller "$file")
    "$LUA" gen/drift.lua "$TABLES" "$file" "${@:2}"
}

patch() {
    local operands=() errata=()
    while (($#)); do
        case $1 in
        --erratum=?*) errata+=("${1#*=}") ;;
        --erratum) [[ ${2-} ]] || refuse "--erratum needs a name, a status or all"; errata+=("$2") && shift ;;
        -?*) refuse "patch takes no option $1; it takes --erratum NAME" ;;
        *) operands+=("$1") ;;
        esac
        shift
    done
    [[ ${#operands[@]} == [12] && ${operands[0]} ]] || { usage >&2 && exit 2; }
    prepare_generator >&2
    local file=${operands[0]}
    [[ $file == /* ]] || file=$(from_caller "$file")
    "$LUA" gen/patch.lua "$TABLES" "$file" "${operands[0]}" "${operands[1]-}" "${errata[@]}"
}

import() {
    prepare_generator
    local file manuals=()
    for file in "$@"; do
        [[ $file == - ]] || file=$(from_caller "$file")
        manuals+=("$file")
    done
    "$LUA" gen/import.lua "$TABLES" "${manuals[@]}"
}

migrate() {
    [[ $# == [12] && $1 ]] || { usage >&2 && exit 2; }
    prepare_generator
    "$LUA" gen/migrate.lua "$(from_caller "$1")" "${@:2}"
}

record() {
    (($# == 0)) || { usage >&2 && exit 2; }
    prepare_generator
    "$LUA" gen/record.lua
}

type_check() {
    local tools=$BUILD/type-checker # not tools/, where the tests unpack: micromamba wants a folder of its own
    PATH=$PATH:$(realpath "$tools")/bin
    if ! command -v lua-language-server >/dev/null; then
        command -v micromamba >/dev/null ||
            { echo "build.sh: install lua-language-server, or micromamba to fetch it" >&2 && return 2; }
        micromamba create --quiet --yes --prefix "$(realpath "$tools")" --channel conda-forge lua-language-server
    fi
    lua-language-server --check gen --checklevel Warning --logpath "$(realpath "$BUILD")/luals"
}

lint() {
    require lint
    generate
    local flags
    read -ra flags < <(run_make flags)
    find gen verifier tests -name '*.[ch]' -print0 | xargs -0 clang-format-14 --dry-run --Werror
    find gen verifier tests -name '*.c' -print0 |
        xargs -0 -P "$(nproc)" -I{} clang-tidy-14 --quiet {} -- "${flags[@]}" -Werror -fno-caret-diagnostics
    luacheck --quiet gen tests tests/*.t
    shellcheck --external-sources --check-sourced build.sh .ci/run
    type_check
}

encodings() {
    require encodings
    prepare_generator
    "$LUA" gen/encodings/derive.lua "$TABLES" "$@"
}

bench() {
    require bench
    build
    run_make harnesses
    "$LUA" tests/bench/run.lua "$@"
}

# What is installed has the edits merged into its tables, and must cite those lines.
cite_installed() {
    [[ $TABLES == tables ]] || CITE_INSTALLED=yes
}

install_into() {
    [[ $# == 1 && $1 ]] || { usage >&2 && exit 2; }
    local prefix destination
    prefix=$(cd "$caller" && realpath --canonicalize-missing --no-symlinks -- "$1")
    destination=$(from_caller "${DESTDIR-}$prefix")
    cite_installed
    build
    open_stage
    stage_files "$BUILD/fenceline" "$stage" "$prefix"
    copy_stage "$destination"
    [[ $CITE_INSTALLED == no ]] || CITE_INSTALLED=no build
}

package() {
    (($# <= 1)) || { usage >&2 && exit 2; }
    require deb
    cite_installed
    build
    run_make "$BUILD/lazy.so"
    open_stage
    write_deb "$BUILD/fenceline" "$(from_caller "${1:-$(realpath "$BUILD")}")"
    [[ $CITE_INSTALLED == no ]] || CITE_INSTALLED=no build
}

command=${1-}
shift || true
case $command in
"") build ;;
demo | docs | drift | patch | import | migrate | record | encodings | lint | bench | sanitize | fuzz | results | package)
    "$command" "$@"
    ;;
install) install_into "$@" ;;
test) run_tests "$@" ;;
help | --help | -h) usage ;;
*) usage >&2 && exit 2 ;;
esac
