"""A field that varies on the recording host is named, and never blamed on rounding."""

import json

import pytest

from support import components
from support.command import endian_safe
from support.helpers import BIG_ENDIAN, run
from support.saved_pipelines import copy_with_components, write_texts

pytestmark = pytest.mark.slow_on_s390x
CODE = "--code", components.__file__
UNSTABLE = [
    {"component": "traces", "field": "extension Doc.trace_id", "cause": "run"},
    {"component": "first_form", "field": "lemma", "cause": "hash seed"},
    {"component": "traces", "field": "span attr took", "cause": "run"},
    {"component": "traces", "field": "user data took", "cause": "run"},
]


def by_field(found):
    return sorted(found, key=lambda each: each["field"])


@pytest.fixture
def record(pipeline, tmp_path, vocab):
    """Gives the arguments of `record` for a pipeline that ends in these components."""

    def record(*names):
        folder = copy_with_components(pipeline, tmp_path / "custom", *names)
        return folder, write_texts(tmp_path / "texts.txt", vocab, 7), "-o", tmp_path / "record"

    return record


@pytest.mark.skipif(BIG_ENDIAN, reason="production is the reference here")
def test_two_runs_that_part_for_other_reasons_than_rounding(record):
    def report(*arguments, **options):
        done = run("-m", "thinc_endian_safe", *arguments, *CODE, "--json", **options)
        return json.loads(done.stdout)

    folder, *_, path = arguments = record("counts", "traces", "first_form")
    recorded = report("record", *arguments)
    verified = endian_safe("verify", folder, path, *CODE, "--json", expect=1)
    for each in recorded, verified:
        assert by_field(each["unstable_fields"]) == UNSTABLE
        said = " ".join(each["notes"])
        assert "--ignore Doc.trace_id" in said and "PYTHONHASHSEED" in said
        assert "THINC_ENDIAN_SAFE=on" not in said
    assert verified["labels"] == {"same": False, "near_ties": 0}


def test_ignored_fields_are_listed_and_all_others_still_count(record, monkeypatch):
    folder, *_, path = arguments = record("traces")
    recorded = endian_safe("record", *arguments, *CODE, "--json")
    assert by_field(recorded["unstable_fields"]) == [UNSTABLE[0], *UNSTABLE[2:]]
    assert recorded["runs"] == 1 and "round" not in " ".join(recorded["notes"])

    verify = "verify", folder, path, *CODE, "--exact", "--json", "--ignore", "took"
    assert "Doc.trace_id from traces" in " ".join(endian_safe(*verify, expect=1)["caveats"])
    endian_safe(*verify, "--ignore", "Token.trace_id", expect=1)
    for name in "trace_id", "Doc.trace_id", "doc._.trace_id":
        report = endian_safe(*verify, "--ignore", name)
        assert report["ignored"] == {"took": 7, name: 7} and not report["unstable_fields"]
        assert f"The field {name} was ignored, in 7 documents." in report["caveats"]
        assert f"What --ignore left out: took, {name}." in report["not_compared"]

    monkeypatch.setenv("RISK", "high")
    report = endian_safe(*verify, "--ignore", "trace_id", expect=1)
    assert {each["field"] for each in report["differences"][0]["differences"]} == {"user data risk"}
    assert "PYTHONHASHSEED" in report["notes"][-1]


@pytest.mark.skipif(BIG_ENDIAN, reason="production is the reference here")
def test_a_counter_under_several_workers_is_told_to_use_one(record):
    arguments = "-m", "thinc_endian_safe", "record", *record("counts"), *CODE, "--workers", 2
    report = json.loads(run(*arguments, "--json").stdout)
    counter = {"component": "counts", "field": "user data number", "cause": "earlier texts"}
    assert report["unstable_fields"] == [counter] and "with one worker" in report["notes"][-1]
    assert "THINC_ENDIAN_SAFE=on" not in " ".join(report["notes"])


def test_a_field_whose_name_may_be_data_is_redacted(record):
    recorded = endian_safe("record", *record("traces"), *CODE, "--json", "--redact")
    fields = [each["field"] for each in by_field(recorded["unstable_fields"])]
    assert fields == ["extension Doc.trace_id", "span attr", "user data"]
