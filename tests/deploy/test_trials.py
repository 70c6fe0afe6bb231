"""`--test-command` and `--pipeline`. A made-up pipeline stands in, since loading spaCy is slow."""

import json
import subprocess
import sys

import pytest

from support.builder import WHEELHOUSE, build, components, refusal, sha256, wheel

SERVICE = """
import pathlib, sys, en_claims
record = pathlib.Path(en_claims.__file__).with_name("en_claims_data") / "answers.record"
pathlib.Path("written by the test").touch()
assert sys.byteorder == "big"
assert record.read_text() == en_claims.ANSWER, "the record is stale"
"""
TESTED = "--test-command", "python3 service.py"


def pipeline(folder, version, answer, record, *needs):
    code = f"ANSWER = {answer!r}"
    return wheel(folder / "dist", "en_claims", version, *needs, code=code, record=record)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    (folder / "service").mkdir()
    (folder / "service/service.py").write_text(SERVICE)
    wanted = [pipeline(folder, "1.0", "first", "first", "spacy")]
    done = build(folder, "--from", WHEELHOUSE, "--app", "service", *TESTED, wanted=wanted)
    assert "Your test command passed" in done.stdout and "OLD" not in done.stdout
    return folder / "out"


def answer_in(folder):
    python = folder.with_name(f"{folder.name}-trial") / "3.11/bin/python"
    return subprocess.check_output([python, "-c", "import en_claims as it; print(it.ANSWER)"])


def test_what_a_test_writes_is_not_shipped(first):
    assert [path.name for path in (first / "app").iterdir()] == ["service.py"]


def test_a_retrained_pipeline_travels_alone_and_each_folder_keeps_its_trial(first, tmp_path):
    second = pipeline(tmp_path, "2.0", "second", "second", "spacy")
    done, out = build(tmp_path, "--from", first, "--pipeline", second, *TESTED), tmp_path / "out"
    assert "Its record travels in it" in done.stdout and "the OLD one" in done.stdout
    assert [path.name for path in out.glob("*.whl")] == [second.name]
    assert not (out / "app").exists() and "/app" not in (out / "Containerfile").read_text()
    assert (answer_in(first), answer_in(out)) == (b"first\n", b"second\n")

    before, after = components(first), components(out)
    assert {name for name in before if before[name] != after[name]} == {"en-claims"}
    assert after["en-claims"]["hashes"][0]["content"] == sha256(second)
    graph = json.loads((out / "sbom.cdx.json").read_text())["dependencies"]
    assert {"ref": second.name, "dependsOn": [after["spacy"]["bom-ref"]]} in graph

    # The manual's command, in a trial, rolls it back.
    options = "--no-index", "--no-deps", "--require-hashes", "--find-links", first
    pip = tmp_path / "out-trial/3.11/bin/pip"
    subprocess.run([pip, "install", *options, "-r", first / "requirements.txt"], check=True)
    assert answer_in(out) == b"first\n"
    assert "holds only a pipeline" in refusal(tmp_path, "--from", out, into="third")


def test_a_stale_record_and_a_python_of_this_machine_both_fail_the_test(first, tmp_path):
    stale = pipeline(tmp_path, "1.0", "second", "first")
    command = f'{sys.executable} -c \'print("ran on", "x86")\' 2>/dev/null; python service.py'
    message = refusal(tmp_path, "--from", first, "--pipeline", stale, "--test-command", command)
    assert "the record is stale" in message and "ran on x86" not in message


def test_an_old_application_is_never_kept_in_silence(first, tmp_path):
    wanted = [pipeline(tmp_path, "2.0", "second", None)]
    done = build(tmp_path, "--from", first, "--no-trial", wanted=wanted)
    assert f"The application is the OLD one, from {first / 'app'}" in done.stdout


def test_what_cannot_be_tested_or_does_not_fit_is_refused_at_once(first, tmp_path):
    short = "--from", first, "--no-trial", "--pipeline"
    newer = pipeline(tmp_path, "2.0", "", "", "spacy>=99")
    assert "needs spacy>=99, which" in refusal(tmp_path, *short, newer)
    other = wheel(tmp_path / "dist", "de_claims", "1.0")
    assert "has no de-claims to replace" in refusal(tmp_path, *short, other)
    assert "is not a wheel from `spacy package" in refusal(tmp_path, *short, "dist")
    assert "--plan cannot go with it" in refusal(tmp_path, *short, newer, "--plan")
    assert "needs a --test-command" in refusal(tmp_path, "--from", first, "--pipeline", newer)
    assert "cannot go with --no-trial" in refusal(tmp_path, "--no-trial", *TESTED)
    assert "no s390x Python 3.12" in refusal(tmp_path, "--python", "3.12", *TESTED)
    (tmp_path / "out-trial").mkdir()
    (tmp_path / "out-trial/notes.txt").touch()
    assert "holds something else" in refusal(tmp_path)
