"""Classifiers that stock spaCy trained on each host give their own scores on both."""

import json
from functools import partial

from support import hosts

PROGRAM = "-m", "support.classifiers"


def test_both_kinds_share_a_process_on_both_hosts(tmp_path):
    folders = {hosts.stock_s390x: tmp_path / "s390x", hosts.stock_x86: tmp_path / "x86"}
    hosts.side_by_side(*(partial(host, *PROGRAM, "train", at) for host, at in folders.items()))
    on_s390x, on_x86 = (
        json.loads(host(*PROGRAM, "serve", *folders.values()).stdout)
        for host in (hosts.s390x, hosts.x86)
    )
    assert on_s390x == on_x86 and len(on_x86) == 18
    # Stock on s390x rounds in its own way.
    assert max(on_x86.values()) < 1e-6, on_x86
    assert not any(far for name, far in on_x86.items() if name.startswith(f"{tmp_path}/x86"))
