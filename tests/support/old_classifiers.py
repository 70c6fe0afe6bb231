"""Plays stock spaCy on a host of either order. tests/exchange has the real ones."""

import os
from unittest import mock

import numpy

from thinc_endian_safe import EndianSafeOps
from thinc_endian_safe.hooks import installer

from . import classifiers, references


def trained_by_stock(order, model, folder, start=None):
    """It returns the folder in which the pipeline is saved. `start` is one to train further."""

    def ngrams(ops, n, keys):
        words = [int.from_bytes(int(key).to_bytes(8, order), "little") for key in keys]
        grams = (words[at : at + n] for at in range(len(words) - n + 1))
        return numpy.array(list(map(references.murmur2_64, grams)), "u8")

    try:
        with mock.patch.dict(os.environ, THINC_ENDIAN_SAFE_SKIP="ngrams,ngrams_warning"):
            _reinstall()
            with mock.patch.object(EndianSafeOps, "ngrams", ngrams):
                nlp = classifiers.LOADERS["disk"](start) if start else classifiers.untrained(model)
                return classifiers.save(
                    classifiers.learn(nlp, start and nlp.resume_training()), folder
                )
    finally:
        _reinstall()


def _reinstall():
    installer.uninstall(keep_proofs=True)
    installer.install()
    installer.status()
