#ifndef DORA_NATIVE_SEND_H
#define DORA_NATIVE_SEND_H

#include "native.h"
#include "node/send.h"

PyObject *node_send_output(struct node_object *self, PyObject *arguments, PyObject *keywords);

/* The steps of a send, for loans. */

/* Leaves `sending->output` NULL for an undeclared id, after one warning, unless it is required. */
int find_output(struct node_object *self, PyObject *id, bool is_required, struct sending *sending);
/* Reserves a chunk and writes the message. `numbers` may be NULL, to leave the data as it is. */
int prepare_message(struct node_object *self, struct sending *sending, struct contents *contents,
                    const void *numbers, PyObject *metadata);
int publish_message(struct sending *sending);

#endif
