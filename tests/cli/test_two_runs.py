"""A host whose own arithmetic is not the reference records both."""

import numpy
import pytest
import spacy
from thinc.api import NumpyOps, get_current_ops

from support.command import endian_safe
from support.helpers import BIG_ENDIAN, TESTS, run
from support.saved_pipelines import add, copy_with_changed_weight, copy_with_components, write_texts
from thinc_endian_safe.hooks import installer

pytestmark = pytest.mark.skipif(BIG_ENDIAN, reason="production is the reference here")


@pytest.fixture
def record_on_stock(pipeline, tmp_path, activate, monkeypatch):
    """Records where gemm is a little off. Then the backend is selected again, to verify."""

    def gemm(self, x, y, out=None, trans1=False, trans2=False):
        product = numpy.matmul(x.T if trans1 else x, y.T if trans2 else y, out=out)
        product += numpy.linspace(0, 1e-6, product.shape[1], dtype="f")
        return product

    def record(pipeline, *options, mode="auto"):
        texts = write_texts(tmp_path / "texts.txt", spacy.load(pipeline).vocab, 8)
        activate(mode)
        installer.uninstall()
        arguments = ("record", pipeline, texts, "-o", tmp_path / "record", "--sample", 2, *options)
        report = endian_safe(*arguments, "--json")
        assert get_current_ops().name == "numpy" and not installer.is_installed()
        activate()
        return tmp_path / "record", report

    monkeypatch.setattr(NumpyOps, "gemm", gemm)
    return record


@pytest.mark.parametrize("options", [(), ("--digests",)])
def test_labels_are_productions_and_bits_the_references(pipeline, record_on_stock, options):
    record, recorded = record_on_stock(pipeline, *options)
    assert (recorded["runs"], recorded["host"]["reference_arithmetic"]) == (2, False)
    report = endian_safe("verify", pipeline, record, "--exact", "--json")
    assert report["labels"] == {"same": True, "near_ties": 0}
    assert report["bits"] == {"verdict": "bit-identical", "compared_with": "reference"}


@pytest.mark.parametrize("options", [(), ("--digests",), ("--digests", "--sample", 0)])
def test_a_changed_weight_still_fails(pipeline, record_on_stock, tmp_path, options):
    record, _ = record_on_stock(pipeline, *options)
    changed = copy_with_changed_weight(
        pipeline, tmp_path / "changed", "tok2vec", "layernorm", "b", add(2e-6)
    )
    report = endian_safe("verify", changed, record, "--exact", "--json", expect=1)
    assert report["labels"]["same"] and report["bits"]["verdict"] == "different"
    assert report["changed_parameters"] == [report["first_divergence"]["path"] + ".b"]


def test_the_recording_host_passes_against_production(pipeline, record_on_stock, activate):
    record, _ = record_on_stock(pipeline)
    activate("auto")
    installer.uninstall()
    report = endian_safe("verify", pipeline, record, "--exact", "--json")
    assert report["bits"] == {"verdict": "bit-identical", "compared_with": "production"}
    assert not report["verified"]["host"]["reference_arithmetic"]


def test_off_records_one_run(pipeline, record_on_stock):
    record, recorded = record_on_stock(pipeline, mode="off")
    assert recorded["runs"] == 1
    assert endian_safe("verify", pipeline, record, "--json")["verdict"] == "within tolerance"
    assert "holds one run" in endian_safe("verify", pipeline, record, "--exact", expect=1)


def test_a_near_tie_fails_and_is_shown_as_such(pipeline, record_on_stock, tmp_path):
    for name in "Wb":  # Every tag then has the same score, but for rounding.
        pipeline = copy_with_changed_weight(
            pipeline, tmp_path / name, "tagger", "softmax", name, lambda values: values.fill(0)
        )
    record, recorded = record_on_stock(pipeline)
    assert "label 8 documents differently" in recorded["notes"][-1]
    page = tmp_path / "page.html"
    report = endian_safe(
        "verify", pipeline, record, "--exact", "--report", page, "--json", expect=1
    )
    assert report["labels"] == {"same": False, "near_ties": 8}
    assert report["bits"]["verdict"] == "bit-identical"
    assert "each at a near tie" in page.read_text("utf8")

    changed = copy_with_changed_weight(
        pipeline, tmp_path / "c", "tagger", "softmax", "b", add(9, 1)
    )
    report = endian_safe("verify", changed, record, "--json", expect=1)
    assert report["labels"] == {"same": False, "near_ties": 0}


def test_a_component_with_state_sees_each_text_once(pipeline, tmp_path, vocab):
    counting = copy_with_components(pipeline, tmp_path / "counting", "counts")
    texts, record = write_texts(tmp_path / "texts.txt", vocab, 4), tmp_path / "record"
    command, code = ("-m", "thinc_endian_safe"), ("--code", TESTS / "support/components.py")
    run(*command, "record", counting, texts, "-o", record, *code)
    done = run(*command, "verify", counting, record, "--exact", *code, THINC_ENDIAN_SAFE="on")
    assert "BIT-IDENTICAL" in done.stdout


def test_the_two_runs_share_no_vocabulary(pipeline, record_on_stock, tmp_path):
    nlp = spacy.load(pipeline)
    nlp.add_pipe("attribute_ruler").add([[{"IS_TITLE": True}]], {"SHAPE": "dddd", "LOWER": "it"})
    nlp.to_disk(tmp_path / "lexical")
    endian_safe("verify", tmp_path / "lexical", record_on_stock(tmp_path / "lexical")[0], "--exact")


def test_rounding_is_not_blamed_for_other_weights(pipeline, record_on_stock, tmp_path):
    record, _ = record_on_stock(pipeline, mode="off")
    changed = copy_with_changed_weight(pipeline, tmp_path / "c", "tagger", "softmax", "b", add(9))
    assert "Expect equality" not in endian_safe("verify", changed, record, expect=1)
