/* The operator host, for dora._runtime. */
#ifndef DORA_NATIVE_HOST_H
#define DORA_NATIVE_HOST_H

#include "native.h"

/* A list of (index, id, path), one for each Python operator; None if the host has printed why not.
 */
PyObject *host_open(PyObject *module, PyObject *unused);
PyObject *host_start(PyObject *module, PyObject *unused);
/* Whether every native operator succeeded. */
PyObject *host_finish(PyObject *module, PyObject *unused);

/* A new reference to the node of the operator at `index`. */
dora_node *host_node(Py_ssize_t index);

#endif
