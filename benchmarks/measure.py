"""What the benchmarks share: fresh processes, memory, and tables."""

import multiprocessing
import os
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock


def in_process(function, *arguments, mode, **variables):
    """Call a function in a new process, with THINC_ENDIAN_SAFE=mode and one BLAS thread."""
    variables.update(THINC_ENDIAN_SAFE=mode, OPENBLAS_NUM_THREADS="1")
    spawn = multiprocessing.get_context("spawn")
    with mock.patch.dict(os.environ, variables), ProcessPoolExecutor(1, spawn) as pool:
        return pool.submit(function, *arguments).result()


def peak_memory():
    """The most resident memory that this process has had, in bytes."""
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def print_table(rows):
    """As Markdown, ready for docs/performance.md."""
    header, *body = rows
    print()
    for row in (header, ["---"] * len(header), *body):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
