"""Sudachi maps its little-endian dictionary into memory in compiled code, out of our reach."""

import os
import sys
from importlib.util import find_spec
from typing import Any, NoReturn

from ...byteorder import IS_BIG_ENDIAN
from ...errors import ByteOrderError
from ...patching.patches import wrap
from ..hook import BYTE_ORDER, CannotAsk, Hook, Part


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    raise ByteOrderError(
        "Japanese pipelines are not supported on a big-endian host: their tokenizer, Sudachi, "
        "reads its dictionary in the wrong byte order there. Serve them on x86, or install a "
        "Sudachi that has been ported."
    )


def _is_right_or_refused() -> bool:
    from spacy.lang.ja import JapaneseTokenizer
    from spacy.vocab import Vocab

    if not find_spec("sudachipy"):
        raise CannotAsk
    # In a child process, since a dictionary that is misread can crash the one that reads it.
    if not (child := os.fork()):
        is_right = False
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            words = JapaneseTokenizer(Vocab())("銀行が貸す")
            is_right = [word.text for word in words] == ["銀行", "が", "貸す"]
        except ByteOrderError:
            is_right = True
        finally:
            os._exit(not is_right)
    return os.waitpid(child, 0)[1] == 0


_REFUSAL = [wrap("JapaneseTokenizer.__init__", _refuse)]

HOOK = Hook(
    "japanese",
    BYTE_ORDER,
    "Japanese pipelines are refused, and not run wrongly",
    [Part("spacy.lang.ja", _REFUSAL, "tokenizing Japanese", _is_right_or_refused)],
    needed=lambda: IS_BIG_ENDIAN and "spacy.lang.ja" in sys.modules,
)
