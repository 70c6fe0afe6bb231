"""Each architecture of spaCy and spacy-legacy, trained for two steps with clipping off."""

from functools import partial

import numpy
import spacy
from spacy.training import Example
from thinc.api import SGD

from ..corpus import annotated_docs
from ..known_answers import noise

# The first needs PyTorch, and stock cannot initialise the second.
LEFT_OUT = {"spacy.TorchBiLSTMEncoder.v1", "spacy.TextCatLowData.v1"}
WIDTH = 12


def model(name, **settings):
    return {"@architectures": f"spacy.{name}", **settings}


def _embed(version=2, **more):
    if version == 1:
        more |= {"include_static_vectors": True}
    settings = {"attrs": ["NORM", "SHAPE"], "rows": [32, 16], "include_static_vectors": False}
    return model(f"MultiHashEmbed.v{version}", width=WIDTH, **settings | more)


def _encode(name="MaxoutWindowEncoder.v2"):
    pieces = {"maxout_pieces": 3} if name.startswith("Maxout") else {}
    return model(name, width=WIDTH, window_size=1, depth=1, **pieces)


def _tok2vec(embed=None, encode=None, version=2):
    return model(f"Tok2Vec.v{version}", embed=embed or _embed(), encode=encode or _encode())


def _components():
    """For each case, the factory and its model."""
    plain = _tok2vec()
    cnn = {"width": WIDTH, "depth": 1, "embed_size": 32, "window_size": 1, "maxout_pieces": 2}
    cnn |= {"subword_features": True, "pretrained_vectors": None}
    characters = {"width": WIDTH, "rows": 16, "nM": 4, "nC": 4, "include_static_vectors": False}
    encoders = [
        *(model(f"HashEmbedCNN.v{version}", **cnn) for version in (1, 2)),
        *(_tok2vec(model(f"CharacterEmbed.v{version}", **characters)) for version in (1, 2)),
        _tok2vec(_embed(include_static_vectors=True), _encode("MishWindowEncoder.v2")),
        _tok2vec(_embed(1), _encode("MaxoutWindowEncoder.v1"), version=1),
        _tok2vec(encode=_encode("MishWindowEncoder.v1"), version=1),
        model("Tok2VecListener.v1", width=WIDTH, upstream="*"),
    ]
    yield from (("tagger", model("Tagger.v2", tok2vec=encoder)) for encoder in encoders)
    yield "tagger", model("Tagger.v1", tok2vec=plain)

    steps = {"tok2vec": plain, "extra_state_tokens": False, "hidden_width": 4, "use_upper": True}
    yield "ner", model("TransitionBasedParser.v1", state_type="ner", maxout_pieces=2, **steps)
    yield "ner", model("TransitionBasedParser.v2", state_type="ner", maxout_pieces=3, **steps)

    exclusive = {"exclusive_classes": True}
    bow = {"ngram_size": 2, "no_output_layer": False, **exclusive}
    small_bow = model("TextCatBOW.v3", length=64, **bow)
    reductions = {f"use_reduce_{kind}": True for kind in ("first", "last", "max", "mean")}
    old = {
        "width": WIDTH,
        "embed_size": 32,
        "conv_depth": 1,
        "window_size": 1,
        "ngram_size": 1,
        "dropout": None,
    }
    for classifier in (
        *(model(f"TextCatBOW.v{version}", **bow) for version in (1, 2)),
        small_bow,
        *(model(f"TextCatCNN.v{version}", tok2vec=plain, **exclusive) for version in (1, 2)),
        model("TextCatEnsemble.v1", pretrained_vectors=None, **old, **exclusive),
        model("TextCatEnsemble.v2", tok2vec=plain, linear_model=small_bow),
        model("TextCatParametricAttention.v1", tok2vec=plain, **exclusive),
        model("TextCatReduce.v1", tok2vec=plain, **reductions, **exclusive),
    ):
        yield "textcat", classifier

    scorer = {"@layers": "spacy.LinearLogistic.v1"}
    reducer = {"@layers": "spacy.mean_max_reducer.v1", "hidden_size": 4}
    yield "spancat", model("SpanCategorizer.v1", tok2vec=plain, scorer=scorer, reducer=reducer)
    yield "span_finder", model("SpanFinder.v1", tok2vec=plain, scorer=scorer | {"nO": 2})


def _bare_models():
    """Those that no component trains by itself, or not without a knowledge base."""
    yield from (model(f"EntityLinker.v{version}", tok2vec=_tok2vec(), nO=5) for version in (1, 2))
    sizes = {"maxout_pieces": 2, "hidden_size": 6}
    yield model("PretrainCharacters.v1", n_characters=2, **sizes)
    yield from (model("PretrainVectors.v1", loss=loss, **sizes) for loss in ("cosine", "L2"))


def _pipeline():
    nlp = spacy.blank("xx")
    docs = annotated_docs(nlp.vocab, 3)
    words = sorted({token.text for doc in docs for token in doc})
    nlp.vocab.vectors = spacy.vectors.Vectors(data=noise(len(words), 5), keys=words)
    for word in words:
        nlp.vocab[word].rank = words.index(word)
    return nlp, docs


def _seeded(network):
    # HashEmbed takes its seed from a count of the models that the process has made.
    for position, node in enumerate(network.walk()):
        if "seed" in node.attrs:
            node.attrs["seed"] = position
    return network


def _weights(network):
    arrays = [node.get_param(name) for node in network.walk() for name in node.param_names]
    return [array[array != 0] for array in arrays]  # Some tables are huge, and nearly all zeros.


def _train_component(factory, config):
    nlp, docs = _pipeline()
    if "Listener" in str(config):
        nlp.add_pipe("tok2vec", config={"model": _tok2vec()})
    nlp.add_pipe(factory, config={"model": config})
    networks = [_seeded(component.model) for _, component in nlp.pipeline]
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in docs]
    optimizer = nlp.initialize(lambda: examples, sgd=SGD(0.05, grad_clip=0))
    for _ in range(2):
        nlp.update(examples, sgd=optimizer, drop=0.1)
    doc = nlp(docs[0].text)
    labels = doc.to_array(["TAG", "ENT_IOB", "ENT_TYPE"])
    return list(map(_weights, networks)), labels, numpy.array(list(doc.cats.values()), "f")


def _train_bare(config):
    nlp, docs = _pipeline()
    resolved = spacy.registry.resolve({"it": config, "tok2vec": _tok2vec()})
    is_objective = "Pretrain" in config["@architectures"]
    network = resolved["it"]
    if is_objective:
        network = network(nlp.vocab, resolved["tok2vec"].initialize(X=docs))
    _seeded(network).initialize(X=docs)
    Y, backprop = network.begin_update(docs)
    loss, dY = network.attrs["loss"](network.ops, docs, Y) if is_objective else (0.0, Y)
    backprop(dY)
    network.finish_update(SGD(0.05, grad_clip=0))
    return _weights(network), Y, numpy.float32(loss)


def cases():
    components, bare = list(_components()), list(_bare_models())
    known = {name.replace("-legacy", "") for name in spacy.registry.architectures.get_all()}
    missing = {name for name in known - LEFT_OUT if repr(name) not in str([components, bare])}
    assert not missing, f"these architectures have no case: {missing}"
    for index, (factory, config) in enumerate(components):
        name = f"architecture {index} {config['@architectures']}"
        yield name, partial(_train_component, factory, config)
    for index, config in enumerate(bare):
        yield f"architecture {index} {config['@architectures']}", partial(_train_bare, config)
