"""A request is as safe as on stock: nothing is left for it to set up, and nothing harms it."""

import json
import os
import pickle

import pytest
import spacy

from support.helpers import BIG_ENDIAN, SELECTED, run, run_code
from support.sweep.jobs import JOBS

WAYS = {
    "loaded": 'spacy.load("en_core_web_sm")',
    "unpickled": 'pickle.loads(open("pickle", "rb").read())',
    "built": 'spacy.blank("en"); [*map(nlp.add_pipe, ["sentencizer", "span_ruler"])]',
    "initialised": "trained_pipeline('tok2vec tagger parser ner spancat textcat'.split(), 0)",
}


@pytest.mark.parametrize(
    "way",
    [pytest.param(way, marks=[pytest.mark.slow_on_s390x] * (way != "loaded")) for way in WAYS],
)
def test_the_first_request_proves_builds_and_imports_nothing(tmp_path, way):
    if way == "unpickled":
        (tmp_path / "pickle").write_bytes(pickle.dumps(spacy.load("en_core_web_sm")))
    code = f"""
        import pickle, spacy
        from spacy.tokens import Doc, DocBin
        from support.corpus import trained_pipeline
        from support.first_request import late_work

        def request():
            doc, other = nlp("Ada wired 40 euros to Lisbon."), *nlp.pipe(["Banks lend."])
            doc.similarity(other), doc[0].similarity(other[:1])
            DocBin().from_bytes(DocBin(docs=[doc]).to_bytes())
            Doc(nlp.vocab).from_bytes(doc.to_bytes())

        nlp = {WAYS[way]}
        print(late_work(request))
    """
    assert run_code(code, cwd=tmp_path, **SELECTED).stdout == "[]\n"


# The task `sweep` asks for all. Only a big-endian host runs our code as it saves.
TRIES = os.environ.get("SWEEP_TRIES", 4 if BIG_ENDIAN else 12)


@pytest.mark.parametrize("warmth", ["cold", "warm"])
@pytest.mark.parametrize(
    "job",
    [pytest.param(job, marks=[pytest.mark.slow_on_s390x] * (job != "saving")) for job in JOBS],
)
def test_no_exception_and_no_fork_does_harm(job, warmth):
    found = json.loads(run("-m", "support.sweep", job, warmth, TRIES, **SELECTED).stdout)
    assert not found["harm"], "\n".join(map("{}: {}".format, *zip(*found["harm"].items())))
    assert found["missed"] < found["tries"] / 3


@pytest.mark.slow_on_s390x
def test_the_sweep_finds_a_lock_that_is_left_held(tmp_path):
    code = """
        import threading
        from functools import partial
        from support import sweep

        lock, scope = threading.Lock(), {}
        careless = "def work(lock):\\n  lock.acquire()\\n  try: pass\\n  finally: lock.release()"
        exec(compile(careless, f"{sweep.OURS}careless.py", "exec"), scope)
        work = partial(scope["work"], lock)
        for name, disturb in sweep.DISTURBANCES.items():
            tries = [partial(disturb, work, (at, 1), work, 2) for at in sweep.places_of(work)]
            assert any("it hung" in str(sweep.in_a_child(each, 2)) for each in tries), name
    """
    run_code(code)
