#include "host.h"

#include "operator/host.h"

static struct host host;

static int append_operator(PyObject *list, size_t index)
{
    const struct hosted *hosted = &host.operators[index];
    PyObject *item = Py_BuildValue("nsN", (Py_ssize_t)index, hosted->id,
                                   PyUnicode_DecodeFSDefault(hosted->path));
    int result = item ? PyList_Append(list, item) : -1;
    Py_XDECREF(item);
    return result;
}

PyObject *host_open(PyObject *module, PyObject *unused)
{
    (void)module;
    (void)unused;
    if (host.operators)
        return PyErr_Format(PyExc_RuntimeError, "this process hosts operators already");
    if (!dora__host_open(&host))
        Py_RETURN_NONE;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < host.count; i++)
        if (host.operators[i].is_python && append_operator(list, i) < 0)
            Py_CLEAR(list);
    return list;
}

PyObject *host_start(PyObject *module, PyObject *unused)
{
    (void)module;
    (void)unused;
    dora__host_start(&host, false);
    Py_RETURN_NONE;
}

PyObject *host_finish(PyObject *module, PyObject *unused)
{
    (void)module;
    (void)unused;
    PyThreadState *thread = PyEval_SaveThread();
    bool succeeded = dora__host_finish(&host);
    PyEval_RestoreThread(thread);
    return PyBool_FromLong(succeeded);
}

dora_node *host_node(Py_ssize_t index)
{
    if ((size_t)index >= host.count || !host.operators[index].is_python) {
        PyErr_Format(PyExc_ValueError, "there is no Python operator %zd", index);
        return NULL;
    }
    dora__node_retain(host.operators[index].node);
    return host.operators[index].node;
}
