"""Files between stock spaCy with PyTorch on x86, and hosts that have none, or an old one.

The task `pytorch` names the interpreters, and this file.
"""

import os
from pathlib import Path

import pytest

from support import hosts, mends
from support import tiny_transformers as tiny
from support.helpers import run_code

OLD_TORCH = "S390X_TORCH_PYTHON"


def on(variable, code, folder, **settings):
    return run_code(code, python=os.environ[variable], cwd=folder, **settings).stdout


@pytest.mark.parametrize("host", ["NO_TORCH_PYTHON", "S390X_PYTHON"])
def test_pipelines_and_docs_cross_both_ways(host, tmp_path):
    write = f"""
        import pickle, pathlib, spacy
        from support import tiny_transformers as tiny
        for family in {tiny.FAMILIES}:
            nlp, folder = tiny.load(family), pathlib.Path(family)
            nlp.to_disk(folder)
            doc = nlp(tiny.TEXTS[0])
            spacy.tokens.DocBin(store_user_data=True, docs=[doc]).to_disk(folder / "doc.spacy")
            (folder / "doc.pickle").write_bytes(pickle.dumps(doc, 5))
    """
    read = f"""
        import numpy, pickle, pathlib, spacy
        from support import tiny_transformers as tiny
        for family in {tiny.FAMILIES}:
            nlp, folder = spacy.load(family), pathlib.Path(family)
            tiny.assert_pytorchs_answers(family, nlp)
            docs = spacy.tokens.DocBin().from_disk(folder / "doc.spacy").get_docs(nlp.vocab)
            here = nlp(tiny.TEXTS[0])
            for doc in (*docs, pickle.loads((folder / "doc.pickle").read_bytes())):
                for saved, fresh in zip(tiny.states(doc), tiny.states(here), strict=True):
                    assert saved.dtype.isnative and numpy.allclose(saved, fresh, atol=2e-5)
                # A listener reads `trf_data` through compiled code.
                assert [t.tag_ for t in nlp.get_pipe("tagger")(doc)] == [t.tag_ for t in here]
    """

    def cross(writer, reader):
        (tmp_path / writer).mkdir()
        on(writer, write, tmp_path / writer, THINC_ENDIAN_SAFE="on")
        on(reader, read, tmp_path / writer, THINC_ENDIAN_SAFE="on")

    hosts.side_by_side(lambda: cross(host, "STOCK_PYTHON"), lambda: cross("STOCK_PYTHON", host))


def test_any_pytorch_layer_crosses_with_a_pytorch_that_ignores_byte_order(tmp_path):
    start = """
        import torch
        from torch import nn
        from thinc.api import PyTorchWrapper, TorchScriptWrapper_v1, pytorch_to_torchscript_wrapper
        W = torch.arange(-3, 3).reshape(2, 3) * 1.5 + 0.1
        def new():
            return PyTorchWrapper(nn.Sequential(nn.Linear(3, 2), nn.BatchNorm1d(2)))
    """
    write = """
        model = new()
        model.shims[0]._model[0].weight.data = W
        model.shims[0]._model[1].num_batches_tracked += 7
        model.to_disk("plain")
        pytorch_to_torchscript_wrapper(model).to_disk("script")
    """
    read = """
        import sys, pytest
        models = [new().from_disk("plain")]
        if script_crosses:
            models.append(TorchScriptWrapper_v1().from_disk("script"))
        elif "thinc_endian_safe" in sys.modules:
            from thinc_endian_safe import ByteOrderError
            with pytest.raises(ByteOrderError, match="TorchScript.*PyTorch 2.1"):
                TorchScriptWrapper_v1().from_disk("script")
        for model in models:
            state = model.shims[0]._model.state_dict()
            assert state["0.weight"].tolist() == W.tolist(), state
            assert state["1.num_batches_tracked"].item() == 7, state
    """
    stock, old = "STOCK_PYTHON", OLD_TORCH
    for writer, writers_mode, readers in [
        (stock, "off", [old]),
        (old, "on", [stock, "TORCH_PYTHON"]),
        (old, "off", [old, "TORCH_PYTHON"]),
    ]:
        on(writer, start + write, tmp_path, THINC_ENDIAN_SAFE=writers_mode)
        for reader in readers:
            setting = f"\n        script_crosses = {reader == writer}"
            on(reader, start + setting + read, tmp_path, THINC_ENDIAN_SAFE="on")


SHIM = "thinc/shims/pytorch.py"
TURNING = mends.appended(
    SHIM,
    """
import struct

def _turned(state, wanted):
    def turn(tensor):
        layout = f"{tensor.numel()}f"
        data = struct.pack("<" + layout, *tensor.flatten().tolist())
        return tensor.new_tensor(struct.unpack(">" + layout, data)).view_as(tensor)

    return {name: turn(each) if wanted(each) else each for name, each in state.items()}

def _is_nonsense(tensor):
    return not tensor.abs().max() < 1e9
""",
)
SAVES_LITTLE = (
    SHIM,
    "save(model.state_dict(),",
    "save(_turned(model.state_dict(), torch.is_tensor),",
)


def loads(wanted):
    loaded = "torch.load(filelike, map_location=device)"
    return SHIM, loaded, f"_turned({loaded}, {wanted})"


@pytest.mark.parametrize(
    "edits, state, refused",
    [
        ([loads("_is_nonsense"), SAVES_LITTLE], mends.DOWN, ()),
        ([loads("_is_nonsense")], mends.PARTLY_DOWN, ()),
        ([loads("torch.is_tensor")], mends.FAILED, ("read",)),
    ],
    ids=[mends.MENDED, mends.HALF_MENDED, mends.TORN],
)
def test_a_thinc_that_mends_pytorchs_weights_itself(tmp_path, edits, state, refused):
    code = """
        import torch
        from support.known_answers import noise
        from thinc.api import PyTorchWrapper
        (module := torch.nn.Linear(8, 8, bias=False)).weight.data = torch.tensor(noise(8, 8))
        PyTorchWrapper(module).to_disk("from-x86")
    """
    on("STOCK_PYTHON", code, tmp_path)
    release, python = mends.Release([*edits, TURNING], state, refused), os.environ[OLD_TORCH]
    (site,) = Path(python).parents[1].glob("lib/python3*/site-packages")
    ended = mends.outcomes({"torch_weights": release}, tmp_path, site, python=python, cwd=tmp_path)
    mends.assert_right_or_refused(release, ended["torch_weights"])


def test_adopt_moves_a_transformer_onto_our_kernels(tmp_path):
    code = """
        import json, thinc_endian_safe
        from plugins.test_predicting import BITS, bits, tiny
        for family in ("albert", "hf-xlm-roberta"):
            thinc_endian_safe.uninstall()
            nlp = tiny.load(family)
            assert bits(nlp(tiny.TEXTS[0])) != BITS[family][0]
            assert bits(thinc_endian_safe.adopt(nlp)(tiny.TEXTS[0])) == BITS[family][0]
    """
    on("TORCH_PYTHON", code, tmp_path)
