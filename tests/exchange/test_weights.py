import json

import pytest

from support import hosts
from support.weight_cases import SUFFIXES


@pytest.mark.parametrize("writer, reader", [("x86", "s390x_numpy1"), ("s390x_numpy1", "x86")])
def test_every_writable_format_crosses_and_training_goes_on(tmp_path, writer, reader):
    saved, loaded = (
        json.loads(getattr(hosts, host)("-m", "support.weight_cases", action, tmp_path).stdout)
        for host, action in ((writer, "save"), (reader, "load"))
    )
    assert sorted(saved) == sorted(SUFFIXES) and loaded == saved
