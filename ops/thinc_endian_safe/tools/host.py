"""Facts about this machine and this installation, for reports."""

import platform
import sys
from importlib import metadata

from .. import __version__, settings
from .reports import Host


def versions() -> dict[str, str | None]:
    import numpy

    found: dict[str, str | None] = {
        "thinc-endian-safe": __version__,
        "python": platform.python_version(),
        "numpy": numpy.__version__,
    }
    for name in ("thinc", "spacy"):
        try:
            found[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            found[name] = None
    return found


def describe() -> Host:
    """The host, the versions, and the backend and kernel set that a new model would get."""
    from thinc.backends import get_current_ops

    backend = get_current_ops().name
    kernel = None
    if backend == "endian_safe":
        from .. import _kernels

        kernel = _kernels.current_kernel()
    return {
        "machine": platform.machine(),
        "system": platform.system(),
        "byte_order": sys.byteorder,
        "versions": versions(),
        "setting": settings.mode(),
        "backend": backend,
        "kernel": kernel,
    }
