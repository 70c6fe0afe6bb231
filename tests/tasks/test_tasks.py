"""The tasks themselves, and the commands that the manual gives for them."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from ci import steps
from support.manual import PAGES, ROOT


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **{"cwd": ROOT} | options)
    return done.returncode, done.stdout + done.stderr


# With no selection, the JSON holds only the default tasks.
LISTED = run("ci/nox", "--list", "--json", "-k", "not nothing")[1]
TASKS = {each["session"]: each for each in json.loads(LISTED)}
MANUAL = "\n".join(page.read_text("utf8") for page in PAGES)


def test_each_task_is_explained_and_has_one_tag():
    assert {" ".join(task["tags"]) for task in TASKS.values()} == {"gate", "nightly", "release"}
    assert all(task["description"] for task in TASKS.values())


def test_the_ci_runs_every_gate_task_once():
    script, ran = (ROOT / ".ci/run").read_text(), []
    for short in re.findall(r"^ci/test\S*", script, re.M):
        ran += re.findall(r"nox\" -s (\S+)", (ROOT / short).read_text())
    for words in re.findall(r"^ci/nox ([^>\n]*)", script, re.M):
        listed = run("ci/nox", "--list", "--json", *shlex.split(words))[1]
        ran += [each["session"] for each in json.loads(listed)]
    assert sorted(ran) == sorted(name for name in TASKS if TASKS[name]["tags"] == ["gate"])


@pytest.mark.parametrize(
    "words, culprit",
    [
        ("-s plugins-nativ", "plugins-nativ"),
        ("-s plugins-native nativ", "nativ"),
        ("-s plugins-native -- nativ", "nativ"),
        ("-s plugins-nativ -k z14", "-s cannot go with -k"),
        ("-t nighty", "Tag selection"),
        ("-t release nighty -k z14", "nighty"),
        ("-s fixtures -- transformer", "'transformer' is not one of"),
        ("-s benchmark -- gem", "'gem' is not one of"),
        ("-s benchmark -- pipeline", "name a file of texts"),
    ],
)
def test_an_unknown_argument_fails(words, culprit):
    code, printed = run("ci/nox", *words.split())
    assert code and culprit in printed and "Traceback" not in printed


def test_asking_for_help_starts_no_benchmark():
    code, printed = run("benchmarks/run", "--s390x", "pipeline", "--help")
    assert not code and "TEXTS [PIPELINE...]" in printed and "Guest instructions" not in printed


@pytest.mark.parametrize(
    "body, options, cause",
    [
        ("pytest.skip()", (), "no test ran"),
        ("pass", ("--collect-only",), "no test ran"),
        ("pass", ("-k", "absent"), "exit code 5"),
        ("assert False", (), "exit code 1"),
    ],
)
def test_a_run_in_which_no_test_passes_fails(tmp_path, body, options, cause):
    (tmp_path / "test_it.py").write_text(f"import pytest\ndef test_it(): {body}")
    with pytest.raises(steps.BuildError, match=cause):
        steps.pytest(sys.executable, tmp_path, *options, hold_output=True)


def test_a_folder_is_made_again_after_a_failure_or_a_change(tmp_path):
    made = []

    def fill(folder):
        made.append(os.listdir(folder))
        (folder / "part").touch()
        if len(made) == 1:
            raise OSError

    with pytest.raises(OSError):
        steps.cached(tmp_path / "it", 1, fill)
    for inputs in (1, 1, 2):
        steps.cached(tmp_path / "it", inputs, fill)
    assert made == [[]] * 3


@pytest.mark.parametrize(
    "module, line",
    [
        ("hooks/installer.py", "from .. import startup"),
        ("audit/workers/pool.py", "from . import cluster"),
        ("weights/plan.py", "from . import load_weights"),
    ],
)
def test_the_lint_refuses_a_circle_of_imports(tmp_path, module, line):
    shutil.copytree(ROOT / "ops/thinc_endian_safe", tmp_path / "thinc_endian_safe")
    command = os.environ["LINT_PYTHON"], ROOT / "ci/import_circles.py"
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert run(*command, env=env)[0] == 0
    with (tmp_path / "thinc_endian_safe" / module).open("a") as file:
        file.write(f"def late():\n    {line}\n")
    code, printed = run(*command, env=env)
    assert code and module.removesuffix(".py").replace("/", ".") in printed


def test_the_manual_names_real_tasks_and_scripts():
    named = re.findall(r"(?:ci/nox -s |[Tt]he task `)([\w-]+)", MANUAL)
    assert named and set(named) <= set(TASKS)
    paths = re.findall(r"[`\n]((?:\.?ci|deploy|benchmarks|tests)/[\w./-]*)", MANUAL)
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []


def test_the_manual_gives_the_builder_real_options():
    known = re.findall(r"--?[\w-]+", run("deploy/build-wheelhouse", "--help")[1])
    lines = re.findall(r"^\S*deploy/build-wheelhouse.*", MANUAL, re.M)
    options = {word for line in lines for word in shlex.split(line) if word.startswith("-")}
    assert options and options <= set(known)
