import numpy
import pytest

from support.helpers import same_bits
from support.known_answers import noise
from support.references import WRITABLE_LAYOUTS, disguise, read_only

INDEX_TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]


def random_tables():
    rng = numpy.random.RandomState(0)
    for seed in range(48):
        table = noise(rng.randint(1, 9), rng.choice([0, 1, 5, 32, 37, 96]), seed=seed)
        yield rng, table.astype("d") / 3 if seed % 3 == 0 else table, INDEX_TYPES[seed % 8]


def test_gather_add_matches_a_loop(ops):
    for rng, table, index_type in random_tables():
        indices = rng.randint(len(table), size=rng.randint(0, 6, 2)).astype(index_type)
        expected = numpy.zeros((len(indices), table.shape[1]), table.dtype)
        for total, row in zip(expected, indices):
            for index in row:
                total += table[index]
        same_bits(ops.gather_add(disguise(rng, table), disguise(rng, indices)), expected)


def test_scatter_add_matches_a_loop(ops):
    for rng, table, index_type in random_tables():
        # Whether a negative int32 is skipped depends on the layout: see the test after this one.
        lowest = 0 if index_type.startswith("u") or index_type == "int32" else -len(table)
        indices = rng.randint(lowest, len(table), rng.randint(12)).astype(index_type)
        values = noise(len(indices), table.shape[1], seed=99).astype(table.dtype)
        target = disguise(rng, table.copy(), WRITABLE_LAYOUTS)
        for index, row in zip(indices, values):
            table[index] += row
        ops.scatter_add(target, disguise(rng, indices), disguise(rng, values))
        same_bits(target.astype(table.dtype), table)


@pytest.mark.parametrize("index_type, last_row", [("int32", 0), ("int64", 1)])
def test_scatter_add_skips_a_negative_index_where_thinc_does(ops, index_type, last_row):
    table = numpy.zeros((3, 2), "f")
    ops.scatter_add(table, numpy.array([0, -1], index_type), numpy.ones((2, 2), "f"))
    assert table[:, 0].tolist() == [1, 0, last_row]


@pytest.mark.parametrize(
    "table, indices, values",
    [
        ((4,), (3,), (3,)),
        ((4, 2, 3), (5,), (5, 2, 3)),
        ((4, 3), (2, 2), (2, 2, 3)),
        ((4, 3), (2,), ()),
    ],
)
def test_scatter_add_takes_any_rank(ops, table, indices, values):
    table, values = noise(*table), noise(*values, seed=1)
    indices = numpy.random.RandomState(0).randint(4, size=indices)
    expected = table.copy()
    numpy.add.at(expected, indices, values)
    ops.scatter_add(table, indices, values)
    same_bits(table, expected)


def test_scatter_add_reads_values_as_they_were(ops):
    table = noise(3, 40)
    expected = table + table[[2, 0, 1]]
    ops.scatter_add(table, [1, 2, 0], table)
    same_bits(table, expected)


@pytest.mark.parametrize("index", [3, -1, 2**40, numpy.uint64(2**64 - 1)])
def test_gather_add_refuses_an_index_outside_the_table(ops, index):
    with pytest.raises(IndexError, match=f"index {index} is outside a table of 3 rows"):
        ops.gather_add(noise(3, 2), numpy.array([[index]]))


@pytest.mark.parametrize(
    "table, indices", [(noise(3), [[0]]), (noise(3, 2), [0]), (noise(3, 2), [[0.5]])]
)
def test_gather_add_refuses_wrong_shapes_and_types(ops, table, indices):
    with pytest.raises(ValueError, match="must"):
        ops.gather_add(table, indices)


@pytest.mark.parametrize("dtype", ["f", "d"])
@pytest.mark.parametrize(
    "prepare, indices, shape, error",
    [
        (numpy.array, [0, 3], (2, 2), IndexError),
        (numpy.array, numpy.array([0, -4]), (2, 2), IndexError),
        (numpy.array, numpy.array([0, 2**64 - 1], "uint64"), (2, 2), IndexError),
        (numpy.array, [0, 1], (3, 2), ValueError),
        (numpy.array, [0, 1], (2, 3), ValueError),
        (numpy.array, [0.0, 1.0], (2, 2), ValueError),
        (read_only, [0, 1], (2, 2), ValueError),
    ],
)
def test_scatter_add_refuses_before_it_writes(ops, dtype, prepare, indices, shape, error):
    table = prepare(noise(3, 2).astype(dtype))
    with pytest.raises(error):
        ops.scatter_add(table, indices, noise(*shape))
    same_bits(table, noise(3, 2).astype(dtype))
