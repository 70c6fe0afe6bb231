"""What an auditor asks of a report: its scope, the files, and that no customer is in it."""

import compileall
import hashlib
import json
import platform
import shutil
import sys
from collections import Counter
from importlib import metadata

import pytest
import spacy

from support import components
from support.command import endian_safe
from support.helpers import BIG_ENDIAN, run
from support.saved_pipelines import add, copy_with_changed_weight, copy_with_components, write_texts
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
    marks = ["the answers are the same.", "Caveats", here["digest"], here["date"][:10], "C library"]
    marks += ["2 documents and\n10 tokens", "What was not compared", "<h2>Layers:"]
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


def test_a_changed_parameter_fails_same_files_though_no_file_has_changed(
    pipeline, record, monkeypatch
):
    recorded, load = record(pipeline), spacy.load

    def load_and_change(name):
        nlp = load(name)
        softmax = nlp.get_pipe("tagger").model.get_ref("softmax")
        softmax.set_param("b", softmax.get_param("b") + 1e-6)
        return nlp

    monkeypatch.setattr(spacy, "load", load_and_change)
    beside = endian_safe("verify", pipeline, recorded, "--json")
    assert beside["changed_parameters"] and not beside["changed_files"]
    assert any("parameter" in caveat for caveat in beside["caveats"])
    said = endian_safe("verify", pipeline, recorded, "--same-files", expect=1)
    assert "DIFFERENT: the pipeline's parameters have changed" in said


def test_changed_code_fails_same_files(pipeline, record, tmp_path, monkeypatch):
    package, option = tmp_path / "xx_packaged", tmp_path / "limits.py"
    shutil.copytree(pipeline, package / "xx_pipeline-0.0.0")
    shutil.copy(pipeline / "meta.json", package)
    (package / "__init__.py").write_text(
        "import spacy\nfrom . import rules\n"
        "def load(**more): return spacy.util.load_model_from_init_py(__file__, **more)"
    )
    (tmp_path / "xx_packaged-0.dist-info").mkdir()
    (tmp_path / "xx_packaged-0.dist-info/METADATA").write_text("Name: xx_packaged\nVersion: 0")
    for path in package / "rules.py", option:
        path.write_text(f"LIMIT = 10_000  # {path.name}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "xx_packaged", raising=False)
    verify = "verify", "xx_packaged", record("xx_packaged", "--code", option), "--same-files"
    assert "files and code are those" in endian_safe(*verify, "--code", option)
    # The same code passes under another name, and beside the package's folder of data.
    moved = "--code", shutil.copy(option, tmp_path / "new.py"), "--code", package / "rules.py"
    endian_safe("verify", package / "xx_pipeline-0.0.0", *verify[2:], *moved)

    image = shutil.copytree(package, tmp_path / "image/xx_packaged")
    compileall.compile_dir(image, legacy=True, quiet=1)
    for source in image.glob("*.py"):
        source.unlink()
    command = "-m", "thinc_endian_safe", *verify, "--code", option
    said = run(*command, PYTHONPATH=f"{image.parent}:{tmp_path}", THINC_ENDIAN_SAFE="on").stdout
    assert "only as byte code, and was not compared: ../__init__.py, ../rules.py." in said

    for path in package / "rules.py", option:
        path.write_text("LIMIT = 10")
    report = endian_safe(*verify, "--code", option, "--json", expect=1)
    assert report["changed_files"] == {"--code limits.py": "changed", "../rules.py": "changed"}
    assert report["recorded"]["code_digest"] != report["verified"]["code_digest"]


def test_the_caveats_are_in_the_banner_and_in_the_last_lines(pipeline, record, tmp_path):
    page, recorded = tmp_path / "page.html", record(pipeline)
    said = endian_safe("verify", pipeline, recorded, "--report", page, "--ignore", "absent")
    banner = page.read_text("utf8").partition("</section>")[0]
    last_lines = said[said.index("\nLabels ") :]
    for caveat in ("is the recording host", "never came up", "Nothing was ignored for absent"):
        assert caveat in banner and caveat in last_lines
    assert "Passed with" in banner and "bits of the recording host's run" in last_lines
    assert "were held against those that it gave on the recording host" in " ".join(said.split())


def test_a_gate_cannot_pass_on_another_machine(pipeline, record):
    verify = "verify", pipeline, record(pipeline), "--expect-machine"
    assert "as expected" in endian_safe(*verify, platform.machine())
    report = endian_safe(*verify, "ppc64", "--json", expect=1)
    assert (report["verdict"], report["bits"]["verdict"]) == ("different", "bit-identical")
    assert "DIFFERENT: this host is not ppc64" in endian_safe(*verify, "ppc64", expect=1)


def test_each_hosts_hooks_settings_and_packages_are_shown_differences_first(
    pipeline, record, tmp_path, activate, monkeypatch
):
    recorded, page = record(pipeline), tmp_path / "page.html"
    (tmp_path / "typer-0.dist-info").mkdir()
    (tmp_path / "typer-0.dist-info/METADATA").write_text("Name: Typer\nVersion: 0.0.1")
    installed = metadata.version("typer")
    monkeypatch.syspath_prepend(tmp_path)
    activate(skip="ranking")
    report = endian_safe("verify", pipeline, recorded, "--report", page, "--json")
    facts = [
        (host["hooks"]["ranking"], host["settings"]["skip"], host["packages"]["typer"])
        for host in (report["recorded"]["host"], report["verified"]["host"])
    ]
    assert facts == [("on", [], installed), ("skipped", ["ranking"], "0.0.1")]
    assert "The verifying host ran without these hooks: ranking." in report["caveats"]
    differing, _, alike = page.read_text("utf8").partition("Their other settings")
    for name in "skip", "ranking", "typer":
        assert f"<td>{name}</td>" in differing and f"<td>{name}</td>" not in alike
    assert "<td>srsly</td>" in alike and "<td>srsly</td>" not in differing
    assert f"typer  {installed}  0.0.1" in endian_safe("verify", pipeline, recorded)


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


def test_spans_that_a_merge_has_left_outside_the_doc_are_listed(record, tmp_path):
    nlp = spacy.blank("xx")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "A", "pattern": "Omar lost the"}])
    nlp.add_pipe("span_ruler").add_patterns([{"label": "B", "pattern": "policy"}])
    nlp.add_pipe("merge_entities")
    nlp.to_disk(tmp_path / "merging")
    report = endian_safe("verify", tmp_path / "merging", record(tmp_path / "merging"), "--json")
    assert report["uncompared_types"] == ["StaleSpan"]


def test_a_getter_is_compared_once_it_is_named(custom, record, monkeypatch):
    unnamed = endian_safe("verify", *custom, record(*custom), "--json")["not_compared"]
    assert "getters Doc.risk, Token.size were not" in endian_safe(
        "verify", *custom, record(*custom)
    )
    assert any("Doc.risk" in sentence and "Token.size" in sentence for sentence in unnamed)
    assert any("defaults" in sentence and "Doc.limit" in sentence for sentence in unnamed)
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
    assert "up to 123" not in redacted


def test_redaction_hides_a_watch_lists_ids_and_keeps_every_key(record, tmp_path):
    nlp, page = spacy.blank("xx"), tmp_path / "page.html"
    patterns = [{"label": "WATCHED", "pattern": "Acme", "id": "Quigley"}]
    for name in "entity_ruler", "span_ruler":
        nlp.add_pipe(name).add_patterns([*patterns, {"label": "YACHT", "pattern": "yacht"}])
    nlp.to_disk(tmp_path / "watch")
    recording = (
        "record",
        tmp_path / "watch",
        tmp_path / "texts.txt",
        "-o",
        record(tmp_path / "watch"),
    )
    for command in recording, ("verify", tmp_path / "watch", recording[-1], "--report", page):
        plain, redacted = (endian_safe(*command, *more, "--json") for more in ([], ["--redact"]))
        assert "Quigley" in json.dumps(plain) and "Quigley" not in json.dumps(redacted)
        assert redacted["coverage"]["unused_rules"][0]["names"] == ["YACHT"]
        assert list(redacted) == list(plain) and "[redacted]" not in redacted.values()
    assert "Quigley" not in page.read_text("utf8")


def test_redaction_leaves_a_component_the_stream_that_it_kept(pipeline, record, tmp_path):
    journalled = copy_with_components(pipeline, tmp_path / "journalled", "journal")
    code = "--code", components.__file__
    said = endian_safe("verify", journalled, record(journalled, *code), *code, "--redact")
    assert "BIT-IDENTICAL" in said and "Omar" not in said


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
