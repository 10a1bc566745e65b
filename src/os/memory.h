/* Shared memory with no name: the kernel frees it when its last handle and mapping are gone. */
#ifndef DORA_OS_MEMORY_H
#define DORA_OS_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

#include "os/handle.h"

/* Zeroed and sparse: a page costs memory once it is touched. The size can never change, so
 * a mapping inside it never faults. */
int dora__shm_create(uint64_t size, os_handle *shm);
int dora__shm_size(os_handle shm, uint64_t *size);
/* The largest size that this process may create. */
uint64_t dora__shm_largest_size(void);

/* `offset` is a multiple of 64 KiB. The mapping outlives the handle. */
int dora__shm_map(os_handle shm, uint64_t offset, uint64_t size, bool writable, void **address);
/* Does nothing for NULL. */
void dora__shm_unmap(void *address, uint64_t size);
/* Gives the pages back to the system; false where that cannot be done. */
bool dora__shm_discard(os_handle shm, uint64_t offset, uint64_t size);

/* The memory that this process may use: the machine's, or its container's if that is less. */
uint64_t dora__memory_limit_bytes(void);

#endif
