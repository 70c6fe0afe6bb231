import copy
import pickle

import pytest
import srsly
from preshed import bloom
from spacy.lookups import Table
from spacy.strings import hash_string

from support.handmade import FOREIGN, Pickles, bloom_filter, table_bytes
from thinc_endian_safe import ByteOrderError


def foreign_filter():
    return Pickles(bloom.unpickle_bloom, (bloom_filter(FOREIGN),))


def test_a_foreign_pickle_gets_a_real_filter():
    state = {"name": "t", "default_size": 1e6, "bloom": foreign_filter()}
    items = iter([(hash_string("loan"), "debt")])
    table = pickle.loads(pickle.dumps(Pickles(Table, (), state, None, items)))
    table["claim"] = "request"
    assert ("loan" in table, "claim" in table, "bank" in table) == (True, True, False)
    assert isinstance(table.bloom, bloom.BloomFilter)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copies_find_their_keys(duplicate):
    twin = duplicate(Table("t", {"loan": 1}))
    assert ("loan" in twin, "bank" in twin, twin.name) == (True, False, "t")


def test_a_foreign_filter_without_its_keys_refuses_to_answer():
    lone = pickle.loads(pickle.dumps(foreign_filter()))
    with pytest.raises(ByteOrderError, match="other byte order.*Build it again"):
        lone.__contains__(1)


def test_a_bare_filter_loads_in_its_own_order_and_is_refused_in_the_other():
    kept = bloom.BloomFilter(64, 2)
    kept.add(25)
    assert 25 in bloom.BloomFilter().from_bytes(kept.to_bytes())
    with pytest.raises(ByteOrderError, match="other byte order.*Build it again"):
        kept.from_bytes(bloom_filter(FOREIGN))
    assert (25 in kept, 26 in kept) == (True, False)


def test_a_filter_with_very_many_hash_functions_still_pickles():
    assert 1 not in pickle.loads(pickle.dumps(bloom.BloomFilter(64, 2000)))


@pytest.mark.parametrize(
    "data",
    [
        table_bytes(FOREIGN)[:-3],
        srsly.msgpack_dumps([]),
        srsly.msgpack_dumps({"name": "x", "dict": {}, "bloom": bloom_filter(FOREIGN)[:-8]}),
        srsly.msgpack_dumps({"name": "x", "dict": {-1: 1}, "bloom": bloom_filter(FOREIGN)}),
    ],
)
def test_a_damaged_table_is_refused_and_the_target_is_kept(data):
    table = Table("kept", {"bank": 1})
    with pytest.raises(ValueError, match="table"):
        table.from_bytes(data)
    assert (table.name, len(table), "bank" in table) == ("kept", 1, True)
