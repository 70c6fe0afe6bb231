"""Runs a script from benchmarks/, with the environments and the helpers that it needs."""

import ast
import os
import re
from pathlib import Path

from . import REPO, emulation
from . import environments as envs
from .steps import BuildError, Word, cached, files, run, scratch
from .tasks import one_of

# nox moves to the project's folder, but a file of texts is named from the caller's.
_CALLERS_FOLDER = Path(os.environ.get("PWD", REPO))
_CLASSIFIERS = "spancat", "textcat-accuracy", "textcat-efficiency"
_USUAL = "en_core_web_sm", "en_core_web_md"


def measure(*words: str) -> None:
    is_emulated = words[:1] == ("--s390x",)
    name, *arguments = words[is_emulated:] or ["--help"]
    scripts = {path.stem: path for path in sorted(REPO.glob("benchmarks/*.py"))}
    del scripts["measure"]
    if name in ("-h", "--help"):
        for each, path in scripts.items():
            print(f"{each:12}", _about(path).partition("\n")[0])
        return
    script = scripts[one_of(name, *scripts)]
    if {"-h", "--help"}.intersection(arguments):
        return print(_about(script))
    if name == "pipeline":
        if not (arguments and (_CALLERS_FOLDER / arguments[0]).is_file()):
            raise BuildError(f"name a file of texts. {_about(script)}")
        arguments[1:] = map(_pipeline, arguments[1:] or (*_USUAL, *_CLASSIFIERS))
    # These would keep OpenBLAS from its best kernel.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    with scratch() as work:
        python, variables = (_emulated if is_emulated else _native)(work, name == "transformer")
        if name == "transformer":
            variables["PYTHONPATH"] = envs.pipelines("en_core_web_trf")
        run(python, script, *arguments, cwd=_CALLERS_FOLDER, quiet=False, **variables)


def _about(script: Path) -> str:
    return ast.get_docstring(ast.parse(script.read_text("utf8"))) or ""


def _pipeline(name: str) -> str:
    """What `spacy.load` takes for it."""

    def train(folder: Path) -> None:
        run(envs.reference(), "ci/fixtures/classifiers.py", folder)

    if name in _CLASSIFIERS:
        inputs = files("ci/fixtures/classifiers.py", "benchmarks/texts.txt", "deploy/tested.txt")
        return str(cached("classifiers", inputs, train) / name)
    if name in _USUAL or (_CALLERS_FOLDER / name).is_dir():
        return name
    return str(next(envs.pipelines(name).glob(f"{name}/{name}-*")))


def _emulated(work: Path, with_transformer: bool) -> tuple[Path, dict[str, Word]]:
    python = emulation.counting(emulation.plugins() if with_transformer else emulation.usual())
    print("Guest instructions under emulation. These are not timings of IBM Z.", flush=True)
    variables: dict[str, Word] = {"QEMU_PLUGIN": _library("count_instructions", work)}
    if wheels := os.environ.get("STOCK_S390X_WHEELS"):
        variables |= emulation.stock_build(_CALLERS_FOLDER / wheels, work / "stock")
    return python, variables | {"INSTRUCTION_COUNTS": work}


def _native(work: Path, with_transformer: bool) -> tuple[Path, dict[str, Word]]:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    print(*re.findall(r"^(?:model name|processor 0).*", cpuinfo, re.M)[:1], flush=True)
    variables: dict[str, Word] = {}
    if "avx2" in cpuinfo.split():
        variables = {"FMA_PEAK": _library("fma_peak", work), "AVX2_BLIS": envs.avx2_blis()}
    if with_transformer:
        return envs.plugins(), variables | {"STOCK_PYTHON": envs.pytorch()}
    return envs.native(), variables


def _library(name: str, work: Path) -> Path:
    run("cc", "-O2", "-shared", "-fPIC", "-o", work / f"{name}.so", f"benchmarks/{name}.c")
    return work / f"{name}.so"
