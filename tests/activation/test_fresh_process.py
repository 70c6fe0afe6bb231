"""Selection, as a user's program meets it. Each process checks much, since starting is slow."""

import sys
from importlib.metadata import distribution

import pytest

from support.helpers import BIG_ENDIAN, SELECTED, run, run_code

WORKERS = """
import multiprocessing, threading, spacy
from thinc.api import get_current_ops

@spacy.Language.component("report_backend")
def report_backend(doc):
    doc.user_data["backend"] = get_current_ops().name
    return doc

if __name__ == "__main__":
    from support.helpers import json
    from thinc_endian_safe.check import cases

    seen = []
    thread = threading.Thread(target=lambda: seen.append(get_current_ops().name))
    thread.start()
    thread.join()
    assert seen == ["endian_safe"], seen

    expected = json.loads((cases.DATA / "expected.json").read_text())["pipeline"].split()
    nlp = cases.tiny_pipeline()
    nlp.add_pipe("report_backend")
    for method in ("fork", "spawn"):
        multiprocessing.set_start_method(method, force=True)
        docs = list(nlp.pipe(cases.TEXTS, n_process=2, batch_size=1))
        assert [cases.describe(doc) for doc in docs] == expected, method
        assert {doc.user_data["backend"] for doc in docs} == {"endian_safe"}, method
"""

# Registers itself as thinc-bigendian-ops does.
RIVAL = """
from thinc.api import NumpyOps, registry

@registry.ops("BigEndianOps")
class BigEndianOps(NumpyOps):
    name = "bigendian"
"""


@pytest.mark.slow_on_s390x
def test_threads_and_worker_processes_get_the_backend(tmp_path):
    (tmp_path / "program.py").write_text(WORKERS)
    run(tmp_path / "program.py", **SELECTED)


@pytest.mark.parametrize("first", ["thinc_bigendian_ops", "thinc_endian_safe.backend"])
def test_we_beat_thinc_bigendian_ops(tmp_path, first):
    (tmp_path / "thinc_bigendian_ops.py").write_text(RIVAL)
    code = f"""
        import {first}
        from thinc.api import get_ops
        assert [get_ops("cpu").name for _ in range(2)] == ["endian_safe"] * 2
    """
    run_code(code, PYTHONPATH=tmp_path, **SELECTED)


def test_starting_python_imports_neither_thinc_nor_numpy():
    modules = run_code("import sys; print(*sys.modules)", **SELECTED).stdout.split()
    assert "thinc_endian_safe.startup" in modules
    assert not {"thinc", "numpy", "srsly", "typing"} & set(modules)


@pytest.mark.skipif(BIG_ENDIAN, reason="about little-endian hosts")
def test_asleep_until_asked_for_by_name():
    run_code("""
        import sys, spacy
        from thinc.api import get_current_ops, use_ops
        nlp = spacy.blank("xx")
        nlp.add_pipe("tagger")
        assert get_current_ops().name == "numpy"
        assert "thinc_endian_safe._kernels" not in sys.modules
        assert "thinc_endian_safe.hooks.installer" not in sys.modules

        with use_ops("endian_safe"):
            assert get_current_ops().name == "endian_safe"
        from thinc_endian_safe.hooks import installer
        states = {status.hook.name: status.state for status in installer.status()}
        assert states.pop("ngrams") == "stood down"
        assert set(states.values()) == {"on", "not needed"}
    """)


def test_off_means_no_selection_and_no_hooks_whatever_is_called():
    code = """
        import thinc_endian_safe
        from thinc.api import Linear, get_current_ops, use_ops
        from thinc_endian_safe.hooks import installer
        thinc_endian_safe.install()
        thinc_endian_safe.adopt(Linear(2, 2))
        with use_ops("endian_safe"):
            pass
        assert get_current_ops().name == "numpy"
        assert {status.state for status in installer.status()} == {"off"}
    """
    run_code(code, THINC_ENDIAN_SAFE="off")


def test_the_entry_point_selects_when_the_pth_file_is_not_read():
    code = """
        import sys
        assert "thinc_endian_safe" not in sys.modules
        from thinc.api import get_current_ops
        assert get_current_ops().name == "endian_safe"
        sys.modules["spacy"] = None
        from thinc_endian_safe.cli import main
        sys.argv[1:] = ["check"]
        main()
    """.replace("\n        ", "\n")
    installed = str(distribution("thinc-endian-safe").locate_file(""))
    paths = [path for path in sys.path if path.endswith("-packages")]
    output = run("-S", "-c", code, PYTHONPATH=":".join([installed, *paths]), **SELECTED).stdout
    assert "did not read thinc_endian_safe.pth" in output
    assert "only the Thinc checks ran" in output
