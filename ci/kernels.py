"""Builds the C kernels in other ways than the usual one, and holds their bits against x86's."""

import hashlib
import json
import shlex
import shutil
import subprocess
from functools import partial
from pathlib import Path

from wheelhouse import pythons
from wheelhouse.common import BuildError

from . import REPO, environments
from .environments import COMPILED_SOURCE
from .steps import UV, Word, cached, files, run, side_by_side

_KERNELS = REPO / "cython_src/kernels"
_CASES = ("hashing", "ngrams", "gemm", "embedding", "layer_norm", "activations", "adam")
_BASELINES = ("z196", "zEC12", "z13", "z14", "z15", "z16")
LLVM = 19
_S390X_COMPILERS = {
    "gcc": "s390x-linux-gnu-gcc -flto=auto -ffat-lto-objects",
    "clang": f"clang-{LLVM} --target=s390x-linux-gnu",
}
# What Red Hat's, SUSE's and Ubuntu's Pythons pass on to the extensions that they build.
_HARDENING = (
    "-O2 -Wall -Werror=format-security -fexceptions -fstack-protector-strong "
    "-fstack-clash-protection -fasynchronous-unwind-tables -fno-omit-frame-pointer"
)
_SANITIZERS = "-g -fsanitize=address,undefined -fno-sanitize-recover=all"


def check_known_answers(title: str, kernel_set: str, *command: Word) -> None:
    """`command` runs a build of known_answers.c."""
    expected = json.loads((REPO / "ops/thinc_endian_safe/check/data/expected.json").read_bytes())
    for case in _CASES:
        answer = subprocess.check_output([*command, kernel_set, case])
        if hashlib.sha256(answer).hexdigest()[:16] != expected[case]:
            raise BuildError(f"{case} is wrong with the {kernel_set} kernels of {title}")
    print(f"{title}, {kernel_set} kernels: the same bits", flush=True)


def drivers(compiler: str, *options: str) -> Path:
    """A folder with the programs `known_answers` and `agreement`."""
    flags = [line for line in (_KERNELS / "cflags.txt").read_text().splitlines() if line[:1] == "-"]
    cc = compiler, *options, "-Wall", "-Wextra", "-Werror", *flags, f"-I{_KERNELS}"

    def build(folder: Path) -> None:
        run(*cc, "-c", *_KERNELS.glob("*/*.c"), cwd=folder)
        for name in ("known_answers", "agreement"):
            run(*cc, REPO / f"ci/{name}.c", *folder.glob("*.o"), "-lm", "-o", folder / name)

    inputs = options, files("cython_src/kernels/**/*", "ci/*.[ch]")
    return cached(f"drivers/{compiler}", inputs, build)


def hardened_drivers() -> list[Path]:
    """`known_answers`, from the sdist as each compiler builds it for each s390x baseline."""
    python, sdist = environments.venv("compilers", "setuptools", "cython"), environments.sdist()
    builds = [(compiler, baseline) for baseline in _BASELINES for compiler in _S390X_COMPILERS]

    def build_one(folder: Path, source: Path, compiler: str, baseline: str) -> None:
        cc, out = f"{_S390X_COMPILERS[compiler]} -march={baseline}", f"{compiler}-{baseline}"
        fortify = 2 + _BASELINES.index(baseline) % 2
        run(
            *(python, "setup.py", "-q", "build_ext", "-b", out, "-t", out),
            cwd=source,
            quiet=True,
            CC=cc,
            LDSHARED=f"{cc} -shared -Wl,-z,relro,-z,now",
            CFLAGS=f"-I{folder}/include {_HARDENING} -D_FORTIFY_SOURCE={fortify}",
            PYTHONPATH=folder,
            _PYTHON_SYSCONFIGDATA_NAME=pythons.SYSCONFIG_MODULE,
        )
        objects = source.glob(f"{out}/cython_src/kernels/*/*.o")
        link = *shlex.split(cc), "-static", "-pthread", f"-I{_KERNELS}"
        run(*link, "ci/known_answers.c", *objects, "-lm", "-o", folder / out)

    def build(folder: Path) -> None:
        pythons.describe_s390x(python, folder)
        shutil.unpack_archive(sdist, folder / "source")
        (source,) = (folder / "source").iterdir()
        run(python, "setup.py", "-q", "--version", cwd=source, quiet=True)  # Cython, once for all.
        side_by_side(*(partial(build_one, folder, source, *each) for each in builds))

    inputs = files(*COMPILED_SOURCE, "ci/*.[ch]", "ci/kernels.py")
    folder = cached("hardened", inputs, build)
    return [folder / f"{compiler}-{baseline}" for compiler, baseline in builds]


def sanitized(python: Path, folder: Path) -> dict[str, Word]:
    """Copies that Python's package into the folder, with kernels that run under the sanitizers.

    Returns the variables that select the copy.
    """

    def build(target: Path) -> None:
        options = "-q", "--no-cache", "--no-deps", f"--python={python}", f"--target={target}"
        sdist = environments.sdist()
        run(UV, "pip", "install", *options, sdist, CFLAGS=_SANITIZERS, LDFLAGS=_SANITIZERS)

    # The build takes minutes, so it is kept when only Python files change.
    built = cached("sanitizers", (_SANITIZERS, files(*COMPILED_SOURCE)), build)
    package = "thinc_endian_safe"
    shutil.copytree(environments.site_packages(python) / package, folder / package)
    for extension in built.rglob("*.so"):
        shutil.copy(extension, folder / extension.relative_to(built))
    # Python is not built with the sanitizer, so its runtime goes first, and its leaks are ignored.
    runtime = (run("cc", f"-print-file-name=lib{n}.so", quiet=True) for n in ("asan", "stdc++"))
    variables: dict[str, Word] = {
        "LD_PRELOAD": " ".join(map(str.strip, runtime)),
        "ASAN_OPTIONS": "detect_leaks=0",
        "PYTHONMALLOC": "malloc",
        "PYTHONPATH": folder,
    }
    probe = f"import {package}._kernels as k; assert b'__asan' in open(k.__file__, 'rb').read()"
    run(python, "-c", probe, cwd=REPO, quiet=False, **variables)
    return variables
