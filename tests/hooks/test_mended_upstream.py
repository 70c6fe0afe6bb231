"""A hook never mends a second time what upstream has mended, and refuses what neither can."""

import functools

import pytest

from support import mends
from support.helpers import BIG_ENDIAN
from thinc_endian_safe.hooks.registry import HOOKS


@pytest.fixture(scope="module")
def outcomes_of(tmp_path_factory):
    return functools.cache(
        lambda kind: mends.outcomes(mends.OF_SPACY[kind], tmp_path_factory.mktemp("release"))
    )


@pytest.mark.skipif(not BIG_ENDIAN, reason="there is nothing to mend on a little-endian host")
@pytest.mark.parametrize(
    "kind, hook", [(kind, hook) for kind, hooks in mends.OF_SPACY.items() for hook in hooks]
)
def test_each_operation_is_right_or_refused(outcomes_of, kind, hook):
    mends.assert_right_or_refused(mends.OF_SPACY[kind][hook], outcomes_of(kind)[hook])


def test_every_byte_order_hook_meets_a_mended_upstream():
    in_compiled_code, mends_nothing = {"docs"}, {"ngrams_warning"}
    in_tests_of_plugins = {"pkuseg", "pymorphy", "japanese", "torch_weights"}
    due = {hook.name for hook in HOOKS if hook.group == "byte order"}
    due -= in_compiled_code | mends_nothing | in_tests_of_plugins
    assert set(mends.OF_SPACY[mends.MENDED]) == set(mends.OF_SPACY[mends.HALF_MENDED]) == due
