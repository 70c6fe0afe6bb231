"""One module per file format. Each has `read(path)`, and most `write(path, contents)`."""

import contextlib
from collections.abc import Iterator
from importlib import import_module
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from ...disk import digests
from ...errors import ByteOrderError, UnreadableError
from . import folder, npy, shards
from .contents import Contents, cause_of, is_sound

__all__ = ["Contents"]

LFS_POINTER = b"version https://git-lfs"


class _Format(NamedTuple):
    module: str
    extra: str = ""  # That installs its library, if that is optional.
    writable: bool = True


FORMATS = {
    ".safetensors": _Format("safetensors"),
    ".npz": _Format("npz"),
    ".npy": _Format("npy"),
    ".msgpack": _Format("msgpack"),
    ".h5": _Format("hdf5", "hdf5"),
    ".hdf5": _Format("hdf5", "hdf5"),
    ".keras": _Format("keras", "hdf5", writable=False),
    ".mat": _Format("matlab", "matlab", writable=False),
    ".onnx": _Format("onnx", "onnx", writable=False),
    **dict.fromkeys((".pt", ".pth", ".bin", ".ckpt"), _Format("pytorch", writable=False)),
    ".json": _Format("shards", writable=False),
}
_MATLAB_HDF5 = _Format("matlab_hdf5", "hdf5", writable=False)
_LIBRARIES = {"hdf5": "h5py", "matlab": "scipy", "onnx": "onnx"}


def writer_for(path: Path) -> Any:
    suffix = path.suffix.lower()
    is_folder = suffix not in FORMATS and (path.is_dir() or not suffix)
    usable = {name: each for name, each in FORMATS.items() if each.writable}
    return _module(_chosen(path, ".npy" if is_folder else suffix, usable, "write"), path)


def read(path: Path, suffix: str | None = None) -> Contents:
    """`suffix` names the format, if the path's own does not."""
    if not path.exists():
        raise FileNotFoundError(f"there are no weights at {path}")
    if path.is_dir():
        with _naming_the_file(path):
            saved = npy.read_folder(path)
        return folder.with_its_model(path, saved, FORMATS.keys() - {".json", ".npy"}, read)
    file_format = _chosen(path, suffix or path.suffix.lower(), FORMATS, "read")
    if file_format is FORMATS[".json"]:
        with _naming_the_file(path):
            index = shards.index_in(path)
        return shards.read(path.parent, index, read)
    with path.open("rb") as file:
        head = file.read(128)
    if head.startswith(LFS_POINTER):
        raise UnreadableError(f"{path} is only a Git LFS pointer. Fetch the file: git lfs pull")
    # By its header, since it may have been given the suffix of plain HDF5.
    if head.startswith(b"MATLAB") and head[124:] in (b"\0\2IM", b"\2\0MI"):
        file_format = _MATLAB_HDF5
    module = _module(file_format, path)
    with _naming_the_file(path):
        return module.read(path)


def _chosen(path: Path, suffix: str, usable: dict[str, _Format], verb: str) -> _Format:
    if suffix not in usable:
        suffixes = ", ".join(usable)
        raise UnreadableError(f"cannot {verb} weights as {path.name}: use one of {suffixes}")
    return usable[suffix]


def _module(file_format: _Format, path: Path) -> Any:
    try:
        return import_module(f"{__name__}.{file_format.module}")
    except ModuleNotFoundError as error:
        library = _LIBRARIES.get(file_format.extra)
        if (error.name or "").split(".")[0] != library:
            raise
        raise ImportError(
            f"{path.name} needs {library}. Install it with: pip install {library} "
            f"(it is the [{file_format.extra}] extra of thinc-endian-safe)"
        ) from None


def read_back(path: Path, module: Any, arrays: dict[str, Any]) -> tuple[bool, dict[str, str]]:
    """Whether a file of this module's format holds just these arrays, and its metadata."""
    with _naming_the_file(path):
        if hasattr(module, "read_back"):
            return module.read_back(path, arrays)
        found = module.read(path)

    def is_stored(name: str) -> bool:
        ours, stored = (map(bytes, digests.pieces(each[name])) for each in (arrays, found.arrays))
        return all(one == other for one, other in zip_longest(ours, stored))

    return found.arrays.keys() == arrays.keys() and all(map(is_stored, arrays)), found.metadata


@contextlib.contextmanager
def _naming_the_file(path: Path) -> Iterator[None]:
    try:
        yield
    except (PermissionError, ImportError):
        raise
    except Exception as error:  # Each library has its own exceptions for a damaged file.
        cause = cause_of(error)
        if isinstance(error, (UnreadableError, ByteOrderError)):
            raise type(error)(f"cannot read {path}: {cause}") from None
        if is_sound(error):
            raise UnreadableError(f"cannot read {path}: {cause}") from None
        problem = f"cannot read {path}, which may be truncated or corrupt: {cause}"
        raise ValueError(problem) from error
