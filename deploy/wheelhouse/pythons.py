"""Finds a Python of the right version on this machine, and derives s390x's headers from it.

A build runs on that Python. All that differs for s390x is a few lines of `pyconfig.h` and the
names that extensions get, so no s390x Python is needed.
"""

import functools
import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from .common import TOOLS, BuildError, cached, run

VERSIONS = ("3.10", "3.11", "3.12", "3.13", "3.14")
SYSCONFIG_MODULE = "_sysconfigdata__linux_s390x-linux-gnu"
FLAGS = "-O2 -DNDEBUG -fwrapv"

# None leaves a name undefined.
_S390X_CONFIG = {
    "WORDS_BIGENDIAN": 1,
    "DOUBLE_IS_BIG_ENDIAN_IEEE754": 1,
    "DOUBLE_IS_LITTLE_ENDIAN_IEEE754": None,
    "HAVE_GCC_ASM_FOR_X64": None,
    "HAVE_GCC_ASM_FOR_X87": None,
    "PY_HAVE_PERF_TRAMPOLINE": None,
    "ALIGNOF_MAX_ALIGN_T": 8,
}
_ASK = "import json, sysconfig; print(json.dumps(sysconfig.get_config_vars(), default=str))"


@functools.cache
def find(version: str) -> Path:
    """One that is installed, with its headers. Otherwise micromamba or uv fetches one."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    name = f"python{version}"
    for python in (shutil.which(name), *sorted(pyenv.glob(f"versions/{version}.*/bin/{name}"))):
        try:
            if python and Path(_config(Path(python))["INCLUDEPY"], "Python.h").exists():
                return Path(python)
        except BuildError:  # pyenv has a shim for each version, whether or not it is in use.
            continue

    def fetch(folder: Path) -> None:
        failure = f"Python {version} with its headers is not installed, and could not be fetched"
        if shutil.which("micromamba"):
            options = ["--yes", "--channel", "conda-forge", "--prefix", str(folder / "env")]
            run(["micromamba", "create", *options, f"python={version}"], failure)
        else:
            run([TOOLS / "uv", "python", "install", "--no-bin", "-i", folder, version], failure)

    return next(cached("pythons/python", version, fetch).glob(f"*/bin/{name}"))


def _config(python: Path) -> dict[str, Any]:
    return json.loads(run([python, "-I", "-c", _ASK], f"{python} does not run"))


def describe_s390x(python: Path, folder: Path) -> None:
    """Writes `include` and a sysconfig module there, as this Python would have them on s390x."""
    config = _config(python)
    include, host_include = folder / "include", Path(config["INCLUDEPY"])
    shutil.copytree(host_include, include, ignore=shutil.ignore_patterns("numpy"))
    # Debian and Red Hat keep the real file elsewhere, and choose it by the compiler's target.
    candidates = (
        host_include / "pyconfig-64.h",
        host_include.parent / str(config.get("MULTIARCH")) / host_include.name / "pyconfig.h",
        host_include / "pyconfig.h",
    )
    text = next(path for path in candidates if path.exists()).read_text()
    for name, value in _S390X_CONFIG.items():
        text = re.sub(rf"^#\s*define {name}\b.*", "", text, flags=re.MULTILINE)
        text = f"#define {name} {value}\n{text}" if value else text
    (include / "pyconfig.h").write_text(text)

    abi = f"cpython-{config['py_version_nodot']}-s390x-linux-gnu"
    # The host's own flags and paths would be wrong for s390x.
    config |= dict.fromkeys(("LDFLAGS", "CPPFLAGS", "LIBDIR", "LIBPC", "LIBPYTHON", "OPT"), "")
    config |= {name: value or 0 for name, value in _S390X_CONFIG.items()} | {
        "SOABI": abi,
        "EXT_SUFFIX": f".{abi}.so",
        "SO": f".{abi}.so",
        "MULTIARCH": "s390x-linux-gnu",
        "HOST_GNU_TYPE": "s390x-ibm-linux-gnu",
        "INCLUDEPY": str(include),
        "CONFINCLUDEPY": str(include),
        "Py_ENABLE_SHARED": 0,
        "CFLAGS": FLAGS,
        "CCSHARED": "-fPIC",
    }
    (folder / f"{SYSCONFIG_MODULE}.py").write_text(f"build_time_vars = {config!r}\n")
