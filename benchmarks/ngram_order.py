"""How often a classifier's weights tell its order: TEXTS [MODELS], for a large file of sentences.

Each seed draws an architecture, a corpus and a training. The model is trained once in each order.
"""

import random
import sys
import zlib
from collections import Counter
from pathlib import Path

from measure import in_process, print_table, verdict

ARCHITECTURES = ["spacy.TextCatBOW.v1", "spacy.TextCatBOW.v2", *["spacy.TextCatBOW.v3"] * 4]
DEFAULT_LENGTH = 2**18
FILLS = [0.01, 0.5, 0.9, 0.99, 1.01]


def trained(seed, docs, order):
    """Big-endian stock spaCy gives Thinc's hash the words' bytes in its own order."""
    import numpy
    import spacy
    from thinc.api import Adam, NumpyOps

    class BigEndianOps(NumpyOps):
        def ngrams(self, n, keys):
            return super().ngrams(n, keys.byteswap())

    draw = random.Random(seed)
    name, classes = draw.choice(ARCHITECTURES), draw.choice([2, 2, 3, 5])
    length = draw.choice([2**12, 2**15, DEFAULT_LENGTH, DEFAULT_LENGTH])
    build = spacy.registry.get("architectures", name)
    options = {"length": length} if name.endswith("v3") else {}
    model = build(draw.random() < 0.5, draw.choice([2, 2, 3]), False, nO=classes, **options)
    size = round(len(docs) ** draw.uniform(0.05, 1))
    corpus, epochs = draw.sample(docs, size), draw.randint(1, 5) if size < 5000 else 1
    # Half of the models can learn their labels, and the others have random ones.
    labels = [zlib.crc32((doc[-1] if seed % 2 else doc).text.encode()) % classes for doc in corpus]
    truths, optimizer = numpy.eye(classes, dtype="f")[labels], Adam(0.001, L2=0.01, grad_clip=1.0)
    model.initialize(X=corpus[:1])
    if order == "big":
        next(each for each in model.walk() if each.name == "extract_ngrams").ops = BigEndianOps()
    batch = max(2, min(size // 8, 256))
    for start in [*range(0, size, batch)] * epochs:
        scores, backprop = model.begin_update(corpus[start : start + batch])
        backprop((scores - truths[start : start + batch]) / len(scores))
        model.finish_update(optimizer)
    return model.get_ref("output_layer"), corpus


def outcomes(path, seeds):
    import spacy

    from thinc_endian_safe.formats.ngrams import Table

    nlp, found = spacy.blank("en"), []
    of_the_language = set(nlp.vocab.strings)
    docs = list(nlp.pipe(filter(str.strip, Path(path).read_text("utf8").splitlines())))
    for seed in range(seeds):
        for order in ("little", "big"):
            layer, corpus = trained(seed, docs, order)
            W, length = layer.get_param("W"), layer.get_dim("length")
            strings = of_the_language.union(token.text for doc in corpus for token in doc)
            decided = Table(W, length, layer.attrs["v1_indexing"]).decide("en", strings, None).order
            result = {order: "Right", "unknown": "Undecided"}.get(decided, "Wrong")
            found.append((length, (W[:length] != 0).mean(), sum(map(len, corpus)), result))
    return found


def main(path, seeds="200"):
    found = in_process(outcomes, path, int(seeds), mode="off")
    results = ["Right", "Undecided", "Wrong"]
    rows = [["Table", "Buckets in use", "Words trained on", *results]]
    for title, is_default in ("Default size", True), ("Smaller", False):
        for least, most in zip([0, *FILLS], FILLS):
            group = [
                (words, result)
                for length, fill, words, result in found
                if (length == DEFAULT_LENGTH) == is_default and least <= fill < most
            ]
            if group:
                words, counts = [each for each, _ in group], Counter(each for _, each in group)
                ranges = f"{least:.0%} to {min(most, 1):.0%}", f"{min(words):,} to {max(words):,}"
                rows.append([title, *ranges, *map(counts.__getitem__, results)])
    print_table(rows)
    print("None has the wrong order:", verdict(all(each[-1] != "Wrong" for each in found)))


if __name__ == "__main__":
    main(*sys.argv[1:])
