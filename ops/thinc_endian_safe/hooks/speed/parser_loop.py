"""Sends greedy parsing through `inference.parser_steps`, which gives the same parses sooner."""

from collections.abc import Callable
from typing import Any

from ...inference import parser_steps, recognition
from ...patching.functions import defined_in
from ...patching.patches import Patch, SetEntry, require, wrap
from ..hook import SPEED, Hook, Part, StepAside


def _greedy_parse(original: Callable[..., Any], parser: Any, docs: Any, drop: float = 0.0) -> Any:
    if parser_steps.can_run(parser.model):
        return parser_steps.greedy_parse(parser, docs, drop)
    return original(parser, docs, drop)


def _patches(module: Any) -> list[Patch]:
    require(module.Parser, "_ensure_labels_are_added", "transition_states")
    # We do not call what we replace, so another library's wrapper around it would stop running.
    if type(module.Parser.greedy_parse) is not type(module.Parser.transition_states):
        raise StepAside("another library has patched Parser.greedy_parse")
    return [wrap(module.Parser, "greedy_parse", _greedy_parse)]


def _model_patches(module: Any) -> list[Patch]:
    return [SetEntry(recognition.KINDS, defined_in(module, "forward"), "parser_model")]


_STEPS = {
    "spacy/pipeline/transition_parser.pyx": "Parser.greedy_parse Parser._parseC "
    "Parser.transition_states",
    "spacy/ml/parser_model.pyx": "get_c_weights predict_states sum_state_features "
    "ParserStepModel.__init__ ParserStepModel.get_token_ids precompute_hiddens.__init__",
    "thinc/model.py": "set_dropout_rate Model.layers Model.attrs",
    "thinc/backends/linalg.pxd": "Vec.arg_max",
}

HOOK = Hook(
    "parser_loop",
    SPEED,
    "the parser and NER step in compiled code, without GIL traffic",
    [
        Part("spacy.ml.tb_framework", _model_patches, {"spacy/ml/tb_framework.py": "forward"}),
        Part("spacy.pipeline.transition_parser", _patches, _STEPS),
    ],
)
