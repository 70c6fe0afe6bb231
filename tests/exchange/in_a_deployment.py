"""For the task `deployment`: the commands of how-to/deploy.md, in a project as it describes."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import spacy

from support.helpers import environment
from support.manual import DOCS, ROOT, assert_shown, examples
from support.saved_pipelines import add, copy_with_changed_weight
from support.serving import address_in

WORK = Path(os.environ["WORK"])
PROJECT, MODEL = WORK / "project", WORK / "project/training/model-best"
LOCK, BUILD, SERVE, ASK, IMAGE, RETRAIN, _ = (
    each for each in examples(DOCS / "how-to/deploy.md") if each.language == "sh"
)
FILES = {
    ".python-version": "3.11",
    "pyproject.toml": """
        [project]
        name = "claims-service"
        version = "1.0"
        requires-python = ">=3.11"
        dependencies = ["fastapi", "gunicorn", "uvicorn", "uvicorn-worker", "spacy"]
        entry-points.spacy_factories.desk = "claims_service:desk"
        [dependency-groups]
        dev = ["pytest"]
        [tool.uv]
        constraint-dependencies = {tested}
        [build-system]
        requires = ["hatchling"]
        build-backend = "hatchling.build"
    """,
    "src/claims_service/__init__.py": """from spacy.language import Language
from spacy.tokens import Span

@Language.component("desk")
def desk(doc):
    doc.set_ents([Span(doc, 1, 2, "DESK")] if len(doc) > 1 else [], default="unmodified")
    return doc
""",
}
STOCKS_ANSWER = """
import hashlib, json, spacy
doc = spacy.load("training/model-best")("Ada wired 40 euros to Lisbon.")
found = [{"text": ent.text, "label": ent.label_} for ent in doc.ents]
digest = hashlib.sha256(doc.tensor.tobytes()).hexdigest()[:16]
print(json.dumps({"entities": found, "tensor_digest": digest}))
"""
ENV = environment() | {"PYTHONPATH": "", "VIRTUAL_ENV": "", "NO_PROXY": "*"}


def shell(code, expect=0, **variables):
    done = subprocess.run(
        ["bash", "-ec", code], cwd=PROJECT, env=ENV | variables, capture_output=True, text=True
    )
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stderr if expect else done.stdout


def answer_on_x86():
    """The backend runs, since stock spaCy has these bits only on some CPUs."""
    return json.loads(
        shell(f"uv run python -c {shlex.quote(STOCKS_ANSWER)}", THINC_ENDIAN_SAFE="on")
    )


def train(amount):
    """Stands in for training: the official pipeline with one weight changed, and our component."""
    change = "tok2vec", "layernorm", "b", add(amount)
    trained = copy_with_changed_weight(
        spacy.load("en_core_web_sm").path, WORK / f"{amount}", *change
    )
    code = (
        f"import spacy; nlp = spacy.load('{trained}'); nlp.add_pipe('desk'); nlp.to_disk('{MODEL}')"
    )
    shell(f"uv run python -c {shlex.quote(code)}")


@contextlib.contextmanager
def serving(command):
    local = command.replace("0.0.0.0", "127.0.0.1").replace("8000", "0")
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(["bash", "-c", local], cwd=PROJECT, env=ENV, **options) as server:
        try:
            yield address_in(server.stderr)
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def answer_of(command):
    with serving(command) as address:
        assert_shown(ASK.shown, printed := shell(ASK.code.replace("localhost:8000", address)))
    return json.loads(printed)


def make_the_project():
    (WORK / "thinc-endian-safe").mkdir()
    for name in subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines():
        (WORK / "thinc-endian-safe" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, WORK / "thinc-endian-safe" / name)
    tested = [each for each in (ROOT / "deploy/tested.txt").read_text().split("\n") if "==" in each]
    for name, text in FILES.items():
        (PROJECT / name).parent.mkdir(parents=True, exist_ok=True)
        (PROJECT / name).write_text(text.replace("{tested}", json.dumps(tested)))
    (PROJECT / "service").mkdir()
    for name in ("service.py", "gunicorn.conf.py"):
        text = (ROOT / "examples" / name).read_text()
        (PROJECT / "service" / name).write_text(text.replace("en_core_web_sm", "en_claims"))
    shutil.copy(ROOT / "examples/texts.txt", PROJECT)
    MODEL.parent.mkdir()


def test_a_lock_becomes_a_service_which_then_takes_a_retrained_pipeline():
    make_the_project()
    train(0.01)
    shell(LOCK.code)
    assert_shown(BUILD.shown, shell(BUILD.code))
    assert not [*PROJECT.glob("wheelhouse/pytest-*")]
    assert (first := answer_of(SERVE.code)) == answer_on_x86()
    assert {"text": "wired", "label": "DESK"} in first["entities"]

    train(0.02)
    _, *without_recording = RETRAIN.code.replace("1.1", "1.0.1").splitlines()
    assert "It does not repeat the record" in shell("\n".join(without_recording), expect=1)
    assert not [*PROJECT.glob("claims-*")]

    assert_shown(RETRAIN.shown, shell(RETRAIN.code))
    assert len([*PROJECT.glob("claims-1.1/*.whl")]) == 1
    second = answer_of(SERVE.code.replace("wheelhouse-trial", "claims-1.1-trial"))
    assert second == answer_on_x86() and second != first


def test_the_last_image_serves_the_retrained_pipeline():
    command = IMAGE.code.rpartition(" service ")[2].strip()
    assert answer_of(f"{WORK / 'run'} {command} --timeout 600") == answer_on_x86()
    assert shell(f"{WORK / 'run'} sh -c 'id -u; uname -m'").split() == ["1001", "s390x"]
