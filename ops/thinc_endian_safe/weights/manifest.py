"""The JSON that a saved file carries beside its arrays, as in docs/reference/weights.md."""

import hashlib
import json
import sys
from typing import Any

from ..disk import digests

KEY = "__manifest__"
VERSION = 1
_FORMAT = "thinc-endian-safe weights"

Manifest = dict[str, Any]


def _checksum(manifest: Manifest) -> str:
    fields = {key: value for key, value in manifest.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def _entry(array: Any) -> dict[str, Any]:
    return {
        "dtype": array.dtype.name,
        "shape": list(array.shape),
        "sha256": digests.of_array(array),
    }


def dumps(arrays: dict[str, Any], fields: Manifest) -> str:
    manifest = {"format": _FORMAT, "version": VERSION, "written_on": sys.byteorder, **fields}
    manifest["arrays"] = {name: _entry(array) for name, array in arrays.items()}
    return json.dumps({**manifest, "sha256": _checksum(manifest)})


def is_manifest(text: Any) -> bool:
    return isinstance(text, str) and f'"{_FORMAT}"' in text


def find(metadata: dict[str, str]) -> Manifest | None:
    """The checked manifest, or None if another tool wrote the file."""
    if KEY not in metadata and not any(map(is_manifest, metadata.values())):
        return None
    try:
        manifest = json.loads(metadata[KEY])
        version, is_whole = manifest["version"], manifest["sha256"] == _checksum(manifest)
    except (ValueError, KeyError, TypeError, RecursionError):
        version, is_whole = None, False
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"these weights are in format {version}, and this release reads format {VERSION}. "
            "Upgrade thinc-endian-safe."
        )
    if not is_whole:
        raise ValueError("corrupt: the manifest does not match its checksum")
    return manifest


def damage(manifest: Manifest, arrays: dict[str, Any]) -> list[str]:
    """A line for each array that is not what was saved."""
    saved, problems = manifest["arrays"], []
    for name in saved | arrays:
        if name not in arrays:
            problems.append(f"corrupt: {name} was saved, but is gone from the file")
        elif name not in saved:
            problems.append(f"corrupt: {name} was added after the file was saved")
        elif _entry(arrays[name]) != saved[name]:
            problems.append(f"corrupt: {name} does not match its checksum")
    return problems
