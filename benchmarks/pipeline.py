"""Pipelines against stock, on texts that they have not seen: TEXTS [PIPELINE...]

TEXTS has a thousand sentences or more, one on each line. A pipeline is an official one, a folder,
or spancat, textcat-accuracy or textcat-efficiency. The default is all of those three, and
en_core_web_sm and en_core_web_md.
"""

import os
import random
import sys
from functools import partial
from pathlib import Path

from measure import (
    COUNTING,
    cost,
    in_process,
    kernels_in_use,
    load,
    meter,
    peak_memory,
    print_table,
    stock_peer,
    verdict,
)

from thinc_endian_safe import _kernels
from thinc_endian_safe.audit.running import timing

# One at a time, and in a batch. On s390x they are those of pip's build over our instructions.
S390X_GAINS = {
    "en_core_web_sm": (20, 20),
    "de_core_news_sm": (19.9, 20.2),
    "spancat": (18.7, 18.8),
}
X86_GAINS = {
    "en_core_web_sm": 4,
    "en_core_web_md": 3.5,
    "de_core_news_sm": 3.2,
    "spancat": 2.7,
    "textcat-accuracy": 2.5,
    "textcat-efficiency": 1,
}
# How many sentences warm the pipeline, and how many each measurement has. Emulation is slow, so
# there the others warm only the tokenizer.
WARMING, MEASURED = (40, 24) if COUNTING else (300, 230)
TURNS = 1 if COUNTING else 4


def per_word(nlp, texts, in_batches):
    words, spent = map(sum, zip(*timing.costs(nlp, texts, in_batches, meter)))
    return spent / words


def by_component(nlp, texts):
    docs = []
    costs = {"tokenizer": cost(lambda: docs.extend(map(nlp.make_doc, texts)))}
    costs |= {name: cost(partial(list, map(each, docs))) for name, each in nlp.pipeline}
    return {name: each / sum(map(len, docs)) for name, each in costs.items()}


def measure(pipeline, lines, with_components):
    nlp = load(pipeline)
    alone, batched, profiled = (lines[n * MEASURED :][:MEASURED] for n in range(3))
    others = lines[3 * MEASURED :]
    if COUNTING:
        list(map(nlp.make_doc, others[WARMING:][:800]))
    per_word(nlp, others[:WARMING], False)
    costs = per_word(nlp, alone, False), per_word(nlp, batched, True), peak_memory()
    return costs, by_component(nlp, profiled) if with_components else {}


def targets_of(name):
    if COUNTING:
        return S390X_GAINS.get(name) if "STOCK_SITE" in os.environ else None
    gain = X86_GAINS.get(name, 0)
    is_narrow = gain > 2 and _kernels.current_kernel() != "avx512"
    return [gain * (0.8 if is_narrow else 1)] * 2 if gain else None


def main(path, *pipelines):
    lines = list(dict.fromkeys(filter(None, Path(path).read_text("utf-8-sig").splitlines())))
    if len(lines) < (least := WARMING + 3 * MEASURED):
        sys.exit(f"{path} has {len(lines)} different lines, and {least} are needed")
    random.Random(0).shuffle(lines)  # A corpus is often in order of genre.
    stock, options = stock_peer()
    unit, scale = ("Thousand instructions", 1e-3) if COUNTING else ("Microseconds", 1e6)
    rows, profiles = [[f"{unit} a word: one at a time, and in a batch", stock, "Ours", "Gain"]], []
    for pipeline in pipelines:
        run, name = (
            partial(in_process, measure, pipeline, lines),
            Path(pipeline).name.split("-3.")[0],
        )
        turns = [(run(False, **options), run(True, mode="on")) for _ in range(TURNS)]
        least = (map(min, zip(*(costs for costs, _ in peer))) for peer in zip(*turns))
        (*theirs, their_peak), (*ours, our_peak) = least
        gains = [their / our for their, our in zip(theirs, ours)]
        cells = [" and ".join(f"{c * scale:,.0f}" for c in each) for each in (theirs, ours)]
        rows.append([name, *cells, " and ".join(f"{gain:.1f}" for gain in gains)])
        parts = (f"{part} {each * scale:,.0f}" for part, each in turns[-1][1][1].items())
        profiles.append(f"{name}, ours one at a time: {', '.join(parts)}")
        for gain, target in zip(gains, targets_of(name) or ()):
            profiles.append(f"  {gain:.2f}, at least {target:.1f}: {verdict(gain >= target)}")
        if not COUNTING:  # Under emulation it would be the emulator's.
            share = our_peak / their_peak
            profiles.append(f"  Peak memory {share:.0%}, at most 105%: {verdict(share <= 1.05)}")
    print_table(rows)
    print(in_process(kernels_in_use, **options))
    print(*profiles, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
