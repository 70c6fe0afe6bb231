"""Sets up zig's Clang as a cross compiler for s390x and glibc 2.28."""

import functools
import shlex
from importlib import metadata
from pathlib import Path

import pkgconf
import ziglang

from . import compiler_helpers, pythons
from .common import TOOLS, cache, run, write_script
from .recipes import Recipe
from .repeatable import NOWHERE

ZIG = Path(ziglang.__file__).with_name("zig")
# z196 is older than any CPU that a supported distribution runs on.
_TARGET = ("-target", "s390x-linux-gnu.2.28", "-mcpu=z196")
_FLAGS = (
    # x86 builds have no fused multiply-adds, and results must not differ from theirs.
    "-ffp-contract=off",
    # zig would otherwise add debug information, and trap on undefined behaviour in code that a
    # package builds without optimisation.
    "-g0",
    "-fno-sanitize=undefined",
    # As RHEL 9 and Debian build their packages. glibc's headers warn if nothing is optimised.
    "-fstack-protector-strong",
    "-D_FORTIFY_SOURCE=2",
    "-Wno-error=#warnings",
)
# Meson before 1.6, which older releases of NumPy carry, does not know zig's answers to the
# first and the last of these. A search path is replaced later, but leaves its length behind.
_COMPILER = """#!/bin/sh
case " $* " in
*" -Wl,--version "*) exec {zig} ld.lld --version ;;
*" -shared "*) set -- "$@" {linked} ;;
" -E -dM - ") set -- -x {language} "$@" ;;
esac
case " $* " in *" -Wl,-rpath,"*)
    for word; do
        shift
        while [ "${{word#-Wl,-rpath,*{cache}}}" != "$word" ]; do
            word=${{word%%{cache}*}}{nowhere}${{word#*{cache}}}
        done
        set -- "$@" "$word"
    done ;;
esac
exec {zig} {name} {before} "$@" {after}
"""
# zig's own libraries have debug information, which names this machine's folders.
_LINKER_SCRIPT = "SECTIONS { /DISCARD/ : { *(.debug_*) } } INSERT AFTER .text;"
# All that makes one toolchain's output differ from another's.
IDENTITY = (metadata.version("ziglang"), _TARGET, _FLAGS, _COMPILER, _LINKER_SCRIPT)


@functools.cache
def llvm_version() -> str:
    """That of zig's Clang, and of the C++ library that comes with it."""
    return run([ZIG, "cc", "-dumpversion"], "zig does not run").strip()


def described(recipe: Recipe) -> dict[str, str]:
    """For the bill of materials. A package's own flags come between the target and the rest."""
    return {
        "compiler": f"Clang {llvm_version()}, from zig {metadata.version('ziglang')}",
        "flags": shlex.join([*_TARGET, *pythons.FLAGS.split(), *_FLAGS, *recipe.flags]),
    }


def set_up(folder: Path, python: Path, recipe: Recipe) -> dict[str, str]:
    """Writes the compilers for one build, and returns the environment that selects them.

    The build's other folders are beside this one.
    """
    folder.mkdir()
    (folder / "no-debug.ld").write_text(_LINKER_SCRIPT)
    pythons.describe_s390x(python, folder)
    zig, zig_cache = shlex.quote(str(ZIG)), {"ZIG_GLOBAL_CACHE_DIR": str(cache() / "zig")}
    helpers = compiler_helpers.archive(ZIG, _TARGET, zig_cache, IDENTITY)
    # Messages in the code name their source files. The last map that fits is used.
    maps = [f"-ffile-prefix-map={each}={NOWHERE}" for each in (cache(), ZIG.parent, folder.parent)]
    words = {
        "zig": zig,
        "cache": shlex.quote(str(cache())),
        "nowhere": NOWHERE,
        "before": shlex.join([*_TARGET, f"-I{_entry_headers(folder)}"]),
        "after": shlex.join([*_FLAGS, *recipe.flags, *maps, f"-I{folder / 'include'}"]),
        "linked": shlex.join([str(helpers), "-T", str(folder / "no-debug.ld")]),
    }
    for name, language in (("cc", "c"), ("c++", "c++")):
        script = _COMPILER.format(name=name, language=language, **words)
        write_script(folder / f"s390x-{name}", script)
    for name in ("ar", "ranlib"):
        write_script(folder / f"s390x-{name}", f'#!/bin/sh\nexec {zig} {name} "$@"\n')
    # By name, and found on PATH: builds split these variables at spaces.
    return {
        "CC": "s390x-cc",
        "CXX": "s390x-c++",
        "AR": "s390x-ar",
        "RANLIB": "s390x-ranlib",
        "LDSHARED": "s390x-cc -shared",
        "LDCXXSHARED": "s390x-c++ -shared",
        "PYTHONPATH": str(folder),
        "_PYTHON_HOST_PLATFORM": "linux-s390x",
        "_PYTHON_SYSCONFIGDATA_NAME": pythons.SYSCONFIG_MODULE,
        **zig_cache,
        "ZIG_LOCAL_CACHE_DIR": str(folder / "zig-cache"),
        **recipe.environment,
    }


def _entry_headers(folder: Path) -> Path:
    """These come first, because a build adds the headers of the Python that it runs on.

    The rest must not, or they would hide a package's own, such as NumPy's refcount.h.
    """
    (first := folder / "first").mkdir()
    for name in ("Python.h", "pyconfig.h"):
        (first / name).write_text(f'#include "../include/{name}"\n')
    return first


def meson_cross_file(folder: Path, pkg_config_folder: Path) -> Path:
    (folder / "meson.ini").write_text(f"""\
[binaries]
c = 's390x-cc'
cpp = 's390x-c++'
ar = 's390x-ar'
pkg-config = {str(pkgconf.get_executable())!r}
numpy-config = 'numpy-config'
pybind11-config = 'pybind11-config'
[host_machine]
system = 'linux'
cpu_family = 's390x'
cpu = 's390x'
endian = 'big'
[properties]
needs_exe_wrapper = true
longdouble_format = 'IEEE_QUAD_BE'
pkg_config_libdir = {str(pkg_config_folder)!r}
""")
    return folder / "meson.ini"


def search_path(folder: Path, venv: Path, inherited: str) -> str:
    return f"{folder}:{venv / 'bin'}:{inherited}:{TOOLS}"
