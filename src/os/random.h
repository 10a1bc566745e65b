#ifndef DORA_OS_RANDOM_H
#define DORA_OS_RANDOM_H

#include <stddef.h>

/* Fills up to 256 bytes from the system's generator. */
int dora__random_bytes(void *bytes, size_t size);

#endif
