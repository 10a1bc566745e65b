/* A little time to clean up when this process is told to end. For programs, not for libraries. */
#ifndef DORA_OS_TERMINATION_H
#define DORA_OS_TERMINATION_H

/* On SIGTERM, `on_request` runs in the signal handler, and the process has `patience_s` left. It
 * dies of the signal then, or as the last step of exiting if that comes sooner. */
int dora__defer_termination(void (*on_request)(void), unsigned patience_s);
/* After this, `on_request` is not called. */
void dora__resume_termination(void);

#endif
