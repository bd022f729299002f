/* A Python extension: sleds in a library, and none in the executable that loads it. */
#include <Python.h>

#include "check.h"

LEAF(in_extension)

static PyObject *work(PyObject *module, PyObject *times)
{
	(void)module;
	call(in_extension, PyLong_AsLong(times));
	Py_RETURN_NONE;
}

static PyMethodDef methods[] = { { .ml_name = "work", .ml_meth = work, .ml_flags = METH_O },
				 { 0 } };
static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "extension",
				  .m_methods = methods };

PyMODINIT_FUNC PyInit_extension(void)
{
	return PyModule_Create(&definition);
}
