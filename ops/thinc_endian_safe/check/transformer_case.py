"""A tiny RoBERTa that PyTorch saved, with PyTorch's output for it. It needs no plug-in."""

import json

import numpy

from ..formats.torch_zip import Checkpoint
from ..inference.transformer import families
from ..inference.transformer.encoder import Encoder, Pieces
from .cases import DATA, digest

# PyTorch's bits are no reference, so the values are checked against it, and the bits against x86.
DIGEST = "bd76aedbf5537410"
_TOLERANCE = 1e-5


def transformer() -> str:
    known = json.loads((DATA / "transformer.json").read_bytes())
    architecture = families.curated("Roberta", **known["config"])
    encoder = Encoder(architecture, Checkpoint((DATA / "transformer.pt").read_bytes()).arrays())
    ids = numpy.array(known["pieces"])
    ((output,),) = encoder([Pieces(ids, ids != architecture.padding_id)], all_layers=False)
    if not (error := abs(output - known["output"]).max()) <= _TOLERANCE:
        raise ValueError(f"the output is {error:.3g} away from PyTorch's")
    return digest(output)
