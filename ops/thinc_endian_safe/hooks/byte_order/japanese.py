"""Sudachi maps its little-endian dictionary into memory in compiled code, out of our reach."""

import sys
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import Any, NoReturn

from ... import forks
from ...byteorder import IS_BIG_ENDIAN
from ...errors import ByteOrderError
from ...patching.patches import wrap
from ..hook import Part


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    raise ByteOrderError(
        "Japanese pipelines are not supported on a big-endian host: their tokenizer, Sudachi, "
        "reads its dictionary in the wrong byte order there. Serve them on x86, or install a "
        "Sudachi that has been ported."
    )


def _is_right_or_refused(module: Any) -> bool:
    from spacy.vocab import Vocab

    def tokenize() -> bool:
        with suppress(ByteOrderError):
            words = module.JapaneseTokenizer(Vocab())("銀行が貸す")
            return [word.text for word in words] == ["銀行", "が", "貸す"]
        return True

    # In a child process, since a dictionary that is misread can crash the one that reads it.
    with forks.forked(tokenize) as pipe:
        return forks.answer_from(pipe, "it crashes")


_REFUSAL = [wrap("JapaneseTokenizer.__init__", _refuse)]
_has_sudachi = partial(find_spec, "sudachipy")

SUMMARY = "Japanese pipelines are refused, and not run wrongly"
PARTS = [Part("spacy.lang.ja", _REFUSAL, "tokenizing Japanese", _is_right_or_refused, _has_sudachi)]


def is_needed() -> bool:
    return IS_BIG_ENDIAN and "spacy.lang.ja" in sys.modules
