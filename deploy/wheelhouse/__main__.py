"""Builds a folder of wheels that installs spaCy and thinc-endian-safe on IBM Z, with no index."""

import argparse
import re
import shutil
import signal
import sys
import tempfile
import warnings
from pathlib import Path

from . import collecting, publishing, pythons, trial
from .common import BuildError, cache


def _versions(text: str) -> list[str]:
    versions = re.split(r"[,\s]+", text.strip())
    for version in set(versions) - set(pythons.VERSIONS):
        raise argparse.ArgumentTypeError(f"{version!r} is not one of {', '.join(pythons.VERSIONS)}")
    return versions


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="build-wheelhouse", description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, default="wheelhouse", help="new or empty (%(default)s)"
    )
    parser.add_argument(
        "--python",
        type=_versions,
        action="append",
        metavar="VERSIONS",
        help=f"one or more of {', '.join(pythons.VERSIONS)} (3.11)",
    )
    parser.add_argument(
        "-r",
        "--requirement",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="your own packages and pins, to resolve together with ours",
    )
    parser.add_argument(
        "--transformers", action="store_true", help="add what *_trf pipelines need, without PyTorch"
    )
    parser.add_argument("--no-trial", action="store_true", help="skip the trial under emulation")
    # In `--python 3.11 3.12 FOLDER`, argparse could not tell where the versions end.
    joined: list[str] = []
    for word in words:
        if joined[-2:-1] == ["--python"] and re.fullmatch(r"[23]\.[\d.,]+", word):
            joined[-1] += f",{word}"
        else:
            joined.append(word)
    return parser.parse_args(joined)


def build(
    folder: Path,
    versions: list[str],
    requirements: list[Path],
    with_transformers: bool,
    with_trial: bool,
) -> None:
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BuildError(f"{folder} exists and is not empty")
    for path in requirements:
        if not path.is_file():
            raise BuildError(f"{path} is not a file of requirements")
    # Not in the system's temporary folder, which is often too small or forbids programs.
    cache().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=cache()) as scratch:
        wheels = collecting.collect(versions, requirements, with_transformers, Path(scratch))
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Beside the folder, so that one rename makes it appear whole.
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as staging:
        draft = Path(staging, "wheelhouse")
        draft.mkdir()
        publishing.fill(draft, wheels)
        outcomes = [
            trial.attempt(draft, version) if with_trial else "NOT RUN, as you asked."
            for version in versions
        ]
        # A folder that exists may be a mount point, or someone's working directory.
        if folder.exists():
            for path in sorted(draft.iterdir(), key=lambda path: path.name == "requirements.txt"):
                shutil.move(path, folder)
        else:
            draft.rename(folder)
    print(f"\nThe wheelhouse is in {folder}, with {len(list(folder.glob('*.whl')))} wheels.")
    for version, outcome in zip(versions, outcomes):
        print(f"Python {version}: the trial {'was ' * outcome.startswith('NOT')}{outcome}")


def main() -> None:
    arguments = _parse(sys.argv[1:])
    versions = sorted({version for each in arguments.python or [["3.11"]] for version in each})
    warnings.simplefilter("ignore")  # Packages' remarks on their own build files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options = arguments.requirement, arguments.transformers, not arguments.no_trial
        build(arguments.folder, versions, *options)
    except (BuildError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped. No wheelhouse was written, and finished builds are kept.")


if __name__ == "__main__":
    main()
