# shellcheck shell=bash
# Debian 12 for s390x, unpacked into a folder, and virtual environments that run on it.

SYSROOT=$CACHE/s390x/sysroot
SYSROOT_PACKAGES=python3,libpython3-dev,libopenblas-pthread-dev,libstdc++6
SYSROOT_PACKAGES+=,python3-numpy,python3-h5py,python3-scipy,python3-onnx

need_sysroot() {
    # qemu-user rather than the static build, which cannot load the instruction counter.
    need_debian qemu-user g++-s390x-linux-gnu mmdebstrap debian-archive-keyring pkg-config
    command -v python3.11 >/dev/null || die "cross-building for Debian 12 needs python3.11 on PATH"
    cached "$SYSROOT" "$SYSROOT_PACKAGES $(declare -f unpack_sysroot)" unpack_sysroot
}

debian_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1
}

unpack_sysroot() {
    say "Unpacking Debian 12 for s390x"
    local mirror link libs=$SYSROOT/usr/lib/s390x-linux-gnu
    mirror=$(debian_mirror)
    mmdebstrap --quiet --variant=extract --arch=s390x --include="$SYSROOT_PACKAGES" \
        --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
        bookworm "$SYSROOT" ${mirror:+"deb $mirror bookworm main"}
    # QEMU would show the guest these in place of the host's.
    rm -rf "${SYSROOT:?}"/{dev,home,proc,root,run,sys,tmp,var,etc/resolv.conf,etc/hostname}
    # No maintainer script has run, so the links are ours to make.
    find "$SYSROOT" -type l -lname '/*' | while read -r link; do
        ln -sfnr "$SYSROOT$(readlink "$link")" "$link"
    done
    ln -sfr "$libs"/openblas-pthread/lib{openblas.so.0,blas.so.3,lapack.so.3} "$libs"
    # Debian's NumPy 1 headers would shadow the NumPy 2 ones in a build.
    rm -f "$SYSROOT/usr/include/python3.11/numpy"
    byte_compile "$SYSROOT/usr/lib/python3.11" "$SYSROOT/usr/lib/python3"
}

# Byte code is portable, and compiling it under emulation is slow.
byte_compile() {
    python3.11 -m compileall -qq -j 0 "$@" >/dev/null 2>&1 || true
}

# emulated_venv DIR [true]: DIR/bin/python runs under QEMU; "true" adds Debian's Python packages.
emulated_venv() {
    mkdir -p "$1/bin" "$1/lib/python3.11/site-packages"
    printf 'home = %s\ninclude-system-site-packages = %s\n' "$SYSROOT/usr/bin" "${2:-false}" >"$1/pyvenv.cfg"
    # -0 makes sys.executable this wrapper, so that subprocesses are emulated too.
    cat >"$1/bin/python" <<WRAPPER
#!/bin/sh
exec qemu-s390x -L "$SYSROOT" -0 "$1/bin/python" "$SYSROOT/usr/bin/python3.11" "\$@"
WRAPPER
    chmod +x "$1/bin/python"
}
