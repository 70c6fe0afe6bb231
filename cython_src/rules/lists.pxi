# For rules/lemmas.py.

from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.string cimport memcmp


def hold_the_same_objects(list one not None, list other not None):
    """It compares their addresses, and so reads none of the objects."""
    cdef size_t length = len(one) * sizeof(void *)
    if len(one) != len(other):
        return False
    return not length or not memcmp(PySequence_Fast_ITEMS(one), PySequence_Fast_ITEMS(other), length)
