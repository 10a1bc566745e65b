#ifndef DORA_MESSAGE_ARRAY_WRITE_H
#define DORA_MESSAGE_ARRAY_WRITE_H

#include "message/message.h"

/* Appends the Array to `envelope` and, for an Arrow array, its buffers to `data`. Sets
 * `data->used` to where the last buffer ends. */
int dora__array_write(struct builder *envelope, uint64_t pointer, struct builder *data,
                      const struct contents *contents);

#endif
