"""The parts of a msgpack message that have a byte order."""

import contextlib
from collections import Counter
from typing import Any

from ..byteorder import orders_of
from ..errors import ByteOrderError
from ..formats import bloom, msgpack, shims, table, torch_zip

_ORDERS = {"neutral": "order-free", "unknown": "unreadable"}


class TaggedParts:
    """For `map_maps`: counts the parts that have a byte order, and returns them little-endian."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[str, str]] = Counter()
        self.models: list[dict[str, Any]] = []
        self.is_opaque = False

    def __call__(self, value: dict[Any, Any]) -> Any:
        if msgpack.is_array(value):
            self.counts.update((order, "array") for order in orders_of(msgpack.dtype_of(value)))
            return msgpack.array_to_little(value)
        if table.is_table(value):
            order = bloom.order_of(value["bloom"])
            self.counts[order, "Bloom filter"] += 1
            return table.portable(value) if order == "big" else value
        if "nodes" in value and "shims" in value:
            self.models.append(value)
            return self._with_little_shims(value)
        return value

    def _with_little_shims(self, model: dict[str, Any]) -> dict[str, Any]:
        try:
            saved = [[self._little_shim(shim) for shim in layer] for layer in model["shims"]]
        except TypeError:
            raise ValueError("the model is corrupt: its shims are not lists") from None
        return model if saved == list(map(list, model["shims"])) else {**model, "shims": saved}

    def _little_shim(self, data: bytes) -> bytes:
        weights = shims.weights_in(data)
        if weights is None:
            return data
        order = "little" if shims.is_little_by_definition(weights) else "unknown"
        if shims.is_torch_zip(weights):
            checkpoint = torch_zip.Checkpoint(weights)
            checkpoint.check_whole()
            with contextlib.suppress(ByteOrderError):
                order = checkpoint.order()
                data = shims.in_order(data, "little") if order == "big" else data
        self.is_opaque |= order == "unknown"
        self.counts[order, "checkpoint"] += 1
        return data

    @property
    def orders(self) -> list[str]:
        return [order for order, _ in self.counts]

    def __str__(self) -> str:
        return " and ".join(
            f"{count:,} {_ORDERS.get(order) or order + '-endian'} {what}{'s' * (count > 1)}"
            for (order, what), count in self.counts.items()
        )
