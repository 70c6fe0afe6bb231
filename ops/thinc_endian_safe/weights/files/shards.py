"""A model in several files, and the index in JSON that lists them."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...errors import UnreadableError
from . import neighbours
from .contents import Collector, Contents


class Index(NamedTuple):
    files: list[str]
    places: dict[str, str]  # By an array's name, its file.


def index_in(path: Path) -> Index:
    content = json.loads(path.read_bytes())
    listed = content.get("weight_map") if isinstance(content, dict) else None
    if not isinstance(listed, dict):
        raise UnreadableError("it is not an index of shards, since it has no weight_map")
    # Keras lists groups of arrays, as paths, and each may have several files.
    files = [file for each in listed.values() for file in ([each] if type(each) is str else each)]
    if any(type(file) is not str or file.lower().endswith(".json") for file in files):
        raise ValueError("its weight_map does not name files of weights")
    places = {name: file for name, file in listed.items() if type(file) is str}
    # TensorFlow's names are not those inside its files.
    return Index(sorted(set(files)), {n: f for n, f in places.items() if not f.endswith(".h5")})


def read(folder: Path, index: Index, read_file: Callable[[Path], Contents]) -> Contents:
    found = Collector(0)
    paths = [neighbours.named(folder, file) for file in index.files]
    for file, path in zip(index.files, paths):
        shard = read_file(path)
        # A copy in another shard than the index names is stale, and gives way.
        shard.incidental |= {name for name in shard.arrays if index.places.get(name, file) != file}
        found.merge(shard)
    contents = found.contents
    # Flax's index joins with slashes.
    present = {name.replace("/", ".") for name in (*contents.arrays, *contents.refused)}
    for name, file in index.places.items():
        if name.replace("/", ".") not in present or name in contents.incidental:
            contents.arrays.pop(name, None)
            contents.incidental.discard(name)
            contents.refused[name] = ValueError(f"the index puts it in {file}, which lacks it")
    return contents
