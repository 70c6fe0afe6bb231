import platform
import sys
import threading
from pathlib import Path

import pytest
from thinc.api import get_current_ops

from support.helpers import run_code
from support.known_answers import noise
from thinc_endian_safe import _kernels

PRINT_KERNEL = "from thinc_endian_safe import _kernels; print(_kernels.current_kernel())"


def test_the_vector_kernel_is_the_default():
    vector = {"x86_64": "avx2", "s390x": "z14", "aarch64": "neon", "arm64": "neon"}
    expected = vector.get(
        platform.machine(), "vsx" if "ppc64" in platform.machine() else "portable"
    )
    if expected == "avx2" and "avx512vl" in Path("/proc/cpuinfo").read_text():
        assert _kernels.supported_kernels() == ["avx512", "avx2", "portable"]
        expected = "avx512"
    assert run_code(PRINT_KERNEL).stdout.split() == [expected]


def test_the_setting_forces_a_kernel():
    assert run_code(PRINT_KERNEL, THINC_ENDIAN_SAFE_KERNEL="portable").stdout == "portable\n"


def test_a_kernel_that_cannot_run_is_refused():
    with pytest.raises(ValueError, match="THINC_ENDIAN_SAFE_KERNEL is 'z99'.*portable"):
        _kernels.use_kernel("z99")


def test_gemm_releases_the_gil():
    ops, x, go, ran = get_current_ops(), noise(100, 100), threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: (go.wait(), ran.set()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # From here, only a release lets the other thread run.
    try:
        other.start()
        go.set()
        assert any(ops.gemm(x, x) is not None and ran.is_set() for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        other.join()
