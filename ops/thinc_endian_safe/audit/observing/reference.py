"""The reference run: the same pipeline on the backend, where the host's own run is stock's."""

import contextlib
import gc
from collections.abc import Iterator, Sequence
from typing import Any

from thinc.backends import get_current_ops, use_ops
from thinc.model import Model

from ... import settings
from ...hooks import activation


def is_a_second_run() -> bool:
    ops = get_current_ops()
    return settings.mode() != "off" and ops.name != "endian_safe" and ops.device_type == "cpu"


def all_layers() -> dict[int, Any]:
    """Every layer in this process, by id. A custom component may keep its models anywhere."""
    return {id(each): each for each in gc.get_objects() if issubclass(type(each), Model)}


@contextlib.contextmanager
def running(layers: Sequence[Any]) -> Iterator[None]:
    """Afterwards no trace of the package is left, so the next run is production's again."""
    before = [layer.ops for layer in layers]
    with activation.installed_for_now(), use_ops("endian_safe"):
        try:
            for layer in layers:
                layer.ops = get_current_ops()
            yield
        finally:
            for layer, ops in zip(layers, before):
                layer.ops = ops
