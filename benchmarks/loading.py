"""How much longer, and how much more memory, a foreign file takes to load than a native one."""

import argparse
import random
import shutil
import sys
import tempfile
import time
import zlib
from pathlib import Path

from measure import in_process, peak_memory, print_table

FOREIGN = "little" if sys.byteorder == "big" else "big"


def write_docbin(native, foreign, tokens):
    import spacy
    import srsly
    from spacy.tokens import Doc, DocBin

    from thinc_endian_safe.formats import docbin

    rng, vocab = random.Random(0), spacy.vocab.Vocab()
    words = [f"w{int(rng.paretovariate(0.3)) % 10**6}" for _ in range(tokens)]
    corpus = DocBin(docs=(Doc(vocab, words=words[i : i + 25]) for i in range(0, tokens, 25)))
    read = docbin.read(corpus.to_bytes())
    for path, order in ((native, sys.byteorder), (foreign, FOREIGN)):
        message = docbin.reordered(read.message, read.order, order)
        path.write_bytes(zlib.compress(srsly.msgpack_dumps(message)))
    return len(read.message["tokens"])


def write_kb(native, foreign, entities):
    import numpy
    import spacy

    from thinc_endian_safe.formats import kb

    base, names = spacy.kb.InMemoryLookupKB(spacy.vocab.Vocab(), 64), range(entities)
    base.set_entities([f"Q{i}" for i in names], [1] * entities, numpy.random.rand(entities, 64))
    for i in names:
        base.add_alias(f"alias {i}", [f"Q{i}", f"Q{i // 2}"], [0.5, 0.25])
    for path, order in ((native, sys.byteorder), (foreign, FOREIGN)):
        base.to_disk(path)
        data = (path / "contents").read_bytes()
        if (layout := kb.read(data)).order != order:
            (path / "contents").write_bytes(kb.swapped(data, layout))
    return len(data)


def write_vectors(native, foreign, pipeline, share):
    import numpy
    import spacy

    vectors = spacy.load(pipeline).vocab.vectors
    vectors.resize((int(len(vectors) * share), vectors.shape[1]))
    vectors.to_disk(native, exclude=["strings"])
    shutil.copytree(native, foreign)
    for path, order in ((native, "="), (foreign, "S")):
        with (path / "vectors").open("wb") as file:
            numpy.save(file, vectors.data.astype(vectors.data.dtype.newbyteorder(order)))
    return vectors.data.nbytes


def load(kind, path):
    import spacy

    loaders = {
        "docbin": lambda: spacy.tokens.DocBin().from_disk(path),
        "kb": lambda: spacy.kb.InMemoryLookupKB(spacy.vocab.Vocab(), 64).from_disk(path),
        "vectors": lambda: spacy.vectors.Vectors().from_disk(path, exclude=["strings"]),
    }
    before, times, peaks = peak_memory(), [], []
    for _ in range(5):
        start = time.perf_counter()
        loaders[kind]()
        times.append(time.perf_counter() - start)
        peaks.append(peak_memory() - before)
    return min(times), peaks[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vectors", default="en_core_web_lg", help="the pipeline with the vectors")
    pipeline = parser.parse_args().vectors
    cases = [
        ("DocBin, 100,000 tokens", "docbin", write_docbin, [10**5]),
        ("DocBin, 1,000,000 tokens", "docbin", write_docbin, [10**6]),
        ("KB, 10,000 entities", "kb", write_kb, [10**4]),
        ("KB, 100,000 entities", "kb", write_kb, [10**5]),
        ("Vectors, a tenth", "vectors", write_vectors, [pipeline, 0.1]),
        ("Vectors, all", "vectors", write_vectors, [pipeline, 1]),
    ]
    rows = [["Load", "Stock, native", "Hooks, native", "Hooks, foreign", "Ratio", "Extra copies"]]
    for title, kind, write, arguments in cases:
        with tempfile.TemporaryDirectory() as folder:
            native, foreign = Path(folder, "native"), Path(folder, "foreign")
            size = in_process(write, native, foreign, *arguments, mode="on")
            runs = [(native, "off"), (native, "on"), (foreign, "on")]
            # They take turns, so that a busy spell does not count against one of them.
            turns = [[in_process(load, kind, p, mode=mode) for p, mode in runs] for _ in range(2)]
            results = list(map(min, zip(*turns)))
        (stock_time, stock_peak), _, (time_taken, peak) = results
        times = [f"{seconds * 1000:.0f} ms" for seconds, _ in results]
        copies = max(peak - stock_peak, 0) / size
        rows.append([title, *times, f"{time_taken / stock_time:.2f}", f"{copies:.2f}"])
    print_table(rows)
    print("Targets, foreign against stock native: ratio at most 1.5, at most 1 extra copy.")


if __name__ == "__main__":
    main()
