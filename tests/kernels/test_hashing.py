import numpy
import pytest
from thinc.api import get_current_ops

from support.references import disguise, murmur2_64, murmur3_128


def random_keys():
    rng = numpy.random.RandomState(0)
    for dtype in ["uint64", "int64", "uint32", "int8"] * 6:
        limits = numpy.iinfo(dtype)
        keys = rng.randint(limits.min, limits.max, rng.randint(8), dtype=dtype)
        yield rng, disguise(rng, keys), [int(key) % 2**64 for key in keys]


def test_hash_is_murmur3_of_the_values():
    for rng, keys, values in random_keys():
        seed = int(rng.randint(2**32))
        result = get_current_ops().hash(keys, seed)
        assert (result.dtype, result.shape) == ("uint32", (len(keys), 4))
        assert result.tolist() == [murmur3_128(value, seed) for value in values]


def test_ngrams_are_murmur2_of_the_values():
    for _, keys, values in random_keys():
        for n in (1, 2, 3, 9):
            windows = [values[i : i + n] for i in range(len(values) - n + 1)]
            assert get_current_ops().ngrams(n, keys).tolist() == list(map(murmur2_64, windows))
        assert get_current_ops().ngrams(0, keys).shape == (0,)


@pytest.mark.parametrize("keys", [numpy.ones((2, 2), "uint64"), numpy.ones(2, "f"), ["a"]])
def test_keys_must_be_a_row_of_integers(keys):
    with pytest.raises(ValueError, match="ids must"):
        get_current_ops().hash(keys, 0)
    with pytest.raises(ValueError, match="keys must"):
        get_current_ops().ngrams(2, keys)


@pytest.mark.parametrize("seed", [-1, 2**32])
def test_the_seed_must_fit(seed):
    with pytest.raises(ValueError, match="seed"):
        get_current_ops().hash([1], seed)
