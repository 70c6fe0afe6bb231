import random
import tracemalloc

import numpy
import pytest
import srsly

from support.damage import mutations
from thinc_endian_safe.formats import in_place, torch_zip

LARGE = b"PK" + bytes(range(256)) * 4096
# Each kind of tag, and bytes that look like the tag of a large field.
OTHERS = [None, True, 1.5, "", "\xc6" * 15, "x" * 32, "x" * 300, "x" * 70_000, {"a": []}]
OTHERS += [sign * (0xC6 << shift) for sign in (1, -1) for shift in (0, 8, 24, 48)] + [-100, -3]
OTHERS += [b"\xc6" * size for size in (0, 300, 70_000)] + [[0xC6] * 20]
OTHERS += [dict.fromkeys(map(str, range(20)))]


def is_zip(field):
    return field[:2] == b"PK"


def test_wanted_fields_are_views_and_all_else_is_as_srsly_reads_it():
    values = [[*random.Random(seed).sample(OTHERS, len(OTHERS)), LARGE] for seed in range(2)]
    data = srsly.msgpack_dumps({"lists": values, "other": LARGE[1:], "array": numpy.arange(3)})
    found = in_place.unpack(data, "it", is_zip)
    assert found["lists"] == values and found["array"].tolist() == [0, 1, 2]
    assert [each[-1].obj is data for each in found["lists"]] == [True, True]
    assert type(found["other"]) is bytes


def test_damage_gives_a_value_error_or_a_value():
    head = srsly.msgpack_dumps([*OTHERS[:6], LARGE])[: -len(LARGE)]
    refused = 0
    for damaged in mutations(head, random.Random(0), 15):
        try:
            in_place.unpack(damaged + LARGE, "the model", is_zip)
        except ValueError as error:
            refused += "the model is truncated or corrupt" in str(error)
    assert refused > 3
    with pytest.raises(ValueError, match="truncated"):
        in_place.unpack(head + LARGE[:-1], "the model", is_zip)


def test_a_checkpoint_in_a_message_is_copied_once():
    weights = {str(index): numpy.full(2**16, index, "f") for index in range(32)}
    data = srsly.msgpack_dumps({"state": torch_zip.write(weights)})
    tracemalloc.start()
    arrays = torch_zip.Checkpoint(in_place.unpack(data, "it", is_zip)["state"]).arrays()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert arrays["31"].tolist() == weights["31"].tolist() and peak < 1.3 * len(data)
