# shellcheck shell=bash
# The emulated test environments: NumPy 2, and Debian's NumPy 1.24 with the optional formats.

# shellcheck source=ci/s390x/sysroot.sh
. "$REPO/ci/s390x/sysroot.sh"
# shellcheck source=ci/s390x/cross.sh
. "$REPO/ci/s390x/cross.sh"

PROJECT_WHEEL=$CACHE/s390x/project
S390X=$CACHE/s390x/numpy2
S390X_NUMPY1=$CACHE/s390x/numpy1

need_project_wheel() {
    need_builder
    need_sdist
    cached "$PROJECT_WHEEL" "$(source_digest)" cross_wheel "$PROJECT_WHEEL" "$SDIST"
}

# install_for_s390x VENV UV_INSTALL_ARGUMENT...
install_for_s390x() {
    uv pip install --quiet --python python3.11 --python-platform s390x-unknown-linux-gnu \
        --only-binary :all: --find-links "$STACK_WHEELS" --constraint "$STACK" \
        --target "$1/lib/python3.11/site-packages" "${@:2}"
}

# make_emulated_env VENV WITH_DEBIANS_NUMPY
make_emulated_env() {
    say "Making the environment $1"
    local site=$1/lib/python3.11/site-packages
    emulated_venv "$1" "$2"
    install_for_s390x "$1" -r "$REQUIREMENTS"
    [[ $2 == false ]] || rm -r "$site"/numpy{,-*.dist-info}
    link_pipelines "$1"
    byte_compile "$site"
}

need_emulated_envs() {
    need_stock
    need_stack_wheels
    need_project_wheel
    local env key
    key=$(cat "$STACK" "$REQUIREMENTS" "$SYSROOT/.built"; declare -f emulated_venv make_emulated_env)
    cached "$S390X" "$key" make_emulated_env "$S390X" false
    cached "$S390X_NUMPY1" "$key" make_emulated_env "$S390X_NUMPY1" true
    for env in "$S390X" "$S390X_NUMPY1"; do
        install_for_s390x "$env" --reinstall --no-deps "$PROJECT_WHEEL"/*.whl
        byte_compile "$env"/lib/python3.11/site-packages/thinc_endian_safe
    done
}
