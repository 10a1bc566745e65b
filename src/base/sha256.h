/* SHA-256, as in FIPS 180-4. */
#ifndef DORA_BASE_SHA256_H
#define DORA_BASE_SHA256_H

#include <stddef.h>
#include <stdint.h>

enum { SHA256_BLOCK_BYTES = 64, SHA256_DIGITS = 64 };

struct sha256 {
    uint32_t state[8];
    uint64_t length;
    uint8_t block[SHA256_BLOCK_BYTES];
};

/* In lower-case hex. */
struct digest {
    char text[SHA256_DIGITS + 1];
};

struct sha256 dora__sha256_start(void);
void dora__sha256_add(struct sha256 *hash, const void *bytes, size_t length);
/* Adds the terminator too, which keeps neighbouring strings apart. NULL counts as "". */
void dora__sha256_add_field(struct sha256 *hash, const char *string);
/* Uses the hash up. */
struct digest dora__sha256_finish(struct sha256 *hash);

#endif
