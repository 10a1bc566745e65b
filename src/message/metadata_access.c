/* The typed getters and setters of <dora/metadata.h>. */
#include "base/error.h"
#include "message/metadata.h"

size_t dora_metadata_count(const dora_metadata *metadata)
{
    return metadata ? metadata->count : 0;
}

const char *dora_metadata_key(const dora_metadata *metadata, size_t index)
{
    return index < dora_metadata_count(metadata) ? metadata->parameters[index].key.bytes : NULL;
}

dora_value_type dora_metadata_type(const dora_metadata *metadata, const char *key)
{
    const struct parameter *parameter = dora__metadata_find(metadata, key);
    return parameter ? parameter->type : DORA_VALUE_NONE;
}

static int set_integer(dora_metadata *metadata, const char *key, dora_value_type type,
                       int64_t integer)
{
    return dora__metadata_set(metadata, key, &(struct value){.type = type, .integer = integer});
}

int dora_metadata_set_bool(dora_metadata *metadata, const char *key, bool value)
{
    return set_integer(metadata, key, DORA_VALUE_BOOL, value);
}

int dora_metadata_set_int(dora_metadata *metadata, const char *key, int64_t value)
{
    return set_integer(metadata, key, DORA_VALUE_INT, value);
}

int dora_metadata_set_timestamp(dora_metadata *metadata, const char *key, int64_t unix_ns)
{
    return set_integer(metadata, key, DORA_VALUE_TIMESTAMP, unix_ns);
}

int dora_metadata_set_float(dora_metadata *metadata, const char *key, double value)
{
    return dora__metadata_set(metadata, key,
                              &(struct value){.type = DORA_VALUE_FLOAT, .real = value});
}

static struct span c_string_at(const void *strings, size_t index)
{
    const char *string = ((const char *const *)strings)[index];
    return (struct span){string, strlen(string)};
}

static int set_list(dora_metadata *metadata, const char *key, dora_value_type type,
                    const void *values, size_t count)
{
    bool has_null = count > 0 && !values;
    for (size_t i = 0; holds_strings(type) && !has_null && i < count; i++)
        has_null = !((const char *const *)values)[i];
    if (has_null)
        return dora__fail(DORA_E_INVALID, "cannot set metadata \"%s\" to NULL", key ? key : "");
    struct value value = {.type = type, .count = count, .values = values, .string_at = c_string_at};
    return dora__metadata_set(metadata, key, &value);
}

int dora_metadata_set_string(dora_metadata *metadata, const char *key, const char *value)
{
    return set_list(metadata, key, DORA_VALUE_STRING, (const void *)&value, 1);
}

int dora_metadata_set_ints(dora_metadata *metadata, const char *key, const int64_t *values,
                           size_t count)
{
    return set_list(metadata, key, DORA_VALUE_INTS, values, count);
}

int dora_metadata_set_floats(dora_metadata *metadata, const char *key, const double *values,
                             size_t count)
{
    return set_list(metadata, key, DORA_VALUE_FLOATS, values, count);
}

int dora_metadata_set_strings(dora_metadata *metadata, const char *key, const char *const *values,
                              size_t count)
{
    return set_list(metadata, key, DORA_VALUE_STRINGS, (const void *)values, count);
}

static bool is_list(dora_value_type type)
{
    return type >= DORA_VALUE_INTS;
}

static int find_typed(const dora_metadata *metadata, const char *key, dora_value_type type,
                      bool has_destination, const struct parameter **parameter)
{
    static const char *const type_names[] = {
        "a bool",      "an int",         "a float",          "a string",
        "a timestamp", "a list of ints", "a list of floats", "a list of strings",
    };
    if (!key || !has_destination)
        return dora__fail(DORA_E_INVALID, "cannot get metadata: the key or the result is NULL");
    const struct parameter *found = dora__metadata_find(metadata, key);
    if (!found)
        return dora__fail(DORA_E_NOT_FOUND, "there is no metadata \"%s\"", key);
    if (found->type != type && !(is_list(type) && is_list(found->type) && found->count == 0))
        return dora__fail(DORA_E_TYPE, "metadata \"%s\" is %s, not %s", key,
                          type_names[found->type], type_names[type]);
    *parameter = found;
    return DORA_OK;
}

static int get_integer(const dora_metadata *metadata, const char *key, dora_value_type type,
                       int64_t *value)
{
    const struct parameter *parameter;
    int rc = find_typed(metadata, key, type, value, &parameter);
    if (rc == DORA_OK)
        *value = parameter->integer;
    return rc;
}

int dora_metadata_get_int(const dora_metadata *metadata, const char *key, int64_t *value)
{
    return get_integer(metadata, key, DORA_VALUE_INT, value);
}

int dora_metadata_get_timestamp(const dora_metadata *metadata, const char *key, int64_t *unix_ns)
{
    return get_integer(metadata, key, DORA_VALUE_TIMESTAMP, unix_ns);
}

int dora_metadata_get_bool(const dora_metadata *metadata, const char *key, bool *value)
{
    const struct parameter *parameter;
    int rc = find_typed(metadata, key, DORA_VALUE_BOOL, value, &parameter);
    if (rc == DORA_OK)
        *value = parameter->integer != 0;
    return rc;
}

int dora_metadata_get_float(const dora_metadata *metadata, const char *key, double *value)
{
    const struct parameter *parameter;
    int rc = find_typed(metadata, key, DORA_VALUE_FLOAT, value, &parameter);
    if (rc == DORA_OK)
        *value = parameter->real;
    return rc;
}

int dora_metadata_get_string(const dora_metadata *metadata, const char *key, const char **value)
{
    const struct parameter *parameter;
    int rc = find_typed(metadata, key, DORA_VALUE_STRING, value, &parameter);
    if (rc == DORA_OK)
        *value = parameter_string(parameter, 0).bytes;
    return rc;
}

/* `values_address` is that of a pointer to the list's element type. */
static int get_list(const dora_metadata *metadata, const char *key, dora_value_type type,
                    void *values_address, size_t *count)
{
    const struct parameter *parameter;
    int rc = find_typed(metadata, key, type, values_address && count, &parameter);
    if (rc == DORA_OK) {
        memcpy(values_address, (const void *)&parameter->values, sizeof parameter->values);
        *count = parameter->count;
    }
    return rc;
}

int dora_metadata_get_ints(const dora_metadata *metadata, const char *key, const int64_t **values,
                           size_t *count)
{
    return get_list(metadata, key, DORA_VALUE_INTS, (void *)values, count);
}

int dora_metadata_get_floats(const dora_metadata *metadata, const char *key, const double **values,
                             size_t *count)
{
    return get_list(metadata, key, DORA_VALUE_FLOATS, (void *)values, count);
}

int dora_metadata_get_strings(const dora_metadata *metadata, const char *key,
                              const char *const **values, size_t *count)
{
    return get_list(metadata, key, DORA_VALUE_STRINGS, (void *)values, count);
}
