"""`endian-safe convert`."""

import contextlib
import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

from ..disk import digests, folders, paths
from ..disk.atomic import replacing
from . import room
from .examine import examine, examine_each
from .finding import Finding
from .reports import ConvertedFile, ConvertReport


class _NothingToPublish(Exception):
    pass


def convert(
    source_name: str, destination: Path, dry_run: bool, progress: Callable[[float], None]
) -> ConvertReport:
    source = folders.locate(source_name)
    _check_destination(source, destination)
    files = folders.files(source)
    results: list[ConvertedFile] = []
    planned: dict[str, str] = {}  # The digest of each file that the destination gets.
    written = False

    def convert_all(draft: Path | None) -> None:
        for name, path, finding in examine_each(files):
            target = draft / name if draft and source.is_dir() else draft
            result, digest = _convert_file(name, path, finding, target)
            results.append(result)
            if digest:
                planned[name if source.is_dir() else destination.name] = digest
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
    return {
        "ok": all(result["action"] in ("converted", "copied") for result in results),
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


def _already_there(planned: dict[str, str], destination: Path) -> bool:
    """Whether an earlier run wrote the same. Anything else at the destination is refused."""
    if not destination.exists() or (destination.is_dir() and not any(destination.iterdir())):
        return False
    if planned != {name: digests.of_file(p) for name, p in folders.files(destination).items()}:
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
) -> tuple[ConvertedFile, str | None]:
    """The file's row in the report, and the digest of its copy unless it is left out."""
    action, reason = _plan(path, finding)
    row: ConvertedFile = {
        "path": name,
        "kind": finding.kind,
        "order": finding.order,
        "action": action,
        "reason": reason,
        "warnings": finding.warnings,
    }
    if action == "left out":
        return row, None
    with room.naming(path):
        data = finding.convert() if action == "converted" and finding.convert else None
    digest = digests.of_file(path) if data is None else hashlib.sha256(data).hexdigest()
    if target:
        if data is None:
            shutil.copyfile(path, target)
        else:
            target.write_bytes(data)
        # A private corpus stays private.
        target.chmod(path.stat().st_mode & 0o777 | 0o200)
        if digests.of_file(target) != digest or (
            data is not None and not examine(target, path.name).is_portable
        ):
            raise OSError(f"{path} did not read back as it was written, so nothing was kept")
    return row, digest
