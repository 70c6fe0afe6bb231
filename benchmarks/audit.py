"""How fast `verify` runs with one worker and with two, and how large a record is."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import SENTENCES, cost, in_process, print_table, verdict

DOCUMENTS, REPEATS = 10_000, 5
PIPELINE = "en_core_web_sm"


def endian_safe(*arguments, mode="on"):
    """The report, and the seconds that the whole command took."""
    command = [sys.executable, "-m", "thinc_endian_safe", *map(str, arguments), "--json"]
    start, env = time.perf_counter(), os.environ | {"THINC_ENDIAN_SAFE": mode}
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout), time.perf_counter() - start


def seconds_of_pipe(texts):
    import spacy

    nlp = spacy.load(PIPELINE)
    return cost(lambda: sum(1 for _ in nlp.pipe(texts)))


def seconds_of_two_commands(half):
    """Two commands that share nothing, each with half of the work: what the machine allows."""
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(lambda _: endian_safe("verify", PIPELINE, half, "--exact"), range(2))
        return max(seconds for _, seconds in runs)


def main(source=None):
    """`source` may name a file of sentences to use."""
    sentences = Path(source).read_text("utf8").splitlines() if source else SENTENCES
    documents = [f"{sentences[i % len(sentences)]} Ref {i}." for i in range(DOCUMENTS)]
    with tempfile.TemporaryDirectory() as folder:
        texts, record = Path(folder, "texts.txt"), Path(folder, "record")
        texts.write_text("\n".join(documents), "utf8")
        rows = [["Bytes a token", "Runs kept", "Whole tensors", "`--digests`"]]
        for mode in ("auto", "on"):
            sizes = []
            for options in (["--digests"], []):
                arguments = ("record", PIPELINE, texts, "-o", record, "--workers", 2, *options)
                report, _ = endian_safe(*arguments, mode=mode)
                sizes.insert(0, round(record.stat().st_size / report["tokens"]))
            rows.append([f"`THINC_ENDIAN_SAFE={mode}`", report["runs"], *sizes])
        print_table(rows)
        largest = max(row[-1] for row in rows[1:])

        half = Path(folder, "half")
        texts.write_text("\n".join(documents[: DOCUMENTS // 2]), "utf8")
        endian_safe("record", PIPELINE, texts, "-o", half, "--workers", 2)
        turns = [
            (
                in_process(seconds_of_pipe, documents, mode="on"),
                endian_safe("verify", PIPELINE, record, "--exact")[1],
                endian_safe("verify", PIPELINE, record, "--exact", "--workers", 2)[1],
                seconds_of_two_commands(half),
            )
            for _ in range(REPEATS)
        ]
    # The mean, because a shared host's speed drifts. The best of several would set one core's
    # luckiest spell against a run that needs both cores to be lucky at once.
    pipe, one, two, apart = map(statistics.mean, zip(*turns))
    rows = [[f"{DOCUMENTS:,} documents, seconds", "`nlp.pipe`", "`verify`", "`verify --workers 2`"]]
    rows[0].append("Two commands, half each")
    for title, summary in ("Mean", statistics.mean), ("Least", min), ("Most", max):
        rows.append([title, *(f"{summary(seconds):.1f}" for seconds in zip(*turns))])
    print_table(rows)
    print("Two workers against one, in each turn:", *(f"{a / b:.2f}" for _, a, b, _ in turns))
    print(f"Two commands are {one / apart:.2f} times as fast as one.")
    print(f"With digests, under 100 bytes a token: {verdict(largest < 100)}")
    print(f"One worker at {pipe / one:.2f} of nlp.pipe's speed: {verdict(pipe / one >= 0.5)}")
    print(f"Two workers {one / two:.2f} times as fast as one: {verdict(one / two >= 1.7)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
