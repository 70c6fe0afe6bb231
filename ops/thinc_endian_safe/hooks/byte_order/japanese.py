"""Sudachi maps its little-endian dictionary into memory in compiled code, out of our reach."""

import sys
from typing import Any, NoReturn

from ... import settings
from ...errors import ByteOrderError
from ...patching.patches import wrap
from ..hook import BYTE_ORDER, Hook, Part


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    raise ByteOrderError(
        "Japanese pipelines are not supported on a big-endian host: their tokenizer, Sudachi, "
        "reads its dictionary in the wrong byte order there. Serve them on x86. If your Sudachi "
        f"has been ported, set {settings.SKIP}=japanese."
    )


HOOK = Hook(
    "japanese",
    BYTE_ORDER,
    "Japanese pipelines are refused, and not run wrongly",
    [Part("spacy.lang.ja", lambda module: [wrap(module.JapaneseTokenizer, "__init__", _refuse)])],
    needed=lambda: sys.byteorder == "big" and "spacy.lang.ja" in sys.modules,
)
