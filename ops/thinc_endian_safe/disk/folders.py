"""Finding the files that a command was pointed at."""

from collections import Counter
from collections.abc import Callable, Iterator
from importlib import util
from pathlib import Path

from . import paths

# A few dozen folders that link to one another give billions of paths.
_MAX_WAYS_TO_A_FOLDER = 1000


def locate(path_or_package: str) -> Path:
    """A path as it is, or the folder of an installed pipeline. Nothing is imported."""
    paths.check(Path(path_or_package))
    if Path(path_or_package).exists():
        return Path(path_or_package)
    spec = util.find_spec(path_or_package) if path_or_package.isidentifier() else None
    if spec and spec.origin and Path(spec.origin).with_name("meta.json").exists():
        return Path(spec.origin).parent
    raise FileNotFoundError(f"{path_or_package} is not a file, a folder or an installed pipeline")


def entries(
    folder: Path, is_skipped: Callable[[str], bool] = lambda name: name == "__pycache__"
) -> Iterator[Path]:
    """Everything below a folder, in order, folders before their contents.

    Links are followed, except to a folder that is being listed already.
    """
    paths.check(folder)
    visits: Counter[Path] = Counter()
    levels = {folder.resolve(): iter(sorted(folder.iterdir()))}  # From the top down.
    while levels:
        path = next(next(reversed(levels.values())), None)
        if path is None:
            levels.popitem()
        elif not is_skipped(path.name):
            paths.check(path)
            if not path.is_dir():
                yield path
            elif (real := path.resolve()) not in levels:
                visits[real] += 1
                if visits[real] > _MAX_WAYS_TO_A_FOLDER:
                    raise OSError(
                        f"symbolic links in {folder} lead to {real} in more than "
                        f"{_MAX_WAYS_TO_A_FOLDER:,} ways. Remove those that form loops."
                    )
                yield path
                levels[real] = iter(sorted(path.iterdir()))


def files(root: Path) -> dict[str, Path]:
    """The files at or below `root`, by their names relative to it."""
    if not root.is_dir():
        return {root.name: root}
    return {path.relative_to(root).as_posix(): path for path in entries(root) if not path.is_dir()}
