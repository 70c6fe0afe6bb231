"""The short route for a retrained pipeline: a folder with it alone, for `--pipeline`."""

import re
import shutil
import zipfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from . import contents, publishing, sbom
from .common import DEPLOY, SBOM, BuildError, holds, sha256
from .earlier import ONLY_A_PIPELINE, OldWheelhouse


class Change:
    """Making one checks that the pipeline fits the wheelhouse."""

    def __init__(self, wheel: Path, old: OldWheelhouse) -> None:
        if not (wheel.name.endswith("-none-any.whl") and zipfile.is_zipfile(wheel)):
            raise BuildError(f"{wheel} is not a wheel from `spacy package --build wheel`")
        self._wheel, self._old = contents.read_wheel(wheel), old
        self._name = canonicalize_name(self._wheel.metadata["Name"])
        self._version = self._wheel.metadata["Version"]
        with zipfile.ZipFile(wheel) as archive:
            self._records = [name for name in archive.namelist() if name.endswith(".record")]
        for python in old.pythons:
            self._check(python)
        self._replaced = old.files(old.pythons[0])[self._name]

    def _check(self, python: str) -> None:
        versions, remedy = self._old.versions(python), "Build a whole wheelhouse, with -r."
        if self._name not in versions:
            raise BuildError(f"{self._old.folder} has no {self._name} to replace. {remedy}")
        for asked in map(Requirement, self._wheel.metadata.get_all("Requires-Dist", [])):
            version = versions.get(canonicalize_name(asked.name))
            is_met = version and asked.specifier.contains(version, prereleases=True)
            if holds(asked.marker, python) and not is_met:
                raise BuildError(
                    f"{self._name} needs {asked}, which {self._old.folder} lacks. {remedy}"
                )

    def fill(self, folder: Path, app: Path | None) -> None:
        wheel = self._wheel.path
        shutil.copyfile(wheel, folder / wheel.name)
        publishing.write_licences(folder, self._wheel)
        pin = f"{self._name}=={self._version} --hash=sha256:{sha256(wheel)}"
        (folder / "requirements.txt").write_text(f"{ONLY_A_PIPELINE}\n{pin}\n")
        bill = sbom.with_one_replaced(self._old.bill, self._replaced, self._wheel)
        (folder / SBOM).write_text(bill, "utf8")
        text = (DEPLOY / "Containerfile.pipeline").read_text()
        if app:
            publishing.copy_app(app, folder)
        else:
            text = re.sub(r"^(RUN|COPY|WORKDIR) .*/app\n", "", text, flags=re.MULTILINE)
        (folder / "Containerfile").write_text(text)

    def summary(self, folder: Path) -> list[str]:
        before = f"{self._name} {self._version}, in place of {self._replaced.version}"
        names = ", ".join(Path(each).name for each in self._records)
        record = f"Its record travels in it: {names}." if names else "It has NO RECORD in it."
        return [f"The pipeline is in {folder}: {before}.", record]
