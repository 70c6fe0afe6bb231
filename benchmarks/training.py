"""A training step of `en_core_web_sm`'s tagger and of its parser, against stock."""

from functools import partial

from measure import COUNTING, PARAGRAPHS, cost, in_process, load, print_table, stock_peer, verdict

LEAST_GAIN = 5 if COUNTING else 1


def per_word(component):
    from spacy.training import Example
    from spacy.util import fix_random_seed

    nlp, texts = load("en_core_web_sm"), PARAGRAPHS[:2] if COUNTING else PARAGRAPHS * 4
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in nlp.pipe(texts)]
    fix_random_seed(0)  # The parser draws the length at which it cuts its examples.
    # Merely disabled, another listener would keep tok2vec from its backward pass.
    for name in set(nlp.component_names) - {"tok2vec", component}:
        nlp.remove_pipe(name)
    step = partial(nlp.update, examples, drop=0.1, sgd=nlp.resume_training())
    return min(cost(step) for _ in range(1 if COUNTING else 10)) / sum(map(len, examples))


def main():
    stock, options = stock_peer()
    unit, scale = ("Thousand instructions", 1e-3) if COUNTING else ("Microseconds", 1e6)
    rows = [[f"{unit} a word", stock, "Ours", "Gain", f"At least {LEAST_GAIN}"]]
    for name in "tagger", "parser":
        theirs, ours = (in_process(per_word, name, **peer) for peer in (options, {"mode": "on"}))
        cells = f"{theirs * scale:,.0f}", f"{ours * scale:,.0f}", f"{theirs / ours:.1f}"
        rows.append([name, *cells, verdict(theirs / ours >= LEAST_GAIN)])
    print_table(rows)


if __name__ == "__main__":
    main()
