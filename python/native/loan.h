/* SampleBuffer: shared memory that Python code fills in place. */
#ifndef DORA_NATIVE_LOAN_H
#define DORA_NATIVE_LOAN_H

#include "native.h"

PyObject *loan_make_type(void);
PyObject *node_loan(struct node_object *self, PyObject *arguments);

#endif
