import numpy
import pytest
import spacy
from spacy.cli.train import train
from spacy.training import Example
from thinc.api import Ragged

from support import corpus
from support import tiny_transformers as tiny
from support.helpers import BIG_ENDIAN, TESTS, same_bits
from support.known_answers import noise
from thinc_endian_safe.check.cases import digest


def examples_for(nlp):
    return [Example(nlp.make_doc(doc.text), doc) for doc in corpus.annotated_docs(nlp.vocab, 3)]


def train_a_new_tagger(family, **options):
    """Returns the losses, and a digest of the tagger's scores."""
    spacy.util.fix_random_seed(0)
    nlp = tiny.load(family)
    config = nlp.get_pipe_config("tagger")
    for name in ("tagger", "parser", "ner"):
        nlp.remove_pipe(name)
    nlp.get_pipe("transformer").frozen = True
    examples, tagger = examples_for(nlp), nlp.add_pipe("tagger", config={"model": config["model"]})
    tagger.initialize(lambda: examples, nlp=nlp)
    optimizer, before = nlp.create_optimizer(), nlp.get_pipe("transformer").model.to_bytes()
    optimizer.learn_rate = 0.1
    losses = [nlp.update(examples, sgd=optimizer, **options)["tagger"] for _ in range(10)]
    assert nlp.get_pipe("transformer").model.to_bytes() == before
    return losses, digest(*tagger.model.predict([nlp(tiny.TEXTS[0])]))


@pytest.mark.parametrize(
    "family, options, bits",
    [
        ("xlmr", {}, "b8592e7c3a7cb769"),
        # Where there is PyTorch, it trains the ScalarWeight.
        pytest.param("roberta", {}, "8829bf317e06ea93", marks=pytest.mark.without_pytorch),
        (
            "hf-roberta",
            {"exclude": ["transformer"], "annotates": ["transformer"]},
            "d662f49b9b23ea2c",
        ),
    ],
)
def test_a_component_learns_on_a_frozen_encoder_to_the_same_bits(family, options, bits):
    losses, found = train_a_new_tagger(family, **options)
    assert losses[-1] < losses[0] / 2
    assert found == bits


@pytest.mark.skipif(BIG_ENDIAN, reason="the same on every host, and slow under emulation")
def test_spacy_train_works_on_a_sourced_encoder_as_the_manual_says(tmp_path):
    source = tiny.load("camembert")
    source.to_disk(tmp_path / "source")
    config = spacy.util.load_config(corpus.write_training_files(tmp_path, ["tagger"], 3))
    config["nlp"]["pipeline"] = ["transformer", "tagger"]
    config["components"]["transformer"] = {"source": str(tmp_path / "source")}
    config["components"]["tagger"] = source.config["components"]["tagger"]
    del config["training"]["before_update"]
    manual = (TESTS.parent / "docs/how-to/transformers.md").read_text("utf8")
    freezing = manual.partition("```ini")[2].partition("```")[0]
    (tmp_path / "config.cfg").write_text(config.to_str() + freezing)
    train(tmp_path / "config.cfg", tmp_path / "out")
    trained = spacy.load(tmp_path / "out/model-last")
    same_bits(*(tiny.states(nlp(tiny.TEXTS[0]))[0] for nlp in (trained, source)))


def test_scalar_weights_gradients_agree_with_finite_differences():
    layer = spacy.registry.architectures.get("spacy-curated-transformers.ScalarWeight.v1")(
        num_layers=2, dropout_prob=0.0
    )
    weights = {"layer_weights": noise(3), "scale": numpy.array([1.5], "f")}
    layer.shims[0].from_bytes(tiny.with_weights(layer.shims[0].to_bytes(), weights))
    X, dY, lengths = noise(3, 4, 5, seed=1), noise(4, 5, seed=2), numpy.array([4], "i")

    def loss(X, layer_weights, scale):
        shares = numpy.exp(layer_weights) / numpy.exp(layer_weights).sum()
        return (numpy.tensordot(shares, X, 1) * scale * dY).sum()

    _, backprop = layer.begin_update([[Ragged(each, lengths) for each in X]])
    found = {"X": numpy.array([each.dataXd for each in backprop([Ragged(dY, lengths)])[0]])}

    def optimizer(key, weights, gradient):
        found[key[1]] = gradient.copy()
        return weights, gradient

    layer.finish_update(optimizer)
    point = {name: array.astype("d") for name, array in {"X": X, **weights}.items()}
    for name, array in point.items():
        for step, gradient in zip(numpy.eye(array.size) * 1e-6, found[name].flat, strict=True):
            moved = loss(**{**point, name: array + step.reshape(array.shape)})
            assert gradient == pytest.approx((moved - loss(**point)) / 1e-6, abs=1e-5)


@pytest.mark.without_pytorch
@pytest.mark.parametrize("family", ["bert", "hf-bert"])
def test_fine_tuning_is_refused_by_name(family):
    nlp = tiny.load(family)
    with pytest.raises(NotImplementedError, match="fine-tuning a transformer needs PyTorch"):
        nlp.update(examples_for(nlp))


@pytest.mark.with_pytorch
@pytest.mark.parametrize("family", ["albert", "hf-roberta"])
def test_pytorch_fine_tunes_and_our_kernels_see_the_new_weights(family):
    nlp = tiny.load(family)
    before = tiny.states(nlp(tiny.TEXTS[0]))[-1]
    optimizer = nlp.resume_training()
    optimizer.learn_rate = 0.01
    for _ in range(2):  # spaCy applies a transformer's gradient one step late.
        nlp.update(examples_for(nlp), sgd=optimizer)
    ours = tiny.states(nlp(tiny.TEXTS[0]))[-1]
    for node in nlp.get_pipe("transformer").model.walk():
        node.ops = spacy.util.registry.ops.get("NumpyOps")()
    theirs = tiny.states(nlp(tiny.TEXTS[0]))[-1]
    assert 0 < abs(ours - theirs).max() < 2e-5 < 0.01 < abs(ours - before).max()
