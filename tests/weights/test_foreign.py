"""Files that other libraries wrote. The task `fixtures` makes them."""

import json
import os
import pickle
import random
import shutil
import struct
import sys
import zipfile
from collections import defaultdict
from importlib import import_module
from unittest import mock

import numpy
import pytest
import safetensors.numpy
import srsly
from thinc.api import Linear

from support import checkpoints
from support.command import endian_safe
from support.damage import mutations
from support.helpers import BIG_ENDIAN, DATA, same_bits
from support.known_answers import noise
from support.weight_cases import needs
from thinc_endian_safe import ByteOrderError, load_weights, read_weights
from thinc_endian_safe.formats import torch_zip

FOREIGN = DATA / "foreign"
EXPECTED = defaultdict(dict)
for line in (FOREIGN / "expected.jsonl").read_text().splitlines():
    file, name, dtype, shape, data = json.loads(line)
    stored = numpy.frombuffer(bytes.fromhex(data), numpy.dtype(dtype).newbyteorder("<"))
    EXPECTED[file][name] = stored.astype(dtype).reshape(shape)

LIBRARIES = {"v7.mat": "scipy", ".onnx": "onnx", "keras": "h5py", ".h5": "h5py", "v73": "h5py"}
each_file = pytest.mark.parametrize(
    "file",
    [
        pytest.param(file, marks=[needs(each) for part, each in LIBRARIES.items() if part in file])
        for file in EXPECTED
    ],
)
W, B = numpy.array([[1.5, -2, 0.25], [4, 0.5, -8]], "f"), numpy.array([0.125, -1], "f")


def assert_holds(path, expected):
    found = read_weights(path)
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        missing = array != array  # A NaN's sign and payload mean nothing.
        assert (found[name] != found[name]).tolist() == missing.tolist(), name
        same_bits(found[name][~missing], array[~missing])
        assert found[name].flags.writeable and found[name].flags.c_contiguous


def refusal(path):
    with pytest.raises(ValueError) as error:
        read_weights(path)
    return str(error.value).replace(str(path.parent), "")


@each_file
def test_every_array_has_the_values_that_its_library_reads(file):
    assert_holds(FOREIGN / file, EXPECTED[file])


@each_file
def test_inspect_lists_it_and_convert_keeps_it(file, tmp_path):
    has_big_parts = file in ("a.npz", "a.h5")
    report = endian_safe("inspect", FOREIGN / file, "--json", expect=int(has_big_parts))
    weights = [each for each in report["artifacts"] if each["kind"] == "weights"]
    assert {each["order"] for each in weights} == {"mixed" if has_big_parts else "little"}
    listed = {array["name"] for each in weights for array in each["arrays"]}
    assert listed == set(EXPECTED[file])
    source = FOREIGN / file.partition("/")[0]
    endian_safe("convert", source, tmp_path / source.name, expect=int(file == "a.h5"))
    shutil.copy(FOREIGN / "other.h5", tmp_path)
    assert_holds(tmp_path / file, EXPECTED[file])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("file", ["before-1.6.bin", "flax.msgpack", "a.safetensors", "a.npz"])
def test_damage_gives_arrays_or_a_value_error(file, tmp_path):
    data, refused = (FOREIGN / file).read_bytes(), 0
    for damaged in mutations(data, random.Random(0), 20 if BIG_ENDIAN else 200):
        (tmp_path / file).write_bytes(damaged)
        try:
            read_weights(tmp_path / file)
        except ValueError:
            refused += 1
    assert refused


@each_file
def test_a_file_that_is_cut_short_is_called_so(file, tmp_path):
    copy = shutil.copytree(FOREIGN, tmp_path / "copy") / file
    cut = max(copy.glob("*.h5")) if copy.is_dir() else copy
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 2 // 3])
    assert "corrupt" in refusal(copy)


@needs("h5py")
def test_matlab_7_3_is_not_transposed_under_any_suffix(tmp_path):
    found = read_weights(shutil.copy(FOREIGN / "v73.mat", tmp_path / "v73.h5"))
    same_bits(found["net/W"], W)


@needs("h5py")
def test_matlab_7_3_sparse_arrays_and_objects(tmp_path):
    path = shutil.copy(FOREIGN / "v73.mat", tmp_path)
    with import_module("h5py").File(path, "a") as file:
        file.update({"S/jc": [0, 1, 1, 2], "S/ir": [1, 0], "S/data": [5.0, 7.0]})
        file["S"].attrs.update(MATLAB_class=numpy.bytes_("double"), MATLAB_sparse=2)
    assert read_weights(path)["S"].tolist() == [[0, 0, 7], [5, 0, 0]]
    with import_module("h5py").File(path, "a") as file:
        file["deep"] = numpy.ones(6, "u4")
        file["deep"].attrs.update(MATLAB_class=numpy.bytes_("dlarray"), MATLAB_object_decode=3)
    assert "unreadable: deep is an object of class dlarray" in refusal(tmp_path / "v73.mat")


def test_what_cannot_be_returned_is_named_and_not_called_corrupt(tmp_path):
    said = refusal(FOREIGN / "refused.pt")
    assert all(f"unreadable: {name}" in said for name in ("quantized", "meta", "blocks"))
    numpy.savez(tmp_path / "a.npz", W=W, codes=numpy.zeros(2, "V1"), objects=numpy.array([{}]))
    header = json.dumps({"new": {"dtype": "F3", "shape": [8], "data_offsets": [0, 3]}}).encode()
    (tmp_path / "a.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + bytes(3))
    numpy.save(tmp_path / "long.npy", numpy.ones(2, numpy.dtype("g").newbyteorder("S")))
    (tmp_path / "a.bin").write_text("version https://git-lfs.github.com/spec/v1\n")
    said += "".join(refusal(path) for path in tmp_path.iterdir())
    for part in ("codes is opaque", "objects: ", "new: the layout", "long double", "Git LFS"):
        assert part in said
    assert "corrupt" not in said
    for path in (FOREIGN / "refused.pt", tmp_path / "a.safetensors"):
        (row,) = endian_safe("convert", path, tmp_path / f"new-{path.name}", "--json")["files"]
        assert row["action"] == "copied" and "unreadable" in row["warnings"][0]


def test_nothing_that_a_checkpoint_names_is_imported_or_called(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    for data, cause in (
        (pickle.dumps({"a": [Maker()]}), "a.0 is made by calling 'posix.mkdir'"),
        (b"cthis\ns\n)\x81.", "holds no numeric arrays"),
    ):
        (tmp_path / "a.pt").write_bytes(checkpoints.zipped({"data.pkl": data}))
        assert cause in refusal(tmp_path / "a.pt")
    assert not (tmp_path / "made").exists() and "this" not in sys.modules


def test_tied_weights_get_memory_of_their_own():
    found = read_weights(FOREIGN / "checkpoint.pt")
    found["tied.0"] += 1
    same_bits(found["tied.1"], W)


@needs("h5py")
@pytest.mark.parametrize("prefix", "<>")
def test_hdf5_rows_of_varying_length_and_odd_names(tmp_path, prefix):
    h5py = import_module("h5py")
    ragged, rows = h5py.vlen_dtype(numpy.dtype(prefix + "f4")), numpy.empty(1, "O")
    rows[0] = B.astype(prefix + "f4")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("rows", (1,), ragged)[0] = rows[0]
        file.create_dataset("table", data=numpy.array([(7, rows[0])], [("n", "i4"), ("v", ragged)]))
        file.attrs.create("rows", rows, dtype=ragged)
        file.attrs.create("block", B, dtype=numpy.dtype("(2,)f4"))
        file.id.links.create_soft(b"caf\xe9", b"rows")
    assert (tmp_path / "a.h5").read_bytes().count(rows[0].tobytes()) >= 3
    names = ["rows/0", "table.v/0", "@rows/0", "@block", "caf\\xe9/0"]
    assert_holds(tmp_path / "a.h5", dict.fromkeys(names, B) | {"table.n": numpy.array([7], "i4")})
    with h5py.File(tmp_path / "a.h5", "a") as file:
        file.create_dataset("endless", (10**6,), ragged, chunks=True)
    assert "endless declares far more" in refusal(tmp_path / "a.h5")


@pytest.mark.parametrize("prefix", "<>")
def test_packed_integers_and_tiny_moments_do_not_hide_the_order(tmp_path, prefix):
    weights = noise(100)
    arrays = {"w": weights, "mu": noise(300) * 1e-15, "nu": noise(300) * 1e-25}
    arrays["packed"] = numpy.frombuffer(random.Random(0).randbytes(4000), "u4")
    stored = {name: each.astype(each.dtype.newbyteorder(prefix)) for name, each in arrays.items()}
    assert_holds(flax_file(tmp_path / "a.msgpack", **stored), arrays)


def test_a_big_endian_checkpoint_is_read_and_converted(tmp_path):
    big = checkpoints.as_written_on("big", torch_zip.write({"W": W}), recorded=False)
    (tmp_path / "old.pt").write_bytes(big)
    assert_holds(tmp_path / "old.pt", {"W": W})
    assert "big" in endian_safe("inspect", tmp_path / "old.pt", expect=1)
    endian_safe("convert", tmp_path / "old.pt", tmp_path / "new.pt")
    assert W.astype("<f4").tobytes() in (tmp_path / "new.pt").read_bytes()


def flax_file(path, **arrays):
    def packed(array):
        return srsly.msgpack_dumps([array.shape, array.dtype.name, array.tobytes()])

    srsly.write_msgpack(path, {k: srsly.msgpack.ExtType(1, packed(v)) for k, v in arrays.items()})
    return path


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f2", ">f2"])
def test_flax_records_no_order_so_the_numbers_tell_it(tmp_path, dtype):
    assert_holds(flax_file(tmp_path / "a.msgpack", W=W.astype(dtype)), {"W": W.astype(dtype[1:])})
    with pytest.raises(ByteOrderError, match="either: .*byte order"):
        read_weights(flax_file(tmp_path / "a.msgpack", either=numpy.frombuffer(b"?\x124@", "f4")))


def test_big_endian_bfloat16_in_npy_keeps_its_type_when_converted(tmp_path):
    def npy(prefix):
        header = b"{'descr': '%bV2', 'fortran_order': False, 'shape': (2,), }\n" % prefix.encode()
        return (
            b"\x93NUMPY\1\0%c\0" % len(header) + header + struct.pack(f"{prefix}2H", 0x3E00, 0xBF80)
        )

    (tmp_path / "B.npy").write_bytes(npy(">"))
    assert_holds(tmp_path / "B.npy", {"B": B})
    endian_safe("convert", tmp_path / "B.npy", tmp_path / "new.npy")
    assert (tmp_path / "new.npy").read_bytes() == npy("<")


@pytest.fixture
def shards(tmp_path):
    names = {"W": "model-00001-of-00002.safetensors", "B": "model-00002-of-00002.safetensors"}
    (tmp_path / "model").mkdir()
    for name, array in ("W", W), ("B", B):
        safetensors.numpy.save_file({name: array.astype("<f4")}, tmp_path / "model" / names[name])
    index = tmp_path / "model/model.safetensors.index.json"
    index.write_text(json.dumps({"weight_map": names}))
    return index, names


def test_shards_by_index_and_by_folder(shards):
    index, names = shards
    assert_holds(index, {"W": W, "B": B})
    assert_holds(index.parent, {"W": W, "B": B})
    assert endian_safe("inspect", index, "--json")["counts"] == {"neutral": 1, "little": 2}
    index.write_text(json.dumps({"weight_map": names | {"C": names["B"]}}))
    assert "C: the index puts it in model-00002" in refusal(index)
    index.unlink()
    assert_holds(index.parent, {"W": W, "B": B})
    (index.parent / names["W"]).rename(index.parent.parent / names["W"])
    assert f"{names['W']!r} is missing" in refusal(index.parent)
    (index.parent / "other.safetensors").touch()
    assert "Name one of its files" in refusal(index.parent)


def cached(folder, cache):
    """As Hugging Face's cache holds it: links to blobs, which are links to shared blobs."""
    snapshot, blobs = cache / "models--a--b/snapshots/0123", cache / "models--a--b/blobs"
    for each in (snapshot, blobs, cache / "blobs"):
        each.mkdir(parents=True)
    for number, file in enumerate(folder.iterdir()):
        shutil.copy(file, cache / f"blobs/{number}")
        (blobs / str(number)).symlink_to(f"../../blobs/{number}")
        (snapshot / file.name).symlink_to(f"../../blobs/{number}")
    return snapshot


def test_shards_may_be_in_the_cache_and_nowhere_else(shards, tmp_path):
    index, names = shards
    snapshot = cached(index.parent, tmp_path / "hub")
    assert_holds(snapshot, {"W": W, "B": B})
    (snapshot / names["W"]).unlink()
    (snapshot / names["W"]).symlink_to(index.parent / names["W"])
    assert "outside the model's folder" in refusal(snapshot)
    outside = shutil.copy(index.parent / names["W"], tmp_path / "outside.safetensors")
    for name in ("../outside.safetensors", str(outside)):
        index.write_text(json.dumps({"weight_map": {"W": name}}))
        assert "outside the model's folder" in refusal(index)


@needs("onnx")
def test_external_data_may_be_in_the_cache_and_nowhere_else(tmp_path):
    snapshot = cached(FOREIGN / "external", tmp_path / "hub")
    assert_holds(snapshot / "model.onnx", {"W": W, "B": B})
    endian_safe("convert", snapshot, tmp_path / "new")
    assert_holds(tmp_path / "new", {"W": W, "B": B})
    (snapshot / "model.data").unlink()
    assert "unreadable: W: the file 'model.data' is missing" in refusal(snapshot / "model.onnx")
    (snapshot / "model.data").symlink_to(FOREIGN / "external/model.data")
    assert "unreadable: W: 'model.data' lies outside" in refusal(snapshot / "model.onnx")


@needs("h5py")
def test_hdf5_follows_no_link_out_of_its_folder(tmp_path):
    h5py = import_module("h5py")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["out"] = h5py.ExternalLink(str(FOREIGN / "other.h5"), "/far")
        file["through"] = h5py.SoftLink("/out/B")
        file.create_dataset("raw", (2,), "f", external=[(str(FOREIGN / "a.onnx"), 0, 8)])
    said = refusal(tmp_path / "a.h5")
    assert all(f"unreadable: {name}" in said for name in ("out", "through", "raw"))


@needs("h5py")
def test_links_that_double_at_each_level_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("thinc_endian_safe.weights.files.contents.ALWAYS_VISITED", 100)
    with import_module("h5py").File(tmp_path / "a.h5", "w") as file:
        groups = [file.create_group(str(level)) for level in range(30)]
        for upper, lower in zip(groups, groups[1:]):
            upper["left"] = upper["right"] = lower
    assert "more than the limit" in refusal(tmp_path / "a.h5")


def test_shared_and_deep_containers_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("thinc_endian_safe.weights.files.contents.ALWAYS_VISITED", 1000)
    for data in (b")" + b"q\0h\0\x86" * 50 + b".", b")" + b"\x85" * 5000 + b"."):
        (tmp_path / "a.pt").write_bytes(checkpoints.zipped({"data.pkl": data}))
        assert "the limit of" in (said := refusal(tmp_path / "a.pt")) and "corrupt" not in said


def test_a_small_archive_may_not_grow_without_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("thinc_endian_safe.weights.files.contents.ALWAYS_ALLOWED", 0)
    archive = zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_BZIP2)
    with archive, archive.open("zeros.npy", "w") as member:
        numpy.save(member, numpy.zeros(10**6))
    assert "unreadable: zeros declares far more" in refusal(tmp_path / "a.npz")


@needs("scipy")
def test_a_sparse_matrix_may_not_grow_without_limit(tmp_path):
    vast = import_module("scipy.sparse").csc_matrix(([1.0], ([0], [0])), (10**9, 100))
    import_module("scipy.io").savemat(tmp_path / "a.mat", {"vast": vast})
    assert "unreadable: vast declares far more" in refusal(tmp_path / "a.mat")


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


def test_a_mat_file_that_crashes_scipy_is_called_corrupt(tmp_path):
    scipy_io = pytest.importorskip("scipy.io")
    weights, path = numpy.arange(1, 13, dtype="f4"), tmp_path / "weights.mat"
    scipy_io.savemat(path, {"w": weights})
    sound = path.read_bytes()
    tag = sound.index(weights.tobytes()) - 8
    for unknown_type in (0, 14, 15, 0x4007):
        path.write_bytes(sound[:tag] + numpy.uint32(unknown_type).tobytes() + sound[tag + 4 :])
        with pytest.raises(ValueError, match="weights.mat.*corrupt"):
            read_weights(path)


@pytest.mark.slow_on_s390x
def test_a_process_that_cannot_fork_still_reads_a_mat_file(tmp_path, monkeypatch):
    pytest.importorskip("scipy.io").savemat(tmp_path / "a.mat", {"w": numpy.eye(2)})
    monkeypatch.setattr("os.fork", mock.Mock(side_effect=OSError("Cannot allocate memory")))
    assert read_weights(tmp_path / "a.mat")["w"].tolist() == [[1, 0], [0, 1]]
