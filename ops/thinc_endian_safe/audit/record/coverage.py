"""What the texts exercised. A proof says nothing of a label or a rule that never came up."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from ..report.keys import Coverage, UnusedRules
from .annotations import beyond_tokens, canonical, scores_of_categories
from .values import is_plain_numeric, spans_of

_SHOWN_RULES = 20
_ATTRIBUTES = (
    *("ORTH", "SPACY", "NORM", "TAG", "POS", "MORPH", "LEMMA", "DEP", "HEAD", "SENT_START"),
    *("ENT_TYPE", "ENT_KB_ID", "ENT_ID"),
)
_KINDS = {"entities": "doc.ents", "categories": "doc.cats", "spans": "doc.spans"}


@dataclass
class Counts:
    documents: int = 0
    tokens: int = 0
    labels: Counter[tuple[str, str]] = field(default_factory=Counter)  # By kind and label.
    components: set[str] = field(default_factory=set)  # Those that changed a document.
    rules: set[tuple[str, str]] = field(default_factory=set)  # By component and rule.

    def add(self, other: "Counts") -> None:
        self.documents += other.documents
        self.tokens += other.tokens
        self.labels += other.labels
        self.components |= other.components
        self.rules |= other.rules

    def add_document(self, doc: Any) -> None:
        self.documents += 1
        self.tokens += len(doc)
        self.labels.update(("entities", entity.label_) for entity in doc.ents)
        spans = (span for group in doc.spans.values() for span in spans_of(group))
        self.labels.update(("spans", span.label_) for span in spans)
        # Where the scores add up to 1 the classes exclude each other, and the top one is chosen.
        scores = scores_of_categories(doc)
        top = max(scores.values()) if abs(sum(scores.values()) - 1) < 1e-3 else None
        chosen = (label for label, score in scores.items() if score > 0.5 or score == top)
        self.labels.update(("categories", str(label)) for label in chosen)


@dataclass
class Repertoire:
    """All that a pipeline could show."""

    components: list[str]
    labels: list[tuple[str, str]]
    rules: dict[str, list[str]]

    def coverage(self, counts: Counts) -> Coverage:
        def by_label(kind: str) -> dict[str, int]:
            keys = sorted({*self.labels, *counts.labels})
            return {label: counts.labels[kind, label] for each, label in keys if each == kind}

        unused: list[UnusedRules] = [
            {
                "component": name,
                "rules": len(rules),
                "unused": len(idle),
                "names": idle[:_SHOWN_RULES],
            }
            for name, rules in self.rules.items()
            if (idle := [rule for rule in rules if (name, rule) not in counts.rules])
        ]
        return {
            "documents": counts.documents,
            "tokens": counts.tokens,
            "entities": by_label("entities"),
            "categories": by_label("categories"),
            "spans": by_label("spans"),
            "unused_components": [
                name for name in self.components if name not in counts.components
            ],
            "unused_rules": unused,
        }


class Watcher:
    """Runs a pipeline that is our own copy, and counts what its components do."""

    def __init__(self, nlp: Any) -> None:
        self._nlp, self.counts = nlp, Counts()
        self._exercised: set[str] = set()
        labels = [
            (kind, str(label))
            for name, component in nlp.pipeline
            for kind, attribute in _KINDS.items()
            if attribute in nlp.get_pipe_meta(name).assigns
            for label in getattr(component, "labels", ())
        ]
        rules = {name: self._watch_rules(name, component) for name, component in nlp.pipeline}
        self.repertoire = Repertoire(list(nlp.pipe_names), labels, rules)

    def pipe(self, texts: list[str]) -> list[Any]:
        """As `nlp.pipe`, but it stops around each component that has changed nothing so far."""
        self.counts = Counts()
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
            self.counts.add_document(doc)
        self.counts.components |= self._exercised
        return docs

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
        return _by_label(component.patterns), lambda each: " ".join(
            strings[each[0]].rsplit(separator, 1)
        ).strip()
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
