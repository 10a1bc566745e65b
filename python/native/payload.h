/* A Python object as the data of a message. */
#ifndef DORA_NATIVE_PAYLOAD_H
#define DORA_NATIVE_PAYLOAD_H

#include "buffer.h"

struct payload {
    struct contents contents;
    const void *numbers; /* NULL for an Arrow array */
    PyObject *converted;
    struct buffer_view view;
    struct ArrowArray array;
    struct ArrowSchema schema;
    size_t shape[DORA_MAX_DIMENSIONS];
};

/* The caller keeps `data` alive until it has released the payload, which it does on failure too. */
int payload_of(PyObject *data, struct payload *payload);
void payload_release(struct payload *payload);

#endif
