/* Starts a supervisor and stands guard over it. Each watches the other, and whichever survives
 * ends every descendant. */
#ifndef DORA_CLI_GUARD_H
#define DORA_CLI_GUARD_H

#include "cli/console.h"
#include "control/request.h"

struct guard_options {
    const char *path;
    const struct run_request *request;
    struct console *console;
    bool stops_with_stdin; /* which is a pipe that nobody writes to */
};

/* Blocks until the dataflow has ended, and returns the exit status. The first signal to end this
 * process stops the dataflow, and the second kills it. */
int guard_run(const struct guard_options *options);

#endif
