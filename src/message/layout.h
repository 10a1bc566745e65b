/* What an Arrow format string says about an array's buffers and children. */
#ifndef DORA_MESSAGE_LAYOUT_H
#define DORA_MESSAGE_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include <dora/array.h>

enum {
    DEEPEST_NESTING = 60,
    ANY_CHILD_COUNT = -1,
    UNION_TYPE_IDS = 128,
    VIEW_BYTES = 16,
    LONGEST_INLINE_VIEW = 12,
};

enum layout_kind {
    LAYOUT_NULL,
    LAYOUT_BITS,
    LAYOUT_FIXED,
    LAYOUT_BINARY,
    LAYOUT_BINARY_VIEW,
    LAYOUT_LIST,
    LAYOUT_LIST_VIEW,
    LAYOUT_FIXED_LIST,
    LAYOUT_STRUCT,
    LAYOUT_SPARSE_UNION,
    LAYOUT_DENSE_UNION,
    LAYOUT_RUN_END,
};

struct layout {
    int64_t width; /* bytes in a value or an offset; values in a fixed-size list */
    enum layout_kind kind;
    int buffer_count; /* before a binary view's data buffers */
    int child_count;
    bool has_validity;
};

int dora__layout_parse(const char *format, struct layout *layout);
/* For a union's format: each type id's child, or -1. Returns the number of children, or -1. */
int dora__union_children(const char *format, int8_t child_of_type[UNION_TYPE_IDS]);
/* The size of a schema's encoded key-value pairs, or -1 if they do not fit in `limit`. */
int64_t dora__field_metadata_bytes(const char *metadata, uint64_t limit);

const char *dora__format_of_type(dora_type type);
bool dora__type_of_format(char format, dora_type *type);

/* Offsets and run ends are signed, and 2, 4 or 8 bytes wide. Buffers need not be aligned. */
static inline int64_t load_integer(const void *buffer, int64_t width, int64_t index)
{
    const char *at = (const char *)buffer + index * width;
    if (width == 4) {
        int32_t value;
        memcpy(&value, at, sizeof value);
        return value;
    }
    if (width == 2) {
        int16_t value;
        memcpy(&value, at, sizeof value);
        return value;
    }
    int64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline void store_integer(void *buffer, int64_t width, int64_t index, int64_t value)
{
    char *at = (char *)buffer + index * width;
    if (width == 4)
        memcpy(at, &value, 4);
    else if (width == 2)
        memcpy(at, &value, 2);
    else
        memcpy(at, &value, 8);
}

#endif
