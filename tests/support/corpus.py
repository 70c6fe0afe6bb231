"""A small made-up treebank, and a config that trains tiny components on it. Stock APIs only."""

import random

import spacy
from spacy.tokens import Doc, DocBin, Span

PEOPLE = ["Ada", "Bruno", "Chen", "Dagny", "Zoë", "Omar"]
PLACES = ["Lisbon", "Łódź", "Oslo", "Quito", "Nairobi"]
VERBS = {"wired": "wire", "paid": "pay", "declined": "decline", "opened": "open", "lost": "lose"}
THINGS = {"loans": "loan", "claims": "claim", "account": "account", "policy": "policy"}


def _sentence(rng, offset):
    """Rows of word, tag, part of speech, features, lemma, head, relation and entity."""
    person, place = rng.choice(PEOPLE), rng.choice(PLACES)
    verb, thing = rng.choice(list(VERBS)), rng.choice(list(THINGS))
    tag, number = ("NNS", "Number=Plur") if thing.endswith("s") else ("NN", "Number=Sing")
    rows = [
        (person, "NNP", "PROPN", "Number=Sing", person, 1, "nsubj", "B-PER"),
        (verb, "VBD", "VERB", "Tense=Past", VERBS[verb], 1, "ROOT", "O"),
        ("the", "DT", "DET", "", "the", 3, "det", "O"),
        (thing, tag, "NOUN", number, THINGS[thing], 1, "obj", "O"),
    ]
    if rng.random() < 0.6:
        rows.append(("in", "IN", "ADP", "", "in", 5, "case", "O"))
        rows.append((place, "NNP", "PROPN", "Number=Sing", place, 1, "obl", "B-LOC"))
    rows.append((".", ".", "PUNCT", "", ".", 1, "punct", "O"))
    return [(*row[:5], row[5] + offset, *row[6:]) for row in rows]


def annotated_docs(vocab, count, seed=0):
    rng = random.Random(seed)
    docs = []
    for _ in range(count):
        rows = []
        for _ in range(rng.randint(1, 3)):
            rows += _sentence(rng, len(rows))
        fields = ("words", "tags", "pos", "morphs", "lemmas", "heads", "deps", "ents")
        doc = Doc(vocab, **dict(zip(fields, map(list, zip(*rows)))))
        doc.spans["sc"] = [Span(doc, ent.start, ent.end, ent.label_) for ent in doc.ents]
        refused = float("declined" in doc.text or "lost" in doc.text)
        doc.cats = {"refused": refused, "granted": 1 - refused}
        docs.append(doc)
    return docs


def _tok2vec(width):
    return {
        "@architectures": "spacy.HashEmbedCNN.v2",
        "width": width,
        "depth": 1,
        "embed_size": 64,
        "window_size": 1,
        "maxout_pieces": 2,
        "subword_features": True,
        "pretrained_vectors": None,
    }


def _component_config(name, width, shared):
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": width, "upstream": "*"}
    tok2vec = listener if shared else _tok2vec(width)
    ngrams = {"@architectures": "spacy.TextCatBOW.v3", "ngram_size": 2, "length": 256}
    ngrams["no_output_layer"] = False
    if name == "tok2vec":
        return {"model": _tok2vec(width)}
    if name == "parser":
        return {"min_action_freq": 1, "model": {"tok2vec": tok2vec, "hidden_width": 8}}
    if name == "ner":
        return {"model": {"tok2vec": tok2vec, "hidden_width": 8}}
    if name == "spancat":
        reducer = {"@layers": "spacy.mean_max_reducer.v1", "hidden_size": 8}
        return {"threshold": 0.0, "model": {"tok2vec": tok2vec, "reducer": reducer}}
    if name == "textcat":
        linear = {**ngrams, "exclusive_classes": True}
        return {"model": {"tok2vec": _tok2vec(width), "linear_model": linear}}
    if name == "textcat_multilabel":
        return {"model": {**ngrams, "exclusive_classes": False}}
    if name == "trainable_lemmatizer":
        return {"min_tree_freq": 1, "model": {"tok2vec": tok2vec}}
    return {"model": {"tok2vec": tok2vec}}


def tiny_pipeline(components, width=16):
    nlp = spacy.blank("xx")
    for name in components:
        nlp.add_pipe(name, config=_component_config(name, width, "tok2vec" in components))
    return nlp


def trained_pipeline(components, steps, seed=0):
    spacy.util.fix_random_seed(seed)
    nlp = tiny_pipeline(components)
    examples = [
        spacy.training.Example(nlp.make_doc(doc.text), doc) for doc in annotated_docs(nlp.vocab, 16)
    ]
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 0.01
    for _ in range(steps):
        nlp.update(examples, sgd=optimizer, drop=0.1)
    return nlp


def write_training_files(folder, components, steps, seed=0, clip=1.0):
    """Corpora and a config for `spacy train`, with dropout and averaging on."""
    nlp = tiny_pipeline(components)
    config = nlp.config
    for name, count in (("train", 24), ("dev", 8)):
        DocBin(docs=annotated_docs(nlp.vocab, count, count)).to_disk(folder / f"{name}.spacy")
        config["paths"][name] = str(folder / f"{name}.spacy")
    config["system"]["seed"] = seed
    config["training"].update(max_steps=steps, eval_frequency=steps, dropout=0.1)
    config["training"]["batcher"]["size"] = 60
    config["training"]["optimizer"].update(learn_rate=0.01, grad_clip=clip, use_averages=True)
    config.to_disk(folder / "config.cfg")
    return folder / "config.cfg"
