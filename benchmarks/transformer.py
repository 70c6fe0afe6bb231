"""`en_core_web_trf` without PyTorch, against stock spaCy with it. Under emulation it runs alone."""

import json
import os
import subprocess
import sys

from measure import COUNTING, cost, in_process, peak_memory, print_table, verdict
from pipeline import PARAGRAPHS


def cost_per_piece():
    import spacy

    nlp, texts = spacy.load("en_core_web_trf"), PARAGRAPHS[:1] if COUNTING else PARAGRAPHS * 3
    nlp("Warm")
    docs = []
    least = min(cost(lambda: docs.extend(nlp.pipe(texts))) for _ in range(1 if COUNTING else 3))
    pieces = sum(len(doc._.trf_data.last_hidden_layer_state.data) for doc in docs[: len(texts)])
    torch = sys.modules.get("torch")
    return least / pieces, peak_memory(), torch and torch.backends.cpu.get_cpu_capability()


def main():
    if COUNTING:
        each = cost_per_piece()[0] / 1e6
        print(f"{each:.1f} million instructions per piece. At most 36: {verdict(each <= 36)}")
        return
    one, two = (in_process(cost_per_piece, mode="on", THINC_ENDIAN_SAFE_THREADS=n) for n in "12")
    from thinc_endian_safe import _kernels

    kernel = _kernels.current_kernel()
    alone = [os.environ["STOCK_PYTHON"], __file__, "--alone"]
    stock = json.loads(subprocess.check_output(alone, env=os.environ | {"OMP_NUM_THREADS": "1"}))
    runs = {f"Ours, {kernel}": one, "Ours, two threads": two, f"PyTorch, {stock[2]}": stock}
    rows = [[name, f"{1 / run[0]:,.0f}", f"{run[1] / 1e6:,.0f} MB"] for name, run in runs.items()]
    print_table([["en_core_web_trf", "Pieces per second", "Peak memory"], *rows])
    gain, share, scaling = stock[0] / one[0], one[1] / stock[1], one[0] / two[0]
    print(f"Against PyTorch: {gain:.2f}x. At least 2 on AMD: {verdict(gain >= 2)}")
    print(f"Of its memory: {share:.0%}. At most 60%: {verdict(share <= 0.6)}")
    print(f"Two threads: {scaling:.2f}x. At least 1.5: {verdict(scaling >= 1.5)}")


if __name__ == "__main__":
    print(json.dumps(cost_per_piece())) if "--alone" in sys.argv else main()
