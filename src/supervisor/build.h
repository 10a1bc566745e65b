/* The nodes' `build` commands, one at a time, in the order of the nodes' ids. The first failure
 * ends the run; after the last success, the nodes start. */
#ifndef DORA_SUPERVISOR_BUILD_H
#define DORA_SUPERVISOR_BUILD_H

#include "supervisor/supervisor.h"

void build_start(struct supervisor *supervisor);

/* These take NULL. */
bool build_awaits(const struct build *build, int64_t pid);
/* Lets the running command clean up after itself, and starts no other. */
void build_interrupt(struct build *build);
void build_close(struct build *build);
/* Once the loop has ended. */
void build_free(struct build *build);

#endif
