"""Cross-builds one source package into a manylinux wheel."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import build
from packaging.utils import canonicalize_name

from . import auditing, pythons, repeatable, resolving, sources, toolchain
from .common import TOOLS, BuildError, Command, cached, last_lines, run, say, sha256
from .recipes import SHARE_STRUCTURES, recipe_for
from .resolving import Stack
from .sources import Package

# The build machine's settings, which would be wrong for s390x.
_HOST_VARIABLES = {"CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH"}
_HOST_VARIABLES |= {"PKG_CONFIG_PATH", "PYTHONHOME", "THINC_ENDIAN_SAFE"}


class Build:
    def __init__(self, package: Package, version: str, stack: Stack, work: Path) -> None:
        self.package, self._version, self._python = package, version, pythons.find(version)
        self._recipe, self._work = recipe_for(package.name, package.version), work
        self._source = sources.unpack(sources.archive(package, work), work / "source")
        for name in self._recipe.empty_files:
            (self._source / name).touch()
        for edit in self._recipe.edits:
            self._edit(*edit)
        requirements = sources.build_requirements(self._source, version)
        self._requires = set(map(str, requirements))
        needs = {canonicalize_name(each.name) for each in requirements}
        self._is_meson = "meson-python" in needs
        self._pins = {
            name: f"{name}=={release.version}"
            for name, release in stack.items()
            if name in needs & {*SHARE_STRUCTURES, "numpy", "scipy"}
        } | dict(self._recipe.build_pins)

    def _edit(self, name: str, old: str, new: str) -> None:
        path = self._source / name
        if not path.is_file() or old.encode() not in path.read_bytes():
            raise BuildError(
                f"cannot build {self.package}: its {name} is not the one that we know how to "
                "change for s390x. Pin another version of it."
            )
        path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))

    def wheel(self) -> tuple[Path, dict[str, str]]:
        """The file, and how it was made."""
        contents = {
            str(path.relative_to(self._source)): sha256(path)
            for path in sorted(self._source.rglob("*"))
            if path.is_file()
        }
        inputs = contents, self._version, self._recipe, self._pins, toolchain.IDENTITY
        folder = cached(f"wheels/{self.package.name}-{self._version}", inputs, self._build)
        shutil.rmtree(self._work)
        return next(folder.glob("*.whl")), json.loads((folder / "facts.json").read_text())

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
        wheel = auditing.repaired(wheel, str(self.package), openblas / "lib")
        repeatable.repack_wheel(wheel, folder, partial(repeatable.forget_folders, work=self._work))
        (folder / "facts.json").write_text(json.dumps(self._facts(wheel)))
        say(
            f"  Built {self.package} for Python {self._version} in {time.monotonic() - start:.0f} s"
        )

    def _facts(self, wheel: Path) -> dict[str, str]:
        recipe = self._recipe
        listing: Command = [TOOLS / "uv", "pip", "freeze", "--python", self._work / "venv"]
        patches = [f"{name}: {old!r} becomes {new!r}" for name, old, new in recipe.edits]
        patches += [f"{name}: an empty file is added" for name in recipe.empty_files]
        options = [*(f"{name}={value}" for name, value in recipe.environment.items())]
        facts = {
            "build-python": run([self._python, "--version"], "Python does not run").strip(),
            "build-tools": " ".join(run(listing, "cannot list the build's tools").split()),
            "build-options": " ".join([*options, *recipe.meson_options]) or "none",
            "patches": "\n".join(patches) or "none",
        }
        if auditing.compiled_files(wheel):
            return facts | toolchain.described(recipe)
        return facts | {"compiler": "none", "flags": "none"}

    def _run_backend(self, log: Path, libraries: Path) -> Path:
        venv, tools = self._work / "venv", self._work / "toolchain"
        run([TOOLS / "uv", "venv", "--python", self._python, venv], "cannot make an environment")
        environment = {k: v for k, v in os.environ.items() if k not in _HOST_VARIABLES}
        environment |= toolchain.set_up(tools, self._python, self._recipe) | repeatable.ENVIRONMENT
        environment["PATH"] = toolchain.search_path(tools, venv, os.environ["PATH"])
        environment |= dict.fromkeys(("SPACY_NUM_BUILD_JOBS", "MAX_JOBS"), str(os.cpu_count()))
        settings: dict[str, str | list[str]] = {}
        if self._is_meson:
            cross_file = toolchain.meson_cross_file(tools, libraries / "pkgconfig")
            settings["setup-args"] = [f"--cross-file={cross_file}", *self._recipe.meson_options]
            settings["build-dir"] = str(self._work / "meson")  # Its own has a random name.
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
        return next(openblas_folder(self._recipe.openblas, self._version).glob("*[0-9]"))


def openblas_folder(pin: str, python: str) -> Path:
    """The unpacked wheel."""

    def unpack(folder: Path) -> None:
        shutil.unpack_archive(sources.fetch(resolving.newest_wheel(python, pin)), folder, "zip")

    return cached("openblas", pin, unpack)
