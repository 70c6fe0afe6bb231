"""Each n-gram classifier is served in the order in which stock spaCy trained it."""

import copy
import pickle

import numpy
import pytest
import spacy
import srsly

import thinc_endian_safe
from support.classifiers import LOADERS, MODELS, TEXTS, bow, distance, learn, untrained
from support.command import endian_safe
from support.old_classifiers import trained_by_stock
from thinc_endian_safe import require, set_ngram_order, status
from thinc_endian_safe.formats.ngrams import Table

pytestmark = pytest.mark.filterwarnings("ignore:.*W113")
V3, FULL = MODELS["v3"], bow(3, length=8)


@pytest.fixture
def old(tmp_path):
    return trained_by_stock("big", V3, tmp_path / "old")


@pytest.fixture
def from_x86(tmp_path):
    return trained_by_stock("little", V3, tmp_path / "from-x86")


def reported(path, expect):
    artifacts = endian_safe("inspect", path, "--json", expect=expect)["artifacts"]
    (found,) = (each for each in artifacts if each["classifiers"])
    assert bool(found["warnings"]) == (found["classifiers"][0]["order"] == "big")
    assert not any(each["warnings"] for each in artifacts if each is not found)
    return tuple(found["classifiers"][0].values())


@pytest.mark.slow_on_s390x
@pytest.mark.parametrize("name", MODELS)
def test_both_kinds_give_their_own_scores_in_one_process(tmp_path, name):
    folders = [
        trained_by_stock(order, MODELS[name], tmp_path / order) for order in ("big", "little")
    ]
    for load in LOADERS.values():
        assert [distance(*each) for each in zip(list(map(load, folders)), folders)] == [0, 0]
    assert [reported(*each)[0] for each in zip(folders, (1, 0))] == ["big", "little"]


def test_without_the_hook_the_scores_are_others(activate, old):
    activate(skip="ngram_order")
    assert distance(spacy.load(old), old) > 0.01


def test_the_files_of_a_model_from_x86_stay_as_they_are(from_x86):
    for way, load in LOADERS.items():
        model = load(from_x86).get_pipe("cats").model
        assert model.to_bytes() == (from_x86 / "cats/model").read_bytes(), way
        assert b"ngram_table" not in pickle.dumps(model) and b"order" not in pickle.dumps(model)


def test_a_component_or_a_model_that_is_loaded_alone_decides_at_its_first_text(old):
    def blank():
        (nlp := untrained(V3)).get_pipe("cats").cfg.update(srsly.read_json(old / "cats/cfg"))
        nlp.vocab.from_disk(old / "vocab")
        return nlp

    (nlp := blank()).get_pipe("cats").from_disk(old / "cats", exclude=["vocab"])
    assert distance(nlp, old) == 0
    (nlp := blank()).get_pipe("cats").model.from_disk(old / "cats/model")
    assert distance(copy.deepcopy(nlp), old) == distance(nlp, old) == 0


def test_the_order_survives_saving_sourcing_and_training(old, tmp_path):
    (sourcing := spacy.blank("xx")).add_pipe("cats", source=spacy.load(old))
    assert distance(sourcing, old) == 0
    further = trained_by_stock("big", V3, tmp_path / "further", start=old)
    learn(sourcing, sourcing.resume_training()).to_disk(again := tmp_path / "again")
    assert distance(sourcing, further) == distance(spacy.load(again), further) == 0
    assert reported(again, 1)[0] == "big"


def test_new_weights_bring_their_own_order(old, from_x86, tmp_path):
    nlp = spacy.load(old)
    thinc_endian_safe.save_weights(nlp, tmp_path / "old.npz")
    thinc_endian_safe.save_weights(spacy.load(from_x86), tmp_path / "from-x86.npz")
    assert distance(nlp.from_disk(from_x86), from_x86) == 0
    for folder in old, from_x86, old:
        thinc_endian_safe.load_weights(nlp, folder.with_suffix(".npz"))
        assert distance(nlp, folder) == 0
    assert distance(learn(nlp), from_x86) == 0, "a model that starts afresh is portable"


def test_a_pipeline_that_was_loaded_before_the_hooks_is_decided_when_adopted(old):
    thinc_endian_safe.uninstall()
    nlp = spacy.load(old, exclude=["vocab"])
    nlp.vocab.strings.from_disk(old / "vocab/strings.json")
    assert distance(thinc_endian_safe.adopt(nlp), old) == 0


def test_an_order_that_the_weights_do_not_tell_is_x86s_until_it_is_stated(tmp_path):
    big, little = (trained_by_stock(order, FULL, tmp_path / order) for order in ("big", "little"))
    nlp = spacy.load(big)
    assert distance(spacy.load(little), little) == 0 < distance(nlp, big)
    assert reported(big, 0) == ("unknown", "its table is 100% full, and shows neither order")
    set_ngram_order(nlp.get_pipe("cats"), "big")
    nlp.to_disk(stated := tmp_path / "stated")
    for each in nlp, spacy.load(stated), pickle.loads(pickle.dumps(nlp)):
        assert distance(each, big) == 0
    assert b"\xb0ngram_byte_order\xc4\x04\xa3big" in (stated / "cats/model").read_bytes()
    assert reported(stated, 1)[1].startswith("the model says so")
    assert distance(nlp.from_disk(little), little) == 0


def test_a_model_that_was_trained_in_both_orders_is_undecided(old, tmp_path):
    both = trained_by_stock("little", V3, tmp_path / "both", start=old)
    assert reported(both, 0)[1].endswith("shows training in both orders")
    assert distance(spacy.load(both), both) == 0


def test_a_statement_that_cannot_be_true_is_refused(from_x86):
    nlp = spacy.load(from_x86)
    for component, order, error in [
        (nlp.get_pipe("cats"), "big", "are little-endian: in that order"),
        (nlp.get_pipe("cats"), "s390x", "must be 'little' or 'big'"),
        (nlp, "big", "is no trained n-gram classifier"),
        (learn(untrained(bow(3, 1, length=8))).get_pipe("cats"), "big", "is no trained"),
    ]:
        with pytest.raises(ValueError, match=error):
            set_ngram_order(component, order)
    assert distance(nlp, from_x86) == 0


@pytest.mark.slow_on_s390x
def test_require_accepts_it_and_gives_no_advice_that_changes_answers(activate, old):
    require(spacy.load(old))
    activate(skip="ngrams")
    (problem,) = status()["problems"]
    assert "set_ngram_order" in problem and "Take it out" not in problem


def test_inspect_and_convert_exit_1_for_a_big_endian_one_in_any_file(old, from_x86, tmp_path):
    for path in old / "cats/model", old.with_suffix(".bin"):
        assert reported(path, 1)[0] == "big"
    assert "cats/model  big  in that order" in endian_safe("inspect", old, expect=1)
    assert "retrain" in endian_safe("convert", old, tmp_path / "new", expect=1)
    assert distance(spacy.load(tmp_path / "new"), old) == 0
    assert "retrain" not in endian_safe("convert", from_x86, tmp_path / "new-x86")


def test_a_table_of_zeros_has_no_order_and_a_model_of_single_words_is_not_listed(tmp_path):
    learn(untrained(V3), steps=0).to_disk(tmp_path / "zeros")
    assert reported(tmp_path / "zeros", 0) == ("neutral", "its weights are all zero")
    learn(untrained(bow(3, 1, length=8))).to_disk(tmp_path / "words")
    assert "N-gram" not in endian_safe("inspect", tmp_path / "words")


@pytest.mark.slow_on_s390x
def test_weights_that_no_pair_has_made_decide_nothing():
    draw, words = numpy.random.default_rng(0), " ".join(TEXTS).split()
    for _ in range(150):
        length = 2 ** draw.integers(1, 15)
        values = draw.choice([draw.normal(size=length), draw.exponential(size=length) ** 3])
        values = draw.choice(values[: draw.choice([1, 2, 10, length])], length)
        W = (values * (draw.random(length) < draw.choice([0.01, 0.2, 0.7, 1]))).astype("f")
        assert Table(W, length, False).decide("en", words, None).order in ("unknown", "neutral")
