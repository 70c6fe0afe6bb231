"""`en_core_web_trf` without PyTorch, against stock spaCy with it. Under emulation it runs alone."""

import json
import os
import subprocess
import sys

from measure import COUNTING, cost, in_process, peak_memory, print_table, verdict
from pipeline import PARAGRAPHS, SENTENCES


def cost_per_piece(nlp, texts):
    docs = []
    least = min(cost(lambda: docs.extend(nlp.pipe(texts))) for _ in range(1 if COUNTING else 3))
    return least / sum(
        len(doc._.trf_data.last_hidden_layer_state.data) for doc in docs[: len(texts)]
    )


def costs():
    import spacy

    nlp = spacy.load("en_core_web_trf")
    nlp("Warm")
    workloads = [PARAGRAPHS[:1]] if COUNTING else [PARAGRAPHS * 3, SENTENCES * 3]
    found = [cost_per_piece(nlp, texts) for texts in workloads]
    torch = sys.modules.get("torch")
    return found, peak_memory(), torch and torch.backends.cpu.get_cpu_capability()


def main():
    if COUNTING:
        each = costs()[0][0] / 1e6
        print(f"{each:.1f} million instructions per piece. At most 36: {verdict(each <= 36)}")
        return
    one, two = (in_process(costs, mode="on", THINC_ENDIAN_SAFE_THREADS=n) for n in "12")
    from thinc_endian_safe import _kernels

    alone = [os.environ["STOCK_PYTHON"], __file__, "--alone"]
    stock = json.loads(subprocess.check_output(alone, env=os.environ | {"OMP_NUM_THREADS": "1"}))
    names = f"Ours, {_kernels.current_kernel()}", "Ours, two threads", f"PyTorch, {stock[2]}"
    rows = [["en_core_web_trf, pieces per second", "Paragraphs", "Sentences", "Peak memory"]]
    for name, (times, peak, _) in zip(names, (one, two, stock)):
        rows.append([name, *(f"{1 / each:,.0f}" for each in times), f"{peak / 1e6:,.0f} MB"])
    print_table(rows)
    for name, ours, shared, theirs in zip(rows[0][1:], one[0], two[0], stock[0]):
        gain, scaling = theirs / ours, ours / shared
        print(f"{name}, against PyTorch: {gain:.2f}x. At least 2 on AMD: {verdict(gain >= 2)}")
        print(f"{name}, two threads: {scaling:.2f}x. At least 1.5: {verdict(scaling >= 1.5)}")
    share = one[1] / stock[1]
    print(f"Of PyTorch's memory: {share:.0%}. At most 60%: {verdict(share <= 0.6)}")


if __name__ == "__main__":
    print(json.dumps(costs())) if "--alone" in sys.argv else main()
