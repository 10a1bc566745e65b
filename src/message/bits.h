/* Arrow's bitmaps, in which bit 0 of a byte comes first. */
#ifndef DORA_MESSAGE_BITS_H
#define DORA_MESSAGE_BITS_H

#include <stdint.h>

static inline uint64_t bitmap_bytes(uint64_t bit_count)
{
    return bit_count / 8 + (bit_count % 8 != 0);
}

/* Copies `count` bits from bit `first` on to the start of `to`, and zeroes the last byte's rest. */
void dora__copy_bits(uint8_t *to, const uint8_t *from, uint64_t first, uint64_t count);
uint64_t dora__count_set_bits(const uint8_t *bitmap, uint64_t byte_count);

#endif
