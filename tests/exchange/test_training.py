"""The same config, data and seed give the same model files on every host and kernel set."""

import os
from functools import partial

import pytest

from support import hosts
from support.corpus import write_training_files

# Some causes show for one seed in six, so TRAINING_SEEDS=8 is worth running after a change.
pytestmark = pytest.mark.parametrize("seed", range(int(os.environ.get("TRAINING_SEEDS", 1))))
COMPONENTS = ["tok2vec", "tagger", "morphologizer", "senter", "parser", "ner", "spancat"]
COMPONENTS += ["trainable_lemmatizer", "textcat", "textcat_multilabel"]
HOSTS = [hosts.s390x, hosts.x86, partial(hosts.x86, THINC_ENDIAN_SAFE_KERNEL="portable")]


def test_spacy_train_writes_identical_files(tmp_path, seed):
    config = write_training_files(tmp_path, COMPONENTS, steps=10, seed=seed)

    def train(host, output):
        host("-m", "spacy", "train", config, "--output", output)
        files = [p for name in COMPONENTS for p in (output / "model-last" / name).iterdir()]
        return {f"{path.parent.name}/{path.name}": path.read_bytes() for path in files}

    first, *others = hosts.side_by_side(
        *(partial(train, host, tmp_path / str(index)) for index, host in enumerate(HOSTS))
    )
    assert {f"{name}/model" for name in COMPONENTS} | {"parser/moves", "ner/cfg"} <= set(first)
    for other in others:
        assert [name for name in first | other if first[name] != other[name]] == []


def test_a_plain_thinc_model_trains_to_identical_weights(seed):
    everywhere = [*HOSTS, hosts.s390x_numpy1]
    runs = hosts.side_by_side(
        *(partial(h, "-m", "support.train_network", seed) for h in everywhere)
    )
    assert len({run.stdout for run in runs}) == 1
