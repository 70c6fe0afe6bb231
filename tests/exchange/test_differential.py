"""Every Ops method, layer and architecture gives stock x86's bits, on both hosts."""

from functools import partial

import pytest

from support import differential, hosts

pytestmark = pytest.mark.slow_on_s390x


def test_the_same_bits_as_stock_x86(tmp_path):
    def results(name):
        getattr(hosts, name)("-m", "support.differential", tmp_path / f"{name}.npz")
        return differential.load(tmp_path / f"{name}.npz")

    s390x, x86, stock = hosts.side_by_side(
        *(partial(results, name) for name in ("s390x", "x86", "stock_x86"))
    )
    assert differential.departures(x86, stock, exact=True) == []
    assert differential.departures(s390x, stock, exact=True) == []
    # A mistake in a case would be refused by stock too, and so prove nothing.
    refused = {name for name, arrays in stock.items() if arrays[0].dtype.kind == "U"}
    assert {name.split()[0] for name in stock.keys() - refused} == {n.split()[0] for n in stock}
    # Stock's Dish layer has no gradient unless it is square.
    assert [name for name in refused if " float" not in name] == ["layer Dish 1"]
