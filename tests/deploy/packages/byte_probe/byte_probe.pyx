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


cdef extern from *:
    """
    #include "object.h"
    static const char sevens[32] = {SEVEN};

    __attribute__((noinline)) static int copy_bytes(size_t count) {
        char room[16];
        memcpy(room, sevens, count);
        return ((volatile char *)room)[0];
    }

    __attribute__((noinline)) static int fill_bytes(size_t count) {
        char room[16];
        volatile char *volatile at = room;
        for (size_t i = 0; i < count; i++) at[i] = 7;
        return at[0];
    }
    """
    int copy_bytes(size_t count)
    int fill_bytes(size_t count)


def copy(count):
    return copy_bytes(count)


def fill(count):
    return fill_bytes(count)
