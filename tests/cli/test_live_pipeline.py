"""`require(nlp, record=PATH)` verifies the pipeline that a service has loaded."""

import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy

from support.helpers import DATA
from thinc_endian_safe import require

RECORD = DATA / "format-3.record"
OF_OTHER_THREADS = "Ada paid the insurer ."


@pytest.mark.parametrize(
    "format", [*(pytest.param(n, marks=pytest.mark.slow_on_s390x) for n in (1, 2)), 3]
)
def test_it_passes_and_leaves_the_pipeline_as_it_was(pipeline, format):
    nlp = spacy.load(pipeline)

    def state():
        layers = (layer for _, each in nlp.pipeline for layer in each.model.walk())
        return [layer._func for layer in layers], [
            each.model.to_bytes() for _, each in nlp.pipeline
        ]

    nlp("The first call sets the rates of dropout .")
    before = state()
    require(nlp, record=str(DATA / f"format-{format}.record"))
    assert state() == before


@pytest.mark.parametrize(
    "component, layer, problem",
    [("tagger", "softmax", "output of tagger.*softmax"), ("ner", "upper", "step scores ner")],
)
@pytest.mark.slow_on_s390x
def test_a_change_in_memory_that_flips_no_label_is_refused(pipeline, component, layer, problem):
    nlp = spacy.load(pipeline)
    changed = nlp.get_pipe(component).model.get_ref(layer)
    changed.set_param("b", changed.get_param("b") + 1e-5)
    with pytest.raises(RuntimeError, match=f"does not repeat the record.*{problem}.*verify"):
        require(nlp, record=RECORD)


@pytest.mark.slow_on_s390x
def test_a_field_can_be_ignored_and_no_value_is_quoted(pipeline):
    @spacy.Language.component("stamps")
    def stamps(doc):
        doc.user_data["request"] = "Quigley"
        return doc

    (nlp := spacy.load(pipeline)).add_pipe("stamps")
    with pytest.raises(RuntimeError, match="document 1 differs in user data") as raised:
        require(nlp, record=RECORD)
    assert "Quigley" not in str(raised.value)
    require(nlp, record=RECORD, ignore=["request"])


@pytest.mark.slow_on_s390x
def test_other_threads_may_predict_meanwhile(pipeline):
    nlp = spacy.load(pipeline)
    expected = nlp(OF_OTHER_THREADS).to_bytes()

    @spacy.Language.component("lets_another_thread_in")
    def lets_another_thread_in(doc):
        if doc.text != OF_OTHER_THREADS:
            with ThreadPoolExecutor(1) as pool:
                assert pool.submit(nlp, OF_OTHER_THREADS).result().to_bytes() == expected
                assert b"endian" not in pool.submit(pickle.dumps, nlp.pipeline[1][1].model).result()
        return doc

    nlp.add_pipe("lets_another_thread_in", first=True)
    require(nlp, record=RECORD)


@pytest.mark.slow_on_s390x
def test_calls_at_once_all_pass_and_leave_no_tap(pipeline):
    @spacy.Language.component("dawdles")
    def dawdles(doc):
        time.sleep(0.05)
        return doc

    nlp = spacy.load(pipeline)
    layers = [layer for _, each in nlp.pipeline for layer in each.model.walk()]
    before = [layer._func for layer in layers]
    nlp.add_pipe("dawdles", first=True)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: require(nlp, record=RECORD), range(3))) == [None] * 3
    assert [layer._func for layer in layers] == before


@pytest.mark.slow_on_s390x
def test_bad_arguments_are_named(pipeline, tmp_path):
    with pytest.raises(TypeError, match="against a spaCy pipeline"):
        require(record=RECORD)
    (tmp_path / "cut").write_bytes(RECORD.read_bytes()[:-9])
    with pytest.raises(ValueError, match="truncated or corrupt"):
        require(spacy.load(pipeline), record=tmp_path / "cut")
