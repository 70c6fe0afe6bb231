"""What custom components put on a Doc is part of the answer."""

import dataclasses
import datetime
import re

import numpy
import pytest
import spacy
from spacy.tokens import Doc

from support.command import endian_safe
from thinc_endian_safe.audit.comparing.compare import compare_labels, compare_numbers
from thinc_endian_safe.audit.model.differences import Level
from thinc_endian_safe.audit.record.annotations import describe

pytestmark = pytest.mark.slow_on_s390x

CODE = """
import os, spacy

@spacy.Language.component("stores_a_value")
def stores_a_value(doc):
    doc.user_data["value"] = {"score": float(os.environ["SCORE"]), "handle": object()}
    return doc
"""


@dataclasses.dataclass
class Finding:
    score: float


def levels(vocab, value_of, recorded, found, format=3):
    frames = []
    for number in (recorded, found):
        doc = Doc(vocab, ["Ada", "paid", "Ada"])
        doc.user_data["value"] = value_of(doc, number)
        frames.append(describe(doc, set(), format=format))
    gaps = *compare_labels(*frames), *compare_numbers(*frames, 1e-4)
    found = [(each.gap.level, each._asdict()) for each in gaps]
    assert all(entry["field"].startswith("user data value") for _, entry in found)
    return [level for level, _ in found]


@pytest.mark.parametrize(
    "value_of",
    [
        lambda doc, n: {"a": numpy.float32(n)},
        lambda doc, n: [numpy.full(2, numpy.nan if n else 0.0)],
        lambda doc, n: {"fraud" if n else "ok", "paid"},
        lambda doc, n: doc[n : n + 1],
        lambda doc, n: {(1, 2): doc[n]},
        lambda doc, n: numpy.bool_(n),
        lambda doc, n: Finding(n / 10),
        lambda doc, n: datetime.date(2020, 1, 1 + n),
    ],
)
@pytest.mark.parametrize("format", [1, 2, 3])
def test_a_changed_value_is_a_difference(vocab, value_of, format):
    assert levels(vocab, value_of, 0, 0, format) == []
    assert levels(vocab, value_of, 0, 2, format) == [Level.DIFFERENT]


@pytest.mark.parametrize("format", [2, 3])
@pytest.mark.parametrize("was, now", [(2_500_000.0, 2_500_200.0), (1.8e9, 1.8e9 + 86_400)])
def test_the_tolerance_excuses_no_amount_and_no_time(vocab, was, now, format):
    for value_of in (lambda doc, n: n, lambda doc, n: numpy.array([n], "f")):
        assert levels(vocab, value_of, was, now, format) == [Level.DIFFERENT]


@pytest.mark.parametrize("format", [2, 3])
def test_a_value_that_only_its_repr_shows_is_listed(vocab, format):
    doc, listed = Doc(vocab, ["Ada"]), set()
    doc.user_data["value"] = [re.compile("a"), datetime.date(2020, 1, 1), object()]
    describe(doc, listed, format=format)
    assert listed == {"Pattern", "object"}


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "dok"])
def test_a_sparse_matrix_is_compared_by_its_entries(vocab, kind):
    sparse = pytest.importorskip("scipy.sparse")

    def value_of(doc, rows):
        return sparse.coo_matrix(rows).asformat(kind)

    assert levels(vocab, value_of, [[0, 1.0]], [[0, 1.0]]) == []
    assert levels(vocab, value_of, [[0, 1.0]], [[0, 1.00001]]) == [Level.WITHIN_TOLERANCE]
    for changed in [[0, 9.0]], [[1.0, 0]], [[0, 1.0, 0]]:
        assert levels(vocab, value_of, [[0, 1.0]], changed) == [Level.DIFFERENT]


def test_nested_floats_have_the_tolerance(vocab):
    assert levels(vocab, lambda doc, n: [Finding(n)], 0.5, 0.500001) == [Level.WITHIN_TOLERANCE]


def test_a_custom_component_is_verified_and_what_cannot_be_is_named(tmp_path, monkeypatch):
    code, texts, record, folder = (tmp_path / name for name in ("c.py", "texts", "record", "nlp"))
    code.write_text(CODE)
    texts.write_text("Ada paid")
    nlp = spacy.blank("xx")
    nlp.to_disk(folder)
    config = nlp.config
    config["nlp"]["pipeline"] = ["custom"]
    config["components"]["custom"] = {"factory": "stores_a_value"}
    config.to_disk(folder / "config.cfg")

    monkeypatch.setenv("SCORE", "0.5")
    endian_safe("record", folder, texts, "-o", record, "--code", code)
    report = endian_safe("verify", folder, record, "--code", code, "--json")
    assert report["verdict"] == "bit-identical"
    assert "type object was not compared" in report["notes"][-1]
    monkeypatch.setenv("SCORE", "0.6")
    assert "was 0.5, is 0.6" in endian_safe("verify", folder, record, "--code", code, expect=1)


def tree(doc, number):
    root = {"children": [], "label": number}
    root["children"] += [{"parent": root, "siblings": root["children"]} for _ in range(50)]
    return root


def shared(doc, number):
    value = [number]
    for _ in range(200):
        value = [value, value]
    return value


@pytest.mark.parametrize("value_of", [tree, shared])
def test_linked_data_is_as_long_as_it_is_large_and_compared_whole(vocab, value_of):
    doc = Doc(vocab, ["Ada"], user_data={"value": value_of(None, 0)})
    assert len(describe(doc, set())["labels"]["user data value"]) < 10_000
    assert levels(vocab, value_of, 0, 0) == []
    assert levels(vocab, value_of, 0, 2) == [Level.DIFFERENT]
