/* What comes before the nodes start: first every source is fetched, and then each node's `build`
 * commands run, in the order of the nodes' ids. A parallel build does several sources, or several
 * nodes, at once. The first failure ends the run. */
#ifndef DORA_SUPERVISOR_BUILD_H
#define DORA_SUPERVISOR_BUILD_H

#include "supervisor/supervisor.h"

void build_start(struct supervisor *supervisor);
/* Whether the node has commands that this run leaves to an earlier build. */
bool build_was_skipped(const struct supervisor *supervisor, const struct flow_node *node);

/* These take NULL. */
bool build_awaits(const struct build *build, int64_t pid);
/* Lets the running commands clean up after themselves, and starts no other. */
void build_interrupt(struct build *build);
void build_close(struct build *build);
/* Once the loop has ended. */
void build_free(struct build *build);

#endif
