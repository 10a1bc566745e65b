/* Arrays of numbers, with or without a shape. Included by <dora/dora.h>. */
#ifndef DORA_ARRAY_H
#define DORA_ARRAY_H

#include <stddef.h>

#include "error.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DORA_MAX_DIMENSIONS 32

/* The most data that one message holds: 2 GiB. */
#define DORA_MAX_MESSAGE_BYTES ((size_t)1 << 31)

typedef enum dora_type {
    DORA_NO_TYPE, /* of an array whose type was left out, which is refused */
    DORA_UINT8,
    DORA_INT8,
    DORA_UINT16,
    DORA_INT16,
    DORA_UINT32,
    DORA_INT32,
    DORA_UINT64,
    DORA_INT64,
    DORA_FLOAT16,
    DORA_FLOAT32,
    DORA_FLOAT64
} dora_type;

/* Describes memory that it does not own. Values lie in row-major order with no gaps.
 *
 * To send, give either `count`, or `dimensions` and `shape`:
 *
 *     dora_array speeds = {.type = DORA_FLOAT32, .data = values, .count = 2};
 *     dora_array image = {.type = DORA_UINT8, .data = rgb, .dimensions = 3, .shape = {480, 640,
 * 3}};
 *
 * A received array has every field set; one sent without a shape has one dimension. */
typedef struct dora_array {
    dora_type type;
    const void *data;
    size_t count;
    size_t dimensions;
    size_t shape[DORA_MAX_DIMENSIONS];
} dora_array;

/* The bytes in one value; 0 if `type` is none of the above. */
DORA_API size_t dora_type_size(dora_type type);

#ifdef __cplusplus
}
#endif
#endif
