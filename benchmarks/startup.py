"""What a process pays before its first answer, and for asking about itself: [PIPELINE]"""

import importlib
import sys

from measure import COUNTING, in_process, meter, print_table

PIPELINE = sys.argv[1] if len(sys.argv) > 1 else "en_core_web_sm"


def stages(with_the_package):
    marks = [meter()]
    spacy = importlib.import_module("spacy")
    marks.append(meter())
    if with_the_package:  # Stock cannot load a pipeline on s390x.
        import thinc_endian_safe
        from thinc_endian_safe.hooks.byte_order import ngram_order

        nlp = spacy.load(PIPELINE)
        marks.append(meter())
        for stage in (
            lambda: ngram_order.reconsider(nlp),
            lambda: nlp("Ada wired 40 euros to Lisbon."),
            lambda: thinc_endian_safe.status(),
            lambda: thinc_endian_safe.require(nlp),
        ):
            stage()
            marks.append(meter())
    return [after - before for before, after in zip(marks, marks[1:])]


def main():
    stock, ours = (in_process(stages, mode == "on", mode=mode) for mode in ("off", "on"))
    names = ["`import spacy`", "`spacy.load`", "Of that, deciding the order of n-grams"]
    names += ["The first text", "`status()`", "`require(nlp)`"]
    unit, scale = ("Million instructions", 1e-6) if COUNTING else ("Milliseconds", 1e3)
    rows = [["Stock `import spacy`", stock[0]], *zip(names, ours)]
    print_table([["Stage", unit], *([name, f"{cost * scale:,.1f}"] for name, cost in rows)])


if __name__ == "__main__":
    main()
