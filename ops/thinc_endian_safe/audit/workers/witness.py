"""Traces a pipeline in a fresh Python with a chosen hash seed. As a program, it is that Python."""

import os
import pickle
import subprocess
import sys
from typing import TYPE_CHECKING

from ..job import Job

if TYPE_CHECKING:
    from ..observing.tracing import Trace


def trace(job: Job, batches: list[list[str]], hash_seed: int) -> "Trace | None":
    """None if it fails there, as when only this process has registered a component."""
    settings = {"PYTHONHASHSEED": str(hash_seed), "PYTHONPATH": os.pathsep.join(sys.path)}
    command, asked = [sys.executable, "-m", __name__], pickle.dumps((job, batches))
    done = subprocess.run(command, input=asked, env=os.environ | settings, capture_output=True)
    return None if done.returncode else pickle.loads(done.stdout)


def _main() -> None:
    from ...hooks import activation
    from ..observing import loading, tracing
    from ..record import extensions

    job, batches = pickle.load(sys.stdin.buffer)
    with open(os.dup(1), "wb") as answer:
        os.dup2(2, 1)  # What a component prints must not end up in the answer.
        activation.install_if_selected()
        nlp, _ = loading.load(job.pipeline, job.code)
        pickle.dump(tracing.trace(nlp, batches, extensions.full_names(job.extensions)), answer)


if __name__ == "__main__":
    _main()
