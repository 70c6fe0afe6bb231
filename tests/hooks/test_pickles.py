import copy
import pickle
import re

import numpy
import pytest
import srsly
from thinc import api as thinc

import thinc_endian_safe
from support import artifacts, handmade
from support.corpus import annotated_docs
from support.helpers import BIG_ENDIAN, SELECTED, foreign, run_code, same_bits
from support.known_answers import noise


def with_foreign_weights(*layers):
    weights = foreign(noise(2, 2))
    for layer in layers:
        layer.initialize()._params._params[layer.id, "W"] = weights
    return layers


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x, 5))])
def test_tied_weights_stay_tied(duplicate):
    for tied in (noise(2, 2), foreign(noise(2, 2))):
        layers = [thinc.Linear(2, 2).initialize() for _ in range(2)]
        for layer in layers:
            layer._params._params[layer.id, "W"] = tied
        first, second = duplicate(layers)
        assert first.get_param("W") is second.get_param("W") is not tied


def test_out_of_band_buffers_are_neither_changed_nor_reused():
    model, first, second = thinc.Linear(2, 2).initialize(), [], []
    model.set_param("W", noise(2, 2))
    old = pickle.dumps(model, 5, buffer_callback=first.append)
    first_bytes = [bytes(buffer.raw()) for buffer in first]
    same_bits(pickle.loads(old, buffers=first).get_param("W"), noise(2, 2))
    assert [bytes(buffer.raw()) for buffer in first] == first_bytes
    model.get_param("W")[:] = 1
    new = pickle.dumps(model, 5, buffer_callback=second.append)
    same_bits(pickle.loads(new, buffers=second).get_param("W"), numpy.ones((2, 2), "f"))


def test_copying_keeps_an_explicit_numpy():
    assert type(copy.deepcopy(thinc.NumpyOps())) is type(copy.copy(thinc.NumpyOps()))
    assert type(copy.deepcopy(thinc.NumpyOps())) is thinc.NumpyOps


def test_unrelated_arrays_pickle_as_ever():
    assert not pickle.loads(pickle.dumps(foreign(noise(2)), 5)).dtype.isnative


@pytest.mark.parametrize(
    "value",
    [
        numpy.float32(1.5),
        noise(3, 2).T,
        noise(0, 2),
        numpy.array(7),
        numpy.array(["é"]),
        numpy.array([(1, 2.5)], [("a", "i2"), ("b", "f8")]),
    ],
)
def test_msgpack_writes_little_endian_and_reads_native(value):
    data = srsly.msgpack_dumps(value)
    little = numpy.asarray(value).astype(value.dtype.newbyteorder("<"))
    assert data.endswith(little.tobytes()) and not re.search(rb">[fiU]\d", data)
    same_bits(srsly.msgpack_loads(data), value)


@pytest.mark.skipif(BIG_ENDIAN, reason="about little-endian hosts")
def test_with_hooks_on_x86_writes_what_it_wrote_before(activate, tmp_path):
    activate("auto")
    for name, artifact in artifacts.ARTIFACTS.items():
        thing, written = artifact.build(), []
        for switch in (thinc_endian_safe.uninstall, thinc_endian_safe.install):
            switch()
            path = tmp_path / f"{name}-{switch.__name__}"
            artifact.save(thing, path)
            files = sorted(path.rglob("*")) if path.is_dir() else [path]
            written.append([file.read_bytes() for file in files if file.is_file()])
        assert written[0] == written[1], name


def test_a_process_that_only_unpickles_is_covered(tmp_path):
    thinc_endian_safe.uninstall()
    with thinc.use_ops("numpy"):
        (tmp_path / "model").write_bytes(pickle.dumps(*with_foreign_weights(thinc.Linear(2, 2)), 5))
    code = f"""
        import pickle, sys
        model = pickle.loads(open({str(tmp_path / "model")!r}, "rb").read())
        assert model.get_param("W").dtype.isnative and model.ops.name == "endian_safe"
        assert "spacy" not in sys.modules
    """
    run_code(code, **SELECTED)


def test_a_process_that_only_uses_docbin_is_covered(tmp_path, vocab):
    docs = annotated_docs(vocab, 2)
    message = handmade.docbin_message(docs, handmade.FOREIGN)
    (tmp_path / "corpus").write_bytes(handmade.packed(message))
    code = f"""
        from spacy.tokens import DocBin
        print(*map(len, DocBin().from_disk({str(tmp_path / "corpus")!r}).tokens))
    """
    assert run_code(code, **SELECTED).stdout.split() == [str(len(doc)) for doc in docs]
