import contextlib
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy

TESTS = Path(__file__).resolve().parents[1]
DATA = TESTS / "data"
KNOWN = json.loads((DATA / "known_answers.json").read_text())
BIG_ENDIAN = sys.byteorder == "big"


def foreign(array):
    """The same values in the other byte order."""
    return array.astype(array.dtype.newbyteorder("S"))


def same_bits(actual, expected):
    actual, expected = numpy.asarray(actual), numpy.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert actual.tobytes() == expected.tobytes(), f"{actual}\nis not\n{expected}"


@contextlib.contextmanager
def using_threads(count):
    """Gives a function that says how many parts have been offered to other threads since."""
    from thinc_endian_safe import _kernels  # Stock spaCy imports this module too.

    before, started = _kernels.threads(), _kernels.parts_offered()
    _kernels.use_threads(count)
    try:
        yield lambda: _kernels.parts_offered() - started
    finally:
        _kernels.use_threads(before)


def environment(**settings):
    """For a fresh process that has only these of our settings."""
    env = {k: v for k, v in os.environ.items() if not k.startswith("THINC_ENDIAN_SAFE")}
    paths = [settings.pop("PYTHONPATH", None), TESTS, env.get("PYTHONPATH")]
    env["PYTHONPATH"] = os.pathsep.join(str(path) for path in paths if path)
    return env | settings


def run(*arguments, python=sys.executable, expect=0, cwd=None, **settings):
    """Returns the process."""
    command, env = [python, *map(str, arguments)], environment(**settings)
    done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == expect, f"{done.stdout}\n{done.stderr}"
    return done


def run_code(code, **options):
    return run("-c", textwrap.dedent(code), **options)


# Selects the backend as a user would: by nothing at all on a big-endian host.
SELECTED = {} if BIG_ENDIAN else {"THINC_ENDIAN_SAFE": "on"}
