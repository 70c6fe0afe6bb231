"""No save, conversion or record loses what was there before."""

import contextlib
import dataclasses
import os
import resource
import signal
from importlib.util import find_spec

import numpy
import pytest
from thinc.api import Linear, Model

from support import handmade
from support.command import endian_safe
from support.corpus import annotated_docs
from support.helpers import run_code, same_bits
from support.known_answers import noise
from thinc_endian_safe import read_weights, save_weights
from thinc_endian_safe.audit.record import recordfile
from thinc_endian_safe.disk import atomic
from thinc_endian_safe.weights import files

SUFFIXES = ["", ".npy", ".npz", ".msgpack", ".safetensors", *[".h5"] * bool(find_spec("h5py"))]
each_format = pytest.mark.parametrize("suffix", SUFFIXES)


def holder(count=2, seed=0):
    return Model("m", None, params={f"p{i}": noise(600, seed=seed + i) for i in range(count)})


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextlib.contextmanager
def room_for(size):
    """A write past this size fails, as it does on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@each_format
@pytest.mark.parametrize("count", [1, 2])
def test_a_save_that_runs_out_of_room_raises_and_keeps_the_old(tmp_path, suffix, count):
    path = tmp_path / f"weights{suffix}"
    save_weights(holder(count), path)
    before = snapshot(tmp_path)
    largest = max(len(data) for data in before.values() if data)
    for size in (0, 100, 1500, largest - 1):
        with pytest.raises(Exception, match="too large|disk full|written"), room_for(size):
            save_weights(holder(count, seed=5), path)
        assert snapshot(tmp_path) == before


@each_format
def test_a_writer_that_loses_data_in_silence_is_caught(tmp_path, monkeypatch, suffix):
    path = tmp_path / f"weights{suffix}"
    save_weights(holder(), path)
    before, module = snapshot(tmp_path), files.writer_for(path)
    write = module.write

    def write_zeros(path, contents):
        write(
            path,
            dataclasses.replace(contents, arrays={k: v * 0 for k, v in contents.arrays.items()}),
        )

    monkeypatch.setattr(module, "write", write_zeros)
    with pytest.raises(OSError, match="did not read back whole"):
        save_weights(holder(seed=5), path)
    assert snapshot(tmp_path) == before


@each_format
def test_a_read_only_file_is_not_replaced(tmp_path, suffix):
    path = tmp_path / f"weights{suffix}"
    save_weights(holder(), path)
    (path / "m.p1.npy" if path.is_dir() else path).chmod(0o444)
    before = snapshot(tmp_path)
    with pytest.raises(PermissionError, match="is read-only"):
        save_weights(holder(seed=5), path)
    assert snapshot(tmp_path) == before


def test_a_folder_takes_the_place_of_an_earlier_save_and_of_no_other_file(tmp_path):
    (tmp_path / "notes").write_text("Mine.")
    numpy.save(tmp_path / "mine.npy", noise(2))
    before = snapshot(tmp_path)
    for path in before:
        with pytest.raises(FileExistsError, match="not an earlier save"):
            save_weights(holder(), path)
    assert snapshot(tmp_path) == before

    save_weights(holder(1), tmp_path / "saved.npy")
    save_weights(holder(2), tmp_path / "saved.npy")
    same_bits(read_weights(tmp_path / "saved.npy")["m.p1"], noise(600, seed=1))


def test_record_keeps_the_old_record_unless_the_new_is_whole(tmp_path, monkeypatch):
    (tmp_path / "texts.txt").write_text("One text.\n")
    command = "record", "blank:xx", tmp_path / "texts.txt", "-o", tmp_path / "out"
    endian_safe(*command)
    before = snapshot(tmp_path)
    with room_for(100):
        assert "too large" in endian_safe(*command, expect=2)
    with monkeypatch.context() as patch:
        patch.setattr(recordfile.Writer, "finish", lambda writer, trailer: None)
        assert "did not read back whole" in endian_safe(*command, expect=2)
    (tmp_path / "out").chmod(0o444)
    assert "read-only" in endian_safe(*command, expect=2)
    assert snapshot(tmp_path) == before


def test_convert_leaves_nothing_when_it_runs_out_of_room(tmp_path, vocab):
    (tmp_path / "old").mkdir()
    corpus = handmade.packed(handmade.docbin_message(annotated_docs(vocab, 2), "big"))
    (tmp_path / "old/train.spacy").write_bytes(corpus)
    before = snapshot(tmp_path)
    with room_for(100):
        assert "too large" in endian_safe("convert", tmp_path / "old", tmp_path / "new", expect=2)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_that_ends_the_process_cleans_up_and_still_kills(tmp_path, number):
    (tmp_path / "kept").write_text("Old.")
    code = f"""
        import os, pathlib, signal, time
        from thinc_endian_safe.disk.atomic import replacing

        signal.signal({number:d}, signal.SIG_DFL)  # As without nohup.
        with replacing(pathlib.Path("kept")) as draft:
            draft.write_text("New.")
            os.kill(os.getpid(), {number:d})
            time.sleep(60)
    """
    run_code(code, cwd=tmp_path, expect=-number)
    assert snapshot(tmp_path) == {tmp_path / "kept": b"Old."}


def test_a_programs_own_sigterm_handler_is_left_alone(tmp_path):
    save_weights(Linear(2, 2).initialize(), tmp_path / "first.npz")
    received = []
    assert signal.signal(signal.SIGTERM, lambda *_: received.append(1)) == signal.SIG_DFL
    try:
        with atomic.replacing(tmp_path / "file") as draft:
            os.kill(os.getpid(), signal.SIGTERM)
            draft.write_text("Whole.")
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    assert received and (tmp_path / "file").read_text() == "Whole."
