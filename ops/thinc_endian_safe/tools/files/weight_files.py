"""Examines the formats of `save_weights`."""

import io
import zipfile
from pathlib import Path

from ...byteorder import orders_of
from ...weights import files, manifest
from ...weights.files import npz
from .finding import Finding, array_row, combined


def examine(path: Path, suffix: str | None = None) -> Finding:
    """`suffix` names the format, if the path's own does not."""
    contents = files.read(path, suffix)
    saved = manifest.find(contents.metadata)
    if saved and (damage := manifest.damage(saved, contents.arrays)):
        raise ValueError("; ".join(damage))
    arrays = contents.arrays
    orders = contents.orders or {order for a in arrays.values() for order in orders_of(a.dtype)}
    evidence = f"its format records the order of its {len(arrays):,} arrays"
    if saved:
        evidence += f"; format {saved['version']}, from a {saved['written_on']}-endian host"
        evidence += ", with optimizer state" * bool(saved["optimizer"])
        evidence += f", at step {saved['step']}" * (saved["step"] is not None)
        evidence += "; every checksum matches"

    def convert() -> bytes:
        converted = io.BytesIO()
        with zipfile.ZipFile(path) as archive:
            compression = max(entry.compress_type for entry in archive.infolist())
        npz.write(converted, contents, compression)
        return converted.getvalue()

    return Finding(
        "weights",
        combined(orders),
        evidence,
        convert=convert if suffix == ".npz" else None,
        arrays=[array_row(name, array) for name, array in arrays.items()],
    )
