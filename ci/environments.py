"""The native environments. Each function makes one if need be, and returns its Python.

They hold the project as installed from its sdist, and never the tree.
"""

import shutil
from pathlib import Path

import nox

from wheelhouse import pythons
from wheelhouse.common import write_script

from . import REPO
from .steps import UV, Word, cached, files, run

# That of the emulated system. Pickles of functions cross only between equal versions.
PYTHON = "3.11"
PYPROJECT = nox.project.load_toml(REPO / "pyproject.toml")
TESTED = ("--constraint", "deploy/tested.txt")
COMPILED_SOURCE = ("cython_src/**/*", "setup.py")
_PIPELINES_VERSION = "3.8.0"


def group(name: str) -> list[str]:
    return PYPROJECT["dependency-groups"][name]


def source() -> dict[str, str]:
    return files("ops/**/*", *COMPILED_SOURCE, "pyproject.toml", "MANIFEST.in")


def sdist() -> Path:
    folder = cached("sdist", source(), lambda out: run(UV, "build", "-q", "--sdist", "-o", out))
    return next(folder.glob("*.tar.gz"))


def site_packages(python: Path) -> Path:
    return next(python.parents[1].glob("lib/python3*/site-packages"))


def install(python: Path, *arguments: Word) -> None:
    # With byte code, as pip does. Where Python may not write it, spaCy would compile at each start.
    run(UV, "pip", "install", "-q", "--compile-bytecode", "--python", python, *arguments)


def new_venv(folder: Path, version: str = PYTHON) -> Path:
    run(UV, "venv", "-q", "--allow-existing", "--python", pythons.find(version), folder)
    return folder / "bin/python"


def venv(name: str, *arguments: Word) -> Path:
    """With the tested versions of whatever the arguments to `uv pip install` ask for."""
    inputs = arguments, PYTHON, files("deploy/*.txt")
    folder = cached(f"envs/{name}", inputs, lambda at: install(new_venv(at), *TESTED, *arguments))
    return folder / "bin/python"


def pipelines(*names: str) -> Path:
    """A folder of official pipelines, to put on the path."""

    def fetch(folder: Path) -> None:
        if shutil.which("micromamba"):
            packages = [f"spacy-model-{name}={_PIPELINES_VERSION}" for name in names]
            options = "--yes", "--no-deps", "--channel=conda-forge", f"--prefix={folder}/conda"
            run("micromamba", "create", *options, *packages, quiet=True)
            # They land under site-packages, or at the top if no Python is installed beside them.
            for name in names:
                metadata = next(folder.glob(f"conda/**/{name}-*-info"))
                for each in metadata, metadata.with_name(name):
                    each.rename(folder / each.name)
        else:
            download = venv("download", "spacy", "pip"), "-m", "spacy", "download", "--direct"
            for name in names:
                run(*download, f"{name}-{_PIPELINES_VERSION}", "--", "--no-deps", "-t", folder)

    return cached(f"official/{'+'.join(names)}", _PIPELINES_VERSION, fetch)


def usual_pipelines() -> Path:
    return pipelines("en_core_web_sm", "en_core_web_md")


def with_pipelines(python: Path) -> Path:
    folder, link = usual_pipelines(), site_packages(python) / "pipelines.pth"
    cached(python.parents[1] / "pipelines", folder, lambda _: link.write_text(f"{folder}\n"))
    return python


def with_project(python: Path, extras: str = "") -> Path:
    """uv keeps its build of the sdist, for the next environment."""
    wanted = *TESTED, "--reinstall-package", "thinc-endian-safe", f"{sdist()}{extras}"
    cached(python.parents[1] / "project", (source(), extras), lambda _: install(python, *wanted))
    return python


def avx2_blis() -> Path:
    def build(folder: Path) -> None:
        run("cc", "-shared", "-fPIC", "-o", folder / "avx2_blis.so", "ci/avx2_blis.c")

    return cached("avx2-blis", files("ci/avx2_blis.c"), build) / "avx2_blis.so"


def on_avx2(python: Path) -> Path:
    """The same environment, in which stock spaCy runs as on a CPU with AVX2 and nothing newer."""
    script = f"""#!/bin/sh
export LD_PRELOAD="{avx2_blis()}" NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR"
exec "{python}" "$@"
"""
    folder = python.parents[1] / "avx2"
    return cached(folder, script, lambda at: write_script(at / "python", script)) / "python"


def reference() -> Path:
    """Stock spaCy without the project: the independent source of expected values."""
    return on_avx2(with_pipelines(venv("stock", *group("test"))))


def native() -> Path:
    python = with_pipelines(venv("native", *group("test"), "pip"))
    return with_project(python, "[dask,hdf5,matlab,onnx]")


def _for_plugins() -> tuple[str, ...]:
    return *group("test"), *group("plugins"), "-r", "deploy/transformers.txt"


def plugins() -> Path:
    """Other pipelines' packages, without PyTorch. They break any test that turns the hooks off."""
    python = venv("plugins", *_for_plugins(), "--excludes", "deploy/left-out.txt")
    return with_project(with_pipelines(python))


def pytorch(name: str = "stock-pytorch", *more: str) -> Path:
    """Stock spaCy with PyTorch and the plug-ins."""
    wanted = *TESTED, *_for_plugins(), *more

    def make(folder: Path) -> None:
        install(python := new_venv(folder), "pip")
        # With pip, whose settings may name a CPU build.
        run(python, "-m", "pip", "install", "--quiet", "--no-compile", *group("pytorch"))
        install(python, *wanted)

    inputs = wanted, group("pytorch"), PYTHON, files("deploy/*.txt")
    return with_pipelines(cached(f"envs/{name}", inputs, make) / "bin/python")


def other_versions(folder: Path, version: str, *asked: Word) -> Path:
    """What is asked for comes first, and the project and the tools must then fit it."""
    install(python := new_venv(folder, version), *asked)
    (folder / "asked.txt").write_text(run(UV, "pip", "freeze", "--python", python, quiet=True))
    install(python, "-c", folder / "asked.txt", *group("test"), f"{sdist()}[spacy,dask]")
    run(python, "-c", "from thinc_endian_safe.check import host; print(host.versions())")
    return with_pipelines(python)
