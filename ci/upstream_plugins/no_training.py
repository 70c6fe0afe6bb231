"""Skips a test as soon as it starts to train, which under emulation would take many minutes."""

import pytest


def pytest_configure():
    from spacy.language import Language
    from thinc.api import Optimizer

    Language.update = Optimizer.__call__ = lambda *args, **kwargs: pytest.skip("it trains")
