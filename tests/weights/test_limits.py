"""Small files of weights that ask for endless work or memory."""

import zipfile
from importlib import import_module

import numpy

from support import checkpoints
from support.foreign_weights import refusal
from support.weight_cases import needs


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
