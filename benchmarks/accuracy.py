"""Trains a tagger and a parser with and without the backend, and compares accuracy and time."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from measure import avx2_blis, in_process, print_table

SEEDS, STEPS = 12, 300


def train(treebank, seed):
    import srsly
    from spacy.cli.init_config import init_config
    from spacy.cli.train import train
    from spacy.tokens import DocBin
    from spacy.training.converters import conllu_to_docs

    docs = list(conllu_to_docs(Path(treebank).read_text("utf8"), n_sents=1, no_print=True))
    with tempfile.TemporaryDirectory() as name:
        folder, start = Path(name), time.perf_counter()
        DocBin(docs=[doc for i, doc in enumerate(docs) if i % 5]).to_disk(folder / "train.spacy")
        DocBin(docs=docs[::5]).to_disk(folder / "dev.spacy")
        init_config(lang="en", pipeline=["tagger", "parser"], silent=True).to_disk(folder / "cfg")
        overrides = {f"paths.{part}": str(folder / f"{part}.spacy") for part in ("train", "dev")}
        overrides |= {
            "system.seed": seed,
            "training.max_steps": STEPS,
            "training.eval_frequency": STEPS,
        }
        train(folder / "cfg", folder / "out", overrides=overrides)
        scores = srsly.read_json(folder / "out/model-last/meta.json")["performance"]
    return 100 * scores["tag_acc"], 100 * scores["dep_las"], time.perf_counter() - start


def main(treebank):
    rows = [[f"Mean and deviation over {SEEDS} seeds", "Tags, %", "LAS, %", "Seconds"]]
    for title, options in (("Ours", {"mode": "on"}), ("Stock", {"mode": "off", **avx2_blis()})):
        runs = [in_process(train, treebank, seed, **options) for seed in range(SEEDS)]
        rows.append(
            [title, *(f"{statistics.mean(c):.1f} ± {statistics.stdev(c):.1f}" for c in zip(*runs))]
        )
    print_table(rows)


if __name__ == "__main__":
    main(sys.argv[1])
