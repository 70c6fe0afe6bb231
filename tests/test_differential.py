"""Whatever stock accepts on this machine, we accept, with its result."""

import pytest

from support import differential
from support.helpers import BIG_ENDIAN, run


@pytest.mark.skipif(BIG_ENDIAN, reason="stock is no reference on a big-endian host")
def test_every_method_layer_and_architecture_agrees_with_stock(tmp_path):
    for mode in ("on", "off"):
        run("-m", "support.differential", tmp_path / f"{mode}.npz", THINC_ENDIAN_SAFE=mode)
    ours, stock = (differential.load(tmp_path / f"{mode}.npz") for mode in ("on", "off"))
    assert differential.departures(ours, stock, exact=False) == []
