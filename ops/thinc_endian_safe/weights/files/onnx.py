"""The arrays in an ONNX model, for reading. ONNX is little-endian by definition."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy
import onnx

from .contents import Collector, Contents, joined
from .onnx_tensors import Decoder

_STANDARD_DOMAINS = ("", "ai.onnx")
_SCALARS = {"value_float": lambda a: numpy.float32(a.f), "value_int": lambda a: numpy.int64(a.i)}
_Attribute = onnx.AttributeProto


def read(path: Path) -> Contents:
    model = onnx.ModelProto.FromString(path.read_bytes())
    reader = _Reader(path)
    reader.add_graph("", model.graph)
    for number, training in enumerate(model.training_info):
        for part in ("initialization", "algorithm"):
            reader.add_graph(joined("training", number, part), getattr(training, part))
    for function in model.functions:
        reader.add_nodes(function.name, function.node)
        for default in getattr(function, "attribute_proto", ()):
            reader.add_attribute(joined(function.name, default.name), default, holds_data=False)
    reader.found.contents.orders = {"little"}
    return reader.found.contents


class _Reader:
    """Protobuf limits how deep graphs can nest."""

    def __init__(self, path: Path) -> None:
        self.found = Collector(path.stat().st_size)
        self._decoder = Decoder(path.parent, self.found)

    def add_graph(self, prefix: str, graph: Any) -> None:
        for tensor in graph.initializer:
            read = partial(self._decoder.dense, tensor)
            self.found.add(joined(prefix, tensor.name), read, incidental=bool(prefix))
        for tensor in graph.sparse_initializer:
            self._add(joined(prefix, tensor.values.name), self._decoder.sparse, tensor)
        self.add_nodes(prefix, graph.node)

    def add_nodes(self, prefix: str, nodes: Any) -> None:
        for node in nodes:
            output = next(filter(None, node.output), node.op_type)
            is_standard = node.domain in _STANDARD_DOMAINS
            is_constant = is_standard and node.op_type == "Constant"
            for each in node.attribute:
                name = output if is_constant else joined(node.name or output, each.name)
                if is_constant and each.name in _SCALARS and not each.ref_attr_name:
                    value = _SCALARS[each.name](each)
                    self._add(joined(prefix, name), numpy.asarray, value)
                # A standard operator's lists are settings, such as its strides.
                self.add_attribute(joined(prefix, name), each, is_constant or not is_standard)

    def add_attribute(self, name: str, attribute: Any, holds_data: bool) -> None:
        def named(one: str, many: str) -> list[tuple[str, Any]]:
            found = [(joined(name, at), each) for at, each in enumerate(getattr(attribute, many))]
            return found + [(name, getattr(attribute, one))] * attribute.HasField(one)

        for place, tensor in named("t", "tensors"):
            self._add(place, self._decoder.dense, tensor)
        for place, tensor in named("sparse_tensor", "sparse_tensors"):
            self._add(place, self._decoder.sparse, tensor)
        for place, graph in named("g", "graphs"):
            self.add_graph(place, graph)
        for kind, values, dtype in (
            (_Attribute.FLOATS, attribute.floats, "f4"),
            (_Attribute.INTS, attribute.ints, "i8"),
        ):
            if holds_data and attribute.type == kind and not attribute.ref_attr_name:
                self._add(name, partial(numpy.array, dtype=dtype), values)

    def _add(self, name: str, decode: Any, stored: Any) -> None:
        self.found.add(name, partial(decode, stored), incidental=True)
