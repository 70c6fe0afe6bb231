"""What a load would do, and why it may not. Nothing changes until `commit`."""

import functools
from collections.abc import Callable
from typing import Any


class Plan:
    def __init__(self) -> None:
        self.errors: list[str] = []
        self.unmatched: list[str] = []  # What strict=False lets pass.
        self._steps: list[Callable[[], Any]] = []

    def missing(self, name: str) -> None:
        self.unmatched.append(f"missing: {name}")

    def unexpected(self, name: str) -> None:
        self.unmatched.append(f"unexpected: {name}")

    def then(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Add a step, which must not be able to fail."""
        self._steps.append(functools.partial(function, *arguments))

    def commit(self) -> None:
        for step in self._steps:
            step()


def put(table: dict[Any, Any] | None, key: Any, value: Any) -> None:
    """A step that sets an entry, or for None removes it."""
    if table is not None and value is None:
        table.pop(key, None)
    elif table is not None:
        table[key] = value
