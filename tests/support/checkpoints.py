"""Edits PyTorch's zips with the standard library alone."""

import io
import zipfile

import numpy


def entries(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def zipped(contents, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, data in contents.items():
            archive.writestr(f"model/{name}", data)
    return file.getvalue()


def as_written_on(order, data, *, recorded):
    """A little-endian checkpoint of float32, as PyTorch writes it on a host of this order."""
    contents = {name: part for name, part in entries(data).items() if name != "byteorder"}
    for name, part in contents.items():
        if name.startswith("data/") and order == "big":
            contents[name] = numpy.frombuffer(part, "u4").byteswap().tobytes()
    return zipped(contents | ({"byteorder": order} if recorded else {}))
