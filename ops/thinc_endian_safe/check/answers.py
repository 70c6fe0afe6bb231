"""Runs the known answers of whole models and files, on whatever backend is current."""

import json
from collections.abc import Callable
from functools import partial
from importlib import import_module, util

from thinc.backends import get_current_ops

from ..hooks.arithmetic import model_ids
from ..hooks.byte_order import docbin, kb, tables
from ..inference import parser_steps
from ..patching import attempts
from . import cases, transformer_case
from .reports import CaseRow

_FILES = {"docbin": (docbin, "tokens"), "kb": (kb, "kb"), "table": (tables, "lookups")}


def has_spacy() -> bool:
    return util.find_spec("spacy") is not None


def run() -> list[CaseRow]:
    rows = list(map(_digest_row, cases.THINC_CASES))
    if has_spacy():
        rows += map(_digest_row, (cases.pipeline, parser_scores))
        for name, (hook, module) in _FILES.items():
            rows.append(_file_row(f"{name}_written", hook.writes, module))
            rows.append(_file_row(f"{name}_read", partial(hook.reads, order="little"), module))
    if get_current_ops().name == "endian_safe":
        rows.append(_digest_row(transformer_case.transformer))
    return rows


def parser_scores() -> str:
    """From the compiled loop, wherever that is what production runs."""
    nlp, heard = cases.tiny_pipeline(), []
    for text in cases.TEXTS:
        attempts.with_value(parser_steps.listener, lambda *told: heard.append(told[2]), nlp, text)
    return cases.digest(*heard) if heard else cases.parser_scores()


def arithmetic_is_right() -> bool:
    """Whether the current backend rounds the known answers as stock Thinc does on AVX2 x86."""
    tried = cases.gemm, cases.layer_norm, cases.activations
    return all(_digest_row(case)["ok"] for case in tried)


def _digest_row(case: Callable[[], str]) -> CaseRow:
    known = json.loads((cases.DATA / "expected.json").read_text("utf8"))
    expected = {**known, "transformer": transformer_case.DIGEST}[case.__name__]

    def problem() -> str | None:
        return None if (answer := case()) == expected else f"got {answer}, but x86 gives {expected}"

    return _row(case.__name__, problem)


def _file_row(name: str, is_right: Callable[..., bool], module: str) -> CaseRow:
    wrong = "it is not as on x86"
    return _row(name, lambda: None if is_right(import_module(f"spacy.{module}")) else wrong)


def _row(name: str, find_problem: Callable[[], str | None]) -> CaseRow:
    try:
        problem = model_ids.uncounted(find_problem)
    except Exception as error:  # A crash is one of the faults being looked for.
        problem = attempts.described(error)
    return {"name": name, "ok": problem is None, "problem": problem}
