"""`endian-safe bench`. A pipeline that logs its texts, and pauses, gives the expected values."""

import json
import math
import os
import signal
import subprocess
import sys

import pytest
import spacy

from support.command import endian_safe
from support.helpers import run
from thinc_endian_safe.audit import benching
from thinc_endian_safe.check import host

SECRET = "Zyxwv"
CODE = """
import os, select, signal, sys, time
from pathlib import Path
from spacy.language import Language

kept = []

@Language.component("timed")
def timed(doc):
    with open(Path(__file__).with_name(f"{os.getpid()}.log"), "a") as log:
        print(doc.text, file=log)
    print(doc.text), print(doc.text, file=sys.stderr), os.write(1, doc.text.encode())
    if "slow" in doc.text:
        time.sleep(0.05)
        kept.append(b"x" * 4_000_000)
    if "fails" in doc.text:
        raise KeyError(doc.text)
    if "dies" in doc.text:
        os._exit(1)
    if "forks" in doc.text:
        until_it_ends, kept_open = os.pipe()
        if not os.fork():
            os.close(kept_open)
            if not select.select([until_it_ends], [], [], 120)[0]:  # Its worker is stuck.
                os.kill(os.getppid(), signal.SIGKILL)
            os._exit(0)
    if "kills" in doc.text:
        os.kill(command := os.getppid(), signal.SIGKILL)
        while os.getppid() == command:
            time.sleep(0.01)
    return doc
"""


@pytest.fixture
def bench(tmp_path, activate):
    """Gives the command's words for some texts."""
    activate()
    (code := tmp_path / "code.py").write_text(CODE)
    spacy.util.import_file("python_code", code)
    (nlp := spacy.blank("xx")).add_pipe("timed")
    nlp.to_disk(tmp_path / "pipeline")

    def words(texts, name="texts.txt"):
        (tmp_path / name).write_text("\n".join(texts), "utf-8-sig", newline="\r\n")
        return "bench", tmp_path / "pipeline", tmp_path / name, "--code", code

    return words


def numbered(count, slow_one_in=10**6):
    return [f"{SECRET} {'slow' if n % slow_one_in == 9 else 'quick'} {n}" for n in range(count)]


def seen_by_each_process(folder):
    return [log.read_text().splitlines() for log in folder.glob("*.log")]


def test_each_worker_meets_each_text_once_and_the_figures_follow_from_them(bench, tmp_path):
    texts = numbered(200, slow_one_in=10)
    report = endian_safe(*bench(texts[:5] + texts), "--workers", 2, "--limit", 160, "--json")
    assert seen_by_each_process(tmp_path) == [texts[:160]] * 4
    assert not (tmp_path / f"{os.getpid()}.log").exists()
    counts = [report[f"{kind}_texts"] for kind in ("warming", "measured", "repeated")]
    assert counts == [40, 120, 0] and report["words_per_text"] == pytest.approx(3)
    assert report["backend_ran"] and report["sizing"] is None
    for workers, each in enumerate(report["runs"], 1):
        assert each["workers"] == workers and each["p50_ms"] < each["p95_ms"] <= each["p99_ms"]
        assert each["p95_ms"] >= 50 and each["texts_per_second"] < workers * 200
        assert each["words_per_second"] == pytest.approx(3 * each["texts_per_second"])
        # The pauses take no CPU time.
        assert 0 < each["cpu_seconds_per_1000_texts"] < workers * 1000 / each["texts_per_second"]
        assert each["bytes_per_worker"] > 16 * 4_000_000
    assert len(report["runs"]) == 2


def test_the_texts_that_warm_a_worker_are_not_measured(bench):
    texts = [f"a longer text, to warm it {n}" for n in range(4)] + numbered(9) + ["b c d", "e f g"]
    report = endian_safe(*bench(texts), "--limit", len(texts), "--json")
    assert report["words_per_text"] == pytest.approx(3)


def test_a_pipeline_may_start_helpers_of_its_own(bench):
    report = endian_safe(*bench(["it forks", *numbered(7)]), "--workers", 2, "--limit", 8, "--json")
    assert [run["workers"] for run in report["runs"]] == [1, 2]


@pytest.mark.slow_on_s390x
def test_a_worker_stops_when_the_command_is_killed(bench, tmp_path):
    texts = ["it kills", *numbered(7)]
    until_all_end, held = os.pipe()
    words = sys.executable, "-m", "thinc_endian_safe", *bench(texts)
    assert subprocess.run(words, pass_fds=[held]).returncode == -signal.SIGKILL
    os.close(held)
    with open(until_all_end) as pipe:
        pipe.read()
    assert seen_by_each_process(tmp_path) == [texts[:1]]


@pytest.mark.parametrize("count, repeats", [(1, 100), (20, 85)])
def test_too_few_texts_are_repeated_and_it_says_so(bench, count, repeats):
    assert f"{repeats}, for want of texts" in endian_safe(*bench(numbered(count)))
    assert endian_safe(*bench(numbered(count)), "--limit", 30, "--json")["measured_texts"] < 30


def test_fewer_are_taken_of_long_texts(bench):
    report = endian_safe(*bench([f"{n:09} " * 10_001 for n in range(30)]), "--json")
    assert [report[f"{kind}_texts"] for kind in ("warming", "measured", "repeated")] == [3, 7, 0]


def test_the_sizing_follows_from_the_stated_assumptions():
    each = {"workers": 2, "requests_per_second": 200, "cpu_seconds_per_1000_texts": 4}
    size = benching.sizing(benching.Load(1000, 1), each | {"bytes_per_worker": 50}, 300)
    assert (size["workers"], size["cpus"], size["bytes"]) == (15, 8, 1050)


@pytest.mark.parametrize("is_emulated", [None, True])
def test_only_a_real_machine_is_sized(bench, monkeypatch, is_emulated):
    monkeypatch.setattr(host, "is_emulated", lambda *_: is_emulated)
    words = *bench(numbered(8)), "--rate", 5000, "--overhead", 2, "--limit", 8
    printed, report = endian_safe(*words), endian_safe(*words, "--json")
    assert ("not IBM Z's" in printed.splitlines()[0]) == bool(is_emulated)
    assert ("For 5,000 requests a second" in printed) == (not is_emulated)
    needed = math.ceil(5000 * (1 / report["runs"][0]["texts_per_second"] + 0.002) / 0.7)
    assert report["sizing"] is None if is_emulated else report["sizing"]["workers"] == needed


@pytest.mark.slow_on_s390x
def test_it_says_that_stock_ran_and_prints_no_text(bench):
    words = "-m", "thinc_endian_safe", *bench(numbered(8))
    done = run(*words, THINC_ENDIAN_SAFE="off")
    assert "It did NOT run" in done.stdout and SECRET not in done.stdout + done.stderr
    assert not json.loads(run(*words, "--json", THINC_ENDIAN_SAFE="off").stdout)["backend_ran"]


@pytest.mark.parametrize(
    "texts, name, options, cause",
    [
        (["a", "b", f"{SECRET} fails"], "a.txt", (), "raised KeyError at or after line"),
        (["a", "it dies"], "a.txt", (), "a worker died"),
        (["a", SECRET * 200_001], "a.txt", (), "line 2 is longer than the pipeline's max_length"),
        ([f"{SECRET} paid,1", "b,2"], "a.csv", (), "no column is named 'text'"),
        ([f'{{"{SECRET}": 1}}'], "a.jsonl", (), "has no key 'text'"),
        ([], "a.txt", (), "no texts"),
        (["a"], "a.txt", ("--rate", "nan"), "--rate must be above zero"),
        (["a"], "a.txt", ("--overhead", "-1"), "--overhead must be from zero"),
    ],
)
def test_a_fault_is_named_and_no_text_is_shown(bench, texts, name, options, cause):
    printed = endian_safe(*bench(texts, name), *options, expect=2)
    assert cause in printed and SECRET not in printed
