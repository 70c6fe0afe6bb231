"""A folder of .npy files, or one with the manifest after its data, where NumPy does not look."""

import json
from collections.abc import Sized
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from ...errors import UnreadableError
from ...formats import npy
from ..manifest import KEY, is_manifest
from .contents import Collector, Contents

MANIFEST_FILE = "manifest.json"


def makes_a_folder(path: Path, arrays: Sized) -> bool:
    return len(arrays) != 1 or path.suffix.lower() != ".npy"


def write(path: Path, contents: Contents) -> None:
    if not makes_a_folder(path, contents.arrays):
        ((name, array),) = contents.arrays.items()
        with path.open("wb") as file:
            npy.write(file, array)
            file.write(json.dumps({"name": name, **contents.metadata}).encode())
        return
    path.mkdir()
    (path / MANIFEST_FILE).write_text(contents.metadata[KEY], "utf8")
    for name, array in contents.arrays.items():
        with (path / f"{quote(name, safe='')}.npy").open("xb") as file:
            npy.write(file, array)


def read(path: Path, name: str = "") -> Contents:
    if path.is_dir():
        return read_folder(path)
    size, found = path.stat().st_size, Collector(0)
    arrays: list[Any] = []
    with path.open("rb") as file:
        is_small_float = any(header.small_float for header in npy.headers(file, size))
        file.seek(0)
        while not arrays or npy.is_next(file):
            arrays.append(npy.read(file, size))
        trailer = file.read()
    found.contents.metadata = json.loads(trailer) if trailer else {}
    saved_name = found.contents.metadata.pop("name", path.stem)
    name = name or saved_name
    for number, array in enumerate(arrays):
        found.keep(name if len(arrays) == 1 else f"{name}.{number}", array, is_small_float)
    return found.contents


def read_folder(folder: Path) -> Contents:
    found = Collector(0)
    for file in sorted(folder.glob("*.npy")):
        try:
            found.merge(read(file, unquote(file.stem)))
        except UnreadableError as error:
            found.refuse(unquote(file.stem), error)
    manifest = folder / MANIFEST_FILE
    text = manifest.read_text("utf8") if manifest.exists() else "{}"
    # Another tool's manifest.json is none of our business, but ours must be whole.
    if is_manifest(text) or "sha256" in json.loads(text):
        found.contents.metadata[KEY] = text
    return found.contents


def is_one_saved_array(path: Path) -> bool:
    """Whether this file is an earlier save of a model with a single array."""
    try:
        return KEY in read(path).metadata
    except (ValueError, AttributeError, TypeError):  # What follows an array may be anything.
        return False


def holds_only_saved_weights(folder: Path) -> bool:
    """Whether replacing this folder would lose nothing but an earlier save."""
    names = {path.name for path in folder.iterdir()}
    if MANIFEST_FILE not in names:
        return not names
    text = (folder / MANIFEST_FILE).read_text("utf8", errors="replace")
    arrays = names - {MANIFEST_FILE}
    return is_manifest(text) and all(json.dumps(unquote(name[:-4])) in text for name in arrays)
