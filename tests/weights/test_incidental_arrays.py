"""Loading a model from a file that holds more than its parameters."""

from importlib import import_module

import numpy
import pytest
from thinc.api import Linear

from support.foreign_weights import FOREIGN, B, W
from support.helpers import same_bits
from support.weight_cases import needs
from thinc_endian_safe import load_weights


def onnx_with_constants(path):
    onnx = import_module("onnx")
    model = onnx.ModelProto()
    for name, array in ("W", W), ("b", B):
        raw = array.astype("<f4").tobytes()
        model.graph.initializer.add(name=name, data_type=1, dims=array.shape, raw_data=raw)
    for name, values in ("shape", [2, 3]), ("other/b", [7, 7]), ("W", [1]):
        model.graph.node.append(onnx.helper.make_node("Constant", [], [name], value_ints=values))
    path.write_bytes(model.SerializeToString())


def matlab_with_a_struct(path):
    import_module("scipy.io").savemat(path, {"W": W, "b": B, "log": {"b": W}})


def npz_with_opaque_data(path):
    numpy.savez(path, W=W, b=B, codes=numpy.zeros(2, "V1"))


@pytest.mark.parametrize(
    "suffix, write",
    [
        pytest.param(".onnx", onnx_with_constants, marks=needs("onnx")),
        pytest.param(".mat", matlab_with_a_struct, marks=needs("scipy")),
        (".npz", npz_with_opaque_data),
    ],
)
def test_incidental_arrays_never_fail_a_load(tmp_path, suffix, write):
    write(path := tmp_path / f"a{suffix}")
    names = {"W": "linear.W", "b": "linear.b"}
    for rename in (names, names.__getitem__, lambda name: f"linear.{name[-1]}"):
        model = Linear(2, 3).initialize()
        assert load_weights(model, path, rename=rename) == []
        same_bits(model.get_param("W"), W)
        same_bits(model.get_param("b"), B)


@needs("onnx")
def test_an_incidental_array_is_loaded_when_it_is_asked_for():
    model, names = Linear(2, 3).initialize(), {"W": "linear.W", "B": "linear.b"}
    load_weights(model, FOREIGN / "a.onnx", rename=names.get)
    same_bits(model.get_param("W"), W)
    with pytest.raises(ValueError, match="mis-shaped: linear.b"):
        load_weights(model, FOREIGN / "a.onnx", rename={"W": "linear.b"}.get)


def test_an_unreadable_array_fails_a_load_unless_it_is_dropped():
    model, path = Linear(2, 3).initialize(), FOREIGN / "refused.pt"
    with pytest.raises(ValueError, match="unreadable: quantized"):
        load_weights(model, path, rename={"w": "linear.W"}, strict=False)
    load_weights(model, path, rename={"w": "linear.W"}.get, strict=False)
    same_bits(model.get_param("W"), W)
