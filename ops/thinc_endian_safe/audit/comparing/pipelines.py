"""How the pipeline that is loaded here differs from the one that was recorded."""

from ..job import BY_OPTION, PACKAGES_LOADER, Description, digest_of
from ..record.recordfile import Frame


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
    for name, change in _changes(recorded, here.code).items():
        # A package may be loaded by its folder, with its code given under any name.
        is_moved = (recorded | here.code)[name] in shared and _has_option(recorded | here.code)
        if change == "changed" or not (is_moved or name == PACKAGES_LOADER):
            changes[name] = change
    return changes


def digest_of_code(code: dict[str, str] | None) -> str | None:
    return digest_of(dict.fromkeys(code.values())) if code else None


def _has_option(code: dict[str, str]) -> bool:
    return any(name.startswith(BY_OPTION) for name in code)


def _changes(recorded: dict[str, str], here: dict[str, str]) -> dict[str, str]:
    return {
        name: "missing" if name not in here else "changed" if name in recorded else "added"
        for name in sorted(recorded | here)
        if recorded.get(name) != here.get(name)
    }
