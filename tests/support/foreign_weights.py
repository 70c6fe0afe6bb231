"""What the tests of other libraries' weight files share."""

import numpy
import pytest

from support.helpers import DATA, same_bits
from thinc_endian_safe import read_weights

FOREIGN = DATA / "foreign"
W, B = numpy.array([[1.5, -2, 0.25], [4, 0.5, -8]], "f"), numpy.array([0.125, -1], "f")


def assert_holds(path, expected):
    found = read_weights(path)
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        missing = array != array  # A NaN's sign and payload mean nothing.
        assert (found[name] != found[name]).tolist() == missing.tolist(), name
        same_bits(found[name][~missing], array[~missing])
        assert found[name].flags.writeable and found[name].flags.c_contiguous


def refusal(path):
    with pytest.raises(ValueError) as error:
        read_weights(path)
    return str(error.value).replace(str(path.parent), "")
