import json
from collections import Counter

import numpy
import pytest
import spacy
from spacy.training import Example
from thinc import api as thinc

from support import weight_cases
from support.corpus import annotated_docs, trained_pipeline
from support.helpers import DATA, KNOWN, foreign, same_bits
from support.known_answers import noise, real_pipeline, with_noise
from support.weight_cases import IDS, WRITABLE, network, scheduled_adam, snapshot, train, trained
from thinc_endian_safe import load_weights, read_weights, save_weights


@pytest.fixture
def path(tmp_path):
    return tmp_path / "weights.safetensors"


def refused(model, path, pattern, **options):
    before = snapshot(model, options.get("optimizer"))
    with pytest.raises(ValueError, match=pattern) as caught:
        load_weights(model, path, **options)
    assert snapshot(model, options.get("optimizer")) == before
    return str(caught.value)


@pytest.mark.parametrize("suffix", WRITABLE)
def test_training_goes_on_as_if_never_stopped(tmp_path, suffix):
    path = tmp_path / f"weights{suffix}"
    assert weight_cases.save(path) == weight_cases.load(path)


@pytest.mark.parametrize("suffix", WRITABLE)
def test_files_of_format_1_still_load(suffix):
    expected = json.loads((DATA / "weights/expected.json").read_text())[suffix][0]
    assert weight_cases.load(DATA / f"weights/format-1{suffix}") == expected


def test_spacy_training_with_a_shared_tok2vec_goes_on_as_if_never_stopped(path):
    def start():
        nlp = spacy.blank("xx")
        encoder = {"@architectures": "spacy.HashEmbedCNN.v2", "width": 8, "depth": 1}
        encoder |= {"embed_size": 20, "window_size": 1, "maxout_pieces": 2}
        encoder |= {"subword_features": False, "pretrained_vectors": None}
        listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 8}
        nlp.add_pipe("tok2vec", config={"model": encoder})
        nlp.add_pipe("tagger", config={"model": {"tok2vec": listener}})
        examples = [Example(nlp.make_doc(doc.text), doc) for doc in annotated_docs(nlp.vocab, 4)]
        return nlp, examples, nlp.initialize(lambda: examples)

    def after_two_steps(nlp, examples, optimizer):
        for _ in range(2):
            nlp.update(examples, sgd=optimizer, drop=0.2)
        return [pipe.model.to_bytes() for _, pipe in nlp.pipeline]

    first, second = start(), start()
    after_two_steps(*first)
    save_weights(first[0], path, optimizer=first[2])
    expected = after_two_steps(*first)
    load_weights(second[0], path, optimizer=second[2])
    assert after_two_steps(*second) == expected


@pytest.mark.parametrize("with_optimizer", [False, True])
def test_rolling_back_leaves_no_gradient_of_the_failed_step(path, with_optimizer):
    model, optimizer = trained(), thinc.Adam() if with_optimizer else None
    save_weights(model, path, optimizer=optimizer)
    guesses, backprop = model.begin_update(IDS)
    backprop(guesses * numpy.nan)
    load_weights(model, path, optimizer=optimizer)
    train(model, thinc.Adam(), 1)
    assert numpy.isfinite(model.predict(IDS)).all()


def test_names_come_from_places_and_a_seed_from_a_node_id_comes_back(path):
    model, twin = with_noise(network().initialize()), network().initialize()
    assert model.layers[0].attrs["seed"] != twin.layers[0].attrs["seed"]
    save_weights(model, path)
    names = {"0.hashembed.E", "1.0.relu.W", "1.0.relu.b", "3.linear.W", "3.linear.b"}
    assert set(read_weights(path)) == names
    load_weights(twin, path)
    same_bits(twin.predict(IDS), model.predict(IDS))


def test_attrs_keep_their_types(path):
    values = [(1, slice(0, None)), {3, 1}, {2**63: b"\0"}, [None, 1.5, "é"], numpy.float32(0.1)]
    model, twin = (thinc.Linear(2, 2).initialize() for _ in "ab")
    model.attrs.update(values=values, table=noise(2), callback=print)
    save_weights(model, path)
    load_weights(twin, path)
    assert repr(twin.attrs["values"]) == repr(values) and "callback" not in twin.attrs
    same_bits(twin.attrs["table"], noise(2))


def test_a_counter_stays_a_counter(path):
    model, twin = (thinc.Linear(2, 2).initialize() for _ in "ab")
    model.attrs["seen"], twin.attrs["seen"] = Counter("aab"), Counter("c")
    save_weights(model, path)
    load_weights(twin, path)
    assert repr(twin.attrs["seen"]) == repr(Counter("aab"))


def test_one_error_lists_every_problem(path):
    save_weights(thinc.chain(thinc.Linear(3, 2), thinc.Relu(2, 3)).initialize(), path)
    target = thinc.chain(thinc.Linear(4, 2), thinc.Mish(2, 4)).initialize()
    message = refused(target, path, r"mis-shaped: 0.linear.W is \(3, 2\) in the file, not \(4, 2\)")
    assert "missing: 1.mish.W" in message and "unexpected: 1.relu.b" in message
    refused(target, path, "mis-shaped", strict=False)


def test_without_strict_what_matches_is_loaded_and_the_rest_is_returned(path):
    source = with_noise(thinc.chain(thinc.Linear(3, 2), thinc.Relu(2, 3)).initialize())
    target = thinc.chain(thinc.Linear(3, 2), thinc.Mish(5, 3)).initialize()
    save_weights(source, path)
    assert load_weights(target, path, strict=False) == [
        *("missing: 1.mish.W", "missing: 1.mish.b", "unexpected: 1.relu.W", "unexpected: 1.relu.b")
    ]
    same_bits(target.layers[0].get_param("W"), source.layers[0].get_param("W"))


def linears(pattern):
    layers = {letter: thinc.Linear(2, 2) for letter in pattern}
    return thinc.chain(*(layers[letter] for letter in pattern)).initialize()


@pytest.mark.parametrize("saved, built", [("aab", "abc"), ("abc", "aab"), ("aba", "abb")])
def test_other_sharing_is_refused(path, saved, built):
    save_weights(linears(saved), path)
    refused(linears(built), path, "shared differently", strict=False)


@pytest.mark.parametrize(
    "build",
    [
        lambda: thinc.chain(thinc.Relu(2, 2), thinc.Linear(2, 2), thinc.softmax_activation()),
        lambda: thinc.chain(thinc.Linear(2, 2), thinc.Relu(2, 2), thinc.sigmoid_activation()),
        lambda: thinc.add(thinc.Linear(2, 2), thinc.Relu(2, 2), thinc.softmax_activation()),
    ],
)
def test_another_structure_with_the_same_shapes_is_refused(path, build):
    saved = thinc.chain(thinc.Linear(2, 2), thinc.Relu(2, 2), thinc.softmax_activation())
    save_weights(saved.initialize(X=noise(1, 2)), path)
    refused(build().initialize(X=noise(1, 2)), path, "missing")


@pytest.mark.parametrize("as_function", [False, True])
def test_rename_takes_another_frameworks_names_and_types(tmp_path, as_function):
    path, model = tmp_path / "torch.npz", thinc.Linear(2, 3).initialize()
    numpy.savez(path, weight=foreign(noise(2, 3).astype("d")), bias=noise(2), steps=7)
    names = {"weight": "linear.W", "bias": "linear.b", "steps": None}
    refused(model, path, "renamed twice", rename=dict.fromkeys(names, "linear.W"))
    refused(thinc.Linear(), path, "Initialize the model", rename=names)
    load_weights(model, path, rename=names.get if as_function else names)
    same_bits(model.get_param("W"), noise(2, 3))


def test_a_renamed_layer_brings_its_seed_and_a_foreign_file_warns_of_it(path):
    model, wrapped = trained().layers[0], thinc.chain(thinc.noop(), thinc.HashEmbed(4, 11))
    save_weights(model, path)
    load_weights(wrapped, path, rename=lambda name: f"1.{name}")
    same_bits(wrapped.predict(IDS), model.predict(IDS))
    numpy.savez(path.with_suffix(".npz"), **read_weights(path))
    with pytest.warns(UserWarning, match="hash seeds of hashembed.E"):
        load_weights(model, path.with_suffix(".npz"))


def scaled(factor):
    scale = thinc.Model("scale", lambda *_: None, attrs={"factor": factor})
    return thinc.chain(thinc.Linear(2, 2), scale).initialize()


def test_layers_without_arrays_follow_their_renamed_neighbours(path):
    save_weights(thinc.chain(scaled(2), scaled(3)), path)
    swapped = thinc.chain(scaled(0), scaled(0))
    load_weights(swapped, path, rename=lambda name: f"{1 - int(name[0])}{name[1:]}")
    assert [part.layers[1].attrs["factor"] for part in swapped.layers] == [3, 2]

    second_only = scaled(0)
    load_weights(second_only, path, rename=lambda name: name[2:] if name[0] == "1" else None)
    assert second_only.layers[1].attrs["factor"] == 3


def test_rename_loses_neither_attrs_nor_sharing_in_silence(path):
    save_weights(scaled(2), path)
    bare = thinc.Linear(2, 2).initialize()
    refused(bare, path, "unexpected: the layer 1.scale", rename=lambda name: name[2:])
    save_weights(linears("aab"), path)
    wrapped = thinc.chain(thinc.noop(), linears("abc"))
    refused(wrapped, path, "shared differently", rename=lambda name: f"1.{name}", strict=False)


def test_a_shim_is_refused_by_name(path):
    wrapper = thinc.Model("pytorch", lambda *_: None, shims=[thinc.Shim(None)])
    for function in (save_weights, load_weights):
        with pytest.raises(ValueError, match="'pytorch' at 1.pytorch.*Shim"):
            function(thinc.chain(thinc.Linear(2, 2).initialize(), wrapper), path)
    assert not path.exists()


def test_a_component_with_another_frameworks_model_is_refused_by_name(path):
    nlp = spacy.blank("xx")
    nlp.add_pipe("entity_ruler", "scorer").model = Counter()
    with pytest.raises(ValueError, match="'scorer' keeps its state in a Counter"):
        save_weights(nlp, path)


def test_a_schedule_needs_its_step(path):
    model, optimizer = trained(), scheduled_adam()
    train(model, optimizer, 2)
    with pytest.raises(ValueError, match="schedule for learn_rate.*step="):
        save_weights(model, path, optimizer=optimizer)
    save_weights(model, path, optimizer=thinc.Adam())
    refused(trained(), path, "no step", optimizer=scheduled_adam())
    save_weights(model, path)
    refused(trained(), path, "missing: the optimizer's state", optimizer=thinc.Adam())

    save_weights(model, path, optimizer=optimizer, step=5)
    untouched, fresh = scheduled_adam(), scheduled_adam()
    refused(trained(), path, "other schedule: after 5 steps", optimizer=untouched)
    assert next(untouched.schedules["learn_rate"]) == next(fresh.schedules["learn_rate"])


def test_a_pipeline_with_other_labels_is_refused(path):
    save_weights(trained_pipeline(["textcat_multilabel"], 1), path)
    other = trained_pipeline(["textcat_multilabel"], 1)
    other.get_pipe("textcat_multilabel").cfg["labels"].reverse()
    with pytest.raises(ValueError, match="other labels: textcat_multilabel"):
        load_weights(other, path)


def test_a_lemmatizer_with_other_edit_trees_is_refused(path):
    def build(*pairs):
        nlp = spacy.blank("xx")
        nlp.add_pipe("trainable_lemmatizer", config={"min_tree_freq": 1})
        examples = [Example.from_dict(nlp.make_doc(w), {"lemmas": [lemma]}) for w, lemma in pairs]
        nlp.initialize(lambda: examples)
        return nlp

    loans, wired = ("loans", "loan"), ("wired", "wir")
    save_weights(build(loans, wired), path)
    assert load_weights(build(loans, wired), path) == []
    with pytest.raises(ValueError, match="other labels: trainable_lemmatizer"):
        load_weights(build(wired, loans), path)


def test_floret_vectors_with_another_seed_are_refused(path):
    def build(seed):
        nlp = spacy.blank("xx")
        hashing = {"minn": 2, "maxn": 3, "hash_count": 2, "hash_seed": seed}
        nlp.vocab.vectors = spacy.vectors.Vectors(data=noise(9, 4), mode="floret", **hashing)
        return nlp

    save_weights(build(1), path)
    assert load_weights(build(1), path) == []
    with pytest.raises(ValueError, match="other words"):
        load_weights(build(2), path)


@pytest.mark.slow_on_s390x
def test_released_pipelines_come_back_after_being_zeroed(path):
    nlp = spacy.load("en_core_web_md")
    save_weights(nlp, path)
    nlp.vocab.vectors.data[:] = 0
    for _, component in nlp.components:
        for node in component.model.walk() if getattr(component, "model", None) else ():
            for name in node.param_names:
                node.get_param(name)[...] = 0
    load_weights(nlp, path)
    assert real_pipeline(nlp) == KNOWN["en_core_web_md"]
