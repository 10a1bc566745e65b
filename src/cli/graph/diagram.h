/* What every format shows of a dataflow: shapes in nested groups, and links between shapes.
 * All text is UTF-8 of bounded length, with no control character but "\n", and is never NULL. */
#ifndef DORA_CLI_GRAPH_DIAGRAM_H
#define DORA_CLI_GRAPH_DIAGRAM_H

#include "base/names.h"
#include "dataflow/dataflow.h"

enum shape_kind { SHAPE_NODE, SHAPE_OPERATOR, SHAPE_TIMER, SHAPE_LOGS };

struct shape {
    enum shape_kind kind;
    const char *name; /* unique: "camera", "vision/detector", "dora/timer/hz/30" */
    const char *title;
    const char *description;
    const char *program;
    size_t group; /* NO_INDEX for timers and logs */
    size_t next;  /* in its group, or NO_INDEX */
    bool has_inputs;
    bool has_outputs;
};

enum group_kind { GROUP_ROOT, GROUP_MACHINE, GROUP_MODULE, GROUP_OPERATORS };

enum { ROOT_GROUP = 0 };

/* A group comes after its parent. Lists end with NO_INDEX. */
struct group {
    enum group_kind kind;
    const char *name;
    const char *title; /* "machine robot" */
    const char *description;
    size_t parent;
    size_t first_group;
    size_t next;
    size_t first_shape;
};

struct link {
    size_t from;
    size_t to;
    const struct flow_input *input;
    const char *ports;     /* "image", or "image as frame" */
    const char *type;      /* in full */
    const char *type_name; /* without its package */
    const char *queue;     /* empty for the default one */
};

struct diagram {
    struct shape *shapes; /* the dataflow's endpoints, and then timers and logs */
    size_t shape_count;
    size_t endpoint_count;
    struct group *groups;
    size_t group_count;
    size_t group_capacity;
    struct link *links;
    size_t link_count;
    struct pool *pool;
};

/* Borrows from the dataflow. Returns false for lack of memory; free the diagram either way. */
bool diagram_make(struct diagram *diagram, const struct dataflow *dataflow);
void diagram_free(struct diagram *diagram);

/* Appends "image as frame [Image] (latest)". */
void link_describe(const struct link *link, struct text *out);

/* The formats. Each reports a lack of memory through `out->failed`. */
void mermaid_write(const struct diagram *diagram, struct text *out);
void dot_write(const struct diagram *diagram, struct text *out);
void page_write(const struct diagram *diagram, const char *title, struct text *out);

#endif
