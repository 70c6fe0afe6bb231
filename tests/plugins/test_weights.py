"""`save_weights` and `load_weights` on transformer pipelines, with PyTorch or without."""

import numpy
import pytest
import spacy
import srsly

from support import tiny_transformers as tiny
from thinc_endian_safe import load_weights, read_weights, save_weights
from thinc_endian_safe.formats import shims

each_plugin = pytest.mark.parametrize("family", ["roberta", "hf-bert"])


def spoiled(family, saved, folder):
    """The pipeline with every weight changed."""
    numpy.savez(folder / "other.npz", **{k: v + 1 for k, v in read_weights(saved).items()})
    nlp = tiny.load(family)
    load_weights(nlp, folder / "other.npz")
    with pytest.raises(AssertionError):
        tiny.assert_pytorchs_answers(family, nlp)
    return nlp


@each_plugin
def test_a_transformer_is_saved_under_pytorchs_names_and_restored(family, tmp_path):
    nlp, path = tiny.load(family), tmp_path / "weights.safetensors"
    save_weights(nlp, path)
    saved = read_weights(path)
    component = srsly.msgpack_loads(srsly.msgpack_loads(tiny.saved(family)[1])["transformer"])
    (shim,) = (s for layer in srsly.msgpack_loads(component["model"])["shims"] for s in layer)
    for name, array in shims.arrays(shims.weights_in(shim)).items():
        (ours,) = (
            v for k, v in saved.items() if k.startswith("transformer.") and k.endswith(f".{name}")
        )
        assert ours.tobytes() == array.tobytes()

    other = spoiled(family, path, tmp_path)
    assert load_weights(other, path) == []
    tiny.assert_pytorchs_answers(family, other)
    restored = spacy.util.load_model_from_config(other.config).from_bytes(other.to_bytes())
    tiny.assert_pytorchs_answers(family, restored)


@each_plugin
def test_a_load_that_does_not_fit_changes_nothing(family, tmp_path):
    nlp, path = tiny.load(family), tmp_path / "weights.npz"
    save_weights(nlp, path)
    arrays = {name: array + 1 for name, array in read_weights(path).items()}
    last = max(name for name in arrays if name.startswith("transformer."))
    numpy.savez(path, **arrays | {last: numpy.zeros(1, "f")})
    with pytest.raises(ValueError, match=f"mis-shaped: {last}"):
        load_weights(nlp, path)
    tiny.assert_pytorchs_answers(family, nlp)
