# shellcheck shell=bash
# The emulated test environments, installed from the wheels that we ship. One has NumPy 2, one
# Debian's NumPy 1.24 with the optional formats, and one the packages of other pipelines.

WHEELHOUSE=$CACHE/s390x/wheelhouse/folder
S390X=$CACHE/s390x/numpy2
S390X_NUMPY1=$CACHE/s390x/numpy1
S390X_PLUGINS=$CACHE/s390x/plugins
SITE=lib/python3.11/site-packages

deploy_digest() { (cd "$REPO/deploy" && cat ./*.txt wheelhouse/*.py | sha256sum); }

# in_builder ARGUMENT...: Python, with the builder's tools and modules.
in_builder() {
    "$REPO/deploy/build-wheelhouse" --help >/dev/null
    PYTHONPATH=$REPO/deploy ENDIAN_SAFE_CACHE=$CACHE "$CACHE/wheelhouse/tools/bin/python" "$@"
}

need_qemu() {
    # qemu-user rather than the static build, which cannot load the instruction counter.
    need_debian qemu-user debian-archive-keyring
    command -v python3.11 >/dev/null || die "the emulated environments need python3.11 on PATH"
}

# install_for_s390x VENV UV_INSTALL_ARGUMENT...
install_for_s390x() {
    uv pip install --quiet --python python3.11 --python-platform s390x-unknown-linux-gnu \
        --only-binary :all: --target "$1/$SITE" "${@:2}"
}

# make_emulated_env VENV DEBIAN_PACKAGE...
make_emulated_env() {
    say "Making the environment $1"
    in_builder -m wheelhouse.systems "$@"
    local more=()
    [[ $1 != "$S390X" ]] || more=(-r "$REPO/ci/cluster.txt")
    [[ $1 != "$S390X_PLUGINS" ]] || more=(-r "$WHEELHOUSE/requirements.txt")
    install_for_s390x "$1" --no-index --find-links "$WHEELHOUSE" 'thinc-endian-safe[spacy]' "${more[@]}"
    install_for_s390x "$1" -r "$REQUIREMENTS"
    [[ $* != *python3-numpy* ]] || rm -rf "${1:?}/$SITE"/numpy{,.libs,-*.dist-info}
    link_pipelines "$1"
    byte_compile "$1/$SITE"
}

# Byte code is portable, and compiling it under emulation is slow.
byte_compile() {
    python3.11 -m compileall -qq -j 0 "$@" >/dev/null 2>&1 || true
}

need_emulated_envs() {
    need_qemu
    need_stock
    local env key
    key=$(deploy_digest; cat "$PLUGIN_REQUIREMENTS" "$REPO/ci/cluster.txt"; echo "${ENDIAN_SAFE_S390X_WHEELS:-}")
    cached "${WHEELHOUSE%/*}" "$key $(source_digest)" \
        "$REPO/deploy/build-wheelhouse" --no-trial --transformers \
        -r "$PLUGIN_REQUIREMENTS" -r "$REPO/ci/cluster.txt" "$WHEELHOUSE"
    key+=$(cat "$REQUIREMENTS" "$REPO/pyproject.toml"; declare -f make_emulated_env)
    # Wheels of another build link Debian's OpenBLAS.
    cached "$S390X" "$key" make_emulated_env "$S390X" ${ENDIAN_SAFE_S390X_WHEELS:+libopenblas0-pthread}
    cached "$S390X_NUMPY1" "$key" make_emulated_env "$S390X_NUMPY1" \
        libopenblas0-pthread python3-{numpy,h5py,scipy,onnx}
    cached "$S390X_PLUGINS" "$key" make_emulated_env "$S390X_PLUGINS" ${ENDIAN_SAFE_S390X_WHEELS:+libopenblas0-pthread}
    for env in "$S390X" "$S390X_NUMPY1" "$S390X_PLUGINS"; do
        refresh_emulated_env "$env"
    done
}

# refresh_emulated_env VENV: installs the project as it is now.
refresh_emulated_env() {
    local wheel
    wheel=$(echo "$WHEELHOUSE"/thinc_endian_safe-*.whl)
    cached "$1/project" "$(sha256sum "$wheel")" install_wheel "$1" "$wheel"
}

install_wheel() {
    install_for_s390x "$1" --reinstall --no-deps "$2"
    byte_compile "$1/$SITE/thinc_endian_safe"
}
