"""Cross-builds one source package into a manylinux wheel."""

import os
import shutil
import subprocess
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import build
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from . import auditing, resolving, toolchain
from .common import TOOLS, BuildError, cached, last_lines, run, say, sha256
from .recipes import SHARE_STRUCTURES, recipe_for
from .resolving import Package

_OTHER_LANGUAGES = {"maturin": "Rust", "setuptools-rust": "Rust", "setuptools-golang": "Go"}
# The build machine's settings, which would be wrong for s390x.
_HOST_VARIABLES = {"CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH"}
_HOST_VARIABLES |= {"PKG_CONFIG_PATH", "PYTHONHOME", "THINC_ENDIAN_SAFE"}


class Build:
    """Making one unpacks the source, and refuses at once what cannot be built."""

    def __init__(
        self, package: Package, version: str, python: Path, stack: list[Package], scratch: Path
    ) -> None:
        self.package, self._version, self._python = package, version, python
        self._recipe = recipe_for(package.name, package.version)
        self._work = Path(tempfile.mkdtemp(dir=scratch))
        self._source = _unpack(package, self._work)
        for name in self._recipe.empty_files:
            (self._source / name).touch()
        for old, new in self._recipe.setup_py_edits.items():
            script = self._source / "setup.py"
            script.write_bytes(script.read_bytes().replace(old.encode(), new.encode()))
        try:
            self._requires = build.ProjectBuilder(self._source).build_system_requires
        except build.BuildException as error:
            raise BuildError(f"cannot build {package}: {error}") from None
        needs = {canonicalize_name(Requirement(each).name) for each in self._requires}
        for tool in needs & _OTHER_LANGUAGES.keys():
            raise BuildError(
                f"cannot build {package}: it is written in {_OTHER_LANGUAGES[tool]}, and has no "
                f"wheel for Python {version} on s390x. Pin a version that has one, or add your "
                "own wheel with --find-links in the requirements file."
            )
        self._is_meson = "meson-python" in needs
        self._pins = {
            each.name: f"{each.name}=={each.version}"
            for each in stack
            if each.name in needs & {*SHARE_STRUCTURES, "numpy", "scipy"}
        } | dict(self._recipe.build_pins)

    def wheel(self) -> Path:
        contents = {
            str(path.relative_to(self._source)): sha256(path)
            for path in sorted(self._source.rglob("*"))
            if path.is_file()
        }
        inputs = contents, self._version, self._recipe, self._pins, toolchain.IDENTITY
        folder = cached(f"wheels/{self.package.name}-{self._version}", inputs, self._build)
        shutil.rmtree(self._work)
        return next(folder.glob("*.whl"))

    def _build(self, folder: Path) -> None:
        say(f"  Building {self.package} for Python {self._version}")
        start, log = time.monotonic(), folder / "build.log"
        openblas = self._openblas() if self._recipe.openblas else self._work / "none"
        try:
            wheel = self._run_backend(log, openblas / "lib")
        except (build.BuildException, build.BuildBackendException):
            text = log.read_text(errors="replace") if log.exists() else ""
            errors = [line for line in text.splitlines() if "error" in line.lower()]
            reason = last_lines("\n".join(errors[:8]) or text)
            raise BuildError(
                f"cannot build {self.package} for Python {self._version}:\n{reason}\n"
                f"The whole log is {log}"
            ) from None
        auditing.repair(wheel, str(self.package), openblas / "lib", folder)
        say(
            f"  Built {self.package} for Python {self._version} in {time.monotonic() - start:.0f} s"
        )

    def _run_backend(self, log: Path, libraries: Path) -> Path:
        venv, tools = self._work / "venv", self._work / "toolchain"
        run([TOOLS / "uv", "venv", "--python", self._python, venv], "cannot make an environment")
        environment = {k: v for k, v in os.environ.items() if k not in _HOST_VARIABLES}
        environment |= toolchain.set_up(tools, self._python, self._recipe)
        environment["PATH"] = toolchain.search_path(tools, venv, os.environ["PATH"])
        environment |= dict.fromkeys(("SPACY_NUM_BUILD_JOBS", "MAX_JOBS"), str(os.cpu_count()))
        settings = {}
        if self._is_meson:
            cross_file = toolchain.meson_cross_file(tools, libraries / "pkgconfig")
            settings["setup-args"] = [f"--cross-file={cross_file}", *self._recipe.meson_options]
            del environment["CC"], environment["CXX"]  # Meson takes these for the build machine's.

        def run_logged(
            cmd: Sequence[str],
            cwd: str | None = None,
            extra_environ: Mapping[str, str] | None = None,
        ) -> None:
            with log.open("a") as file:
                env = environment | dict(extra_environ or {})
                subprocess.run(cmd, cwd=cwd, env=env, stdout=file, stderr=file, check=True)

        builder = build.ProjectBuilder(self._source, str(venv / "bin/python"), run_logged)
        self._install(venv, {*self._requires, *self._recipe.build_tools})
        self._install(venv, builder.get_requires_for_build("wheel", settings))
        return Path(builder.build("wheel", self._work / "built", settings))

    def _install(self, venv: Path, requirements: set[str]) -> None:
        """What the build needs, for the build machine."""

        def install(pins: Mapping[str, str]) -> None:
            (self._work / "pins.txt").write_text("\n".join(pins.values()))
            options: list[str | Path] = ["--python", venv, "--constraints", self._work / "pins.txt"]
            failure = f"cannot build {self.package}: what it needs to build cannot be installed"
            run([TOOLS / "uv", "pip", "install", *options, *sorted(requirements)], failure)

        if requirements:
            try:
                install(self._pins)
            except BuildError:
                # A package may insist on building against a newer NumPy than it runs with.
                install({name: pin for name, pin in self._pins.items() if name != "numpy"})

    def _openblas(self) -> Path:
        return next(openblas_folder(self._recipe.openblas, self._version, self._python).glob("*[0-9]"))


def openblas_folder(pin: str, version: str, python: Path) -> Path:
    """The unpacked wheel of the OpenBLAS that NumPy's own releases use."""

    def unpack(folder: Path) -> None:
        wheel = resolving.fetch(resolving.resolve_one(version, python, pin))
        shutil.unpack_archive(wheel, folder, "zip")

    return cached("openblas", pin, unpack)


def _unpack(package: Package, work: Path) -> Path:
    archive = resolving.fetch(package)
    if archive.is_dir():  # By way of an sdist, so that nothing is written there or left over in it.
        archive = resolving.sdist_of(archive, work / "sdist")
    try:
        # With no filter: Debian 12's Python has none, and the package's own code is run next.
        shutil.unpack_archive(archive, work / "source")
    except (shutil.ReadError, tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise BuildError(f"cannot build {package}: {archive.name} is damaged: {error}") from None
    entries = list((work / "source").iterdir())
    return entries[0] if len(entries) == 1 else work / "source"
