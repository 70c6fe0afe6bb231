import json

import pytest

from support import hosts


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """A folder of artifacts from each kind of writer, and what x86's held before saving."""
    root = tmp_path_factory.mktemp("artifacts")

    def save(writer):
        return lambda: getattr(hosts, writer)("-m", "support.artifacts", "save", root / writer)

    on_x86, *_ = hosts.side_by_side(*map(save, ["stock_x86", "s390x", "stock_s390x"]))
    return root, json.loads(on_x86.stdout)
