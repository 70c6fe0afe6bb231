"""Takes whole applications through the builder, and holds them against x86."""

import os
import re
import shutil
from functools import partial
from pathlib import Path

from wheelhouse import systems
from wheelhouse.common import PROJECT, BuildError, sha256

from . import REPO, containers, emulation
from . import environments as envs
from .steps import ENDIAN_SAFE, UV, Word, cached, files, need_debian, pytest, run, scratch

_APPLICATION = REPO / "tests/deploy/application"
_PROBE = REPO / "tests/deploy/packages/mainframe_probe"
_WITHOUT_VECTORS = "qemu,vx=off,vxeh=off,vxeh2=off"
_KNOWN_ANSWERS = "httptools, pandas, scikit-learn, scipy, uvloop"


def test_builder(work: Path, options: tuple[str, ...]) -> None:
    wheels, texts, record = work / "wheels", work / "texts.txt", work / "record"
    mine = "--python", envs.PYTHON, "-r", "tests/deploy/packages/requirements.txt"
    print(summary := run(emulation.builder(), wheels, *mine, *options, quiet=True), flush=True)
    if not re.search("the trial passed.*z14 and portable", summary):
        raise BuildError("the trial did not run")
    trial, stock_x86 = envs.with_pipelines(emulation.trial(wheels)), envs.on_avx2(envs.native())
    run(envs.reference(), "-m", "support.texts", texts, PYTHONPATH="tests")
    run(stock_x86, *ENDIAN_SAFE, "record", "en_core_web_sm", texts, "-o", record)
    # The exchanges verify the same wheels with vectors.
    verify = "verify", "en_core_web_sm", record, "--exact"
    run(trial, *ENDIAN_SAFE, *verify, QEMU_CPU=_WITHOUT_VECTORS)
    pytest(
        envs.venv("builder", *envs.group("builder")),
        *("--confcutdir=tests/deploy", "tests/deploy"),
        WHEELHOUSE=wheels,
        TRIAL_PYTHON=trial,
        S390X_PROGRAM=systems.debian_12() / "usr/bin/python3",
    )


def serve_from_an_image() -> None:
    wheels = _wheelhouse() / "wheels"
    # The compiler is emulated too, and lxml is large.
    flags = re.findall(r'ARG FLAGS="(.*)"', (wheels / "Containerfile").read_text())[0]
    quick = f"--build-arg=FLAGS={flags} -O0 -g0 -U_FORTIFY_SOURCE"
    inputs = [(wheels / name).read_text() for name in ("requirements.txt", "Containerfile")]
    image = cached(
        "applications/image",
        (inputs, files("tests/deploy/application/*")),
        lambda folder: containers.build(folder, containers.PYTHON, ["--tag=image", quick, wheels]),
    )
    stock = _on_x86("service", wheels, containers.PYTHON, _pipeline())
    only = "--confcutdir=tests/deploy", "tests/deploy/in_an_image.py"
    pytest(envs.native(), *only, IN_IMAGE=image / "run", STOCK_PYTHON=stock)


def follow_the_manual() -> None:
    """From a lock to a retrained pipeline in the trial, and then in the image."""
    need_debian("curl")
    emulation.builder()
    with scratch() as work:
        tests = "tests/exchange/in_a_deployment.py"
        there = partial(
            pytest, envs.native(), tests, WORK=work, PATH=f"{UV.parent}:{os.environ['PATH']}"
        )
        there("-k", "not image")
        first = "--tag=service", work / "project/wheelhouse"
        retrained = (
            "--build-arg=IMAGE=localhost/service",
            "--tag=image",
            work / "project/claims-1.1",
        )
        containers.build(work, envs.PYTHON, first, retrained)
        there("-k", "image")


def build_twice() -> None:
    """Each build has its own folder and its own empty cache."""
    with scratch() as work:
        (work / "wanted.txt").write_text("spacy\n")
        lock = "--universal", "--generate-hashes", "--python-version", envs.PYTHON, *envs.TESTED
        run(UV, "pip", "compile", "-q", work / "wanted.txt", *lock, "-o", work / "lock.txt")
        options = "--python", envs.PYTHON, "--no-trial", "-r", work / "lock.txt"
        hashes = []
        for name in ("first", "the second"):
            cache = work / f"{name} cache"
            run(
                emulation.builder(),
                work / name,
                *options,
                ENDIAN_SAFE_CACHE=cache,
                SOURCE_DATE_EPOCH="0",
            )
            paths = filter(Path.is_file, (work / name).rglob("*"))
            hashes.append({(str(each.relative_to(work / name)), sha256(each)) for each in paths})
    if differing := sorted({name for name, _ in hashes[0] ^ hashes[1]}):
        raise BuildError(f"two builds differ in {', '.join(differing)}")
    print(f"Two builds have the same {len(hashes[0])} files.")


def pytextrank() -> None:
    """The trial runs on a Python in an unpacked system, as if it were from a UBI image."""
    with scratch() as work:
        (work / "wanted.txt").write_text("pytextrank\n")
        supplied = systems.debian_14() / f"usr/bin/python{containers.PYTHON}"
        options = "--from", _wheelhouse() / "wheels", "--without", "matplotlib"
        _build(
            work, "pandas, scipy", *options, "--trial-python", supplied, "-r", work / "wanted.txt"
        )
        _verify(work, "ranked", containers.PYTHON)


def medspacy() -> None:
    """The trial runs on a Python that has no system around it, as if it were uv's."""
    with scratch() as work:
        (work / "wanted.txt").write_text("medspacy\n")
        for name in (f"bin/python{envs.PYTHON}", f"lib/python{envs.PYTHON}"):
            (work / "python" / name).parent.mkdir(parents=True)
            run("cp", "-a", systems.debian_12() / "usr" / name, work / "python" / name)
        supplied = work / f"python/bin/python{envs.PYTHON}"
        _build(work, "pysimstring", "--trial-python", supplied, "-r", work / "wanted.txt")
        _verify(work, "clinical", envs.PYTHON)


def _pipeline() -> Path:
    """A wheel from `spacy package`, as users make of their own pipelines."""

    def package(folder: Path) -> None:
        data = next(envs.usual_pipelines().glob("en_core_web_sm/en_core_web_sm-*"))
        options = "--name=claims", "--version=1.0", "--build=none"
        run(envs.native(), "-m", "spacy", "package", data, folder, *options, quiet=True)
        run(UV, "build", "-q", "--wheel", "-o", folder, folder / "en_claims-1.0")

    return next(cached("applications/pipeline", (), package).glob("*.whl"))


def _wheelhouse() -> Path:
    def build(work: Path) -> None:
        probe = shutil.copytree(_PROBE, work / "probe")
        (work / "own.txt").write_text(f"{_pipeline()}\n{probe}\n")
        wanted = "-r", _APPLICATION / "requirements.txt", "-r", work / "own.txt"
        # lxml has no wheel for this Python.
        options = "--python", containers.PYTHON, "--on-mainframe", "lxml,mainframe-probe"
        _build(work, _KNOWN_ANSWERS, *wanted, *options, "--app", _APPLICATION)

    inputs = files("deploy/**/*", "tests/deploy/*/**/*"), envs.source()
    return cached("applications/wheelhouse", inputs, build)


def _build(work: Path, known_answers: str, *options: Word) -> None:
    print(printed := run(emulation.builder(), work / "wheels", *options, quiet=True), flush=True)
    if "the trial passed" not in printed or f"known answers: {known_answers}." not in printed:
        raise BuildError("the trial did not run, or not with every known answer")


def _on_x86(name: str, wheels: Path, python: str, *more: Path) -> Path:
    """The index's own builds of the wheelhouse's versions."""
    pins = re.findall(r"^[\w.-]+==\S+", (wheels / "requirements.txt").read_text(), re.MULTILINE)
    own = PROJECT, "en-claims", "mainframe-probe"
    wanted = [pin for pin in pins if pin.partition("==")[0] not in own]

    def make(folder: Path) -> None:
        envs.install(envs.new_venv(folder, python), "--no-deps", *wanted, *more)

    inputs = wanted, python, more, envs.source()
    return envs.on_avx2(cached(f"applications/x86-{name}", inputs, make) / "bin/python")


def _verify(work: Path, pipeline: str, python: str) -> None:
    """Our package sleeps on x86, so stock spaCy's answers are recorded."""
    x86 = _on_x86(pipeline, work / "wheels", python, envs.sdist())
    s390x = emulation.trial(work / "wheels", python)
    shutil.copytree(REPO / "tests/deploy/pipelines" / pipeline, work / pipeline)
    (work / f"{pipeline}-1.0.dist-info").mkdir()
    (work / f"{pipeline}-1.0.dist-info/METADATA").write_text(f"Name: {pipeline}\nVersion: 1.0\n")
    there = partial(run, cwd=work, PYTHONPATH=f"{work}:{envs.usual_pipelines()}")
    there(x86, *ENDIAN_SAFE, "record", pipeline, REPO / "tests/deploy/letters.txt", "-o", "record")
    there(s390x, *ENDIAN_SAFE, "verify", pipeline, "record", "--exact")
