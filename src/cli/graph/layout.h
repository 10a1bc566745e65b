/* Places a diagram on a plane, in rows from the top down. Odd rows hold shapes and even ones hold
 * labels. A link takes a cell in each row that it passes and bends only between rows, so it never
 * runs through a box. Lengths are pixels. */
#ifndef DORA_CLI_GRAPH_LAYOUT_H
#define DORA_CLI_GRAPH_LAYOUT_H

#include "cli/graph/diagram.h"

enum { FRAME_HEAD = 28, FRAME_FOOT = 14, TITLE_INSET = 12, PORT_SPACING = 16 };

struct extent {
    double width;
    double height;
};

/* A shape, a label, or a point that a link passes. */
struct cell {
    struct extent size;
    double x; /* of its middle */
    double y;
    size_t row;
    size_t group;
};

/* A link's way between cells of neighbouring rows. */
struct segment {
    size_t cells[2]; /* in the direction of the messages */
    double x[2];     /* where it meets each */
};

/* A route starts at its label when it has a timer or logs for a source, or is too long to draw. */
struct route {
    size_t label;
    size_t first_segment;
    size_t segment_count;
};

struct frame {
    size_t first_row;
    size_t last_row;
    double least_width; /* that of its title, with an inset on each side */
    double title_shift; /* to the right, out of the way of links */
    double head;        /* how far it reaches above and below its rows */
    double foot;
    double left;
    double right;
    double top;
    double bottom;
};

struct row {
    double height;
    double head; /* room for frames */
    double foot;
    double gap; /* above it, for links to bend in */
    double top; /* with `head` and `foot` */
    double bottom;
};

/* The sizes of things, which whoever draws them knows. */
struct ruler {
    struct extent (*shape)(const struct shape *shape);
    /* `source` is NULL unless the label stands in for it. */
    struct extent (*label)(const struct link *link, const struct shape *source);
    double (*title)(const struct group *group);
};

struct layout {
    const struct diagram *diagram;
    struct cell *cells; /* starts with the diagram's endpoints */
    size_t cell_count;
    struct segment *segments;
    size_t segment_count;
    struct route *routes; /* beside the links */
    struct frame *frames; /* beside the groups; the root's is the whole drawing */
    struct row *rows;
    size_t row_count;
    struct pool *pool;
};

/* Each returns false for lack of memory. Free the layout either way. */
bool layout_make(struct layout *layout, const struct diagram *diagram, const struct ruler *ruler);
void layout_free(struct layout *layout);

/* Its stages. This one gives each endpoint a layer, so that few links point up and none is level.
 */
bool layers_assign(const struct diagram *diagram, struct pool *pool, size_t *layers);
/* Sets `x` of cells and the sides of frames, so that nothing overlaps and few links cross. */
bool columns_assign(struct layout *layout);

#endif
