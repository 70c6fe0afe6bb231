from libcpp.vector cimport vector

cdef extern from "Python.h":
    int PY_BIG_ENDIAN


def headers_say_big_endian():
    return bool(PY_BIG_ENDIAN)


def multiply_add(double a, double b, double c):
    return a * b + c


def past_the_end():
    cdef vector[int] empty
    return empty.at(0)
