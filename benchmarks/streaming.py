"""Peak memory of `record` and `verify`, which should not grow with the number of documents."""

import tempfile
from pathlib import Path

from measure import SENTENCES, in_process, peak_memory, print_table


def peak_of(*arguments):
    from thinc_endian_safe.cli import app

    app(list(map(str, arguments)), standalone_mode=False)
    return f"{peak_memory() / 2**20:.0f} MiB"


def write_corpus(texts, corpus):
    import spacy

    docs = spacy.blank("en").pipe(texts.read_text().splitlines())
    spacy.tokens.DocBin(docs=docs).to_disk(corpus)


def main():
    rows = [["en_core_web_sm, peak memory", "`record` a `.spacy`", "`record` text", "`verify`"]]
    with tempfile.TemporaryDirectory() as folder:
        texts, corpus, record = (Path(folder, name) for name in ("a.txt", "a.spacy", "record"))
        for count in (1000, 10000):
            texts.write_text(
                "".join(f"{SENTENCES[i % len(SENTENCES)]} Ref {i}.\n" for i in range(count))
            )
            in_process(write_corpus, texts, corpus, mode="on")
            commands = (
                ["record", "en_core_web_sm", corpus, "-o", record],
                ["record", "en_core_web_sm", texts, "-o", record],
                ["verify", "en_core_web_sm", record],
            )
            rows.append(
                [f"{count:,} documents", *(in_process(peak_of, *c, mode="on") for c in commands)]
            )
    print_table(rows)


if __name__ == "__main__":
    main()
