/* Memory that is freed all at once. */
#ifndef DORA_DATAFLOW_POOL_H
#define DORA_DATAFLOW_POOL_H

#include <stddef.h>

struct pool;

struct pool *pool_create(void);
/* Zeroed room for `count` items of any type. NULL always means failure. */
void *pool_allocate(struct pool *pool, size_t count, size_t item_size);
void pool_destroy(struct pool *pool);

#endif
