"""The example service on s390x, against stock spaCy on x86. The task `service` names this file."""

import contextlib
import json
import math
import os
import shlex
import shutil
import subprocess
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy

from support import hosts
from support.helpers import environment, run
from support.manual import DOCS, ROOT, assert_shown, examples
from support.saved_pipelines import add, copy_with_changed_weight
from support.serving import DIRECT, address_in

# As on OpenShift: no mount can be written to, and the user has no name and no home.
LOCKED_DOWN = """
awk '{print $2}' /proc/self/mounts | while read -r place; do
    case $place in /proc* | "$WRITABLE") ;; *) mount -o remount,bind,ro "$place" ;; esac
done 2>/dev/null
exec unshare --user --map-user=1000680000 --map-group=0 env -u HOME -u TMPDIR "$@"
"""
STOCK_ANSWERS = """
import hashlib, json, spacy
from support.corpus import annotated_docs
nlp = spacy.load("en_core_web_sm")
for n, each in enumerate(annotated_docs(spacy.vocab.Vocab(), 200)):
    doc = nlp(text := f"{each.text} It was {n} euros.")
    found = [{"text": ent.text, "label": ent.label_} for ent in doc.ents]
    digest = hashlib.sha256(doc.tensor.tobytes()).hexdigest()[:16]
    print(json.dumps([text, {"entities": found, "tensor_digest": digest}]))
"""
PAGE = examples(DOCS / "how-to/serve.md")


def command_of(program):
    lines = (line for each in PAGE for line in each.code.splitlines())
    (command,) = (line for line in lines if line.startswith(f"{program} "))
    return command


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The example, with the record that the manual has x86 make for it."""
    copy = shutil.copytree(ROOT / "examples", tmp_path_factory.mktemp("service") / "examples")
    _, *arguments = shlex.split(command_of("endian-safe"))
    run("-m", "thinc_endian_safe", *arguments, cwd=copy)
    return copy


def locked_down(*arguments, cwd=None, writable=""):
    command = ["unshare", "-rm", "sh", "-c", LOCKED_DOWN, "sh", os.environ["S390X_PYTHON"]]
    return subprocess.Popen(
        [*command, *arguments],
        cwd=cwd,
        env=environment(WRITABLE=writable),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


@contextlib.contextmanager
def serving(program, folder, writable):
    """Runs the manual's command, on a free port. Gives the address."""
    local = command_of(program).replace("0.0.0.0", "127.0.0.1").replace("8000", "0")
    with locked_down("-m", *shlex.split(local), cwd=folder, writable=writable) as server:
        try:
            yield address_in(server.stdout)
        finally:
            server.terminate()
            print(server.stdout.read())


def ask(url, **body):
    data = json.dumps(body).encode() if body else None
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
    with DIRECT.open(request, timeout=300) as response:
        return json.load(response)


def test_the_user_can_write_nowhere():
    printed, _ = locked_down("-c", "import tempfile; tempfile.gettempdir()").communicate()
    assert "No usable temporary directory" in printed
    printed, _ = locked_down("-c", "open('/dev/shm/probe', 'w')").communicate()
    assert "Read-only file system" in printed


@pytest.mark.parametrize("program, writable", [("uvicorn", ""), ("gunicorn", "/dev/shm")])
def test_200_requests_from_four_threads_get_x86s_bits(folder, program, writable):
    lines = hosts.stock_x86("-c", STOCK_ANSWERS).stdout.splitlines()
    texts, expected = zip(*map(json.loads, lines))
    assert len({each["tensor_digest"] for each in expected}) == 200

    with serving(program, folder, writable) as address, ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda text: ask(f"{address}/entities", text=text), texts)
        assert tuple(answers) == expected
        status = ask(f"{address}/status")
        assert status["ok"] and status["host"]["machine"] == "s390x"
        for bad in ("a" * 100_001, "half a \ud83d", math.nan, [math.inf], {"\udc00": 1}, None):
            with pytest.raises(urllib.error.HTTPError, match="422"):
                ask(f"{address}/entities", text=bad)

        (request,) = (each for each in PAGE if each.code.startswith("curl"))
        command = shlex.split(request.code.replace("localhost:8000", address))
        done = subprocess.run([*command, "--noproxy", "*"], capture_output=True, text=True)
        assert_shown(request.shown, done.stdout)


def test_it_does_not_start_without_its_protection_or_with_other_bits(folder, tmp_path):
    change = "tagger", "softmax", "b", add(1e-5)
    changed = copy_with_changed_weight(spacy.load("en_core_web_sm").path, tmp_path / "c", *change)
    for setting, problem in [
        ({"THINC_ENDIAN_SAFE_SKIP": "ngrams"}, "The 'ngrams' hook is skipped"),
        ({"PIPELINE": str(changed)}, "It does not repeat the record"),
    ]:
        start = "-m", "uvicorn", "service:app", "--port=0"
        done = hosts.s390x(*start, cwd=folder, expect=1, **setting)
        assert f"cannot promise x86's bits. {problem}" in done.stderr


def test_bench_says_first_that_it_is_emulated_and_sizes_nothing(folder):
    words = "bench", "en_core_web_sm", "texts.txt", "--limit=4", "--workers=2", "--rate=100"
    printed = hosts.s390x("-m", "thinc_endian_safe", *words, cwd=folder).stdout
    assert "not IBM Z's" in printed.splitlines()[0] and "It ran." in printed
    assert "Latency p99" in printed and "For 100 requests" not in printed
