/* What a node and its supervisor agree on: the environment, the node's page of shared memory,
 * and the conversation on the control link.
 *
 *     node                                      supervisor
 *     hello [arena] --------------------------->
 *          <----------- input ..., output ..., welcome [page, dataflow JSON, both bells]
 *     ready ----------------------------------->
 *                             (the start barrier)
 *          <----------- inlet [edge, writer's page and space bell, writer's arena] ...
 *          <----------- outlet [edge, reader's page and data bell] ...
 *          <----------- start
 *     dropping, starved, stalled, warning ------>
 *     close, stop_all, fail, bye -------------->
 *
 * The supervisor may answer `refuse` at any point before `start`. Messages and the request to
 * stop never pass through the link. */
#ifndef DORA_NODE_PROTOCOL_H
#define DORA_NODE_PROTOCOL_H

#include <stdalign.h>

#include "base/memory.h"
#include "node/histogram.h"

/* Rises with any change to this file or to channel/edge.h. `hello` and `refuse` never change. */
enum { LAYOUT_VERSION = 1 };

#define SOCKET_VARIABLE "DORA_SOCKET"
#define NODE_ID_VARIABLE "DORA_NODE_ID"
/* For an operator host, a line for each operator: "KIND ENDPOINT ID PATH". */
#define OPERATORS_VARIABLE "DORA_RUNTIME_CONFIG"
#define PYTHON_OPERATOR "python"
#define NATIVE_OPERATOR "native"
#define POOL_SIZE_VARIABLE "DORA_NODE_SHM_POOL_SIZE"

/* The order of the handles that come with a message. */
enum {
    WELCOME_PAGE,
    WELCOME_DATAFLOW,
    WELCOME_DATA_LISTENER,
    WELCOME_DATA_RINGER,
    WELCOME_SPACE_LISTENER,
    WELCOME_SPACE_RINGER,
    WELCOME_HANDLES
};
enum { EDGE_FILE, EDGE_PEER_PAGE, EDGE_PEER_RINGER, OUTLET_HANDLES };
enum { INLET_ARENA = OUTLET_HANDLES, INLET_HANDLES };

struct input_counters {
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t delivered;
    _Atomic uint64_t skipped; /* missed ticks, and messages that could not be read */
    struct histogram latency;
};

/* Neighbours map the part before `inputs`, read-only, for the two doorbell words. */
struct node_page {
    alignas(CACHE_LINE_BYTES) _Atomic uint32_t stop; /* set, and then both bells are rung */
    _Atomic uint32_t reloads;                        /* counted up, in the same way */
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t data_word;
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t space_word;
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t sent;
    struct input_counters inputs[];
};

static inline uint64_t node_page_bytes(uint64_t input_count)
{
    return sizeof(struct node_page) + input_count * sizeof(struct input_counters);
}

#endif
