import numpy
import pytest
import spacy
from thinc import api as thinc

from support.helpers import foreign, same_bits
from support.known_answers import noise

BACKENDS = pytest.mark.parametrize("backend", ["cpu", "numpy"])


@BACKENDS
def test_asarray_copies_only_foreign_arrays_and_never_changes_them(backend):
    ops, native = thinc.get_ops(backend), noise(2, 3)
    swapped = foreign(native)
    before = swapped.tobytes()
    assert ops.asarray(native) is ops.asarray2f(native) is native
    for dtype in (None, "f", swapped.dtype):
        same_bits(ops.asarray(swapped, dtype=dtype), native)
    assert swapped.tobytes() == before and not swapped.dtype.isnative


@BACKENDS
def test_loaded_parameters_are_native_under_with_cpu(backend):
    with thinc.use_ops(backend):
        saved, blank = (thinc.with_cpu(thinc.Linear(2, 3), thinc.get_current_ops()) for _ in "ab")
    message = saved.initialize(X=noise(1, 3)).to_dict()
    message["params"][1]["W"] = foreign(noise(2, 3))
    same_bits(blank.from_dict(message).layers[0].get_param("W"), noise(2, 3))


@BACKENDS
def test_loaded_vectors_are_native(backend, tmp_path):
    numpy.save(tmp_path / "vectors.npy", foreign(noise(2, 3)))
    (tmp_path / "vectors.npy").rename(tmp_path / "vectors")
    with thinc.use_ops(backend):
        vectors = spacy.vectors.Vectors().from_disk(tmp_path, exclude=["strings"])
    same_bits(vectors.data, noise(2, 3))
