"""The interpreters that tests/exchange passes files between. `ci/test-s390x` names them."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

from .helpers import run


def _host(variable, **fixed):
    def run_there(*arguments, **options):
        python = os.environ[variable] if variable else sys.executable
        return run(*arguments, python=python, **fixed | options)

    return run_there


stock_x86 = _host("STOCK_PYTHON")
# Installed but not selected, so it runs stock spaCy, here with the AVX2 kernel of BLIS.
sleeping_x86 = _host("SLEEPING_PYTHON")
# The same, on a CPU for which stock spaCy does not round as the reference does.
other_x86 = _host("SLEEPING_PYTHON", BLIS_WITHOUT_FMA="1")
x86 = _host(None, THINC_ENDIAN_SAFE="on")
s390x = _host("S390X_PYTHON")
s390x_numpy1 = _host("S390X_NUMPY1_PYTHON")
stock_s390x = _host("S390X_PYTHON", THINC_ENDIAN_SAFE="off")


def side_by_side(*jobs):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda job: job(), jobs))
