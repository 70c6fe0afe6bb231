"""Sends greedy parsing through `inference.parser_steps`, which gives the same parses sooner."""

from typing import Any

from ...backend.samples import wave
from ...inference import parser_steps
from ...patching.patches import Gate, Original, Patch, wrap
from .. import specimens
from ..hook import Part, StepAside
from .fused_layers import recognising


def _greedy_parse(original: Original, parser: Any, docs: Any, drop: float = 0.0) -> Any:
    if parser_steps.can_run(parser):
        return parser_steps.greedy_parse(parser, docs, drop)
    return original(parser, docs, drop)


def _replace(module: Any, gate: Gate) -> Patch | list[Patch]:
    # We do not call what we replace, so another library's wrapper around it would stop running.
    if type(module.Parser.greedy_parse) is not type(module.Parser.transition_states):
        raise StepAside("another library has patched Parser.greedy_parse")
    return wrap("Parser.greedy_parse", _greedy_parse)(module, gate)


def _parses(module: Any) -> Any:
    """On untrained weights, whose choices are close and varied."""
    from spacy.ml.models import build_tb_parser_model
    from spacy.pipeline import DependencyParser, EntityRecognizer
    from thinc.model import Model

    def embed(model: Any, docs: Any, is_train: bool) -> Any:
        return [wave(len(doc), 4) for doc in docs], None

    docs = specimens.docs("a " * 12, "", "b c a " * 3)
    for kind, component, labels in [
        ("parser", DependencyParser, ("ROOT", "dep", "first")),
        ("ner", EntityRecognizer, ("A", "B")),
    ]:
        model = build_tb_parser_model(Model("rows", embed, dims={"nO": 4}), kind, False, 8, 2, True)
        parser = component(docs[0].vocab, model)
        if kind == "ner":
            parser.moves.add_action(parser.moves.action_types[-1], "")  # The move "O".
        for label in labels:
            parser.add_label(label)
        unseen = specimens.ready(model, nI=8).attrs["unseen_classes"]
        unseen.update(range(4, parser.moves.n_moves))
        parser.set_annotations(docs, parser.greedy_parse(docs))
    return [doc.to_array(["HEAD", "DEP", "ENT_IOB", "ENT_TYPE"]) for doc in docs]


SUMMARY = "the parser and NER step in compiled code, without GIL traffic"
PARTS = [
    recognising("spacy.ml.tb_framework", "parser_model"),
    Part("spacy.pipeline.transition_parser", [_replace], "greedy parsing", sample=_parses),
]
