/* A writer's shared memory. Only the writer allocates from it, so all bookkeeping is private and
 * nothing that a reader does can corrupt it. Not thread-safe.
 *
 * Chunks come in four sizes per doubling and keep their size for ever. A freed chunk goes on top
 * of its size's stack: the warmest memory is reused first, because touching a new page costs
 * about nine times as much as writing an old one. */
#ifndef DORA_CHANNEL_ARENA_H
#define DORA_CHANNEL_ARENA_H

#include <stdint.h>

#include "base/memory.h"
#include "channel/extents.h"

/* From this size on, a chunk's pages can be given back to the system. */
#define LARGE_CHUNK_BYTES (64 * KIB)
#define LARGEST_CHUNK_BYTES (3 * GIB)

enum { SIZE_CLASS_COUNT = 96, ARENA_FULL = 1 };

struct chunk {
    char *bytes; /* 64-byte aligned */
    uint64_t offset;
    uint64_t capacity;
    uint32_t references; /* the sender's own, and one for each edge that it was lent on */
    unsigned size_class;
    int64_t freed_ns; /* large chunks only */
    struct chunk *next_free;
    struct chunk *next_made;
};

struct arena {
    struct extents extents;
    uint64_t carved_bytes[EXTENT_COUNT];
    uint64_t budget_bytes;   /* the owner may change it at any time */
    uint64_t resident_bytes; /* chunks in use, and warm ones */
    uint64_t used_bytes;
    struct chunk *warm[SIZE_CLASS_COUNT];
    struct chunk *cold[SIZE_CLASS_COUNT]; /* free, with their pages given back */
    struct chunk *made;
};

int dora__arena_create(struct arena *arena, uint64_t budget_bytes);
/* Readers keep what they have mapped. */
void dora__arena_destroy(struct arena *arena);

/* Whether a chunk of this size would fit if nothing else were in use. */
bool dora__arena_could_hold(const struct arena *arena, uint64_t size);

/* Both give a chunk with one reference; `size` is at most LARGEST_CHUNK_BYTES. */

/* A warm chunk of the right size, or NULL. */
struct chunk *dora__arena_reuse(struct arena *arena, uint64_t size);
/* Any chunk that the budget allows. Returns ARENA_FULL if chunks in use must be freed first. */
int dora__arena_allocate(struct arena *arena, uint64_t size, struct chunk **chunk);

/* Drops one reference; the last one frees the chunk. */
void dora__arena_release(struct arena *arena, struct chunk *chunk);

#endif
