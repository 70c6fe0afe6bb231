/* A user's own package in C, which is left for the mainframe to build. */
#include <Python.h>

static PyObject *multiply_add(PyObject *module, PyObject *arguments) {
    double x, y, z;
    return PyArg_ParseTuple(arguments, "ddd", &x, &y, &z) ? PyFloat_FromDouble(x * y + z) : NULL;
}

static PyMethodDef functions[] = {{"multiply_add", multiply_add, METH_VARARGS, NULL}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "mainframe_probe", NULL, 0, functions};

PyMODINIT_FUNC PyInit_mainframe_probe(void) { return PyModuleDef_Init(&definition); }
