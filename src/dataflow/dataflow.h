/* A dataflow file as a checked graph. Whatever is here has been validated: ids are unique and
 * well-formed, every source exists, defaults are filled in and variables are expanded. */
#ifndef DORA_DATAFLOW_DATAFLOW_H
#define DORA_DATAFLOW_DATAFLOW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/level.h"
#include "dataflow/problems.h"

enum queue_policy { QUEUE_DROP_OLDEST, QUEUE_LATEST, QUEUE_BACKPRESSURE, QUEUE_LOSSLESS };

/* A string from the file. `value` is NULL when its key is absent. */
struct flow_text {
    const char *value;
    struct position position;
};

/* The words of a command line, followed by NULL. */
struct flow_command {
    const char **words;
    size_t word_count;
    struct flow_text line;
};

struct flow_variable {
    const char *name;
    const char *value;
};

struct flow_input {
    const char *id;
    struct flow_text source;
    int64_t period_ns; /* a timer when above 0; then nothing below applies */
    size_t source_endpoint;
    size_t source_output;
    enum queue_policy policy;
    uint32_t queue_size; /* as written, or the default */
    uint32_t capacity;   /* messages that the edge holds, from queue_size and the policy */
    bool waits;          /* a full queue makes the sender wait; false on a cycle's back edge */
};

enum operator_kind { NOT_AN_OPERATOR, OPERATOR_PYTHON, OPERATOR_NATIVE };

struct flow_operator {
    enum operator_kind kind;
    const char *id;
    struct flow_text source; /* a Python file, or a library without its prefix and extension */
    struct flow_text conda_env;
};

/* What sends and receives: a node with a `path`, or one operator of a node. */
struct flow_endpoint {
    const char *name; /* as sources spell it: "node", or "node/operator" under `operators` */
    size_t node;
    struct flow_operator hosted;
    struct flow_input *inputs;
    size_t input_count;
    const char **outputs;
    size_t output_count;
    const char *config_json; /* {"inputs": ..., "outputs": ...}, for node_config() */
};

/* One process. */
struct flow_node {
    const char *id;
    struct position position;
    struct flow_text path;      /* absent in a node of operators */
    struct flow_text conda_env; /* that of its Python operators */
    bool names_operators;       /* it has `operators`, so sources are "node/operator/output" */
    struct flow_command args;
    struct flow_command *build;
    size_t build_count;
    struct flow_variable *env;
    size_t env_count;
    size_t first_endpoint; /* a node's endpoints are neighbours in the dataflow's list */
    size_t endpoint_count;
    enum level min_log_level;
    uint64_t pool_bytes;     /* shared_memory_pool_size; 0 when unset */
    int64_t finish_grace_ns; /* below 0 when unset */
};

struct dataflow {
    struct flow_node *nodes;
    size_t node_count;
    struct flow_endpoint *endpoints;
    size_t endpoint_count;
    struct flow_variable *env;
    size_t env_count;
    bool exit_when_nodes_finish;
    const char *descriptor_json; /* the whole file, for dataflow_descriptor() */
    struct pool *pool;           /* owns everything above */
};

/* Reads and checks the file, adding every error and warning to `problems`, which starts as {0}.
 * Returns NULL if there was an error, an unreadable file and a lack of memory included. */
struct dataflow *dataflow_load(const char *path, struct problems *problems);
void dataflow_free(struct dataflow *dataflow);

/* Whether a dataflow may not set this environment variable, because it injects code into a
 * process or is part of dora's own wiring. */
bool dataflow_reserves_variable(const char *name);

#endif
