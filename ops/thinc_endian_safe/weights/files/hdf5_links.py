"""Walks an HDF5 file. HDF5 itself would follow a link to any file, so we follow them by hand."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py

from ...errors import UnreadableError
from . import neighbours
from .contents import Collector, as_text

_MAX_LINKS_IN_A_ROW = 16  # HDF5's own default.


def walk(file: Any, folder: Path | None, found: Collector) -> Iterator[tuple[str, Any, bool]]:
    """Each object under each of its names, and whether that name is only an alias."""
    first_names = {""}
    file.visit(lambda name: first_names.add(as_text(name)))
    with contextlib.ExitStack() as others:
        links = _Links(folder, found, others)
        pending: list[tuple[str, Any, tuple[Any, ...]]] = [("", file["/"], ())]
        while pending:
            name, item, above = pending.pop()
            yield name, item, name not in first_names
            for key in sorted(item.id, reverse=True) if isinstance(item, h5py.Group) else ():
                path = f"{name}/{as_text(key)}" if name else as_text(key)
                if path not in first_names:
                    found.visit(len(above))
                try:
                    child = links.child(item, key)
                except UnreadableError as error:
                    found.refuse(path, error, incidental=True)
                    continue
                if child is not None and child not in (item, *above):
                    pending.append((path, child, (*above, item)))


class _Links:
    def __init__(self, folder: Path | None, found: Collector, stack: contextlib.ExitStack) -> None:
        self._folder, self._found, self._stack = folder, found, stack
        self._files: dict[Path, Any] = {}
        self._followed = 0

    def child(self, group: Any, key: bytes) -> Any:
        """None for a soft link that leads nowhere."""
        self._followed = 0
        return self._step(group, key)

    def _step(self, group: Any, key: bytes) -> Any:
        if not (isinstance(group, h5py.Group) and group.id.links.exists(key)):
            return None
        kind = group.id.links.get_info(key).type
        if kind == h5py.h5l.TYPE_HARD:
            return group[key]
        self._followed += 1
        if self._followed > _MAX_LINKS_IN_A_ROW:
            return None
        target = group.id.links.get_val(key)
        file, path = target if kind == h5py.h5l.TYPE_EXTERNAL else (None, target)
        item = self._other(os.fsdecode(file)) if file else group
        item = item["/"] if path.startswith(b"/") else item
        for step in path.split(b"/"):
            item = item if step in (b"", b".") else self._step(item, step)
        if item is None and file:
            raise UnreadableError(f"it links to {as_text(path)}, which {as_text(file)} lacks")
        return item

    def _other(self, name: str) -> Any:
        if self._folder is None:
            raise UnreadableError(f"it links to {name!r}, outside its archive")
        path = neighbours.named(self._folder, name).resolve()
        if path not in self._files:
            try:
                self._files[path] = self._stack.enter_context(h5py.File(path, "r"))
            except OSError as error:
                problem = f"it links to {name!r}, which does not open: {error}"
                raise UnreadableError(problem) from None
            self._found.count_another_file(path.stat().st_size)
        return self._files[path]["/"]
