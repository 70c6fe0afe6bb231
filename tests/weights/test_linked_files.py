"""Weights that are spread over several files, and where those may lie."""

import json
import shutil
from importlib import import_module

import pytest
import safetensors.numpy

from support.command import endian_safe
from support.foreign_weights import FOREIGN, B, W, assert_holds, refusal
from support.weight_cases import needs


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
