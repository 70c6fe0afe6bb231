"""A small known answer for each package that a recipe adds. The trial runs this file on s390x.

Its arguments name the functions to call. Each value follows from arithmetic or from a standard,
but for pysimstring's, which are those of its wheel for x86.
"""

import math
import sys
import tempfile
from typing import Any


def _expect(what: str, found: Any, expected: Any) -> None:
    if found != expected:
        raise AssertionError(f"{what} gives {found!r}, and not {expected!r}")


def _rounded(numbers: Any) -> Any:
    import numpy

    return numpy.round(numbers, 6).tolist()


def scipy() -> None:
    import numpy
    from scipy import fft, linalg, optimize, sparse, special

    matrix = numpy.array([[2.0, 1.0], [1.0, 3.0]])
    _expect("solve", _rounded(linalg.solve(matrix, [4, 7])), [1, 2])
    _expect("a complex dot", linalg.blas.zdotu([1 + 2j], [3 + 4j]), -5 + 10j)
    _expect("a sparse product", (sparse.csr_array(matrix) @ [256, 1]).tolist(), [513, 259])
    _expect("fft", _rounded(fft.fft([1, 2, 3, 4])), [10, -2 + 2j, -2, -2 - 2j])
    _expect("brentq", _rounded(optimize.brentq(math.cos, 0, 2)), round(math.pi / 2, 6))
    _expect("gamma", _rounded(special.gamma(0.5) ** 2), round(math.pi, 6))


def scikit_learn() -> None:
    from sklearn import linear_model, tree, utils

    line = linear_model.LinearRegression().fit([[0], [1], [2]], [1, 3, 5])
    _expect("a linear fit", _rounded(line.predict([[10]])), [21])
    corners, odd = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    learnt = tree.DecisionTreeClassifier().fit(corners, odd)
    _expect("a tree", learnt.predict(corners).tolist(), odd)
    # If this were wrong, hashed features would land in other columns.
    text = "The quick brown fox jumps over the lazy dog"
    _expect("MurmurHash3", utils.murmurhash3_32(text, positive=True), 0x2E4FF723)
    _expect("that of an integer", utils.murmurhash3_32(0x87654321 - 2**32, 0, True), 0xF55B516B)


def pandas() -> None:
    import io

    import pandas

    text = "key,amount,day\na,258,2024-02-28\nb,1.5,2024-02-29\na,0.25,2024-03-01\n"
    frame = pandas.read_csv(io.StringIO(text), parse_dates=["day"])
    sums = frame.groupby("key")["amount"].sum()
    _expect("sums by group", sums.to_dict(), {"a": 258.25, "b": 1.5})
    _expect("dates", (frame["day"].max() - frame["day"].min()).days, 2)
    as_json = pandas.Series([258, "\u00e9\u20ac"]).to_json(orient="values")
    _expect("JSON", as_json, '[258,"\\u00e9\\u20ac"]')


def uvloop() -> None:
    import asyncio
    import socket

    import uvloop

    async def exchange() -> None:
        near, far = socket.socketpair()
        reader, near_writer = await asyncio.open_connection(sock=near)
        _, writer = await asyncio.open_connection(sock=far)
        writer.write(b"spaCy\n")
        _expect("a socket", await asyncio.wait_for(reader.readline(), 60), b"spaCy\n")
        found = await asyncio.get_running_loop().getaddrinfo("127.0.0.1", 258)
        _expect("an address", found[0][4], ("127.0.0.1", 258))
        writer.close()
        near_writer.close()

    uvloop.new_event_loop().run_until_complete(exchange())


def httptools() -> None:
    from types import SimpleNamespace

    import httptools

    seen: list[bytes] = []
    parser = httptools.HttpRequestParser(SimpleNamespace(on_url=seen.append, on_body=seen.append))
    parser.feed_data(b"POST /entities HTTP/1.1\r\nContent-Length: 258\r\n\r\n" + b"a" * 258)
    _expect("a request", [parser.get_method(), *seen], [b"POST", b"/entities", b"a" * 258])
    _expect("a port", httptools.parse_url(b"http://localhost:258/").port, 258)


def pysimstring() -> None:
    from pysimstring import simstring

    found = []
    for is_unicode in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            writer = simstring.writer(f"{folder}/terms", 3, False, is_unicode)
            for term in ("nanas", "fever"):
                writer.insert(term)
            writer.close()
            reader = simstring.reader(f"{folder}/terms")
            reader.measure, reader.threshold = simstring.jaccard, 0.55
            found.append([list(reader.retrieve(query)) for query in ("fevers", "anana")])
    _expect("similar terms", found, [[["fever"], []], [["fever"], ["nanas"]]])


if __name__ == "__main__":
    for name in sys.argv[1:]:
        globals()[name]()
