"""Tells the order of the n-gram classifiers in a saved model."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy

from ..formats import msgpack, ngrams
from . import roles
from .reports import Classifier

WARNING = (
    "This classifier's n-grams are big-endian, and no conversion changes that. thinc-endian-safe "
    "serves it rightly, on x86 with THINC_ENDIAN_SAFE=on. For stock spaCy on x86, retrain it."
)


def in_models(models: list[dict[str, Any]], path: Path, message: Any) -> list[Classifier]:
    """`message` is the whole file's, whose arrays are not decoded."""
    try:
        tables = [each for model in models for each in _tables(model)]
    except (KeyError, IndexError, TypeError, AttributeError, ZeroDivisionError) as error:
        raise ValueError(f"the model is corrupt: {error!r}") from None
    language, strings = _words(path, message) if tables else ("", [])
    decisions = (table.decide(language, strings, stated) for table, stated in tables)
    return [{"order": order, "evidence": evidence} for order, evidence in decisions]


def _tables(model: dict[str, Any]) -> Iterator[tuple[ngrams.Table, str | None]]:
    def named(name: str) -> list[int]:
        return [index for index, node in enumerate(model["nodes"]) if node["name"] == name]

    def attr(index: int, name: str, default: Any = None) -> Any:
        packed = model["attrs"][index].get(name)
        return default if packed is None else msgpack.unpack(packed, "the model")

    for extractor, table in zip(named(ngrams.EXTRACTOR), named(ngrams.TABLE)):
        if attr(extractor, "ngram_size") > 1 and (saved := model["params"][table]["W"]):
            W = numpy.frombuffer(saved[b"data"], msgpack.dtype_of(saved))
            layout = model["nodes"][table]["dims"]["length"], attr(table, "v1_indexing", True)
            yield ngrams.Table(W, *layout), attr(extractor, ngrams.ORDER)


def _words(path: Path, message: Any) -> tuple[str, list[str]]:
    """The language and the strings that were saved with it. A lone model is tried as English."""
    language, strings = "en", []
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):  # Others report damage.
        if "vocab" in message:  # From `to_bytes`.
            vocab = msgpack.unpack(message["vocab"], "the vocabulary", decode_arrays=False)
            strings = json.loads(vocab["strings"])
            language = json.loads(message["meta.json"])["lang"]
        else:
            root = roles.pipeline_of(path) or path.parent
            language = roles.setting(roles.config_in(root), "nlp", "lang", default=language)
            strings = json.loads((root / "vocab/strings.json").read_bytes())
    is_list = isinstance(strings, list)
    return str(language), [each for each in strings if isinstance(each, str)] if is_list else []
