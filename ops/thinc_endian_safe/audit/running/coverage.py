"""What the texts exercised. A proof says nothing of a label or a rule that never came up."""

from collections.abc import Callable, Iterable
from typing import Any

from ..model.job import Counts
from ..record.annotations import beyond_tokens, canonical, scores_of_categories
from ..record.values import is_plain_numeric, spans_of

_ATTRIBUTES = (
    *("ORTH", "SPACY", "NORM", "TAG", "POS", "MORPH", "LEMMA", "DEP", "HEAD", "SENT_START"),
    *("ENT_TYPE", "ENT_KB_ID", "ENT_ID"),
)
_KINDS = {"entities": "doc.ents", "categories": "doc.cats", "spans": "doc.spans"}


class Watcher:
    """Runs a pipeline that is our own copy, and counts what its components do."""

    def __init__(self, nlp: Any) -> None:
        self._nlp, self.counts = nlp, Counts()
        self._exercised: set[str] = set()
        self.labels = [
            (kind, str(label))
            for name, component in nlp.pipeline
            for kind, attribute in _KINDS.items()
            if attribute in nlp.get_pipe_meta(name).assigns
            for label in getattr(component, "labels", ())
        ]
        self.rules = {name: self._watch_rules(name, component) for name, component in nlp.pipeline}

    def pipe(self, texts: list[str]) -> list[Any]:
        """As `nlp.pipe`, but it stops around each component that has changed nothing so far."""
        docs, due = texts, []
        for name in self._nlp.pipe_names:
            if name in self._exercised:
                due.append(name)
                continue
            docs, due = self._run(docs, due), []
            before = list(map(_state, docs))
            docs = self._run(docs, [name])
            if before != list(map(_state, docs)):
                self._exercised.add(name)
        docs = self._run(docs, due)
        for doc in docs:
            self._count(doc)
        self.counts.components |= self._exercised
        return docs

    def _count(self, doc: Any) -> None:
        self.counts.documents += 1
        self.counts.tokens += len(doc)
        labels, scores = self.counts.labels, scores_of_categories(doc)
        labels.update(("entities", entity.label_) for entity in doc.ents)
        labels.update(("spans", s.label_) for group in doc.spans.values() for s in spans_of(group))
        # Where the scores add up to 1 the classes exclude each other, and the top one is chosen.
        top = max(scores.values()) if abs(sum(scores.values()) - 1) < 1e-3 else None
        chosen = (label for label, score in scores.items() if score > 0.5 or score == top)
        labels.update(("categories", str(label)) for label in chosen)

    def _run(self, inputs: list[Any], components: list[str]) -> list[Any]:
        others = [name for name in self._nlp.pipe_names if name not in components]
        return list(self._nlp.pipe(inputs, batch_size=max(len(inputs), 1), disable=others))

    def _watch_rules(self, name: str, component: Any) -> list[str]:
        rules, rule_of = _rules(component)
        if rules:
            match = component.match

            def watched(doc: Any) -> Any:
                matches = match(doc)
                self.counts.rules.update((name, rule_of(each)) for each in matches)
                return matches

            component.match = watched
        return rules


def _rules(component: Any) -> tuple[list[str], Callable[[Any], str]]:
    """The names of a ruler's rules, and a function that gives the rule behind a match."""
    from spacy.pipeline import AttributeRuler, EntityRuler, SpanRuler

    # A subclass that matches in its own way may return anything.
    match = getattr(type(component), "match", None)
    if match is AttributeRuler.match:
        return [str(n + 1) for n in range(len(component.attrs))], lambda each: str(each[0] + 1)
    if match is SpanRuler.match:
        return _by_label(component.patterns), lambda span: f"{span.label_} {span.id_}".strip()
    if match is EntityRuler.match:
        strings, separator = component.nlp.vocab.strings, component.ent_id_sep
        names = _by_label(component.patterns)
        return names, lambda each: " ".join(strings[each[0]].rsplit(separator, 1)).strip()
    return [], str


def _by_label(patterns: Iterable[dict[str, Any]]) -> list[str]:
    """spaCy does not say which pattern matched, only its label and id."""
    return sorted({f"{each['label']} {each.get('id') or ''}".strip() for each in patterns})


def _state(doc: Any) -> tuple[Any, ...]:
    labels, numbers = beyond_tokens(doc, set())
    # An empty group of spans is what a component leaves when it finds nothing.
    found = {name: value for name, value in labels.items() if value != "[]"}
    tensor = doc.tensor if is_plain_numeric(doc.tensor) else ()
    arrays = (canonical(array).tobytes() for array in (tensor, *numbers.values()))
    return doc.to_array(_ATTRIBUTES).tobytes(), found, b"".join(arrays)
