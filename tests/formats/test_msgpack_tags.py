"""Our reader of tags, against what srsly's packer writes."""

import io

import pytest
from srsly import msgpack

from thinc_endian_safe.formats import msgpack_tags
from thinc_endian_safe.formats.msgpack_tags import BYTES, LIST, MAP, OTHER

SIZES = (*range(33), 255, 256, 65_535, 65_536)
NUMBERS = [*range(-33, 129), *(sign * 2**power for sign in (1, -1) for power in range(8, 64))]


def test_each_plain_value_is_stepped_over_whole():
    values = [None, False, True, 1.5, *NUMBERS]
    for size in SIZES:
        values += ["x" * size, b"\xc6" * size, msgpack.ExtType(7, b"\xc6" * size)]
    packed = [msgpack.packb(value, use_bin_type=True) for value in values]
    packed.append(msgpack.packb(1.5, use_single_float=True))
    assert {each[0] for each in packed} == set(range(256)) - {
        *range(0x80, 0xA0),  # Containers
        *range(0xDC, 0xE0),
        0xC1,  # Never used
    }
    data = b"".join(packed)
    tags = list(msgpack_tags.walk(data))
    assert [data[at : start + length] for _, at, start, length in tags] == packed
    assert [kind for kind, *_ in tags[:-1]] == [
        BYTES if type(v) is bytes else OTHER for v in values
    ]


@pytest.mark.parametrize("kind, header", [(LIST, "pack_array_header"), (MAP, "pack_map_header")])
def test_a_container_gives_its_count_and_its_items_come_next(kind, header):
    for size in SIZES:
        tag = getattr(msgpack.Packer(), header)(size)
        stream = io.BytesIO(tag + b"\x01")
        assert msgpack_tags.next_in(stream.read) == (kind, size) and stream.read() == b"\x01"
        assert [at for _, at, _, _ in msgpack_tags.walk(stream.getvalue())] == [0, len(tag)]
        assert msgpack_tags.first_kind(tag) == kind
    assert msgpack_tags.next_in(stream.read) == (None, 0)
