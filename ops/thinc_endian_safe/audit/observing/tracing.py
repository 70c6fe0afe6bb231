"""Notes the state of every field after each component, to find where two runs part."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..comparing.compare import digest
from ..record import annotations, fields

# In the order in which they ran: each component, and a digest for each subject after it.
Trace = dict[str, dict[str, str]]
TOKENIZER, GETTER = "tokenizer", "its getter"


def trace(nlp: Any, batches: list[list[str]], getters: Sequence[str]) -> Trace:
    states: dict[str, dict[str, Any]] = defaultdict(lambda: defaultdict(hashlib.sha256))

    def note(component: str, docs: list[Any], getters: Sequence[str] = ()) -> None:
        for place, doc in enumerate(docs):
            described = annotations.describe(doc, set(), getters)
            numbers = {name: digest(array) for name, array in described["numbers"].items()}
            for part in described["tokens"], described["labels"], numbers:
                for field, value in part.items():
                    state = states[component][fields.subject(field, described["labels"])]
                    state.update(json.dumps([place, field, value]).encode())

    for texts in batches:
        note(TOKENIZER, docs := list(map(nlp.make_doc, texts)))
        for name in nlp.pipe_names:
            others = [other for other in nlp.pipe_names if other != name]
            note(name, docs := list(nlp.pipe(docs, batch_size=len(docs), disable=others)))
        note(GETTER, docs, getters)
    return {
        name: {s: each.hexdigest() for s, each in state.items()} for name, state in states.items()
    }
