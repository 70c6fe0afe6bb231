"""As hooks/test_mended_upstream.py, for the packages that other languages bring."""

import functools

import pytest

from support import mends
from support.helpers import BIG_ENDIAN
from support.mends import DOWN, FAILED, HALF_MENDED, MENDED, ON, PARTLY_DOWN, TORN, Release

GRAPH, STORAGE = "dawg_python/wrapper.py", "pymorphy3/opencorpora_dict/storage.py"
READS_COUNTS = GRAPH, '"=I", fp', '"<I", fp'
READS_UNITS = GRAPH, "(fp, base_size)", "(fp, base_size); self._units.byteswap()"
READS_PARADIGMS = STORAGE, "(f, paradigm_len)", "(f, paradigm_len); para.byteswap()"

SEGMENTERS = ["spacy_pkuseg/model.py", "spacy_pkuseg/postag/model.py"]
LOADS = [(path, 'npz["w"]', mends.native('npz["w"]')) for path in SEGMENTERS]
SAVES = [(path, "w=self.w", f"w={mends.little('self.w')}") for path in SEGMENTERS]
PICKLES = [mends.pickled(path, "Model", "vars(self)", *mends.BOTH) for path in SEGMENTERS]
MISREADS = [(path, 'npz["w"]', 'np.frombuffer(npz["w"].tobytes())') for path in SEGMENTERS]

# Sudachi is compiled Rust with no build for s390x, so this plays it.
SUDACHI = """
import os, re
from unittest.mock import Mock

def word(text):
    forms = dict.fromkeys(["surface", "dictionary_form", "normalized_form", "reading_form"], text)
    forms["part_of_speech"] = ["名詞", "普通名詞", "一般", "*"]
    return Mock(**{{f"{{name}}.return_value": value for name, value in forms.items()}})

dictionary, tokenizer = Mock(), Mock()
dictionary.Dictionary().tokenizer().tokenize = lambda text: [word(each) for each in {words}]
"""
WORDS = {MENDED: 're.split("(が)", text)', HALF_MENDED: "text", TORN: "os.abort()"}

RELEASES = {
    MENDED: {
        "pymorphy": Release([READS_COUNTS, READS_UNITS, READS_PARADIGMS], DOWN),
        "pkuseg": Release([*LOADS, *SAVES, *PICKLES], DOWN),
        "japanese": Release([], DOWN),
    },
    HALF_MENDED: {
        "pymorphy": Release([READS_PARADIGMS], PARTLY_DOWN),
        "pkuseg": Release(LOADS, ON),
        "japanese": Release([], ON, ("tokenize",)),
    },
    TORN: {
        "pymorphy": Release([READS_COUNTS], FAILED, ("read",)),
        "pkuseg": Release(MISREADS, FAILED, ("files",)),
        "japanese": Release([], ON, ("tokenize",)),
    },
}


@pytest.fixture(scope="module")
def outcomes_of(tmp_path_factory):
    @functools.cache
    def outcomes(kind):
        folder = tmp_path_factory.mktemp("release")
        (folder / "sudachipy.py").write_text(SUDACHI.format(words=WORDS[kind]), "utf8")
        return mends.outcomes(RELEASES[kind], folder, cwd=folder)

    return outcomes


@pytest.mark.skipif(not BIG_ENDIAN, reason="there is nothing to mend on a little-endian host")
@pytest.mark.parametrize("kind, hook", [(k, hook) for k in RELEASES for hook in RELEASES[k]])
@pytest.mark.slow_on_s390x
def test_each_operation_is_right_or_refused(outcomes_of, kind, hook):
    mends.assert_right_or_refused(RELEASES[kind][hook], outcomes_of(kind)[hook])
