"""`en_core_web_sm` against stock, on the first 300 lines of a file and on one very long text."""

import sys
from itertools import cycle, islice
from pathlib import Path

from measure import avx2_blis, in_process, kernels_in_use, peak_memory, print_table, verdict
from pipeline import cost_per_word, load

LONGEST = 1_000_000


def costs(lines):
    nlp = load()
    piped = cost_per_word(nlp, lines, lambda: list(nlp.pipe(lines)))
    return piped, cost_per_word(nlp, lines, lambda: list(map(nlp, lines))), peak_memory()


def memory_for_the_longest(lines):
    load()("".join(islice(cycle(" ".join(lines) + " "), LONGEST)))
    return peak_memory()


def main(path):
    lines = Path(path).read_text("utf8").splitlines()
    peers = [{"mode": "on"}, {"mode": "off", **avx2_blis()}]
    runs = [[in_process(costs, lines[:300], **peer) for peer in peers] for _ in range(3)]
    ours, stock = (list(map(min, zip(*each))) for each in zip(*runs))
    kernels = in_process(kernels_in_use, **peers[1])
    rows = [["en_core_web_sm", "Ours", "Stock", "Ratio", "Target"]]
    targets = (3.6, 3.3) if "Ours: avx512" in kernels else (3.0, 3.0)
    for title, target, mine, theirs in zip(("`nlp.pipe`", "One at a time"), targets, ours, stock):
        shown = [f"{1 / each:,.0f}" for each in (mine, theirs)] + [f"{theirs / mine:.2f}x"]
        rows.append(
            [f"{title}, words per second", *shown, f"{target}: {verdict(theirs / mine >= target)}"]
        )

    longest = [in_process(memory_for_the_longest, lines, **peer) for peer in peers]
    for title, (mine, theirs), most in [
        ("Their peak memory", (ours[2], stock[2]), 0.94 * stock[2]),
        ("Peak memory for a million characters", longest, 2e9),
    ]:
        shown = [f"{each / 1e6:,.0f} MB" for each in (mine, theirs)] + [f"{mine / theirs:.0%}"]
        rows.append([title, *shown, f"{most / 1e6:,.0f} MB: {verdict(mine <= most)}"])
    print_table(rows)
    print(kernels)


if __name__ == "__main__":
    main(sys.argv[1])
