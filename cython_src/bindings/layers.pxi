# Walks over Thinc's layers. They run for every text, and in Python would cost a short one a tenth.

from types import FunctionType


cpdef kind_of_layer(node, dict kinds, tuple classes):
    """`classes` are the exact ones of a layer and of its ops."""
    ops, forward = node.ops, node._func
    if type(node) is classes[0] and type(ops) is classes[1] and ops.use_blis:
        return kinds.get(forward) if type(forward) is FunctionType else None
    return None


def layers_in_sequence(nodes, dict kinds, tuple classes):
    cdef list found = [], steps = [], pending = list(nodes)
    pending.reverse()
    while pending:
        node = pending.pop()
        kind = kind_of_layer(node, kinds, classes)
        if kind == "chain":
            pending.extend(reversed(node._layers))
        elif kind != "dropout":
            found.append(kind)
            steps.append(node)
    return found, steps


def set_dropout_rate(model, rate):
    cdef set seen = set()
    cdef list pending = [model]
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            if "dropout_rate" in node._attrs:
                node._attrs["dropout_rate"] = rate
            pending += node._layers
