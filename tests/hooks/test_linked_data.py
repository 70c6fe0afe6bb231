"""Arrays inside user data that is shared, linked or deep."""

import pickle
import random

import numpy
import pytest
from spacy.tokens import Doc

from support.helpers import foreign, same_bits
from support.known_answers import noise
from thinc_endian_safe.byteorder import map_arrays, to_native


class Holder:
    def __init__(self, held):
        self.held = held


@pytest.mark.parametrize("array", [noise(3), foreign(noise(3))], ids=["native", "foreign"])
def test_a_pickled_doc_keeps_what_its_user_data_shares(vocab, array):
    nodes = [{"links": []} for _ in range(60)]
    for index, node in enumerate(nodes):
        node["links"] += [nodes[other] for other in (index - 1, (index + 1) % 60, index // 2)]
    nodes[7].update(scores=array, pair=(array, nodes[7]))
    doc = Doc(vocab, words=["a"])
    doc.user_data.update(graph=nodes, holder=Holder(nodes[7]))

    loaded = pickle.loads(pickle.dumps(doc, 5)).user_data
    node = loaded["graph"][7]
    assert loaded["graph"][8]["links"][0] is node is loaded["holder"].held is node["pair"][1]
    assert node["scores"] is node["pair"][0]
    same_bits(node["scores"], noise(3))
    assert nodes[7]["scores"] is array


def random_graph(rng):
    objects = [noise(1), foreign(noise(2)), foreign(noise(3)), "text"]
    for _ in range(rng.randint(1, 25)):
        items = rng.choices(objects, k=rng.randint(0, 3))
        objects.append(rng.choice([list, tuple, lambda items: dict(enumerate(items))])(items))
    for each in objects:
        if isinstance(each, list):
            each += rng.choices(objects, k=rng.randint(0, 2))
    return rng.choice(objects)


def shape_of(root):
    """Each object in the order of a walk, with the numbers of those that it holds."""
    numbers, objects, shape = {id(root): 0}, [root], []
    for each in objects:
        items = each.values() if isinstance(each, dict) else each
        items = list(items) if isinstance(each, (dict, list, tuple)) else []
        for item in items:
            if numbers.setdefault(id(item), len(objects)) == len(objects):
                objects.append(item)
        shape.append((type(each), [numbers[id(item)] for item in items]))
    return shape, objects


@pytest.mark.parametrize("in_place", [False, True])
def test_any_graph_keeps_its_shape_and_each_array_is_converted_once(in_place):
    for seed in range(200):
        graph, seen = random_graph(random.Random(seed)), []
        shape, objects = shape_of(graph)

        def convert(array, seen=seen):
            seen.append(array)
            return to_native(array)

        new_shape, new_objects = shape_of(map_arrays(graph, convert, in_place=in_place))
        arrays = [each for each in new_objects if isinstance(each, numpy.ndarray)]
        assert new_shape == shape and len(seen) == len(arrays)
        assert all(array.dtype.isnative for array in arrays)
        if not in_place:
            assert list(map(id, shape_of(graph)[1])) == list(map(id, objects))


@pytest.mark.parametrize("kind", [list, tuple])
def test_depth_is_no_limit(kind):
    value = foreign(noise(1))
    for _ in range(3000):
        value = kind([value, value])
    value = map_arrays(value, to_native)
    for _ in range(3000):
        assert value[0] is value[1]
        value = value[0]
    same_bits(value, noise(1))
