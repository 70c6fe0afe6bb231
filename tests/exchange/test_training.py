"""The same config, data and seed give the same model files on every host and kernel set."""

import hashlib
import json
import os
from functools import partial

import pytest

from support import hosts
from support.corpus import write_training_files
from support.helpers import DATA

# Some causes show for one seed in six, so TRAINING_SEEDS=8 is worth running after a change.
pytestmark = pytest.mark.parametrize("seed", range(int(os.environ.get("TRAINING_SEEDS", 1))))
COMPONENTS = ["tok2vec", "tagger", "morphologizer", "senter", "parser", "ner", "spancat"]
COMPONENTS += ["trainable_lemmatizer", "textcat", "textcat_multilabel"]
HOSTS = [hosts.s390x, hosts.x86, partial(hosts.x86, THINC_ENDIAN_SAFE_KERNEL="portable")]
# Stock cannot give these, since it clips in another order. They are what release 0.1.0 gives with
# seed 0, and a later release must train to the same.
FROZEN = json.loads((DATA / "trained.json").read_text())


def train_on_each(everywhere, folder, **options):
    """For each host, the digest of each file of the trained components."""
    config = write_training_files(folder, COMPONENTS, steps=10, **options)

    def train(host, output):
        host("-m", "spacy", "train", config, "--output", output)
        return {
            f"{name}/{path.name}": hashlib.sha256(path.read_bytes()).hexdigest()[:16]
            for name in COMPONENTS
            for path in sorted((output / "model-last" / name).iterdir())
        }

    first, *others = hosts.side_by_side(
        *(partial(train, host, folder / str(index)) for index, host in enumerate(everywhere))
    )
    assert {f"{name}/model" for name in COMPONENTS} | {"parser/moves", "ner/cfg"} <= set(first)
    return first, *others


@pytest.mark.slow_on_s390x
def test_spacy_train_writes_identical_files(tmp_path, seed):
    first, *others = train_on_each(HOSTS, tmp_path, seed=seed)
    assert others == [first] * len(others)
    assert seed != 0 or first == FROZEN["pipeline"]


def test_without_clipping_they_are_the_files_that_stock_x86_writes(tmp_path, seed):
    """test_differential.py compares s390x with stock directly."""
    ours, stock = train_on_each([hosts.x86, hosts.stock_x86], tmp_path, seed=seed, clip=0.0)
    assert ours == stock


def test_a_plain_thinc_model_trains_to_identical_weights(seed):
    everywhere = [*HOSTS, hosts.s390x_numpy1]
    runs = hosts.side_by_side(
        *(partial(h, "-m", "support.train_network", seed) for h in everywhere)
    )
    (digest,) = {run.stdout.strip() for run in runs}
    assert seed != 0 or digest == FROZEN["network"]
