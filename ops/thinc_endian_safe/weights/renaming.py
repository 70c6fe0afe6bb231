"""What `rename` does to a file's arrays, and so to the layers around them."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping

from ..model_tree import ROOT
from .plan import Plan

Rename = Mapping[str, str | None] | Callable[[str], str | None] | None
Steps = tuple[str, ...]


def renamed(names: list[str], rename: Rename, plan: Plan) -> dict[str, str]:
    """From the model's name to the file's. A name that `rename` turns into None is dropped."""
    sources: dict[str, str] = {}
    for name in names:
        target = _target(name, rename)
        if target in sources:
            plan.errors.append(f"renamed twice: {sources[target]} and {name} both become {target}")
        elif target is not None:
            sources[target] = name
    return sources


def wanted(incidental: Iterable[str], rename: Rename, unfilled: Container[str]) -> dict[str, str]:
    """As `renamed`, for arrays that are used only if they get a name that the model still lacks."""
    sources: dict[str, str] = {}
    for name in sorted(incidental):
        # The caller's function need not know of such arrays.
        with contextlib.suppress(Exception):
            if (target := _target(name, rename)) is not None and target in unfilled:
                sources.setdefault(target, name)
    return sources


def _target(name: str, rename: Rename) -> str | None:
    return rename(name) if callable(rename) else (rename or {}).get(name, name)


def layer_of(array_name: str) -> str:
    return array_name.rpartition(".")[0]


def path_translator(names: list[str], sources: dict[str, str]) -> Callable[[str], str | None]:
    """A function from a layer's path in the file to its path in the model, or None if dropped.

    `rename` sees only arrays. A layer without any goes where the nearest ones in the tree went,
    and stays where it is if they did not move together.
    """
    owners = {layer_of(source): layer_of(target) for target, source in sources.items()}
    targets = {source: _steps(target) for target, source in sources.items()}
    moves: dict[Steps, set[Steps]] = defaultdict(set)
    for name in names:
        steps, target = _steps(name), targets.get(name)
        for cut in range(len(steps)):
            prefix, rest = steps[:cut], steps[cut:]
            found = moves[prefix]
            if target is not None:
                found.add(target[: -len(rest)] if target[-len(rest) :] == rest else prefix)

    def translate(path: str) -> str | None:
        if path in owners:
            return owners[path]
        steps = _steps(path)
        cut = max((cut for cut in range(len(steps) + 1) if steps[:cut] in moves), default=None)
        if cut is None or len(moves[steps[:cut]]) > 1:
            return path
        return next((".".join(new + steps[cut:]) or ROOT for new in moves[steps[:cut]]), None)

    return translate


def _steps(path: str) -> Steps:
    return () if path == ROOT else tuple(path.split("."))
