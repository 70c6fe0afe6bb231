"""The cost of each component of `en_core_web_sm`, on the first 24 lines of a file of sentences."""

import sys
from functools import partial
from pathlib import Path

from measure import COUNTING, avx2_blis, cost, in_process, print_table, verdict
from pipeline import load

ALONE = "One at a time"
LEAST_GAIN_IN_INSTRUCTIONS = 20


def costs_per_word(texts, sentences):
    nlp = load()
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
    ours = in_process(costs_per_word, texts, lines[:6], mode="on")
    stock = in_process(costs_per_word, texts, lines[:6], mode="off", **avx2_blis())
    unit, scale = ("Thousand instructions", 1e-3) if COUNTING else ("Microseconds", 1e6)
    rows = [[f"{unit} per word", *ours]]
    for name, costs in ("Ours", ours), ("Stock", stock):
        rows.append([name, *(f"{each * scale:,.0f}" for each in costs.values())])
    print_table([*rows, ["Ratio", *(f"{stock[name] / ours[name]:.1f}" for name in ours)]])
    if COUNTING:
        is_met = stock["All"] / ours["All"] >= LEAST_GAIN_IN_INSTRUCTIONS
        print(f"All, at least {LEAST_GAIN_IN_INSTRUCTIONS}x: {verdict(is_met)}")


if __name__ == "__main__":
    main(sys.argv[1])
