/* `dora runtime`, the host of a node whose operators are all native. */
#include <stdlib.h>

#include "cli/command.h"
#include "operator/host.h"

static int run_operators(const struct invocation *invocation)
{
    (void)invocation;
    struct host host;
    bool is_open = dora__host_open(&host);
    if (is_open)
        dora__host_start(&host, true);
    return dora__host_finish(&host) && is_open ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command runtime_command = {
    .name = "runtime",
    .flags = (const struct flag[]){{0}},
    .run = run_operators,
};
