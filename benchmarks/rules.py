"""Rulers and matchers against stock, on the first 100 lines of a file of sentences."""

import random
import sys
from pathlib import Path

from measure import COUNTING, cost, in_process, peak_memory, print_table, verdict

SENTENCES = 4 if COUNTING else 100
MANY = 10_000
NO_SLOWER = 0.95  # Equal code varies by this much from one process to the next.


def token_patterns(count, docs):
    """Each starts with a word or a short list. One word in twenty is from the texts."""
    rng, seen = random.Random(0), sorted({token.lower_ for doc in docs for token in doc})

    def word():
        return rng.choice(seen) if rng.random() < 0.05 else f"term{rng.randrange(MANY)}"

    def some_words():
        return {"LOWER": word() if rng.random() < 0.7 else {"IN": [word() for _ in range(3)]}}

    others = [{"LIKE_NUM": True}, {"IS_PUNCT": True, "OP": "?"}, {"IS_TITLE": True, "OP": "+"}]
    return [
        [some_words()]
        + [some_words() if rng.random() < 0.8 else rng.choice(others) for _ in range(length)]
        for length in rng.choices(range(3), k=count)
    ]


def ruler(nlp, docs, count):
    component = nlp.add_pipe("entity_ruler", config={"overwrite_ents": True})
    patterns = enumerate(token_patterns(count, docs))
    component.add_patterns([{"label": f"L{i % 20}", "pattern": each} for i, each in patterns])
    return component


def matcher(nlp, docs, count):
    from spacy.matcher import Matcher

    made = Matcher(nlp.vocab)
    for number, pattern in enumerate(token_patterns(count, docs)):
        made.add(f"K{number}", [pattern])
    return made


def on_a_long_span(nlp, docs, count):
    """One Span holds all the texts, and is matched once in a pass."""
    from spacy.tokens import Doc

    made, section = matcher(nlp, docs, count), Doc.from_docs(docs)[1:]
    return lambda doc: made(section) if doc is docs[0] else None


def changing_matcher(nlp, docs, count):
    made = matcher(nlp, docs, count)

    def add_call_and_remove(doc):
        made.add("PASSING", [[{"ORTH": doc[0].text}, {}]])
        matches = made(doc)
        made.remove("PASSING")
        return matches

    return add_call_and_remove


def cost_and_answers(lines, make, count):
    import spacy

    nlp = spacy.blank("en")
    docs = list(nlp.pipe(lines))
    apply = make(nlp, docs, count)
    answers = [apply(doc) for doc in docs * (3 if COUNTING else 1)]  # This pass builds the index.
    if make is ruler:
        answers = [[(each.label, each.start, each.end) for each in doc.ents] for doc in answers]
    # A small matcher's pass takes milliseconds, and a shared host can be slow for longer.
    repeats = 1 if COUNTING else max(5, 2000 // max(count, 10))
    least = min(cost(lambda: list(map(apply, docs))) for _ in range(repeats))
    return least / sum(map(len, docs)), answers


def growth_of_memory(lines):
    """Over many calls of a matcher whose patterns come and go."""
    import spacy

    nlp = spacy.blank("en")
    docs = list(nlp.pipe(lines))
    apply, peaks = changing_matcher(nlp, docs, 100), []
    for passes in (20, 200):
        for doc in docs * passes:
            apply(doc)
        peaks.append(peak_memory())
    return peaks[1] - peaks[0]


# Title, how to make it, and its patterns.
WORKLOADS = [
    ("A ruler with 10,000 patterns", ruler, MANY),
    ("A ruler with 1,000 patterns", ruler, 1000),
    ("A matcher with 30 patterns", matcher, 30),
    ("A matcher with 10 patterns", matcher, 10),
    ("A matcher with 3 patterns", matcher, 3),
    ("A matcher with one pattern", matcher, 1),
    ("100 patterns, and one that changes at each call", changing_matcher, 100),
    ("A matcher with 3 patterns, on a long `Span`", on_a_long_span, 3),
]


def main(path):
    lines = Path(path).read_text("utf8").splitlines()[:SENTENCES]
    unit, scale = ("Thousand instructions", 1e-3) if COUNTING else ("Microseconds", 1e6)
    rows, targets = [[f"{unit} per word", "Ours", "Stock", "Ratio"]], []
    for title, *workload in WORKLOADS:
        target = 200 if MANY in workload else NO_SLOWER
        turns = [
            [in_process(cost_and_answers, lines, *workload, mode=mode) for mode in ("on", "off")]
            for _ in range(1 if COUNTING else 2 if MANY in workload else 4)
        ]
        (ours, our_answers), (stock, answers) = map(min, zip(*turns))
        if our_answers != answers:
            sys.exit(f"{title}: the answers are not stock's")
        rows.append(
            [title, f"{ours * scale:,.2f}", f"{stock * scale:,.2f}", f"{stock / ours:.2f}x"]
        )
        targets.append(f"{title}, at least {target}x: {verdict(stock / ours >= target)}")
    print_table(rows)
    if not COUNTING:
        ours, stock = (in_process(growth_of_memory, lines, mode=mode) for mode in ("on", "off"))
        targets.append(
            f"Growth of memory over {200 * len(lines):,} changes: {ours / 1e6:.1f} MB, "
            f"and stock's {stock / 1e6:.1f} MB: {verdict(ours <= stock + 1e6)}"
        )
    print(*targets, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1])
