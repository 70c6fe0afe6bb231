"""spaCy's MaxoutWindowEncoder in one compiled call."""

from typing import Any, NamedTuple

from .. import _kernels
from .recognition import MaxoutLayer, in_sequence, kind, maxout_layer


class WindowEncoder(NamedTuple):
    pad: int
    layers: list[tuple[int, MaxoutLayer]]  # With each, how far its window reaches.

    def predict(self, sequences: Any) -> list[Any] | None:
        """None leaves the input to Thinc's layers."""
        if type(sequences) not in (list, tuple) or not any(map(len, sequences)):
            return None
        return _kernels.encode_windows(sequences, self.pad, self.layers)


def recognise(with_array: Any) -> WindowEncoder | None:
    pad = with_array.attrs["pad"]
    if type(pad) is not int or not pad:
        return None
    layers = []
    for block in in_sequence(with_array.layers)[1]:
        if kind(block) != "residual":
            return None
        kinds, steps = in_sequence(block.layers)
        if kinds != ["expand_window", "maxout", "layernorm"]:
            return None
        reach, layer = steps[0].attrs["window_size"], maxout_layer(*steps[1:])
        if layer is None or type(reach) is not int:
            return None
        layers.append((reach, layer))
    return WindowEncoder(pad, layers) if layers else None
