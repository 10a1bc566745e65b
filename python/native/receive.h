/* Events as dicts. */
#ifndef DORA_NATIVE_RECEIVE_H
#define DORA_NATIVE_RECEIVE_H

#include "native.h"

PyObject *node_next(struct node_object *self, PyObject *arguments, PyObject *keywords);
PyObject *node_iterate(struct node_object *self);
/* An event; False if there is none yet; None if the stream has ended. */
PyObject *node_poll(struct node_object *self, PyObject *unused);

#endif
