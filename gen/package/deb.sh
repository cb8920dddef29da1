# shellcheck shell=bash
# Makes a Debian package of the staged files. Part of build.sh.

# Debian has these only as archives, so the program holds a copy of each.
STATIC_PACKAGES=(libiberty-dev spirv-tools)

# Whoever builds the package answers for it.
maintainer() { echo "${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@localhost}>"; }

print_control() {
    local built_using
    built_using=$(dpkg-query --show --showformat='${source:Package} (= ${source:Version}), ' "${STATIC_PACKAGES[@]}")
    cat <<END
Package: fenceline
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $(maintainer)
Installed-Size: $(du --summarize --apparent-size --block-size=1K "$root/usr" | cut -f1)
Depends: $depends
Recommends: libllvm23 | libllvm22 | libllvm21 | libllvm20
Suggests: llvm-22, clang-22
Built-Using: ${built_using%, }
Section: devel
Priority: optional
Description: verifier of GPU code against the documented memory model
 fenceline checks that a compiler gives each atomic, fence and barrier the
 waits, invalidates, write-backs and cache bits that the memory model asks
 for. It tests compilers, and checks assembly, code objects and libraries,
 for AMDGPU and in less depth for PTX and SPIR-V. It needs no GPU.
END
}

print_copyright() {
    cat <<END
fenceline states no copyright holder and no licence of its own.

Its tables follow the AMDGPUUsage manual of the LLVM Project, which is under
the Apache License 2.0 with LLVM Exceptions. For that licence, see
/usr/share/common-licenses/Apache-2.0.

The program holds code of the packages whose notices follow.
END
    local package
    for package in "${STATIC_PACKAGES[@]}"; do
        printf '\n==== %s ====\n\n' "$package"
        cat "/usr/share/doc/$package/copyright"
    done
}

print_changelog() {
    cat <<END
fenceline ($version) unstable; urgency=medium

  * See docs/changelog.md.

 -- $(maintainer)  $(date --utc --rfc-email --date="@$SOURCE_DATE_EPOCH")
END
}

# Where Debian's policy asks for more than an installation does.
follow_policy() {
    local documents=$root/usr/share/doc/fenceline
    strip --remove-section=.comment --remove-section=.note "$root/usr/bin/fenceline"
    gzip -9n "$root/usr/share/man/man1/fenceline.1"
    mv "$root"/usr/share/zsh/{site-functions,vendor-completions}
    print_copyright >"$documents/copyright"
    print_changelog | gzip -9n >"$documents/changelog.gz"
}

# write_deb PROGRAM FOLDER
write_deb() {
    local root=$stage/debian/fenceline version depends deb
    export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(date +%s)}
    version=$("$1" --version | sed -n '1s/.* //p')
    stage_files "$1" "$root/usr" /usr
    follow_policy
    mkdir "$root/DEBIAN"
    # dpkg-shlibdeps runs only in what looks like a source package.
    touch "$stage/debian/control"
    cp "$BUILD/lazy.so" "$root"
    depends=$(cd "$stage" && dpkg-shlibdeps --warnings=0 -O debian/fenceline/{usr/bin/fenceline,lazy.so})
    rm "$root/lazy.so"
    depends=${depends#shlibs:Depends=}
    print_control >"$root/DEBIAN/control"
    (cd "$root" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
    chmod -R a-s "$root"
    dpkg-deb --root-owner-group --build "$root" "$stage/package.deb" >/dev/null
    deb=$2/fenceline_${version}_$(dpkg --print-architecture).deb
    mkdir -p -- "$2"
    place "$stage/package.deb" "$deb"
    echo "wrote $deb"
}
