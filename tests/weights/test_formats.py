import json
import random
import struct
import sys
from importlib import import_module

import numpy
import pytest
import safetensors.numpy
import srsly
from thinc import api as thinc

from support.command import endian_safe
from support.damage import mutations
from support.handmade import tagged
from support.helpers import foreign, same_bits
from support.known_answers import noise
from support.weight_cases import WRITABLE, needs, network, snapshot, trained
from thinc_endian_safe import load_weights, read_weights, save_weights
from thinc_endian_safe.disk import atomic

BOTH_ORDERS = {"little": noise(2, 3).astype("<f4"), "big": numpy.arange(3).astype(">i8")}


def assert_holds(path, expected):
    found = read_weights(path)
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        same_bits(found[name], array.astype(array.dtype.newbyteorder("=")))
        assert found[name].flags.writeable


def holder(**parameters):
    return thinc.Model("m", lambda *_: None, params=parameters)


def with_h5py(path):
    with import_module("h5py").File(path) as file:
        return file["m.W"][...]


THEIR_READERS = {
    ".safetensors": lambda path: safetensors.numpy.load_file(path)["m.W"].astype("<f4"),
    ".npz": lambda path: numpy.load(path)["m.W"],
    ".npy": lambda path: numpy.load(path / "m.W.npy"),
    ".msgpack": lambda path: srsly.read_msgpack(path)["m.W"],
    ".h5": with_h5py,
}


@pytest.mark.parametrize("suffix", WRITABLE)
def test_awkward_arrays_survive_and_other_tools_read_little_endian(activate, tmp_path, suffix):
    activate("off")
    bits = numpy.array([0x7FC01234, 0x80000000, 1], "u4").view("f")
    arrays = {
        "W": noise(3, 4).T[::2],
        "file": foreign(bits),
        "empty": noise(0, 2),
        "scalar": noise(),
    }
    arrays = {name: numpy.asarray(array) for name, array in arrays.items()}
    path = tmp_path / f"weights{suffix}"
    save_weights(holder(**arrays), path)
    assert_holds(path, {f"m.{name}": array for name, array in arrays.items()})
    same_bits(THEIR_READERS[suffix](path), arrays["W"].astype("<f4"))


def test_one_array_makes_one_npy_file(tmp_path):
    model, twin, path = trained().layers[0], thinc.HashEmbed(4, 11), tmp_path / "table.npy"
    save_weights(model, path)
    same_bits(numpy.load(path), model.get_param("E").astype("<f4"))
    load_weights(twin, path)
    assert twin.attrs["seed"] == model.attrs["seed"]
    assert "every checksum matches" in endian_safe("inspect", path)


@pytest.mark.parametrize("suffix", WRITABLE)
@pytest.mark.slow_on_s390x
def test_a_damaged_file_is_refused_or_loads_what_was_saved(tmp_path, suffix):
    path, model, rng = tmp_path / f"weights{suffix}", trained(), random.Random(0)
    save_weights(model, path)
    saved, refusals = read_weights(path), 0
    for file in [path / "manifest.json", path / "3.linear.W.npy"] if path.is_dir() else [path]:
        data = file.read_bytes()
        weights = saved["3.linear.W"].astype("<f4").tobytes()
        flipped = data.replace(weights, b"\1" + weights[1:]).replace(b"2147483653", b"2147483654")
        for damaged in [data[:-5], flipped, *mutations(data, rng, 40)]:
            file.write_bytes(damaged)
            target = network()
            before = snapshot(target)
            try:
                load_weights(target, path)
            except ValueError:
                assert snapshot(target) == before
                refusals += 1
            else:  # Only padding, or a field that nothing reads, was hit.
                assert damaged not in (data[:-5], flipped)
                assert target.layers[0].attrs["seed"] == model.layers[0].attrs["seed"]
                assert_holds(path, saved)
        file.write_bytes(data)
    assert refusals > 25


@pytest.mark.parametrize("suffix", WRITABLE)
def test_saving_again_replaces_and_a_failed_save_keeps_the_old(tmp_path, monkeypatch, suffix):
    path = tmp_path / f"weights{suffix}"
    save_weights(trained(), path)
    save_weights(holder(a=noise(1), b=noise(2)), path)
    monkeypatch.setattr(atomic.os, "fsync", lambda _: open("/dev/full", "wb", 0).write(b"x"))  # noqa: SIM115
    with pytest.raises(OSError, match="No space"):
        save_weights(trained(), path)
    assert_holds(path, {"m.a": noise(1), "m.b": noise(2)})
    assert list(tmp_path.iterdir()) == [path]


def test_a_folder_with_other_files_is_not_replaced(tmp_path):
    save_weights(trained(), tmp_path / "folder")
    numpy.save(tmp_path / "folder/mine.npy", noise(1))
    with pytest.raises(FileExistsError, match="other files"):
        save_weights(trained(), tmp_path / "folder")


@pytest.mark.parametrize("suffix", WRITABLE)
def test_inspect_lists_what_a_file_holds(tmp_path, suffix):
    save_weights(trained(), tmp_path / f"weights{suffix}", optimizer=thinc.Adam(), step=3)
    artifacts = endian_safe("inspect", tmp_path, "--json")["artifacts"]
    (found,) = (each for each in artifacts if each["kind"] == "weights")
    assert found["order"] == "little"
    assert (
        f"from a {sys.byteorder}-endian host, with optimizer state, at step 3" in found["evidence"]
    )
    assert {array["name"]: array["shape"] for array in found["arrays"]}["3.linear.W"] == [2, 4]


def test_numpy_and_msgpack_files_of_others(tmp_path):
    numpy.savez_compressed(tmp_path / "a.npz", **BOTH_ORDERS, words=numpy.array(["skipped"]))
    assert_holds(tmp_path / "a.npz", BOTH_ORDERS)
    endian_safe("convert", tmp_path / "a.npz", tmp_path / "converted")
    with numpy.load(tmp_path / "converted") as converted:
        assert [converted[name].dtype.str for name in converted] == ["<f4", "<i8", "<U7"]
    for name, array in BOTH_ORDERS.items():
        numpy.save(tmp_path / f"{name}.npy", numpy.asfortranarray(array))
        assert_holds(tmp_path / f"{name}.npy", {name: array})
    assert_holds(tmp_path, BOTH_ORDERS)
    srsly.write_msgpack(tmp_path / "a.msgpack", {"x": [tagged(BOTH_ORDERS["big"])], "epoch": 1})
    assert_holds(tmp_path / "a.msgpack", {"x.0": BOTH_ORDERS["big"]})


def test_bfloat16_becomes_float32(tmp_path):
    header = json.dumps({"w": {"dtype": "BF16", "shape": [2], "data_offsets": [0, 4]}}).encode()
    path = tmp_path / "w.safetensors"
    path.write_bytes(struct.pack("<Q", len(header)) + header + struct.pack("<2H", 0x3FC0, 0xC000))
    assert_holds(path, {"w": numpy.array([1.5, -2], "f")})


def test_pickles_inside_are_never_loaded(tmp_path):
    numpy.savez(tmp_path / "a.npz", x=numpy.array([{}]))
    with pytest.raises(ValueError, match="pickled objects"):
        read_weights(tmp_path / "a.npz")


@needs("h5py")
def test_hdf5_of_others(tmp_path):
    path = tmp_path / "a.hdf5"
    with import_module("h5py").File(path, "w") as file:
        file.update({"group/big": BOTH_ORDERS["big"], "text": "skipped"})
    assert_holds(path, {"group/big": BOTH_ORDERS["big"]})
    with import_module("h5py").File(path, "a") as file:
        file.create_dataset("hollow", (2**20, 2**20), "f", chunks=True)
    with pytest.raises(ValueError, match="hollow declares far more"):
        read_weights(path)


@needs("scipy")
def test_matlab_vectors_and_classes(tmp_path):
    path, model = tmp_path / "a.mat", thinc.Linear(1, 3).initialize()
    arrays = {"W": noise(1, 3), "b": noise(1), "z": numpy.array([1j, 2]), "on": numpy.eye(2) > 0}
    import_module("scipy.io").savemat(path, {**arrays, "note": "skipped"})
    assert_holds(path, arrays | {"W": noise(3)})
    load_weights(model, path, rename={"W": "linear.W", "b": "linear.b"}.get)
    same_bits(model.get_param("W"), noise(1, 3))


@needs("scipy")
@pytest.mark.parametrize("prefix, mark", [("<", b"IM"), (">", b"MI")])
def test_matlab_doubles_stored_as_bytes(tmp_path, prefix, mark):
    matrix = struct.pack(
        f"{prefix}4I2I2i2I8s2I8s", 6, 8, 6, 0, 5, 8, 2, 2, 1, 1, b"x", 2, 4, b"\1\2\3\4"
    )
    header = b"MATLAB 5.0".ljust(124) + struct.pack(f"{prefix}H", 256) + mark
    (tmp_path / "a.mat").write_bytes(header + struct.pack(f"{prefix}2I", 14, len(matrix)) + matrix)
    assert_holds(tmp_path / "a.mat", {"x": numpy.array([[1.0, 3], [2, 4]])})


@needs("onnx")
def test_onnx_initializers(tmp_path):
    onnx, model = import_module("onnx"), import_module("onnx").ModelProto()
    raw = noise(2, 3).astype("<f4").tobytes()
    model.graph.initializer.add(
        name="raw", data_type=onnx.TensorProto.FLOAT, dims=[2, 3], raw_data=raw
    )
    model.graph.initializer.add(
        name="list", data_type=onnx.TensorProto.INT64, dims=[2], int64_data=[1, -2]
    )
    (tmp_path / "a.onnx").write_bytes(model.SerializeToString())
    assert_holds(tmp_path / "a.onnx", {"raw": noise(2, 3), "list": numpy.array([1, -2])})


def test_a_missing_library_and_a_wrong_suffix_say_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    monkeypatch.delitem(sys.modules, "thinc_endian_safe.weights.files.hdf5", raising=False)
    with pytest.raises(ImportError, match="pip install h5py"):
        save_weights(trained(), tmp_path / "a.h5")
    for name in ("a.pt", "a.onnx"):
        with pytest.raises(ValueError, match="use one of .safetensors, .npz"):
            save_weights(trained(), tmp_path / name)
