"""What happens when upstream changes under us."""

import json
import pickle
import warnings
from importlib import metadata

import pytest
from thinc.api import Linear
from thinc.backends import ParamServer

import thinc_endian_safe
from support.changed_upstream import edit
from support.command import endian_safe
from support.helpers import BIG_ENDIAN, SELECTED, run
from thinc_endian_safe import ByteOrderError
from thinc_endian_safe.backend import replaced
from thinc_endian_safe.hooks import refusal
from thinc_endian_safe.hooks.registry import HOOKS
from thinc_endian_safe.patching import fingerprints, guards, sources


def check(folder, expect):
    arguments = "-W", "always::RuntimeWarning", "-m", "thinc_endian_safe", "check", "--json"
    done = run(*arguments, expect=expect, PYTHONPATH=folder, **SELECTED)
    report = json.loads(done.stdout)
    states = {hook["name"]: hook["state"] for hook in report["hooks"]}
    unusual = {name: state for name, state in states.items() if state not in ("on", "not needed")}
    return report, unusual, [line for line in done.stderr.splitlines() if "RuntimeWarning" in line]


@pytest.mark.slow_on_s390x
def test_changed_logic_is_named_once_and_fails_check(tmp_path):
    edit(tmp_path, "thinc/layers/layernorm.py", "1e-08", "1e-05")
    edit(tmp_path, "thinc/backends/ops.py", "a5 = 1.06", "a5 = 1.07")
    edit(tmp_path, "spacy/tokens/_serialize.py", 'lengths, dtype="int32"', 'lengths, dtype="i8"')
    edit(tmp_path, "spacy/ml/parser_model.pyx", "A.scores[i] < min_", "A.scores[i] > min_")
    report, unusual, warned = check(tmp_path, expect=1)

    loud = ["_get_moments in thinc/layers/layernorm.py", "Ops.erf in thinc/backends/ops.py"]
    loud.append("DocBin.to_bytes in spacy/tokens/_serialize.py")
    quiet = "predict_states in spacy/ml/parser_model.pyx"
    assert sorted(report["upstream_changes"]) == sorted([*loud, quiet])
    assert [sum(name in line for line in warned) for name in loud] == [1, 1, 1] and len(warned) == 3
    aside = dict.fromkeys(["parser_loop", "fused_layers"], "stepped aside")
    assert unusual == {"layer_norm": "changed", "docbin": "changed", **aside}
    wrong = [case["name"] for case in report["checks"] if not case["ok"]]
    assert wrong == ["docbin_written", "docbin_read"]


@pytest.mark.skipif(BIG_ENDIAN, reason="a second `check` process is slow under emulation")
def test_a_release_that_changes_nothing_we_replace_is_quiet(tmp_path):
    import spacy

    edit(tmp_path, "spacy/about.py", spacy.__version__, "3.8.99")
    edit(tmp_path, "spacy/tokens/_serialize.py", "return len(self.tokens)", "return len(self.cats)")
    edit(
        tmp_path, "spacy/tokens/_serialize.py", "(self) -> bytes:", "(\n        self,\n    ):  # x"
    )
    edit(tmp_path, "spacy/ml/parser_model.pyx", "    i = 0\n", "\n    # Lowest.\n    i=0\n")
    edit(tmp_path, "thinc/backends/cpu_kernels.hh")  # As in an image that was slimmed.
    report, unusual, warned = check(tmp_path, expect=0)
    assert (report["upstream_changes"], unusual, warned) == ([], {}, [])


@pytest.fixture
def upstream_files(monkeypatch):
    """Maps a path to the text that the guards find there, or to None for no file."""
    texts, installed = {}, sources.installed

    def read(path):
        if path in texts and texts[path] is None:
            raise FileNotFoundError(path)
        return texts.get(path) or installed(path)

    monkeypatch.setattr(sources, "installed", read)
    monkeypatch.setattr(guards, "_changed_in", guards._changed_in.__wrapped__)
    monkeypatch.setattr(guards, "_warned_of", set())
    yield texts
    thinc_endian_safe.uninstall()


@pytest.mark.slow_on_s390x
@pytest.mark.filterwarnings("ignore:.*written for another version")
@pytest.mark.parametrize(
    "name, path, old, new",
    [
        ("_get_moments", "thinc/layers/layernorm.py", "1e-08", "1e-05"),
        ("Ops.erf", "thinc/backends/ops.py", "a5 = 1.06", "a5 = 1.07"),
    ],
)
def test_a_change_upstream_fails_check_though_every_answer_is_right(
    upstream_files, activate, name, path, old, new
):
    upstream_files[path] = sources.installed(path).replace(old, new)
    activate()
    report = endian_safe("check", "--json", expect=1)
    assert report["upstream_changes"] == [f"{name} in {path}"]
    assert all(case["ok"] for case in report["checks"])
    assert "failed" not in {hook["state"] for hook in report["hooks"]}


def test_without_sources_only_a_release_that_we_have_read_is_trusted(upstream_files, monkeypatch):
    path = "thinc/layers/layernorm.py"
    upstream_files[path] = None
    for version, is_trusted in [("8.3.4", True), ("8.3.4+rhel", True), ("8.3.99", False)]:
        monkeypatch.setattr(metadata, "version", lambda package, version=version: version)
        changes = guards.changed({path: "_get_moments"})
        assert changes == ([] if is_trusted else [f"_get_moments in {path}"])


def test_the_table_holds_exactly_what_is_guarded():
    logics = [replaced.LOGIC, *(part.relies_on for hook in HOOKS for part in hook.parts)]
    guarded = {(path, name) for each in logics for path in each for name in each[path].split()}
    table = json.loads(guards.TABLE.read_bytes())["fingerprints"]
    assert guarded == {(path, name) for path in table for name in table[path]}


def test_a_released_file_is_known_whole_and_by_each_definition():
    table = json.loads(guards.TABLE.read_bytes())
    for path, known in table["fingerprints"].items():
        if path.startswith(("thinc/", "spacy/")):
            source = sources.installed(path)
            assert all(fingerprints.of(source, path, name) in known[name] for name in known), path
            assert fingerprints.of_file(source, known) in table["files"][path]
            # A digest from before a name was guarded must not vouch for that name.
            assert fingerprints.of_file(source, [*known, "new"]) not in table["files"][path]


SOURCE = '''
class Layer:
    def other(self):
        return 1

    def scale(self, x: float) -> float:
        """Scales."""
        if x:
            x = min(x, 2)
        return x + 1

def scale(x):
    return x
'''


@pytest.mark.parametrize("path", ["a.py", "a.pyx"])
@pytest.mark.parametrize(
    "old, new, matters",
    [
        ("x + 1", "x - 1", True),
        ("x, 2", "x, 3", True),
        ("        return x + 1", "            return x + 1", True),
        ("x + 1\n", "x + 1\n# A comment does not end it.\n        x = 0\n", True),
        ("def scale(self", "def rescale(self", True),
        ("Scales.", "Scales it.", False),
        ("min(x, 2)", "min(\n    x,  # Low.\n 2,\n)".replace("\n", "\n        "), False),
        ("return 1", "return 2", False),
        ("    return x\n", "    return -x\n", False),
    ],
)
def test_a_fingerprint_follows_logic_and_not_layout(path, old, new, matters):
    before, after = (
        fingerprints.of(text, path, "Layer.scale") for text in (SOURCE, SOURCE.replace(old, new))
    )
    assert old in SOURCE and (before != after) == matters


@pytest.mark.parametrize("is_big_endian", {BIG_ENDIAN, True})
def test_a_big_endian_host_builds_no_model_without_a_byte_order_hook(
    activate, monkeypatch, is_big_endian
):
    if not BIG_ENDIAN:
        monkeypatch.setattr(refusal, "IS_NEEDED_HERE", is_big_endian)
    pickled = pickle.dumps(Linear(2, 2))
    thinc_endian_safe.uninstall()
    monkeypatch.delattr(ParamServer, "set_grad")
    with pytest.warns(RuntimeWarning, match="'weights' hook"):
        thinc_endian_safe.install()
    for build in (Linear, lambda: pickle.loads(pickled)):
        if is_big_endian:
            with pytest.raises(ByteOrderError, match="'weights'.*set_grad.*SKIP=weights"):
                build()
        else:
            assert build().name == "linear"

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        activate(skip="weights")
    assert Linear().name == "linear"
