"""Runs a pipeline and writes down what it did, the same way for `record` and for `verify`."""

import hashlib
import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy

from .. import digests, folders, host
from ..byteorder import to_native
from ..models import does_work, layers_by_path
from .recordfile import Frame

_TOKEN_ATTRIBUTES = (
    *("text", "whitespace_", "norm_", "tag_", "pos_", "morph", "lemma_", "dep_"),
    *("is_sent_start", "ent_iob_", "ent_type_", "ent_kb_id_", "ent_id_"),
)


class Observer:
    """Loads a pipeline of its own, and taps each layer that does work."""

    def __init__(self, pipeline: str) -> None:
        self.name, self.nlp = pipeline, _load(pipeline)
        self.layers = {p: n for p, n in layers_by_path(self.nlp).items() if does_work(n)}
        self.calls: list[Frame] = []  # Of the last batch, as far as it got.
        self._sampled = False
        for path, node in self.layers.items():
            node._func = self._tap(path, node._func)

    def header(self) -> Frame:
        from .. import selfcheck

        files = folders.files(self.nlp.path) if self.nlp.path else {}
        return {
            "pipeline": self.name,
            "host": {**host.describe(), "reference_arithmetic": selfcheck.gemm_is_right()},
            "files": {name: digests.of_file(path) for name, path in files.items()},
            "parameters": {
                path: {
                    name: digests.of_array(node.get_param(name))
                    for name in filter(node.has_param, node.param_names)
                }
                for path, node in self.layers.items()
            },
        }

    def run(self, texts: list[str], places: list[str], sampled: bool) -> Frame:
        """One batch. Each layer's output is kept whole if `sampled`, and always as a digest."""
        self.calls, self._sampled = [], sampled
        docs = self.nlp.pipe(texts, batch_size=len(texts))
        documents = [
            {"text": text, "place": place, **_describe(doc)}
            for text, place, doc in zip(texts, places, docs, strict=True)
        ]
        return {"documents": documents, "sampled": sampled, "calls": self.calls}

    def _tap(self, path: str, forward: Callable[..., Any]) -> Callable[..., Any]:
        def tapped(model: Any, X: Any, is_train: bool) -> Any:
            result = forward(model, X, is_train=is_train)
            arrays = list(_arrays_in(result[0]))
            summary = "".join(f"{a.dtype.name}{a.shape}{digests.of_array(a)}" for a in arrays)
            self.calls.append(
                {
                    "path": path,
                    "layer": model.name,
                    "dtypes": list(dict.fromkeys(array.dtype.name for array in arrays)),
                    "digest": hashlib.sha256(summary.encode()).hexdigest()[:32],
                    # Copied, since later layers work in place.
                    "outputs": [array.copy() for array in arrays] if self._sampled else [],
                }
            )
            return result

        return tapped


def _load(pipeline: str) -> Any:
    try:
        import spacy
    except ImportError:
        raise ImportError("this command needs spaCy: pip install 'spacy>=3.8,<3.9'") from None
    try:
        return spacy.load(pipeline)
    except Exception as error:  # A damaged file can fail in any way.
        raise ValueError(f"cannot load the pipeline {pipeline}: {error}") from error


def _arrays_in(value: Any) -> Iterator[Any]:
    if isinstance(value, numpy.ndarray):
        if value.dtype.kind in "fiub":
            yield _canonical(value)
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from _arrays_in(item)
    elif hasattr(value, "lengths"):  # Ragged or Padded
        yield from _arrays_in((value.data, value.lengths))


def _canonical(array: Any) -> Any:
    """Native, and with one kind of NaN: x86 and s390x give theirs different signs."""
    array = to_native(numpy.asarray(array))
    if array.dtype.kind == "f" and (missing := numpy.isnan(array)).any():
        return numpy.where(missing, array.dtype.type("nan"), array)
    return array


def _describe(doc: Any) -> Frame:
    """`tokens` and `labels` must match exactly. `numbers` may differ by the tolerance."""
    tokens = {
        name.rstrip("_"): [str(getattr(token, name)) for token in doc] for name in _TOKEN_ATTRIBUTES
    }
    tokens["head"] = [str(token.head.i) for token in doc]
    labels, numbers = {}, {"tensor": doc.tensor, "vector": doc.vector}
    if doc.vocab.vectors.size:
        numbers["token vectors"] = [token.vector for token in doc]
    for name, group in doc.spans.items():
        spans = [[span.start, span.end, span.label_, span.kb_id_, span.id_] for span in group]
        labels[f"spans {name}"] = json.dumps(spans, ensure_ascii=False)
        if "scores" in group.attrs:
            numbers[f"span scores {name}"] = group.attrs["scores"]
    if doc.cats:
        # However close two scores are, a different winner is a different answer.
        labels["top category"] = str(max(doc.cats, key=doc.cats.get))
        labels["categories over 0.5"] = ", ".join(str(c) for c, p in doc.cats.items() if p > 0.5)
        numbers.update({f"cats {label}": float(score) for label, score in doc.cats.items()})
    for key, value in doc.user_data.items():
        name = f"user data {key}"
        is_number = isinstance(value, (float, numpy.number, numpy.ndarray))
        if is_number and numpy.asarray(value).dtype.kind in "fiub":
            numbers[name] = value
        else:
            labels[name] = json.dumps(value, skipkeys=True, default=lambda o: type(o).__name__)
    return {
        "tokens": tokens,
        "labels": labels,
        "numbers": {k: _canonical(v) for k, v in numbers.items()},
    }
