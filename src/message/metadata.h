/* The inside of dora_metadata, and its place in a message. */
#ifndef DORA_MESSAGE_METADATA_H
#define DORA_MESSAGE_METADATA_H

#include <dora/metadata.h>

#include "message/capnp.h"

/* Lives in one heap block, `storage`, which outlasts the parameter so that the next can reuse it.
 */
struct parameter {
    dora_value_type type;
    struct span key;
    union {
        int64_t integer; /* also a bool or a timestamp */
        double real;
    };
    size_t count;          /* of a list; 1 for a string */
    const void *values;    /* int64_t, double, or terminated strings */
    const size_t *lengths; /* of the strings, which may hold zero bytes */
    char *storage;
    size_t storage_bytes;
};

/* Starts as {0}. */
struct dora_metadata {
    struct parameter *parameters;
    size_t count;
    size_t capacity;
};

/* A value to copy in. Strings come through `string_at`, twice each. */
struct value {
    dora_value_type type;
    union {
        int64_t integer;
        double real;
    };
    size_t count;
    const void *values;
    struct span (*string_at)(const void *values, size_t index);
};

static inline bool holds_strings(dora_value_type type)
{
    return type == DORA_VALUE_STRING || type == DORA_VALUE_STRINGS;
}

static inline bool holds_numbers(dora_value_type type)
{
    return type == DORA_VALUE_INTS || type == DORA_VALUE_FLOATS;
}

static inline struct span parameter_string(const struct parameter *parameter, size_t index)
{
    return (struct span){((const char *const *)parameter->values)[index],
                         parameter->lengths[index]};
}

/* A `string_at` for an array of spans. */
struct span dora__span_at(const void *spans, size_t index);

/* For a key that the caller knows to be new. */
int dora__metadata_append(dora_metadata *metadata, struct span key, const struct value *value);
int dora__metadata_set(dora_metadata *metadata, const char *key, const struct value *value);
const struct parameter *dora__metadata_find(const dora_metadata *metadata, const char *key);
/* Frees the contents of a dora_metadata that is not itself on the heap. */
void dora__metadata_destroy(dora_metadata *metadata);

void dora__parameters_write(struct builder *builder, uint64_t pointer,
                            const dora_metadata *metadata);
/* Copies the list into `metadata`, replacing what it held. */
int dora__parameters_read(struct reader *reader, struct list_view list, dora_metadata *metadata);

#endif
