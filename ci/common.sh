# shellcheck shell=bash
# Sourced by every script in ci/: where things live, and how a cached step runs.
set -euo pipefail

REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${ENDIAN_SAFE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/thinc-endian-safe}
mkdir -p "$CACHE"

say() { printf '\n== %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }

# cached DIR KEY COMMAND...: build DIR anew with COMMAND, unless it was finished under KEY.
cached() {
    local dir=$1 key
    key=$(printf '%s' "$2" | sha256sum)
    shift 2
    mkdir -p "$(dirname "$dir")"
    {
        flock 9 # Scripts may run side by side.
        [[ -f $dir/.built && $(<"$dir/.built") == "$key" ]] && return
        rm -rf "$dir"
        mkdir "$dir"
        "$@"
        printf '%s' "$key" >"$dir/.built"
    } 9>"$dir.lock"
}

# need_debian PACKAGE...: install those that are missing.
need_debian() {
    command -v dpkg-query >/dev/null || die "this step needs Debian or Ubuntu, for: $*"
    local package missing=() sudo=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    say "Installing ${missing[*]}"
    flock "$CACHE/apt.lock" "${sudo[@]}" apt-get update -qq
    flock "$CACHE/apt.lock" "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

uv() {
    cached "$CACHE/uv" uv install_uv >&2
    "$CACHE/uv/bin/uv" "$@"
}

install_uv() {
    python3 -m venv "$CACHE/uv"
    "$CACHE/uv/bin/pip" install --quiet uv
}

kernel_flags() {
    grep '^-' "$REPO/cython_src/kernels/cflags.txt"
}

# check_known_answers BUILD KERNEL_SET COMMAND...: COMMAND runs a build of known_answers.c.
check_known_answers() {
    local case digest expected=$REPO/ops/thinc_endian_safe/check/data/expected.json
    for case in hashing ngrams gemm embedding layer_norm activations adam; do
        digest=$("${@:3}" "$2" "$case" | sha256sum | cut -c1-16)
        grep -q "\"$case\": \"$digest\"" "$expected" || die "$case is wrong with the $2 kernels of $1"
    done
    echo "$1, $2 kernels: the same bits"
}
