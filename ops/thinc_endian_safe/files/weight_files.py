"""Examines the files that `read_weights` reads."""

from collections.abc import Callable
from pathlib import Path

from ..byteorder import orders_of
from ..formats import npy, torch_zip
from ..weights import files, manifest
from ..weights.files import npz
from ..weights.files.contents import is_sound
from . import room
from .finding import Finding, array_row, combined

_SHOWN_REFUSALS = 20


def examine(path: Path, suffix: str | None = None) -> Finding:
    """`suffix` names the format, if the path's own does not."""
    room.claim(path, copies=1)
    contents = files.read(path, suffix)
    for name, error in contents.refused.items():
        if not is_sound(error):
            raise ValueError(contents.why_refused(name))
        if isinstance(error, npy.PickleInsideError):
            raise npy.PickleInsideError(contents.why_refused(name))
    saved = manifest.find(contents.metadata)
    if saved and (damage := manifest.damage(saved, contents.weights())):
        raise ValueError("; ".join(damage))
    arrays, count = contents.arrays, len(contents.arrays)
    orders = contents.orders or {order for a in arrays.values() for order in orders_of(a.dtype)}
    evidence = f"its format records the order of its {count:,} arrays"
    if contents.order_is_inferred:
        evidence = f"its format records no order, so its {count:,} arrays' values were weighed"
    if saved:
        evidence += f"; format {saved['version']}, from a {saved['written_on']}-endian host"
        evidence += ", with optimizer state" * bool(saved["optimizer"])
        evidence += f", at step {saved['step']}" * (saved["step"] is not None)
        evidence += "; every checksum matches"
    return Finding(
        "weights",
        "unknown" if "unknown" in orders else combined(orders),
        evidence,
        convert=None if contents.refused else _converter(path, suffix),
        warnings=list(map(contents.why_refused, list(contents.refused)[:_SHOWN_REFUSALS])),
        data_files=contents.data_files,
        arrays=[array_row(name, array) for name, array in arrays.items()],
    )


def _converter(path: Path, suffix: str | None) -> Callable[[], bytes] | None:
    return {
        ".npz": lambda: npz.as_little(path),
        ".pt": lambda: torch_zip.Checkpoint(path.read_bytes()).in_order("little"),
    }.get(suffix or "")
