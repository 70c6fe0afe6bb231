"""Releases in which upstream has mended its byte order itself: wholly, by half, or wrongly.

Each row has the edits, the state that the hook must then report, and the operations of
`support.operations` that must be refused. Every other operation must be right.
"""

import json
from typing import NamedTuple

from .changed_upstream import AT_THE_END, edit
from .helpers import run


class Release(NamedTuple):
    edits: list
    state: str
    refused: tuple = ()


MENDED, HALF_MENDED, TORN, REWORDED = "mended", "half mended", "torn", "reworded"
OLD = ("read old",)  # What stock spaCy once wrote on s390x.
DOWN, PARTLY_DOWN, ON, FAILED = "stood down", "stood down in part", "on", "failed"


def appended(path, code):
    return path, AT_THE_END, code


def native(value):
    return f"{value}.astype({value}.dtype.newbyteorder('='), copy=False)"


def little(value):
    return f"{value}.astype({value}.dtype.newbyteorder('<'))"


def wrapped(path, method, arguments, body):
    """For a compiled method. The body calls it as `old`."""
    return appended(path, f"{method} = (lambda old: lambda {arguments}: {body})({method})")


def pickled(path, holder, names, *methods):
    """The class converts the arrays in its attributes, and in dicts that are its attributes."""
    code = f"""
def _turned(value, order):
    if isinstance(value, dict):
        return {{key: _turned(each, order) for key, each in value.items()}}
    return value.astype(value.dtype.newbyteorder(order)) if hasattr(value, "dtype") else value

def __getstate__(self):
    return {{name: _turned(getattr(self, name), "<") for name in {names} if hasattr(self, name)}}

def __setstate__(self, state):
    for name, value in (state[1] if isinstance(state, tuple) else state).items():
        setattr(self, name, _turned(value, "="))
"""
    return appended(path, code + "".join(f"\n{holder}.{name} = {name}" for name in methods))


BACKENDS, MODEL = "thinc/backends/__init__.py", "thinc/model.py"
ASARRAY = wrapped(
    BACKENDS, "NumpyOps.asarray", "*a, **k", f"(lambda X: {native('X')})(old(*a, **k))"
)
SET_PARAM, SET_GRAD = (
    (MODEL, f"set_{kind}(self.id, name, value)", f"set_{kind}(self.id, name, {native('value')})")
    for kind in ("param", "grad")
)

LAYER = "spacy/ml/extract_ngrams.py"
THINC_HASHES = wrapped(
    BACKENDS, "NumpyOps.ngrams", "ops, n, keys", f"old(ops, n, {little('keys')}.view('u8'))"
)
SPACY_HASHES = LAYER, "ngrams(n, unigrams)", f"ngrams(n, {little('unigrams')}.view('u8'))"
SWAPS_WORDS_TOO = LAYER, "ngrams = [unigrams]", "ngrams = [unigrams := unigrams.byteswap()]"

BOTH = "__getstate__", "__setstate__"
HOLDERS = [
    ("thinc/backends/_param_server.py", "ParamServer", "vars(self)"),
    ("thinc/optimizers.py", "Optimizer", "self.__slots__"),
    ("thinc/types.py", "Ragged", "vars(self)"),
]
TO_DICT = MODEL, "node.get_param(name))\n", f"{little('node.get_param(name)')})\n"

CODEC = "srsly/msgpack/_msgpack_numpy.py"
DECODES = wrapped(
    CODEC,
    "decode_numpy",
    "obj, chain=None",
    f"{native('X')} if isinstance(X := old(obj, chain), np.ndarray) else X",
)
ENCODES = CODEC, "# If the dtype is structured", f"obj = {little('obj')}  #"

CORPUS = "spacy/tokens/_serialize.py"
WRITES_TOKENS = CORPUS, 'tokens.tobytes("C")', f"{little('tokens')}.tobytes()"
WRITES_LENGTHS = CORPUS, '(lengths, dtype="int32")', '(lengths, "<i4")'
READS_TOKENS = CORPUS, '["tokens"], dtype="uint64")', '["tokens"], "<u8").astype("u8")'
READS_LENGTHS = CORPUS, '["lengths"], dtype="int32")', '["lengths"], "<i4").astype("i4")'

LOOKUPS = "spacy/lookups.py"
REBUILDS_FILTER = LOOKUPS, 'BloomFilter().from_bytes(loaded["bloom"])', "BloomFilter()"
WRITES_OPEN_FILTER = LOOKUPS, "self.bloom.to_bytes()", "bytes(8) + b'\\x08' + bytes(23)"
PICKLES_NO_FILTER = appended(LOOKUPS, "Table.__reduce__ = lambda t: (Table, (t.name, dict(t)))")
SWAPS_THE_FILTER = LOOKUPS, '(loaded["bloom"])', '(loaded["bloom"][::-1])'

KEEPS_VECTORS_NATIVE = (
    "spacy/ml/staticvectors.py",
    "V = model.ops.asarray(vocab.vectors.data)",
    f"V = vocab.vectors.data = {native('vocab.vectors.data')}",
)
COPIES_VECTORS = (*KEEPS_VECTORS_NATIVE[:2], f"V = {native('vocab.vectors.data')}")
MISREADS_VECTORS = (*KEEPS_VECTORS_NATIVE[:2], "V = vocab.vectors.data.view('<f4')")


def knowledge_base(*methods, vectors="f"):
    """The class is compiled, so a subclass does the work. `vectors="4s"` forgets to turn those."""
    code = f"""
import pathlib, struct, tempfile

def _turn(source, target, old, new):
    data, turned = pathlib.Path(source).read_bytes(), bytearray()

    def take(layout):
        values = struct.unpack_from(old + layout, data, len(turned))
        turned.extend(struct.pack(new + layout, *values))
        return values

    entities, width = take("qq")
    for _ in range(entities * width):
        take({vectors!r})
    take("Qfi" * entities)
    for _ in range(*take("q")):
        take("qf" * take("Qq")[1])
    pathlib.Path(target).write_bytes(turned)

def read_contents(self, path, old=InMemoryLookupKB.read_contents):
    with tempfile.NamedTemporaryFile() as native:
        _turn(path, native.name, "<", "=")
        old(self, pathlib.Path(native.name))

def write_contents(self, path, old=InMemoryLookupKB.write_contents):
    old(self, path)
    _turn(path, path, "=", "<")

class InMemoryLookupKB(InMemoryLookupKB):
"""
    return appended("spacy/kb/__init__.py", code + "".join(f"    {m} = {m}\n" for m in methods))


def with_a_closure(path, name, value):
    return path, f"self.{name} = {value}", f"super().__setattr__({name!r}, {value})"


OF_SPACY = {
    MENDED: {
        "weights": Release([ASARRAY, SET_PARAM, SET_GRAD], DOWN),
        "ngrams": Release([THINC_HASHES], DOWN),
        "ngram_order": Release([], ON),
        "pickled_arrays": Release([*(pickled(*each, *BOTH) for each in HOLDERS), TO_DICT], DOWN),
        "msgpack": Release([DECODES, ENCODES], DOWN),
        "docbin": Release([WRITES_TOKENS, WRITES_LENGTHS, READS_TOKENS, READS_LENGTHS], DOWN, OLD),
        # preshed's filter and `Vectors` are compiled, so their parts stay on.
        "tables": Release(
            [REBUILDS_FILTER, WRITES_OPEN_FILTER, PICKLES_NO_FILTER], PARTLY_DOWN, OLD
        ),
        "vectors": Release([KEEPS_VECTORS_NATIVE], PARTLY_DOWN),
        "kb": Release([knowledge_base("read_contents", "write_contents")], DOWN, OLD),
    },
    HALF_MENDED: {
        "weights": Release([SET_PARAM], ON),
        "ngrams": Release([SPACY_HASHES], PARTLY_DOWN),
        "ngram_order": Release([], ON),
        "pickled_arrays": Release([pickled(*each, "__setstate__") for each in HOLDERS], ON),
        "msgpack": Release([DECODES], PARTLY_DOWN),
        "docbin": Release([WRITES_TOKENS, WRITES_LENGTHS], PARTLY_DOWN),
        "tables": Release([REBUILDS_FILTER], PARTLY_DOWN, OLD),
        "vectors": Release([COPIES_VECTORS], ON),
        "kb": Release([knowledge_base("write_contents")], PARTLY_DOWN),
    },
    TORN: {
        "ngrams": Release([SWAPS_WORDS_TOO], FAILED, ("features",)),
        "docbin": Release([WRITES_TOKENS, READS_TOKENS], FAILED, ("read", "write", *OLD)),
        "tables": Release([SWAPS_THE_FILTER], FAILED, ("read", *OLD)),
        "vectors": Release([MISREADS_VECTORS], FAILED, ("read",)),
        "kb": Release(
            [knowledge_base("read_contents", "write_contents", vectors="4s")],
            FAILED,
            ("read", "write", *OLD),
        ),
    },
    REWORDED: {
        "docbin": Release([with_a_closure(CORPUS, "attrs", 'msg["attrs"]')], ON),
        "tables": Release([with_a_closure(LOOKUPS, "name", 'loaded["name"]')], ON),
    },
}


def outcomes(releases, folder, site=None, **options):
    """Runs the operations of these hooks in one process, which has all their edits."""
    for release in releases.values():
        for each in release.edits:
            edit(folder, *each, site)
    done = run("-m", "support.operations", *releases, PYTHONPATH=folder, **options)
    return json.loads(done.stdout)


def assert_right_or_refused(release, outcome):
    assert outcome["state"] == release.state, outcome
    expected = dict.fromkeys(outcome["operations"], "right") | dict.fromkeys(
        release.refused, "refused"
    )
    assert outcome["operations"] == expected, outcome
