"""The cost of each component of `en_core_web_sm`, on the first 24 lines of a file of sentences."""

import os
import sys
from functools import partial
from pathlib import Path

from measure import COUNTING, cost, in_process, print_table, verdict

OTHER_BUILD = bool(os.environ.get("ENDIAN_SAFE_S390X_WHEELS"))
ALONE = "Six sentences, one at a time"
MOST_INSTRUCTIONS_PER_WORD = {"All": 700_000 if OTHER_BUILD else 540_000, ALONE: 900_000}


def costs_per_word(texts, sentences):
    import spacy

    nlp = spacy.load("en_core_web_sm")
    words = sum(map(len, nlp.pipe(texts)))  # This pass also fills the caches.
    docs = []
    costs = {"tokenizer": cost(lambda: docs.extend(map(nlp.make_doc, texts)))}
    for name, component in nlp.pipeline:
        costs[name] = cost(partial(list, getattr(component, "pipe", partial(map, component))(docs)))
    costs["All"] = cost(lambda: list(nlp.pipe(texts)))
    alone = cost(lambda: list(map(nlp, sentences))) / sum(len(nlp.make_doc(s)) for s in sentences)
    return {**{name: each / words for name, each in costs.items()}, ALONE: alone}


def main(path):
    lines = Path(path).read_text("utf8").splitlines()[:24]
    texts = [" ".join(lines[start : start + 4]) for start in range(0, len(lines), 4)]
    costs = in_process(costs_per_word, texts, lines[:6], mode="on")
    unit, scale = ("Thousand instructions", 1e-3) if COUNTING else ("Microseconds", 1e6)
    row = [f"{each * scale:.0f}" for each in costs.values()]
    print_table([[f"{unit} per word", *costs], ["Ours", *row]])
    for name, most in MOST_INSTRUCTIONS_PER_WORD.items() if COUNTING else ():
        print(f"{name}, at most {most:,} on UD English-PUD: {verdict(costs[name] <= most)}")


if __name__ == "__main__":
    main(sys.argv[1])
