"""safetensors, which is little-endian by definition."""

from pathlib import Path

import numpy
import safetensors
from safetensors.numpy import save_file

from . import Contents


def write(path: Path, contents: Contents) -> None:
    # The library writes an array's memory as if it were contiguous.
    arrays = {name: numpy.asarray(array, order="C") for name, array in contents.arrays.items()}
    path.touch()
    mode = path.stat().st_mode
    save_file(arrays, path, metadata=contents.metadata)
    path.chmod(mode)  # The library's file is private, whatever the umask.


def read(path: Path) -> Contents:
    # A memory map would hold the file in memory beside the arrays. The loaders that take bytes
    # do not swap on big-endian hosts.
    with safetensors.safe_open(path, framework="np", backend="pread") as file:
        names = file.keys()
        bfloats = {name for name in names if file.get_slice(name).get_dtype() == "BF16"}
        arrays = {name: file.get_tensor(name) for name in names if name not in bfloats}
        metadata = file.metadata() or {}
    for name, tensor in safetensors.deserialize(path.read_bytes()) if bfloats else ():
        if name in bfloats:  # NumPy has no bfloat16, which is the upper half of a float32.
            bits = numpy.frombuffer(tensor["data"], "<u2").astype("u4") << 16
            arrays[name] = bits.view("f4").reshape(tensor["shape"])
    return Contents(arrays, metadata, {"little"})
