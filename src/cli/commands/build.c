/* `dora build` */
#include "cli/launch.h"

static int build_dataflow(const struct invocation *invocation)
{
    struct run_request request = {
        .build.mode = BUILD_ONLY, .stop_after_ns = -1, .grace_ns = DEFAULT_GRACE_NS};
    return launch(invocation, &request, false);
}

static const struct flag flags[] = {
    BUILD_FLAGS,
    {.name = "local", .help = "Build on this machine, as is always done"},
    {.name = "coordinator-addr", .value = "IP"},
    {.name = "coordinator-port", .value = "PORT"},
    CONSOLE_FLAGS,
    {0},
};

const struct command build_command = {
    .name = "build",
    .summary = "Fetch a dataflow's sources and run its build commands",
    .operand = "FILE",
    .example = "dora build dataflow.yml --parallel --write-lockfile",
    .flags = flags,
    .run = build_dataflow,
};
