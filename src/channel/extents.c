#include "channel/extents.h"

#include "base/error.h"
#include "base/memory.h"
#include "os/memory.h"

int dora__extents_open(struct extents *extents, os_handle file, bool writable)
{
    *extents = (struct extents){.file = file, .writable = writable};
    int rc = dora__shm_size(file, &extents->file_bytes);
    if (rc < 0)
        dora__handle_close(&extents->file);
    extents->file_bytes = MIN_OF(extents->file_bytes, ARENA_FILE_BYTES);
    return rc;
}

uint64_t dora__extent_start(const struct extents *extents, unsigned extent)
{
    uint64_t start = extent ? UINT64_C(1) << (FIRST_EXTENT_LOG2 + extent - 1) : 0;
    return MIN_OF(start, extents->file_bytes);
}

void dora__extents_close(struct extents *extents)
{
    for (unsigned i = 0; i < EXTENT_COUNT; i++) {
        dora__shm_unmap(extents->mapped[i],
                        dora__extent_start(extents, i + 1) - dora__extent_start(extents, i));
        extents->mapped[i] = NULL;
    }
    dora__handle_close(&extents->file);
}

int dora__extents_locate(struct extents *extents, uint64_t offset, uint64_t size, char **bytes)
{
    unsigned extent = offset >> FIRST_EXTENT_LOG2 ? floor_log2(offset) - FIRST_EXTENT_LOG2 + 1 : 0;
    if (extent >= EXTENT_COUNT || offset >= extents->file_bytes)
        return dora__fail(DORA_E_CORRUPT, "a message lies outside its sender's memory");
    uint64_t start = dora__extent_start(extents, extent);
    uint64_t end = dora__extent_start(extents, extent + 1);
    if (size > end - offset)
        return dora__fail(DORA_E_CORRUPT, "a message runs past its sender's memory");
    if (!extents->mapped[extent]) {
        void *address;
        int rc = dora__shm_map(extents->file, start, end - start, extents->writable, &address);
        if (rc < 0)
            return rc;
        extents->mapped[extent] = address;
    }
    *bytes = extents->mapped[extent] + (offset - start);
    return DORA_OK;
}
