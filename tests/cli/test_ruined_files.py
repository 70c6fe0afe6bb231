"""A pipeline's file is judged by its role, and no file takes the command down."""

import resource
import shutil
import subprocess
import sys

import numpy
import pytest
import spacy
import srsly

from support.command import endian_safe
from support.helpers import BIG_ENDIAN, environment
from thinc_endian_safe.files import room

pytestmark = pytest.mark.slow_on_s390x
RUINS = {
    "zeros": bytes(4096),
    "pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "page": b"<html><body>403 Forbidden</body></html>\n",
    "words": b"Access denied\n",
    "noise": bytes(range(256)),
}


@pytest.fixture
def saved(pipeline, tmp_path):
    nlp = spacy.load(pipeline)
    nlp.add_pipe("attribute_ruler").add([[{"ORTH": "a"}]], {"LEMMA": "b"})
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "A", "pattern": "a"}])
    nlp.add_pipe("span_ruler").add_patterns([{"label": "A", "pattern": "a"}])
    nlp.to_disk(tmp_path / "saved")
    return tmp_path / "saved"


def damaged(folder, expect=1):
    artifacts = endian_safe("inspect", folder, "--json", expect=expect)["artifacts"]
    return [each["path"] for each in artifacts if each["damaged"]]


@pytest.mark.parametrize("ruin", RUINS)
def test_each_file_of_a_pipeline_is_damaged_when_it_is_something_else(saved, tmp_path, ruin):
    assert damaged(saved, expect=0) == []
    files = sorted(str(path.relative_to(saved)) for path in saved.rglob("*") if path.is_file())
    # The config says whose each file is, so it is ruined on its own.
    for names in [name for name in files if name != "config.cfg"], ["config.cfg"]:
        copy = shutil.copytree(saved, tmp_path / names[0].replace("/", "-"))
        for name in names:
            (copy / name).write_bytes(RUINS[ruin])
        assert sorted(damaged(copy)) == names
        rows = endian_safe("convert", copy, f"{copy}-new", "--json", expect=1)["files"]
        assert sorted(row["path"] for row in rows if row["action"] == "left out") == names


def test_other_msgpack_is_no_model_even_in_a_component_on_its_own(saved):
    (saved / "tagger/model").write_bytes(srsly.msgpack_dumps({"error": "not found"}))
    assert damaged(saved) == ["tagger/model"]
    assert damaged(shutil.move(saved / "tagger", saved.with_name("alone"))) == ["model"]


def test_the_tokenizers_role_is_read_from_either_form_of_config(saved):
    (saved / "tokenizer").write_bytes(RUINS["words"])
    for config in (
        '[nlp]\ntokenizer = {"@tokenizers":"%s"}',
        '[nlp]\n[nlp.tokenizer]\n@tokenizers = "%s"',
    ):
        for name, found in ("spacy.Tokenizer.v1", ["tokenizer"]), ("mine", []):
            (saved / "config.cfg").write_text(config % name)
            assert damaged(saved, expect=len(found)) == found


def test_a_ruler_with_no_patterns_saves_an_empty_file(saved):
    (saved / "span_ruler/patterns").write_bytes(b"")
    assert damaged(saved, expect=0) == []


def test_a_custom_component_may_keep_anything_under_those_names(saved):
    config = (saved / "config.cfg").read_text("utf8")
    (saved / "config.cfg").write_text(config.replace('factory = "tagger"', 'factory = "crf"'))
    (saved / "tagger/model").write_text('<?xml version="1.0"?>\n<PMML></PMML>')
    (saved / "tagger/cfg").write_text("word 0.5\n")
    assert damaged(saved, expect=0) == []


@pytest.fixture
def big_files(tmp_path):
    """They are sparse, and take no disk."""
    with open(tmp_path / "vectors.npy", "wb") as file:
        header = {"descr": ">f4", "fortran_order": False, "shape": (2**30,)}
        numpy.lib.format.write_array_header_1_0(file, header)
        file.truncate(file.tell() + 2**32)
    with open(tmp_path / "train.spacy", "wb") as file:
        file.truncate(2**32)
    return [
        ("inspect", tmp_path / "train.spacy"),
        ("convert", tmp_path / "vectors.npy", tmp_path / "new.npy"),
    ]


def test_a_file_that_is_larger_than_memory_is_refused_by_name(big_files, tmp_path, monkeypatch):
    (tmp_path / "limit").write_text(f"{2**31}\n")
    monkeypatch.setattr(room, "_CONTAINERS_LIMITS", [tmp_path / "limit"])
    for command in big_files:
        error = endian_safe(*command, "--json", expect=2)["error"]
        assert error.startswith(f"{command[1]} has 4,294,") and "too large" in error
    assert not list(tmp_path.glob("*new*"))


@pytest.mark.skipif(BIG_ENDIAN, reason="the limit would be the emulator's")
def test_so_is_one_for_which_the_process_gets_no_memory(big_files):
    done = subprocess.run(
        [sys.executable, "-m", "thinc_endian_safe", *big_files[0]],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)),
        env=environment(OPENBLAS_NUM_THREADS="1"),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and "train.spacy has 4,294,967,296 bytes" in done.stderr


def test_each_file_that_a_pipeline_lacks_is_reported(saved, tmp_path):
    nlp = spacy.load(saved)
    for factory in "sentencizer", "doc_cleaner", "entity_linker", "lemmatizer":
        nlp.add_pipe(factory)
    nlp.to_disk(saved)
    assert damaged(saved, expect=0) == []
    files = [path for path in saved.rglob("*") if path.is_file() and path.name != "vectors.cfg"]
    for path in files:
        aside = path.rename(tmp_path / "aside")
        assert damaged(saved) == [str(path.relative_to(saved))]
        aside.rename(path)
    shutil.rmtree(saved / "ner")
    assert damaged(tmp_path) == ["saved/ner/cfg", "saved/ner/model", "saved/ner/moves"]
    assert "missing" in endian_safe("convert", saved, tmp_path / "new", expect=1)
