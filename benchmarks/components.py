"""The cost of each component of `en_core_web_sm`, on the first 24 lines of a file of sentences."""

import sys
from functools import partial
from pathlib import Path

from measure import COUNTING, cost, in_process, print_table, stock_peers, verdict
from pipeline import load

ALONE = "One at a time"
PIPS_BUILD, LEAST_GAIN = "Stock, as pip builds it", 20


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
    peers = {"Ours": {"mode": "on"}, **stock_peers()}
    costs = {name: in_process(costs_per_word, texts, lines[:6], **peers[name]) for name in peers}
    unit, scale = ("Thousand instructions", 1e-3) if COUNTING else ("Microseconds", 1e6)
    rows = [[name, *(f"{each * scale:,.0f}" for each in costs[name].values())] for name in peers]
    print_table([[f"{unit} per word", *costs["Ours"]], *rows])
    gains = {
        title: {name: costs[name][part] / costs["Ours"][part] for name in stock_peers()}
        for title, part in (("`nlp.pipe`", "All"), ("One sentence at a time", ALONE))
    }
    rows = [[title, *(f"{gain:.1f}x" for gain in gains[title].values())] for title in gains]
    print_table([["Our gain", *stock_peers()], *rows])
    if gain := gains["`nlp.pipe`"].get(PIPS_BUILD):
        print(f"Against pip's build, at least {LEAST_GAIN}x: {verdict(gain >= LEAST_GAIN)}")


if __name__ == "__main__":
    main(sys.argv[1])
