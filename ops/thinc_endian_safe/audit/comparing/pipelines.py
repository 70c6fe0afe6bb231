"""How the pipeline that is loaded here differs from the one that was recorded."""

from ..model import Frame
from ..model.job import BY_OPTION, PACKAGES_LOADER, Description


def changed_parameters(header: Frame, here: Description) -> list[tuple[str, str]]:
    """By layer and name."""
    recorded = header["parameters"]
    return [
        (path, name)
        for path in here.parameters | recorded
        # A record from an earlier release says nothing of the steps inside a transformer.
        if path in recorded or path in here.thinc_layers
        for name in here.parameters.get(path, {}) | recorded.get(path, {})
        if recorded.get(path, {}).get(name) != here.parameters.get(path, {}).get(name)
    ]


def changed_files(header: Frame, here: Description) -> dict[str, str]:
    changes = _changes(header["files"], here.files)
    recorded = header.get("code", here.code)  # Earlier formats have no digests of code.
    shared = {*recorded.values()} & {*here.code.values()}
    compiled = {name + end for name in compiled_code(header, here) for end in ("", "c")}
    has_option = any(name.startswith(BY_OPTION) for name in recorded | here.code)
    for name, change in _changes(recorded, here.code).items():
        # A package may be loaded by its folder, with its code given under any name.
        is_moved = has_option and (recorded | here.code)[name] in shared
        is_excused = is_moved or name in compiled or name.removesuffix("c") == PACKAGES_LOADER
        if change == "changed" or not is_excused:
            changes[name] = change
    return changes


def compiled_code(header: Frame, here: Description) -> list[str]:
    """Each recorded source that is here only as byte code, and so cannot be compared."""
    return [n for n in header.get("code", ()) if n not in here.code and f"{n}c" in here.code]


def _changes(recorded: dict[str, str], here: dict[str, str]) -> dict[str, str]:
    return {
        name: "missing" if name not in here else "changed" if name in recorded else "added"
        for name in sorted(recorded | here)
        if recorded.get(name) != here.get(name)
    }
