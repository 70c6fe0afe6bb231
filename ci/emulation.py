"""The environments on emulated s390x, installed from the wheels that we ship."""

import os
import platform
import shutil
from pathlib import Path

from wheelhouse import pythons, systems
from wheelhouse.common import BuildError, locked, sha256

from . import CACHE, REPO, environments
from .environments import PYPROJECT, PYTHON, group, site_packages
from .steps import UV, Word, cached, files, need_debian, run

_OTHER_WHEELS = os.environ.get("ENDIAN_SAFE_S390X_WHEELS")
_OPENBLAS = "libopenblas0-pthread"
_DASK = PYPROJECT["project"]["optional-dependencies"]["dask"]


def qemu(machine: str = "s390x") -> Path:
    need_debian("debian-archive-keyring")
    return systems.qemu(machine)


def builder() -> Path:
    qemu()
    with locked(CACHE / "builder-tools"):  # Its first run installs them.
        run("deploy/build-wheelhouse", "--help", quiet=True)
    return REPO / "deploy/build-wheelhouse"


def _wheelhouse() -> Path:
    def build(folder: Path) -> None:
        (wanted := folder / "wanted.txt").write_text("\n".join([*group("plugins"), *_DASK]))
        options = f"--python={PYTHON}", "--no-trial", "--transformers"
        run(builder(), folder / "wheels", *options, "-r", wanted)

    inputs = files("deploy/**/*"), environments.source(), _OTHER_WHEELS
    return cached("s390x-envs/wheelhouse", inputs, build) / "wheels"


def _new_venv(folder: Path, packages: tuple[str, ...]) -> Path:
    qemu()
    root = systems.debian_12(*packages)
    systems.byte_compile(pythons.find(PYTHON), *root.glob("usr/lib/python3*"))
    interpreter = systems.interpreter_in(root, PYTHON)
    python = systems.make_venv(folder, interpreter, with_system_packages=bool(packages))
    with_plugins = interpreter._replace(emulator=Path("qemu-s390x"))
    systems.write_launcher(python.with_name("counting-python"), with_plugins)
    return python


def _install(python: Path, *arguments: Word) -> None:
    site = site_packages(python)
    target = "--python-platform=s390x-unknown-linux-gnu", "--only-binary=:all:", f"--target={site}"
    run(UV, "pip", "install", "-q", "--python", pythons.find(PYTHON), *target, *arguments)


def _venv(name: str, *wanted: Word, packages: tuple[str, ...] = ()) -> Path:
    """`packages` are Debian's, and `wanted` comes from the wheelhouse."""
    wheels = _wheelhouse()
    if _OTHER_WHEELS and _OPENBLAS not in packages:  # Another build links Debian's OpenBLAS.
        packages += (_OPENBLAS,)

    def make(folder: Path) -> None:
        python = _new_venv(folder, packages)
        _install(python, "--no-index", "--find-links", wheels, "thinc-endian-safe[spacy]", *wanted)
        _install(python, *group("test"))
        if "python3-numpy" in packages:
            for ours in site_packages(python).glob("numpy*"):
                shutil.rmtree(ours)

    def refresh(_: Path) -> None:
        _install(python, "--reinstall", "--no-deps", project)
        systems.byte_compile(pythons.find(PYTHON), site_packages(python))

    inputs = wanted, packages, files("deploy/**/*", "pyproject.toml"), _OTHER_WHEELS
    folder = cached(f"s390x-envs/{name}", inputs, make)
    python, (project,) = folder / "bin/python", wheels.glob("thinc_endian_safe-*.whl")
    cached(folder / "project", sha256(project), refresh)
    return environments.with_pipelines(python)


def usual() -> Path:
    return _venv("usual", *_DASK)


def numpy1() -> Path:
    """Debian's NumPy 1.24, and the libraries of the optional formats."""
    formats = "python3-h5py", "python3-scipy", "python3-onnx"
    return _venv("numpy1", packages=(_OPENBLAS, "python3-numpy", *formats))


def plugins() -> Path:
    return _venv("plugins", "-r", _wheelhouse() / "requirements.txt")


def service() -> Path:
    python, wanted = _venv("service"), "examples/requirements.txt"
    cached(python.parents[1] / "example", files(wanted), lambda _: _install(python, "-r", wanted))
    return python


def old_pytorch() -> Path:
    """Debian's PyTorch 1.13, which ignores byte order."""
    return _venv("pytorch", packages=(_OPENBLAS, "python3-numpy", "python3-torch"))


def bare() -> Path:
    """Nothing is installed here, so no start-up file is read."""
    folder = cached("s390x-envs/bare", files("deploy/**/*"), lambda at: _new_venv(at, ()))
    return folder / "bin/python"


def need_qemu_with_plugins() -> None:
    if platform.freedesktop_os_release().get("VERSION_CODENAME") != "bookworm":
        raise BuildError("counting instructions needs Debian 12, whose QEMU can load a plugin")
    need_debian("qemu-user")


def counting(python: Path) -> Path:
    """The same environment under an emulator that can count its instructions."""
    need_qemu_with_plugins()
    return python.with_name("counting-python")


def stock_build(wheels: Path, site: Path) -> dict[str, Word]:
    """Unpacks another build of spaCy, and gives the variables that find it and its OpenBLAS."""
    if not (found := sorted(wheels.glob("*s390x.whl"))):
        raise BuildError(f"{wheels} holds no wheel for s390x")
    for wheel in found:
        shutil.unpack_archive(wheel, site, "zip")
    systems.byte_compile(pythons.find(PYTHON), site)
    return {"STOCK_SITE": site, "STOCK_ROOT": systems.debian_12(_OPENBLAS)}


def trial(wheelhouse: Path, python: str = PYTHON) -> Path:
    return wheelhouse.with_name(f"{wheelhouse.name}-trial") / python / "bin/python"
