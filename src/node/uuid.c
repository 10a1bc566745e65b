/* Version 7 of RFC 9562, which sorts by the time of making. */
#include <inttypes.h>
#include <stdio.h>

#include <dora/dora.h>

#include "base/error.h"
#include "base/units.h"
#include "os/clock.h"
#include "os/random.h"

int dora_new_uuid(char uuid[DORA_UUID_SIZE])
{
    uint16_t random[4];
    int rc = uuid ? dora__random_bytes(random, sizeof random)
                  : dora__fail(DORA_E_INVALID, "the place for the UUID is NULL");
    if (rc < 0)
        return rc;
    int64_t now_ns = dora__wall_ns();
    uint64_t unix_ms = (uint64_t)(now_ns / NS_PER_MS);
    unsigned ms_fraction = (unsigned)(now_ns % NS_PER_MS * 4096 / NS_PER_MS);
    snprintf(uuid, DORA_UUID_SIZE, "%08" PRIx32 "-%04x-7%03x-%04x-%04x%04x%04x",
             (uint32_t)(unix_ms >> 16), (uint16_t)unix_ms, ms_fraction & 0xFFF,
             0x8000U | (random[0] & 0x3FFFU), random[1], random[2], random[3]);
    return DORA_OK;
}
