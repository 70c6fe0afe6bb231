"""Files that other libraries wrote. The task `fixtures` makes them."""

import json
import os
import pickle
import random
import shutil
import signal
import struct
import sys
from collections import defaultdict
from importlib import import_module
from unittest import mock

import numpy
import pytest
import srsly

from support import checkpoints
from support.command import endian_safe
from support.damage import mutations
from support.foreign_weights import FOREIGN, B, W, assert_holds, refusal
from support.helpers import BIG_ENDIAN, run_code, same_bits
from support.known_answers import noise
from support.weight_cases import needs
from thinc_endian_safe import ByteOrderError, read_weights
from thinc_endian_safe.formats import torch_zip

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


@pytest.mark.slow_on_s390x
def test_a_daemon_that_has_closed_its_output_reads_a_mat_file(tmp_path):
    pytest.importorskip("scipy.io").savemat(tmp_path / "a.mat", {"w": numpy.eye(2)})
    code = """
        import os, thinc_endian_safe
        os.close(1), os.close(2)
        os._exit(int(thinc_endian_safe.read_weights("a.mat")["w"].sum()) + 40)
    """
    run_code(code, cwd=tmp_path, expect=42)


def test_a_matlab_file_is_read_where_sigchld_is_ignored():
    pytest.importorskip("scipy")
    expected, before = (
        read_weights(FOREIGN / "v7.mat"),
        signal.signal(signal.SIGCHLD, signal.SIG_IGN),
    )
    try:
        assert read_weights(FOREIGN / "v7.mat").keys() == expected.keys() != set()
    finally:
        signal.signal(signal.SIGCHLD, before)
