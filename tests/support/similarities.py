"""Everything that spaCy derives from cosine similarity or from a ranking. Stock APIs only.

As a program it prints them all as JSON.
"""

import json
import random

import numpy
import spacy
from spacy.kb import InMemoryLookupKB
from spacy.tokens import Doc, Span

from . import corpus
from .known_answers import noise

WORDS = [f"w{chr(97 + i // 26)}{chr(97 + i % 26)}" for i in range(90)]


def vocabulary(distinct):
    """With fewer distinct rows than words, there are ties."""
    vocab, rows = spacy.vocab.Vocab(), noise(distinct, 300)
    for index, word in enumerate(WORDS):
        vocab.set_vector(word, rows[index % distinct])
    return vocab


def containers():
    vocab = vocabulary(90)
    doc, other = Doc(vocab, WORDS[:9]), Doc(vocab, [*WORDS[20:25], "unknown"])
    return [doc, other, doc[1:4], other[:2], *doc[:6], *(vocab[word] for word in WORDS[30:36])]


def norms():
    return [float(each.vector_norm) for each in containers()]


def similarities():
    items = containers()
    return [one.similarity(other) for one in items for other in items if one is not other]


def neighbours(distinct, n):
    found = vocabulary(distinct).vectors.most_similar(noise(7, 300, seed=1), n=n, batch_size=3)
    return [array.tolist() for array in found]


def pruned(distinct):
    remapped = vocabulary(distinct).prune_vectors(45)
    return {word: [synonym, float(score)] for word, (synonym, score) in remapped.items()}


def linker(entity_vectors, **config):
    nlp = spacy.blank("xx")
    model = {"tok2vec": corpus._tok2vec(16)}
    pipe = nlp.add_pipe(
        "entity_linker", config={"entity_vector_length": 300, "model": model, **config}
    )

    def knowledge_base(vocab):
        kb, names = InMemoryLookupKB(vocab, 300), [f"Q{i}" for i in range(len(entity_vectors))]
        for name, vector in zip(names, entity_vectors):
            kb.add_entity(name, 1, vector)
        kb.add_alias("Ada", names, [1 / 64] * len(names))
        return kb

    pipe.set_kb(knowledge_base)
    doc = Doc(nlp.vocab, ["Ada", "paid"], sent_starts=[True, False])
    doc.ents = [Span(doc, 0, 1, "PER")]
    pipe.model.set_dim("nO", 300)
    pipe.model._func = lambda model, docs, is_train: (noise(1, 300, seed=2), None)
    return pipe, doc


def context_score():
    """The best score, found as the threshold at which the linker gives up."""
    pipe, doc = linker(noise(3, 300), threshold=0.5)
    low, pipe.threshold, high = -1.0, 0.0, 1.0
    while low < pipe.threshold < high:
        is_linked = pipe.predict([doc]) != ["NIL"]
        low, high = (pipe.threshold, high) if is_linked else (low, pipe.threshold)
        pipe.threshold = (low + high) / 2
    return low


def tied_links():
    pipe, doc = linker(noise(1, 300).repeat(20, axis=0))
    random.seed(0)
    return [pipe.predict([doc])[0] for _ in range(5)], random.random()


def tied_spans():
    nlp = spacy.blank("xx")
    doc = Doc(nlp.vocab, WORDS[:41])
    several = nlp.add_pipe("spancat", config={"max_positive": 3})
    single = nlp.add_pipe("spancat_singlelabel", config={"allow_overlap": False})
    for label in WORDS[:40]:
        several.add_label(label)
    single.add_label("only")
    scores = numpy.tile(numpy.array([0.6, 0.9], "f"), (1, 20))
    labelled = several._make_span_group_multilabel(doc, numpy.array([[0, 1]]), scores)
    pairs = numpy.array([[start, start + 2] for start in range(40)])
    scores = numpy.column_stack([scores[0], 1 - scores[0]])
    kept = single._make_span_group_singlelabel(doc, pairs, scores, allow_overlap=False)
    return [span.label_ for span in labelled], [span.start for span in kept]


def tied_lemma():
    nlp = spacy.blank("xx")
    pipe = nlp.add_pipe("trainable_lemmatizer", config={"top_k": 30})
    pipe.cfg["labels"] = [pipe.trees.add("a", f"a{suffix}") for suffix in WORDS[:40]]
    doc, scores = Doc(nlp.vocab, ["a"]), numpy.tile(numpy.array([0.1, 0.9], "f"), (1, 20))
    pipe.set_annotations([doc], pipe._scores2guesses_top_k_guardrail([doc], [scores]))
    return doc[0].lemma_


def without_ties():
    return {
        "norms": norms(),
        "similarities": similarities(),
        "neighbours": [neighbours(90, n) for n in (1, 5)],
        "pruned": pruned(90),
        "context_score": context_score(),
        "random_after_linking": tied_links()[1],
    }


if __name__ == "__main__":
    print(json.dumps(without_ties()))
