"""A folder of .npy files, or one with the manifest after its data, where NumPy does not look."""

import json
from collections.abc import Sized
from pathlib import Path
from urllib.parse import quote, unquote

from ...formats import npy
from ..manifest import KEY, is_manifest
from . import Contents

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


def read(path: Path) -> Contents:
    if path.is_dir():
        files = sorted(path.glob("*.npy"))
        arrays = {unquote(file.stem): next(iter(read(file).arrays.values())) for file in files}
        manifest = path / MANIFEST_FILE
        text = manifest.read_text("utf8") if manifest.exists() else "{}"
        # Another tool's manifest.json is none of our business, but ours must be whole.
        is_ours = is_manifest(text) or "sha256" in json.loads(text)
        return Contents(arrays, {KEY: text} if is_ours else {})
    with path.open("rb") as file:
        array = npy.read(file, path.stat().st_size)
        trailer = file.read()
    if trailer.startswith(npy.MAGIC):
        raise ValueError("it holds several arrays, one after another, and they have no names")
    metadata = json.loads(trailer) if trailer else {}
    return Contents({metadata.pop("name", path.stem): array}, metadata)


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
