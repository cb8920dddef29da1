# shellcheck shell=bash
# What each command of build.sh needs from the system, and how to find or install it.
#
#     want KIND 'NAME...' PACKAGE [VARIABLE]
#
# Any one of the names will do, and VARIABLE gets it; a VARIABLE that the user has set is tried alone.
# PACKAGE is Debian's.

wants_generator() {
    want program 'cc gcc clang' gcc CC
    want header stdio.h libc6-dev
    want program make make
    want program cmp diffutils
    want program find findutils
    want program tar tar
    want program gzip gzip
    want program pkg-config pkg-config
    want lua 'lua5.4 lua54 lua' lua5.4 LUA
    want module 'lua5.4 lua-5.4 lua54 lua' liblua5.4-dev LUA_MODULE
    want lua_module lpeg lua-lpeg
    want lua_module lfs lua-filesystem
    want lua_module cjson lua-cjson
    want header csv.h libcsv-dev
}

wants_program() {
    wants_generator
    want module glib-2.0 libglib2.0-dev
    want module jansson libjansson-dev
    want module libelf libelf-dev
    want module libdw libdw-dev
    want module 'msgpack-c msgpack' libmsgpack-dev MSGPACK_MODULE
    want module libzstd libzstd-dev
    want module zlib zlib1g-dev
    want module liblz4 liblz4-dev
    want module libarchive libarchive-dev
    want module yaml-0.1 libyaml-dev
    want module SPIRV-Tools spirv-tools
    want header spirv/unified1/spirv.h spirv-headers
    want header libiberty/demangle.h libiberty-dev
    want library :libstdc++.a g++
}

wants_ir() {
    want llvm 'llvm-config-23 llvm-config-22 llvm-config-21 llvm-config-20 llvm-config' llvm-22-dev LLVM_CONFIG
}

wants_demo() { want program llc-22 llvm-22 LLC; }
wants_older_demo() { want program 'llc-21 llc-20 llc-19 llc' llvm-19 LLC; }
wants_harness() { want program prove perl; }
wants_fuzzer() { want program clang-22 clang-22; }
wants_encodings() { for release in 13 14 16 19 22 23; do want program llvm-mc-$release llvm-$release; done; }

wants_deb() {
    want program dpkg-deb dpkg
    want program dpkg-shlibdeps dpkg-dev
    want program strip binutils
}

wants_lint() {
    want program clang-format-14 clang-format-14
    want program clang-tidy-14 clang-tidy-14
    want program luacheck lua-check
    want program shellcheck shellcheck
}

# Off Debian these go unasked: a test names what it lacks, and skips.
wants_tests() {
    want_packages libclc-22 chromium python3-docutils llvm-{13,14,16,19,22} llvm-{13,14,16,19,22}-doc valgrind \
        mlir-22-tools clang-14 clang-22 gcc-12-offload-amdgcn clang-tools-22 lld-22 librocrand1 \
        libxml2-utils python3-jsonschema llvm-22-tools cmake dpkg-dev lintian man-db zsh \
        libarchive-tools xz-utils zstd bzip2 lz4
    want program npm npm
}
wants_bench() { want_packages clang-22 llvm-22 llvm-22-tools llvm-22-doc librocsparse0 librocrand1 libclc-22 hyperfine time; }
wants_fuzz() { want_packages libclang-rt-22-dev llvm-22 lld-22 libarchive-tools xz-utils zstd; }

declare -A KINDS=([program]="the program" [header]="the header" [library]="the library"
    [module]="the pkg-config module" [lua]="Lua 5.4, as" [lua_module]="the Lua 5.4 module"
    [llvm]="the headers of LLVM 20 to 23, through" [package]="the package")

# shellcheck disable=SC2086 # as for make, CC and the flags are lists of words
{
    has_program() { command -v "${1%% *}"; }
    has_header() { echo "#include <$1>" | ${CC-cc} ${CPPFLAGS-} ${CFLAGS-} -E -xc -; }
    has_library() { ${CC-cc} ${LDFLAGS-} -shared -o /dev/null -xc /dev/null -l"$1"; }
    has_module() { pkg-config --exists "$1"; }
    has_lua() { "$1" -e 'assert(_VERSION == "Lua 5.4")'; }
    has_lua_module() { "${LUA-lua5.4}" -e "require '$1'"; }
    has_llvm() { [[ $("$1" --version) == 2[0-3].* && -f $("$1" --includedir)/llvm-c/Core.h ]]; }
    has_package() { [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1") == installed* ]]; }
}

want() {
    local kind=$1 package=$3 variable=${4-} name names
    read -ra names <<<"$2"
    [[ -z $variable || -z ${!variable-} ]] || names=("${!variable}")
    for name in "${names[@]}"; do
        "has_$kind" "$name" &>/dev/null || continue
        [[ -z $variable ]] || export "$variable=$name"
        return 0
    done
    printf -v name '%s or ' "${names[@]}"
    missing+=("${KINDS[$kind]} ${name% or }")
    [[ " ${packages[*]} " == *" $package "* ]] || packages+=("$package")
}

want_packages() {
    command -v dpkg-query >/dev/null || return 0
    for package; do want package "$package" "$package"; done
}

# One package that apt does not know would stop it from installing the rest.
install_packages() {
    local package absent=() offered=()
    for package; do has_package "$package" 2>/dev/null || absent+=("$package"); done
    ((${#absent[@]})) || return 0
    apt-get -qq update || true
    for package in "${absent[@]}"; do
        [[ $(LC_ALL=C apt-cache policy "$package") != *"Candidate: "[0-9]* ]] || offered+=("$package")
    done
    ((${#offered[@]})) || return 0
    echo "build.sh: installing ${offered[*]}" >&2
    DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 install --no-install-recommends \
        "${offered[@]}" >/dev/null
}

# provide GROUP HEADING: installs what wants_GROUP misses. Fails, with a list, if that cannot be done.
provide() {
    local missing=() packages=()
    "wants_$1"
    if ((${#missing[@]} && EUID == 0)) && command -v apt-get >/dev/null; then
        install_packages "${packages[@]}"
        missing=() packages=()
        "wants_$1"
    fi
    ((${#missing[@]})) || return 0
    echo "build.sh: $2"
    printf '  %s\n' "${missing[@]}"
    echo "On Debian 12, with bookworm-security among its sources: apt-get install ${packages[*]}"
    return 1
} >&2

require() { provide "$1" "cannot go on without:" || exit 2; }
prefer() { provide "$1" "$2, for want of:"; }
