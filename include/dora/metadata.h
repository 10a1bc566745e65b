/* Typed values that travel beside a message's data. Included by <dora/dora.h>.
 *
 * Keys and strings are UTF-8. Any number of threads may read one dora_metadata while none
 * changes it. NULL reads as empty. */
#ifndef DORA_METADATA_H
#define DORA_METADATA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "error.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DORA_MAX_METADATA_KEYS 10000

typedef struct dora_metadata dora_metadata;

typedef enum dora_value_type {
    DORA_VALUE_NONE = -1,
    DORA_VALUE_BOOL,
    DORA_VALUE_INT,
    DORA_VALUE_FLOAT,
    DORA_VALUE_STRING,
    DORA_VALUE_TIMESTAMP,
    DORA_VALUE_INTS,
    DORA_VALUE_FLOATS,
    DORA_VALUE_STRINGS
} dora_value_type;

/* NULL when memory has run out. Make one and reuse it: it keeps its memory when it is cleared or
 * a key is set again. */
DORA_API dora_metadata *dora_metadata_new(void);
DORA_API void dora_metadata_free(dora_metadata *metadata);
DORA_API void dora_metadata_clear(dora_metadata *metadata);
/* Replaces the contents of `metadata` with those of `source`. */
DORA_API int dora_metadata_copy(dora_metadata *metadata, const dora_metadata *source);
DORA_API int dora_metadata_remove(dora_metadata *metadata, const char *key);

/* Keys keep the order in which they were first set. An index past the end gives NULL. */
DORA_API size_t dora_metadata_count(const dora_metadata *metadata);
DORA_API const char *dora_metadata_key(const dora_metadata *metadata, size_t index);
DORA_API dora_value_type dora_metadata_type(const dora_metadata *metadata, const char *key);

/* Setters copy the key and the value, and replace an earlier value of any type. */
DORA_API int dora_metadata_set_bool(dora_metadata *metadata, const char *key, bool value);
DORA_API int dora_metadata_set_int(dora_metadata *metadata, const char *key, int64_t value);
DORA_API int dora_metadata_set_float(dora_metadata *metadata, const char *key, double value);
DORA_API int dora_metadata_set_string(dora_metadata *metadata, const char *key, const char *value);
DORA_API int dora_metadata_set_timestamp(dora_metadata *metadata, const char *key, int64_t unix_ns);
DORA_API int dora_metadata_set_ints(dora_metadata *metadata, const char *key, const int64_t *values,
                                    size_t count);
DORA_API int dora_metadata_set_floats(dora_metadata *metadata, const char *key,
                                      const double *values, size_t count);
DORA_API int dora_metadata_set_strings(dora_metadata *metadata, const char *key,
                                       const char *const *values, size_t count);

/* Getters fail with DORA_E_NOT_FOUND or DORA_E_TYPE and then leave `value` as it was, so it can
 * hold a default. Pointers stay valid until the metadata is changed or freed. An empty list
 * reads as a list of any type. */
DORA_API int dora_metadata_get_bool(const dora_metadata *metadata, const char *key, bool *value);
DORA_API int dora_metadata_get_int(const dora_metadata *metadata, const char *key, int64_t *value);
DORA_API int dora_metadata_get_float(const dora_metadata *metadata, const char *key, double *value);
DORA_API int dora_metadata_get_string(const dora_metadata *metadata, const char *key,
                                      const char **value);
DORA_API int dora_metadata_get_timestamp(const dora_metadata *metadata, const char *key,
                                         int64_t *unix_ns);
DORA_API int dora_metadata_get_ints(const dora_metadata *metadata, const char *key,
                                    const int64_t **values, size_t *count);
DORA_API int dora_metadata_get_floats(const dora_metadata *metadata, const char *key,
                                      const double **values, size_t *count);
DORA_API int dora_metadata_get_strings(const dora_metadata *metadata, const char *key,
                                       const char *const **values, size_t *count);

#ifdef __cplusplus
}
#endif
#endif
