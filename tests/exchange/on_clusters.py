"""For the task `clusters`: the manual's recipes, on s390x workers that have no start-up file."""

import json
import os

import pytest

from support import hosts
from support.cluster import cluster
from support.helpers import run
from support.manual import DOCS, blocks
from support.saved_pipelines import write_texts

BARE_PYTHON, PACKAGES = os.environ["BARE_S390X_PYTHON"], os.environ["S390X_PACKAGES"]
ON_STOCK = """
import json, serving, spacy
serving.pipeline = lambda: spacy.load("en_core_web_sm")
for answer in serving.annotate(open("texts.txt", encoding="utf8").read().splitlines()):
    print(json.dumps(answer))
"""
# Added to the workers' code, so that a test cannot pass on the wrong kind of worker.
GUARD = """
def annotate(texts, annotate=annotate):
    import sys
    from thinc_endian_safe import startup
    assert sys.byteorder == "big" and not startup.ran
    return annotate(texts)
"""


@pytest.fixture
def expected(tmp_path, vocab):
    names = ("serving.py", "on_dask.py", "on_spark.py")
    for name, code in zip(names, blocks(DOCS / "how-to/clusters.md", "python"), strict=True):
        (tmp_path / name).write_text(code)
    write_texts(tmp_path / "texts.txt", vocab, 30)
    printed = hosts.stock_x86("-c", ON_STOCK, cwd=tmp_path).stdout
    assert len({json.loads(line)["digest"] for line in printed.splitlines()}) > 20
    (tmp_path / "serving.py").write_text((tmp_path / "serving.py").read_text() + GUARD)
    return printed


def test_dask(expected, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", PACKAGES)
    with cluster(tmp_path / "dask", {}, {}, python=BARE_PYTHON) as (address, _):
        assert run("on_dask.py", address, python=BARE_PYTHON, cwd=tmp_path).stdout == expected
        arguments = ("-m", "thinc_endian_safe", "check", "--scheduler", address, "--json")
        checked = json.loads(run(*arguments, python=BARE_PYTHON).stdout)["workers"]
        assert [(each["machine"], each["ok"]) for each in checked] == [("s390x", True)] * 2


def test_pyspark(expected, tmp_path):
    worker = tmp_path / "python"
    worker.write_text(f'#!/bin/sh\nPYTHONPATH="$PYTHONPATH:{PACKAGES}" exec "{BARE_PYTHON}" "$@"\n')
    worker.chmod(0o755)
    done = run(
        "on_spark.py",
        python=os.environ["SPARK_PYTHON"],
        cwd=tmp_path,
        PYSPARK_PYTHON=str(worker),
        PYSPARK_SUBMIT_ARGS="--master local[2] --conf spark.ui.enabled=false pyspark-shell",
        SPARK_LOCAL_IP="127.0.0.1",
    )
    assert done.stdout == expected
