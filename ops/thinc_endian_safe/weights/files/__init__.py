"""One module per file format. Each has `read(path)`, and most `write(path, contents)`."""

import contextlib
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from ...disk import digests
from ...formats.npy import PickleInsideError


class Contents(NamedTuple):
    arrays: dict[str, Any]  # In whatever byte order the library gave them.
    metadata: dict[str, str]
    orders: set[str] | None = None  # Of the file, where the arrays no longer show it.


class _Format(NamedTuple):
    module: str
    library: str = ""  # If it is optional. The extra that installs it is named after the module.
    writable: bool = True


FORMATS = {
    ".safetensors": _Format("safetensors"),
    ".npz": _Format("npz"),
    ".npy": _Format("npy"),
    ".msgpack": _Format("msgpack"),
    ".h5": _Format("hdf5", "h5py"),
    ".hdf5": _Format("hdf5", "h5py"),
    ".mat": _Format("matlab", "scipy", writable=False),
    ".onnx": _Format("onnx", "onnx", writable=False),
}


def module_for(path: Path, suffix: str | None = None, *, writing: bool = False) -> Any:
    suffix = suffix or path.suffix.lower()
    is_folder = suffix not in FORMATS and (path.is_dir() or (writing and not suffix))
    suffix = ".npy" if is_folder else suffix
    usable = [name for name, each in FORMATS.items() if each.writable or not writing]
    if suffix not in usable:
        verb = "write" if writing else "read"
        raise ValueError(f"cannot {verb} weights as {path.name}: use one of {', '.join(usable)}")
    module, library, _ = FORMATS[suffix]
    try:
        return import_module(f"{__name__}.{module}")
    except ModuleNotFoundError as error:
        if (error.name or "").split(".")[0] != library:
            raise
        raise ImportError(
            f"{suffix} files need {library}. Install it with: pip install {library} "
            f"(it is the [{module}] extra of thinc-endian-safe)"
        ) from None


def read(path: Path, suffix: str | None = None) -> Contents:
    if not path.exists():
        raise FileNotFoundError(f"there are no weights at {path}")
    module = module_for(path, suffix)
    with _naming_the_file(path):
        return module.read(path)


def digests_of(path: Path, module: Any) -> tuple[dict[str, str], dict[str, str]]:
    """The SHA-256 of each array in a file of this module's format, and the metadata."""
    with _naming_the_file(path):
        if hasattr(module, "read_digests"):
            return module.read_digests(path)
        arrays, metadata, _ = module.read(path)
    return {name: digests.of_array(array) for name, array in arrays.items()}, metadata


@contextlib.contextmanager
def _naming_the_file(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise
    except PickleInsideError as error:
        raise PickleInsideError(f"cannot read {path}: {error}") from None
    except Exception as error:  # Each library has its own exceptions for a damaged file.
        cause = str(error) or type(error).__name__
        raise ValueError(
            f"cannot read {path}, which may be truncated or corrupt: {cause}"
        ) from error
