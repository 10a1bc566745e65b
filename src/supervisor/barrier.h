/* The start barrier: no node runs until all are ready, so no message goes to a reader that is not
 * there. A stop lets each node through as it comes, and one that ends first fails the rest. */
#ifndef DORA_SUPERVISOR_BARRIER_H
#define DORA_SUPERVISOR_BARRIER_H

#include "supervisor/member.h"

void barrier_arrive(struct member *member);
void barrier_note_departure(struct member *member);
/* The dataflow is stopping. */
void barrier_release(struct supervisor *supervisor);

#endif
