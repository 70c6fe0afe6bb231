"""No secret that a Doc or a component holds gets into redacted output."""

import re

import pytest
import spacy
from spacy.tokens import DocBin

from support import planting
from support.helpers import SELECTED, run

pytestmark = pytest.mark.slow_on_s390x
CODE = "--code", planting.__file__
SEED = "31"
WORD, AMOUNT, SHARE = planting.secrets(SEED)
DIGITS = str(AMOUNT)[:5]
# As it is, and as it would be rounded to three digits.
SECRET = re.compile(f"{WORD}|{DIGITS}|{re.escape(f'{AMOUNT:.3g}')}|{re.escape(f'{SHARE:.3g}')}")


def shown_by(*arguments, expect, **settings):
    done = run("-m", "thinc_endian_safe", *arguments, *CODE, expect=expect, **SELECTED, **settings)
    # Digests have any digits.
    return re.sub("[0-9a-f]{64}", "", done.stdout + done.stderr)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, nlp = tmp_path_factory.mktemp("planted"), spacy.blank("xx")
    nlp.add_pipe("plants")
    nlp.to_disk(folder / "pipeline")
    return folder


def texts_in(folder, places):
    (texts := folder / places[0]).mkdir(exist_ok=True)
    for place in places:
        (texts / f"{WORD} {place}.txt").write_text(f"{place} {WORD}")
    return texts


def test_each_place_gives_its_secret_away_without_redaction_and_none_with_it(folder):
    places = [place for place in planting.PLACES if place != "in_an_error"]
    pipeline, record, page = folder / "pipeline", folder / "record", folder / "page.html"
    recording = "record", pipeline, texts_in(folder, places), "-o", record, "--sample", 20
    verifying = "verify", pipeline, record, "--report", page

    # The secret is in what is found, and then in what was recorded.
    shown_by(*recording, expect=0)
    plain = shown_by(*verifying, "--json", expect=1, PLANT=SEED)
    assert plain.count('"relabelled"') == len(places) and len(set(SECRET.findall(plain))) == 4
    redacted = shown_by(*verifying, "--redact", "--json", expect=1, PLANT=SEED) + page.read_text()
    redacted += shown_by(*recording, "--redact", "--json", expect=0, PLANT=SEED)
    redacted += shown_by(*verifying, "--redact", "--workers", 2, expect=1) + page.read_text()
    assert "tensor" in redacted and not SECRET.findall(re.sub("[0-9a-f]{64}", "", redacted))


def test_an_error_and_a_file_of_predictions_give_none_away(folder, monkeypatch):
    pipeline, texts = folder / "pipeline", texts_in(folder, ["in_an_error"])
    said = shown_by("record", pipeline, texts, "-o", folder / "r", "--redact", expect=2, PLANT=SEED)
    assert "the pipeline failed" in said

    monkeypatch.setenv("PLANT", SEED)
    monkeypatch.setattr(planting, "_tell", len)
    docs = spacy.load(pipeline).pipe([f"on_tokens {WORD}", "in_spans", "in_cats", "in_the_words"])
    DocBin(docs=docs).to_disk(texts / f"{WORD}.spacy")
    monkeypatch.delenv("PLANT")
    assert WORD in shown_by("verify", pipeline, texts, expect=1)
    said += shown_by("verify", pipeline, texts, "--redact", "--json", expect=1)
    assert not SECRET.findall(said)
