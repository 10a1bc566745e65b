/* The operators of one node, in this process. Each has a node handle and a thread of its own, so
 * they meet only on the ordinary data path, and none waits for another.
 *
 * The host runs native operators. Python ones are run by the interpreter that called it, on the
 * nodes that it has connected for them. A process has one host. Failures go to stderr. */
#ifndef DORA_OPERATOR_HOST_H
#define DORA_OPERATOR_HOST_H

#include "operator/operator.h"

struct host {
    struct hosted *operators;
    size_t count;
    char *config; /* holds their strings */
};

/* Loads the native operators and connects all, running none. False if any failed. */
bool dora__host_open(struct host *host);
/* Starts each native operator. With `runs_first`, that one runs here, and this blocks until it
 * ends. */
void dora__host_start(struct host *host, bool runs_first);
/* Waits for the native operators, and frees the host. False if any failed. */
bool dora__host_finish(struct host *host);

#endif
