/* This process, and signals to others. */
#ifndef DORA_OS_PROCESS_H
#define DORA_OS_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

/* A counter that is higher in the child of a fork than it was in the parent. */
int dora__fork_counter(const unsigned **counter);

/* Makes printed lines leave at once, as they do on a terminal. */
void dora__stdout_by_lines(void);
/* Turns a write to a closed pipe, or past the file-size limit, into an error code. */
void dora__survive_failed_writes(void);

/* Raises the limit on open handles as far as allowed. Returns the limit as it was. */
uint64_t dora__raise_handle_limit(void);
/* Gives a child that limit back, where the system allows it. */
void dora__restore_handle_limit(int64_t pid, uint64_t limit);

enum ending { END_POLITELY, END_AT_ONCE };

/* Signal one process, or the group that it started. One that has gone is no error. */
void dora__end_process(int64_t pid, enum ending ending);
void dora__end_group(int64_t leader_pid, enum ending ending);
/* Whether an exit is what END_POLITELY, or an interrupt, does to a program. */
bool dora__is_polite_exit(int64_t exit_code, int signal_number);
/* "SIGSEGV", or NULL for an unusual one. */
const char *dora__signal_name(int signal_number);

#endif
