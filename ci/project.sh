# shellcheck shell=bash
# The project's sdist, which is what gets tested, and the native environments.

DIST=$CACHE/dist
PIPELINES=$CACHE/pipelines
NATIVE=$CACHE/native
STOCK=$CACHE/stock
REFERENCE=$STOCK/bin/avx2-python
STACK=$REPO/deploy/tested.txt
REQUIREMENTS=$REPO/ci/requirements.txt
PLUGINS=$CACHE/plugins
PLUGIN_REQUIREMENTS=$REPO/ci/plugins.txt

source_digest() {
    (cd "$REPO" && find ops cython_src setup.py pyproject.toml MANIFEST.in -type f \
        ! -name '*.pyc' ! -name '*.so' ! -path '*.egg-info/*' -print0 | sort -z | xargs -0 sha256sum)
}

need_sdist() {
    cached "$DIST" "$(source_digest)" uv build --quiet --sdist --out-dir "$DIST" "$REPO"
    SDIST=$(echo "$DIST"/*.tar.gz)
}

need_pipelines() {
    cached "$PIPELINES" "$*" fetch_pipelines "$@"
}

fetch_pipelines() {
    say "Fetching $*"
    local name
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --no-deps --prefix "$PIPELINES/conda" --channel conda-forge \
            $(printf 'spacy-model-%s=3.8.0 ' "$@") >&2
        # They land under site-packages, or at the top if no Python is installed beside them.
        find "$PIPELINES/conda" -maxdepth 4 -name '*_core_*' -type d -prune -exec mv -t "$PIPELINES" {} +
    else
        for name; do
            "$STOCK/bin/python" -m spacy download "$name-3.8.0" --direct -- --no-deps --target "$PIPELINES"
        done
    fi
}

# link_pipelines VENV
link_pipelines() {
    echo "$PIPELINES" >"$(echo "$1"/lib/python3*/site-packages)/pipelines.pth"
}

# make_venv DIR PYTHON UV_INSTALL_ARGUMENT...
make_venv() {
    say "Making the environment $1"
    uv venv --quiet --allow-existing --python "$2" "$1"
    install_into "$1" "${@:3}"
    link_pipelines "$1"
}

# install_into VENV UV_INSTALL_ARGUMENT...: with byte code, as pip does. Where Python may not write
# that itself, it would compile spaCy at every start.
install_into() {
    uv pip install --quiet --compile-bytecode --python "$@"
}

# Stock spaCy without the project: the independent source of expected values.
need_stock() {
    cached "$STOCK" "$(cat "$STACK" "$REQUIREMENTS" "$REPO/ci/avx2_blis.c"; declare -f make_stock make_venv)" make_stock
    need_pipelines en_core_web_sm en_core_web_md
}

make_stock() {
    make_venv "$STOCK" python3 --constraint "$STACK" -r "$REQUIREMENTS" pip
    cc -shared -fPIC -o "$STOCK/avx2_blis.so" "$REPO/ci/avx2_blis.c"
    add_avx2_python "$STOCK"
}

# VENV/bin/avx2-python runs stock spaCy as on a CPU with AVX2 and nothing newer.
add_avx2_python() {
    cat >"$1/bin/avx2-python" <<WRAPPER
#!/bin/sh
export LD_PRELOAD="$STOCK/avx2_blis.so" NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR"
exec "$1/bin/python" "\$@"
WRAPPER
    chmod +x "$1/bin/avx2-python"
}

need_native() {
    need_stock
    need_sdist
    cached "$NATIVE" "$(cat "$STACK" "$REQUIREMENTS" "$REPO/pyproject.toml"; declare -f make_venv)" \
        make_venv "$NATIVE" python3 --constraint "$STACK" -r "$REQUIREMENTS" pip "${SDIST}[dask,hdf5,matlab,onnx]"
    install_project "$NATIVE"
    add_avx2_python "$NATIVE"
}

# install_project VENV: uv keeps its build of the sdist, for the next environment.
install_project() {
    cached "$1/project" "$(source_digest)" install_into "$1" --constraint "$STACK" \
        --reinstall-package thinc-endian-safe "$SDIST"
}

# The packages of other pipelines, without PyTorch. In the usual environment they would break every
# test that turns the hooks off.
need_plugins() {
    need_native
    cached "$PLUGINS" "$(cat "$STACK" "$REQUIREMENTS" "$PLUGIN_REQUIREMENTS" "$REPO/deploy/transformers.txt")" \
        make_venv "$PLUGINS" python3 --constraint "$STACK" --excludes "$REPO/deploy/left-out.txt" \
        -r "$REQUIREMENTS" -r "$PLUGIN_REQUIREMENTS" -r "$REPO/deploy/transformers.txt"
    install_project "$PLUGINS"
}

# need_pytorch VENV UV_INSTALL_ARGUMENT...: stock spaCy with PyTorch and the plug-ins.
need_pytorch() {
    cached "$1" "$* $(cat "$STACK" "$REQUIREMENTS" "$REPO/deploy/transformers.txt")" make_with_pytorch "$@"
}

make_with_pytorch() {
    make_venv "$1" python3 pip
    "$1/bin/pip" install --quiet --no-compile torch==2.13.0 # With pip, whose settings may name a CPU build.
    grep -v '^spacy-transformers' "$STACK" >"$1/pins.txt"
    install_into "$1" --constraint "$1/pins.txt" -r "$REQUIREMENTS" \
        -r "$REPO/deploy/transformers.txt" "${@:2}"
}
