"""The initializers of an ONNX graph, for reading. ONNX is little-endian by definition."""

from pathlib import Path

import onnx
from onnx import numpy_helper

from . import Contents


def read(path: Path) -> Contents:
    model, folder = onnx.load(str(path), load_external_data=False), path.parent.resolve()
    arrays = {}
    for tensor in model.graph.initializer:
        for entry in tensor.external_data:
            if entry.key == "location" and folder not in (folder / entry.value).resolve().parents:
                raise ValueError(f"{tensor.name} keeps its data outside the model's folder")
        if tensor.data_type != onnx.TensorProto.STRING:
            array = numpy_helper.to_array(tensor, str(folder))
            # bfloat16 and the narrow floats are not NumPy's own, and all fit a float32.
            arrays[tensor.name] = array if array.dtype.isbuiltin != 2 else array.astype("f4")
    return Contents(arrays, {}, {"little"})
