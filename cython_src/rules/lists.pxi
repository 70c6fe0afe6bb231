# For rules/lemmas.py.

from cpython.object cimport Py_SIZE
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.string cimport memcmp


def hold_the_same_objects(one, other):
    """Whether both are lists that do. It compares addresses, and reads none of the objects."""
    if not (isinstance(one, list) and isinstance(other, list)) or Py_SIZE(one) != Py_SIZE(other):
        return False
    cdef size_t length = Py_SIZE(one) * sizeof(void *)
    return not length or not memcmp(PySequence_Fast_ITEMS(one), PySequence_Fast_ITEMS(other), length)
