"""The bits that stock spaCy gives on AVX2 x86, from unchanged user code."""

import pytest

from support.helpers import KNOWN
from support.known_answers import CASES

# These load slowly under emulation, and their arithmetic is tested with every kernel set elsewhere.
PIPELINES = ["en_core_web_sm", "en_core_web_md"]


@pytest.mark.parametrize("name", PIPELINES)
def test_released_pipelines(name):
    assert CASES[name]() == KNOWN[name]


@pytest.mark.parametrize("name", [name for name in CASES if name not in PIPELINES])
def test_every_kernel_set(ops, name):
    assert CASES[name]() == KNOWN[name]
