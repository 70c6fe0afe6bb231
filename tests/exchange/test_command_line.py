import json

import pytest

from support import hosts
from support.artifacts import ARTIFACTS, PICKLERS
from support.saved_pipelines import add, copy_with_changed_weight, write_texts
from thinc_endian_safe.tools.check import cases


def endian_safe(host, *arguments, **options):
    return json.loads(host("-m", "thinc_endian_safe", *arguments, "--json", **options).stdout)


def record_on_x86(nlp, folder):
    nlp.to_disk(folder / "pipeline")
    texts = write_texts(folder / "texts.txt", nlp.vocab, 12)
    arguments = ("record", folder / "pipeline", texts, "-o", folder / "record")
    assert endian_safe(hosts.sleeping_x86, *arguments)["host"]["backend"] == "numpy"
    return folder / "pipeline", folder / "record"


def test_a_record_from_x86_verifies_on_s390x_and_a_changed_weight_is_traced(tmp_path):
    nlp = cases.tiny_pipeline()
    nlp.remove_pipe("textcat_multilabel")
    pipeline, record = record_on_x86(nlp, tmp_path)
    changed = copy_with_changed_weight(pipeline, tmp_path / "c", "tok2vec", "maxout", "W", add(9))
    same, different = hosts.side_by_side(
        lambda: endian_safe(hosts.s390x, "verify", pipeline, record),
        lambda: endian_safe(hosts.s390x, "verify", changed, record, expect=1),
    )
    assert same["ok"] and same["verified"]["host"]["byte_order"] == "big"
    assert different["first_divergence"]["layer"] == "maxout"
    assert different["changed_parameters"] == [different["first_divergence"]["path"] + ".W"]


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
