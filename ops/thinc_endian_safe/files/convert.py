"""`endian-safe convert`."""

import contextlib
import hashlib
import io
import shutil
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ..disk import digests, folders, paths
from ..disk.atomic import replacing
from ..formats import docbin
from . import roles, room
from .examine import examine, examine_each
from .finding import Finding, has_big_ngrams
from .reports import ConvertedFile, ConvertReport


class _NothingToPublish(Exception):
    pass


class _Contents(NamedTuple):
    digest: str
    is_converted: bool  # Then the digest is of what it unpacks to.

    def are_in(self, path: Path) -> bool:
        if not (path.is_file() and self.is_converted):
            return path.is_file() and digests.of_file(path) == self.digest
        with path.open("rb") as file:
            return _unpacked_digest(file) == self.digest


def _unpacked_digest(file: BinaryIO) -> str:
    """A z15 deflates in hardware, which may give another stream for the same data each time."""
    digest, head = hashlib.sha256(), file.read(2)
    file.seek(0)

    def add(stream: Any) -> None:
        while piece := stream.read(2**20):
            digest.update(piece)

    try:
        if head == b"PK":
            with zipfile.ZipFile(file) as archive:
                for name in archive.namelist():
                    digest.update(name.encode())
                    add(archive.open(name))
        else:
            add(docbin.Inflater(file, lambda: docbin.MAX_BYTES) if head[:1] == b"x" else file)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        return "damaged"
    return digest.hexdigest()


def convert(
    source_name: str, destination: Path, dry_run: bool, progress: Callable[[float], None]
) -> ConvertReport:
    source = folders.locate(source_name)
    _check_destination(source, destination)
    files = folders.files(source)
    files |= roles.missing(files) if source.is_dir() else ()
    results: list[ConvertedFile] = []
    planned: dict[str, _Contents] = {}  # Of each file that the destination gets.
    written = False

    def convert_all(draft: Path | None) -> None:
        for name, path, finding in examine_each(files):
            target = draft / name if draft and source.is_dir() else draft
            result, contents = _convert_file(name, path, finding, target)
            results.append(result)
            if contents:
                planned[name if source.is_dir() else destination.name] = contents
            progress(len(results) / len(files))

    if dry_run:
        convert_all(None)
        _already_there(planned, destination)
    else:
        with contextlib.suppress(_NothingToPublish), replacing(destination) as draft:
            for folder in (source, *folders.entries(source)) if source.is_dir() else ():
                if folder.is_dir():
                    mode = folder.stat().st_mode & 0o777 | 0o700
                    (draft / folder.relative_to(source)).mkdir(mode)
            convert_all(draft)
            if (files and not planned) or _already_there(planned, destination):
                raise _NothingToPublish
            written = True
    are_portable = all(each["action"] in ("converted", "copied") for each in results)
    return {
        "ok": are_portable and not any(has_big_ngrams(each["classifiers"]) for each in results),
        "source": str(source),
        "destination": str(destination),
        "dry_run": dry_run,
        "written": written,
        "files": results,
    }


def _check_destination(source: Path, destination: Path) -> None:
    paths.check(destination)
    here, there = source.resolve(), paths.resolved(destination)
    same = destination.exists() and destination.samefile(source)
    if same or here in there.parents or there in here.parents:
        raise ValueError(
            f"{destination} is, holds or lies inside {source}, and the source is never written "
            "over. Name a new path."
        )
    if destination.exists() and destination.is_dir() != source.is_dir():
        raise FileExistsError(f"{destination} exists already. Name a new path.")
    if not there.parent.is_dir():
        raise FileNotFoundError(f"the folder {there.parent} does not exist")


def _already_there(planned: dict[str, _Contents], destination: Path) -> bool:
    """Whether an earlier run wrote the same. Anything else at the destination is refused."""
    if not destination.exists() or (destination.is_dir() and not any(destination.iterdir())):
        return False
    found = folders.files(destination)
    if found.keys() != planned.keys() or not all(planned[n].are_in(found[n]) for n in found):
        raise FileExistsError(
            f"{destination} exists already, with other contents. Name a new path."
        )
    return True


def _plan(path: Path, finding: Finding) -> tuple[str, str]:
    if finding.is_portable:
        return "copied", ""
    if finding.convert:
        return "converted", ""
    if finding.kind == "pickle":
        remedy = "Load it with thinc-endian-safe turned on, and save it again."
        return "left out", f"{finding.evidence}. {remedy}"
    # In a converted folder, a damaged file would pass for a sound one.
    keep = path.is_file() and not finding.damaged
    return "copied unchecked" if keep else "left out", finding.evidence


def _convert_file(
    name: str, path: Path, finding: Finding, target: Path | None
) -> tuple[ConvertedFile, _Contents | None]:
    """The file's row in the report, and what its copy holds unless it is left out."""
    action, reason = _plan(path, finding)
    row: ConvertedFile = {
        "path": name,
        "kind": finding.kind,
        "order": finding.order,
        "action": action,
        "reason": reason,
        "warnings": finding.warnings,
        "classifiers": finding.classifiers,
    }
    if action == "left out":
        return row, None
    with room.naming(path):
        data = finding.convert() if action == "converted" and finding.convert else None
    digest = digests.of_file(path) if data is None else _unpacked_digest(io.BytesIO(data))
    contents = _Contents(digest, data is not None)
    if target:
        if data is None:
            shutil.copyfile(path, target)
        else:
            target.write_bytes(data)
        # A private corpus stays private.
        target.chmod(path.stat().st_mode & 0o777 | 0o200)
        is_portable = data is None or examine(target, path.name).is_portable
        if not (is_portable and contents.are_in(target)):
            raise OSError(f"{path} did not read back as it was written, so nothing was kept")
    return row, contents
