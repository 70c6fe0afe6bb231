import json
import zlib

import pytest
import srsly

from support import hosts
from support.artifacts import ARTIFACTS, PICKLERS
from support.corpus import write_training_files


@pytest.mark.parametrize(
    "writer, reader",
    [
        ("stock_x86", "s390x"),
        ("stock_x86", "s390x_numpy1"),
        ("s390x", "stock_x86"),
        ("stock_s390x", "s390x"),
        ("stock_s390x", "x86"),
    ],
)
def test_everything_crosses(saved, writer, reader):
    root, expected = saved
    found = json.loads(
        getattr(hosts, reader)("-m", "support.artifacts", "open", root / writer).stdout
    )
    names = list(ARTIFACTS)
    if reader == "s390x_numpy1":  # NumPy 1.24 cannot open NumPy 2's pickles on any host.
        names = [name for name in names if name.split(".")[-1] not in PICKLERS]
    assert {name: found[name] for name in names if found[name] != expected[name]} == {}


def test_without_the_package_much_does_not_cross(saved):
    root, expected = saved
    found = json.loads(
        hosts.stock_x86("-m", "support.artifacts", "open", root / "stock_s390x").stdout
    )
    broken = {name for name in ARTIFACTS if found[name] != expected[name]}
    assert {"tokenised.bin", "corpus.spacy", "kb.disk", "table.bin", "network.pickle5"} <= broken


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_s390x_never_names_the_package(saved):
    for name, data in files(saved[0] / "s390x").items():
        content = zlib.decompress(data) if name == "corpus.spacy" else data
        assert b"endian" not in content.lower(), name


def comparable(name, data):
    if name == "table.bin":
        return srsly.msgpack_dumps(srsly.msgpack_loads(data) | {"bloom": None})
    if name.startswith(("doc.", "tokenised.")):  # A Doc lists its strings in a set's order.
        strings = srsly.msgpack_loads(data)["strings"]
        return data.replace(srsly.msgpack_dumps(strings), srsly.msgpack_dumps(sorted(strings)))
    return data


def test_s390x_writes_x86s_bytes(saved):
    ours, theirs = files(saved[0] / "s390x"), files(saved[0] / "stock_x86")
    assert ours.keys() == theirs.keys()
    names = [name for name in ours if name.split(".")[-1] not in PICKLERS]
    assert len(names) > 30
    assert [n for n in names if comparable(n, ours[n]) != comparable(n, theirs[n])] == []


@pytest.mark.slow_on_s390x
def test_train_on_s390x_from_an_x86_corpus_and_evaluate_on_stock_x86(tmp_path):
    config = write_training_files(tmp_path, ["tok2vec", "tagger", "textcat_multilabel"], steps=40)
    hosts.s390x("-m", "spacy", "train", config, "--output", tmp_path / "out")
    model, scores = tmp_path / "out/model-last", tmp_path / "scores.json"
    hosts.stock_x86("-m", "spacy", "evaluate", model, tmp_path / "dev.spacy", "--output", scores)
    on_x86, on_s390x = srsly.read_json(scores), srsly.read_json(model / "meta.json")["performance"]
    for score in ("tag_acc", "cats_macro_auc"):
        assert on_x86[score] == pytest.approx(on_s390x[score]) and on_x86[score] > 0.9


OLD_CLASSIFIER = """
import sys, spacy
from support.corpus import annotated_docs, trained_pipeline
if sys.argv[1] == "train":
    nlp = trained_pipeline(["textcat_multilabel"], 5)
    nlp.to_disk(sys.argv[2])
else:
    nlp = spacy.load(sys.argv[2])
print([round(nlp(doc.text).cats["refused"], 4) for doc in annotated_docs(nlp.vocab, 5)])
"""


@pytest.mark.slow_on_s390x
def test_an_old_bigram_classifier_keeps_its_answers_with_the_hook_skipped(tmp_path):
    before = hosts.stock_s390x("-c", OLD_CLASSIFIER, "train", tmp_path).stdout
    serve = ("-c", OLD_CLASSIFIER, "serve", tmp_path)
    skipped, hooked = hosts.side_by_side(
        lambda: hosts.s390x(*serve, THINC_ENDIAN_SAFE_SKIP="ngrams"), lambda: hosts.s390x(*serve)
    )
    assert skipped.stdout == before != hooked.stdout


PICKLED_PIPELINE = """
import json, pickle, sys, spacy
from support.known_answers import real_pipeline
if sys.argv[1] == "dump":
    pickle.dump(spacy.load("en_core_web_sm"), open(sys.argv[2], "wb"), 5)
nlp = pickle.load(open(sys.argv[2], "rb"))
models = [pipe.model for _, pipe in nlp.components if hasattr(pipe, "model") and pipe.model]
print(json.dumps([real_pipeline(nlp), list({n.ops.name for m in models for n in m.walk()})]))
"""


@pytest.mark.slow_on_s390x
def test_a_released_pipeline_pickled_on_x86_runs_on_the_backend(tmp_path):
    answers, _ = json.loads(hosts.stock_x86("-c", PICKLED_PIPELINE, "dump", tmp_path / "p").stdout)
    on_s390x = json.loads(hosts.s390x("-c", PICKLED_PIPELINE, "load", tmp_path / "p").stdout)
    assert on_s390x == [answers, ["endian_safe"]]
