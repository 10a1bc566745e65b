/* What `dora build` and `dora run` share, from their common flags to the guard. */
#ifndef DORA_CLI_LAUNCH_H
#define DORA_CLI_LAUNCH_H

#include "base/units.h"
#include "cli/console.h"
#include "control/request.h"

#define DEFAULT_GRACE_NS (10 * NS_PER_S)

// clang-format off
#define BUILD_FLAGS                                                                               \
    {.name = "uv", .help = "Use uv for Python, its environments and pip"},                        \
    {.name = "parallel", .help = "Build several nodes at once"},                                  \
    {.name = "strict-types", .help = "Treat type warnings as errors"},                            \
    {.name = "locked", .help = "Use the git commits in the lock file"},                           \
    {.name = "write-lockfile", .help = "Write the git commits that were built to the lock file"}, \
    {.name = "lockfile", .value = "PATH", .help = "The lock file (default STEM.dora-lock.yaml)"}, \
    {.name = "offline", .help = "Use the clones and downloads of an earlier build"},              \
    {.name = "hub-override", .value = "PACKAGE=PATH"}
// clang-format on

/* Completes the request from BUILD_FLAGS, reads CONSOLE_FLAGS, downloads the dataflow file if it is
 * a URL, and guards a supervisor. Returns the exit status. */
int launch(const struct invocation *invocation, const struct run_request *request,
           bool stops_with_stdin);

#endif
