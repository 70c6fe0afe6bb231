"""For the task `tutorial`: its commands in one shell, in a fresh clone of the last commit."""

import subprocess

from support.helpers import environment
from support.manual import DOCS, ROOT, assert_shown, examples

# The cache holds the same pipeline, also on machines that cannot reach spaCy's downloads.
FROM_THE_CACHE = {
    "python -m spacy download en_core_web_sm": (
        'cp -r "$PIPELINES"/en_core_web_sm* .venv/lib/python3*/site-packages'
    ),
}


def test_every_step_prints_what_is_shown(tmp_path):
    clone, steps = tmp_path / "clone", examples(DOCS / "tutorial.md")
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    script = "".join(f"{{\n{step.code}}} >../{at}.txt\n" for at, step in enumerate(steps))
    for old, new in FROM_THE_CACHE.items():
        assert old in script
        script = script.replace(old, new)
    env = environment() | {"PYTHONPATH": ""}
    subprocess.run(["bash", "-ec", script], cwd=clone, env=env, check=True)
    assert all(step.shown for step in steps[1:])
    for at, step in enumerate(steps[1:], 1):
        assert_shown(step.shown, (tmp_path / f"{at}.txt").read_text("utf8"))
    assert "The verifying host is emulated" in (clone / "report.html").read_text("utf8")
