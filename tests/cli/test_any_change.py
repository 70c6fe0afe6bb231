"""Whichever one thing changes on a Doc, `verify` notices it or lists it."""

import pytest

from support import busy_docs
from support.command import endian_safe
from support.helpers import DATA

COUNT = 8 * len(busy_docs.THINGS)
CODE = "--code", busy_docs.__file__


@pytest.mark.slow_on_s390x
@pytest.mark.parametrize("is_opaque", [False, True], ids=["noticed", "listed"])
def test_each_of_many_seeded_changes(tmp_path, monkeypatch, is_opaque):
    count = len(busy_docs.VALUES) if is_opaque else COUNT
    pipeline, texts = busy_docs.write_pipeline_and_texts(tmp_path, count)
    if is_opaque:
        monkeypatch.setenv("OPAQUE", "1")
    recorded = endian_safe("record", pipeline, texts, "-o", tmp_path / "r", *CODE, "--json")
    assert recorded["unstable_fields"] == []
    verify = "verify", pipeline, tmp_path / "r", *CODE, "--json"
    assert endian_safe(*verify, "--exact")["uncompared_types"] == ["Opaque"] * is_opaque

    monkeypatch.setenv("CHANGE", "1")
    report = endian_safe(*verify, expect=int(not is_opaque))  # With the default tolerance.
    if is_opaque:
        assert "Values of type Opaque were not compared." in report["caveats"]
        assert any("Opaque" in sentence for sentence in report["not_compared"])
    else:
        assert report["different_documents"] == COUNT


def test_every_kind_of_value_is_described_as_in_the_frozen_record(tmp_path):
    pipeline, _ = busy_docs.write_pipeline_and_texts(tmp_path, 0)
    report = endian_safe("verify", pipeline, DATA / "format-3-values.record", "--exact", "--json")
    assert (report["record"]["format"], report["documents"]) == (3, len(busy_docs.THINGS))
