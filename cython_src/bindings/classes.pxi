# Patching a compiled class.

from cpython.object cimport PyTypeObject

cdef extern from "Python.h":
    const unsigned long Py_TPFLAGS_IMMUTABLETYPE


def set_class_attribute(type owner, str name, value):
    """`setattr` for a class that refuses it. Python then updates the slots of special methods."""
    cdef PyTypeObject *flagged = <PyTypeObject *>owner
    cdef unsigned long was_immutable = flagged.tp_flags & Py_TPFLAGS_IMMUTABLETYPE
    flagged.tp_flags &= ~Py_TPFLAGS_IMMUTABLETYPE
    try:
        setattr(owner, name, value)
    finally:
        flagged.tp_flags |= was_immutable
