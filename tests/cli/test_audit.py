"""What an auditor asks of a report: its scope, the files, and that no customer is in it."""

import hashlib
import json
import shutil
from collections import Counter

import pytest
import spacy

from support.command import endian_safe
from support.helpers import BIG_ENDIAN
from support.saved_pipelines import add, copy_with_changed_weight, write_texts
from thinc_endian_safe.check import host

pytestmark = pytest.mark.slow_on_s390x


@pytest.fixture
def record(tmp_path):
    def record(pipeline, *options, text="Omar lost the policy .\nChen opened the account .\n"):
        (tmp_path / "texts.txt").write_text(text)
        endian_safe("record", pipeline, tmp_path / "texts.txt", "-o", tmp_path / "record", *options)
        return tmp_path / "record"

    return record


def test_the_page_is_in_the_order_that_an_auditor_reads(pipeline, record, tmp_path):
    page = tmp_path / "page.html"
    report = endian_safe("verify", pipeline, record(pipeline), "--report", page, "--json")
    text, here = page.read_text("utf8"), report["verified"]
    marks = ["Passed: the answers are the same.", here["digest"], here["date"][:10], "C library"]
    marks += ["2 documents and\n10 tokens", "What was not compared", "<details>"]
    places = [text.index(mark) for mark in marks]
    assert places == sorted(places)
    assert ("host is emulated" in text) == bool(here["host"]["emulated"])


def test_the_digest_is_of_the_record_that_was_verified(pipeline, record, tmp_path):
    recorded, code = record(pipeline), tmp_path / "replace.py"
    digest = hashlib.sha256(recorded.read_bytes()).hexdigest()
    code.write_text(f"import os; os.replace(__file__, {str(recorded)!r})")
    report = endian_safe("verify", pipeline, recorded, "--code", code, "--json")
    assert not code.exists() and report["record"]["sha256"] == digest


def test_a_changed_label_is_not_crowded_out_by_changed_numbers(pipeline, record, tmp_path):
    recorded = record(pipeline, text="Omar lost the policy .\n" * 40 + "Chen paid .\n")
    nlp = spacy.load(
        copy_with_changed_weight(pipeline, tmp_path / "c", "tok2vec", "layernorm", "b", add(1e-5))
    )
    nlp.add_pipe("attribute_ruler").add([[{"ORTH": "Chen"}]], {"LEMMA": "changed"})
    nlp.to_disk(tmp_path / "changed")
    verify = ("verify", tmp_path / "changed", recorded, "--exact")
    shown = endian_safe(*verify, "--json", expect=1)["differences"]
    assert [each["document"] for each in shown] == [*range(1, 20), 41]
    assert "Document 41," in endian_safe(*verify, expect=1)


def test_changed_files_fail_only_when_asked(pipeline, record, tmp_path):
    changed = shutil.copytree(pipeline, tmp_path / "changed")
    (changed / "README").write_text("A note.")
    recorded = record(pipeline)
    endian_safe("verify", pipeline, recorded, "--same-files")
    beside = endian_safe("verify", changed, recorded, "--json")
    assert beside["changed_files"] == {"README": "added"}
    assert beside["recorded"]["digest"] != beside["verified"]["digest"]
    said = endian_safe("verify", changed, recorded, "--same-files", expect=1)
    assert "DIFFERENT: the pipeline's files have changed" in said


def test_coverage_is_what_spacy_finds_and_names_what_is_idle(pipeline, record, tmp_path):
    nlp = spacy.load(pipeline)
    nlp.add_pipe("attribute_ruler").add([[{"ORTH": "absent"}]], {"LEMMA": "x"})
    patterns = {"POLICY": "policy", "YACHT": "yacht"}
    nlp.add_pipe("span_ruler").add_patterns(
        [{"label": k, "pattern": v} for k, v in patterns.items()]
    )
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "IBAN", "pattern": "DE89", "id": "de"}])
    nlp.to_disk(tmp_path / "rules")
    recorded = record(tmp_path / "rules")
    docs = list(nlp.pipe((tmp_path / "texts.txt").read_text().splitlines()))
    coverage = endian_safe("verify", tmp_path / "rules", recorded, "--json")["coverage"]
    assert coverage["tokens"] == sum(map(len, docs))
    assert +Counter(coverage["entities"]) == Counter(e.label_ for doc in docs for e in doc.ents)
    assert coverage["entities"]["IBAN"] == 0 and coverage["spans"] == {"POLICY": 1, "YACHT": 0}
    assert coverage["unused_components"] == ["attribute_ruler", "entity_ruler"]
    assert {each["component"]: each["names"] for each in coverage["unused_rules"]} == {
        "attribute_ruler": ["1"],
        "span_ruler": ["YACHT"],
        "entity_ruler": ["IBAN de"],
    }


def test_a_getter_is_compared_once_it_is_named(custom, record, monkeypatch):
    unnamed = endian_safe("verify", *custom, record(*custom), "--json")["not_compared"]
    assert any("Doc.risk" in sentence and "Token.size" in sentence for sentence in unnamed)
    recorded = record(*custom, "--extension", "doc._.risk", "--extension", "size")
    endian_safe("verify", *custom, recorded, "--exact")
    monkeypatch.setenv("RISK", "high")
    assert "extension Doc.risk" in endian_safe("verify", *custom, recorded, expect=1)
    arguments = (*custom, recorded.with_name("texts.txt"), "-o", recorded, "--extension", "rsk")
    assert "Doc.risk" in endian_safe("record", *arguments, expect=2)


@pytest.mark.parametrize("leak", ["values", "raise"])
def test_redaction_lets_nothing_out(custom, tmp_path, monkeypatch, capfd, leak):
    texts, record, page = (tmp_path / name for name in ("texts", "record", "page.html"))
    texts.mkdir()
    (texts / "Quigley.txt").write_text("Quigley lost the policy .")

    def all_that_is_shown(*options):
        verify = ("verify", *custom, record, "--report", page, *options)
        said = endian_safe(*verify, expect=1) + json.dumps(endian_safe(*verify, "--json", expect=1))
        if leak == "raise":
            said += endian_safe("record", *custom, texts, "-o", record, *options, expect=2)
        return said + page.read_text("utf8") + capfd.readouterr().err

    assert "Quigley" not in endian_safe("record", *custom, texts, "-o", record, "--redact")
    monkeypatch.setenv("LEAK", leak)
    assert "Quigley" in all_that_is_shown()
    redacted = all_that_is_shown("--redact")
    assert "Quigley" not in redacted and "policy ." not in redacted and "123.25" not in redacted


@pytest.mark.parametrize(
    "name, content", [("t.csv", "Quigley paid,1\nYes,2\n"), ("t.json", '[{"Quigley": 1}]')]
)
def test_redaction_covers_a_file_that_cannot_be_read(pipeline, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    arguments = ("record", pipeline, tmp_path / name, "-o", tmp_path / "record")
    assert "Quigley" in endian_safe(*arguments, expect=2)
    said = endian_safe(*arguments, "--redact", expect=2)
    assert "Quigley" not in said and name in said


@pytest.mark.skipif(BIG_ENDIAN, reason="slow under emulation")
def test_digests_keep_a_record_small(tmp_path, vocab):
    texts, record = write_texts(tmp_path / "texts.txt", vocab, 300), tmp_path / "record"
    arguments = ("record", "en_core_web_sm", texts, "-o", record, "--sample", 0, "--digests")
    tokens = endian_safe(*arguments, "--json")["tokens"]
    assert record.stat().st_size < 100 * tokens
    endian_safe("verify", "en_core_web_sm", record, "--exact")


@pytest.mark.parametrize(
    "machine, files, emulated",
    [
        ("s390x", {"/proc/cpuinfo": "vendor_id : GenuineIntel"}, True),
        ("s390x", {"/proc/sys/kernel/arch": "aarch64\n"}, True),
        ("s390x", {"/proc/sysinfo": "Manufacturer:         QEMU\n"}, True),
        ("s390x", {"/proc/cpuinfo": "bogomips per cpu: 13370.00\n"}, True),
        ("s390x", {"/proc/cpuinfo": "bogomips per cpu: 3241.00\n"}, None),
        ("s390x", {"/proc/sysinfo": "Manufacturer:         IBM\n"}, None),
        ("x86_64", {"/proc/cpuinfo": "vendor_id : AuthenticAMD"}, None),
    ],
)
def test_emulation_is_told_only_by_its_signs(machine, files, emulated):
    assert host.is_emulated(machine, lambda path: files.get(path, "")) is emulated


def test_the_cpu_of_a_mainframe():
    line = "processor 0: version = FF,  identification = 0133E8,  machine = 3931\n"
    assert host.cpu(line) == "IBM Z, machine type 3931"
