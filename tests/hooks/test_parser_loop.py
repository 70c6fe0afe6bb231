"""Our loop against spaCy's own, on untrained weights, whose choices are close and varied."""

from unittest import mock

import pytest
from spacy.pipeline import DependencyParser, transition_parser
from spacy.tokens import Span
from spacy.training import Example

from support.corpus import annotated_docs, tiny_pipeline
from support.known_answers import with_noise
from thinc_endian_safe import _kernels
from thinc_endian_safe.check import cases
from thinc_endian_safe.hooks.speed.parser_loop import PARTS

MODELS = [{}, {"maxout_pieces": 1}, {"maxout_pieces": 3}, {"use_upper": False}]
MODELS += [pytest.param({"use_upper": False, "maxout_pieces": 1}, marks=pytest.mark.slow_on_s390x)]
WIDE = pytest.param({"hidden_width": 260}, marks=pytest.mark.slow_on_s390x)  # Over one block of k.


@pytest.mark.parametrize("name", ["parser", "ner"])
@pytest.mark.parametrize("model", [*MODELS, WIDE], ids=str)
def test_same_annotations_as_spacys_loop(activate, name, model):
    nlp = tiny_pipeline([name])
    config = dict(nlp.get_pipe_config(name))
    config["model"] = {**config["model"], **model}
    component = nlp.replace_pipe(name, config.pop("factory"), config=config)
    docs = annotated_docs(nlp.vocab, 6)
    lower = component.model.get_ref("lower")
    lower.init = lambda layer, X, Y: None  # Its initialiser takes seconds under emulation.
    nlp.initialize(lambda: [Example(nlp.make_doc(doc.text), doc) for doc in docs])
    features, width, pieces, inputs = map(lower.get_dim, ("nF", "nO", "nP", "nI"))
    shapes = {"W": (features, width, pieces, inputs), "b": (width, pieces)}
    for parameter, shape in {**shapes, "pad": (1, features, width, pieces)}.items():
        lower.set_param(parameter, lower.ops.alloc(shape))
    component.add_label("UNSEEN")
    with_noise(component.model)
    assert component.model.attrs["unseen_classes"]

    texts = [doc.text for doc in docs] + [""]

    def annotations():
        """With sound weights, and then with one bias at a time that is not a number."""
        found = [[doc.to_json() for doc in nlp.pipe(texts)]]
        layers = [lower, component.model.get_ref("upper")]
        for bias in (layer.get_param("b").ravel() for layer in layers if layer.has_param("b")):
            for index, value in [(0, "nan"), (1, "nan"), (2, "nan"), (1, "inf")]:
                sound, bias[index] = bias[index], float(value)
                found.append([doc.to_json() for doc in nlp.pipe(texts[:2])])
                bias[index] = sound
        return found

    with mock.patch.object(_kernels, "parse", wraps=_kernels.parse) as parse:
        ours = annotations()
    assert parse.called
    activate(skip="parser_loop")
    assert ours == annotations()


@pytest.mark.parametrize("lead", [0, 0.5, 50, "tie", "nan"])
def test_the_move_outside_is_taken_only_where_spacy_takes_it(activate, lead):
    nlp = cases.tiny_pipeline()
    ner = nlp.get_pipe("ner")
    upper, outside = ner.model.get_ref("upper"), ner.move_names.index("O")
    W, b = (upper.get_param(name).copy() for name in "Wb")
    if lead == "tie":  # With a move that comes earlier, and is valid too.
        rival = next(i for i, name in enumerate(ner.move_names) if name.startswith("U-"))
        b[outside] += 50
        W[rival], b[rival] = W[outside], b[outside]
    elif lead == "nan":
        b[outside] += 50
        b[0] = float("nan")
    else:
        b[outside] += lead
    upper.set_param("W", W)
    upper.set_param("b", b)

    def entities():
        docs = [nlp.make_doc(text) for text in cases.TEXTS * 2]
        for doc in docs[: len(cases.TEXTS)]:  # "O" is not valid in these.
            doc.set_ents([Span(doc, 0, min(3, len(doc)), ner.labels[0])], default="unmodified")
        return [doc.to_array(["ENT_IOB", "ENT_TYPE"]).tolist() for doc in ner.pipe(docs)]

    with mock.patch.object(_kernels, "advance_entities", wraps=_kernels.advance_entities) as ours:
        found = entities()
    assert ours.called
    activate(skip="parser_loop")
    assert found == entities()


def test_the_hooks_own_proof_meets_every_kind_of_move():
    heads, _, places, _ = PARTS[-1].sample(transition_parser)[0].astype("i").T
    assert min(heads) < 0 < max(heads)
    assert set(places) == {1, 2, 3}


def test_prediction_calls_no_override_of_transition_states_as_in_stock():
    class Overriding(DependencyParser):
        def transition_states(self, states, scores):
            raise AssertionError("spaCy calls this only to train")

    nlp = cases.tiny_pipeline()
    expected, parser = nlp(cases.TEXTS[0]).to_json(), nlp.get_pipe("parser")
    overriding = Overriding(nlp.vocab, parser.model, moves=parser.moves)
    doc = nlp.make_doc(cases.TEXTS[0])
    for name, component in nlp.pipeline:
        doc = (overriding if name == "parser" else component)(doc)
    assert doc.to_json() == expected
