#ifndef DORA_SUPERVISOR_MAIN_H
#define DORA_SUPERVISOR_MAIN_H

/* Runs one dataflow for the guard at the other end of the pipes of control/request.h, listening
 * for its nodes at `address`. Returns the exit status, once no descendant is left. */
int supervisor_main(const char *path, const char *address);

#endif
