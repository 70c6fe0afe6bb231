"""Every developer task. Run one with `ci/nox -s NAME`, and it installs what it needs.

A gate task must pass before a change lands. A nightly one is too slow for that, and a release
one is run by hand. docs/develop.md says more.
"""

import re
import subprocess
import sys
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

from ci import CACHE, REPO, applications, benchmarking, emulation, kernels
from ci import environments as envs
from ci.steps import (
    ENDIAN_SAFE,
    UV,
    BuildError,
    cached,
    files,
    need_debian,
    pytest,
    run,
    scratch,
    side_by_side,
)
from ci.tasks import one_of, task


@task("gate")
def lint() -> None:
    """ruff, mypy, the direction and circles of imports, shellcheck and hadolint."""
    tools = envs.venv("lint", *envs.group("lint")).parent
    need_debian("shellcheck")
    run(tools / "ruff", "check", ".")
    run(tools / "ruff", "format", "--check", ".")
    run(tools / "mypy", "--cache-dir", CACHE / "mypy")
    run(tools / "lint-imports", "--no-cache", "--no-logo", PYTHONPATH="ops")
    run(tools / "python", "ci/import_circles.py", PYTHONPATH="ops")
    programs = files(".ci/*", "benchmarks/*", "ci/*", "deploy/*")
    run("shellcheck", *(p for p in programs if re.match(rb"#!.*sh\n", (REPO / p).read_bytes())))
    run(tools / "hadolint", *files("deploy/Containerfile*"))


@task("gate")
def tests_native(*arguments: str) -> None:
    """The tests and the manual's examples, as `ci/test`. Arguments go to pytest."""
    pytest(envs.native(), *arguments)


@task("gate")
def tests_s390x(*arguments: str) -> None:
    """The tests on emulated s390x, and exchanges with x86, as `ci/test-s390x`.

    With arguments, it only passes them to pytest on s390x.
    """
    if arguments:
        pytest(emulation.usual(), *arguments)
    else:
        _test_on_s390x("not slow_on_s390x", "tests/test_known_answers.py")


def _test_on_s390x(marks: str, *with_numpy1: str) -> None:
    native, usual, numpy1 = envs.native(), emulation.usual(), emulation.numpy1()
    hosts = {
        "STOCK_PYTHON": envs.reference(),
        "SLEEPING_PYTHON": envs.on_avx2(native),
        "S390X_PYTHON": usual,
        "S390X_NUMPY1_PYTHON": numpy1,
    }
    emulated = partial(pytest, usual, "-m", marks, hold_output=True)
    side_by_side(
        # In parts of about the same length, so that no core is left idle.
        partial(emulated, "tests/hooks", "--ignore-glob=*/test_[a-l]*"),
        partial(emulated, "tests/hooks", "--ignore-glob=*/test_[!a-l]*"),
        partial(emulated, "--ignore=tests/hooks"),
        partial(pytest, native, "-m", marks, "tests/exchange", hold_output=True, **hosts),
        partial(pytest, numpy1, *with_numpy1, hold_output=True),
        at_once=5,  # One that waited for a core would end alone, with the others idle.
    )


@task("gate")
def plugins_native() -> None:
    """Tiny transformer pipelines, and Chinese and Russian, without PyTorch."""
    pytest(envs.plugins(), "tests/plugins", THINC_ENDIAN_SAFE="on")


@task("gate")
def plugins_s390x() -> None:
    """Tiny transformer pipelines, and Chinese and Russian, on emulated s390x."""
    pytest(emulation.plugins(), "tests/plugins", "-m", "not slow_on_s390x")


@task("gate")
def builder_s390x(*options: str) -> None:
    """Builds a wheelhouse as users do, and verifies stock x86's answers in its trial.

    It tests the builder too. All this takes minutes, so it runs only if the builder or the
    compiled code has changed since it passed. Arguments go to the builder.
    """

    def build_and_test(_: Path) -> None:
        with scratch() as work:
            applications.test_builder(work, options)

    tests = files("tests/deploy/**/*", "tests/support/builder.py", "tests/support/index.py")
    names = "reference/wheelhouse", "how-to/packages"
    pages = ((REPO / f"docs/{name}.md").read_text("utf8") for name in names)
    shown = [re.findall("```text.*?```", page, re.DOTALL) for page in pages]
    tested = files("deploy/**/*", *envs.COMPILED_SOURCE, "pyproject.toml")
    cached("builder-passed", (options, tests, shown, tested), build_and_test)


@task("gate")
def sanitize() -> None:
    """The tests of the compiled code, under AddressSanitizer and UBSan."""
    tests = ["kernels", "inference", "test_known_answers.py"]
    tests += "hooks/test_parser_loop.py", "hooks/test_matcher.py"
    with scratch() as folder:
        variables = kernels.sanitized(python := envs.native(), folder)
        paths = (f"tests/{each}" for each in tests)
        # AddressSanitizer's allocator can hang in a child that was forked beside other threads.
        options = "--capture=sys", "-k", "not across_fork"
        pytest(python, *options, *paths, hold_output=False, **variables)


@task("gate")
def cpus() -> None:
    """The C kernels under ThreadSanitizer, and on emulated POWER and aarch64."""
    need_debian(
        *(f"gcc-{name}-linux-gnu" for name in ("powerpc64", "powerpc64le", "aarch64")),
        *(f"libc6-dev-{name}-cross" for name in ("ppc64", "ppc64el", "arm64")),
    )
    # Older releases of the sanitizer fail where the kernel spreads addresses widely.
    native = "setarch", "-R", kernels.drivers("cc", "-g", "-fsanitize=thread") / "agreement"
    expected = run(*native, "portable", "1", quiet=True)
    if run(*native, "portable", "3", quiet=True) != expected:
        raise BuildError("threads change the bits")
    for target, machine, cpu, kernel_sets in [
        ("powerpc64", "ppc64", "power7", ("vsx", "portable")),
        ("powerpc64le", "ppc64le", "power8", ("vsx",)),
        ("aarch64", "aarch64", "max", ("neon", "portable")),
    ]:
        built = kernels.drivers(f"{target}-linux-gnu-gcc", "-static")
        qemu = emulation.qemu(machine), "-cpu", cpu
        for each in kernel_sets:
            kernels.check_known_answers(machine, each, *qemu, built / "known_answers")
            if run(*qemu, built / "agreement", each, "2", quiet=True) != expected:
                raise BuildError(f"the {each} kernels on {machine} disagree with x86")
    driver = kernels.drivers("powerpc64-linux-gnu-gcc", "-static") / "known_answers"
    on_old_cpu = emulation.qemu("ppc64"), "-cpu", "970", driver, "vsx", "gemm"
    if b"no such kernel set" not in subprocess.run(on_old_cpu, capture_output=True).stderr:
        raise BuildError("a CPU without VSX was offered it")


@task("gate")
def compilers() -> None:
    """Builds the sdist with GCC and Clang, hardened, for z196 to z16, and runs its kernels."""
    need_debian("gcc-s390x-linux-gnu", "libc6-dev-s390x-cross", f"clang-{kernels.LLVM}")
    qemu = emulation.qemu(), "-cpu", "max"
    for driver in kernels.hardened_drivers():
        for kernel_set in ("z14", "portable"):
            kernels.check_known_answers(driver.name, kernel_set, *qemu, driver)


@task("nightly")
def packaging() -> None:
    """Installs the sdist, the wheel and the last commit's git URL, and runs `check` in each."""
    with scratch() as work:
        run(UV, "build", "-q", "--wheel", "-o", work, envs.sdist())
        git = f"thinc-endian-safe[spacy] @ git+{REPO.as_uri()}"
        wheel = str(next(work.glob("*.whl")))  # Without spaCy.
        for index, wanted in enumerate([f"{envs.sdist()}[spacy]", wheel, git]):
            python = envs.new_venv(work / str(index))
            run(UV, "pip", "install", "-q", "--python", python, *envs.TESTED, wanted)
            verdict = run(python.with_name("endian-safe"), "check", cwd=work, quiet=True)
            print(f"{wanted}: {verdict.splitlines()[-1]}", flush=True)
            site = envs.site_packages(python)
            for ending in (".pth", ".start", "/py.typed", "/rules/_compiled.pyi"):
                if not (site / f"thinc_endian_safe{ending}").exists():
                    raise BuildError(f"{wanted} does not install thinc_endian_safe{ending}")
            if (site / "ops").exists():
                raise BuildError(f"{wanted} installs a package called ops")


@task("gate")
def tasks() -> None:
    """Tests that these tasks fail when they should, and that the manual names real ones."""
    emulation.builder()
    only = "--confcutdir=tests/tasks", "tests/tasks"
    pytest(Path(sys.executable), *only, LINT_PYTHON=envs.venv("lint", *envs.group("lint")))


@task("nightly")
def upstream_s390x() -> None:
    """Thinc's and spaCy's own tests on emulated s390x, less most of those that train."""
    whole = [f"thinc.tests.{each}" for each in ("layers", "model", "backends")]
    whole += [f"spacy.tests.{each}" for each in ("serialize", "doc", "vocab_vectors")]
    whole += ["spacy.tests.pipeline.test_spancat::test_overfitting_IO"]
    untrained = [f"spacy.tests.{each}" for each in ("pipeline", "parser", "matcher")]
    pythons = envs.reference(), emulation.usual()
    run(sys.executable, "ci/upstream.py", *pythons, *whole, "--unless-they-train", *untrained)


@task("nightly")
def upstream_native() -> None:
    """spaCy's whole suite with the package on. A failure counts unless stock fails too."""
    run(sys.executable, "ci/upstream.py", envs.reference(), envs.native(), "spacy.tests")


@task("nightly")
def slow_s390x() -> None:
    """On emulated s390x, the tests that are marked `slow_on_s390x`, and most of NumPy 1's."""
    numpy1 = "tests/kernels", "tests/weights", "tests/hooks/test_similarity.py"
    without = "-k", "not (released_pipelines or test_threads)"  # Slow, and run with NumPy 2.
    plugins = partial(pytest, emulation.plugins(), "tests/plugins", "-m", "slow_on_s390x")
    side_by_side(partial(_test_on_s390x, "slow_on_s390x", *numpy1, *without), plugins)


@task("nightly")
def sweep() -> None:
    """Raises and forks at every place in our code. On emulated s390x, at those of saving."""
    tests = partial(pytest, hold_output=True, SWEEP_TRIES="all")
    native, file = envs.native(), "tests/hooks/test_requests.py"
    side_by_side(
        partial(tests, native, file, "-k", "loading"),
        partial(tests, native, file, "-k", "not loading"),
        partial(tests, emulation.usual(), file, "-k", "saving"),
    )


@task("nightly")
def newest_versions() -> None:
    """The tests with the newest Python, and today's releases of NumPy, Thinc and spaCy."""
    _test_with("3.15", "--refresh", "numpy", "thinc", "spacy")


@task("nightly")
def earlier_versions() -> None:
    """The tests with an earlier spaCy 3.8, on Thinc 8.3."""
    _test_with("3.12", *envs.group("earlier"))


@task("nightly")
def oldest_versions() -> None:
    """The tests with the oldest Python and dependencies that pyproject.toml admits."""
    oldest = envs.PYPROJECT["project"]["requires-python"].removeprefix(">=")
    _test_with(oldest, "--resolution=lowest-direct", "-r", "pyproject.toml", "--all-extras")


def _test_with(python_version: str, *asked: str) -> None:
    with scratch() as folder:
        pytest(envs.other_versions(folder, python_version, *asked))


@task("nightly")
def pytorch() -> None:
    """The plug-ins with PyTorch, and files between hosts that have it and hosts that do not."""
    ours = envs.with_project(envs.pytorch("pytorch"))
    pytest(ours, "tests/plugins", THINC_ENDIAN_SAFE="on")
    pytest(
        envs.native(),
        "tests/plugins/exchange_with_pytorch.py",
        STOCK_PYTHON=envs.pytorch(),
        TORCH_PYTHON=ours,
        NO_TORCH_PYTHON=envs.plugins(),
        S390X_PYTHON=emulation.plugins(),
        S390X_TORCH_PYTHON=emulation.old_pytorch(),
    )


@task("nightly")
def pipelines(*names: str) -> None:
    """Records official pipelines on x86, and verifies their bits on s390x. Arguments name them."""
    x86, s390x = envs.plugins(), emulation.plugins()
    for name in names or ("zh_core_web_sm", "fi_core_news_md", "en_core_web_trf"):
        # A transformer takes several seconds a word under emulation.
        language, count = name.partition("_")[0], 1 if name.endswith("_trf") else 20
        code = f"from spacy.lang.{language}.examples import sentences\n"
        code += f"for sentence in sentences[:{count}]: print(sentence)"
        with scratch() as work:
            there = partial(run, cwd=work, PYTHONPATH=envs.pipelines(name), THINC_ENDIAN_SAFE="on")
            (work / "texts.txt").write_text(there(x86, "-c", code, quiet=True), "utf8")
            there(x86, *ENDIAN_SAFE, "record", name, "texts.txt", "-o", "record")
            there(s390x, *ENDIAN_SAFE, "verify", name, "record", "--exact")


@task("nightly")
def clusters(*arguments: str) -> None:
    """The manual's recipes for Dask and PySpark, with s390x workers. Arguments go to pytest."""
    need_debian("default-jre-headless")
    pytest(
        envs.native(),
        *("tests/exchange/on_clusters.py", *arguments),
        STOCK_PYTHON=envs.reference(),
        SPARK_PYTHON=envs.venv("spark", *envs.group("spark")),
        BARE_S390X_PYTHON=emulation.bare(),
        S390X_PACKAGES=f"{envs.site_packages(emulation.usual())}:{envs.usual_pipelines()}",
    )


@task("nightly")
def service() -> None:
    """The example service on emulated s390x, as a user who can write nowhere."""
    need_debian("curl")
    stock, s390x = envs.reference(), emulation.service()
    pytest(envs.native(), "tests/exchange/as_a_service.py", STOCK_PYTHON=stock, S390X_PYTHON=s390x)


@task("nightly")
def application() -> None:
    """Builds a whole service for Python 3.14, and serves from its image on emulated s390x."""
    applications.serve_from_an_image()


@task("nightly")
def deployment() -> None:
    """Follows the manual from a uv.lock to an image with a retrained pipeline, for s390x."""
    applications.follow_the_manual()


@task("nightly")
def reproducible() -> None:
    """Builds one lock twice from nothing, in two folders, and compares every file."""
    applications.build_twice()


@task("nightly")
def pytextrank() -> None:
    """Builds pytextrank with that service's SciPy, and verifies x86's answers on emulated s390x."""
    applications.pytextrank()


@task("nightly")
def medspacy() -> None:
    """Builds medspaCy for Python 3.11, and verifies x86's answers on emulated s390x."""
    applications.medspacy()


@task("nightly")
def tutorial() -> None:
    """Follows the tutorial in a fresh clone, and compares what its commands print."""
    emulation.builder()
    pytest(envs.native(), "tests/exchange/in_the_tutorial.py", PIPELINES=envs.usual_pipelines())


@task("nightly")
def bundle() -> None:
    """Freezes a program with PyInstaller, and runs `check` in it."""
    python = envs.with_project(envs.venv("bundle", "pyinstaller"), "[spacy]")
    # spaCy's compiled modules import each other where PyInstaller cannot see it.
    hidden = "spacy_legacy", "cymem", "preshed", "murmurhash", "blis", "srsly", "thinc", "spacy"
    options = [f"--collect-submodules={package}" for package in hidden]
    options += "--copy-metadata=spacy_legacy", "--collect-data=spacy", "--log-level=ERROR"
    with scratch() as work:
        run(python, "-m", "PyInstaller", *options, REPO / "ci/bundled.py", cwd=work)
        strict = "error::RuntimeWarning"
        run(work / "dist/bundled/bundled", "check", THINC_ENDIAN_SAFE="on", PYTHONWARNINGS=strict)


@task("release")
def wheelhouse(*options: str) -> None:
    """Builds the wheels for IBM Z. Arguments go to deploy/build-wheelhouse."""
    run(emulation.builder(), *options)


@task("release")
def fixtures(kind: str = "answers", *families: str) -> None:
    """Rewrites expected values with stock libraries: [answers|weights|transformers [FAMILY...]]"""
    if one_of(kind, "answers", "weights", "transformers") == "transformers":
        run(envs.pytorch(), "ci/fixtures/transformer_data.py", *families)
    elif families:
        raise BuildError("only transformers have families")
    elif kind == "weights":
        run(envs.pytorch("writers", *envs.group("writers")), "ci/fixtures/foreign_weights.py")
    else:
        run(envs.reference(), "ci/fixtures/check_data.py")
        for name in ("known_answers", "similarities"):
            answers = run(envs.reference(), "-m", f"support.{name}", cwd=REPO / "tests", quiet=True)
            (REPO / f"tests/data/{name}.json").write_text(answers)


@task("release")
def benchmark(*arguments: str) -> None:
    """Times a benchmark, or counts its instructions: [--s390x] NAME [ARGUMENT...]"""
    benchmarking.measure(*arguments)


@task("release")
def power_gemm() -> None:
    """Counts gemm's instructions on emulated POWER."""
    compilers = "gcc-powerpc64-linux-gnu", "gcc-powerpc64le-linux-gnu"
    emulation.need_qemu_with_plugins()
    need_debian(*compilers, "libc6-dev-ppc64-cross", "libc6-dev-ppc64el-cross")
    run("benchmarks/power-gemm")


@task("release")
def z14_cycles() -> None:
    """Has llvm-mca estimate the cycles of gemm's inner loop on a z14."""
    need_debian("gcc-s390x-linux-gnu", "libc6-dev-s390x-cross", f"llvm-{kernels.LLVM}")
    run("benchmarks/z14-cycles", f"llvm-mca-{kernels.LLVM}")
