# shellcheck shell=bash
# Lays out the installed files in a temporary folder, and copies them to their place. Part of build.sh.

open_stage() {
    umask 022
    stage=$(mktemp --directory)
    trap 'rm -rf "$stage"' EXIT
}

# stage_files PROGRAM FOLDER PREFIX: FOLDER gets what PREFIX is to hold.
stage_files() {
    local documents=$2/share/doc/fenceline
    install -D "$1" "$2/bin/fenceline"
    install -D --mode=644 --target-directory="$2/include/fenceline" "$BUILD"/include/fenceline/*.h
    "$LUA" gen/package/share.lua "$1" "$TABLES" "$2/share" "$3"
    # As in the checkout, so that the links between them hold. The generated pages are then those of TABLES.
    cp --recursive --parents --no-preserve=mode README.md docs spec tests/fixtures/{publish.c,loop-*.ll} "$documents"
    "$LUA" gen/docs.lua "$TABLES" "$documents/spec" "$documents" >/dev/null
}

# place FILE PATH: it arrives whole or not at all, even over a program that is running.
place() {
    install --mode="$(stat --format=%a "$1")" -- "$1" "$2.new" || { rm -f -- "$2.new" && exit 2; }
    mv --force --no-target-directory -- "$2.new" "$2"
}

# Folders that are there keep their modes.
copy_stage() {
    local path
    while IFS= read -rd '' path; do
        mkdir -p -- "$1/$path" || refuse "cannot install there; choose another PREFIX, such as ~/.local, or run as root"
    done < <(find "$stage" -mindepth 1 -type d -printf '%P\0')
    while IFS= read -rd '' path; do
        place "$stage/$path" "$1/$path"
    done < <(find "$stage" -type f -printf '%P\0')
    remove_stale "$1"
}

# Tables and pages of an earlier installation would not be those of the program.
remove_stale() {
    local path
    while IFS= read -rd '' path; do
        [[ -e $stage/$path ]] || rm -- "$1/$path"
    done < <(cd -- "$1" && find share/doc/fenceline/{docs,spec,tables} -type f -print0)
}
