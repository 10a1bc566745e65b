/* An arena's file as one process sees it: mapped piece by piece, on first sight.
 *
 * Extent 0 is the first 2 MiB, and each later one doubles the length, so an offset alone names
 * its extent and no table is shared. A chunk never crosses from one extent into the next.
 * A mapping stays where it is until the file is closed. */
#ifndef DORA_CHANNEL_EXTENTS_H
#define DORA_CHANNEL_EXTENTS_H

#include <stdbool.h>
#include <stdint.h>

#include "os/handle.h"

enum { FIRST_EXTENT_LOG2 = 21, EXTENT_COUNT = 20 };

#define ARENA_FILE_BYTES (UINT64_C(1) << (FIRST_EXTENT_LOG2 + EXTENT_COUNT - 1))

struct extents {
    os_handle file;
    uint64_t file_bytes;
    bool writable;
    char *mapped[EXTENT_COUNT];
};

/* Takes over `file`, on failure too. */
int dora__extents_open(struct extents *extents, os_handle file, bool writable);
void dora__extents_close(struct extents *extents);

/* Where an extent starts in the file; EXTENT_COUNT gives the end of the last one. */
uint64_t dora__extent_start(const struct extents *extents, unsigned extent);
/* The address of a range, which may come from another process and is checked. */
int dora__extents_locate(struct extents *extents, uint64_t offset, uint64_t size, char **bytes);

#endif
