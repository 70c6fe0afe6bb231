"""Finding the files that a command was pointed at."""

from collections.abc import Iterator
from importlib import util
from pathlib import Path


def locate(path_or_package: str) -> Path:
    """A path as it is, or the folder of an installed pipeline. Nothing is imported."""
    if Path(path_or_package).exists():
        return Path(path_or_package)
    spec = util.find_spec(path_or_package) if path_or_package.isidentifier() else None
    if spec and spec.origin and Path(spec.origin).with_name("meta.json").exists():
        return Path(spec.origin).parent
    raise FileNotFoundError(f"{path_or_package} is not a file, a folder or an installed pipeline")


def entries(folder: Path, _above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Everything below a folder, in order, folders before their contents. Links are followed."""
    above = (*_above, folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name != "__pycache__" and not (path.is_dir() and path.resolve() in above):
            yield path
            if path.is_dir():
                yield from entries(path, above)


def files(root: Path) -> dict[str, Path]:
    """The files at or below `root`, by their names relative to it."""
    if not root.is_dir():
        return {root.name: root}
    return {path.relative_to(root).as_posix(): path for path in entries(root) if not path.is_dir()}
