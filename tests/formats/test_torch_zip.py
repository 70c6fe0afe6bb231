import pickle
import random
import struct
import sys
import zipfile

import numpy
import pytest
import srsly
from thinc.api import Linear

from support import checkpoints
from support.command import endian_safe
from support.damage import mutations
from support.helpers import BIG_ENDIAN, DATA, same_bits
from support.known_answers import noise
from thinc_endian_safe import ByteOrderError
from thinc_endian_safe.check import cases
from thinc_endian_safe.formats import inert_pickle, torch_zip
from thinc_endian_safe.formats.torch_zip import Checkpoint

TENSORS = (DATA / "transformers/tensors.pt").read_bytes()
ENCODER = (cases.DATA / "transformer.pt").read_bytes()
GRID = numpy.arange(-6, 6, dtype="f").reshape(3, 4) * numpy.float32(1.5)
TYPES = "float64 float16 complex64 int64 int32 int16 int8 bool"
EXPECTED = {name: GRID.astype(name) for name in TYPES.split()} | {
    **dict.fromkeys(("bfloat16", "grid", "größe"), GRID),
    **{"turned": GRID.T, "part": GRID[1:, ::2], "one": GRID[2, 3], "none": GRID[:0]},
    "wide": GRID[[0, 0]],
}


def assert_holds(data, expected):
    arrays = Checkpoint(data).arrays()
    assert arrays.keys() == expected.keys()
    for name, array in arrays.items():
        same_bits(array, expected[name])


def with_pickle(data):
    return checkpoints.zipped({**checkpoints.entries(TENSORS), "data.pkl": data})


def test_what_pytorch_wrote_is_read_turned_and_written():
    big = Checkpoint(TENSORS).in_order("big")
    stored = checkpoints.entries(big).values()
    for name in TYPES.split():
        assert EXPECTED[name].astype(numpy.dtype(name).newbyteorder(">")).tobytes() in stored
    compressed = checkpoints.zipped(checkpoints.entries(TENSORS), zipfile.ZIP_DEFLATED)
    for data in (TENSORS, big, compressed, torch_zip.write(EXPECTED)):
        assert_holds(data, EXPECTED)
    assert checkpoints.entries(Checkpoint(big).in_order("little")) == checkpoints.entries(TENSORS)


@pytest.mark.parametrize("order", ["little", "big"])
def test_an_order_that_is_not_recorded_is_told_from_the_numbers(order):
    assert_holds(
        checkpoints.as_written_on(order, ENCODER, recorded=False), Checkpoint(ENCODER).arrays()
    )
    for name in ("float64", "int64", "int32", "grid"):
        contents = checkpoints.entries(
            Checkpoint(torch_zip.write({name: EXPECTED[name]})).in_order(order)
        )
        del contents["byteorder"]
        assert Checkpoint(checkpoints.zipped(contents)).order() == order


def test_an_order_that_cannot_be_told_is_refused_unless_it_does_not_matter():
    def unrecorded(word):
        data = torch_zip.write({"w": numpy.frombuffer(word, "<f4")})
        return Checkpoint(checkpoints.as_written_on("little", data, recorded=False))

    with pytest.raises(ByteOrderError, match="byte order.*PyTorch 2.1"):
        unrecorded(b"\x3f\x12\x34\x40").arrays()
    assert unrecorded(bytes(4)).arrays()["w"] == 0


@pytest.mark.parametrize("order", ["little", "big"])
def test_masks_and_tiny_numbers_do_not_mislead(order):
    def told(**arrays):
        data = checkpoints.as_written_on(order, torch_zip.write(arrays), recorded=False)
        return Checkpoint(data).order()

    tiny = noise(2000) * numpy.float32(1e-20)
    for constant in (-1e30, -1.5e30, -numpy.inf):
        assert told(mask=numpy.full(5000, constant, "f"), w=noise(200)) == order
    assert told(dead=tiny, w=noise(4000)) == order
    for alone in (tiny, numpy.full(5000, -1e30, "f")):
        with pytest.raises(ByteOrderError):
            told(w=alone)


def test_a_big_endian_checkpoint_says_so_to_a_newer_pytorch():
    old = checkpoints.as_written_on("big", ENCODER, recorded=False)
    handed_on = checkpoints.entries(Checkpoint(old).in_order("big"))
    assert handed_on == {**checkpoints.entries(old), "byteorder": b"big"}


def test_nothing_that_a_file_names_is_imported_or_called(tmp_path):
    class Remover:
        def __reduce__(self):
            return (type(tmp_path).rmdir, (tmp_path,))

    with pytest.raises(ValueError, match="'w' is a 'pathlib"):
        Checkpoint(with_pickle(pickle.dumps({"w": Remover()}))).arrays()
    with pytest.raises(ValueError, match="it is a 'this.s'"):
        Checkpoint(with_pickle(b"cthis\ns\n)R.")).arrays()
    assert tmp_path.exists() and "this" not in sys.modules


def tensor(shape, steps):
    """A checkpoint whose one tensor is this view of twelve floats."""
    contents = checkpoints.entries(torch_zip.write({"w": GRID}))

    def pickled(numbers):
        return b"(" + b"".join(b"\x8a" + struct.pack("<Bq", 8, n) for n in numbers) + b"t"

    old, new = pickled((3, 4)) + pickled((4, 1)), pickled(shape) + pickled(steps)
    assert old in contents["data.pkl"]
    return checkpoints.zipped({**contents, "data.pkl": contents["data.pkl"].replace(old, new)})


HOSTILE = {
    "a huge index in the memo": (lambda: with_pickle(b"Nr\xff\xff\xff\xff."), "not a plain dict"),
    "a deeply nested key": (lambda: with_pickle(b"}N" + b"\x85" * 60000 + b"Ns."), "not text"),
    "a key that doubles": (
        lambda: with_pickle(b"}N" + b"q\0h\0\x86" * 200 + b"Ns."),
        "not text",
    ),
    "a huge string": (lambda: with_pickle(b"X\xff\xff\xff\x7f."), "pickle is corrupt"),
    "a long pickle": (lambda: with_pickle(b"N" * 2**23 + b"."), "larger than the limit"),
    "endless lists": (lambda: with_pickle(b"]" * 2**21 + b"."), "limit of 2,000 instructions"),
    "endless names": (lambda: with_pickle(b"}(" + b"NN" * 101 + b"u."), "limit of 100 tensors"),
    "a view past the end": (lambda: tensor((3, 5), (4, 1)), "does not fit its storage"),
    "a view backwards": (lambda: tensor((3, 4), (-4, 1)), "impossible shape"),
    "a terabyte of repeats": (lambda: tensor((2**20, 2**20), (0, 0)), "would unpack to"),
    "a zip that claims gigabytes": (
        lambda: (
            TENSORS[: (at := TENSORS.index(b"PK\1\2") + 24)] + b"\0\0\0\x70" + TENSORS[at + 4 :]
        ),
        "would unpack to",
    ),
    "a cut file": (lambda: TENSORS[:-40], "truncated or corrupt"),
    "a changed weight": (
        lambda: TENSORS.replace(GRID.astype("<f4").tobytes(), bytes(48)),
        "corrupt: Bad CRC",
    ),
    "the format before 1.6": (lambda: pickle.dumps(0x1950A86A20F9469CFC6C, 2), "not a zip"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_or_damaged_checkpoint_gets_a_clear_error(name, monkeypatch):
    if name.startswith("endless"):  # The real limits take long to reach under emulation.
        monkeypatch.setattr(inert_pickle, "MAX_STEPS", 2000)
        monkeypatch.setattr(torch_zip, "MAX_TENSORS", 100)
    make, message = HOSTILE[name]
    with pytest.raises(ValueError, match=message):
        Checkpoint(make()).arrays()


@pytest.mark.filterwarnings("ignore:.*invalid escape")
def test_fuzzing_gives_the_same_arrays_or_a_value_error():
    rng, count = random.Random(0), 60 if BIG_ENDIAN else 1500
    refused = 0
    for data in mutations(TENSORS, rng, count):
        try:
            assert_holds(data, EXPECTED)
        except ValueError:
            refused += 1
    # With a right checksum, damage reaches the pickle's reader.
    for index in mutations(checkpoints.entries(TENSORS)["data.pkl"], rng, count):
        for use in (Checkpoint.arrays, lambda checkpoint: checkpoint.in_order("big")):
            try:
                use(Checkpoint(with_pickle(index)))
            except ValueError:
                refused += 1
    assert count < refused < 3 * count


def model_with(state, folder):
    message = srsly.msgpack_loads(Linear(1, 1).to_bytes())
    message["shims"] = [[srsly.msgpack_dumps({"config": {}, "state": state})]]
    folder.mkdir()
    (folder / "model").write_bytes(srsly.msgpack_dumps(message))
    return folder


@pytest.mark.parametrize("recorded", [False, True])
def test_inspect_and_convert_see_inside_a_shim(tmp_path, recorded):
    old = model_with(checkpoints.as_written_on("big", ENCODER, recorded=recorded), tmp_path / "old")
    (file,) = endian_safe("inspect", old, "--arrays", "--json", expect=1)["artifacts"]
    assert file["order"] == "big" and "1 big-endian checkpoint" in file["evidence"]
    assert len(file["arrays"]) == 5 + 2 * 12

    endian_safe("convert", old, tmp_path / "new")
    ((shim,),) = srsly.read_msgpack(tmp_path / "new/model")["shims"]
    assert checkpoints.entries(srsly.msgpack_loads(shim)["state"]) == checkpoints.entries(ENCODER)


@pytest.mark.parametrize(
    "state, is_damaged",
    [
        (b"a format of the user's own", False),
        (ENCODER[:-30], True),
        (ENCODER.replace(checkpoints.entries(ENCODER)["data/0"][:8], bytes(8)), True),
    ],
    ids=["custom", "cut", "changed"],
)
def test_a_shim_that_cannot_be_read_is_not_called_portable(tmp_path, state, is_damaged):
    old = model_with(state, tmp_path / "old")
    (file,) = endian_safe("inspect", old, "--json", expect=int(is_damaged))["artifacts"]
    assert (file["order"], file["damaged"]) == ("unknown", is_damaged)
    endian_safe("convert", old, tmp_path / "new", expect=1)
