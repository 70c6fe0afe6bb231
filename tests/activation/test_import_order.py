"""The hooks go in whatever is imported first, and from however many threads."""

import os
from pathlib import Path

import pytest

import thinc_endian_safe
from support.helpers import BIG_ENDIAN, SELECTED, run, run_code

ALL_ARE_IN = """
import spacy
from thinc.api import get_current_ops
from thinc_endian_safe.hooks import installer

assert get_current_ops().name == "endian_safe"
for hook, state, reason in installer.status():
    is_needless = hook.name == "ngrams" and sys.byteorder == "little"
    assert state in (["stood down"] if is_needless else ["on", "not needed"]), (hook.name, reason)
    if state != "not needed":
        due = {part for part in hook.parts if part.module in sys.modules}
        assert due <= set(installer._applied), hook.name
"""

RACE = """
import importlib, sys, threading

def start(name):
    barrier.wait()
    if name == "install":
        import thinc_endian_safe
        thinc_endian_safe.install()
    else:
        importlib.import_module(name)

sys.setswitchinterval(1e-4)
barrier, errors = threading.Barrier(len(sys.argv) - 1), []
threading.excepthook = errors.append
threads = [threading.Thread(target=start, args=[name]) for name in sys.argv[1:]]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
assert not errors, errors
"""
STRICT = ("-W", "error::RuntimeWarning")


# It is a race, so IMPORT_RACES=50 is worth running after a change to the installer.
@pytest.mark.parametrize("turn", range(int(os.environ.get("IMPORT_RACES", 1))))
def test_two_threads_import_spacy_and_thinc(turn):
    run(*STRICT, "-c", RACE + ALL_ARE_IN, "spacy", "thinc.api", **SELECTED)


def test_install_waits_for_a_library_that_another_thread_is_halfway_through():
    code = """
import sys, threading
from importlib.machinery import SourceFileLoader

halfway, installed = threading.Event(), threading.Event()
execute = SourceFileLoader.exec_module

def execute_slowly(loader, module):
    if module.__name__ == "thinc.layers.layernorm":
        halfway.set()
        installed.wait()
    execute(loader, module)

SourceFileLoader.exec_module = execute_slowly
thread = threading.Thread(target=__import__, args=["thinc.layers"])
thread.start()
halfway.wait()

import os, thinc_endian_safe
from thinc_endian_safe.hooks import installer

def state():
    return next(each.state for each in installer.status() if each.hook.name == "layer_norm")

os.environ["THINC_ENDIAN_SAFE"] = "on"
thinc_endian_safe.uninstall()
thinc_endian_safe.install()
try:
    assert state() == "waiting"
finally:
    installed.set()
thread.join()
assert state() == "on"
"""
    run(*STRICT, "-c", code, THINC_ENDIAN_SAFE="off")


def test_loading_the_hooks_imports_no_library_that_they_patch():
    """This is what keeps a hook from ever meeting a half-imported module."""
    code = "import sys, thinc_endian_safe.hooks.installer; print(*sys.modules)"
    packages = {name.partition(".")[0] for name in run_code(code).stdout.split()}
    assert not packages & {"thinc", "spacy", "srsly", "preshed", "spacy_legacy"}


@pytest.mark.skipif(BIG_ENDIAN, reason="a process for each module is slow under emulation")
def test_hooks_go_in_whichever_of_our_modules_is_imported_first():
    root = Path(thinc_endian_safe.__file__).parent
    # The lint keeps the hooks from importing these parts, so they never meet one half-imported.
    # To them, any module there is like a user's program, and one of each part stands for it.
    above_the_hooks = ("check", "weights", "files", "audit", "cli")
    names = ["check.checking", "weights", "files.examine", "audit.running.session", "cli"]
    for path in sorted(root.rglob("*.py")):
        name = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
        names += [name] * ("__" not in name and not name.startswith(above_the_hooks))
    # One process forks for each name. It loads first what is slow and is not ours to patch.
    code = """
import importlib, os, sys, numpy, numpy.typing, typer
for name in sys.argv[1:]:
    if not (child := os.fork()):
        importlib.import_module(f"thinc_endian_safe.{name}")
        if {"thinc", "srsly"} & set(sys.modules):
            from thinc.api import get_current_ops
            from thinc_endian_safe.hooks import installer
            assert get_current_ops().name == "endian_safe", name
            assert "failed" not in [each.state for each in installer.status()], name
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0, name
"""
    assert "backend.ops" in names
    run(*STRICT, "-c", code, *names, **SELECTED)


def test_the_start_file_does_what_the_pth_file_does():
    folder = Path(thinc_endian_safe.__file__).parents[1]
    (entry,) = (folder / "thinc_endian_safe.start").read_text().split()
    code = f"""
        import pkgutil
        pkgutil.resolve_name({entry!r})()
        from thinc_endian_safe import startup
        print(startup.ran)
    """
    for mode, is_watching in [("on", True), ("auto", BIG_ENDIAN)]:
        arguments = "-S", "-c", code.replace("\n        ", "\n").rstrip()
        output = run(*arguments, PYTHONPATH=folder, THINC_ENDIAN_SAFE=mode).stdout
        assert output.strip() == str(is_watching)
