"""`most_similar` on the vectors of `en_core_web_md`, against stock spaCy in another process."""

from functools import partial

from measure import COUNTING, cost, in_process, print_table, verdict

MANY = 16 if COUNTING else 1024
# Queries, their type, and neighbours for each.
CASES = [(1, "float32", 10), (MANY, "float32", 1), (MANY, "float32", 100), (MANY, "float64", 10)]


def costs():
    import numpy
    import spacy

    path = spacy.util.get_package_path("en_core_web_md")
    vectors = spacy.vectors.Vectors().from_disk(next(path.glob("*/vocab")))
    vectors.data = vectors.data.astype("=f4")  # Stock leaves them little-endian.
    queries = numpy.random.RandomState(0).uniform(-1, 1, (MANY, 300))
    calls = [
        partial(vectors.most_similar, queries[:count].astype(kind), n=n) for count, kind, n in CASES
    ]
    return [min(cost(call) for _ in range(1 if COUNTING else 5)) for call in calls]


def main():
    ours, stock = (in_process(costs, mode=mode) for mode in ("on", "off"))
    unit, scale = ("million instructions", 1e-6) if COUNTING else ("ms", 1e3)
    rows = [[f"`most_similar`, {unit}", "Ours", "Stock"]]
    for (count, kind, n), *pair in zip(CASES, ours, stock):
        rows.append([f"{count:,} in {kind}, n={n}", *(f"{each * scale:,.0f}" for each in pair)])
    print_table(rows)
    print("No slower than stock:", verdict(all(map(float.__le__, ours, stock))))


if __name__ == "__main__":
    main()
