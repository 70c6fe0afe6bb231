"""Calls are rerouted in byte code, and all else in the function works as before."""

import traceback
import types

import pytest

from thinc_endian_safe.patching import rewriting


class Tally:
    """Its `sum` is `factor` times too large, so an unedited function can give expected values."""

    def __init__(self, factor):
        self.factor = factor

    def sum(self, number=1, *, plus=0):
        if number < 0:
            raise ValueError(number)
        return self.factor * (number + plus)


def tripled(method, *arguments, **options):
    return 3 * method(*arguments, **options)


def module_of(source):
    module = types.ModuleType("upstream")
    exec(compile(source, "upstream.py", "exec"), vars(module))
    return module


def rerouted(source):
    module = module_of(source)
    rewriting.reroute("sum", tripled)(module, None).apply()
    return module


PLACES = """
def run(x):
    @(lambda _, total=x.sum(): total)
    def in_a_decorator():
        pass

    def nested(default=x.sum()):
        return [default, x.sum(*[2], **{"plus": 1})]

    held = x.sum
    return [in_a_decorator, *nested(), held(4), *(x
        .sum() for _ in "1"), (x or None).sum(x.sum() and 2), [x.sum(n) for n in range(3)]]
"""
JUMPS = """
def run(x):
    seen = []
    for n in range(9):
        if n % 3 == 0:
            continue
        while x.sum(n) > 15:
            n -= 1
        seen.append(x.sum(n) if n & 1 else -x.sum(plus=n))
        if len(seen) > 4:
            break
    else:
        seen.append(None)
    return seen
"""
HANDLERS = """
import contextlib

def steps(x):
    for n in (1, -1, 2):
        try:
            with contextlib.suppress(KeyError):
                yield x.sum(n)
                raise KeyError(x.sum())
        except ValueError:
            yield -x.sum(5)
        finally:
            yield x.sum(7)

def run(x):
    return list(steps(x))
"""
HOLDERS = """
import functools

def wrapping(function):
    return lambda x: function(x)

class Layer:
    def method(self, x):
        return x.sum()

    @classmethod
    def made(cls, x):
        return x.sum(2)

    @staticmethod
    @functools.cache
    def kept(x):
        return x.sum(3)

@wrapping
def hidden(x):
    return x.sum(4)

def run(x):
    return Layer().method(x), Layer.made(x), Layer.kept(x), hidden(x)
"""
# Its jumps, names and constants all need more than one byte.
LONG = "def run(x):\n    total = 0\n    for n in range(3):\n        if n != 1:\n"
LONG += "".join(f"            x.a{n} = total = total + x.sum({n}.5)\n" for n in range(300))
LONG += "    return total"


@pytest.mark.parametrize(
    "source",
    [PLACES, JUMPS, HANDLERS, HOLDERS, LONG],
    ids=["places", "jumps", "handlers", "holders", "long"],
)
def test_it_is_as_if_the_method_had_been_replaced(source):
    plain, edited = module_of(source), rerouted(source)
    expected = plain.run(Tally(3))
    assert expected != plain.run(Tally(1))
    # Python specialises code that has run a few times.
    assert [edited.run(Tally(1)) for _ in range(20)] == [expected] * 20


def test_an_attribute_that_is_no_such_method_is_left_alone():
    assert rerouted("def run(x): return x.sum").run(types.SimpleNamespace(sum=5)) == 5


@pytest.mark.parametrize("gap", [0, 200])
def test_a_traceback_keeps_its_lines(gap):
    source = "def run(x):\n    x.sum()\n" + "\n" * gap + "    x.sum(-1)\n    x.sum()"
    with pytest.raises(ValueError) as raised:
        rerouted(source).run(Tally(1))
    frames = traceback.extract_tb(raised.tb)
    assert [frame.lineno for frame in frames if frame.filename == "upstream.py"] == [3 + gap]
