"""What the benchmarks share: the meter, fresh processes, memory, and tables."""

import ctypes
import gc
import multiprocessing
import os
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

# Set under emulation, where time would say nothing about the real machine.
COUNTING = "INSTRUCTION_COUNTS" in os.environ
PARAGRAPHS = Path(__file__).with_name("texts.txt").read_text("utf8").splitlines()
SENTENCES = [text for paragraph in PARAGRAPHS for text in re.split(r"(?<=\.) ", paragraph)]


def load(pipeline):
    import spacy

    nlp = spacy.load(pipeline)
    # Stock spaCy cannot run on a big-endian host until someone swaps its weights.
    nlp.vocab.vectors.data = nlp.vocab.vectors.data.astype("=f4", copy=False)
    for _, component in nlp.pipeline:
        for node in component.model.walk() if getattr(component, "model", None) else ():
            for name in filter(node.has_param, node.param_names):
                node.set_param(name, node.get_param(name).astype("=f4", copy=False))
    return nlp


def meter():
    """Guest instructions so far under emulation, and seconds anywhere else."""
    if COUNTING:
        count = Path(os.environ["INSTRUCTION_COUNTS"], str(os.getpid())).read_bytes()
        return int.from_bytes(count, "little")
    return time.perf_counter()


def cost(function, calls=1):
    if COUNTING:  # It runs once, and a collection that loading made due would swamp it.
        gc.collect()
    start = meter()
    for _ in range(calls):
        function()
    return (meter() - start) / calls


def in_process(function, *arguments, mode, first_on_path=(), **variables):
    """Call a function in a new process, with THINC_ENDIAN_SAFE=mode and one BLAS thread."""
    variables.update(THINC_ENDIAN_SAFE=mode, OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    spawn = multiprocessing.get_context("spawn")
    with (
        mock.patch.dict(os.environ, variables),
        mock.patch.object(sys, "path", [*first_on_path, *sys.path]),
        ProcessPoolExecutor(1, spawn) as pool,
    ):
        return pool.submit(function, *arguments).result()


def avx2_blis():
    """Variables that give stock BLIS its AVX2 kernel, even on a CPU that it does not recognise."""
    return {"LD_PRELOAD": os.environ["AVX2_BLIS"]} if "AVX2_BLIS" in os.environ else {}


def stock_peer():
    """The name of the stock spaCy to compare with, and its arguments for `in_process`."""
    if "STOCK_SITE" in os.environ:
        libraries = f"LD_LIBRARY_PATH={os.environ['STOCK_ROOT']}/usr/lib/s390x-linux-gnu"
        built = {"first_on_path": [os.environ["STOCK_SITE"]], "QEMU_SET_ENV": libraries}
        return "Stock, as pip builds it", {"mode": "off", **built}
    return "Stock, from our wheels" if COUNTING else "Stock", {"mode": "off", **avx2_blis()}


def at_fma_peak(multiply_adds):
    """Does nothing but so many multiply-adds, in an x86 core's widest registers."""
    ctypes.CDLL(os.environ["FMA_PEAK"]).saturate(ctypes.c_long(multiply_adds))


def kernels_in_use():
    """Which code each peer runs on this CPU."""
    import blis.cy
    import numpy  # noqa: F401  It loads OpenBLAS.
    import threadpoolctl

    from thinc_endian_safe import _kernels

    found = {"Ours": _kernels.current_kernel()}
    library = ctypes.CDLL(blis.cy.__file__)
    if "AVX2_BLIS" in os.environ and os.environ["AVX2_BLIS"] == os.environ.get("LD_PRELOAD"):
        found["BLIS"] = "haswell, forced"
    elif hasattr(library, "bli_arch_string"):
        library.bli_arch_string.restype = ctypes.c_char_p
        found["BLIS"] = library.bli_arch_string(library.bli_arch_query_id()).decode()
    for each in threadpoolctl.threadpool_info():
        if each["internal_api"] == "openblas":
            found["OpenBLAS"] = each["architecture"]
    return "Kernels. " + "; ".join(f"{peer}: {name}" for peer, name in found.items())


def peak_memory():
    """The most resident memory that this process has had, in bytes."""
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def verdict(met):
    return "met" if met else "MISSED"


def print_table(rows):
    """As Markdown, ready for docs/reference/performance.md."""
    header, *body = rows
    print()
    for row in (header, ["---"] * len(header), *body):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
