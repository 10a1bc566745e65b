#include "message/bits.h"

#include <string.h>

#include "base/memory.h"

void dora__copy_bits(uint8_t *to, const uint8_t *from, uint64_t first, uint64_t count)
{
    if (count == 0)
        return;
    uint64_t last = bitmap_bytes(count) - 1;
    unsigned shift = first % 8;
    from += first / 8;
    if (shift == 0) {
        memcpy(to, from, last + 1);
    } else {
        for (uint64_t i = 0; i < last; i++)
            to[i] = (uint8_t)(from[i] >> shift | from[i + 1] << (8 - shift));
        /* The source may end with this byte. */
        unsigned next = bitmap_bytes(shift + count) > last + 1 ? from[last + 1] : 0;
        to[last] = (uint8_t)(from[last] >> shift | next << (8 - shift));
    }
    if (count % 8)
        to[last] &= (uint8_t)((1U << count % 8) - 1);
}

uint64_t dora__count_set_bits(const uint8_t *bitmap, uint64_t byte_count)
{
    uint64_t count = 0;
    for (uint64_t at = 0; at < byte_count; at += 8) {
        uint64_t sums = 0;
        memcpy(&sums, bitmap + at, MIN_OF(byte_count - at, 8));
        /* Add neighbours, in fields of 2, 4 and 8 bits; the product gathers the eight bytes. */
        sums -= sums >> 1 & UINT64_C(0x5555555555555555);
        sums = (sums & UINT64_C(0x3333333333333333)) + (sums >> 2 & UINT64_C(0x3333333333333333));
        sums = (sums + (sums >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F);
        count += sums * UINT64_C(0x0101010101010101) >> 56;
    }
    return count;
}
