"""`en_core_web_trf` without PyTorch, against stock spaCy with it. Under emulation it runs alone."""

import json
import os
import subprocess
import sys
from functools import partial

from measure import (
    COUNTING,
    PARAGRAPHS,
    SENTENCES,
    at_fma_peak,
    cost,
    in_process,
    peak_memory,
    print_table,
    verdict,
)

SHORT = "The bank in Frankfurt sent forty thousand euros to the insurer late on Monday morning."
# Twelve layers, each with four square matrices and two that are four times as large.
MULTIPLY_ADDS_PER_PIECE = 12 * 12 * 768**2


def load():
    import spacy

    nlp = spacy.load("en_core_web_trf")
    nlp("Warm")
    return nlp


def cost_per_piece(nlp, texts, repeats):
    docs = []
    least = min(cost(lambda: docs.extend(nlp.pipe(texts))) for _ in range(repeats))
    return least / sum(
        len(doc._.trf_data.last_hidden_layer_state.data) for doc in docs[: len(texts)]
    )


def costs():
    nlp = load()
    workloads = (PARAGRAPHS * 3, 3), (SENTENCES * 3, 3), ([SHORT], 30)
    found = [cost_per_piece(nlp, *each) for each in workloads]
    torch = sys.modules.get("torch")
    return found, peak_memory(), torch and torch.backends.cpu.get_cpu_capability()


def share_of_fma_peak():
    """The two take turns, so that both see the same clock rate."""
    nlp, peak = load(), partial(at_fma_peak, 100 * MULTIPLY_ADDS_PER_PIECE)
    turns = [(cost(peak) / 100, cost_per_piece(nlp, PARAGRAPHS * 3, 1)) for _ in range(8)]
    least, ours = map(min, zip(*turns))
    return least / ours, 2e-9 * MULTIPLY_ADDS_PER_PIECE / least


def main():
    if COUNTING:
        each = cost_per_piece(load(), PARAGRAPHS[:1], 1) / 1e6
        print(f"{each:.1f} million instructions per piece. At most 36: {verdict(each <= 36)}")
        return
    one, two = (in_process(costs, mode="on", THINC_ENDIAN_SAFE_THREADS=n) for n in "12")
    from thinc_endian_safe import _kernels

    alone = [os.environ["STOCK_PYTHON"], __file__, "--alone"]
    stock = json.loads(subprocess.check_output(alone, env=os.environ | {"OMP_NUM_THREADS": "1"}))
    names = f"Ours, {_kernels.current_kernel()}", "Ours, two threads", f"PyTorch, {stock[2]}"
    scalings = {"Paragraphs": 1.5, "Sentences": 1.5, "One sentence of 15 words": 1.6}
    rows = [["en_core_web_trf, pieces per second", *scalings, "Peak memory"]]
    for name, (times, peak, _) in zip(names, (one, two, stock)):
        rows.append([name, *(f"{1 / each:,.0f}" for each in times), f"{peak / 1e6:,.0f} MB"])
    print_table(rows)
    for (name, least), ours, shared, theirs in zip(scalings.items(), one[0], two[0], stock[0]):
        gain, scaling = theirs / ours, ours / shared
        print(f"{name}, against PyTorch: {gain:.2f}x. At least 2 on AMD: {verdict(gain >= 2)}")
        print(f"{name}, two threads: {scaling:.2f}x. At least {least}: {verdict(scaling >= least)}")
    share = one[1] / stock[1]
    print(f"Of PyTorch's memory: {share:.0%}. At most 60%: {verdict(share <= 0.6)}")
    if "FMA_PEAK" in os.environ:
        share, peak = in_process(share_of_fma_peak, mode="on", THINC_ENDIAN_SAFE_THREADS="1")
        print(f"Paragraphs on one thread: {share:.0%} of the FMA peak of {peak:.1f} GFLOP/s.")
        print(f"At least 85%: {verdict(share >= 0.85)}")


if __name__ == "__main__":
    print(json.dumps(costs())) if "--alone" in sys.argv else main()
