"""The fused paths against Thinc's own layers, which other tests compare with stock spaCy."""

import contextlib
import pickle
from unittest import mock

import numpy
import pytest
from spacy.ml.models import MaxoutWindowEncoder, MultiHashEmbed, build_Tok2Vec_model
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import NumpyOps, Relu, chain

from support.helpers import foreign, same_bits, using_threads
from support.known_answers import noise, with_noise
from thinc_endian_safe import EndianSafeOps, _kernels
from thinc_endian_safe.inference import recognition

WORDS = ["Ada", "ada", "ADA", "paid", "the", "The", "40", "41", "loans", ".", "Zoë"]
ATTRS = ["NORM", "PREFIX", "SUFFIX", "SHAPE"]


def make_docs(lengths, seed=0):
    vocab, rng = Vocab(), numpy.random.RandomState(seed)
    for word, vector in zip(WORDS[:-2], noise(len(WORDS), 5)):
        vocab.set_vector(word, vector)
    return [Doc(vocab, words=rng.choice(WORDS, length).tolist()) for length in lengths]


def make_model(width=8, attrs=2, vectors=False, window=1, pieces=3, depth=2):
    embed = MultiHashEmbed(width, ATTRS[:attrs], [7, 5, 3, 11][:attrs], vectors)
    model = build_Tok2Vec_model(embed, MaxoutWindowEncoder(width, window, pieces, depth))
    return with_noise(model.initialize(make_docs([2])))


def nodes(model, name):
    return [node for node in model.walk(order="dfs_pre") if node.name == name]


@contextlib.contextmanager
def fused_calls():
    """The names of the fused kernels that gave a result."""
    names = []

    def counted(name, kernel):
        def call(*arguments):
            result = kernel(*arguments)
            names.extend([name] * (result is not None))
            return result

        return call

    kernels = {name: counted(name, getattr(_kernels, name)) for name in ("embed", "encode_windows")}
    with mock.patch.multiple(_kernels, **kernels):
        yield names


def layer_by_layer():
    return mock.patch.dict(recognition.KINDS, clear=True)


def assert_like_the_layers(model, docs, fused=("embed", "encode_windows")):
    with fused_calls() as calls:
        found = model.predict(docs)
        with layer_by_layer(), numpy.errstate(all="ignore"):
            expected = model.predict(docs)
    assert calls == list(fused)
    for ours, theirs in zip(found, expected, strict=True):
        # The sign of a NaN is not promised.
        same_bits(*(numpy.where(each == each, each, numpy.nan) for each in (ours, theirs)))
    return found


@pytest.mark.parametrize("seed", range(8))
def test_any_size_batch_and_special_value(ops, seed):
    rng = numpy.random.RandomState(seed)
    model = make_model(
        width=int(rng.choice([2, 5, 16, 21])),
        attrs=1 + seed % 4,
        vectors=seed % 3 == 0,
        window=int(rng.choice([1, 1, 2])),
        pieces=1 + seed % 5,
        depth=1 + seed % 3,
    )
    docs = make_docs([*rng.choice([0, 1, 2, 9, 31, 50], 4), 3], seed)
    together = assert_like_the_layers(model, docs)
    for doc, expected in zip(docs, together):
        if len(doc):
            same_bits(assert_like_the_layers(model, [doc])[0], expected)

    parameters = [node.get_param(name) for node in model.walk() for name in node.param_names]
    for value in ("nan", "inf", "-inf", "-0", "1e-42", "3e38"):
        changed = parameters[rng.randint(len(parameters))].ravel()
        index = rng.randint(len(changed))
        sound, changed[index] = changed[index], float(value)
        assert_like_the_layers(model, docs[-2:])
        changed[index] = sound


@pytest.mark.parametrize("pieces", [2, 3, 4])
def test_a_nan_in_each_piece_wins_or_loses_as_in_thinc(ops, pieces):
    model, docs = make_model(pieces=pieces, depth=1), make_docs([3])
    bias = nodes(model, "maxout")[-1].get_param("b")
    spread = set()
    for piece in range(pieces):
        sound, bias[0, piece] = bias[0, piece], numpy.nan
        spread.add(bool(numpy.isnan(assert_like_the_layers(model, docs)[0]).any()))
        bias[0, piece] = sound
    assert spread == {True, False}


def test_threads_and_more_than_one_block_of_k(ops):
    model, docs = make_model(width=96, attrs=3, depth=1), make_docs([130, 0, 25])
    alone = assert_like_the_layers(model, docs)
    with using_threads(3) as started:
        for ours, expected in zip(model.predict(docs), alone):
            same_bits(ours, expected)
    assert started()


@pytest.mark.parametrize("pad", [1, 2, 7])
def test_padding_that_lets_documents_touch_or_is_more_than_needed(pad):
    model = make_model(depth=3)
    model.get_ref("encode").attrs["pad"] = pad
    assert_like_the_layers(model, make_docs([4, 0, 1, 6]))


def test_empty_batches():
    model, docs = make_model(), make_docs([6, 0])
    assert_like_the_layers(model, docs)
    assert_like_the_layers(model, docs[1:], fused=())


def test_a_weight_that_is_changed_in_place_is_seen():
    model, docs = make_model(vectors=True), make_docs([9])
    before = model.predict(docs)[0]
    for node in model.walk():
        for name in node.param_names:
            node.get_param(name)[...] *= 1.25
            after = assert_like_the_layers(model, docs)[0]
            assert after.tobytes() != before.tobytes(), (node.name, name)
            before = after


def wrapped(node):
    forward = node._func
    node._func = lambda model, X, is_train: forward(model, X * 2, is_train)


class OwnOps(EndianSafeOps):
    def gemm(self, *arguments, **options):
        return super().gemm(*arguments, **options) * 2


@pytest.mark.parametrize("index, still_fused", [(0, "encode_windows"), (-1, "embed")])
@pytest.mark.parametrize(
    "change",
    [
        lambda model, node: wrapped(node),
        lambda model, node: setattr(node, "ops", NumpyOps()),
        lambda model, node: setattr(node, "ops", OwnOps()),
        lambda model, node: setattr(node, "ops", EndianSafeOps(use_blis=False)),
        lambda model, node: node.set_param("b", node.get_param("b").astype("d") / 3),
        lambda model, node: model.replace_node(
            node, chain(node.copy(), with_noise(Relu(8, 8).initialize()))
        ),
    ],
)
def test_any_other_block_takes_the_ordinary_path(change, index, still_fused):
    model, docs = make_model(), make_docs([5])
    assert_like_the_layers(model, docs)
    change(model, nodes(model, "maxout")[index])
    assert_like_the_layers(model, docs, fused=[still_fused])


def test_weights_of_the_wrong_shape_get_thincs_error():
    model = make_model()
    nodes(model, "maxout")[-1].set_param("W", noise(8, 3, 23))
    with pytest.raises(ValueError, match="reshape"):
        model.predict(make_docs([5]))


def test_training_is_not_fused_and_a_prediction_still_has_its_gradient():
    model, docs = make_model(), make_docs([5, 3])

    def gradient(is_train):
        twin = model.copy()
        outputs, backprop = twin(docs, is_train=is_train)
        backprop([noise(*each.shape) for each in outputs])
        return nodes(twin, "maxout")[0].get_grad("W")

    with fused_calls() as calls:
        expected = gradient(is_train=True)
    assert not calls and expected.any()
    same_bits(gradient(is_train=False), expected)


def test_weights_that_were_swapped_or_unpickled_are_fused_too():
    model = make_model(vectors=True)
    assert_like_the_layers(pickle.loads(pickle.dumps(model)), make_docs([5]))
    for node in model.walk():
        for name in node.param_names:
            node.set_param(name, foreign(node.get_param(name)))
    assert_like_the_layers(model, make_docs([5]))


def test_nothing_of_it_enters_a_pickle():
    model = make_model()
    before = pickle.dumps(model)
    assert_like_the_layers(model, make_docs([5]))
    assert pickle.dumps(model) == before and b"endian_safe" not in before
