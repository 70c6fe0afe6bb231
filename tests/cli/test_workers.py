"""Processes and Dask workers give the record and the verdict of one process, or an error."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent import futures

import pytest

from support.changed_upstream import copy_of_ours
from support.cluster import cluster
from support.command import endian_safe
from support.components import FATAL
from support.helpers import BIG_ENDIAN
from support.saved_pipelines import add, copy_with_changed_weight, write_texts
from thinc_endian_safe.audit.record import recordfile
from thinc_endian_safe.audit.workers.pool import Pool

pytestmark = pytest.mark.skipif(BIG_ENDIAN, reason="tests/exchange has a big-endian cluster")
ON = {"THINC_ENDIAN_SAFE": "on"}


@pytest.fixture
def recorded(custom, tmp_path, vocab):
    texts = write_texts(tmp_path / "texts.txt", vocab, 150)
    texts.write_text(f"{texts.read_text('utf8')}{FATAL}\n", "utf8")
    endian_safe("record", *custom, texts, "-o", tmp_path / "record")
    return texts, tmp_path / "record"


@pytest.fixture
def deaths(tmp_path):
    (tmp_path / "deaths").mkdir()
    return tmp_path / "deaths"


def batches(path):
    with path.open("rb") as file:
        return list(recordfile.Reader(file, path))


def findings(report):
    return {key: value for key, value in report.items() if key != "verified"}


def test_the_number_of_processes_changes_nothing(custom, recorded, tmp_path):
    texts, record = recorded
    endian_safe("record", *custom, texts, "-o", tmp_path / "other", "--workers", 2)
    assert batches(tmp_path / "other") == batches(record)
    changed = copy_with_changed_weight(custom[0], tmp_path / "c", "tagger", "softmax", "b", add(9))
    verify = ("verify", changed, *custom[1:], record, "--json")
    alone, shared = (endian_safe(*verify, "--workers", count, expect=1) for count in (1, 2))
    assert findings(alone) == findings(shared)


def test_a_dead_process_is_an_error(custom, recorded, deaths, monkeypatch):
    monkeypatch.setenv("DEATHS", str(deaths))
    texts, record = recorded
    before = record.read_bytes()
    for command in (("verify", *custom, record), ("record", *custom, texts, "-o", record)):
        (deaths / "one").touch()
        assert "a worker process died" in endian_safe(*command, "--workers", 2, expect=2)
    assert record.read_bytes() == before


def test_ctrl_c_ends_every_process_without_a_traceback(custom, recorded, tmp_path):
    (slow := tmp_path / "slow.py").write_text(
        "import os, pathlib, time\n"
        "pathlib.Path(__file__).with_name(f'{os.getpid()}.pid').touch()\ntime.sleep(600)"
    )
    arguments = "verify", *custom, recorded[1], "--workers", 2, "--code", slow
    command = subprocess.Popen(
        [sys.executable, "-m", "thinc_endian_safe", *map(str, arguments)],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while len(started := list(tmp_path.glob("*.pid"))) < 2 and command.poll() is None:
        time.sleep(0.05)
    os.killpg(command.pid, signal.SIGINT)
    assert b"Traceback" not in command.communicate(timeout=60)[1] and command.returncode
    assert len(started) == 2 and not any(os.path.exists(f"/proc/{each.stem}") for each in started)


def test_only_a_few_calls_are_ahead_of_their_results():
    class Slow(futures.Executor):
        def submit(self, call):
            future = futures.Future()
            future.result = call
            return future

    calls = iter([int] * 1000)
    next(Pool(Slow(), 2).in_order(calls))
    assert len(list(calls)) > 980


def test_a_cluster(custom, recorded, deaths, tmp_path):
    texts, record = recorded
    settings = ON | {"DEATHS": str(deaths)}
    with cluster(tmp_path / "dask", settings, settings) as (address, processes):
        there = ("--scheduler", address, "--json")
        assert [each["ok"] for each in endian_safe("check", *there)["workers"]] == [True, True]
        endian_safe("record", *custom, texts, "-o", tmp_path / "other", *there)
        assert batches(tmp_path / "other") == batches(record)

        (deaths / "one").touch()
        report = endian_safe("verify", *custom, record, *there)
        assert sorted(process.poll() or 0 for process in processes) == [-9, 0]
        assert len({worker["name"] for worker in report["verified"]["workers"]}) == 2
        assert findings(report) == findings(endian_safe("verify", *custom, record, "--json"))

        (deaths / "the last").touch()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("thinc_endian_safe.audit.workers.cluster.PATIENCE_SECONDS", 0)
            assert "no worker" in endian_safe("verify", *custom, record, *there, expect=2)["error"]


def test_a_worker_that_is_unlike_the_others_is_named(custom, recorded, tmp_path):
    with cluster(tmp_path / "dask", ON, {"THINC_ENDIAN_SAFE": "off"}) as (address, _):
        said = endian_safe("verify", *custom, recorded[1], "--scheduler", address, expect=2)
        assert "differ in the backend" in said
        said = endian_safe("verify", "absent", recorded[1], "--scheduler", address, expect=2)
        assert "on the worker tcp://127.0.0.1" in said and "cannot load the pipeline" in said


def test_a_worker_with_other_source_or_of_the_first_release_is_named(custom, recorded, tmp_path):
    edited, older = copy_of_ours(tmp_path / "edited"), copy_of_ours(tmp_path / "older")
    with (edited / "byteorder.py").open("a") as file:
        file.write("# Changed on this worker alone.\n")
    shutil.rmtree(older / "audit")
    workers = [ON | {"PYTHONPATH": each.parent} for each in (edited, older)]
    with cluster(tmp_path / "dask", ON, *workers) as (address, processes):
        verify = ("verify", *custom, recorded[1], "--scheduler", address)
        assert "another release of thinc-endian-safe" in endian_safe(*verify, expect=2)
        processes[-1].kill()
        assert "differ in the source of thinc-endian-safe" in endian_safe(*verify, expect=2)
