"""Tiny transformer pipelines that PyTorch trained and saved, and their answers. Stock APIs only.

The task `fixtures` writes them.
"""

import json
import zlib

import numpy
import spacy
import srsly
from thinc.api import Config

from .helpers import DATA

FOLDER = DATA / "transformers"
CURATED = ["bert", "bert-char", "roberta", "camembert", "xlmr", "albert"]
HUGGING_FACE = ["hf-bert", "hf-roberta", "hf-xlm-roberta", "hf-camembert", "hf-distilbert"]
FAMILIES = CURATED + HUGGING_FACE
TEXTS = [
    "Ada wired the loans in Lisbon .",
    "Zoë  lost\nthe ﬁrst policy ☃ in Łódź .",
    # Longer than a window.
    "Omar paid the claims . Chen opened the account in Oslo . Bruno declined the policy in Quito .",
]


def saved(family):
    """The config and the bytes."""
    data = zlib.decompress((FOLDER / f"{family}.bin").read_bytes())
    return Config().from_str((FOLDER / f"{family}.cfg").read_text("utf8")), data


def load(family, **overrides):
    config, data = saved(family)
    config = Config().from_str(config.to_str(), overrides=overrides)
    return spacy.util.load_model_from_config(config).from_bytes(data)


def labels(doc):
    return [[token.tag_, token.head.i, token.dep_, token.ent_type_] for token in doc]


def states(doc):
    """Every array of floats in `trf_data`."""
    data = doc._.trf_data
    if hasattr(data, "all_outputs"):
        return [layer.dataXd for layer in data.all_outputs]
    return [
        array
        for value in data.model_output.values()
        for array in (value if isinstance(value, (list, tuple)) else [value])
    ]


def answers(nlp):
    docs = list(nlp.pipe(TEXTS))
    return [labels(doc) for doc in docs], [array for doc in docs for array in states(doc)]


def write_answers(family, nlp):
    found, arrays = answers(nlp)
    text = numpy.frombuffer(json.dumps(found).encode(), "uint8")
    numpy.savez_compressed(FOLDER / f"{family}.npz", text, *arrays)


def assert_pytorchs_answers(family, nlp):
    text, *expected = numpy.load(FOLDER / f"{family}.npz").values()
    found, arrays = answers(nlp)
    assert found == json.loads(text.tobytes())
    assert [array.shape for array in arrays] == [array.shape for array in expected]
    for ours, theirs in zip(arrays, expected):
        numpy.testing.assert_allclose(ours, theirs, rtol=0, atol=2e-5)


def with_weights(shim, changes):
    """A shim's bytes with some weights replaced, or dropped for None. It uses the project."""
    from thinc_endian_safe.formats import shims, torch_zip

    message = srsly.msgpack_loads(shim)
    arrays = shims.arrays(message["state"]) | changes
    state = torch_zip.write({name: each for name, each in arrays.items() if each is not None})
    return srsly.msgpack_dumps({**message, "state": state})
