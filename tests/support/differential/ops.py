"""Calls of each Ops method, usual and unusual. A result includes the arguments afterwards."""

import copy
import inspect
from functools import partial

import numpy
from thinc.api import NumpyOps, Ops, get_current_ops

from ..known_answers import noise

# cblas returns C pointers, which the parser's cases use. Stock's LSTM gradient is wrong.
NOT_COMPARED = {"cblas", "backprop_lstm"}
METHODS = [
    name for name, member in inspect.getmembers(NumpyOps, inspect.isroutine) if name[0] != "_"
]
LENGTHS = numpy.array([3, 1, 5], "i")
KEYS = numpy.random.RandomState(0).randint(0, 2**64, 9, dtype="uint64")


def call(*args, **kwargs):
    return args, kwargs


def ints(values, dtype="i"):
    return numpy.array(values, dtype)


def _elementwise(X, dY):
    """For methods with no entry of their own: arrays by parameter name, and each option in turn."""
    arrays = {
        "X": X,
        "x": X,
        "dY": dY,
        "Y": abs(X) / 7,
        "y_true": abs(dY) / 2,
        "y_pred": abs(X) / 7,
    }
    options = {"inplace": True, "threshold": 1.5, "n": 2.0, "slope": 0.3, "min_val": -0.5}
    for name in METHODS:
        parameters = list(inspect.signature(getattr(Ops, name)).parameters.values())[1:]
        required = [each.name for each in parameters if each.default is each.empty]
        if required and set(required) <= set(arrays):
            given = {key: arrays[key] for key in required}
            calls = [call(*given.values()), call(**given)]
            names = [each.name for each in parameters if each.name in options]
            calls += [call(*given.values(), **{key: options[key]}) for key in names]
            for odd in (dY[:1], dY.astype("d"), 0.5) if "dY" in given else ():
                calls.append(call(**given | {"dY": odd}))
            yield name, calls


def _calls(dtype):
    def floats(*shape, seed=0, scale=1):
        return noise(*shape, seed=seed, scale=scale).astype(dtype)

    X, dY, cube = floats(9, 37, scale=6), floats(9, 37, seed=1), floats(5, 11, 19, scale=4)
    pooled, which = floats(3, 37), numpy.zeros((3, 37), "i")
    sequences = [floats(3, 4), floats(1, 4, seed=1), floats(5, 4, seed=2)]
    axes = [-1, 0, 1, numpy.int64(1), None, (0, 1), (1, 2), (0, 2), (-1,), (2, 0, 1), ()]
    table, rows = floats(5, 3), floats(4, 3, seed=1)
    lstm = floats(4 * 3 * (5 + 3 + 2)), floats(1, 1, 3), floats(1, 1, 3, seed=1), floats(6, 5)
    start = floats(1, 1, 260)  # More than one of gemm's blocks.
    wide_lstm = floats(4 * 260 * (5 + 260 + 2), scale=0.1), start, start, floats(4, 5)
    found = dict(_elementwise(X, dY))
    found["softmax"] += [call(cube, axis=axis) for axis in axes]
    found["softmax"] += [call(X, temperature=t) for t in (2, 0.3, numpy.float32(3))]
    found["softmax"] += [call(X[0]), call(X[:0]), call(X[:, :1]), call(X[:, ::2]), call(X, axis=2)]
    found["backprop_softmax"] += [call(cube, cube[::-1].copy(), axis=axis) for axis in axes]
    found["backprop_softmax"].append(call(X, dY, temperature=0.7))
    found["sigmoid"] += [call(X * 10), call(X.T), call(cube)]
    if numpy.__version__ >= "2":  # Before it, NumPy itself turned this one into float64.
        found["sigmoid"].append(call(X[0, 0, ...]))
    found["maxout"] = [call(floats(4, 5, pieces)) for pieces in (1, 2, 3, 7)] + [call(cube[:0])]
    for name in METHODS:
        if name.startswith(("alloc", "asarray", "reshape")):
            rank = next((int(c) for c in name if c.isdigit()), None)
            shape = (2, 3, 1, 2)[: rank or 2]
            dims = shape if rank else (shape,)
            found[name] = {
                "al": [call(*dims), call(*dims, dtype="int8")],
                "as": [call(floats(*shape)), call(floats(*shape).tolist(), dtype="float16")],
                "re": [call(floats(*shape).ravel(), *dims)],
            }[name[:2]]
    pooling = ("sum", "mean", "max", "first", "last")
    all_lengths = (LENGTHS, ints([9]), ints([3, 0, 6]), ints([2, 2]), ints([]))
    for kind in pooling:
        found[f"reduce_{kind}"] = [call(X, lengths) for lengths in all_lengths]
    return found | {
        "gemm": [
            call(X, dY, trans2=True),
            call(X, dY, trans1=True),
            call(X.T, dY),
            call(floats(3, 300), floats(300, 17), out=floats(3, 17)),
            call(X, floats(5, 9), trans1=1, trans2=1),
            call(X[:0], dY, trans2=True),
        ],
        "affine": [call(X, dY, floats(9))],
        "hash": [call(KEYS, 0), call(KEYS[:0], 3), call(KEYS, numpy.uint32(2**32 - 1))],
        "ngrams": [call(n, KEYS) for n in (-1, 0, 1, 2, 9, 10, 20)],
        "gather_add": [call(table, ints([[0, 4, 4], [1, 2, 3]], kind)) for kind in "iI"],
        "scatter_add": [
            *(call(table, ints([0, 4, -1, 0], kind), rows) for kind in "ibq"),
            *(call(table, ints([0, 1, 1, 2]), each) for each in (rows[:1], rows[0], rows[:, :1])),
            call(table, ints([0, -1]), rows[::2]),
            call(table, ints([0, -1]), rows[:1]),
            call(table, ints([[0, 1], [1, 1]], "I"), rows.reshape(2, 2, 3)),
            call(table, ints([1, 0, 1, 1, 1], "?"), rows),
            call(table, ints([0, 1, 1, 2]), rows.astype("d") / 3),
            call(ints([1, 2, 3]), ints([0, 0, -1]), floats(3, scale=5)),
            call(table[0], ints(1), rows[0, 0, ...]),
            call(table, ints([]), rows[:0]),
        ],
        "seq2col": [call(X, 1), call(X, 0), call(X, 2, lengths=LENGTHS), call(X[:0], 1)],
        "backprop_seq2col": [call(floats(9, 15), 1), call(floats(9, 15), 2, lengths=LENGTHS)],
        "backprop_maxout": [call(pooled, which + 1, 3)],
        "backprop_reduce_sum": [call(pooled, LENGTHS)],
        "backprop_reduce_mean": [call(pooled, LENGTHS)],
        "backprop_reduce_max": [call(pooled, which, LENGTHS)],
        "backprop_reduce_first": [call(pooled, ints([0, 3, 4, 9]))],
        "backprop_reduce_last": [call(pooled, ints([2, 3, 8]))],
        "softmax_sequences": [call(X * 5, LENGTHS), call(X[:, :1], LENGTHS, inplace=True)],
        "backprop_softmax_sequences": [call(dY, X, LENGTHS)],
        "adam": [call(X[0], X[1], X[2], X[3] ** 2, 0.9, 0.99, 1e-8, 0.1, mod_rate=2.0)],
        "update_averages": [
            *(call(X, each, 3) for each in (dY, dY[0], dY.astype("d") / 3, 0.25)),
            *(call(X, dY, step, 0.5) for step in (1, 100, numpy.int64(2))),
        ],
        "clip_gradient": [call(X, 1.0), call(X, 1e6), call(X[:, ::2], 2), call(X[:0], 1.0)],
        "lstm_forward_inference": [call(*lstm, ints([3, 2, 1])), call(*wide_lstm, ints([2, 2]))],
        "lstm_forward_training": [call(*lstm, ints([3, 2, 1]))],
        "position_encode": [call(5, 8), call(3, 4, 100)],
        "as_contig": [call(X.T), call(X, "float16")],
        "to_numpy": [call(X), call(X, byte_order=">")],
        "tile": [call(rows, 2)],
        "flatten": [call(sequences), call(sequences, pad=1), call([])],
        "unflatten": [call(X, LENGTHS)],
        "pad": [call(sequences, 4)],
        "unpad": [call(cube, [1, 2, 3, 4, 5])],
        "list2padded": [call(sequences)],
        "padded2list": [call(NumpyOps().list2padded(sequences))],
        "insert_into": [call((3, 5, 4), sequences)],
        "get_dropout_mask": [call((4, 5), drop) for drop in (None, 0.3, 1.0)],
        "minibatch": [call(2, X, shuffle=True)],
        "multibatch": [call(4, X, dY)],
    }


def _run(name, args, kwargs):
    # Each argument gets memory of its own, in the layout that it has.
    args, kwargs = [_twin(each) for each in args], {k: _twin(v) for k, v in kwargs.items()}
    result = getattr(get_current_ops(), name)(*args, **kwargs)
    given = [each for each in (*args, *kwargs.values()) if isinstance(each, numpy.ndarray)]
    if name == "scatter_add":  # We return the table as well, where stock returns nothing.
        return given
    if name == "lstm_forward_training":
        result = result[0]
    if name.endswith("batch"):
        result = list(result)
    return result, given, [result is each for each in given] if kwargs.get("inplace") else None


def _twin(value):
    if not isinstance(value, numpy.ndarray) or value.flags.forc:
        return copy.deepcopy(value)
    return numpy.repeat(value, 2, axis=-1)[..., ::2]


def cases():
    for dtype in ("float32", "float64"):
        calls = _calls(dtype)
        missing = set(METHODS) - set(calls) - NOT_COMPARED
        assert not missing, f"these methods of NumpyOps have no case: {missing}"
        for name in sorted(set(calls) - NOT_COMPARED):
            # Stock's LSTM reads that memory as float32, and older BLIS ignores the transposes.
            if name.startswith(("lstm", "gemm", "affine")) and dtype == "float64":
                continue
            for index, (args, kwargs) in enumerate(calls[name]):
                yield f"{name} {dtype} {index}", partial(_run, name, args, kwargs)
