/* The buffer protocol, which joined the limited API only in Python 3.11. Its layout, and its
 * place in a type object, have been the same in every Python 3. */
#ifndef DORA_NATIVE_BUFFER_H
#define DORA_NATIVE_BUFFER_H

#include "native.h"

enum { BUFFER_WITH_FORMAT = 0x4, BUFFER_WITH_SHAPE = 0x8, BUFFER_WITH_STRIDES = 0x18 };

struct buffer_view {
    void *bytes;
    PyObject *owner;
    Py_ssize_t size;
    Py_ssize_t item_size;
    int is_read_only;
    int dimensions;
    char *format;
    Py_ssize_t *shape;
    Py_ssize_t *strides;
    Py_ssize_t *suboffsets;
    void *internal;
};

struct buffer_procs {
    int (*get)(PyObject *owner, struct buffer_view *view, int flags);
    void (*release)(PyObject *owner, struct buffer_view *view);
};

/* NULL for a static type that is no buffer. A heap type always has a table, which may be filled. */
static inline struct buffer_procs *buffer_procs_of(PyTypeObject *type)
{
    enum { TP_AS_BUFFER_INDEX = 20 };
    struct buffer_procs *procs;
    memcpy((void *)&procs, (char *)type + TP_AS_BUFFER_INDEX * sizeof(void *), sizeof(void *));
    return procs;
}

/* False, with no exception, if the object gives no view with a format and strides. */
static inline bool try_view(PyObject *object, struct buffer_view *view)
{
    const struct buffer_procs *procs = buffer_procs_of(Py_TYPE(object));
    if (procs && procs->get &&
        procs->get(object, view, BUFFER_WITH_FORMAT | BUFFER_WITH_STRIDES) == 0)
        return true;
    view->owner = NULL;
    PyErr_Clear();
    return false;
}

static inline void release_view(struct buffer_view *view)
{
    PyObject *owner = view->owner;
    if (!owner)
        return;
    const struct buffer_procs *procs = buffer_procs_of(Py_TYPE(owner));
    if (procs && procs->release)
        procs->release(owner, view);
    view->owner = NULL;
    Py_DECREF(owner);
}

#endif
