import numpy
import pytest

from thinc_endian_safe.formats import plausibility


def weights(count, order):
    """Distinct ordinary numbers whose last byte, read as an exponent, makes them tiny."""
    words = 0x3F000001 + (numpy.arange(1, count + 1) << 8)
    return words.astype("<u4" if order == "little" else ">u4").tobytes()


@pytest.mark.parametrize("most, few", [("little", "big"), ("big", "little")])
@pytest.mark.parametrize("count, is_decided", [(11, False), (40, False), (41, True)])
def test_an_order_needs_more_than_four_votes_to_one(most, few, count, is_decided):
    found = plausibility.order_of([(weights(count, most) + weights(10, few), "f4")])
    assert found == (most if is_decided else "unknown")
