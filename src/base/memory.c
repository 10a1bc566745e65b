#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

int dora__reserve(void *items_address, size_t *capacity, size_t count, size_t item_size)
{
    if (count <= *capacity)
        return DORA_OK;
    if (count > SIZE_MAX / 2 / item_size)
        return dora__no_memory();
    size_t grown = MAX_OF(count, *capacity * 2);

    /* memcpy reads and writes a pointer of any object type without aliasing it. */
    char *items;
    memcpy((void *)&items, items_address, sizeof items);
    char *larger = realloc(items, grown * item_size);
    if (!larger)
        return dora__no_memory();
    memset(larger + *capacity * item_size, 0, (grown - *capacity) * item_size);
    memcpy(items_address, (void *)&larger, sizeof larger);
    *capacity = grown;
    return DORA_OK;
}

void *dora__allocate(size_t count, size_t item_size)
{
    return calloc(count ? count : 1, item_size);
}

char *dora__copy_text(const char *text, size_t length)
{
    char *copy = malloc(length + 1);
    if (!copy)
        return NULL;
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *dora__copy_string(const char *string)
{
    return dora__copy_text(string, strlen(string));
}
