"""A tiny pipeline of each family, against the answers that PyTorch gave when it saved them."""

import json
import pickle
import sys

import numpy
import pytest
import srsly
from spacy.tokens import DocBin

from support import tiny_transformers as tiny
from support.command import endian_safe
from support.helpers import SELECTED, foreign, run_code, same_bits
from thinc_endian_safe import _kernels
from thinc_endian_safe.check.cases import digest

# PyTorch's bits are no reference. These are ours on x86, which every host must repeat.
BITS = json.loads((tiny.FOLDER / "bits.json").read_text())
ONE_OF_EACH_PLUGIN = pytest.mark.parametrize("family", ["roberta", "hf-bert"])


def bits(doc):
    """Of the rows that are not padding, whose number depends on the batch."""
    arrays = tiny.states(doc)
    if pieces := getattr(doc._.trf_data, "wordpieces", None):
        real = pieces.attention_mask != 0
        arrays = [array[real] if array.ndim == 3 else array for array in arrays]
    return digest(*arrays)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_pytorchs_answers_with_the_same_bits_everywhere(family):
    nlp, fastest = tiny.load(family), _kernels.current_kernel()
    tiny.assert_pytorchs_answers(family, nlp)
    with nlp.select_pipes(enable="transformer"):
        assert [bits(nlp(text)) for text in tiny.TEXTS] == BITS[family]
        for kernel_set in _kernels.supported_kernels():
            _kernels.use_kernel(kernel_set)
            try:
                found = [bits(doc) for doc in nlp.pipe(tiny.TEXTS * 2)]
            finally:
                _kernels.use_kernel(fastest)
            assert found == BITS[family] * 2
    assert len(nlp("")) == 0
    if family in tiny.HUGGING_FACE:
        batch = nlp.get_pipe("transformer").predict([nlp.make_doc(tiny.TEXTS[0])])
        assert batch.model_output.attentions is None


def test_a_batch_of_many_passes_gives_the_bits_of_each_text_alone():
    nlp = tiny.load("bert-char")
    with nlp.select_pipes(enable="transformer"):
        assert [bits(doc) for doc in nlp.pipe(tiny.TEXTS * 9)] == BITS["bert-char"] * 9


@ONE_OF_EACH_PLUGIN
def test_trf_data_crosses_in_docbins_and_pickles(family):
    nlp = tiny.load(family)
    doc = nlp(tiny.TEXTS[0])
    saved = DocBin(store_user_data=True, docs=[doc]).to_bytes()
    pickled = pickle.dumps(doc, 5)
    for again in (next(DocBin().from_bytes(saved).get_docs(nlp.vocab)), pickle.loads(pickled)):
        for found, expected in zip(tiny.states(again), tiny.states(doc), strict=True):
            same_bits(found, expected)
    for array in tiny.states(doc):
        assert array.astype("<f4").tobytes() in pickle.dumps(doc._.trf_data, 5)

    data, before = doc._.trf_data, tiny.states(doc)[0]
    if family == "roberta":
        data.all_outputs[0].data = foreign(data.all_outputs[0].data)
    else:
        data.model_output["last_hidden_state"] = foreign(before)
    same_bits(tiny.states(pickle.loads(pickle.dumps(doc, 5)))[0], before)


@pytest.mark.without_pytorch
@ONE_OF_EACH_PLUGIN
def test_a_saved_pipeline_is_little_endian_and_loads_again(family, tmp_path):
    nlp = tiny.load(family)
    nlp.to_disk(tmp_path)
    assert endian_safe("inspect", tmp_path, "--json")["ok"]
    tiny.assert_pytorchs_answers(family, tiny.load(family).from_disk(tmp_path))
    assert not any(name.split(".")[0] == "torch" for name in sys.modules)


@pytest.mark.parametrize(
    "family, weight",
    [
        ("roberta", "curated_encoder.layers.1.ffn.output.bias"),
        ("hf-distilbert", "transformer.layer.1.ffn.lin2.bias"),
    ],
)
def test_verify_traces_a_changed_weight_to_its_encoder_layer(family, weight, tmp_path):
    nlp, texts, record = tiny.load(family), tmp_path / "texts.txt", tmp_path / "record"
    for name in ("parser", "ner"):
        nlp.remove_pipe(name)
    nlp.to_disk(tmp_path / "pipeline")
    texts.write_text(tiny.TEXTS[0] + "\n")
    endian_safe("record", tmp_path / "pipeline", texts, "-o", record)
    assert endian_safe("verify", tmp_path / "pipeline", record, "--exact", "--json")["ok"]

    (layer,) = (node for node in nlp.get_pipe("transformer").model.walk() if node.shims)
    old = numpy.asarray(layer.shims[0]._model.state_dict()[weight])
    path = tmp_path / "pipeline/transformer/model"
    message = srsly.read_msgpack(path)
    (shims,) = filter(None, message["shims"])
    shims[0] = tiny.with_weights(shims[0], {weight: old + numpy.eye(len(old), dtype="f")[0]})
    srsly.write_msgpack(path, message)
    report = endian_safe("verify", tmp_path / "pipeline", record, "--json", expect=1)
    first = report["first_divergence"]
    assert first["layer"] == "encoder layer" and first["path"].endswith("pytorch.layers.1")
    assert report["changed_parameters"] == [f"{first['path']}.{weight}"]


def test_check_passes_with_every_plugin_imported():
    report = endian_safe("check", "--json")
    assert report["ok"] and "waiting" not in {hook["state"] for hook in report["hooks"]}


@pytest.mark.without_pytorch
def test_without_its_hook_the_plugin_cannot_be_imported():
    code = "import spacy_curated_transformers.models"
    done = run_code(code, expect=1, THINC_ENDIAN_SAFE_SKIP="without_pytorch", **SELECTED)
    assert "No module named 'torch'" in done.stderr
