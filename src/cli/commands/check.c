/* `dora check` */
#include "cli/checking.h"

static int run_check(const struct invocation *invocation)
{
    return check_file(invocation, invocation->operand, PROGRAMS_TOO);
}

const struct command check_command = {
    .name = "check",
    .summary = "Report every problem of a dataflow, missing programs included",
    .operand = "FILE",
    .example = "dora check dataflow.yml --format json",
    .flags = (const struct flag[]){CHECKING_FLAGS, {0}},
    .run = run_check,
};
