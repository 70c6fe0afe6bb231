"""Writes 50 texts to the file that is named, for a task that records them."""

import sys
from pathlib import Path

import spacy

from . import corpus, known_answers

made_up = [doc.text for doc in corpus.annotated_docs(spacy.vocab.Vocab(), 47)]
Path(sys.argv[1]).write_text("\n".join([*known_answers.SENTENCES, *made_up]), "utf8")
