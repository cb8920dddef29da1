#!/usr/bin/env bash
# The one entry point. Run `./build.sh help` for the commands.
set -euo pipefail

usage() {
    cat <<'END'
usage: ./build.sh [COMMAND]

  (none)          install what is missing, generate and compile build/fenceline
  demo            the same, then check Debian's llc-22 for gfx942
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
  import FILE...  write tables/sequences/ from the manuals, one for each edition, oldest first
  lint            run the formatter's check, the linters and the type checker
  encodings       derive tables/encodings/opcodes/ and aliases.csv afresh from llvm-mc
  install PREFIX  build, then copy the program to PREFIX/bin and the header to PREFIX/include
  bench [NAME...] measure speed beside the tools that set the pace

TABLES=DIR builds from another copy of tables/. BUILD=DIR builds into another folder.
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
export TABLES BUILD LUA_PATH="gen/?.lua;tests/lib/?.lua;;" LUA_CPATH="$BUILD/lua/?.so;;"

build_packages=(gcc libc6-dev make pkg-config lua5.4 liblua5.4-dev lua-lpeg lua-filesystem lua-cjson libcsv-dev
    libglib2.0-dev libjansson-dev libelf-dev libdw-dev libiberty-dev libmsgpack-dev libzstd-dev zlib1g-dev
    llvm-22-dev spirv-tools spirv-headers libstdc++-12-dev)
test_packages=(perl libclc-22 chromium python3-docutils llvm-{13,14,16,19,22} llvm-{13,14,16,19,22}-doc
    valgrind mlir-22-tools clang-14 clang-22 gcc-12-offload-amdgcn clang-tools-22 lld-22 librocrand1
    libxml2-utils python3-jsonschema)
lint_packages=(clang-format-14 clang-tidy-14 lua-check shellcheck)
bench_packages=(clang-22 llvm-22 llvm-22-tools llvm-22-doc librocsparse0 hyperfine)
fuzz_packages=(clang-22 libclang-rt-22-dev llvm-22 lld-22)

# Installs what is missing, or names it where it cannot.
install_packages() {
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
        echo "build.sh: going on without installing these Debian packages, which takes root and apt-get:" \
            "${missing[*]}" >&2
        return 0
    fi
    echo "build.sh: installing ${missing[*]}" >&2
    apt-get -qq update
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

run_make() {
    make --silent --no-print-directory --jobs="$(nproc)" --file=gen/Makefile BUILD="$BUILD" "$@"
}

prepare_generator() {
    install_packages "${build_packages[@]}"
    run_make "$BUILD/lua/csv.so"
}

build() {
    prepare_generator
    lua5.4 gen/generate.lua "$TABLES" "$BUILD"
    run_make program
}

demo() {
    install_packages llvm-22
    build
    local words=("$BUILD/fenceline" conform --compiler llc-22 --target gfx942) status=0
    echo "\$ ${words[*]}"
    "${words[@]}" || status=$?
    echo "fenceline exited with status $status."
    ((status <= 1))
}

run_tests() {
    install_packages "${test_packages[@]}"
    build
    run_make harnesses
    lua5.4 gen/generate_tests.lua "$TABLES" "$BUILD"
    (($#)) || set -- "$BUILD"/tests/*.t tests/*.t
    prove --jobs "$(nproc)" --timer --exec lua5.4 "$@"
}

# Goes on in a folder of its own, with a program that stops at the first finding of a sanitizer.
use_sanitizers() {
    BUILD=$BUILD/$1
    LUA_CPATH="$BUILD/lua/?.so;;"
    export CFLAGS="-O1 -g -fno-pie -fno-omit-frame-pointer"
    export SANITIZE="-fsanitize=address,undefined$2 -fno-sanitize-recover=all"
}

sanitize() {
    use_sanitizers sanitized ""
    run_tests "$@"
}

fuzz() {
    install_packages "${fuzz_packages[@]}"
    use_sanitizers fuzzing ,fuzzer-no-link
    export CC=clang-22
    build
    run_make fuzzers
    lua5.4 tests/fuzz/run.lua "$@"
}

results() {
    build
    lua5.4 gen/results.lua "$TABLES" "$BUILD" "$@"
}

docs() {
    (($# <= 1)) || { usage >&2 && exit 2; }
    prepare_generator
    lua5.4 gen/docs.lua "$TABLES" "$(from_caller "${1:-$top/spec}")" "$BUILD"
}

drift() {
    [[ $# == [12] && $1 ]] || { usage >&2 && exit 2; }
    prepare_generator
    local file=$1
    [[ $file == /* ]] || file=$(from_caller "$file")
    lua5.4 gen/drift.lua "$TABLES" "$file" "${@:2}"
}

import() {
    prepare_generator
    local file manuals=()
    for file in "$@"; do manuals+=("$(from_caller "$file")"); done
    lua5.4 gen/import.lua "$TABLES" "${manuals[@]}"
}

type_check() {
    local tools=$BUILD/tools
    PATH=$PATH:$(realpath "$tools")/bin
    if ! command -v lua-language-server >/dev/null; then
        command -v micromamba >/dev/null ||
            { echo "build.sh: install lua-language-server, or micromamba to fetch it" >&2 && return 2; }
        micromamba create --quiet --yes --prefix "$(realpath "$tools")" --channel conda-forge lua-language-server
    fi
    lua-language-server --check gen --checklevel Warning --logpath "$(realpath "$BUILD")/luals"
}

lint() {
    install_packages "${lint_packages[@]}"
    prepare_generator
    lua5.4 gen/generate.lua "$TABLES" "$BUILD"
    local flags
    read -ra flags < <(run_make flags)
    find gen verifier tests -name '*.[ch]' -print0 | xargs -0 clang-format-14 --dry-run --Werror
    find gen verifier tests -name '*.c' -print0 |
        xargs -0 -P "$(nproc)" -I{} clang-tidy-14 --quiet {} -- "${flags[@]}" -Werror -fno-caret-diagnostics
    luacheck --quiet gen tests tests/*.t
    shellcheck build.sh .ci/run
    type_check
}

encodings() {
    install_packages llvm-{13,14,16,19,22}
    prepare_generator
    lua5.4 gen/encodings/derive.lua "$TABLES"
}

bench() {
    install_packages "${bench_packages[@]}"
    build
    run_make harnesses
    lua5.4 tests/bench/run.lua "$@"
}

install_into() {
    [[ $# == 1 && $1 ]] || { usage >&2 && exit 2; }
    build
    local prefix
    prefix=$(from_caller "$1")
    install -D --target-directory="$prefix/bin" "$BUILD/fenceline"
    install -D --mode=644 --target-directory="$prefix/include/fenceline" "$BUILD"/include/fenceline/*.h
}

command=${1-}
shift || true
case $command in
"") build ;;
demo | docs | drift | import | encodings | lint | bench | sanitize | fuzz | results) "$command" "$@" ;;
install) install_into "$@" ;;
test) run_tests "$@" ;;
help | --help | -h) usage ;;
*) usage >&2 && exit 2 ;;
esac
