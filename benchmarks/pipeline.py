"""`en_core_web_sm` with the backend, against stock spaCy in another process."""

import re
from functools import partial
from pathlib import Path

from measure import (
    COUNTING,
    cost,
    in_process,
    kernels_in_use,
    peak_memory,
    print_table,
    stock_peers,
    verdict,
)

PARAGRAPHS = Path(__file__).with_name("texts.txt").read_text("utf8").splitlines()
SENTENCES = [text for paragraph in PARAGRAPHS for text in re.split(r"(?<=\.) ", paragraph)]
REPEATS = 1 if COUNTING else 5


def load():
    import spacy

    nlp = spacy.load("en_core_web_sm")
    # Stock spaCy cannot run on a big-endian host until someone swaps its weights.
    for _, component in nlp.pipeline:
        for node in component.model.walk() if getattr(component, "model", None) else ():
            for name in filter(node.has_param, node.param_names):
                node.set_param(name, node.get_param(name).astype("=f4", copy=False))
    return nlp


def cost_per_word(nlp, texts, function):
    words = sum(map(len, nlp.pipe(texts)))  # This pass also fills the caches.
    return min(cost(function) for _ in range(REPEATS)) / words


def with_pipe():
    nlp, texts = load(), PARAGRAPHS * (1 if COUNTING else 50)
    return cost_per_word(nlp, texts, lambda: list(nlp.pipe(texts))), peak_memory()


def one_at_a_time():
    nlp, texts = load(), SENTENCES[:4] if COUNTING else SENTENCES * 5
    return cost_per_word(nlp, texts, lambda: list(map(nlp, texts))), peak_memory()


def training_step(component):
    from spacy.training import Example
    from spacy.util import fix_random_seed

    nlp, texts = load(), PARAGRAPHS[:2] if COUNTING else PARAGRAPHS * 4
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in nlp.pipe(texts)]
    fix_random_seed(0)  # The parser draws the length at which it cuts its examples.
    # Merely disabled, another listener would keep tok2vec from its backward pass.
    for name in set(nlp.component_names) - {"tok2vec", component}:
        nlp.remove_pipe(name)
    step = partial(nlp.update, examples, drop=0.1, sgd=nlp.resume_training())
    return cost_per_word(nlp, texts, step), peak_memory()


# Title, function, and the least speed-up wanted in instructions on s390x and in time.
WORKLOADS = [
    ("`nlp.pipe`", with_pipe, 8, 1.1),
    ("One sentence at a time", one_at_a_time, None, 1.2),
    ("Training step, tagger", partial(training_step, "tagger"), 5, 1),
    ("Training step, parser", partial(training_step, "parser"), 5, 1),
]


def main():
    peers = {"Ours": {"mode": "on"}, **stock_peers()}
    unit = "million instructions per word" if COUNTING else "words per second"
    rows = [[f"en_core_web_sm, {unit}", *peers, "Against the best"]]
    targets = []
    for title, function, instruction_target, time_target in WORKLOADS:
        turns = range(1 if COUNTING else 3)
        runs = [[in_process(function, **peer) for peer in peers.values()] for _ in turns]
        costs, peaks = zip(*map(min, zip(*runs)))
        gain, target = min(costs[1:]) / costs[0], instruction_target if COUNTING else time_target
        shown = [f"{each / 1e6:.2f}" if COUNTING else f"{1 / each:,.0f}" for each in costs]
        rows.append([title, *shown, f"{gain:.2f}x"])
        if target:
            targets.append(f"{title}, at least {target}x: {verdict(gain >= target)}")
        if function is with_pipe and not COUNTING:
            share = peaks[0] / min(peaks[1:])
            shown = [f"{peak / 2**20:.0f} MiB" for peak in peaks]
            rows.append(["Its peak memory", *shown, f"{share:.0%}"])
            targets.append(f"Peak memory, at most 105%: {verdict(share <= 1.05)}")
    print_table(rows)
    for name, peer in list(peers.items())[1:]:
        print(f"{name}.", in_process(kernels_in_use, **peer))
    print(*targets, sep="\n")


if __name__ == "__main__":
    main()
