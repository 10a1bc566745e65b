/* The supervisor as a writer: printed lines and log records as messages, on the ordinary data
 * path. It never waits for a reader; a full queue drops, and counts. */
#ifndef DORA_SUPERVISOR_FEED_H
#define DORA_SUPERVISOR_FEED_H

#include "channel/arena.h"
#include "supervisor/wire.h"

struct feed {
    struct arena arena;
    /* Every reader expects its writer to have these. Since we never sleep, neither is used. */
    os_handle page_file;
    struct os_bell space_bell;
    struct wire *log_wires; /* the inputs of dora/logs, linked by next_outbound */
    struct text text;
};

/* Makes the wire one that we write, and the supervisor's feed if it is the first. */
int feed_attach(struct supervisor *supervisor, struct wire *wire);
/* Takes NULL. */
void feed_free(struct feed *feed);

/* Each does nothing unless somebody reads what the child prints. */
void feed_line(const struct child *child, const char *line, size_t length);
void feed_record(const struct child *child, const struct record *record);

#endif
