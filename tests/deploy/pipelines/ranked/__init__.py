"""A pipeline that ranks phrases with pytextrank, and so with SciPy's sparse matrices."""

import pytextrank  # noqa: F401
import spacy


def load(**overrides):
    nlp = spacy.load("en_core_web_sm")
    nlp.add_pipe("textrank")
    return nlp
