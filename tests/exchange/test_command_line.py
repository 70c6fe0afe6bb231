import json
import os
import shlex

import pytest
import spacy
import srsly
from spacy.tokens import DocBin, Span

from support import components, hosts
from support.artifacts import ARTIFACTS, PICKLERS
from support.cluster import cluster
from support.corpus import annotated_docs
from support.manual import DOCS, assert_shown, examples
from support.saved_pipelines import add, copy_with_changed_weight, copy_with_components, write_texts
from thinc_endian_safe.check import cases
from thinc_endian_safe.cli.audit import _show_verification


def endian_safe(host, *arguments, **options):
    return json.loads(host("-m", "thinc_endian_safe", *arguments, "--json", **options).stdout)


def record_on_x86(nlp, folder):
    nlp.to_disk(folder / "pipeline")
    texts = write_texts(folder / "texts.txt", nlp.vocab, 12)
    arguments = ("record", folder / "pipeline", texts, "-o", folder / "record")
    assert endian_safe(hosts.sleeping_x86, *arguments)["host"]["backend"] == "numpy"
    return folder / "pipeline", folder / "record"


def test_the_manuals_lines_pass_from_any_x86_and_a_changed_weight_is_traced(
    tmp_path, vocab, capsys
):
    example = examples(DOCS / "how-to/audit.md")[0]
    record, verify = (shlex.split(line)[1:] for line in example.code.splitlines())
    write_texts(tmp_path / "texts.txt", vocab, 8)
    recorded = endian_safe(hosts.other_x86, *record, cwd=tmp_path)
    assert (recorded["runs"], recorded["host"]["backend"]) == (2, "numpy")
    installed, change = spacy.load(record[1]).path, ("tok2vec", "maxout", "W", add(9))
    changed = copy_with_changed_weight(installed, tmp_path / "changed", *change)
    same, different = hosts.side_by_side(
        lambda: endian_safe(hosts.s390x, *verify, cwd=tmp_path),
        lambda: endian_safe(hosts.s390x, "verify", changed, *verify[2:4], cwd=tmp_path, expect=1),
    )
    assert same["bits"] == {"verdict": "bit-identical", "compared_with": "reference"}
    assert same["labels"]["same"] and same["verified"]["host"]["byte_order"] == "big"
    _show_verification(same)
    assert_shown(example.shown, capsys.readouterr().out)
    source, other = (same[side]["host"]["source_digest"] for side in ("recorded", "verified"))
    assert source == other and source in (tmp_path / "report.html").read_text("utf8")
    assert "The verifying host is emulated" in (tmp_path / "report.html").read_text("utf8")
    assert different["first_divergence"]["layer"] == "maxout"
    assert different["changed_parameters"] == [different["first_divergence"]["path"] + ".W"]


def test_stock_x86s_predictions_verify_until_one_entity_is_changed(tmp_path, vocab, capsys):
    example = examples(DOCS / "how-to/audit.md")[1]
    apply, verify = (shlex.split(line)[1:] for line in example.code.splitlines())
    srsly.write_jsonl(
        tmp_path / "texts.jsonl", ({"text": d.text} for d in annotated_docs(vocab, 8))
    )
    hosts.stock_x86(*apply, cwd=tmp_path)
    docs = list(DocBin().from_disk(tmp_path / verify[2]).get_docs(vocab))
    number, doc = next(each for each in enumerate(docs, 1) if each[1].ents)
    doc.ents = [Span(doc, doc.ents[0].start, doc.ents[0].end, "CHANGED"), *doc.ents[1:]]
    DocBin(docs=docs).to_disk(tmp_path / "changed.spacy")
    same, different = hosts.side_by_side(
        lambda: endian_safe(hosts.s390x, *verify, cwd=tmp_path),
        lambda: endian_safe(hosts.s390x, *verify[:2], "changed.spacy", cwd=tmp_path, expect=1),
    )
    _show_verification(same)
    assert_shown(example.shown, capsys.readouterr().out)
    (found,) = different["differences"]
    assert (found["document"], found["differences"][0]["field"]) == (number, "ent_type")


def test_a_host_that_is_the_reference_records_one_run(tmp_path, vocab):
    arguments = (write_texts(tmp_path / "texts.txt", vocab, 8), "-o", tmp_path / "record")
    recorded = endian_safe(hosts.sleeping_x86, "record", "en_core_web_sm", *arguments)
    assert (recorded["runs"], recorded["host"]["reference_arithmetic"]) == (1, True)


@pytest.mark.slow_on_s390x
def test_a_big_endian_cluster_verifies_an_x86_record_and_survives_a_death(tmp_path, vocab):
    cases.tiny_pipeline().to_disk(tmp_path / "tiny")
    pipeline = copy_with_components(tmp_path / "tiny", tmp_path / "custom", "dies")
    texts, record = write_texts(tmp_path / "texts.txt", vocab, 12), tmp_path / "record"
    texts.write_text(f"{texts.read_text('utf8')}{components.FATAL}\n", "utf8")
    code, deaths = ("--code", components.__file__), tmp_path / "deaths"
    endian_safe(hosts.other_x86, "record", pipeline, texts, "-o", record, *code)
    deaths.mkdir()
    workers, python = [{"DEATHS": str(deaths)}] * 2, os.environ["S390X_PYTHON"]
    with cluster(tmp_path / "dask", *workers, python=python) as (address, processes):
        for ends in ([0, 0], [-9, 0]):
            arguments = ("verify", pipeline, record, "--exact", *code, "--scheduler", address)
            report = endian_safe(hosts.s390x, *arguments)
            assert (report["verdict"], report["documents"]) == ("bit-identical", 13)
            assert [w["host"]["machine"] for w in report["verified"]["workers"]] == ["s390x"] * 2
            assert sorted(process.poll() or 0 for process in processes) == ends
            (deaths / "one").touch()


def test_with_the_package_off_a_bigram_classifier_fails_at_extract_ngrams(tmp_path):
    nlp = cases.tiny_pipeline()
    for name in nlp.pipe_names[:-1]:
        nlp.remove_pipe(name)
    report = endian_safe(hosts.stock_s390x, "verify", *record_on_x86(nlp, tmp_path), expect=1)
    first = report["first_divergence"]
    assert (first["layer"], first["dtype"]) == ("extract_ngrams", "uint64")


@pytest.mark.parametrize("host", ["sleeping_x86", "s390x"])
def test_converted_files_from_stock_s390x_open_on_stock_x86(saved, tmp_path, host):
    root, expected = saved
    arguments = ("convert", root / "stock_s390x", tmp_path / "new")
    files = endian_safe(getattr(hosts, host), *arguments, expect=1)["files"]
    pickles = {name for name in ARTIFACTS if name.split(".")[-1] in PICKLERS}
    assert {file["path"] for file in files if file["reason"]} == pickles
    found = json.loads(hosts.stock_x86("-m", "support.artifacts", "open", tmp_path / "new").stdout)
    assert {name for name in ARTIFACTS if found[name] != expected[name]} == pickles
