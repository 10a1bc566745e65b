/* Storing parameters. */
#include "message/metadata.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

/* Far above what a message accepts; it keeps the sums below from overflowing. */
#define LARGEST_VALUE_COUNT (256 * MIB)

dora_metadata *dora_metadata_new(void)
{
    dora_metadata *metadata = calloc(1, sizeof *metadata);
    if (!metadata)
        dora__set_error("out of memory");
    return metadata;
}

void dora__metadata_destroy(dora_metadata *metadata)
{
    for (size_t i = 0; i < metadata->capacity; i++)
        free(metadata->parameters[i].storage);
    free(metadata->parameters);
    *metadata = (dora_metadata){0};
}

void dora_metadata_free(dora_metadata *metadata)
{
    if (metadata)
        dora__metadata_destroy(metadata);
    free(metadata);
}

void dora_metadata_clear(dora_metadata *metadata)
{
    if (metadata)
        metadata->count = 0;
}

struct span dora__span_at(const void *spans, size_t index)
{
    return ((const struct span *)spans)[index];
}

/* Storage holds the numbers, or the strings' addresses and lengths; then the key and strings. */
static size_t table_bytes(const struct value *value)
{
    if (holds_strings(value->type))
        return value->count * (sizeof(char *) + sizeof(size_t));
    return holds_numbers(value->type) ? value->count * sizeof(int64_t) : 0;
}

static size_t storage_needed(struct span key, const struct value *value)
{
    size_t size = table_bytes(value) + key.length + 1;
    for (size_t i = 0; holds_strings(value->type) && i < value->count; i++)
        size += value->string_at(value->values, i).length + 1;
    return size;
}

/* Returns the copy, or NULL if it is not UTF-8, or has grown since it was measured. */
static const char *store_text(struct parameter *parameter, size_t *used, struct span text)
{
    if (text.length >= parameter->storage_bytes - *used)
        return NULL;
    char *copy = parameter->storage + *used;
    if (text.length)
        memcpy(copy, text.bytes, text.length);
    copy[text.length] = '\0';
    *used += text.length + 1;
    return dora__is_utf8(copy, text.length) ? copy : NULL;
}

static int store_strings(struct parameter *parameter, size_t used, const struct value *value)
{
    const char **strings = (const char **)parameter->storage;
    size_t *lengths = (size_t *)(strings + value->count);
    for (size_t i = 0; i < value->count; i++) {
        struct span text = value->string_at(value->values, i);
        strings[i] = store_text(parameter, &used, text);
        lengths[i] = text.length;
        if (!strings[i])
            return dora__fail(DORA_E_INVALID, "metadata \"%s\" is not UTF-8", parameter->key.bytes);
    }
    parameter->lengths = lengths;
    return DORA_OK;
}

static int fill(struct parameter *parameter, struct span key, const struct value *value)
{
    if (value->count > LARGEST_VALUE_COUNT)
        return dora__fail(DORA_E_TOO_LARGE,
                          "a metadata list of %zu values is too long; send it as "
                          "the message's data",
                          value->count);
    int rc = dora__reserve(&parameter->storage, &parameter->storage_bytes,
                           storage_needed(key, value), 1);
    if (rc < 0)
        return rc;
    size_t used = table_bytes(value);
    parameter->key = (struct span){store_text(parameter, &used, key), key.length};
    if (!parameter->key.bytes)
        return dora__fail(DORA_E_INVALID, "a metadata key is not UTF-8");
    parameter->type = value->type;
    parameter->integer = value->integer;
    parameter->count = value->count;
    parameter->values = parameter->storage;
    if (holds_numbers(value->type) && value->count)
        memcpy(parameter->storage, value->values, table_bytes(value));
    return holds_strings(value->type) ? store_strings(parameter, used, value) : DORA_OK;
}

/* Fills the unused entry behind the last one. The value may therefore point into any other. */
static int fill_spare(dora_metadata *metadata, struct span key, const struct value *value)
{
    int rc = dora__reserve(&metadata->parameters, &metadata->capacity, metadata->count + 1,
                           sizeof *metadata->parameters);
    return rc < 0 ? rc : fill(&metadata->parameters[metadata->count], key, value);
}

int dora__metadata_append(dora_metadata *metadata, struct span key, const struct value *value)
{
    if (metadata->count >= DORA_MAX_METADATA_KEYS)
        return dora__fail(DORA_E_TOO_LARGE, "metadata holds at most %d keys",
                          DORA_MAX_METADATA_KEYS);
    int rc = fill_spare(metadata, key, value);
    if (rc == DORA_OK)
        metadata->count++;
    return rc;
}

const struct parameter *dora__metadata_find(const dora_metadata *metadata, const char *key)
{
    if (!metadata || !key || metadata->count == 0)
        return NULL;
    size_t length = strlen(key);
    for (size_t i = 0; i < metadata->count; i++) {
        const struct parameter *parameter = &metadata->parameters[i];
        if (parameter->key.length == length && memcmp(parameter->key.bytes, key, length) == 0)
            return parameter;
    }
    return NULL;
}

static void swap(struct parameter *a, struct parameter *b)
{
    struct parameter held = *a;
    *a = *b;
    *b = held;
}

int dora__metadata_set(dora_metadata *metadata, const char *key, const struct value *value)
{
    if (!metadata || !key)
        return dora__fail(DORA_E_INVALID, "cannot set metadata: the metadata or the key is NULL");
    struct span key_span = {key, strlen(key)};
    const struct parameter *old = dora__metadata_find(metadata, key);
    if (!old)
        return dora__metadata_append(metadata, key_span, value);
    size_t index = (size_t)(old - metadata->parameters);
    int rc = fill_spare(metadata, key_span, value);
    if (rc == DORA_OK)
        swap(&metadata->parameters[index], &metadata->parameters[metadata->count]);
    return rc;
}

int dora_metadata_remove(dora_metadata *metadata, const char *key)
{
    const struct parameter *found = dora__metadata_find(metadata, key);
    if (!found)
        return dora__fail(DORA_E_NOT_FOUND, "there is no metadata \"%s\"", key ? key : "");
    metadata->count--;
    for (size_t i = (size_t)(found - metadata->parameters); i < metadata->count; i++)
        swap(&metadata->parameters[i], &metadata->parameters[i + 1]);
    return DORA_OK;
}

static struct span string_of_parameter(const void *parameter, size_t index)
{
    return parameter_string(parameter, index);
}

int dora_metadata_copy(dora_metadata *metadata, const dora_metadata *source)
{
    if (!metadata)
        return dora__fail(DORA_E_INVALID, "cannot copy metadata into NULL");
    if (metadata == source)
        return DORA_OK;
    metadata->count = 0;
    int rc = DORA_OK;
    for (size_t i = 0; rc == DORA_OK && i < dora_metadata_count(source); i++) {
        const struct parameter *parameter = &source->parameters[i];
        struct value value = {.type = parameter->type,
                              .integer = parameter->integer,
                              .count = parameter->count,
                              .values =
                                  holds_strings(parameter->type) ? parameter : parameter->values,
                              .string_at = string_of_parameter};
        rc = dora__metadata_append(metadata, parameter->key, &value);
    }
    return rc;
}
