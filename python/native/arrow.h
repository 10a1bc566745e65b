/* pyarrow arrays to and from the C Data Interface. pyarrow is imported only when it is needed. */
#ifndef DORA_NATIVE_ARROW_H
#define DORA_NATIVE_ARROW_H

#include "native.h"

int arrow_load(void);

enum arrow_kind { NOT_ARROW, ARROW_ARRAY, ARROW_BUFFER };

/* Imports nothing that the program has not. Returns an arrow_kind, or -1. */
int arrow_kind_of(PyObject *object);
/* On success, the caller releases both. */
int arrow_export(PyObject *value, struct ArrowArray *array, struct ArrowSchema *schema);
/* An input's data, with no copy. */
PyObject *arrow_value_of(const dora_event *event);

#endif
