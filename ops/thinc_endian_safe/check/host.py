"""Facts about this machine and this installation, for reports."""

import contextlib
import functools
import hashlib
import platform
import re
import sys
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy

from .. import __version__, _kernels, settings
from ..disk import digests
from .reports import Host


def versions() -> dict[str, str | None]:
    found: dict[str, str | None] = {
        "thinc-endian-safe": __version__,
        "python": platform.python_version(),
        "numpy": numpy.__version__,
    }
    return found | {name: _installed_version(name) for name in ("thinc", "spacy")}


@functools.cache  # A process goes on running what it imported, whatever is installed since.
def _installed_version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


@functools.cache
def source_digest() -> str | None:
    """Of the installed modules and their data, and of the C that the kernels were built from."""
    package = Path(__file__).parents[1]
    if not (package / "__init__.py").exists():
        return None
    paths = {path for pattern in ("*.py", "*.json", "data/*") for path in package.rglob(pattern)}
    lines = sorted(f"{path.relative_to(package)} {digests.of_file(path)}" for path in paths)
    return hashlib.sha256("\n".join([_kernels.SOURCE_DIGEST, *lines]).encode()).hexdigest()


def describe() -> Host:
    """The host, the versions, and the backend and kernel set that a new model would get."""
    from thinc.backends import get_current_ops

    backend = get_current_ops().name
    kernel = _kernels.current_kernel() if backend == "endian_safe" else None
    return {
        "machine": platform.machine(),
        "system": platform.system(),
        "byte_order": sys.byteorder,
        "versions": versions(),
        "source_digest": source_digest(),
        "backend": backend,
        "kernel": kernel,
        "cpu": cpu(_read("/proc/cpuinfo")),
        "distribution": _distribution(),
        "c_library": " ".join(platform.libc_ver()).strip() or "unknown",
        "emulated": is_emulated(platform.machine(), _read),
    }


def settings_in_force() -> dict[str, Any]:
    return {
        "mode": settings.mode(),
        "skip": sorted(settings.skipped_hooks()),
        "kernel": settings.forced_kernel() or None,
        "threads": _kernels.threads(),
    }


def packages() -> dict[str, str]:
    """The version of each installed package. Of two with one name, Python imports the first."""
    found: dict[str, str] = {}
    for facts in (each.metadata for each in metadata.distributions()):
        if facts and "Name" in facts:  # An interrupted install can leave an empty folder.
            found.setdefault(re.sub(r"[-_.]+", "-", facts["Name"]).lower(), str(facts["Version"]))
    return dict(sorted(found.items()))


def cpu(cpuinfo: str) -> str:
    if ibm_z := re.search(r"^processor \d+:.*machine = (\w+)", cpuinfo, re.M):
        return f"IBM Z, machine type {ibm_z[1]}"
    named = re.search(r"^(?:model name|cpu)\s*: (.+)", cpuinfo, re.M)
    model = re.search(r"^cpu family\s*: (\d+)\nmodel\s*: (\d+)", cpuinfo, re.M)
    # A virtual machine often gives no more of the name than the brand.
    detail = f" (family {model[1]}, model {model[2]})" if model else ""
    return named[1] + detail if named else "unknown"


def is_emulated(machine: str, read: Callable[[str], str]) -> bool | None:
    """True where there is a sign of it. Nothing proves that hardware is real."""
    cpuinfo, kernel = read("/proc/cpuinfo"), read("/proc/sys/kernel/arch").strip()
    # QEMU's user mode answers `uname` itself, but leaves most of /proc to the real kernel.
    on_x86 = kernel == "x86_64" or re.search("GenuineIntel|AuthenticAMD", cpuinfo)
    signs = (
        on_x86 and machine not in ("x86_64", "i686"),
        kernel == "aarch64" and not machine.startswith(("aarch64", "arm")),
        re.search(r"^Manufacturer:\s*(QEMU|HRC)", read("/proc/sysinfo"), re.M),
        "QEMU TCG" in cpuinfo,
        # From 8.1 on it makes up an s390x's cpuinfo, always with this speed.
        "bogomips per cpu: 13370.00" in cpuinfo,
    )
    return any(signs) or None


def _distribution() -> str:
    name = platform.system()
    with contextlib.suppress(OSError):
        name = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{name}, kernel {platform.release()}"


def _read(path: str) -> str:
    try:
        return Path(path).read_text("utf8", "replace")
    except OSError:
        return ""
