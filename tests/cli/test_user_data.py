"""What custom components put on a Doc is part of the answer."""

import pytest
import spacy

from support.command import endian_safe

CODE = """
import dataclasses, datetime, os, numpy, spacy

@dataclasses.dataclass
class Finding:
    score: float

@spacy.Language.component("stores_a_value")
def stores_a_value(doc):
    doc.user_data["value"] = eval(os.environ["VALUE"])
    return doc
"""


@pytest.fixture
def verify(tmp_path, monkeypatch):
    code, texts, record = (tmp_path / name for name in ("code.py", "texts.txt", "record"))
    code.write_text(CODE)
    texts.write_text("Ada paid Ada")
    config = spacy.blank("en").config
    config["nlp"]["pipeline"] = ["custom"]
    config["components"]["custom"] = {"factory": "stores_a_value"}
    spacy.blank("en").to_disk(tmp_path / "nlp")
    config.to_disk(tmp_path / "nlp/config.cfg")

    def verify(recorded, found, expect):
        options = ["--code", code, "--json"]
        monkeypatch.setenv("VALUE", recorded)
        endian_safe("record", tmp_path / "nlp", texts, "-o", record, *options)
        monkeypatch.setenv("VALUE", found)
        return endian_safe("verify", tmp_path / "nlp", record, *options, expect=expect)

    return verify


@pytest.mark.parametrize(
    "recorded, found",
    [
        ("{'a': numpy.float32(0)}", "{'a': numpy.float32(1)}"),
        ("[numpy.zeros(2)]", "[numpy.zeros(2) * numpy.nan]"),
        ("{'ok', 'paid'}", "{'fraud', 'paid'}"),
        ("doc[:1]", "doc[2:]"),
        ("{(1, 2): doc[0]}", "{(1, 2): doc[2]}"),
        ("numpy.bool_(0)", "numpy.bool_(1)"),
        ("Finding(0.5)", "Finding(0.6)"),
        ("datetime.date(2020, 1, 2)", "datetime.date(2020, 2, 1)"),
    ],
)
def test_a_changed_value_is_a_difference(verify, recorded, found):
    assert verify(recorded, recorded, 0)["verdict"] == "bit-identical"
    (difference,) = verify(recorded, found, 1)["differences"][0]["differences"]
    assert difference["field"].startswith("user data value")


def test_nested_floats_have_the_tolerance(verify):
    assert verify("[Finding(0.5)]", "[Finding(0.500001)]", 0)["verdict"] == "within tolerance"


def test_what_cannot_be_compared_is_named(verify):
    assert "type object was not compared" in verify("[object()]", "[object()]", 0)["notes"][-1]
