# shellcheck shell=bash
# Cross-builds s390x wheels with the host's Python 3.11.

BUILDER=$CACHE/s390x/builder
STACK_WHEELS=$CACHE/s390x/wheels

need_builder() {
    need_sysroot
    cached "$BUILDER" "$(cat "$STACK"; declare -f make_builder)" make_builder
}

make_builder() {
    say "Preparing the cross-build tools"
    uv venv --quiet --allow-existing --python python3.11 "$BUILDER"
    # The host's Thinc and NumPy are here for their headers.
    uv pip install --quiet --python "$BUILDER" --constraint "$STACK" \
        pip setuptools 'cython>=3.1,<3.3' meson-python ninja numpy thinc
    mkdir "$BUILDER/target"
    cp "$SYSROOT/usr/lib/python3.11/_sysconfigdata__s390x-linux-gnu.py" "$BUILDER/target"
    # srsly takes its byte order from the interpreter that builds it.
    printf '#undef __LITTLE_ENDIAN__\n#define __BIG_ENDIAN__ 1\n' >"$BUILDER/big_endian.h"
    cat >"$BUILDER/meson.ini" <<MESON
[binaries]
c = 's390x-linux-gnu-gcc'
cpp = 's390x-linux-gnu-g++'
ar = 's390x-linux-gnu-ar'
strip = 's390x-linux-gnu-strip'
pkg-config = 'pkg-config'
[host_machine]
system = 'linux'
cpu_family = 's390x'
cpu = 's390x'
endian = 'big'
[properties]
needs_exe_wrapper = true
longdouble_format = 'IEEE_QUAD_BE'
sys_root = '$SYSROOT'
pkg_config_libdir = '$SYSROOT/usr/lib/s390x-linux-gnu/openblas-pthread/pkgconfig'
[built-in options]
c_args = ['-I$SYSROOT/usr/include/python3.11', '-idirafter', '$SYSROOT/usr/include']
cpp_args = c_args
c_link_args = ['-Wl,-rpath-link,$SYSROOT/usr/lib/s390x-linux-gnu']
cpp_link_args = c_link_args
MESON
}

# cross_wheel OUT_DIR PIP_ARGUMENT...
cross_wheel() {
    local out=$1 tool=s390x-linux-gnu
    # The target's pyconfig.h must win over the host's.
    local flags="-I$SYSROOT/usr/include/python3.11 -idirafter $SYSROOT/usr/include -O2 -g0 -DNDEBUG ${EXTRA_FLAGS:-}"
    shift
    env PATH="$BUILDER/bin:$PATH" PYTHONPATH="$BUILDER/target" \
        _PYTHON_HOST_PLATFORM=linux-s390x _PYTHON_SYSCONFIGDATA_NAME=_sysconfigdata__s390x-linux-gnu \
        "${COMPILERS[@]}" CFLAGS="$flags" CXXFLAGS="$flags" \
        BLIS_ARCH=generic BLIS_COMPILER=$tool-gcc SPACY_NUM_BUILD_JOBS="$(nproc)" \
        "$BUILDER/bin/pip" wheel --quiet --no-cache-dir --no-deps --no-build-isolation --wheel-dir "$out" "$@"
}

COMPILERS=(CC=s390x-linux-gnu-gcc CXX=s390x-linux-gnu-g++ AR=s390x-linux-gnu-ar
    "LDSHARED=s390x-linux-gnu-gcc -shared" "LDCXXSHARED=s390x-linux-gnu-g++ -shared")

# Fills STACK_WHEELS. ENDIAN_SAFE_S390X_WHEELS may name a folder of ready wheels to take from.
need_stack_wheels() {
    need_builder
    mkdir -p "$STACK_WHEELS"
    local pin pattern
    for pin in $(grep -v '^#' "$STACK"); do
        pattern="${pin/==/-}-cp311-*s390x.whl"
        if compgen -G "$STACK_WHEELS/$pattern" >/dev/null; then
            continue
        elif [[ -n ${ENDIAN_SAFE_S390X_WHEELS:-} ]] && compgen -G "$ENDIAN_SAFE_S390X_WHEELS/$pattern" >/dev/null; then
            # shellcheck disable=SC2086
            cp "$ENDIAN_SAFE_S390X_WHEELS"/$pattern "$STACK_WHEELS"
        else
            build_from_sdist "$pin"
        fi
    done
}

build_from_sdist() {
    say "Cross-building $1"
    local name=${1%%==*} options=() EXTRA_FLAGS="" COMPILERS=("${COMPILERS[@]}")
    case $name in
    srsly) EXTRA_FLAGS="-include $BUILDER/big_endian.h" ;;
    numpy)
        # Meson reads CC as the build machine's compiler.
        COMPILERS=()
        options=(-Csetup-args=--cross-file="$BUILDER/meson.ini" -Csetup-args=-Dallow-noblas=false)
        ;;
    esac
    cross_wheel "$STACK_WHEELS" --no-binary "$name" "${options[@]}" "$1"
}
