/* One level of a message's Array, read once. */
#ifndef DORA_MESSAGE_ARRAY_READ_H
#define DORA_MESSAGE_ARRAY_READ_H

#include "message/message.h"

struct array_view {
    int64_t length;
    int64_t null_count;
    int64_t flags;
    struct span format;
    struct span name;
    struct span metadata;
    struct list_view buffers;
    struct list_view children;
    struct struct_view dictionary;
};

/* An absent `array` stands for the data as plain bytes. */
int dora__array_view(struct reader *reader, struct struct_view array, struct span data,
                     struct array_view *view);
uint64_t dora__buffer_count(const struct array_view *view);
/* `index` is below the buffer count. */
int dora__array_buffer(const struct reader *reader, const struct array_view *view, struct span data,
                       uint64_t index, struct span *buffer);

#endif
