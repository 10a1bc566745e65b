/* A little time to clean up when this process is told to end. For programs, not for libraries. */
#ifndef DORA_OS_TERMINATION_H
#define DORA_OS_TERMINATION_H

/* On SIGTERM, `on_request` runs in the signal handler, and the process has `patience_s` left. */
int dora__defer_termination(void (*on_request)(void), unsigned patience_s);
/* Ends the process now if that was asked, and else stops deferring. */
void dora__resume_termination(void);

#endif
