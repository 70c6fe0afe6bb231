"""Teaches `inference.recognition` which function is the `forward` of which kind of layer."""

from ...inference import recognition
from ...patching.functions import defined_in
from ...patching.patches import SetEntry
from ..hook import Part


def recognising(module: str, kind: str) -> Part:
    return Part(
        module,
        [lambda layer, gate: SetEntry(recognition.KINDS, defined_in(layer, "forward"), kind)],
    )
