/* "Did you mean": the closest of several names to a mistyped one. */
#ifndef DORA_BASE_SUGGEST_H
#define DORA_BASE_SUGGEST_H

#include <stddef.h>

/* Starts as {.typed = ...}. `best` stays NULL while no candidate is close enough. */
struct suggestion {
    const char *typed;
    const char *best;
    size_t distance;
};

void dora__suggest(struct suggestion *suggestion, const char *candidate);

#endif
