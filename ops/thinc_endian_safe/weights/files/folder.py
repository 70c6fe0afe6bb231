"""Finds the model in a folder, as people publish one."""

import re
from collections.abc import Callable, Collection
from pathlib import Path

from ...errors import UnreadableError
from . import neighbours, shards
from .contents import Collector, Contents

# A repository often holds the same weights in several forms. The first that it has is read.
_USUAL = ("model.safetensors", "pytorch_model.bin", "flax_model.msgpack", "tf_model.h5")
_PREFERRED = [name + end for name in _USUAL for end in (".index.json", "")] + ["model.weights.json"]
_SHARD = re.compile(r"(.*)-(\d+)-of-(\d+)(\.\w+)")
_SHOWN_NAMES = 12


def with_its_model(
    folder: Path, saved: Contents, suffixes: Collection[str], read: Callable[[Path], Contents]
) -> Contents:
    """`saved` is what its .npy files hold. They come first, and any model beside them is extra."""
    if not (saved.arrays or saved.refused or saved.metadata):
        return _model(folder, suffixes, read)
    if saved.metadata or not any((folder / name).exists() for name in _PREFERRED):
        return saved
    found = Collector(0)
    found.merge(saved)
    try:
        found.merge(_model(folder, suffixes, read), incidental=True)
    except (ValueError, ImportError) as error:
        found.refuse("the model beside the .npy files", UnreadableError(error), incidental=True)
    return found.contents


def _model(folder: Path, suffixes: Collection[str], read: Callable[[Path], Contents]) -> Contents:
    names = sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))
    indexes = [name for name in names if name.endswith(".index.json")]
    files = [name for name in names if Path(name).suffix.lower() in suffixes]
    files = [name for name in files if name.endswith(".safetensors")] or files
    choices = [name for name in _PREFERRED if name in names][:1] or indexes or files
    if len(choices) == 1 and not _SHARD.fullmatch(choices[0]):
        return read(neighbours.named(folder, choices[0]))
    if whole := _whole_set(choices):
        return shards.read(folder, shards.Index(whole, {}), read)
    below = (path for path in sorted(folder.glob("*/*")) if path.suffix.lower() in suffixes)
    choices = choices or [str(path.relative_to(folder)) for path in below]
    if not choices:
        raise UnreadableError(f"{folder} holds no numeric arrays in a form that can be read")
    shown = ", ".join(choices[:_SHOWN_NAMES]) + " and others" * (len(choices) > _SHOWN_NAMES)
    raise UnreadableError(f"{folder} does not hold just one model. Name one of its files: {shown}")


def _whole_set(names: list[str]) -> list[str]:
    """If these are shards of one model, the name of each that there should be."""
    parts = [match for name in names if (match := _SHARD.fullmatch(name))]
    if len(parts) < len(names) or len({match.group(1, 3, 4) for match in parts}) != 1:
        return []
    stem, number, total, suffix = parts[0].groups()
    first = 0 if int(number) == 0 else 1
    # One more than there are is enough to name a missing one.
    count = min(int(total), len(names) + 1)
    expected = (f"{stem}-{first + n:0{len(number)}}-of-{total}{suffix}" for n in range(count))
    return sorted({*names, *expected})
