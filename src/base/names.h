/* A hash table from names to indices. */
#ifndef DORA_BASE_NAMES_H
#define DORA_BASE_NAMES_H

#include <stddef.h>
#include <stdint.h>

#define NO_INDEX SIZE_MAX

/* Starts as {0}. It borrows its names, which must outlive it. */
struct names {
    struct name_entry *entries;
    size_t capacity;
    size_t count;
};

/* Adds the name, or replaces its index. */
int dora__names_set(struct names *names, const char *name, size_t index);
/* The index of the name, or NO_INDEX. */
size_t dora__names_find(const struct names *names, const char *name);
void dora__names_free(struct names *names);

#endif
