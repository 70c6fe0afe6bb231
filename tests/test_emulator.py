import os

import numpy
import pytest

from support.helpers import BIG_ENDIAN
from thinc_endian_safe.check import host

IS_OUR_EMULATOR = BIG_ENDIAN and "QEMU_CPU" not in os.environ and host.describe()["emulated"]


@pytest.mark.skipif(not IS_OUR_EMULATOR, reason="about the emulated s390x")
def test_numpy_takes_the_loops_of_a_z15():
    assert host.describe()["cpu"] == "IBM Z, machine type 8561"
    assert "VXE2" in numpy.show_config("dicts")["SIMD Extensions"]["found"]
